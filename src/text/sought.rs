//! The words that someone looks for in their history, and where a text has them.

use std::ops::Range;

use super::{is_unspaced, terms};

const MOST_WORDS: usize = 12;
/// A word this long also finds those that begin with it.
const STEM_CHARS: usize = 4;
const CHARS_BEFORE: usize = 30;
const EXCERPT_CHARS: usize = 170;

/// How much of a text's word must be the one that is sought.
#[derive(Clone, Copy, PartialEq)]
pub enum Fit {
    Whole,
    Start,
    /// In a script without spaces.
    Anywhere,
    /// With the signs that tell C++ from C#, which folding drops.
    AsTyped,
}

pub struct Sought(pub Vec<(String, Fit)>);

/// Letters and digits only, so that none is a wildcard, without case or accents.
pub fn searchable(text: &str) -> String {
    let words = terms::words(text).map(|word| terms::folded(word).replace(['%', '_', '\\'], ""));
    words.collect::<Vec<_>>().join(" ")
}

impl Sought {
    pub fn of(search: &str) -> Self {
        let folded = searchable(search);
        let words = folded.split_whitespace().take(MOST_WORDS).map(|word| match word {
            _ if word.starts_with(is_unspaced) => (word.to_owned(), Fit::Anywhere),
            _ if word.chars().count() >= STEM_CHARS && !word.ends_with(char::is_numeric) => {
                (word.to_owned(), Fit::Start)
            }
            _ => (word.to_owned(), Fit::Whole),
        });
        let signed = search.split(|c: char| !(c.is_ascii_alphanumeric() || matches!(c, '+' | '#')));
        let signed = signed.filter(|word| word.ends_with(['+', '#'])).take(MOST_WORDS);
        Self(words.chain(signed.map(|word| (word.to_lowercase(), Fit::AsTyped))).collect())
    }

    /// In order, and apart from each other. Each comes with the index of its word.
    pub fn places(&self, text: &str) -> Vec<(Range<usize>, usize)> {
        let mut places = Vec::new();
        for word in terms::words(text) {
            let (start, folded) = (word.as_ptr().addr() - text.as_ptr().addr(), terms::folded(word));
            let found = self.0.iter().enumerate().filter_map(|(index, (sought, fit))| {
                let within = match fit {
                    Fit::Whole if folded == *sought => 0..word.len(),
                    Fit::Start if folded.starts_with(sought) => 0..word.len(),
                    Fit::Anywhere => word.find(sought).map(|at| at..at + sought.len())?,
                    Fit::AsTyped if text[start..].get(..sought.len())?.eq_ignore_ascii_case(sought) => 0..sought.len(),
                    _ => return None,
                };
                Some((start + within.start..start + within.end, index))
            });
            places.extend(found);
        }
        places.sort_by_key(|(span, _)| (span.start, std::cmp::Reverse(span.end)));
        places.dedup_by(|next, kept| next.0.start < kept.0.end);
        places
    }

    /// From the first of the texts that has most of the words.
    pub fn excerpt<'a>(&self, texts: impl DoubleEndedIterator<Item = &'a str>) -> Option<String> {
        let scored = texts.rev().filter_map(|text| {
            let places = self.places(text);
            let words = places.iter().fold(0u32, |words, (_, index)| words | 1 << index);
            Some((words.count_ones(), text, places.first()?.0.start))
        });
        let (_, text, first) = scored.max_by_key(|(count, ..)| *count)?;
        let Some((cut, _)) = text[..first].char_indices().nth_back(CHARS_BEFORE) else {
            return Some(super::shortened(text, EXCERPT_CHARS));
        };
        let cut = text[cut..first].find(' ').map_or(cut, |space| cut + space + 1);
        Some(format!("…{}", super::shortened(&text[cut..], EXCERPT_CHARS)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked<'a>(search: &str, text: &'a str) -> Vec<&'a str> {
        Sought::of(search).places(text).into_iter().map(|(span, _)| &text[span]).collect()
    }

    #[test]
    fn words_are_marked_as_the_search_finds_them() {
        assert_eq!(marked("cafe tide a", "A Café at the tides, and atides."), ["A", "Café", "tides"]);
        assert_eq!(marked("c++", "C++ is older"), ["C++"]);
        assert_eq!(marked("潮汐 汐力", "月の潮汐力は"), ["潮汐"]);
    }

    #[test]
    fn an_excerpt_starts_shortly_before_the_words() {
        let long = format!("{}the harbour dries at neap tides.", "Boats come and go, ".repeat(20));
        let excerpt = Sought::of("neap harbour").excerpt(["A harbour.", &long, "Neap."].into_iter());
        assert_eq!(excerpt.unwrap(), "…go, Boats come and go, the harbour dries at neap tides.");
    }
}
