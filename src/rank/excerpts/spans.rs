//! Where the reader model finds the answer in the best passages.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use super::{Chooser, openings};
use crate::{
    fitted,
    rank::{Ranking, Stage},
    text::{quoting, terms},
};

/// The log-odds of a unit that was not read, and the least that counts for one that was.
const FLOOR: f32 = -20.0;

/// The best span that starts in each unit, by its evidence and unit.
#[derive(Default)]
pub struct Spans(HashMap<(usize, usize), Best>);

struct Best {
    log_odds: f32,
    /// Less the question's own.
    terms: HashSet<u32>,
}

impl Chooser<'_> {
    /// None are found in other languages than English, or while the model is missing.
    pub async fn spans(&self, ranking: &Ranking, passages: usize) -> Spans {
        let (query, mut places, mut texts) = (&ranking.query, Vec::new(), Vec::new());
        for scored in ranking.passages.iter().filter(|scored| scored.stage == Stage::Reranked).take(passages) {
            let (evidence, units) = (&self.found[scored.evidence], scored.units(&self.found[scored.evidence]));
            let mut text =
                openings::context(evidence, units.start).map(|above| format!("{above}:")).unwrap_or_default();
            let add = |unit| {
                let start = text.len();
                text.push_str(if start > 0 { " " } else { "" });
                text.push_str(&quoting::statement_of(&evidence.document, unit));
                ((scored.evidence, unit), start..text.len())
            };
            places.push(units.map(add).collect::<Vec<_>>());
            texts.push(text);
        }
        let (found, mut all) = (self.models.spans(&query.text, &texts).await.unwrap_or_default(), Spans::default());
        for ((places, text), spans) in places.into_iter().zip(&texts).zip(found) {
            for (place, bytes) in places {
                let within = spans.iter().filter(|span| bytes.contains(&span.bytes.start));
                if let Some(span) = within.max_by(|a, b| a.log_odds.total_cmp(&b.log_odds)) {
                    let terms = &terms::term_set(text.get(span.bytes.clone()).unwrap_or_default()) - &query.wanted;
                    all.0.insert(place, Best { log_odds: span.log_odds, terms });
                }
            }
        }
        all
    }
}

impl Spans {
    pub fn are_known(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn was_read(&self, evidence: usize, unit: usize) -> bool {
        self.0.contains_key(&(evidence, unit))
    }

    pub fn best(&self) -> f32 {
        self.0.values().map(|best| best.log_odds).fold(FLOOR, f32::max)
    }

    pub fn best_in(&self, evidence: usize, units: Range<usize>) -> f32 {
        units.filter_map(|unit| self.0.get(&(evidence, unit))).map(|best| best.log_odds).fold(FLOOR, f32::max)
    }

    /// How many likely answers from elsewhere the text holds.
    pub fn support(&self, evidence: usize, unit: usize, text: &str) -> f32 {
        let said = terms::term_set(text);
        let others = self.0.iter().filter(|(place, best)| **place != (evidence, unit) && !best.terms.is_empty());
        let mut votes: Vec<f32> = others
            .map(|(_, best)| fitted::chance(best.log_odds / 3.0) * terms::coverage(&best.terms, &said).powi(2))
            .collect();
        // The same pages must give the same sum, whatever the map's order.
        votes.sort_by(f32::total_cmp);
        votes.iter().sum()
    }
}
