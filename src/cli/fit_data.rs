//! Gives the scripts in `fit/` the very features that the program computes, one line of JSON for each line read.

use std::{
    io::{self, Write},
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
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    /// Lines with `html`
    Pages,
    /// Lines with `claim` and `sources`
    Claims,
}

pub async fn run(settings: &Settings, Arguments { kind }: Arguments) -> Outcome {
    let models = &Models::new(&settings.models);
    let rows = futures::stream::iter(io::stdin().lines()).map(|line| async move {
        let example: Example = serde_json::from_str(&line?)
            .map_err(|error| Failure::Usage(format!("a line is not an example: {error}")))?;
        match kind {
            Kind::Pages => Ok(html::fitting_row(&example.html)),
            Kind::Claims => verify::fitting_row(models, &example.claim, example.sources)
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
