//! Finds citation markers in all the forms that models write, and disarms the links and images that they invent.
//! Text is held back only while it may still become a marker.

use std::sync::LazyLock;

use regex::Regex;

use crate::{
    domain::Part,
    text::quoting::{ends_in_identifier, introduces_values},
};

const BRACKETS: [(&str, &str); 7] =
    [("[[", "]]"), ("[", "]"), ("【", "】"), ("［", "］"), ("(source", ")"), ("(Source", ")"), ("<sup>", "</sup>")];
const MAX_LABEL_BYTES: usize = 200;
const MAX_ADDRESS_BYTES: usize = 2000;
/// A larger number in brackets is a year or a quantity.
const MAX_NUMBER: usize = 99;

static NUMBERS: LazyLock<Regex> = LazyLock::new(|| {
    let label = r"(?:\^|(?:sources?|s|doc(?:ument)?|web|citation|ref)\s*[:#]?\s*)?";
    let range = format!(r"{label}[0-9]{{1,4}}(?:\s*[-–]\s*[0-9]{{1,4}})?");
    Regex::new(&format!(r"(?i)^\s*\[?({range}(?:\s*(?:[,，、;&]|and)\s*{range})*)\]?\s*(?:†.*|:\s+\D.*)?$"))
        .expect("a valid pattern")
});
static RANGE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"([0-9]+)(?:\s*[-–]\s*([0-9]+))?").expect("a valid pattern"));

pub struct Markers {
    sources: usize,
    held: String,
    /// The end of the text that has been let through.
    recent: String,
    /// The length of the run of backticks that opened the code we are in.
    code: Option<usize>,
    /// Inside one of ChatGPT's private-use citations.
    in_private: bool,
    /// Since the last word.
    cited: Vec<usize>,
}

/// What to do with the start of the held text. Each number is a length in bytes.
enum Step {
    Wait,
    Pass(usize),
    Replace(usize, Vec<Part>),
}

impl Markers {
    pub fn new(sources: usize) -> Self {
        Self { sources, held: String::new(), recent: String::new(), code: None, in_private: false, cited: Vec::new() }
    }

    pub fn push(&mut self, text: &str, is_last: bool) -> Vec<Part> {
        let pending = std::mem::take(&mut self.held) + text;
        let (mut rest, mut parts) = (pending.as_str(), Vec::new());
        while !rest.is_empty() {
            let (length, found) = match self.step(rest, is_last) {
                Step::Wait => break,
                Step::Pass(length) => (length, vec![Part::Text(rest[..length].to_owned())]),
                Step::Replace(length, found) => (length, found),
            };
            for part in found {
                self.recent.push_str(&part.markdown());
                self.recent.drain(..self.recent.floor_char_boundary(self.recent.len().saturating_sub(32)));
                match &part {
                    Part::Cite(n) if self.cited.contains(n) => continue,
                    Part::Cite(n) => self.cited.push(*n),
                    Part::Text(text) if text != " " => self.cited.clear(),
                    Part::Text(_) => {}
                }
                part.append_to(&mut parts);
            }
            rest = &rest[length..];
        }
        self.held = rest.to_owned();
        parts
    }

    fn step(&mut self, rest: &str, is_last: bool) -> Step {
        let first = rest.chars().next().unwrap_or_default();
        let one = Step::Pass(first.len_utf8());
        match first {
            '\u{e200}'..='\u{e206}' => {
                self.in_private = matches!(first, '\u{e200}' | '\u{e202}');
                Step::Replace(first.len_utf8(), Vec::new())
            }
            _ if self.in_private && first.is_ascii_alphanumeric() => Step::Replace(1, Vec::new()),
            '`' => self.backticks(rest, is_last),
            // A stray backtick must not hide every later marker.
            '\n' if self.code.is_some_and(|ticks| ticks < 3) => {
                self.code = None;
                one
            }
            _ if self.code.is_some() => one,
            ' ' | '!' if rest.len() == 1 && !is_last => Step::Wait,
            ' ' => match self.bracket(&rest[1..], is_last, true) {
                Some(Step::Wait) => Step::Wait,
                // A marker that is dropped takes its space with it.
                Some(Step::Replace(length, parts)) if parts.is_empty() => Step::Replace(1 + length, parts),
                _ => one,
            },
            '!' => match self.bracket(&rest[1..], is_last, true) {
                Some(Step::Wait) => Step::Wait,
                Some(Step::Replace(length, parts))
                    if !matches!(parts.first(), Some(Part::Cite(_))) && rest[..=length].ends_with(')') =>
                {
                    Step::Replace(1 + length, parts)
                }
                _ => one,
            },
            _ => {
                self.in_private = false;
                self.bracket(rest, is_last, false).unwrap_or(one)
            }
        }
    }

