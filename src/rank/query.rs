//! A question as ranking sees it: its terms, how much each matters, and the kind of answer that it wants.

use std::collections::HashSet;

use crate::{
    domain::Evidence,
    fitted::{Judge, Kinds},
    models::{EmbedderKind, Models},
    text::{self, language::Language, terms},
};

/// The models read only the start of a long question.
const READ_CHARS: usize = 400;
const WEIGHED_TERMS: usize = 24;
const LEAST_WEIGHT: f32 = 0.1;

/// A set of the question's terms, one bit for each.
pub type Held = u128;

#[derive(Clone, Debug)]
pub struct Term {
    pub hash: u32,
    /// As it was typed.
    pub word: String,
    /// How much of the question's meaning it carries.
    pub weight: f32,
    /// How few of the passages that were read hold it.
    pub rarity: f32,
    /// A name or a figure, for which no other word can stand.
    pub is_exact: bool,
    /// For a long number, its terms when it is written in groups, as in "2,000".
    groups: Vec<u32>,
}

#[derive(Clone, Debug)]
pub struct Query {
    /// What the models read.
    pub text: String,
    pub language: Language,
    /// Whether the English models apply.
    pub is_english: bool,
    pub kinds: Kinds,
    /// The first of `wanted`, in the question's order.
    pub terms: Vec<Term>,
    pub wanted: HashSet<u32>,
}

impl Query {
    pub fn new(question: &str, language: Language, found: &[Evidence], judge: Judge) -> Self {
        let mut terms: Vec<Term> = Vec::new();
        let has_lower_case = question.contains(char::is_lowercase);
        for sentence in text::sentences::sentences(question) {
            let words = terms::words(sentence).enumerate();
            for (place, word) in words.filter(|(_, word)| !language.is_common_word(&word.to_lowercase())) {
                let is_name = has_lower_case && word.chars().skip(usize::from(place == 0)).any(char::is_uppercase);
                for hash in terms::hashed_terms(word) {
                    if terms.len() < Held::BITS as usize && terms.iter().all(|term| term.hash != hash) {
                        let is_exact = is_name || word.contains(char::is_numeric);
                        let groups = digit_groups(word);
                        terms.push(Term { hash, word: word.to_owned(), weight: 1.0, rarity: 1.0, is_exact, groups });
                    }
                }
            }
        }
        Self {
            text: text::first_chars(question, READ_CHARS).to_owned(),
            language,
            is_english: language.is_english() && found.iter().any(|evidence| evidence.document.is_english),
            kinds: Kinds::of(question, judge),
            terms,
            wanted: language.telling_terms(question),
        }
    }

    pub fn embedder(&self) -> EmbedderKind {
        EmbedderKind::for_text(self.is_english)
    }

    /// A word matters as far as it alone is like the whole question. Without the embedder, all matter alike.
    pub async fn weigh(&mut self, models: &Models) {
        let words = self.terms.iter().take(WEIGHED_TERMS).map(|term| term.word.to_lowercase()).collect();
        if let Ok(closeness) = models.closeness(self.embedder(), &self.text, words).await {
            let weights = closeness.into_iter().chain(std::iter::repeat(0.0));
            self.terms.iter_mut().zip(weights).for_each(|(term, weight)| term.weight = weight.max(LEAST_WEIGHT));
        }
    }

    /// `passages` holds the terms of each passage that was read.
    pub fn set_rarities(&mut self, passages: &[Held]) {
        // As if some more passages held none, which keeps a single short page on the same scale.
        let total = passages.len() as f32 + 20.0;
        for (bit, term) in self.terms.iter_mut().enumerate() {
            let holders = passages.iter().filter(|held| *held >> bit & 1 == 1).count() as f32;
            term.rarity = (total / (holders + 1.0)).ln() / total.ln();
        }
    }

    fn place(&self, hash: u32) -> Option<usize> {
        self.terms.iter().position(|term| term.hash == hash)
    }

    pub fn held(&self, hashes: &[u32]) -> Held {
        let is_grouped = |bit: &usize| {
            let groups = &self.terms[*bit].groups;
            !groups.is_empty() && hashes.windows(groups.len()).any(|window| window == groups)
        };
        let bits = hashes.iter().filter_map(|&hash| self.place(hash)).chain((0..self.terms.len()).filter(is_grouped));
        bits.fold(0, |held, bit| held | 1 << bit)
    }

    pub fn held_by(&self, text: &str) -> Held {
        self.held(&terms::hashed_terms(text))
    }

    /// The terms that stand next to the one after them in the question.
    pub fn paired(&self, hashes: &[u32]) -> Held {
        let places: Vec<_> = hashes.iter().map(|&hash| self.place(hash)).collect();
        let pairs = places.windows(2).filter_map(|pair| pair[0].zip(pair[1])).filter(|(a, b)| a.abs_diff(*b) == 1);
        pairs.fold(0, |held, (a, b)| held | 1 << a | 1 << b)
    }

    pub fn lacking(&self, held: Held) -> impl Iterator<Item = &Term> {
        self.terms.iter().enumerate().filter(move |(bit, _)| held >> bit & 1 == 0).map(|(_, term)| term)
    }

    fn share_by(&self, held: Held, worth: impl Fn(&Term) -> f32) -> f32 {
        let total: f32 = self.terms.iter().map(&worth).sum();
        if total > 0.0 { 1.0 - self.lacking(held).map(worth).sum::<f32>() / total } else { 1.0 }
    }

    /// Of the question's meaning.
    pub fn share(&self, held: Held) -> f32 {
        self.share_by(held, |term| term.weight)
    }

    /// Of what sets the question apart among the pages that were read.
    pub fn rare_share(&self, held: Held) -> f32 {
        self.share_by(held, |term| term.rarity * term.weight.sqrt())
    }

    pub fn plain_share(&self, held: Held) -> f32 {
        self.share_by(held, |_| 1.0)
    }

    pub fn exact_share(&self, held: Held) -> f32 {
        self.share_by(held, |term| f32::from(term.is_exact))
    }

    /// How much of a title or a heading is the question's own words.
    pub fn echo(&self, hashes: &[u32]) -> f32 {
        hashes.iter().filter(|hash| self.wanted.contains(hash)).count() as f32 / hashes.len().max(1) as f32
    }

    /// The word of `words` that is most their own: the weightiest and rarest that `others` lacks.
    pub fn key(&self, words: &str, others: &str) -> Held {
        let own = self.held_by(words) & !self.held_by(others);
        let worth = |bit: &usize| self.terms[*bit].weight * self.terms[*bit].rarity;
        let bits = (0..self.terms.len()).filter(|bit| own >> bit & 1 == 1);
        bits.max_by(|a, b| worth(a).total_cmp(&worth(b))).map_or(0, |bit| 1 << bit)
    }
}

fn digit_groups(word: &str) -> Vec<u32> {
    if word.len() <= 3 || !word.bytes().all(|byte| byte.is_ascii_digit()) {
        return Vec::new();
    }
    word.as_bytes().rchunks(3).rev().flat_map(|group| terms::hashed_terms(&String::from_utf8_lossy(group))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_found_however_its_digits_are_grouped() {
        let question = "Is 25000 a fair price?";
        let query = Query::new(question, Language::of(question), &[], Judge::default());
        let share = |text| query.exact_share(query.held_by(text));
        assert_eq!(["25000", "$25,000", "25 000 €", "25 or 1,000"].map(share), [1.0, 1.0, 1.0, 0.0]);
    }
}
