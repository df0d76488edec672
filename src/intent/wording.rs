//! What the classifier is shown of a message. Its opening and its end say what is wanted; between them is what was pasted.

use crate::text::{self, terms};

/// Stands for an address.
pub const LINK: &str = "URL";
const OPENING_CHARS: usize = 200;
const CLOSING_CHARS: usize = 100;
const SEARCHED_LINES: usize = 2;
/// Of a longer word, which match across its endings.
const STEM_CHARS: usize = 4;

pub fn gist(message: &str) -> String {
    let line = text::one_line(message);
    let (opening, rest) = line.split_at(text::first_chars(&line, OPENING_CHARS).len());
    let skipped = text::first_chars(rest, rest.chars().count().saturating_sub(CLOSING_CHARS));
    format!("{opening}{}{}", if skipped.is_empty() { "" } else { " " }, &rest[skipped.len()..])
}

/// Of a pasted error, the lines at its ends. Its stack frames and code are indented, and they and its paths are the user's own.
pub fn worth_searching(message: &str) -> String {
    let is_kept = |line: &&str| line.starts_with(|c: char| !c.is_whitespace());
    let mut lines: Vec<&str> = message.trim_start().lines().filter(is_kept).collect();
    if lines.len() > 2 * SEARCHED_LINES {
        lines.drain(SEARCHED_LINES..lines.len() - SEARCHED_LINES);
    }
    let words = lines.iter().flat_map(|line| line.split_whitespace());
    words.filter(|word| word.matches(['/', '\\']).count() < 2).collect::<Vec<_>>().join(" ")
}

/// Words and their pairs, and the same with all but the commonest words blanked, which shows the form whatever the subject.
pub fn cues(message: &str) -> Vec<String> {
    let gist = gist(message);
    let typed: Vec<&str> = terms::words(&gist).flat_map(characters_if_unspaced).collect();
    let words: Vec<String> = typed.iter().map(|word| terms::folded(word)).collect();
    let blanked = typed.iter().zip(&words).enumerate().map(|(at, (typed, word))| match word.as_str() {
        word if terms::is_stop_word(word) || *typed == LINK => word,
        word if word.starts_with(char::is_numeric) => "0",
        _ if at > 0 && typed.starts_with(char::is_uppercase) => "N",
        _ => "_",
    });
    let form: Vec<&str> = ["^"].into_iter().chain(blanked).chain(["$"]).collect();
    let line: Vec<&str> = ["^"].into_iter().chain(words.iter().map(String::as_str)).chain(["$"]).collect();

    let mut cues = words.clone();
    cues.extend(line.windows(2).chain(form.windows(2)).chain(form.windows(3)).map(|run| run.join(" ")));
    cues.extend(
        (1..line.len()).flat_map(|at| [[line[at - 1], form[at]].join(" "), [form[at - 1], line[at]].join(" ")]),
    );
    let long = words.iter().filter(|word| word.chars().count() > STEM_CHARS);
    cues.extend(long.map(|word| format!("{}-", text::first_chars(word, STEM_CHARS))));
    cues.extend(gist.chars().filter(|c| !c.is_alphanumeric() && *c != ' ').map(String::from));
    let figures = gist.split(' ').filter(|token| token.contains(char::is_numeric));
    cues.extend(figures.map(|token| token.trim_end_matches(['?', '.']).to_lowercase()));

    let count = |blank: &str| form.iter().filter(|word| **word == blank).count();
    cues.extend([
        format!("#words {}", (words.len() * words.len()).max(1).ilog2()),
        format!("#telling {}", (count("_") + count("N")).min(8)),
        format!("#names {}", count("N").min(2)),
        format!("#lines {}", message.lines().count().min(3)),
    ]);
    cues.sort_unstable();
    cues.dedup();
    cues
}

fn characters_if_unspaced(word: &str) -> impl Iterator<Item = &str> {
    word.split_inclusive(text::is_unspaced)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_paste_keeps_both_ends() {
        let gist = gist(&format!("Fix this:\n{}\nThanks", "é ".repeat(4000)));
        assert!(gist.starts_with("Fix this: é") && gist.ends_with("é Thanks") && gist.chars().count() == 301);
    }

    #[test]
    fn one_form_has_the_same_cues_whatever_its_subject() {
        for message in ["Make it a table", "Turn it a poem"] {
            assert!(cues(message).contains(&"^ _ it".to_owned()), "{message}");
        }
        assert!(cues("短一点").contains(&"一 点".to_owned()));
    }
}
