//! Gives the scripts in `fit/` the very features that the program computes, one line of JSON for each line read.

mod answers;

use std::{
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use clap::{Args, ValueEnum};
use futures::StreamExt;
use serde::Deserialize;

use super::{Failure, Outcome};
use crate::{config::Settings, extract::html, models::Models, verify};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Example {
    html: String,
    claim: String,
    sources: Vec<String>,
}

#[derive(Args)]
pub struct Arguments {
    kind: Kind,
    /// Where `answers` keeps the models' outputs
    #[arg(required_if_eq("kind", "answers"))]
    memo: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    /// Lines with `html`
    Pages,
    /// Lines with `claim` and `sources`
    Claims,
    /// Lines with a question and the files of its pages
    Answers,
}

pub async fn run(settings: &Settings, Arguments { kind, memo }: Arguments) -> Outcome {
    if let (Kind::Answers, Some(memo)) = (kind, memo) {
        answers::run(settings, &memo).await.map_err(|error| Failure::Failed(error.to_string()))?;
        return Ok(ExitCode::SUCCESS);
    }
    let models = &Models::new(&settings.models);
    let rows = futures::stream::iter(io::stdin().lines()).map(|line| async move {
        let example: Example = serde_json::from_str(&line?)
            .map_err(|error| Failure::Usage(format!("a line is not an example: {error}")))?;
        match kind {
            Kind::Pages => Ok(html::fitting_row(&example.html)),
            _ => verify::fitting_row(models, &example.claim, example.sources)
                .await
                .map_err(|error| Failure::Failed(error.to_string())),
        }
    });
    let mut rows = rows.buffered(8);
    while let Some(row) = rows.next().await {
        writeln!(io::stdout(), "{}", row?)?;
    }
    Ok(ExitCode::SUCCESS)
}
