//! Checks a claim against texts that the caller supplies.

use serde::Serialize;

use super::{
    judge::{self, ENGLISH_ONLY},
    premise::Shortlist,
    source::Source,
};
use crate::{
    chunk::chunk,
    domain::{BlockKind, Document, Page, Verdict},
    models::{ModelError, Models},
    text::{self, language::Language, quoting},
};

#[derive(Serialize, utoipa::ToSchema)]
pub struct Check {
    verdict: Verdict,
    /// The estimated chance that the sources support the claim; 0.5 in a language that is not judged.
    score: f32,
    /// The sentences that it was judged against.
    evidence: String,
    reason: Option<String>,
}

/// The claim without citation marks, and the texts as one page.
pub(super) async fn prepared(claim: &str, texts: Vec<String>) -> (String, Document) {
    let chunking = tokio::task::spawn_blocking(move || {
        let mut page = Page::default();
        texts.iter().for_each(|text| page.push(BlockKind::Paragraph, text, None));
        chunk(page)
    });
    (text::one_line(&quoting::without_footnotes(claim)), chunking.await.unwrap_or_default())
}

pub async fn check(models: &Models, claim: &str, texts: Vec<String>) -> Result<Check, ModelError> {
    let (claim, document) = prepared(claim, texts).await;
    let source = Source::new(1, &document);
    let nearest = Shortlist::of(&claim, vec![&source]).map(|mut list| list.statements.swap_remove(0).text);
    let evidence = nearest.unwrap_or_default();
    if !Language::of(&claim).is_english() || !(document.is_english || Language::of(&evidence).is_english()) {
        return Ok(Check { verdict: Verdict::Unchecked, score: 0.5, evidence, reason: Some(ENGLISH_ONLY.to_owned()) });
    }
    let mut judgement = judge::judge(models, &claim, vec![&source]).await?;
    judgement.places.sort_unstable();
    let evidence: Vec<String> =
        judgement.places.iter().map(|&(_, unit)| quoting::statement_of(&document, unit)).collect();
    Ok(Check {
        verdict: judgement.verdict,
        score: judgement.score,
        evidence: evidence.join(" "),
        reason: judgement.reason,
    })
}
