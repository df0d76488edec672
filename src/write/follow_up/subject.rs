//! Without a model: decides whether a follow-up leans on the thread, and if so puts the thread's subject into it.

use std::collections::HashSet;

use super::{Exchange, MOST_WORDS};
use crate::text::{self, language::Language, terms};

const OPENERS: [&str; 11] =
    ["what about ", "how about ", "and what about ", "and ", "but ", "und ", "et ", "y ", "e ", "а ", "и "];
const PEOPLE: [&str; 5] = ["he", "she", "him", "his", "her"];
const THINGS: [&str; 5] = ["it", "its", "they", "them", "their"];
const POSSESSIVES: [&str; 3] = ["its", "his", "their"];
const POINTERS: [&str; 6] = ["this", "that", "these", "those", "there", "one"];
/// A question of only these words asks for more of the same.
const MORE: &str = "tell me more explain elaborate expand in on about that this it detail details an example examples \
    please give what else anything do you can could mean again summarise summarize simpler simply continue go ok okay";
/// Words that name no subject.
const EMPTY_WORDS: &str = "tell more explain describe compare list define show elaborate detail details example examples \
    please give else mean know summarise summarize summary page article file files document documents attached attachment say says cause causes caused work works make makes made \
    happen happens get gets best use used need";
pub const QUESTION_WORDS: [&str; 13] =
    ["who", "what", "which", "when", "where", "why", "how", "is", "are", "do", "does", "did", "can"];
const KEYWORDS: usize = 6;
/// A question of which the last turn's passages hold this much is about them.
const FAMILIAR: f32 = 0.65;
/// One with more terms has a subject of its own.
const FAMILIAR_TERMS: usize = 2;

/// None if the question stands alone.
pub fn carried_over(question: &str, earlier: &[Exchange]) -> Option<String> {
    let last = earlier.last()?;
    let own = own_terms(question);
    let is_more = |word: &str| MORE.split(' ').any(|more| word.eq_ignore_ascii_case(more));
    if terms::words(question).all(is_more) && names(question).is_empty() {
        return if keywords(&last.question).is_empty() { subject(earlier, false) } else { Some(last.question.clone()) };
    }
    let opener = OPENERS.iter().find(|opener| question.to_lowercase().starts_with(**opener));
    let pronoun = pronoun(question, own.len());
    if let (Some(opener), None) = (opener, pronoun) {
        let rest = question[text::first_chars(question, opener.chars().count()).len()..].trim_end_matches(['?', ' ']);
        if text::word_count(rest) <= 4 {
            return Some(match (names(&last.question).last(), names(&format!("about {rest}")).first()) {
                (Some(old), Some(new)) => last.question.replacen(old.rsplit(" of ").next()?, new, 1),
                _ => format!("{} {rest}", keywords(&last.question)),
            });
        }
    }
    let is_familiar = names(question).is_empty()
        && (own.is_empty() || (own.len() <= FAMILIAR_TERMS && terms::coverage(&own, &last.terms) >= FAMILIAR));
    let subject = subject(earlier, pronoun.is_some_and(|word| PEOPLE.contains(&&*word.to_lowercase())))?;
    let names_it = terms::coverage(&terms::term_set(&subject), &own) >= 0.5;
    if names_it || !(opener.is_some() || pronoun.is_some() || is_familiar) {
        return None;
    }
    Some(match pronoun.filter(|word| !POINTERS.contains(&&*word.to_lowercase())) {
        Some(word) => {
            let at = word.as_ptr().addr() - question.as_ptr().addr();
            let owns = if POSSESSIVES.contains(&&*word.to_lowercase()) { "'s" } else { "" };
            format!("{}{subject}{owns}{}", &question[..at], &question[at + word.len()..])
        }
        None => format!("{subject}: {question}"),
    })
}

/// As in "Summarise this file".
pub fn is_only_about_a_file(question: &str) -> bool {
    let names_a_file =
        |word: &str| ["file", "document", "attach"].iter().any(|stem| word.to_lowercase().starts_with(stem));
    keywords(question).is_empty() && terms::words(question).any(names_a_file)
}

pub fn own_terms(question: &str) -> HashSet<u32> {
    &Language::of(question).telling_terms(&keywords(question)) - &terms::term_set(EMPTY_WORDS)
}

/// The first word that points at something outside the question.
fn pronoun(question: &str, own_terms: usize) -> Option<&str> {
    let words: Vec<&str> = terms::words(question).take(MOST_WORDS).collect();
    let points = |&(at, word): &(usize, &&str)| {
        let (lowercase, after) = (word.to_lowercase(), &words[at + 1..]);
        let is_pointer = POINTERS.contains(&&*lowercase) && (after.is_empty() || own_terms <= 2);
        if !(is_pointer || PEOPLE.contains(&&*lowercase) || (THINGS.contains(&&*lowercase) && **word != *"IT")) {
            return false;
        }
        let follows = |kinds: &[&str]| after.iter().take(3).any(|word| kinds.contains(word));
        // In "How long does it take to boil an egg?" and "What time is it in Tokyo?" it points at nothing.
        let is_dummy = lowercase == "it"
            && ((own_terms > 2 && follows(&["to", "that"]))
                || (follows(&["in"]) && !names(question).is_empty() && words.contains(&"time")));
        // In "What is a tide, and why is it late?" and "Why do cats lick their paws?" it points into the question.
        let opens_clause = |index: usize| match words[index] {
            "and" => QUESTION_WORDS.contains(&words[index + 1]),
            word => ["if", "when", "before", "after"].contains(&word),
        };
        let said_before = |index: usize| self::own_terms(&words[..index].join(" ")).len();
        let has_own_subject = (1..at).any(|index| opens_clause(index) && said_before(index) > 0)
            || (POSSESSIVES.contains(&&*lowercase) && said_before(at) > 1);
        !is_dummy && !has_own_subject
    };
    words.iter().enumerate().find(points).map(|(_, word)| *word)
}

