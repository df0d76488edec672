//! Notices a model that has begun to repeat itself, long before its reply reaches the limit on size.

use std::collections::HashMap;

use super::Written;
use crate::{
    domain::Part,
    text::{self, terms},
};

const MOST_CITATIONS: usize = 1000;
const MOST_REPEATS: usize = 8;
/// A shorter one, such as "Not stated.", may rightly come many times.
const SENTENCE_WORDS: usize = 4;

#[derive(Default)]
pub struct Looping {
    citations: usize,
    sentences: HashMap<u64, usize>,
}

impl Looping {
    /// Whether this shows it to be looping.
    pub fn shown_by(&mut self, written: &Written) -> bool {
        match written {
            Written::Part(_, Part::Cite(_)) => self.citations += 1,
            Written::Finished(draft) if draft.is_prose && text::word_count(&draft.text) >= SENTENCE_WORDS => {
                let count = self.sentences.entry(terms::hash(&draft.text)).or_default();
                *count += 1;
                return *count >= MOST_REPEATS;
            }
            Written::Reset => *self = Self::default(),
            _ => {}
        }
        self.citations >= MOST_CITATIONS
    }
}
