//! The first stage: what the words and the layout say of each passage, before any model reads it.

use std::collections::HashSet;

use super::{
    Scored, Stage, priors,
    query::{Held, Query},
    shape::{self, Role},
};
use crate::{
    domain::{Document, Evidence},
    fitted::Features,
    text::{self, bm25, terms},
};

const SIFTED: usize = 120;

/// What one page holds of the question.
pub struct PageMatch {
    pub title: Held,
    /// For each passage.
    pub passages: Vec<Held>,
    bm25: Vec<f32>,
    features: Features,
}

impl PageMatch {
    pub fn held(&self) -> Held {
        self.passages.iter().fold(self.title, |all, held| all | held)
    }

    /// A rough order, which only keeps the features' cost down. A reply or a step may share no word with the question.
    fn promise(&self, query: &Query, passage: usize) -> f32 {
        let before = passage.checked_sub(1).map_or(0.0, |before| self.bm25[before]);
        self.bm25[passage]
            + 0.25 * before
            + 0.4 * query.share(self.passages[passage] | self.title)
            + 0.4 * query.share(self.title) / (1.0 + passage as f32 / 4.0)
    }
}

pub fn match_pages(query: &mut Query, found: &[Evidence]) -> Vec<PageMatch> {
    let all = || found.iter().flat_map(|evidence| &evidence.document.passages).map(|passage| &passage.terms[..]);
    let held: Vec<Held> = all().map(|terms| query.held(terms)).collect();
    query.set_rarities(&held);
    let scores = bm25::Scores::of(query.wanted.iter().copied(), all());
    let bm25: Vec<f32> = scores.each().map(|(score, _)| score).collect();
    // When even the best passage shares little with the question, shared words should count for little.
    let best = bm25.iter().copied().fold(0.2 * scores.ceiling() + f32::MIN_POSITIVE, f32::max);
    let mut passages = held.into_iter().zip(bm25.into_iter().map(|score| score / best));
    let mut page = |evidence: &Evidence| {
        let (passages, bm25) = passages.by_ref().take(evidence.document.passages.len()).unzip();
        let mut page =
            PageMatch { title: query.held_by(&evidence.name()), passages, bm25, features: Features::default() };
        page.features = page_features(query, evidence, &page);
        page
    };
    found.iter().map(&mut page).collect()
}

fn page_features(query: &Query, evidence: &Evidence, page: &PageMatch) -> Features {
    let (mut features, count) = (Features::default(), page.passages.len().max(1) as f32);
    let title = terms::hashed_terms(&evidence.name());
    features.add(query.kinds.named());
    features.add([
        ("question_terms", (query.terms.len() as f32).ln_1p()),
        ("search_rank", 1.0 / (1.0 + evidence.rank as f32)),
        ("title_share", query.share(page.title)),
        ("title_echo", query.echo(&title)),
        ("page_share", query.share(page.held())),
        ("page_exact_share", query.exact_share(page.held())),
        ("page_density", page.passages.iter().map(|&held| query.share(held)).sum::<f32>() / count),
        ("page_best_bm25", page.bm25.iter().copied().fold(0.0, f32::max)),
        ("page_length", count.ln()),
    ]);
    features.flag([
        ("title_asks", evidence.metadata.title.contains('?')),
        ("is_foreign", !query.is_english),
        ("crosses_languages", query.language.is_english() != evidence.document.is_english),
    ]);
    features
}

