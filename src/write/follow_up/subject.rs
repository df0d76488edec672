//! Without a model: puts the thread's subject into a follow-up that leans on it.

use std::collections::HashSet;

use super::{Exchange, MOST_WORDS};
use crate::{
    domain::Kind,
    text::{self, language::Language, terms},
};

const OPENERS: [&str; 11] =
    ["what about ", "how about ", "and what about ", "and ", "but ", "und ", "et ", "y ", "e ", "а ", "и "];
const PEOPLE: [&str; 5] = ["he", "she", "him", "his", "her"];
const THINGS: [&str; 5] = ["it", "its", "they", "them", "their"];
const POSSESSIVES: [&str; 3] = ["its", "his", "their"];
const POINTERS: [&str; 6] = ["this", "that", "these", "those", "there", "one"];
/// Words that name no subject: verbs, and nouns that do only inside a longer name.
const EMPTY_VERBS: &str = "tell more explain describe compare define show elaborate please give else mean know summarise \
    summarize attached say says cause causes caused work works make makes made happen happens get gets best use used need";
const EMPTY_NOUNS: &str =
    "list detail details example examples summary page article file files document documents attachment";
pub const QUESTION_WORDS: [&str; 13] =
    ["who", "what", "which", "when", "where", "why", "how", "is", "are", "do", "does", "did", "can"];
const KEYWORDS: usize = 6;
/// A question of which the last turn's passages hold this much is about them.
const FAMILIAR: f32 = 0.65;
/// One with more terms has a subject of its own.
const FAMILIAR_TERMS: usize = 2;

/// A subject of more words than this is cut to its keywords.
const SUBJECT_WORDS: usize = 9;
/// The chance of leaning that is enough where the thread bears it out, where it does not, and where it speaks against it.
const LEANS: [f32; 3] = [0.25, 0.4, 0.5];

/// What the wording says of a follow-up.
#[derive(Clone, Copy)]
pub enum Leaning {
    /// That it cannot be understood without its thread.
    Chance(f32),
    /// It asks for more of the same.
    More,
}

