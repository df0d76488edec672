//! `ibid collection`: your own documents, from the terminal.

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
    time::Instant,
};

use clap::Subcommand;

use super::{Failure, Outcome};
use crate::{
    app::{App, Changes, Refused, Upload},
    domain::{CollectionId, User},
    ui::pages::counted,
};

#[derive(Subcommand)]
pub enum Command {
    /// List the collections, or the documents in one
    List { name: Option<String> },
    /// Make a collection
    Create {
        name: String,
        /// Keep it in step with this folder, instead of adding files to it
        #[arg(long)]
        folder: Option<String>,
        /// Never send it to a hosted model
        #[arg(long)]
        local_only: bool,
    },
    #[command(flatten)]
    Common(Common),
}

/// `ibid project` has these too.
#[derive(Subcommand)]
pub enum Common {
    /// Copy files into one
    Add {
        name: String,
        #[arg(required = true)]
        files: Vec<PathBuf>,
    },
    /// Remove a file from one
    Remove { name: String, file: String },
    /// Set who else may use one: users' names, group:NAME, or everyone
    Share { name: String, with: Vec<String> },
    /// Delete one, with its uploads. Its threads and a folder's own files stay
    Delete { name: String },
    /// Bring the index up to date now, as a running server does by itself
    Index,
}

pub async fn run(app: &App, command: Command) -> Outcome {
    let user = &app.accounts.operator().await?;
    let id = async |name: &str| app.collections.named(user, name).await.map(|collection| collection.id);
    match command {
        Command::List { name: None } => list(app, user).await?,
        Command::List { name: Some(name) } => list_files(app, user, &id(&name).await?).await?,
        Command::Create { name, folder, local_only } => {
            let changes = Changes { name: Some(name), local_only: Some(local_only), ..Changes::default() };
            let made = app.collections.add(user, changes, folder.as_deref()).await?;
            let next = if made.folder.is_some() {
                "Its folder is read when you ask"
            } else {
                "Fill it with `ibid collection add`"
            };
            eprintln!("Made {}. {next}.", made.name);
        }
        Command::Common(command) => return run_common(app, user, command, id).await,
    }
    Ok(ExitCode::SUCCESS)
}

pub async fn run_common(
    app: &App,
    user: &User,
    command: Common,
    id: impl AsyncFn(&str) -> Result<CollectionId, Refused>,
) -> Outcome {
    match command {
        Common::Add { name, files } => return add(app, user, &id(&name).await?, &files).await,
        Common::Remove { name, file } => app.collections.remove_document(user, &id(&name).await?, &file).await?,
        Common::Share { name, with } => {
            let id = id(&name).await?;
            app.collections.share(user, &id, &with).await?;
            for group in app.collections.empty_groups(user, &id).await? {
                eprintln!("note: nobody is in {group} yet. Check its spelling.");
            }
        }
        Common::Delete { name } => app.collections.delete(user, &id(&name).await?).await?,
        Common::Index => {
            let started = Instant::now();
            app.indexer.read_changes().await?;
            app.indexer.recognise_scans().await?;
            eprintln!("Read the files in {:.1?}. Indexing them by meaning…", started.elapsed());
            app.indexer.embed_pending().await?;
            eprintln!("Done in {:.1?}.", started.elapsed());
            list(app, user).await?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

pub async fn list_files(app: &App, user: &User, id: &CollectionId) -> Result<(), Refused> {
    for document in app.collections.documents(user, id, 0, i32::MAX as usize).await? {
        let about = document.error.unwrap_or_else(|| counted(document.passages, "passage"));
        println!("{}: {about}", crate::text::one_line(&document.path));
    }
    Ok(())
}

async fn list(app: &App, user: &User) -> Result<(), Refused> {
    for collection in app.collections.list(user).await? {
        println!("{}: {}", collection.name, app.collections.totals(&collection).await?.summary());
        collection.problem.iter().for_each(|problem| println!("  {problem}"));
    }
    Ok(())
}

pub async fn upload_of(app: &App, path: &Path) -> Result<Upload, String> {
    let bytes = app.pipeline.library.file(path).await.map_err(|error| format!("{}: {error}", path.display()))?;
    Ok(Upload { name: path.to_string_lossy().into_owned(), bytes: bytes.into() })
}

async fn add(app: &App, user: &User, collection: &CollectionId, files: &[PathBuf]) -> Outcome {
    let mut failures = 0;
    for path in files {
        let error = match upload_of(app, path).await {
            Ok(file) => app
                .collections
                .upload(user, collection, vec![file])
                .await?
                .remove(0)
                .error
                .map(|error| format!("{}: {error}", path.display())),
            Err(error) => Some(error),
        };
        failures += usize::from(error.inspect(|error| eprintln!("error: {error}")).is_some());
    }
    match failures {
        0 => {
            eprintln!("Added {}.", counted(files.len(), "file"));
            Ok(ExitCode::SUCCESS)
        }
        _ => {
            Err(Failure::Failed(format!("{failures} of {} files could not be read; the rest were added", files.len())))
        }
    }
}
