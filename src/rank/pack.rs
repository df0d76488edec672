//! Fits the best passages into a token budget, and groups them by source.

use std::collections::HashSet;

use super::{Ranking, passage};
use crate::{
    domain::{Evidence, Excerpt},
    text::{quoting, terms, tokens},
};

/// Less room than this holds no sentence worth reading.
const LEAST_TOKENS: usize = 12;
/// The best passages go in whole. Later ones give only their most relevant part, which makes room for more of them.
const WHOLE_PASSAGES: usize = 4;
const PART_TOKENS: usize = 50;
/// While this much room is left, none needs cutting.
const AMPLE_TOKENS: usize = 3000;
pub const ROOMY_TOKENS: usize = 8000;

/// Sources come best first. `label_tokens` is what naming a source costs.
pub fn pack(
    ranking: &Ranking,
    found: &[Evidence],
    question: &str,
    mut budget: usize,
    label_tokens: impl Fn(&Evidence) -> usize,
) -> Vec<Evidence> {
    let wanted = terms::term_set(question);
    let mut sources: Vec<Evidence> = Vec::new();
    let mut said = HashSet::new();
    for (place_in_ranking, scored) in ranking.passages.iter().enumerate() {
        let (evidence, passage) = (&found[scored.evidence], passage(found, scored));
        let document = &evidence.document;
        let place = sources
            .iter()
            .position(|source| source.url == evidence.url && source.document.page.text == document.page.text);
        let has_heading =
            place.is_some_and(|place| sources[place].excerpts.iter().any(|excerpt| excerpt.heading == passage.heading));
        let heading = evidence.heading_text(passage.heading).filter(|_| !has_heading);
        let overhead = 2
            + place.map_or_else(|| label_tokens(evidence), |_| 0)
            + heading.map_or(0, |heading| 2 + tokens::estimate(heading));
        if budget < overhead + LEAST_TOKENS {
            continue;
        }
        // Sentences are shed from the ends: those already given, then the less relevant, until the rest fits.
        let mut units = passage.units.clone();
        let cost =
            |units: &std::ops::Range<usize>| overhead + tokens::estimate(&quoting::text_of(document, units.clone()));
        let room =
            if place_in_ranking < WHOLE_PASSAGES || budget >= AMPLE_TOKENS { budget } else { overhead + PART_TOKENS };
        while !units.is_empty() {
            let room = if units.len() == 1 { budget } else { room.min(budget) };
            let [first, last] = [units.start, units.end - 1].map(|unit| document.unit_text(unit));
            let worth =
                |text: &str| if said.contains(text) { -1.0 } else { terms::coverage(&wanted, &terms::term_set(text)) };
            match (worth(first), worth(last)) {
                (first, last) if first.min(last) >= 0.0 && cost(&units) <= room => break,
                (first, last) if first < last => units.start += 1,
                _ => units.end -= 1,
            }
        }
        let is_given = place.is_some_and(|place| sources[place].excerpts.iter().any(|excerpt| excerpt.units == units));
        if units.is_empty() || is_given {
            continue;
        }
        budget -= cost(&units);
        said.extend(units.clone().map(|unit| document.unit_text(unit)).filter(|text| text.len() > 40));
        let excerpt = Excerpt { units, heading: passage.heading, score: scored.score() };
        match place {
            Some(place) => sources[place].excerpts.push(excerpt),
            None => sources.push(Evidence { excerpts: vec![excerpt], ..evidence.clone() }),
        }
    }
    sources
}