/// The likeliest passages, without repeats, and any that the index found by meaning. They are not yet scored.
pub fn sift(query: &Query, found: &[Evidence], pages: &[PageMatch]) -> Vec<Scored> {
    let places = pages.iter().enumerate().flat_map(|(evidence, page)| {
        (0..page.passages.len()).map(move |passage| (page.promise(query, passage), evidence, passage))
    });
    let mut places: Vec<_> = places.collect();
    places.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut seen = HashSet::new();
    places.retain(|&(_, evidence, passage)| {
        (seen.len() < SIFTED || found[evidence].similarity(passage).is_some())
            && seen.insert((evidence, terms::hash(&found[evidence].document.passages[passage].terms)))
    });
    let priors = priors::of(&query.text, found);
    let scored = |(_, evidence, passage): (f32, usize, usize)| Scored {
        evidence,
        passage,
        log_odds: 0.0,
        prior: priors[evidence],
        stage: Stage::Words,
        features: features(query, &found[evidence].document, &pages[evidence], passage),
    };
    places.into_iter().map(scored).collect()
}

fn features(query: &Query, document: &Document, page: &PageMatch, index: usize) -> Features {
    let (passage, held, mut features) = (&document.passages[index], page.passages[index], page.features.clone());
    let terms_of = |block: Option<usize>| {
        block.map(|block| terms::hashed_terms(text::first_chars(document.block_text(block), 200))).unwrap_or_default()
    };
    let heading = terms_of(passage.heading);
    let outer = query.held(&terms_of(passage.heading.and_then(|heading| shape::outer_heading(document, heading))));
    let label = shape::label_above(document, passage.units.start);
    let label_terms = label.map(|label| terms::hashed_terms(document.unit_text(label))).unwrap_or_default();
    let body = &passage.terms[..passage.terms.len().saturating_sub(heading.len())];
    let in_section =
        |other: &usize| document.passages.get(*other).is_some_and(|other| other.heading == passage.heading);
    let (before, after) = (index.checked_sub(1).filter(in_section), Some(index + 1).filter(in_section));
    let section_place = (0..index).rev().take(20).take_while(in_section).count();
    let around = |other: Option<usize>| other.map_or(0, |other| page.passages[other]);
    let in_context = held | page.title | outer | query.held(&label_terms);
    // About a sentence's worth of terms.
    let closest = body.chunks(4).map(|chunk| query.held(chunk)).collect::<Vec<_>>();
    let closest =
        (0..closest.len()).map(|start| query.share(closest[start..].iter().take(4).fold(0, |all, held| all | held)));
    features.add([
        ("bm25", page.bm25[index]),
        ("bm25_in_page", page.bm25[index] - page.features.get("page_best_bm25")),
        ("bm25_before", before.map_or(0.0, |before| page.bm25[before])),
        ("bm25_after", after.map_or(0.0, |after| page.bm25[after])),
        ("share", query.share(held)),
        ("rare_share", query.rare_share(held)),
        ("plain_share", query.plain_share(held)),
        ("body_share", query.share(query.held(body))),
        ("close_share", closest.fold(0.0, f32::max)),
        ("paired_share", query.share(query.paired(&passage.terms))),
        ("context_share", query.share(in_context)),
        ("context_rare_share", query.rare_share(in_context)),
        ("context_exact_share", query.exact_share(in_context)),
        ("neighbours_share", query.share(in_context | around(before) | around(after))),
        ("beyond_title_share", query.plain_share(held & !page.title)),
        ("heading_share", query.share(query.held(&heading))),
        ("heading_rare_share", query.rare_share(query.held(&heading))),
        ("heading_echo", query.echo(&heading)),
        ("heading_echo_if_first", query.echo(&heading) * f32::from(section_place == 0)),
        ("outer_heading_share", query.share(outer)),
        ("label_share", query.share(query.held(&label_terms))),
        ("place", (index as f32).ln_1p()),
        ("place_in_page", index as f32 / document.passages.len() as f32),
        ("place_in_section", (section_place as f32).ln_1p()),
    ]);
    features.flag([
        ("heading_asks", passage.heading.is_some_and(|heading| document.block_text(heading).ends_with('?'))),
        ("follows_question", label.is_some_and(|label| Role::of(document, label) == Role::Question)),
    ]);
    shape::describe(document, passage.units.clone(), &mut features);
    features
}