fn subject(earlier: &[Exchange], is_person: bool) -> Option<String> {
    let last = earlier.last()?;
    let asked_who = last.question.to_lowercase().starts_with("who");
    let in_answer = names(&last.answer).into_iter().find(|name| name.contains(' ') && !last.question.contains(name));
    let named = names(&last.question);
    let is_who_is = ["who is ", "who was "]
        .iter()
        .any(|start| last.question.to_lowercase().strip_prefix(start).is_some_and(|rest| !rest.starts_with("the ")));
    // A rewritten question has gathered words that were never the subject.
    let opening = earlier.iter().rfind(|exchange| !exchange.was_rewritten).unwrap_or(&earlier[0]);
    // In "the rules of ownership in Rust", the name is only where the subject is.
    let is_setting =
        named.iter().all(|name| ["in", "at"].iter().any(|word| opening.question.contains(&format!(" {word} {name}"))));
    // In "Who owns the server?", the verb is no part of the subject.
    let about = match opening.question.splitn(4, ' ').collect::<Vec<_>>()[..] {
        ["Who" | "who", _, "the", rest] => keywords(rest),
        _ => keywords(&opening.question),
    };
    let choices = [
        in_answer.filter(|_| is_person && !is_who_is && (asked_who || named.is_empty())).unwrap_or_default().to_owned(),
        if is_setting { about.clone() } else { named.join(" ") },
        about,
        text::shortened(&last.title, 80),
    ];
    choices.into_iter().find(|subject| !subject.is_empty())
}

/// Runs of capitalised words, in English, where a capital means a name.
pub fn names(text: &str) -> Vec<&str> {
    if !Language::of(text).is_english() {
        return Vec::new();
    }
    let mut runs: Vec<(usize, usize)> = Vec::new();
    for word in terms::words(text) {
        let at = word.as_ptr().addr() - text.as_ptr().addr();
        let is_acronym = word.len() > 1 && !word.contains(char::is_lowercase);
        if word.starts_with(char::is_uppercase) && (is_acronym || tells(word, Language::ENGLISH)) {
            match runs.last_mut() {
                Some((_, end)) if matches!(&text[*end..at], " " | "-" | " of ") => *end = at + word.len(),
                _ => runs.push((at, at + word.len())),
            }
        }
    }
    let runs = runs.into_iter().map(|(start, end)| (start, &text[start..end]));
    let opens_sentence = |start: usize| start == 0 || text[..start].ends_with(". ");
    runs.filter(|(start, run)| !opens_sentence(*start) || run.contains(' ')).map(|(_, run)| run).collect()
}

fn tells(word: &str, language: Language) -> bool {
    let word = word.to_lowercase();
    !language.is_common_word(&word) && !EMPTY_WORDS.split(' ').any(|empty| empty == word)
}

pub fn keywords(question: &str) -> String {
    let language = Language::of(question);
    let words = terms::words(question);
    words.filter(|word| tells(word, language)).take(KEYWORDS).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::{super::tests::exchange, carried_over};

    #[test]
    fn the_subject_is_carried_into_questions_that_lack_one() {
        let bridge = ("Who built the Elm Bridge?", "Ada Finch built it. The toll is two pounds.");
        let tides = ("What causes ocean tides?", "The Moon pulls on the water.");
        let range = ("What is the tidal range at Avonmouth?", "It is 12 m.");
        let rust = ("Explain Rust", "It is a language.");
        let german = ("Wer hat die Ulmenbrücke gebaut?", "Ada Finch. Die Maut ist hoch.");
        for ((asked, answered), question, alone) in [
            (bridge, "How long is it?", Some("How long is Elm Bridge?")),
            (bridge, "When was she born?", Some("When was Ada Finch born?")),
            (bridge, "What is its span?", Some("What is Elm Bridge's span?")),
            (bridge, "What is the toll?", Some("Elm Bridge: What is the toll?")),
            (bridge, "Tell me more", Some(bridge.0)),
            (tides, "How high do they get?", Some("How high do ocean tides get?")),
            (tides, "What about the Sun?", Some("ocean tides the Sun")),
            (tides, "Why?", Some("ocean tides: Why?")),
            (rust, "What is it used for?", Some("What is Rust used for?")),
            (rust, "What are the pros and cons of it?", Some("What are the pros and cons of Rust?")),
            (rust, "Do you know when it began?", Some("Do you know when Rust began?")),
            (rust, "What about Go?", Some("Explain Go")),
            (("What is the GDP of France?", ""), "What about the US?", Some("What is the GDP of US?")),
            (bridge, "Why do cats lick their paws?", None),
            (bridge, "What time is it in Tokyo?", None),
            (range, "When is it largest?", Some("When is tidal range Avonmouth largest?")),
            (range, "And at Dover?", Some("What is the tidal range at Dover?")),
            (german, "Wie hoch ist die Maut?", Some("Ulmenbrücke gebaut: Wie hoch ist die Maut?")),
            (("Who owns the corner shop?", ""), "What is its rent?", Some("What is corner shop's rent?")),
            (tides, "What pulls water in plants?", None),
            (bridge, "What is photosynthesis?", None),
            (bridge, "How long does it take to boil an egg?", None),
            (bridge, "What is a neap tide, and why is it low?", None),
            (bridge, "When did the Elm Bridge open?", None),
        ] {
            assert_eq!(carried_over(question, &[exchange(asked, answered)]).as_deref(), alone, "{question}");
        }
    }
}
