//! Counts copies of one story as one source, so that repetition does not pass for agreement.

use std::collections::HashSet;

use crate::{
    domain::{Document, Evidence},
    text::terms,
};

const SHARED: f32 = 0.7;
const SAMPLE: usize = 24;
const LEAST_SHINGLES: usize = 12;

/// Keeps the fullest of each set of copies, at the best rank among them.
pub fn merge(question: &str, mut found: Vec<Evidence>) -> Vec<Evidence> {
    let wanted = terms::term_set(question);
    found.sort_by_key(|evidence| evidence.rank);
    let mut kept: Vec<Evidence> = Vec::new();
    for mut evidence in found {
        if let Some(original) = kept
            .iter_mut()
            .find(|original| original.url == evidence.url || is_copy(&evidence.document, &original.document, &wanted))
        {
            original.copies.extend(Some(evidence.url).filter(|url| *url != original.url));
        } else if let Some(shorter) =
            kept.iter_mut().find(|shorter| is_copy(&shorter.document, &evidence.document, &wanted))
        {
            evidence.rank = shorter.rank;
            let shorter_copy = std::mem::replace(shorter, evidence);
            shorter.copies = [vec![shorter_copy.url], shorter_copy.copies].concat();
        } else {
            kept.push(evidence);
        }
    }
    kept
}

fn is_copy(copy: &Document, original: &Document, wanted: &HashSet<u32>) -> bool {
    let held = |shingles: &[u32]| {
        shingles.iter().filter(|shingle| original.fingerprint.binary_search(shingle).is_ok()).count()
    };
    // The lowest hashes are a random sample, which rules out most pairs at little cost.
    let sample = &copy.fingerprint[..copy.fingerprint.len().min(SAMPLE)];
    let shared = if held(sample) * 4 < sample.len() { 0 } else { held(&copy.fingerprint) };
    shared >= LEAST_SHINGLES
        && shared as f32 >= SHARED * copy.fingerprint.len() as f32
        && !adds_to(copy, original, wanted)
}

/// Pages made from one template can differ in just the sentence that matters.
fn adds_to(copy: &Document, original: &Document, wanted: &HashSet<u32>) -> bool {
    let known: HashSet<u32> = original.passages.iter().flat_map(|passage| passage.terms.iter().copied()).collect();
    let passages = copy.passages.iter().filter(|passage| passage.terms.iter().any(|term| !known.contains(term)));
    passages.flat_map(|passage| passage.units.clone()).any(|unit| {
        let said = terms::term_set(copy.unit_text(unit));
        terms::coverage(wanted, &said) >= 0.5 && !said.is_subset(&known)
    })
}
