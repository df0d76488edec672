//! The commands.

mod ask;
mod collection;
mod doctor;
mod eval;
mod fit_data;
mod log;
mod project;
mod read;
mod user;

use std::{path::PathBuf, process::ExitCode, sync::Arc, time::Duration};

use clap::{Args, Command, FromArgMatches, Subcommand};

use crate::{
    app::{App, Refused, StoreError, backups},
    config::{self, Settings},
    extract::worker,
    models::Models,
    server,
};

const INDEXING_PATIENCE: Duration = Duration::from_secs(60);
const COPIED: &str = "Everything was copied, and the original was kept.";

#[derive(Subcommand)]
enum Commands {
    /// Serve the web app and the API (the default)
    Serve,
    /// Stream a cited answer to the terminal
    Ask(ask::Arguments),
    /// Print the cleaned text of files or pages
    Read(read::Arguments),
    /// Serve tools to an agent, by MCP over standard input and output
    Mcp,
    /// Manage projects: their files, instructions, filters and threads
    #[command(subcommand)]
    Project(project::Command),
    /// Manage projects whose files every question searches
    #[command(subcommand)]
    Collection(collection::Command),
    /// Manage accounts and their tokens
    #[command(subcommand)]
    User(user::Command),
    /// Copy everything that is stored into one file, while ibid goes on running
    Backup { file: PathBuf },
    /// Fill an empty database from a backup
    Restore { file: PathBuf },
    /// Copy the data folder's SQLite database into an empty IBID_DATABASE_URL
    MoveToPostgres,
    /// Manage the local models
    #[command(subcommand)]
    Models(ModelsCommand),
    /// Try each configured part, and name the setting to change
    Doctor,
    /// Score your own questions with known answers
    Eval(eval::Arguments),
    /// Turn labelled examples on standard input into features for the scripts in fit/
    #[command(hide = true)]
    FitData(fit_data::Arguments),
}

#[derive(Subcommand)]
enum ModelsCommand {
    /// Download the models and ONNX Runtime ahead of time
    Fetch,
}

/// Why a command could not do its work.
enum Failure {
    Usage(String),
    Failed(String),
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        // A reader such as `head` has seen enough, which needs no message.
        Self::Failed(if error.kind() == std::io::ErrorKind::BrokenPipe { String::new() } else { error.to_string() })
    }
}

impl From<Refused> for Failure {
    fn from(refused: Refused) -> Self {
        match refused {
            Refused::Invalid { .. } | Refused::NotFound(_) => Self::Usage(refused.to_string()),
            _ => Self::Failed(refused.to_string()),
        }
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        Self::Failed(error.to_string())
    }
}

type Outcome = Result<ExitCode, Failure>;

/// Runs the `ibid` program with the process's own arguments. Call it before starting any thread.
pub fn main() -> ExitCode {
    switch_off_telemetry();
    let mut arguments = std::env::args_os().skip(1);
    if arguments.next().is_some_and(|first| first == worker::ARGUMENT) {
        // It ends when its parent closes the pipe.
        let _ = worker::serve(arguments.next().and_then(|seconds| seconds.to_str()?.parse().ok()).unwrap_or(60));
        return ExitCode::SUCCESS;
    }
    run().unwrap_or_else(|failure| {
        let (code, message) = match failure {
            Failure::Failed(message) => (1, message),
            Failure::Usage(message) => (2, message),
        };
        if !message.is_empty() {
            eprintln!("error: {message}");
        }
        ExitCode::from(code)
    })
}

/// ONNX Runtime otherwise keeps a device id and reports to Microsoft, and only this variable stops it.
#[allow(unsafe_code)]
fn switch_off_telemetry() {
    // SAFETY: there is no other thread yet that could be reading the environment.
    unsafe { std::env::set_var("ORT_DISABLE_TELEMETRY", "1") };
}

