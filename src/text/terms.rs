//! Turns text into terms that match across inflection, case, accents and scripts without spaces.

use std::{
    collections::HashSet,
    hash::{DefaultHasher, Hash, Hasher},
    sync::LazyLock,
};

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use super::is_unspaced;

/// A word's first letters stand in for its stem where no stemmer applies.
const STEM_CHARS: usize = 5;
const LONGEST_WORD: usize = 40;

static STOP_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    "a about after all also am an and any are as at be because been before being both but by can could did do does \
     doing during each for from had has have having he her here hers him his how i if in into is it its just many me \
     much my of on or other our out over s she should so some such t than that the their them then there these they \
     this those through to too up us very was we were what when where which while who whom whose why will with would \
     you your"
        .split(' ')
        .collect()
});

pub fn is_stop_word(lowercase: &str) -> bool {
    STOP_WORDS.contains(lowercase)
}

/// Runs of letters and digits. A run in an unspaced script is a whole phrase.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let in_word = |c: char| c.is_alphanumeric() || (!c.is_ascii() && is_combining_mark(c));
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = &rest[rest.find(in_word)?..];
        let unspaced = rest.starts_with(is_unspaced);
        let end = rest.find(|c| !in_word(c) || is_unspaced(c) != unspaced).unwrap_or(rest.len());
        let (word, after) = rest.split_at(end);
        rest = after;
        Some(word)
    })
}

/// Lower case, without the accents and vowel points that people leave out when they type.
pub fn folded(word: &str) -> String {
    if word.is_ascii() {
        return word.to_ascii_lowercase();
    }
    let optional =
        |c: &char| matches!(c, '\u{300}'..='\u{36f}' | '\u{591}'..='\u{5c7}' | '\u{640}' | '\u{64b}'..='\u{65f}');
    word.nfkd().filter(|c| !optional(c)).nfc().flat_map(char::to_lowercase).collect()
}

/// Calls `found` with each term in order, leaving out English stop words.
pub fn each_term(text: &str, mut found: impl FnMut(&str)) {
    let stemmer = Stemmer::create(Algorithm::English);
    for word in words(text) {
        let word = folded(word);
        if word.starts_with(is_unspaced) {
            each_gram(&word, &mut found);
        } else if !word.is_ascii() {
            let bare = word.strip_prefix("ال").filter(|rest| rest.chars().count() > 2).unwrap_or(&word);
            found(super::first_chars(bare, STEM_CHARS));
        } else if !is_stop_word(&word) {
            found(&stemmer.stem(super::first_chars(&word, LONGEST_WORD)));
        }
    }
}

/// Pairs of characters find words without a dictionary. A Han character also means something alone.
fn each_gram(phrase: &str, found: &mut impl FnMut(&str)) {
    let mut previous = None;
    for (at, c) in phrase.char_indices() {
        let end = at + c.len_utf8();
        if let Some(start) = previous {
            found(&phrase[start..end]);
        }
        if c >= '\u{3400}' {
            found(&phrase[at..end]);
        }
        previous = Some(at);
    }
}

/// The index stores these, so the hash is FNV-1a, which never changes.
pub fn hashed_terms(text: &str) -> Vec<u32> {
    let mut terms = Vec::new();
    each_term(text, |term| {
        terms.push(term.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)))
    });
    terms
}

pub fn term_set(text: &str) -> HashSet<u32> {
    hashed_terms(text).into_iter().collect()
}

/// The share of `wanted` that `present` holds.
pub fn coverage(wanted: &HashSet<u32>, present: &HashSet<u32>) -> f32 {
    wanted.intersection(present).count() as f32 / wanted.len().max(1) as f32
}

/// It may change with the compiler, so what stores one must survive that.
pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_word_match() {
        for (typed, written) in
            [("tides", "The Tide"), ("cafe", "Café"), ("приливы", "Приливов"), ("قمر", "القَمَر"), ("ＴＩＤＥ", "tide")]
        {
            assert_eq!(hashed_terms(typed), hashed_terms(written), "{typed}");
        }
    }

    #[test]
    fn words_are_found_inside_unspaced_text() {
        for (word, text) in [
            ("潮汐", "月球的引力引起潮汐现象"),
            ("カメラ", "新しいカメラを買う"),
            ("ทะเล", "น้ำทะเลขึ้นสูง"),
            ("2024", "在2024年"),
        ] {
            assert_eq!(coverage(&term_set(word), &term_set(text)), 1.0, "{word}");
        }
    }

    #[test]
    fn vowel_signs_do_not_split_words() {
        assert_eq!(words("चन्द्रमा और ज्वार").count(), 3);
    }
}
