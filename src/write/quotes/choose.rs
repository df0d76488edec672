//! Chooses among scored sentences. Many of them only restate the question, so a sentence is also worth
//! what it adds: the terms, and above all the names and figures, on which several sources agree.

use std::collections::{HashMap, HashSet};

use super::Candidate;
use crate::{
    domain::{Evidence, Length},
    text::{self, terms},
};

/// How far below the best a sentence may score.
const MARGIN: f32 = 12.0;
/// A sentence with less than this share of new terms repeats the answer.
const LEAST_NEWS: f32 = 0.3;
/// The difference in score that makes a sentence's vote count e times less.
const VOTE_SPREAD: f32 = 8.0;
const NAME_VOTES: f32 = 4.0;
const TITLE_VOTES: f32 = 4.0;
const SCORE_WEIGHT: f32 = 0.09;
const BREVITY: f32 = 1.2;
/// The best-scoring sentence is the likeliest answer even when no other source echoes it.
const BEST_BONUS: f32 = 0.7;

/// `candidates` come best first, and their terms leave out the question's.
pub fn choose(mut candidates: Vec<Candidate>, sources: &[Evidence], length: Length) -> Vec<Candidate> {
    // The words include citations, and only the first two sentences may go past them.
    let (most_sentences, most_words) = match length {
        Length::Short => (1, 80),
        Length::Normal => (5, 80),
        Length::Detailed => (12, 300),
    };
    let Some(best) = candidates.first().map(|candidate| candidate.score) else { return Vec::new() };
    let mut votes = votes(&candidates, sources, best);
    candidates.retain(|candidate| best - candidate.score <= MARGIN);
    let (mut chosen, mut said, mut words) = (Vec::new(), HashSet::new(), 0);
    while chosen.len() < most_sentences {
        let fits = |candidate: &Candidate| words + text::word_count(&candidate.text) < most_words;
        if chosen.len() >= 2 || (chosen.len() == 1 && candidates.iter().any(fits)) {
            candidates.retain(fits);
        }
        let worth = |candidate: &Candidate| {
            let adds: f32 = candidate.terms.iter().filter_map(|term| votes.get(term)).map(|vote| vote * vote).sum();
            BEST_BONUS * f32::from(candidate.score == best) + SCORE_WEIGHT * candidate.score + (0.05 + adds).ln()
                - BREVITY * (8.0 + (text::word_count(&candidate.text) / candidate.lines) as f32).ln()
        };
        let Some(next) =
            (0..candidates.len()).rev().max_by(|&a, &b| worth(&candidates[a]).total_cmp(&worth(&candidates[b])))
        else {
            break;
        };
        let next = candidates.remove(next);
        votes.retain(|term, _| !next.terms.contains(term));
        said.extend(&next.terms);
        words += 1 + text::word_count(&next.text);
        candidates.retain(|other| {
            let overlaps =
                other.source == next.source && other.units.start < next.units.end && next.units.start < other.units.end;
            !overlaps && !other.terms.is_empty() && 1.0 - terms::coverage(&other.terms, &said) >= LEAST_NEWS
        });
        chosen.push(next);
    }
    // The reader wants the most direct answer first.
    chosen.sort_by(|a: &Candidate, b| b.score.total_cmp(&a.score));
    chosen
}

/// Each source votes once for a term, through its best sentence with it. The most voted term gets 1.
fn votes(candidates: &[Candidate], sources: &[Evidence], best: f32) -> HashMap<u32, f32> {
    let (mut votes, mut cast) = (HashMap::new(), HashSet::new());
    let mut titled = HashSet::new();
    for candidate in candidates {
        let weight = ((candidate.score - best) / VOTE_SPREAD).exp();
        let is_name = |word: &&str| word.starts_with(|c: char| c.is_uppercase() || c.is_numeric());
        let names: HashSet<u32> = terms::words(&candidate.text).filter(is_name).flat_map(terms::hashed_terms).collect();
        for &term in candidate.terms.iter().filter(|&&term| cast.insert((candidate.source, term))) {
            *votes.entry(term).or_default() += weight * if names.contains(&term) { NAME_VOTES } else { 1.0 };
        }
        if titled.insert(candidate.source) {
            let title = terms::term_set(&sources[candidate.source].metadata.title);
            for term in
                title.into_iter().filter(|term| candidates.iter().any(|candidate| candidate.terms.contains(term)))
            {
                *votes.entry(term).or_default() += weight * TITLE_VOTES;
            }
        }
    }
    let most = votes.values().copied().fold(f32::MIN_POSITIVE, f32::max);
    votes.into_iter().map(|(term, vote)| (term, vote / most)).collect()
}