fn run() -> Outcome {
    let command = config::layered(Settings::augment_args(Command::new("ibid"))).map_err(Failure::Usage)?;
    let matches = Commands::augment_subcommands(command)
        .version(env!("CARGO_PKG_VERSION"))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .get_matches();
    let settings = Settings::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let command = matches
        .subcommand()
        .map_or(Ok(Commands::Serve), |_| Commands::from_arg_matches(&matches))
        .unwrap_or_else(|error| error.exit());
    let _flush = log::start(&settings.server);

    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(async {
        match command {
            Commands::Serve => serve(settings).await,
            Commands::Ask(arguments) => ask::run(settings, arguments).await,
            Commands::Read(arguments) => read::run(&settings, arguments).await,
            Commands::Mcp => serve_mcp(settings).await,
            Commands::Collection(command) => collection::run(&*open_to_manage(settings).await?, command).await,
            Commands::Project(command) => project::run(&*open_to_manage(settings).await?, command).await,
            Commands::User(command) => user::run(&*open_to_manage(settings).await?, command).await,
            Commands::Backup { file } => {
                tokio::select! {
                    done = backups::backup(&settings.server, &file) => report(done, &format!("Backed up to {}", file.display())),
                    () = server::interrupted() => Err(Failure::Failed("the backup was interrupted. Run it again".to_owned())),
                }
            }
            Commands::Restore { file } => report(backups::restore(&settings.server, &file).await, COPIED),
            Commands::MoveToPostgres => report(backups::move_to_postgres(&settings.server).await, COPIED),
            Commands::Models(ModelsCommand::Fetch) => fetch_models(&settings).await,
            Commands::Doctor => doctor::run(settings).await,
            Commands::Eval(arguments) => eval::run(settings, arguments).await,
            Commands::FitData(arguments) => fit_data::run(&settings, arguments).await,
        }
    });
    // A name lookup that hangs must not hold up the exit.
    runtime.shutdown_timeout(Duration::from_secs(2));
    outcome
}

fn report(done: Result<(), Refused>, message: &str) -> Outcome {
    done?;
    println!("{message}");
    Ok(ExitCode::SUCCESS)
}

async fn open(settings: Settings) -> Result<Arc<App>, Failure> {
    App::open(settings).await.map_err(Failure::Usage)
}

/// A command that is run with another data folder than the server's would otherwise seem to work.
async fn open_to_manage(settings: Settings) -> Result<Arc<App>, Failure> {
    if let Some(file) = backups::missing_database(&settings.server) {
        eprintln!(
            "note: making a new database at {}. If the server has another, set IBID_DATA_DIR as it does.",
            file.display()
        );
    }
    open(settings).await
}

/// Loads the models and indexes what has changed, before a command asks. Embedding goes on meanwhile if it takes long.
async fn prepare(app: &Arc<App>) -> Result<(), Failure> {
    app.warm_up().await;
    app.indexer.read_changes().await?;
    let slow = async {
        tokio::time::sleep(Duration::from_secs(1)).await;
        eprintln!("Indexing your documents…");
        tokio::time::sleep(INDEXING_PATIENCE).await;
    };
    tokio::select! {
        _ = async { (app.indexer.embed_pending().await, app.indexer.recognise_scans().await) } => {}
        () = slow => eprintln!("note: `ibid project index` finishes the indexing."),
    }
    let indexing = app.indexer.clone();
    tokio::spawn(async move { indexing.keep_indexing().await });
    Ok(())
}

async fn serve(settings: Settings) -> Outcome {
    settings.auth.check(&settings.server).map_err(|advice| Failure::Usage(advice.to_owned()))?;
    let (address, base) = (settings.server.listen, settings.server.base_path.clone());
    let app = open(settings).await?;
    app.accounts.check_sign_in().await?;
    let listener = tokio::net::TcpListener::bind(address).await;
    let listener = listener.map_err(|error| {
        Failure::Failed(format!("cannot listen on {address} ({error}). Set IBID_LISTEN to another address or port."))
    })?;
    app.clear_leftovers().await?;
    tracing::info!("serving on http://{}{base}/", listener.local_addr()?);
    if !address.ip().is_loopback() && !app.settings.auth.has_sign_in() {
        tracing::warn!(
            "there is no sign-in, so anyone who can reach {address} can ask questions, and read your history and documents"
        );
    }
    tokio::spawn(app.clone().work_in_the_background());
    let watching = tokio::spawn({
        let app = app.clone();
        async move { app.watches.keep_checking().await }
    });
    server::serve(app.clone(), listener).await;
    watching.abort();
    app.close().await;
    Ok(ExitCode::SUCCESS)
}

async fn serve_mcp(settings: Settings) -> Outcome {
    let app = open(settings).await?;
    let user = app.accounts.operator().await?;
    // The first call may come at once. A client gives up on a server that is slow to start, so the rest is read later.
    let _ = tokio::time::timeout(Duration::from_secs(5), app.indexer.read_changes()).await;
    tokio::spawn(app.clone().work_in_the_background());
    server::Tools { app, user }.serve_stdio().await.map_err(Failure::Failed)?;
    Ok(ExitCode::SUCCESS)
}

async fn fetch_models(settings: &Settings) -> Outcome {
    let models = Models::new(&settings.models);
    let folder = models.fetch_all().await.map_err(|error| Failure::Failed(error.to_string()))?;
    println!("The models are in {}", folder.display());
    Ok(ExitCode::SUCCESS)
}
