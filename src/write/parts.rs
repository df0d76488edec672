//! Splits a comparison into its sides, and several questions in one into each.

use std::ops::Range;

use super::follow_up::{QUESTION_WORDS, keywords, names};
use crate::{
    domain::SubQuestion,
    fitted::{Judge, Kinds},
    text::{self, sentences, terms},
};

const MOST_PARTS: usize = 4;
const MOST_WORDS: usize = 40;
const SIDE_WORDS: usize = 4;
/// What stands between two sides, the surest first.
const BETWEEN: [&str; 14] = [
    "vs", "versus", "instead", "opposed", "against", "or", "than", "from", "compared", "and", "with", "to", "as",
    "that",
];
/// The beginnings of words that ask for a comparison, and are no part of its subjects.
const COMPARING: [&str; 11] =
    ["compar", "differ", "diffr", "difer", "between", "better", "worse", "rather", "stack", "whats", "same"];

/// Empty for a question of one part.
pub fn of(question: &str, judge: Judge) -> Vec<SubQuestion> {
    if text::word_count(question) > 2 * MOST_WORDS {
        return Vec::new();
    }
    let compares = Kinds::of(question, judge).comparison > 0.5
        || terms::words(question).any(|word| word.to_lowercase().starts_with(COMPARING[0]));
    let (clauses, mut parts) = (clauses(question), Vec::new());
    let Some(first) = clauses.first() else { return parts };
    let sides = clauses.iter().filter(|_| compares).find_map(|clause| Some((clause, sides(clause)?)));
    let subject = Some(names(first).join(" "))
        .filter(|names| !names.is_empty() && sides.is_none())
        .unwrap_or_else(|| keywords(first));
    let asking: Vec<&String> = clauses.iter().filter(|clause| asks(clause)).collect();
    let compared = sides.map(|(clause, sides)| {
        parts.extend(sides);
        clause
    });
    // "What does each do?" after a comparison is no question of its own.
    let is_own = |clause: &&String| {
        Some(*clause) != compared && (compared.is_none() || words(clause).iter().any(Word::is_subject))
    };
    for clause in asking.into_iter().filter(is_own) {
        let stands_alone = clause == first || !names(clause).is_empty();
        parts.push(SubQuestion {
            question: if stands_alone { clause.clone() } else { format!("{subject}: {clause}") },
            side: None,
        });
    }
    parts.truncate(if parts.len() > 1 { MOST_PARTS } else { 0 });
    parts
}

/// Its sentences, cut again where "and" brings in another question.
fn clauses(question: &str) -> Vec<String> {
    let mut clauses = Vec::new();
    for sentence in sentences::sentences(question) {
        let (pieces, first) = (sentence.split(" and "), clauses.len());
        for piece in pieces {
            let is_new = clauses.len() == first
                || (opens_a_question(piece) && clauses.last().is_some_and(|last: &String| text::word_count(last) > 2));
            match clauses.last_mut().filter(|_| !is_new) {
                Some(last) => *last += &format!(" and {piece}"),
                None => clauses.push(piece.to_owned()),
            }
        }
    }
    clauses.iter().map(|clause| clause.trim_end_matches(',').to_owned()).collect()
}

fn opens_a_question(clause: &str) -> bool {
    terms::words(clause).next().is_some_and(|word| QUESTION_WORDS.contains(&word.to_lowercase().as_str()))
}

/// A sentence that sets the scene is no part to be answered.
fn asks(clause: &str) -> bool {
    opens_a_question(clause) || clause.ends_with('?')
}

struct Word<'a> {
    text: &'a str,
    lowercase: String,
    before_comma: bool,
}

impl Word<'_> {
    fn is_subject(&self) -> bool {
        let word = self.lowercase.trim_end_matches("'s");
        !terms::is_stop_word(word)
            && !BETWEEN.contains(&word)
            && !COMPARING.iter().any(|start| word.starts_with(start))
            && word != "use"
    }
}

fn words(clause: &str) -> Vec<Word<'_>> {
    let words = clause.split_whitespace().map(|typed| (typed, typed.trim_end_matches([',', '.', '?', '!', ':', ';'])));
    words
        .map(|(typed, text)| Word {
            text,
            lowercase: text.to_lowercase().replace('’', "'"),
            before_comma: typed.ends_with(','),
        })
        .collect()
}

fn sides(clause: &str) -> Option<Vec<SubQuestion>> {
    let words = Some(words(clause)).filter(|words| words.len() <= MOST_WORDS)?;
    let runs = runs(&words);
    let between = |joiner: &str| {
        let is_joined = |&second: &usize| {
            words[runs[second - 1].end..runs[second].start].iter().any(|word| word.lowercase == joiner)
        };
        (1..runs.len()).find(is_joined)
    };
    let last = BETWEEN.into_iter().find_map(between)?;
    // Further sides are listed with commas.
    let is_listed = |run: usize| runs[run - 1].end == runs[run].start && words[runs[run].start - 1].before_comma;
    let first = (0..last).rfind(|&run| run == 0 || !is_listed(run))?;
    let joined = |range: Range<usize>| words[range].iter().map(|word| word.text).collect::<Vec<_>>().join(" ");
    let others = runs[..first].iter().chain(&runs[last + 1..]).map(|run| joined(run.clone()));
    let aspect = others.collect::<Vec<_>>().join(" ");
    let part = |run: &Range<usize>| {
        let side = joined(run.start..run.end.min(run.start + 2 * SIDE_WORDS));
        SubQuestion {
            question: if aspect.is_empty() { side.clone() } else { format!("{side}: {aspect}") },
            side: Some(side),
        }
    };
    Some(runs[first..=last].iter().map(part).collect())
}

/// Stretches of words that name something.
fn runs(words: &[Word]) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for at in (0..words.len()).filter(|&at| words[at].is_subject()) {
        match runs.last_mut() {
            Some(run) if run.end == at && !words[at - 1].before_comma => run.end += 1,
            _ => runs.push(at..at + 1),
        }
    }
    runs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sides_and_further_questions_are_parts_and_a_scene_is_not() {
        for (question, parts) in [
            ("oak vs ash for firewood", &["oak: firewood", "ash: firewood"][..]),
            ("How is a ketch different from a sloop?", &["ketch", "sloop"]),
            (
                "Who founded Port Elm and when did its mill close?",
                &["Who founded Port Elm", "Port Elm: when did its mill close?"],
            ),
            ("My boat is old and it leaks. How do I caulk a seam?", &[]),
            ("Where do salt and fresh water meet?", &[]),
            ("vs", &[]),
            ("", &[]),
        ] {
            let found: Vec<String> = of(question, Judge::default()).into_iter().map(|part| part.question).collect();
            assert_eq!(found, parts, "{question}");
        }
    }
}
