//! Finds the sentences with which an answer may open.

use std::collections::HashSet;

use super::{Chooser, spans::Spans};
use crate::{
    domain::{BlockKind, Document, Evidence},
    fitted::{self, Effort, Features, Task},
    rank::{
        Ranking, Scored, Stage,
        agreement::Agreement,
        query::{Held, Query},
        reading::highest,
        shape::{self, Role},
    },
    text::{self, quoting, sentences, terms},
};

/// A sentence this short is read with the next.
const FEW_WORDS: usize = 10;
const READ_CHARS: usize = 360;
const CONTEXT_CHARS: usize = 90;
const SUBJECT_TERMS: usize = 3;
/// What an opening takes over from its passage.
const INHERITED: [&str; 22] = [
    "wants_fact",
    "wants_steps",
    "wants_reason",
    "wants_definition",
    "wants_comparison",
    "wants_advice",
    "is_foreign",
    "crosses_languages",
    "title_share",
    "title_asks",
    "title_closeness",
    "heading_share",
    "heading_echo",
    "heading_asks",
    "heading_closeness",
    "closeness",
    "rerank",
    "rerank_below_best",
    "place",
    "search_rank",
    "repeated_elsewhere",
    "context_exact_share",
];

pub struct Opening {
    pub evidence: usize,
    pub unit: usize,
    pub log_odds: f32,
    pub features: Features,
}

impl Opening {
    pub fn chance(&self) -> f32 {
        fitted::chance(self.log_odds)
    }
}

impl Chooser<'_> {
    /// Best first.
    pub(super) async fn openings(&self, ranking: &Ranking, spans: &Spans, effort: Effort) -> Vec<Opening> {
        let mut openings = self.candidates(ranking, spans, effort.offering);
        let is_new = |opening: &Opening| !self.has_said(opening.evidence, opening.unit);
        if openings.iter().any(is_new) {
            openings.retain(is_new);
        }
        self.score(&mut openings, Task::OpeningByWords);
        openings.truncate(effort.openings);
        // Without a model the order so far stands, and ranking has already said why.
        if let Some(scores) = self.read(ranking, &openings).await {
            let best = highest(scores.iter().copied());
            let places: Vec<_> = openings.iter().map(|opening| (opening.evidence, opening.unit)).collect();
            for (opening, &score) in openings.iter_mut().zip(&scores) {
                let near = |offsets: [isize; 2]| {
                    let is_near = |(evidence, unit): (usize, usize)| {
                        evidence == opening.evidence && offsets.contains(&(unit as isize - opening.unit as isize))
                    };
                    highest(
                        places
                            .iter()
                            .zip(&scores)
                            .filter(|(place, _)| is_near(**place))
                            .map(|(_, other)| (other - score).max(0.0)),
                    )
                };
                let (before, after, passage) = (near([-2, -1]), near([1, 2]), opening.features.get("rerank"));
                opening.features.add([
                    ("sentence_score", score),
                    ("sentence_below_best", score - best),
                    ("sentence_above_passage", score - passage),
                    ("better_before", before),
                    ("better_after", after),
                ]);
            }
            self.score(&mut openings, Task::Opening);
        }
        openings
    }

    fn score(&self, openings: &mut [Opening], task: Task) {
        for opening in openings.iter_mut() {
            opening.log_odds =
                self.judge.log_odds(task, opening.evidence, opening.unit..opening.unit + 1, &opening.features);
        }
        openings.sort_by(|a, b| b.log_odds.total_cmp(&a.log_odds));
    }

    async fn read(&self, ranking: &Ranking, openings: &[Opening]) -> Option<Vec<f32>> {
        let query = &ranking.query;
        let texts = openings.iter().map(|opening| in_context(&self.found[opening.evidence], opening.unit)).collect();
        match ranking.stage() {
            Stage::Reranked => self.models.rerank(&query.text, texts).await.ok(),
            Stage::Meaning => self.models.closeness(query.embedder(), &query.text, texts).await.ok(),
            Stage::Words => None,
        }
    }

    fn candidates(&self, ranking: &Ranking, spans: &Spans, passages: usize) -> Vec<Opening> {
        let (query, leading) = (&ranking.query, &ranking.passages[..passages.min(ranking.passages.len())]);
        let Some(best) = leading.first() else { return Vec::new() };
        let weighed = ranking.passages.iter().take(2 * passages).map(|scored| {
            (scored.evidence, scored.text(&self.found[scored.evidence]), (scored.chance() / best.chance()).sqrt())
        });
        let agreement = Agreement::among(query, self.found, weighed);
        let (mut openings, mut seen) = (Vec::new(), HashSet::new());
        for scored in leading {
            let (evidence, document) = (&self.found[scored.evidence], &self.found[scored.evidence].document);
            let mut units = scored.units(evidence);
            // A passage may end on the question that the next one answers.
            units.end +=
                usize::from(units.end < document.units.len() && Role::of(document, units.end - 1).points_ahead());
            let closest = highest(units.clone().map(|unit| query.share(query.held_by(document.unit_text(unit)))));
            for unit in units.filter(|&unit| may_open(document, unit) && seen.insert((scored.evidence, unit))) {
                let mut features = features(query, evidence, scored, unit);
                features.add(agreement.with(scored.evidence, document.unit_text(unit)));
                features.add([
                    ("passage_below_best", scored.log_odds - best.log_odds),
                    ("share_below_passage", features.get("share") - closest),
                ]);
                features.add(span_features(query, spans, document, scored, unit));
                openings.push(Opening { evidence: scored.evidence, unit, log_odds: 0.0, features });
            }
        }
        openings
    }
}

