//! Turns a follow-up into a question that can be searched for alone.

mod subject;

use std::{collections::HashSet, fmt::Write};

pub use subject::{QUESTION_WORDS, carried_over, is_only_about_a_file, keywords, names};

use crate::{
    domain::{Answer, privacy::Reach},
    models::chat::Prompt,
    text::{self, terms},
};

const RULES: &str = "Rewrite the last question so that it can be understood without the conversation. \
Replace words such as \"it\" with what they stand for, and keep its language. \
If it already stands alone, repeat it. Do not answer it. Reply with the rewritten question only.";
const QUESTION_CHARS: usize = 300;
/// The last answer is the likeliest to be asked about.
const ANSWER_CHARS: [usize; 2] = [200, 700];
const MOST_WORDS: usize = 40;

/// An earlier turn, without its citation numbers, which mean nothing in a later one.
pub struct Exchange {
    /// As it stands alone.
    question: String,
    was_rewritten: bool,
    answer: String,
    /// The title of its first source.
    title: String,
    /// The terms of the answer and its sources' passages.
    terms: HashSet<u32>,
    /// Of its question. An answer is kept only if it may go to anyone.
    pub reach: Reach,
}

impl Exchange {
    /// One that a client sends back with its next question.
    pub fn sent(question: &str, answer: &str, reach: Reach) -> Self {
        let text = text::quoting::without_footnotes(text::first_chars(answer, 8000)).into_owned();
        let sentences = vec![crate::domain::Sentence { text: text.clone(), ..Default::default() }];
        Self::of(&Answer { question: question.to_owned(), text, sentences, ..Answer::default() }, reach)
    }

    pub fn of(answer: &Answer, reach: Reach) -> Self {
        // An address may hold a secret, and a question that has one was never searched for as it stood.
        let words = answer.rewritten.as_ref().unwrap_or(&answer.question).split_whitespace();
        let question = words.filter(|word| !word.contains("://")).collect::<Vec<_>>().join(" ");
        let question = text::shortened(&question, QUESTION_CHARS);
        let passages = answer.sources.iter().flat_map(|source| &source.passages).map(|passage| &passage.text);
        let terms = passages.chain([&question, &answer.text]).flat_map(|text| terms::hashed_terms(text)).collect();
        // What is kept here can end up in a web query, which the words of the user's documents must not.
        let public = Some(answer).filter(|answer| answer.reach() == Reach::Anyone);
        Self {
            question,
            was_rewritten: answer.rewritten.is_some(),
            answer: public.map(Answer::plain_text).unwrap_or_default(),
            title: public
                .and_then(|answer| answer.sources.first())
                .map(|source| source.title.clone())
                .unwrap_or_default(),
            terms,
            reach,
        }
    }
}

pub fn reach(earlier: &[Exchange]) -> Reach {
    earlier.iter().map(|exchange| exchange.reach).fold(Reach::Anyone, Reach::min)
}

/// All that the thread has said.
pub fn said(earlier: &[Exchange]) -> String {
    earlier.iter().map(|exchange| exchange.answer.as_str()).collect::<Vec<_>>().join(" ")
}

pub fn transcript(earlier: &[Exchange]) -> String {
    let mut transcript = String::new();
    for (exchange, number) in earlier.iter().zip(1..) {
        let _ = writeln!(transcript, "Asked: {}", exchange.question);
        if !exchange.answer.is_empty() {
            let room = ANSWER_CHARS[usize::from(number == earlier.len())];
            let _ = writeln!(transcript, "Answered: {}", text::shortened(&exchange.answer, room));
        }
    }
    transcript
}

pub fn prompt(question: &str, earlier: &[Exchange]) -> Prompt {
    let user = format!("{}\nLast question: {}", transcript(earlier), text::shortened(question, 4 * QUESTION_CHARS));
    Prompt { system: RULES.to_owned(), user, reach: reach(earlier) }
}

/// The model's rewriting, from the sentences of its reply. None if it answered, rambled or lost the subject.
pub fn rewriting_in(reply: &[String], question: &str, earlier: &[Exchange]) -> Option<String> {
    let mut lines = reply.iter().filter(|line| !line.ends_with(':'));
    let (Some(line), None) = (lines.next(), lines.next()) else { return None };
    let line = unlabelled(line);

    let (written, asked) = (terms::term_set(line), subject::own_terms(question));
    let said = &terms::term_set(&transcript(earlier)) - &asked;
    let is_statement = line.ends_with('.') && question.trim_end().ends_with('?');
    let keeps_the_question = asked.is_empty() || terms::coverage(&asked, &written) >= 0.5;
    let has_the_subject = !written.is_disjoint(&said) || asked.len() >= 3 || carried_over(question, earlier).is_none();
    let invents_little = terms::coverage(&written, &(&said | &terms::term_set(question))) >= 0.5;
    (text::word_count(line) <= MOST_WORDS && !is_statement && keeps_the_question && has_the_subject && invents_little)
        .then(|| line.to_owned())
}

/// A model's line without "Question:" before it, or quotation marks around it.
pub fn unlabelled(line: &str) -> &str {
    let is_label = |label: &str| ["question", "query", "search"].iter().any(|word| label.to_lowercase().contains(word));
    line.split_once(": ")
        .filter(|(label, _)| is_label(label))
        .map_or(line, |(_, rest)| rest)
        .trim_matches(['"', '“', '”', ' '])
}

#[cfg(test)]
mod tests {
    use super::*;

    pub fn exchange(question: &str, answer: &str) -> Exchange {
        let (question, answer) = (question.to_owned(), answer.to_owned());
        Exchange {
            terms: terms::term_set(&answer),
            question,
            was_rewritten: false,
            answer,
            title: String::new(),
            reach: Reach::Anyone,
        }
    }

    #[test]
    fn only_a_sound_rewriting_is_taken() {
        let earlier = [exchange("Who built the Elm Bridge?", "Ada Finch built it.")];
        let taken = |reply: &[&str]| {
            rewriting_in(&reply.iter().map(|line| line.to_string()).collect::<Vec<_>>(), "How long is it?", &earlier)
        };
        let sound = "How long is the Elm Bridge?";
        for reply in [&[sound][..], &["Here it is:", sound], &["Rewritten question: \"How long is the Elm Bridge?\""]] {
            assert_eq!(taken(reply).as_deref(), Some(sound));
        }
        for rubbish in [
            &[][..],
            &["How long is it?"],
            &["Who built the Elm Bridge?"],
            &["The Elm Bridge is 500 m long."],
            &["As a language model I cannot browse"],
            &[sound, "I hope that helps."],
        ] {
            assert_eq!(taken(rubbish), None, "{rubbish:?}");
        }
    }
}
