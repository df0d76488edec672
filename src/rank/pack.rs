//! Fits the best passages, and the sections around them, into a token budget, and groups them by source.

use std::collections::{HashMap, HashSet};

use super::{RankedPart, Ranking, Scored, query::Query};
use crate::{
    domain::{Document, Evidence, Excerpt},
    fitted::Thresholds,
    text::{quoting, tokens},
};

/// Less room than this holds no sentence worth reading.
const LEAST_TOKENS: usize = 12;
/// So many of the best passages bring their sections, up to so many passages on each side.
const SECTIONS: usize = 5;
const SECTION_REACH: usize = 12;
/// Shorter sentences, such as a table's rows or "Save the file.", may rightly come twice.
const REPEAT_BYTES: usize = 40;
/// The share of the best passage's chance that one needs if the embedder finds it unrelated. The scorer leaves even
/// such a passage a chance of about 0.01.
const UNRELATED_SHARE: f32 = 0.05;

/// Sources come best first. `label_tokens` is what naming a source costs.
pub fn pack(
    ranking: &Ranking,
    parts: &[RankedPart],
    found: &[Evidence],
    thresholds: Thresholds,
    mut budget: usize,
    label_tokens: impl Fn(&Evidence) -> usize,
) -> Vec<Evidence> {
    let joined =
        Ranking::joined([ranking].into_iter().chain(parts.iter().map(|part| &part.ranking)).map(|each| (each, 0)));
    let ranking = joined.as_ref().unwrap_or(ranking);
    let mut sources: Vec<Evidence> = Vec::new();
    let mut said = HashSet::new();
    for ((evidence, passage), worth) in by_worth(ranking, found, thresholds) {
        let (evidence, document) = (&found[evidence], &found[evidence].document);
        let passage = &document.passages[passage];
        let place = sources.iter().position(|source| source.is_same_as(evidence));
        let given = place.map_or(&[][..], |place| &sources[place].excerpts);
        let has_heading = given.iter().any(|excerpt| excerpt.heading == passage.heading);
        let heading = evidence.heading_text(passage.heading).filter(|_| !has_heading);
        let overhead = 2
            + place.map_or_else(|| label_tokens(evidence), |_| 0)
            + heading.map_or(0, |heading| 2 + tokens::estimate(heading));
        if budget < overhead + LEAST_TOKENS || given.iter().any(|excerpt| passage.units.contains(&excerpt.units.start))
        {
            continue;
        }
        let Some((units, cost)) = fitted(&ranking.query, document, passage.units.clone(), &said, budget - overhead)
        else {
            continue;
        };
        budget -= overhead + cost;
        said.extend(units.clone().map(|unit| document.unit_text(unit)).filter(|text| text.len() > REPEAT_BYTES));
        let excerpt = Excerpt { units, heading: passage.heading, score: worth };
        match place {
            Some(place) => sources[place].excerpts.push(excerpt),
            None => sources.push(Evidence { excerpts: vec![excerpt], ..evidence.clone() }),
        }
    }
    sources
}

/// A passage is worth its own chance, or a share of that of a good one in its section: an answer seldom ends where
/// its passage does. Pages that are off the topic are left out.
fn by_worth(ranking: &Ranking, found: &[Evidence], thresholds: Thresholds) -> Vec<((usize, usize), f32)> {
    let best = ranking.passages.first().map_or(0.0, |best| best.chance());
    let likely = ranking.passages.iter().filter(|scored| {
        let is_unrelated = scored.features.get("closeness") < 0.0;
        scored.chance() >= best * if is_unrelated { UNRELATED_SHARE } else { thresholds.on_topic }
    });
    let on_topic: HashSet<usize> = likely.map(|scored| scored.evidence).collect();
    let is_wanted = |scored: &&Scored| {
        on_topic.contains(&scored.evidence) || scored.features.get("closeness") >= thresholds.on_subject
    };
    let (fact, mut counts) = (ranking.query.kinds.fact, HashMap::new());
    let mut worths: HashMap<(usize, usize), (f32, usize)> = HashMap::new();
    for (place, scored) in ranking.passages.iter().filter(is_wanted).enumerate() {
        let passages = &found[scored.evidence].document.passages;
        let reach = if place < SECTIONS { SECTION_REACH } else { 0 };
        // If a page's best passages lack a name or a figure, its others likely do too.
        let ahead = counts.entry(scored.evidence).and_modify(|ahead| *ahead += 1.0).or_insert(0.0);
        let chance = scored.chance() * thresholds.same_page.powf(*ahead * fact);
        let section = (scored.passage.saturating_sub(reach)..passages.len().min(scored.passage + reach + 1))
            .filter(|&other| passages[other].heading == passages[scored.passage].heading);
        for other in section {
            // What follows a passage more often completes it than what comes before.
            let distance = other.abs_diff(scored.passage) * if other < scored.passage { 2 } else { 1 };
            let share = if distance == 0 { 1.0 } else { thresholds.neighbour * (1.0 - fact / 2.0) / distance as f32 };
            let known = worths.entry((scored.evidence, other)).or_insert((0.0, place));
            known.0 = known.0.max(share * chance);
        }
    }
    let mut worths: Vec<_> = worths.into_iter().collect();
    worths.sort_by(|(a, (worth_a, place_a)), (b, (worth_b, place_b))| {
        worth_b.total_cmp(worth_a).then((place_a, a).cmp(&(place_b, b)))
    });
    worths.into_iter().map(|(passage, (worth, _))| (passage, worth)).collect()
}

/// Sheds sentences from the ends: those already given, then the less relevant, until the rest fits.
fn fitted(
    query: &Query,
    document: &Document,
    mut units: std::ops::Range<usize>,
    said: &HashSet<&str>,
    room: usize,
) -> Option<(std::ops::Range<usize>, usize)> {
    while !units.is_empty() {
        let [first, last] = [units.start, units.end - 1].map(|unit| document.unit_text(unit));
        let cost = tokens::estimate(&quoting::markdown_of(document, units.clone()));
        if !said.contains(first) && !said.contains(last) && cost <= room {
            return Some((units, cost));
        }
        let worth = |text: &str| if said.contains(text) { -1.0 } else { query.share(query.held_by(text)) };
        if worth(first) < worth(last) { units.start += 1 } else { units.end -= 1 }
    }
    None
}