/// No question, heading or link's title stands as the answer, nor the middle of a program.
fn may_open(document: &Document, unit: usize) -> bool {
    match Role::of(document, unit) {
        Role::Question | Role::Label => false,
        Role::Code => shape::opens_block(document, unit),
        Role::LeadIn => unit + 1 < document.units.len() && shape::heading_above(document, unit + 1).is_none(),
        Role::Statement | Role::Item | Role::Row => true,
    }
}

/// The nearest label, question or heading above the unit.
pub fn context(evidence: &Evidence, unit: usize) -> Option<&str> {
    let document = &evidence.document;
    let passage = &document.passages[document.passage_of(unit)];
    let label = shape::label_above(document, unit).map(|label| document.unit_text(label));
    label.or(evidence.heading_text(passage.heading)).map(|context| text::first_chars(context, CONTEXT_CHARS))
}

fn in_context(evidence: &Evidence, unit: usize) -> String {
    let document = &evidence.document;
    let mut words = quoting::statement_of(document, unit);
    let leads_on = Role::of(document, unit) == Role::LeadIn || text::word_count(&words) < FEW_WORDS;
    if leads_on && unit + 1 < document.units.len() && shape::heading_above(document, unit + 1).is_none() {
        words = format!("{words} {}", quoting::statement_of(document, unit + 1));
    }
    let words = text::first_chars(&words, READ_CHARS);
    context(evidence, unit).map_or_else(|| words.to_owned(), |context| format!("{context}: {words}"))
}

