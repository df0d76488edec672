//! Turns the words in which people write a sum into one small set of tokens.

use std::{collections::HashMap, sync::LazyLock};

use regex::Regex;

use crate::text::{self, language::Language, terms};

const DECIMAL_COMMA: [&str; 12] = ["de", "es", "fr", "it", "pt", "nl", "pl", "sv", "ru", "uk", "tr", "cs"];
const LONGEST_PHRASE: usize = 5;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[0-9]*\.?[0-9]+(?:[.,][0-9]+)*(?:e-?[0-9]+)?|\*\*|[\p{Han}\p{Hiragana}]|[\p{L}\p{M}]+(?:['’]s\b)?|\S")
        .expect("a valid pattern")
});

/// Decimals that end in a nought are likelier a group, and "0x10" is likelier hexadecimal than a product.
static AMBIGUOUS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:^|[^\d.,])[1-9]\d{0,2}\.\d\d0(?:[^\d.,]|$)|\b0[xX]").expect("a valid pattern"));

/// Each line of the file is a token, a colon, and the phrases that mean it.
static PHRASES: LazyLock<HashMap<String, &str>> = LazyLock::new(|| {
    let lines = include_str!("words.txt").lines().filter_map(|line| line.split_once(": "));
    let key = |phrase: &str| key(&TOKEN.find_iter(phrase).map(|word| word.as_str()).collect::<Vec<_>>());
    lines.flat_map(|(token, phrases)| phrases.split('|').map(move |phrase| (key(phrase), token.trim()))).collect()
});

fn key(words: &[&str]) -> String {
    // Folding would turn "²" into "2".
    let folded =
        |word: &&str| if word.contains(char::is_alphabetic) { terms::folded(word) } else { (*word).to_owned() };
    words.iter().map(folded).collect::<Vec<_>>().join(" ").replace('’', "'")
}

/// With single spaces. A word that is not known stays as it is, because it may be a unit. None if a number can be read
/// in two ways.
pub fn tokens(message: &str, language: Language) -> Option<String> {
    let has_decimal_comma = language.code().is_some_and(|code| DECIMAL_COMMA.contains(&code));
    // Few words are taken for English unless they show otherwise, and "1.500" is then no sure one and a half.
    if !has_decimal_comma && AMBIGUOUS.is_match(message) {
        return None;
    }
    let words: Vec<&str> = TOKEN.find_iter(message).map(|word| word.as_str()).collect();
    let (mut rest, mut tokens) = (&words[..], Vec::new());
    while let [word, ..] = rest {
        // "Mb" is megabits, though "mb" and "MB" are megabytes.
        let is_cased_symbol = matches!(*word, "Mb" | "Gb" | "Kb" | "Tb");
        let mut lengths = (1..=LONGEST_PHRASE.min(rest.len())).rev().filter(|_| !is_cased_symbol);
        let (length, token) = match lengths.find_map(|length| Some((length, PHRASES.get(&key(&rest[..length]))?))) {
            Some((length, token)) => (length, (*token).to_owned()),
            None if word.ends_with(|c: char| c.is_ascii_digit()) => (1, number(word, has_decimal_comma)),
            None => (1, (*word).to_owned()),
        };
        tokens.push(token);
        rest = &rest[length..];
    }
    Some(text::one_line(&tokens.join(" ")))
}

/// With a point for its decimals, and no groups.
fn number(written: &str, has_decimal_comma: bool) -> String {
    let Some(last) = written.rfind(['.', ',']) else { return written.to_owned() };
    let (whole, mark, end) = (&written[..last], &written[last..=last], &written[last + 1..]);
    let is_usual_for_groups = (mark == ".") == has_decimal_comma && !whole.contains(['.', ',']);
    let is_group = end.len() == 3 && !matches!(whole, "" | "0") && (whole.contains(mark) || is_usual_for_groups);
    match () {
        () if is_group => written.replace(mark, ""),
        // A version, or a list with no spaces.
        () if whole.contains(mark) => written.replace(',', " , "),
        () => format!("{:0>1}.{end}", whole.replace(['.', ','], "")),
    }
}
