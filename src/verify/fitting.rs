//! Gives the fitting tool every signal for each claim, whatever today's weights would skip.

use futures::future::try_join_all;
use serde_json::{Value, json};

use super::{Checker, Context, premise::Shortlist, signals::Signals, source::Source, standalone};
use crate::{
    domain::{Draft, Evidence, Part},
    fitted::Features,
    models::{ModelError, Models},
};

/// For a claim and some texts. Null if they are empty.
pub async fn claim_row(models: &Models, claim: &str, texts: Vec<String>) -> Result<Value, ModelError> {
    let (claim, document) = standalone::prepared(claim, texts).await;
    row(models, &claim, vec![&Source::new(1, &document)]).await
}

/// For each sentence of an answer.
pub async fn answer_rows(models: &Models, drafts: &[Draft], sources: &[Evidence]) -> Result<Value, ModelError> {
    let (checker, mut context, mut sentences) = (Checker::new(models, sources), Context::default(), Vec::new());
    for draft in drafts {
        let cited = Part::citations(&draft.parts);
        let claims = try_join_all(context.candidates(draft).into_iter().map(async |(claim, states)| {
            let numbers = if cited.is_empty() { checker.likeliest(&claim.text) } else { cited.clone() };
            let signals = row(models, &claim.text, checker.numbered(&numbers)).await?;
            Ok::<_, ModelError>(
                json!({"text": claim.text, "words": claim.words, "states": table(&states), "signals": signals}),
            )
        }));
        sentences.push(json!({"text": draft.text, "cited": !cited.is_empty(), "claims": claims.await?}));
    }
    Ok(sentences.into())
}

async fn row(models: &Models, claim: &str, sources: Vec<&Source<'_>>) -> Result<Value, ModelError> {
    let Some(mut list) = Shortlist::of(claim, sources) else { return Ok(Value::Null) };
    list.embed(models).await?;
    let mut signals = Signals::of(models, claim, &list).await?;
    // Here it is worth waiting for.
    while let Err(error) = signals.add_second_opinion(models).await {
        if !matches!(error, ModelError::Busy) {
            return Err(error);
        }
        tokio::time::sleep(std::time::Duration::from_millis(100)).await;
    }
    let firm = signals.difference.filter(|difference| difference.is_firm).map(|difference| difference.reason);
    Ok(json!({"features": table(&signals.features), "firm": firm, "premise": signals.wide}))
}

fn table(features: &Features) -> Value {
    let values: serde_json::Map<_, _> =
        features.values.iter().map(|&(name, value)| (name.to_owned(), value.into())).collect();
    json!({"values": values, "cues": features.cues})
}
