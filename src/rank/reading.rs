//! The later stages: what the embedder and the reranker make of a passage.

use std::collections::HashMap;

use super::{Scored, Stage, agreement::Agreement, query::Query, shape};
use crate::{
    domain::Evidence,
    models::{EmbedderKind, ModelError, Models, cosine},
    text::{self, quoting},
};

/// The models' cost is by the word, so the embedder reads only the part of a passage that is closest to the question.
const EMBEDDED_WORDS: usize = 30;
const TITLE_CHARS: usize = 70;
const HEADING_CHARS: usize = 100;
const SHORT_BYTES: usize = 100;

fn heading<'a>(evidence: &'a Evidence, scored: &Scored) -> Option<&'a str> {
    let heading = evidence.heading_text(evidence.document.passages[scored.passage].heading)?;
    Some(text::first_chars(heading, HEADING_CHARS))
}

fn title(evidence: &Evidence) -> String {
    text::first_chars(&evidence.name(), TITLE_CHARS).to_owned()
}

/// The passage under its heading, less the sentences at its ends that are furthest from the question.
fn gist(query: &Query, evidence: &Evidence, scored: &Scored) -> String {
    let document = &evidence.document;
    let mut units = document.passages[scored.passage].units.clone();
    let worth = |unit: usize| query.held_by(document.unit_text(unit)).count_ones();
    // Where words match poorly, they cannot be trusted to pick the part.
    while query.is_english && units.len() > 1 && shape::word_count(document, units.clone()) > EMBEDDED_WORDS {
        if worth(units.start) < worth(units.end - 1) { units.start += 1 } else { units.end -= 1 }
    }
    let body = quoting::text_of(document, units);
    // A title is left out while the text is long enough to name its own subject.
    let heading = heading(evidence, scored).map(str::to_owned).or((body.len() < SHORT_BYTES).then(|| title(evidence)));
    heading.map(|heading| format!("{heading}: {body}")).unwrap_or(body)
}

/// The whole passage under its title, its heading and any question that it replies to.
pub fn in_context(evidence: &Evidence, scored: &Scored) -> String {
    let (document, units) = (&evidence.document, scored.units(evidence));
    let label = shape::label_above(document, units.start)
        .map(|label| text::first_chars(document.unit_text(label), HEADING_CHARS));
    let title = title(evidence);
    let context: Vec<&str> = [Some(&*title), heading(evidence, scored), label].into_iter().flatten().collect();
    format!("{}: {}", context.join(". "), quoting::text_of(document, units))
}

pub async fn embed(
    models: &Models,
    query: &Query,
    found: &[Evidence],
    passages: &mut [Scored],
) -> Result<(), ModelError> {
    let card = models.embedder_card(query.embedder()).await?;
    let mut pages: Vec<usize> = passages.iter().map(|scored| scored.evidence).collect();
    pages.sort_unstable();
    pages.dedup();
    let gists = passages.iter().map(|scored| gist(query, &found[scored.evidence], scored));
    let titles = pages.iter().map(|&page| title(&found[page]).to_owned());
    let texts = [query.text.clone()].into_iter().chain(gists).chain(titles).collect();
    let embeddings = models.embed(query.embedder(), texts).await?;
    let (gists, titles) = embeddings[1..].split_at(passages.len());
    let closeness = |embedding| card.scaled(cosine(&embeddings[0], embedding));
    let titles: HashMap<usize, f32> = pages.into_iter().zip(titles.iter().map(|title| closeness(title))).collect();
    let own = |(scored, gist): (&Scored, _)| {
        let whole = found[scored.evidence].similarity(scored.passage).map_or(f32::MIN, |cosine| card.scaled(cosine));
        (scored.evidence, closeness(gist).max(whole))
    };
    let all: Vec<(usize, f32)> = passages.iter().zip(gists.iter().map(|gist| &**gist)).map(own).collect();
    let (best, best_title) = (highest(all.iter().map(|each| each.1)), highest(titles.values().copied()));
    for (index, scored) in passages.iter_mut().enumerate() {
        let (page, closeness) = all[index];
        // An answer is often given on several pages.
        let elsewhere = (0..all.len()).filter(|&other| all[other].0 != page && all[other].1 > best - 0.3);
        let repeated = highest(elsewhere.map(|other| card.scaled(cosine(&gists[index], &gists[other]))).chain([0.0]));
        scored.stage = Stage::Meaning;
        scored.features.add([
            ("closeness", closeness),
            ("closeness_below_best", closeness - best),
            ("page_closeness", highest(all.iter().filter(|other| other.0 == page).map(|other| other.1)) - best),
            ("title_closeness", titles[&page]),
            ("title_closeness_below_best", titles[&page] - best_title),
            ("repeated_elsewhere", repeated),
        ]);
    }
    Ok(())
}

/// `passages` have been embedded, and each comes with the reranker's score.
pub async fn note_reranks(models: &Models, query: &Query, found: &[Evidence], passages: &mut [(&mut Scored, f32)]) {
    let heading_of = |scored: &Scored| {
        heading(&found[scored.evidence], scored).map_or_else(|| title(&found[scored.evidence]), str::to_owned)
    };
    let headings = passages.iter().map(|(scored, _)| heading_of(scored)).collect();
    let headings = models.closeness(EmbedderKind::English, &query.text, headings).await.unwrap_or_default();
    let all: Vec<(usize, f32)> = passages.iter().map(|(scored, score)| (scored.evidence, *score)).collect();
    let best = highest(all.iter().map(|each| each.1));
    let texts = passages
        .iter()
        .map(|(scored, score)| (scored.evidence, scored.text(&found[scored.evidence]), (4.0 * (score - best)).exp()));
    let agreement = Agreement::among(query, found, texts);
    for (index, (scored, score)) in passages.iter_mut().enumerate() {
        let (page, text) = (scored.evidence, scored.text(&found[scored.evidence]));
        let on_page: Vec<f32> = all.iter().filter(|other| other.0 == page).map(|other| other.1).collect();
        scored.stage = Stage::Reranked;
        scored.features.add([
            ("rerank", *score),
            ("rerank_below_best", *score - best),
            ("rerank_below_page", *score - highest(on_page.iter().copied())),
            ("rerank_above_page_mean", *score - on_page.iter().sum::<f32>() / on_page.len() as f32),
            ("heading_closeness", headings.get(index).copied().unwrap_or_default()),
        ]);
        scored.features.add(agreement.with(page, text));
        scored.features.cue(shape::cues(text, query.kinds));
    }
}

pub fn highest(values: impl Iterator<Item = f32>) -> f32 {
    values.reduce(f32::max).unwrap_or(0.0)
}
