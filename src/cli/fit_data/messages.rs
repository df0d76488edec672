//! Gives each message's cues, and its vector from each embedder.

use std::{
    error::Error,
    io::{self, Write},
    path::Path,
};

use futures::StreamExt;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    config::Settings,
    intent::wording,
    models::{EmbedderKind, Memo, Models},
    text::language::Language,
};

type Failure = Box<dyn Error + Send + Sync>;

#[derive(Deserialize)]
struct Example {
    message: String,
}

pub async fn run(settings: &Settings, memo: Option<&Path>) -> Result<(), Failure> {
    let mut models = Models::new(&settings.models);
    models.memo = memo.map(Memo::load).unwrap_or_default();
    let rows =
        futures::stream::iter(io::stdin().lines()).map(async |line| row(&models, serde_json::from_str(&line?)?).await);
    let mut rows = std::pin::pin!(rows.buffered(2 * crate::config::cores()));
    while let Some(row) = rows.next().await {
        writeln!(io::stdout(), "{}", row?)?;
    }
    Ok(memo.map_or(Ok(()), |memo| models.memo.save(memo))?)
}

async fn row(models: &Models, Example { message }: Example) -> Result<Value, Failure> {
    let (gist, mut vectors) = (wording::gist(&message), Vec::new());
    for kind in EmbedderKind::ALL {
        vectors.push(json!([models.embedder_name(kind), *models.embed(kind, vec![gist.clone()]).await?[0]]));
    }
    Ok(json!({"cues": wording::cues(&message), "vectors": vectors, "is_english": Language::of(&gist).is_english()}))
}
