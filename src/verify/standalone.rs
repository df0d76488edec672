//! Checks a claim against texts that the caller supplies.

use serde::Serialize;
use serde_json::{Value, json};

use super::{
    judge,
    premise::{self, Statement},
};
use crate::{
    domain::Verdict,
    models::{ModelError, Models},
    text::{self, language::Language, quoting},
};

#[derive(Serialize)]
pub struct Check {
    verdict: Verdict,
    /// The estimated chance that the sources support the claim; 0.5 when it is unchecked.
    score: f32,
    /// The sentences that it was judged against.
    evidence: String,
    reason: Option<String>,
}

/// The claim without citation marks, and the sources' statements.
async fn prepared(claim: &str, sources: Vec<String>) -> (String, Vec<Statement>) {
    let splitting =
        tokio::task::spawn_blocking(move || sources.iter().flat_map(|source| Statement::all_in(source)).collect());
    (text::one_line(&quoting::without_footnotes(claim)), splitting.await.unwrap_or_default())
}

fn can_judge(claim: &str, evidence: &str) -> bool {
    Language::of(claim).is_english() && Language::of(evidence).is_english()
}

pub async fn check(models: &Models, claim: &str, sources: Vec<String>) -> Result<Check, ModelError> {
    let (claim, statements) = prepared(claim, sources).await;
    let statements: Vec<&Statement> = statements.iter().collect();
    let evidence = premise::text_of(&premise::choose(&claim, &statements), &statements);
    if !can_judge(&claim, &evidence) {
        return Ok(Check {
            verdict: Verdict::Unchecked,
            score: 0.5,
            evidence,
            reason: Some(judge::ENGLISH_ONLY.to_owned()),
        });
    }
    let judgement = judge::judge(models, &claim, &statements).await?;
    Ok(Check { verdict: judgement.verdict, score: judgement.score, evidence, reason: judgement.reason })
}

/// A claim's signals as the fitting script needs them. Null if the sources are empty.
pub async fn fitting_row(models: &Models, claim: &str, sources: Vec<String>) -> Result<Value, ModelError> {
    let (claim, statements) = prepared(claim, sources).await;
    let statements: Vec<&Statement> = statements.iter().collect();
    let evidence = premise::choose(&claim, &statements);
    if evidence.is_empty() {
        return Ok(Value::Null);
    }
    let signals = judge::signals(models, &claim, &statements, &evidence).await?;
    let is_overruled = signals.disagreement.is_some()
        || signals.is_contradicted
        || !can_judge(&claim, &premise::text_of(&evidence, &statements));
    Ok(json!({"features": signals.features, "overruled": is_overruled}))
}
