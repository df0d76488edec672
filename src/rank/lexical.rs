//! BM25 over the passages found for one question.

use std::collections::HashSet;

use super::{Scored, passage};
use crate::{
    domain::Evidence,
    text::{bm25, terms},
};

const LEAST_BEST: f32 = 0.2;
const LEAD_WEIGHT: f32 = 1.0;

pub fn score(wanted: &HashSet<u32>, found: &[Evidence], priors: &[f32]) -> Vec<Scored> {
    let all = || {
        found
            .iter()
            .enumerate()
            .flat_map(|(evidence, item)| item.document.passages.iter().enumerate().map(move |each| (evidence, each)))
    };
    let scores = bm25::Scores::of(wanted.iter().copied(), all().map(|(_, (_, passage))| &passage.terms[..]));
    let passages = all().zip(scores.each()).map(|((evidence, (passage, _)), (lexical, coverage))| Scored {
        evidence,
        passage,
        lexical,
        coverage,
        sentence: 0.0,
        // Writers put what matters first.
        prior: priors[evidence] + LEAD_WEIGHT / (1.0 + passage as f32),
        cosine: found[evidence].similar.iter().find(|(similar, _)| *similar == passage).map(|(_, cosine)| *cosine),
        rerank: None,
    });
    let mut passages: Vec<Scored> = passages.collect();
    // When even the best passage shares little with the question, shared words should count for little.
    let least_best = LEAST_BEST * scores.ceiling();
    let best = passages.iter().map(|scored| scored.lexical).fold(least_best.max(f32::MIN_POSITIVE), f32::max);
    passages.iter_mut().for_each(|scored| scored.lexical /= best);
    passages
}

/// Keeps the best `count`, without repeats, and any that the index found by meaning.
pub fn shortlist(passages: &mut Vec<Scored>, found: &[Evidence], count: usize) {
    passages.sort_by(|a, b| b.early().total_cmp(&a.early()));
    let mut seen = HashSet::new();
    passages.retain(|scored| {
        (seen.len() < count || scored.cosine.is_some())
            && seen.insert((scored.evidence, terms::hash(&passage(found, scored).terms)))
    });
}
