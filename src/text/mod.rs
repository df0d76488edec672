//! What every stage needs to know about words, sentences and dates.

pub mod addresses;
pub mod bm25;
pub mod dates;
pub mod language;
pub mod markdown;
pub mod negation;
pub mod quoting;
pub mod sentences;
pub mod sought;
pub mod terms;
pub mod tokens;

/// One line, with single spaces and no control characters.
pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

pub fn first_chars(text: &str, count: usize) -> &str {
    text.char_indices().nth(count).map_or(text, |(end, _)| &text[..end])
}

/// One line of at most `chars` characters, with an ellipsis if it was cut.
pub fn shortened(text: &str, chars: usize) -> String {
    let line = one_line(text);
    if line.chars().count() <= chars { line } else { format!("{}…", first_chars(&line, chars - 1).trim_end()) }
}

/// Chinese, Japanese, Thai, Lao, Khmer and Burmese put no spaces between words.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{0e00}'..='\u{0eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3040}'..='\u{30ff}'
        | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ff9f}' | '\u{20000}'..='\u{2ffff}')
}

/// Words, counting two characters of an unspaced script as one.
pub fn word_count(text: &str) -> usize {
    let unspaced = if text.is_ascii() { 0 } else { text.chars().filter(|&c| is_unspaced(c)).count() };
    text.split_whitespace().count() + unspaced / 2
}

/// The superscript form of a digit or a sign. Anything else stays as it is.
pub fn raised(c: char) -> char {
    match c {
        '-' | '−' | '–' | '‐' | '‑' => '⁻',
        '+' => '⁺',
        _ => c.to_digit(10).map_or(c, |digit| ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'][digit as usize]),
    }
}

/// A power or a footnote's mark, written so that it cannot run into the figure before it: "⁶", or "^(2.5)".
pub fn superscript(text: &str) -> String {
    // The endings of "1st" and "Mme", and marks of trade. Other letters are a power, as in e^(ix).
    const ENDINGS: &str = "st nd rd th er re ère ème eme nde me mes lle ers º ª tm sm mc md";
    let is_ending = ENDINGS.split(' ').any(|ending| ending == text.trim().to_lowercase());
    let form = |c| Some(raised(c)).filter(|&raised| raised != c || "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻".contains(c));
    if is_ending { text.to_owned() } else { shifted(text, '^', form) }
}

/// An index: "₂", or "_(max)".
pub fn subscript(text: &str) -> String {
    shifted(text, '_', |c| match c {
        '-' | '−' | '–' => Some('₋'),
        '+' => Some('₊'),
        '₀'..='₋' => Some(c),
        _ => char::from_u32('₀' as u32 + c.to_digit(10)?),
    })
}

/// In characters of its own if it has them all, and otherwise in brackets after `sign`. Spaces around it stay.
fn shifted(text: &str, sign: char, form: impl Fn(char) -> Option<char>) -> String {
    let inside = text.trim();
    let is_bracketed = inside.starts_with('[') && inside.ends_with(']');
    let written = match inside.chars().map(form).collect::<Option<String>>() {
        Some(written) => written,
        // "†", "™" and "[1]" cannot be misread.
        None if is_bracketed || !inside.contains(|c: char| c.is_alphanumeric() || c == '∞') => inside.to_owned(),
        None => format!("{sign}({inside})"),
    };
    text.replacen(inside, &written, 1)
}