/// None if the question stands alone.
pub fn carried_over(question: &str, earlier: &[Exchange], leaning: Leaning) -> Option<String> {
    let earlier: Vec<&Exchange> = earlier.iter().filter(|exchange| exchange.has_subject()).collect();
    let (last, own) = (earlier.last()?, own_terms(question));
    let chance = match leaning {
        Leaning::Chance(chance) => chance,
        Leaning::More if last.kind == Some(Kind::Document) => return subject(&earlier, false),
        Leaning::More => return Some(last.question.clone()),
    };
    if chance < LEANS[0] {
        return None;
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
    let subject = subject(&earlier, pronoun.is_some_and(|word| PEOPLE.contains(&&*word.to_lowercase())))?;
    let names_it = terms::coverage(&terms::term_set(&subject), &own) >= if pronoun.is_some() { 1.0 } else { 0.5 };
    let is_borne_out = opener.is_some() || pronoun.is_some() || is_familiar;
    if names_it || chance < LEANS[if is_borne_out { 0 } else { 1 + usize::from(own.is_disjoint(&last.terms)) }] {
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

pub fn own_terms(question: &str) -> HashSet<u32> {
    Language::of(question).telling_terms(&keywords(question))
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

fn subject(earlier: &[&Exchange], is_person: bool) -> Option<String> {
    let last = earlier.last()?;
    // A rewritten question has gathered words that were never the subject, unless it put another name in its place.
    let opening = earlier.iter().rfind(|exchange| !exchange.leans).unwrap_or(&earlier[0]);
    let is_renamed = names(&opening.question).last().is_some_and(|name| !last.question.contains(name));
    let question = if is_renamed && !names(&last.question).is_empty() { &last.question } else { &opening.question };
    let asked_who = last.question.to_lowercase().starts_with("who");
    let in_answer = names(&last.answer).into_iter().find(|name| name.contains(' ') && !last.question.contains(name));
    let named = names(&last.question);
    let is_who_is = ["who is ", "who was "]
        .iter()
        .any(|start| last.question.to_lowercase().strip_prefix(start).is_some_and(|rest| !rest.starts_with("the ")));
    let choices = [
        in_answer.filter(|_| is_person && !is_who_is && (asked_who || named.is_empty())).unwrap_or_default().to_owned(),
        if is_person { named.join(" ") } else { String::new() },
        if opening.kind == Some(Kind::Document) { String::new() } else { subject_of(question) },
        text::shortened(&opening.title, 80),
    ];
    choices.into_iter().find(|subject| !subject.is_empty())
}

/// The question without the words that ask.
fn subject_of(question: &str) -> String {
    let language = Language::of(question);
    let words: Vec<&str> = question.split(' ').map(|word| word.trim_matches(['?', '¿', '？', '!', ',', '.'])).collect();
    let lowercase = |at: usize| words.get(at).map(|word| word.to_lowercase()).unwrap_or_default();
    let is_empty = |at: usize| {
        let is_plain = |word: &str| language.is_common_word(word) || is_among(EMPTY_VERBS, word);
        // In "How tall is", "Who built" and "List the", the word belongs to the asking.
        let asks =
            (at == 1 && matches!(&*lowercase(0), "how" | "who")) || (at == 0 && is_among(EMPTY_NOUNS, &lowercase(0)));
        asks || terms::words(&lowercase(at)).all(is_plain)
    };
    let telling: Vec<usize> = (0..words.len()).filter(|&at| !is_empty(at)).collect();
    let (Some(&first), Some(&last)) = (telling.first(), telling.last()) else { return String::new() };
    // In "When did the Elm Bridge open?", the last word is the verb.
    let ends_in_verb = last > first
        && last + 1 == words.len()
        && words[last].starts_with(char::is_lowercase)
        && words[last - 1].starts_with(char::is_uppercase)
        && (0..first).any(|at| is_among("do does did was were will", &lowercase(at)))
        && !(0..first).any(|at| is_among("i you we what", &lowercase(at)));
    let subject = &words[first..=last - usize::from(ends_in_verb)];
    if subject.len() <= SUBJECT_WORDS { subject.join(" ") } else { keywords(question) }
}

fn is_among(words: &str, lowercase: &str) -> bool {
    words.split(' ').any(|word| word == lowercase)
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
    !language.is_common_word(&word) && !is_among(EMPTY_VERBS, &word) && !is_among(EMPTY_NOUNS, &word)
}

pub fn keywords(question: &str) -> String {
    let language = Language::of(question);
    let words = terms::words(question);
    words.filter(|word| tells(word, language)).take(KEYWORDS).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::{super::tests::exchange, Leaning, carried_over};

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
            (("What are Rust lifetimes?", ""), "Why are they needed?", Some("Why are Rust lifetimes needed?")),
            (("What is a Python list?", ""), "Can I sort it?", Some("Can I sort Python list?")),
            (("When did the Elm Bridge open?", ""), "Is it safe?", Some("Is Elm Bridge safe?")),
            (("How tall is Oak Hill?", ""), "Who owns it?", Some("Who owns Oak Hill?")),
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
            (range, "When is it largest?", Some("When is tidal range at Avonmouth largest?")),
            (range, "And at Dover?", Some("What is the tidal range at Dover?")),
            (german, "Wie hoch ist die Maut?", Some("Ulmenbrücke gebaut: Wie hoch ist die Maut?")),
            (("Who owns the corner shop?", ""), "What is its rent?", Some("What is corner shop's rent?")),
            (tides, "What pulls water in plants?", None),
            (bridge, "What is photosynthesis?", None),
            (bridge, "How long does it take to boil an egg?", None),
            (bridge, "What is a neap tide, and why is it low?", None),
            (bridge, "When did the Elm Bridge open?", None),
        ] {
            let carried = carried_over(question, &[exchange(asked, answered)], Leaning::Chance(0.3));
            assert_eq!(carried.as_deref(), alone, "{question}");
        }
    }
}
