//! Checks a claim against texts that the caller supplies.

use std::collections::HashSet;

use serde::Serialize;
use serde_json::{Value, json};

use super::{
    judge,
    premise::{self, Statement},
};
use crate::{
    domain::Verdict,
    models::{ModelError, Models},
    text::{self, language::Language, quoting, terms},
};

#[derive(Serialize, utoipa::ToSchema)]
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
    let claim = text::one_line(&quoting::without_footnotes(claim));
    let claimed = terms::term_set(&claim);
    let splitting = tokio::task::spawn_blocking(move || {
        nearest(&claimed, sources.iter().flat_map(|source| Statement::all_in(source)).collect())
    });
    (claim, splitting.await.unwrap_or_default())
}

/// The statements that share most with the claim, each with the one before it. It bounds all later work.
fn nearest(claimed: &HashSet<u32>, statements: Vec<Statement>) -> Vec<Statement> {
    const KEPT: usize = 60;
    let mut order: Vec<usize> = (0..statements.len()).collect();
    order.sort_by_cached_key(|&index| std::cmp::Reverse(statements[index].terms.intersection(claimed).count()));
    let kept: HashSet<usize> =
        order.into_iter().take(KEPT).flat_map(|index| [index.saturating_sub(1), index]).collect();
    let numbered = statements.into_iter().enumerate().filter(|(index, _)| kept.contains(index));
    numbered
        .map(|(index, statement)| Statement { follows: statement.follows && kept.contains(&(index - 1)), ..statement })
        .collect()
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
    let signals = judge::signals(models, &claim, &statements, &evidence, false).await?;
    let is_overruled = signals.disagreement.is_some()
        || signals.is_contradicted
        || !can_judge(&claim, &premise::text_of(&evidence, &statements));
    Ok(json!({"features": signals.features, "overruled": is_overruled}))
}
