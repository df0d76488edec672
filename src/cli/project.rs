//! `ibid project`: projects, from the terminal.

use std::{fs::File, path::PathBuf, process::ExitCode};

use clap::{Args, Subcommand};

use super::{Failure, Outcome, collection};
use crate::{
    app::{App, Changes, Export},
    domain::{Collection, Focus, Recency, Scope, ThreadId, User},
    text,
    ui::pages::described,
};

#[derive(Subcommand)]
pub enum Command {
    /// List the projects, or what is in one
    List { name: Option<String> },
    /// Make a project
    Create {
        name: String,
        /// Keep its files in step with this folder, instead of adding them
        #[arg(long)]
        folder: Option<String>,
        #[command(flatten)]
        options: Options,
    },
    /// Change a project. What is not named stays as it is
    Change {
        name: String,
        /// Its new name
        #[arg(long, value_name = "NAME")]
        rename: Option<String>,
        /// Drop its present filters first
        #[arg(long)]
        clear_filters: bool,
        #[command(flatten)]
        options: Options,
    },
    /// Move a thread into a project, or with no name out of its own
    Move { thread: ThreadId, name: Option<String> },
    /// Write a project to a new file: .zip for everything, or .docx, .md, .bib or .ris
    Export { name: String, file: PathBuf },
    #[command(flatten)]
    Common(collection::Common),
}

#[derive(Args)]
pub struct Options {
    /// What the model is told with each question in it
    #[arg(long, value_name = "TEXT")]
    instructions: Option<String>,
    /// Use only these sites
    #[arg(long, value_delimiter = ',', value_name = "DOMAINS")]
    include_domains: Option<Vec<String>>,
    /// Leave out these sites
    #[arg(long, value_delimiter = ',', value_name = "DOMAINS")]
    exclude_domains: Option<Vec<String>>,
    /// What kind of sources to search
    #[arg(long)]
    focus: Option<Focus>,
    /// Use only sources from the past day, week, month or year
    #[arg(long)]
    recency: Option<Recency>,
    /// Never send its files to a hosted model
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    local_only: Option<bool>,
    /// Keep its files from questions that are not asked in it [default: true]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    apart: Option<bool>,
}

impl Options {
    fn changes(self, name: Option<String>, old: Scope) -> Changes {
        let filters = Scope {
            include_domains: self.include_domains.unwrap_or(old.include_domains),
            exclude_domains: self.exclude_domains.unwrap_or(old.exclude_domains),
            focus: self.focus.unwrap_or(old.focus),
            recency: self.recency.or(old.recency),
            ..old
        };
        let Self { instructions, local_only, apart, .. } = self;
        Changes { name, instructions, filters: Some(filters), local_only, apart }
    }
}

pub async fn run(app: &App, command: Command) -> Outcome {
    let user = &app.accounts.operator().await?;
    let named = async |name: &str| app.collections.project_named(user, name).await;
    match command {
        Command::List { name: None } => {
            for project in app.collections.projects(user).await? {
                println!("{}: {}", project.label(), app.collections.totals(&project).await?.summary());
            }
        }
        Command::List { name: Some(name) } => return show(app, user, &named(&name).await?).await,
        Command::Create { name, folder, mut options } => {
            options.apart.get_or_insert(true);
            let changes = options.changes(Some(name), Scope::default());
            let made = app.collections.add(user, changes, folder.as_deref()).await?;
            eprintln!("Made {}. Ask in it with `ibid ask --project`.", made.name);
        }
        Command::Change { name, rename, clear_filters, options } => {
            let old = named(&name).await?;
            let filters = if clear_filters { Scope::default() } else { old.filters };
            app.collections.change(user, &old.id, options.changes(rename, filters)).await?;
        }
        Command::Move { thread, name } => app.projects.move_thread(user, &thread, name.as_deref()).await?,
        Command::Export { name, file } => {
            let (export, _) = Export::named(&file.extension().unwrap_or_default().to_string_lossy())?;
            let mut made = app.projects.export(user, &named(&name).await?, export, &app.settings.server.url()).await?;
            let unwritable = |error| Failure::Usage(format!("{}: {error}. Name a new file.", file.display()));
            std::io::copy(&mut made, &mut File::create_new(&file).map_err(unwritable)?)?;
            eprintln!("Wrote {}.", file.display());
        }
        Command::Common(command) => {
            return collection::run_common(app, user, command, async |name| Ok(named(name).await?.id)).await;
        }
    }
    Ok(ExitCode::SUCCESS)
}

async fn show(app: &App, user: &User, project: &Collection) -> Outcome {
    let filters = described(&project.filters, usize::MAX).join("; ");
    for (label, value) in [("Instructions", text::one_line(&project.instructions)), ("Filters", filters)] {
        println!("{label}: {}", if value.is_empty() { "none" } else { &value });
    }
    println!("\nThreads");
    for thread in app.projects.threads(user, &project.id, None, i32::MAX as usize).await? {
        let owner = thread.asked_by.map(|name| format!(" ({name})")).unwrap_or_default();
        println!("{}: {}{owner}", thread.id, thread.title);
    }
    println!("\nFiles");
    collection::list_files(app, user, &project.id).await?;
    Ok(ExitCode::SUCCESS)
}