fn span_features(
    query: &Query,
    spans: &Spans,
    document: &Document,
    scored: &Scored,
    unit: usize,
) -> [(&'static str, f32); 11] {
    let (best, within) = (spans.best(), |units| spans.best_in(scored.evidence, units));
    let (own, support) = (within(unit..unit + 1), spans.support(scored.evidence, unit, document.unit_text(unit)));
    [
        ("has_spans", f32::from(spans.are_known())),
        ("was_read", f32::from(spans.was_read(scored.evidence, unit))),
        ("span", own),
        ("span_below_best", own - best),
        ("span_below_best_if_fact", (own - best) * query.kinds.fact),
        ("span_below_passage", own - within(document.passages[scored.passage].units.clone())),
        ("span_with_next_below_best", within(unit..unit + 2) - best),
        ("span_ahead_below_best", within(unit..unit + 3) - best),
        ("span_before_above_own", within(unit.saturating_sub(1)..unit + 1) - own),
        ("span_support", support),
        ("span_support_if_fact", support * query.kinds.fact),
    ]
}

fn features(query: &Query, evidence: &Evidence, scored: &Scored, unit: usize) -> Features {
    let (document, mut features) = (&evidence.document, Features::default());
    let (words, heading) = (quoting::statement_of(document, unit), shape::heading_above(document, unit));
    let hashes = terms::hashed_terms(&words);
    let before = unit.checked_sub(1).filter(|_| heading.is_none());
    let after =
        Some(unit + 1).filter(|&next| next < document.units.len() && shape::heading_above(document, next).is_none());
    let held_by = |other: Option<usize>| -> Held { other.map_or(0, |other| query.held_by(document.unit_text(other))) };
    let (role_before, role_after) =
        (before.map(|unit| Role::of(document, unit)), after.map(|unit| Role::of(document, unit)));
    let (held, above) = (query.held(&hashes), query.held_by(context(evidence, unit).unwrap_or_default()));
    let in_context = held | above | query.held_by(&evidence.name());
    let is_first = heading.is_some() || matches!(role_before, Some(Role::Question | Role::Label));
    let new_figure = terms::words(&words).any(|word| word.contains(char::is_numeric) && query.held_by(word) == 0);
    let new_names =
        terms::words(&words).skip(1).filter(|word| word.starts_with(char::is_uppercase) && query.held_by(word) == 0);
    let (new_names, subject) =
        ((new_names.count() as f32).ln_1p(), query.share(query.held(&hashes[..hashes.len().min(SUBJECT_TERMS)])));
    let leads_to_code = role_after == Some(Role::Code);
    let questions_near = (unit.saturating_sub(3)..document.units.len().min(unit + 6))
        .filter(|&near| Role::of(document, near) == Role::Question);
    features.add(INHERITED.map(|name| (name, scored.features.get(name))));
    features.add([
        ("passage", scored.log_odds),
        ("place_in_passage", ((unit - scored.units(evidence).start) as f32).ln_1p()),
        ("share", query.share(held)),
        ("rare_share", query.rare_share(held)),
        ("paired_share", query.share(query.paired(&hashes))),
        ("share_in_context", query.share(in_context)),
        ("rare_share_with_next", query.rare_share(held | above | held_by(after))),
        ("exact_share", query.exact_share(held | above)),
        ("plain_share_if_comparison", query.plain_share(held | held_by(after)) * query.kinds.comparison),
        ("share_before", query.share(held_by(before))),
        ("share_after", query.share(held_by(after))),
        ("share_above_if_first", query.share(above) * f32::from(is_first)),
        ("heading_closeness_if_first", scored.features.get("heading_closeness") * f32::from(heading.is_some())),
        ("question_before_share", query.share(held_by(before.filter(|_| role_before == Some(Role::Question))))),
        ("subject_share", subject),
        ("subject_share_if_definition", subject * query.kinds.definition),
        ("only_echoes", query.echo(&hashes)),
        ("new_names", new_names),
        ("new_names_if_fact", new_names * query.kinds.fact),
        ("new_figure_if_fact", f32::from(new_figure) * query.kinds.fact),
        ("code_if_steps", f32::from(leads_to_code) * query.kinds.steps),
        ("questions_near", questions_near.count() as f32),
    ]);
    features.flag([
        ("new_figure", new_figure),
        ("opens_section", heading.is_some()),
        ("opens_block", shape::opens_block(document, unit)),
        ("ends_section", after.is_none()),
        ("after_question", role_before == Some(Role::Question)),
        ("after_label", role_before == Some(Role::Label)),
        ("after_lead_in", role_before == Some(Role::LeadIn)),
        ("after_item", role_before == Some(Role::Item)),
        ("before_question", role_after == Some(Role::Question)),
        ("before_item", role_after == Some(Role::Item)),
        ("before_code", leads_to_code),
        ("is_numbered", matches!(document.unit_kind(unit), BlockKind::Item { number: Some(_), .. })),
        ("is_unfinished", !words.trim_end_matches(sentences::is_closer).ends_with(sentences::is_terminator)),
        ("leans_back", sentences::leans_back(&words)),
    ]);
    shape::describe(document, unit..unit + 1, &mut features);
    features.cue(shape::cues(&words, query.kinds));
    features
}
