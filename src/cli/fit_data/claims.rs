//! Puts claims and written answers through the checker, and reports its signals.

use std::{
    error::Error,
    io::{self, Write},
    path::{Path, PathBuf},
};

use futures::StreamExt;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    config::Settings,
    domain::{Evidence, Origin},
    models::{Memo, Models},
    verify::fitting,
    write::{ReplyReader, Written},
};

type Failure = Box<dyn Error + Send + Sync>;

const SAVED_EVERY: usize = 100;

#[derive(Deserialize)]
#[serde(untagged)]
enum Example {
    Claim {
        claim: String,
        sources: Vec<String>,
    },
    /// Versions of one answer, which share most of the models' work.
    Answers {
        answers: Vec<String>,
        pages: Vec<PathBuf>,
    },
}

pub async fn run(settings: &Settings, memo: Option<&Path>) -> Result<(), Failure> {
    let mut models = Models::new(&settings.models);
    models.memo = memo.map(Memo::load).unwrap_or_default();
    models.fetch_all().await?;
    let save = || memo.map_or(Ok(()), |memo| models.memo.save(memo));
    let rows =
        futures::stream::iter(io::stdin().lines()).map(async |line| rows(&models, serde_json::from_str(&line?)?).await);
    let mut rows = std::pin::pin!(rows.buffered(2 * crate::config::cores()).enumerate());
    while let Some((count, row)) = rows.next().await {
        writeln!(io::stdout(), "{}", row?)?;
        if count % SAVED_EVERY == SAVED_EVERY - 1 {
            save()?;
        }
    }
    Ok(save()?)
}

async fn rows(models: &Models, example: Example) -> Result<Value, Failure> {
    let (answers, pages) = match example {
        Example::Claim { claim, sources } => return Ok(fitting::claim_row(models, &claim, sources).await?),
        Example::Answers { answers, pages } => (answers, pages),
    };
    let (mut sources, mut versions) = (Vec::new(), Vec::new());
    for path in pages {
        let document = super::saved_page(&path)?;
        sources.push(Evidence::new(String::new(), Origin::Page, document.page.metadata.clone(), document));
    }
    for answer in answers {
        let mut reader = ReplyReader::new(sources.len());
        let written = reader.push(&answer).into_iter().chain(reader.finish());
        let drafts: Vec<_> =
            written.filter_map(|it| if let Written::Finished(draft) = it { Some(draft) } else { None }).collect();
        versions.push(fitting::answer_rows(models, &drafts, &sources).await?);
    }
    Ok(versions.into())
}
