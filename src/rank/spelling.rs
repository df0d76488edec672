//! Mends a misspelt word from the pages that the search found for it.

use std::collections::{HashMap, HashSet};

use crate::{
    domain::Evidence,
    models::Models,
    text::{self, terms},
};

const MOST_WORDS: usize = 4;
const LEAST_LETTERS: usize = 5;
/// From this length a word may have two mistakes.
const LONG_LETTERS: usize = 9;
const PAGE_CHARS: usize = 100_000;

/// The English question with each rare word that no page has replaced by one like it that they do have.
pub async fn respelt(models: &Models, question: &str, found: &[Evidence]) -> String {
    let mut mended = question.to_owned();
    for word in unseen(question, found) {
        if models.is_common_word(word).await.is_ok_and(|is_common| !is_common)
            && let Some(meant) = nearest(word, found)
        {
            mended = mended.replacen(word, &meant, 1);
        }
    }
    mended
}

fn unseen<'a>(question: &'a str, found: &[Evidence]) -> Vec<&'a str> {
    let is_spelt = |word: &&str| word.len() >= LEAST_LETTERS && word.bytes().all(|byte| byte.is_ascii_alphabetic());
    let titles: HashSet<u32> = found.iter().flat_map(|evidence| terms::hashed_terms(&evidence.name())).collect();
    let is_seen = |hash: &u32| {
        let mut passages = found.iter().flat_map(|evidence| &evidence.document.passages);
        titles.contains(hash) || passages.any(|passage| passage.terms.contains(hash))
    };
    let words = terms::words(text::first_chars(question, 400)).filter(is_spelt);
    words.filter(|word| !terms::hashed_terms(word).iter().all(is_seen)).take(MOST_WORDS).collect()
}

/// People seldom mistype a first letter, and that keeps apart many names that are otherwise alike.
fn nearest(word: &str, found: &[Evidence]) -> Option<String> {
    let (typed, most) = (word.to_ascii_lowercase(), if word.len() >= LONG_LETTERS { 2 } else { 1 });
    let mut alike: HashMap<String, usize> = HashMap::new();
    for evidence in found {
        for other in terms::words(text::first_chars(&evidence.document.page.text, PAGE_CHARS)) {
            if other.len().abs_diff(word.len()) <= most
                && other.as_bytes()[0].to_ascii_lowercase() == typed.as_bytes()[0]
            {
                *alike.entry(other.to_ascii_lowercase()).or_default() += 1;
            }
        }
    }
    let distances =
        alike.into_iter().map(|(other, count)| (strsim::osa_distance(&typed, &other), usize::MAX - count, other));
    let (_, _, meant) = distances.filter(|(distance, ..)| (1..=most).contains(distance)).min()?;
    Some(format!("{}{}", &word[..1], &meant[1..]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rank::samples::found;

    #[test]
    fn only_a_near_word_stands_in_for_an_unseen_one() {
        let found = found(&["The temperature on Kilimanjaro falls at night. Zambia is warmer."]);
        assert_eq!(unseen("what temprature falls on Kilimanjero", &found), ["temprature", "Kilimanjero"]);
        assert_eq!(nearest("temprature", &found).as_deref(), Some("temperature"));
        assert_eq!(nearest("Kilimanjero", &found).as_deref(), Some("Kilimanjaro"));
        assert_eq!((nearest("Gambia", &found), nearest("nitro", &found)), (None, None));
    }
}
