//! Gives the scripts in `fit/` the very features that the program computes, one line of JSON for each line read.

use std::{
    io::{self, Write},
    process::ExitCode,
};

use clap::{Args, ValueEnum};
use serde_json::Value;

use super::{Failure, Outcome};
use crate::{config::Settings, extract::html};

#[derive(Args)]
pub struct Arguments {
    kind: Kind,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    /// Lines with `html`
    Pages,
}

pub async fn run(_: &Settings, Arguments { kind }: Arguments) -> Outcome {
    for line in io::stdin().lines() {
        let example: Value =
            serde_json::from_str(&line?).map_err(|error| Failure::Usage(format!("a line is not JSON: {error}")))?;
        let row = match kind {
            Kind::Pages => html::fitting_row(example["html"].as_str().unwrap_or_default()),
        };
        writeln!(io::stdout(), "{row}")?;
    }
    Ok(ExitCode::SUCCESS)
}
