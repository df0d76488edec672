//! Finds where sentences end, in whole texts and in text that is still arriving.

use std::ops::Range;

const ABBREVIATIONS: [&str; 46] = [
    "mr", "mrs", "ms", "dr", "prof", "st", "mt", "jr", "sr", "gen", "gov", "sen", "rep", "lt", "col", "sgt", "capt",
    "rev", "vs", "v", "cf", "al", "approx", "ca", "bzw", "sra", "inc", "ft", "no", "nr", "fig", "vol", "p", "pp",
    "jan", "feb", "mar", "apr", "jun", "jul", "aug", "sep", "sept", "oct", "nov", "dec",
];
/// Those from here on in the list are abbreviations only before a number.
const BEFORE_NUMBERS: usize = 28;

pub fn is_closer(c: char) -> bool {
    matches!(c, '"' | '\'' | ')' | '”' | '’' | '»' | '」' | '』' | '）' | '*' | '_')
}

pub fn is_terminator(c: char) -> bool {
    matches!(c, '.' | '!' | '?' | '…' | '।' | '؟' | '۔') || ends_without_space(c)
}

fn ends_without_space(c: char) -> bool {
    matches!(c, '。' | '！' | '？')
}

/// Whether `next` opens a new sentence after `sentence`. `spaced` says if white space lies between.
pub fn is_boundary(sentence: &str, spaced: bool, next: char) -> bool {
    // Only the tail matters, and looking no further keeps the cost linear.
    let tail = &sentence[sentence.floor_char_boundary(sentence.len().saturating_sub(48))..];
    let body = without_footnotes(tail).trim_end_matches(is_closer);
    let Some(last) = body.chars().next_back().filter(|&c| is_terminator(c)) else { return false };
    if ends_without_space(last) {
        return !is_terminator(next) && (spaced || !is_closer(next) && next != '[');
    }
    if !spaced || next.is_lowercase() || is_terminator(next) {
        return false;
    }
    let Some(before_stop) = body.strip_suffix('.') else { return true };
    let word = before_stop.rsplit(|c: char| !c.is_alphanumeric() && c != '.').next().unwrap_or_default();
    let is_initials = !word.is_empty()
        && word.split('.').all(|part| part.chars().count() == 1 && part.starts_with(char::is_alphabetic));
    let is_list_number = tail.len() == sentence.len()
        && before_stop.trim_start_matches(['#', '*', ' ', '\n']) == word
        && word.parse::<u8>().is_ok();
    let known = if next.is_numeric() { &ABBREVIATIONS[..] } else { &ABBREVIATIONS[..BEFORE_NUMBERS] };
    !(is_initials || is_list_number || known.iter().any(|short| short.eq_ignore_ascii_case(word)))
}

/// Encyclopedias put marks such as `[12]` after the full stop.
fn without_footnotes(mut text: &str) -> &str {
    while let Some((before, _)) = text.strip_suffix(']').and_then(|rest| rest.rsplit_once('[')) {
        text = before;
    }
    text
}

/// The spans of the sentences in `text`, trimmed. A line break always ends one.
pub fn split(text: &str) -> Vec<Range<usize>> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    for (at, c) in text.char_indices().filter(|(_, c)| !c.is_whitespace()) {
        let end = at + c.len_utf8();
        match spans.last_mut() {
            Some(open) if at == open.end && c.is_ascii() && text.as_bytes()[at - 1].is_ascii() => open.end = end,
            Some(open) if !text[open.end..at].contains('\n') && !is_boundary(&text[open.clone()], at > open.end, c) => {
                open.end = end;
            }
            _ => spans.push(at..end),
        }
    }
    spans
}

pub fn sentences(text: &str) -> impl Iterator<Item = &str> {
    split(text).into_iter().map(|span| &text[span])
}

/// Whether an English sentence opens with a word that points at the sentence before it.
pub fn leans_back(sentence: &str) -> bool {
    const POINTERS: [&str; 14] =
        ["he", "she", "it", "they", "his", "her", "its", "their", "this", "that", "these", "those", "such", "both"];
    const LINKS: [&str; 6] = ["but", "and", "however", "also", "then", "so"];
    let mut words =
        super::terms::words(sentence).map(str::to_lowercase).skip_while(|word| LINKS.contains(&word.as_str()));
    let (first, second) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
    POINTERS.contains(&first.as_str()) && !["week", "month", "year"].contains(&second.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_where_a_reader_would() {
        for marked in [
            "Dr. Okafor met J. R. Hale in the U.S. Senate.| It cost $3.50, e.g. for tea.| No!",
            "She said \"Go.\"| He went.[12][13]| It was Jan. 5 when he said no.| Then he left.",
            "月球引起潮汐。|太阳也有影响！|「是吗？」|是的。",
            "चाँद ज्वार लाता है।| सूरज भी।",
            "1. Open the valve.| Wait until 2020.| 5 people left.",
        ] {
            let expected: Vec<_> = marked.split('|').map(str::trim).collect();
            assert_eq!(sentences(&marked.replace('|', "")).collect::<Vec<_>>(), expected);
        }
    }
}
