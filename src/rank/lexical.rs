//! BM25 over the passages found for one question.

use std::collections::{HashMap, HashSet};

use super::{Scored, passage};
use crate::{domain::Evidence, text::terms};

const K1: f32 = 1.2;
const B: f32 = 0.5;
const LEAST_BEST: f32 = 0.2;
const LEAD_WEIGHT: f32 = 1.0;

pub fn score(wanted: &HashSet<u32>, found: &[Evidence], priors: &[f32]) -> Vec<Scored> {
    let mut wanted: Vec<u32> = wanted.iter().copied().collect();
    wanted.sort_unstable();
    let mut holders = vec![0.0_f32; wanted.len()];
    let (mut counted, mut total_terms) = (Vec::new(), 0);
    for (evidence, item) in found.iter().enumerate() {
        for (index, passage) in item.document.passages.iter().enumerate() {
            let mut counts: HashMap<usize, f32> = HashMap::new();
            for term in passage.terms.iter().filter_map(|term| wanted.binary_search(term).ok()) {
                *counts.entry(term).or_default() += 1.0;
            }
            // In a fixed order, so that equal passages get exactly equal sums.
            let mut counts: Vec<_> = counts.into_iter().collect();
            counts.sort_unstable_by_key(|(term, _)| *term);
            counts.iter().for_each(|(term, _)| holders[*term] += 1.0);
            total_terms += passage.terms.len();
            counted.push((evidence, index, passage.terms.len() as f32, counts));
        }
    }
    let (total, mean_terms) = (counted.len() as f32, (total_terms as f32 / counted.len() as f32).max(1.0));
    let rarity = |term: usize| (1.0 + (total - holders[term] + 0.5) / (holders[term] + 0.5)).ln();
    let mut passages: Vec<Scored> = counted
        .into_iter()
        .map(|(evidence, passage, length, counts)| {
            let damping = K1 * (1.0 - B + B * length / mean_terms);
            Scored {
                evidence,
                passage,
                lexical: counts.iter().map(|&(term, count)| rarity(term) * count / (count + damping)).sum(),
                coverage: counts.len() as f32 / wanted.len().max(1) as f32,
                // Writers put what matters first.
                prior: priors[evidence] + LEAD_WEIGHT / (1.0 + passage as f32),
                sentence: 0.0,
                cosine: None,
                rerank: None,
            }
        })
        .collect();
    // When even the best passage shares little with the question, shared words should count for little.
    let least_best = LEAST_BEST * (0..wanted.len()).map(rarity).sum::<f32>();
    let best = passages.iter().map(|scored| scored.lexical).fold(least_best.max(f32::MIN_POSITIVE), f32::max);
    passages.iter_mut().for_each(|scored| scored.lexical /= best);
    passages
}

/// Keeps the best `count`, without repeats.
pub fn shortlist(passages: &mut Vec<Scored>, found: &[Evidence], count: usize) {
    passages.sort_by(|a, b| b.early().total_cmp(&a.early()));
    let mut seen = HashSet::new();
    passages.retain(|scored| {
        seen.len() < count && seen.insert((scored.evidence, terms::hash(&passage(found, scored).terms)))
    });
}