    fn backticks(&mut self, rest: &str, is_last: bool) -> Step {
        let run = rest.bytes().take(16).take_while(|&byte| byte == b'`').count();
        if run == rest.len() && !is_last {
            return Step::Wait;
        }
        self.code = match self.code {
            None => Some(run),
            Some(opened) => (run < opened || (opened < 3 && run > opened)).then_some(opened),
        };
        Step::Pass(run)
    }

    /// None if `rest` does not start with a marker or a link.
    fn bracket(&self, rest: &str, is_last: bool, is_spaced: bool) -> Option<Step> {
        for (opening, closing) in BRACKETS {
            let Some(inside) = rest.strip_prefix(opening) else {
                if !is_last && opening.starts_with(rest) {
                    return Some(Step::Wait);
                }
                continue;
            };
            let label = match until(inside, closing, MAX_LABEL_BYTES, is_last) {
                Found::Here(label) => label,
                Found::NotYet => return Some(Step::Wait),
                Found::Never => continue,
            };
            let mut length = opening.len() + label.len() + closing.len();
            let mut is_link = false;
            if closing.ends_with(']') {
                match address(&rest[length..], is_last) {
                    Found::Here(address) => (length, is_link) = (length + address.len(), true),
                    Found::NotYet => return Some(Step::Wait),
                    Found::Never => {}
                }
            }
            let is_values = label.contains(',') && introduces_values(&self.recent);
            // A number that is no source and hangs on a word is an index.
            let is_attached =
                !is_spaced && opening == "[" && self.recent.ends_with(|c: char| c.is_ascii_alphanumeric());
            let is_index = is_attached && (ends_in_identifier(&self.recent) || self.recent.ends_with("\\sqrt"));
            match self
                .citations(label)
                .filter(|citations| !(is_values || is_index || is_attached && citations.is_empty()))
            {
                Some(citations) => return Some(Step::Replace(length, citations)),
                None if is_link => {
                    return Some(Step::Replace(
                        length,
                        Vec::from_iter((!label.is_empty()).then(|| Part::Text(label.replace('[', "")))),
                    ));
                }
                None => {}
            }
        }
        None
    }

    /// None if the label is not a marker, and empty if it names no real source.
    fn citations(&self, label: &str) -> Option<Vec<Part>> {
        let (list, mut parts) = (NUMBERS.captures(label)?, Vec::new());
        let mut written = 0;
        for range in RANGE.captures_iter(&list[1]) {
            let from: usize = range[1].parse().ok()?;
            let to = range.get(2).map_or(Some(from), |to| to.as_str().parse().ok())?;
            if from == 0 || from > to || to > MAX_NUMBER {
                return None;
            }
            written += 1 + to - from;
            for cite in (from..=to.min(self.sources)).map(Part::Cite) {
                if !parts.contains(&cite) {
                    parts.push(cite);
                }
            }
        }
        // Several numbers of which none is a source are an interval or a list, such as [20, 30].
        (written == 1 || !parts.is_empty()).then_some(parts)
    }
}

enum Found<'a> {
    Here(&'a str),
    NotYet,
    Never,
}

/// The text before `closing`, if that comes within the line and the limit.
fn until<'a>(text: &'a str, closing: &str, limit: usize, is_last: bool) -> Found<'a> {
    let window = &text[..text.floor_char_boundary(limit)];
    let line = window.split('\n').next().unwrap_or_default();
    match line.find(closing) {
        Some(end) => Found::Here(&text[..end]),
        None if line.len() < text.len() || is_last => Found::Never,
        None => Found::NotYet,
    }
}

/// A link's `(address)`, with its parentheses.
fn address(text: &str, is_last: bool) -> Found<'_> {
    if !text.starts_with('(') {
        return if text.is_empty() && !is_last { Found::NotYet } else { Found::Never };
    }
    let mut depth = 0;
    for (at, c) in text.char_indices() {
        depth += i32::from(c == '(') - i32::from(c == ')');
        if c == '\n' || at > MAX_ADDRESS_BYTES {
            return Found::Never;
        } else if depth == 0 {
            return Found::Here(&text[..=at]);
        }
    }
    if is_last { Found::Never } else { Found::NotYet }
}
