//! Gives the scripts in `fit/` the very features that the program computes, one line of JSON for each line read.

mod answers;
mod claims;
mod messages;

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
    sync::Arc,
};

use clap::{Args, ValueEnum};
use serde::Deserialize;

use super::{Failure, Outcome};
use crate::{
    chunk::chunk,
    config::Settings,
    domain::{Document, Page},
    extract::html,
};

#[derive(Deserialize)]
struct Example {
    html: String,
}

#[derive(Args)]
pub struct Arguments {
    kind: Kind,
    /// Where the models' outputs are kept
    #[arg(required_if_eq("kind", "answers"))]
    memo: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    /// Lines with `html`
    Pages,
    /// Lines with `claim` and `sources`, or with an `answer` and the files of its `pages`
    Claims,
    /// Lines with a question and the files of its pages
    Answers,
    /// Lines with `message`
    Messages,
}

pub async fn run(settings: &Settings, Arguments { kind, memo }: Arguments) -> Outcome {
    let done = match (kind, memo) {
        (Kind::Answers, Some(memo)) => answers::run(settings, &memo).await,
        (Kind::Claims, memo) => claims::run(settings, memo.as_deref()).await,
        (Kind::Messages, memo) => messages::run(settings, memo.as_deref()).await,
        _ => io::stdin().lines().try_for_each(|line| {
            let example: Example = serde_json::from_str(&line?)?;
            Ok(writeln!(io::stdout(), "{}", html::fitting_row(&example.html))?)
        }),
    };
    done.map(|()| ExitCode::SUCCESS).map_err(|error| Failure::Failed(error.to_string()))
}

/// Its parsed form is kept beside it.
fn saved_page(path: &Path) -> io::Result<Arc<Document>> {
    let parsed = path.with_extension("parsed");
    let page = match std::fs::read(&parsed).ok().and_then(|bytes| postcard::from_bytes::<Page>(&bytes).ok()) {
        Some(page) => page,
        None => {
            let page = html::main_content(&std::fs::read_to_string(path)?).unwrap_or_default();
            std::fs::write(&parsed, postcard::to_stdvec(&page).map_err(io::Error::other)?)?;
            page
        }
    };
    Ok(Arc::new(chunk(page)))
}
