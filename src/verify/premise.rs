//! Picks the few sentences of a source that a claim is judged against.

use std::collections::{HashMap, HashSet};

use super::figures::{self, Figure};
use crate::text::{self, sentences, terms};

const MOST_SENTENCES: usize = 4;
const MOST_WORDS: usize = 120;
/// A longer sentence is cut, so that one cannot fill the model's window.
const SENTENCE_CHARS: usize = 700;

/// One sentence, row or title of a source.
pub struct Statement {
    pub text: String,
    pub terms: HashSet<u32>,
    /// Whether the statement before it in the list stands right before it in the source.
    pub follows: bool,
}

impl Statement {
    pub fn new(text: &str, follows: bool) -> Self {
        let text = text::one_line(text);
        Self { terms: terms::term_set(&text), text, follows }
    }

    /// For a text that is not a chunked page.
    pub fn all_in(source: &str) -> Vec<Self> {
        let source = text::quoting::without_footnotes(source);
        let pieces = sentences::sentences(&source).flat_map(|mut rest| {
            std::iter::from_fn(move || {
                let window = text::first_chars(rest, SENTENCE_CHARS);
                let cut = window.rfind(' ').filter(|&at| at > 0 && window.len() < rest.len()).unwrap_or(window.len());
                let piece;
                (piece, rest) = rest.split_at(cut);
                (!piece.is_empty()).then_some(piece)
            })
        });
        pieces.enumerate().map(|(index, piece)| Self::new(piece, index > 0)).collect()
    }
}

/// Indices into the statements. Each adds the most of what the earlier ones left unsaid, so the first is the closest.
pub fn choose(claim: &str, statements: &[&Statement]) -> Vec<usize> {
    let claimed = terms::term_set(claim);
    let mut holders: HashMap<u32, f32> = HashMap::new();
    for term in statements.iter().flat_map(|statement| statement.terms.intersection(&claimed)) {
        *holders.entry(*term).or_default() += 1.0;
    }
    let weight = |term: &u32| 1.0 + 1.0 / holders[term];
    let mut wanted: Vec<u32> = holders.keys().copied().collect();
    wanted.sort_unstable();
    let closeness: Vec<f32> = statements
        .iter()
        .map(|statement| wanted.iter().filter(|term| statement.terms.contains(term)).map(weight).sum())
        .collect();
    let mut candidates: Vec<usize> = (0..statements.len()).collect();
    candidates.sort_by(|&a, &b| closeness[b].total_cmp(&closeness[a]));
    candidates.truncate(40);
    let stated: HashMap<usize, Vec<Figure>> =
        candidates.iter().map(|&index| (index, figures::all(&statements[index].text))).collect();

    let (mut chosen, mut words, mut wanted_figures) = (Vec::<usize>::new(), 0, figures::asserted(claim));
    while chosen.len() < MOST_SENTENCES {
        let gain = |index: usize| {
            let terms: f32 = wanted.iter().filter(|term| statements[index].terms.contains(term)).map(weight).sum();
            terms + wanted_figures.iter().filter(|figure| figure.is_among(&stated[&index])).count() as f32
        };
        let is_open = |&index: &usize| {
            chosen.is_empty() || (gain(index) > 0.0 && words + text::word_count(&statements[index].text) <= MOST_WORDS)
        };
        let worth = |index: usize| {
            gain(index)
                + 0.15 * closeness[index]
                + if chosen.iter().any(|other| other.abs_diff(index) == 1) { 0.5 } else { 0.0 }
        };
        let Some(best) =
            candidates.iter().copied().filter(is_open).rev().max_by(|&a, &b| worth(a).total_cmp(&worth(b)))
        else {
            break;
        };
        wanted.retain(|term| !statements[best].terms.contains(term));
        wanted_figures.retain(|figure| !figure.is_among(&stated[&best]));
        words += text::word_count(&statements[best].text);
        chosen.push(best);
    }
    chosen
}

/// The chosen statements in the source's order, with the sentence that a pronoun in the closest one points at.
pub fn text_of(chosen: &[usize], statements: &[&Statement]) -> String {
    let antecedent = chosen.first().filter(|&&closest| {
        closest > 0 && statements[closest].follows && sentences::leans_back(&statements[closest].text)
    });
    let mut ordered: Vec<usize> = chosen.iter().copied().chain(antecedent.map(|closest| closest - 1)).collect();
    ordered.sort_unstable();
    ordered.dedup();
    ordered.into_iter().map(|index| statements[index].text.as_str()).collect::<Vec<_>>().join(" ")
}
