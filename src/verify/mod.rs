//! Settles a finished sentence: each citation is narrowed to the source's closest words.

use crate::{
    domain::{Draft, Evidence, Part, Sentence},
    text::{quoting, terms},
};

pub fn settle(draft: Draft, sources: &[Evidence]) -> Sentence {
    let (claim, citations) = (terms::term_set(&draft.text), Part::citations(&draft.parts));
    let quotes = citations.iter().filter_map(|&n| {
        let source = &sources[n - 1];
        let units = source.excerpts.iter().flat_map(|excerpt| excerpt.units.clone());
        let overlap = |unit: &usize| terms::term_set(source.document.unit_text(*unit)).intersection(&claim).count();
        units.rev().max_by_key(overlap).map(|unit| quoting::quote(source, n, unit..unit + 1))
    });
    Sentence {
        id: draft.id,
        text: draft.text,
        quotes: quotes.collect(),
        citations,
        parts: draft.parts,
        ..Sentence::default()
    }
}
