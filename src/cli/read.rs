//! `ibid read`: what ibid sees in a file or on a page.

use std::{
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use clap::Args;
use futures::StreamExt;
use serde_json::json;
use url::Url;

use super::{Failure, Outcome};
use crate::{
    config::{self, Settings},
    pipeline::Library,
};

#[derive(Args)]
pub struct Arguments {
    /// A page, a document, a workbook, slides, code or a picture
    #[arg(required = true, value_name = "FILE_OR_URL")]
    sources: Vec<PathBuf>,
    /// Print a line of JSON for each
    #[arg(long)]
    json: bool,
}

pub async fn run(settings: &Settings, Arguments { sources, json }: Arguments) -> Outcome {
    let library = &Library::new(&settings.fetch).map_err(Failure::Usage)?;
    let reads = futures::stream::iter(&sources).map(|source| async move {
        let url = source.to_str().and_then(|text| Url::parse(text.trim()).ok());
        let document = match url {
            Some(url) if matches!(url.scheme(), "http" | "https") => library.read(&url).await.map(|read| read.document),
            url => {
                library.read_file(&url.and_then(|url| url.to_file_path().ok()).unwrap_or_else(|| source.clone())).await
            }
        };
        (source.to_string_lossy(), document)
    });
    let (mut reads, mut output, mut code) = (reads.buffered(2 * config::cores()), io::stdout(), ExitCode::SUCCESS);
    while let Some((source, document)) = reads.next().await {
        match document.as_ref().map(|document| &document.page) {
            Ok(page) if json => {
                let about = &page.metadata;
                let line = json!({"source": source, "title": about.title, "author": about.author, "site": about.site, "published": about.published, "text": page.text, "caution": page.scans.caution()});
                writeln!(output, "{line}")?;
            }
            Ok(page) if sources.len() > 1 => writeln!(output, "==> {source} <==\n{}\n", page.text)?,
            Ok(page) => writeln!(output, "{}", page.text)?,
            Err(error) if json => writeln!(output, "{}", json!({"source": source, "error": error.to_string()}))?,
            Err(error) => eprintln!("error: {source}: {error}"),
        }
        if let Some(caution) = document.as_ref().ok().and_then(|document| document.page.scans.caution()) {
            eprintln!("note: {source}: {caution}");
        }
        if document.is_err() {
            code = ExitCode::FAILURE;
        }
    }
    Ok(code)
}
