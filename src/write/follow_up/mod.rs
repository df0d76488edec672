//! Turns a follow-up into a question that can be searched for alone.

mod exchange;
mod subject;

pub use exchange::Exchange;
pub use subject::{Leaning, QUESTION_WORDS, carried_over, keywords, names};

use crate::{
    domain::privacy::Reach,
    models::chat::Prompt,
    text::{self, terms, tokens},
};

const RULES: &str = "Rewrite the last question so that it can be understood without the conversation. \
Replace words such as \"it\" with what they stand for, and keep its language. \
If it already stands alone, repeat it. Do not answer it. Reply with the rewritten question only.";
const REWORK: &str = "REWORK";
const QUESTION_CHARS: usize = 300;
/// The last answer is the likeliest to be asked about.
const ANSWER_CHARS: [usize; 2] = [200, 700];
const MOST_WORDS: usize = 40;

pub fn reach(earlier: &[Exchange]) -> Reach {
    earlier.iter().map(|exchange| exchange.reach).fold(Reach::Anyone, Reach::min)
}

/// All that the thread has said.
pub fn said(earlier: &[Exchange]) -> String {
    earlier.iter().map(|exchange| exchange.answer.as_str()).collect::<Vec<_>>().join(" ")
}

/// The latest turns are given as they were written, as far as `tokens` go, and the others in short.
pub fn transcript(earlier: &[Exchange], mut tokens: usize) -> String {
    let mut turns = Vec::new();
    for (exchange, age) in earlier.iter().rev().zip(0..) {
        let cost = tokens::estimate(&exchange.typed) + tokens::estimate(&exchange.markdown);
        let (asked, answered) = match tokens.checked_sub(cost) {
            Some(left) => {
                tokens = left;
                (exchange.typed.clone(), exchange.markdown.clone())
            }
            None => (exchange.question.clone(), text::shortened(&exchange.answer, ANSWER_CHARS[usize::from(age == 0)])),
        };
        let answered = if answered.is_empty() { answered } else { format!("Answered: {answered}\n") };
        turns.push(format!("Asked: {asked}\n{answered}"));
    }
    turns.into_iter().rev().collect()
}

/// With `may_be_a_rework`, the model may say that it is one instead.
pub fn prompt(question: &str, earlier: &[Exchange], may_be_a_rework: bool) -> Prompt {
    let user = format!("{}\nLast question: {}", transcript(earlier, 0), text::shortened(question, 4 * QUESTION_CHARS));
    let choice = format!(" But if it only asks for the last answer in another form, reply only: {REWORK}");
    Prompt { system: format!("{RULES}{}", if may_be_a_rework { &choice } else { "" }), user, reach: reach(earlier) }
}

pub fn says_rework(reply: &[String]) -> bool {
    matches!(reply, [line] if line.trim_end_matches('.') == REWORK)
}

/// The model's rewriting, from the sentences of its reply. None if it answered, rambled or lost the subject.
pub fn rewriting_in(reply: &[String], question: &str, earlier: &[Exchange], leans: bool) -> Option<String> {
    let mut lines = reply.iter().filter(|line| !line.ends_with(':'));
    let (Some(line), None) = (lines.next(), lines.next()) else { return None };
    let line = unlabelled(line);

    let (written, asked) = (terms::term_set(line), subject::own_terms(question));
    let said = &terms::term_set(&transcript(earlier, 0)) - &asked;
    let is_statement = line.ends_with('.') && question.trim_end().ends_with('?');
    let keeps_the_question = asked.is_empty() || terms::coverage(&asked, &written) >= 0.5;
    let has_the_subject = !written.is_disjoint(&said) || asked.len() >= 3 || !leans;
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
        Exchange::sent(question, answer, Reach::Anyone)
    }

    #[test]
    fn only_a_sound_rewriting_is_taken() {
        let earlier = [exchange("Who built the Elm Bridge?", "Ada Finch built it.")];
        let taken = |reply: &[&str]| {
            rewriting_in(
                &reply.iter().map(|line| line.to_string()).collect::<Vec<_>>(),
                "How long is it?",
                &earlier,
                true,
            )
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
