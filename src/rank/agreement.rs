//! Many sentences only restate the question. One that answers it adds terms, above all names and figures, that the
//! best passages of other pages have too.

use std::collections::{HashMap, HashSet};

use super::query::Query;
use crate::{domain::Evidence, text::terms};

pub struct Agreement {
    /// For each term that the question lacks, the pages that have it, with the weight of each one's best passage.
    votes: HashMap<u32, HashMap<usize, f32>>,
    total: f32,
    fact: f32,
}

impl Agreement {
    /// Each text comes with its page and its weight, which is at most 1.
    pub fn among<'a>(query: &Query, found: &[Evidence], texts: impl Iterator<Item = (usize, &'a str, f32)>) -> Self {
        let (mut votes, mut pages): (HashMap<u32, HashMap<usize, f32>>, HashMap<usize, f32>) = Default::default();
        for (page, text, weight) in texts {
            let said = terms::hashed_terms(text).into_iter().chain(terms::hashed_terms(&found[page].name()));
            for term in said.filter(|term| !query.wanted.contains(term)) {
                let vote = votes.entry(term).or_default().entry(page).or_default();
                *vote = vote.max(weight);
            }
            pages.entry(page).and_modify(|best| *best = best.max(weight)).or_insert(weight);
        }
        Self { votes, total: 1.0 + pages.values().sum::<f32>(), fact: query.kinds.fact }
    }

    pub fn with(&self, page: usize, text: &str) -> [(&'static str, f32); 4] {
        let elsewhere = |term: &u32| {
            let votes = self.votes.get(term).into_iter().flatten();
            votes.filter(|(other, _)| **other != page).map(|(_, vote)| vote).sum::<f32>() / self.total
        };
        let is_exact = |word: &&str| word.starts_with(|c: char| c.is_uppercase() || c.is_numeric());
        let exact: HashSet<u32> = terms::words(text).filter(is_exact).flat_map(terms::hashed_terms).collect();
        let (all, best_exact) = (terms::term_set(text), exact.iter().map(elsewhere).fold(0.0, f32::max));
        [
            ("agreed_term", all.iter().map(elsewhere).fold(0.0, f32::max)),
            ("agreed_terms", all.iter().map(|term| elsewhere(term).powi(2)).sum::<f32>().sqrt()),
            ("agreed_name", best_exact),
            ("agreed_name_if_fact", best_exact * self.fact),
        ]
    }
}
