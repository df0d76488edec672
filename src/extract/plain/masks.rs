//! Shields from the Markdown and HTML parsers what they would destroy: TeX, and tags that prose only mentions.

use std::{collections::HashMap, sync::LazyLock};

use regex::{Captures, Match, Regex};

use crate::{
    domain::formula::{self, Formula},
    extract::html,
};

/// Unicode keeps these for a program's own use.
const BRACKET: char = '\u{fdd0}';
const FORMULA: char = '\u{fdd1}';
/// These swallow what follows them, and mean nothing in the body of a document.
const NEVER_REAL: &str = "title plaintext xmp";
/// These swallow or hide what follows them, up to their end tag.
const SWALLOWING: &str = "script style textarea template iframe noscript select object svg canvas video audio";
const EMPTY: &str = "img input meta link source col embed area track";
/// HTML lets their end tags be left out, and writers forget those of the last few.
const LEFT_OPEN: &str = "p li dt dd tr td th thead tbody hr div center details table ul ol";

static TAG: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"<(/?)([A-Za-z][A-Za-z0-9-]*)(\s[^<>]*|/)?>").expect("a valid pattern"));

pub struct Masked {
    pub markdown: String,
    formulas: Vec<Formula>,
}

impl Masked {
    pub fn of(source: &str) -> Self {
        let source = without_bare_tags(&source.replace([BRACKET, FORMULA], ""));
        let mut formulas = formula::formulas(&source);
        formulas.retain(|formula| is_maths(formula, &source));
        let (mut markdown, mut at) = (String::new(), 0);
        for (index, formula) in formulas.iter().enumerate() {
            markdown.extend([&source[at..formula.span.start], &format!("{FORMULA}{index}{FORMULA}")]);
            at = formula.span.end;
        }
        Self { markdown: markdown + &source[at..], formulas }
    }

    /// Puts what was masked into the rendered HTML.
    pub fn restore(&self, rendered: &str) -> String {
        let piece = |(index, piece): (usize, &str)| match index % 2 {
            0 => piece.to_owned(),
            _ => piece.parse().ok().and_then(|index: usize| self.formulas.get(index)).map(as_html).unwrap_or_default(),
        };
        rendered.split(FORMULA).enumerate().map(piece).collect::<String>().replace(BRACKET, "&lt;")
    }
}

/// With no quotation marks, because it may land in a picture's description.
fn as_html(formula: &Formula) -> String {
    let tex = formula.tex.replace("\n>", "\n").replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;");
    let (opening, closing) = if formula.is_block { ("\\[", "\\]") } else { ("\\(", "\\)") };
    format!("<span class=math>{opening}{tex}{closing}</span>")
}

/// People also put a currency after its amount, rate prices as "$$", name shell variables, and escape ordinary brackets.
fn is_maths(formula: &Formula, source: &str) -> bool {
    let (before, written, tex) = (&source[..formula.span.start], &source[formula.span.clone()], &formula.tex);
    let is_doubtful = match written.starts_with('$') {
        true => {
            before.ends_with(|c: char| c.is_ascii_alphanumeric())
                || tex.starts_with([',', ')', '|', '$'])
                || tex.ends_with(['-', '–', '/', '(', '|', ',', '*'])
        }
        false => tex.chars().count() > 1 && !tex.contains('+'),
    };
    let spans_paragraphs = tex.lines().any(|line| line.trim().is_empty());
    let is_word = |word: &str| word.len() > 1 && word.chars().all(char::is_alphabetic);
    let is_price = !formula.is_block && tex.starts_with(char::is_numeric) && tex.split(' ').any(is_word);
    let is_variable = tex.ends_with('/') || (tex.ends_with('=') && source[formula.span.end..].starts_with(['(', '{']));
    let is_other = spans_paragraphs || is_price || is_variable || html::is_prose(tex);
    tex.contains('\\') || !(is_other || (is_doubtful && !tex.contains(['^', '_', '='])))
}

fn without_bare_tags(source: &str) -> String {
    let is_markup = |tag: &Captures| {
        let before = &source[..tag.get_match().start()];
        !before.ends_with(['`', '\\']) && !before.ends_with("](") && !before.ends_with("]: ")
    };
    let tags: Vec<Captures> = TAG.captures_iter(source).filter(is_markup).collect();
    let (mut open, mut is_paired) = (HashMap::<String, Vec<usize>>::new(), vec![false; tags.len()]);
    for (index, tag) in tags.iter().enumerate() {
        let name = tag[2].to_lowercase();
        let swallows = is_among(SWALLOWING, &name);
        let waiting = open.entry(name).or_default();
        if tag[1].is_empty() {
            waiting.push(index);
        } else if let Some(opening) = waiting.pop() {
            let inside = &source[tags[opening].get_match().end()..tag.get_match().start()];
            let is_real = !(swallows && tags[opening].get(3).is_none() && continues_sentence(inside));
            (is_paired[opening], is_paired[index]) = (is_real, is_real);
        }
    }
    let (mut masked, mut at) = (String::new(), 0);
    for (tag, _) in tags.iter().zip(is_paired).filter(|(tag, is_paired)| !is_real(tag, *is_paired, source)) {
        masked.push_str(&source[at..tag.get_match().start()]);
        masked.push(BRACKET);
        at = tag.get_match().start() + 1;
    }
    masked.push_str(&source[at..]);
    // A comment that is never closed would swallow the rest.
    let (closed, rest) = masked.split_at(masked.rfind("-->").unwrap_or(0));
    closed.to_owned() + &rest.replace("<!--", &format!("{BRACKET}!--"))
}

/// As in "open with <script> and close with </script>".
fn continues_sentence(inside: &str) -> bool {
    let line = crate::text::first_chars(inside, 200).lines().next().unwrap_or_default();
    line.starts_with([' ', ',', '.']) && line.contains(char::is_alphabetic) && !line.contains(['{', ';', '=', '(', '<'])
}

fn is_real(tag: &Captures, is_paired: bool, source: &str) -> bool {
    let (name, whole) = (tag[2].to_lowercase(), tag.get_match());
    let attributes = tag.get(3).as_ref().map_or("", Match::as_str);
    let before = source[..whole.start()].trim_end_matches([' ', '\t']);
    let after = source[whole.end()..].trim_start_matches([' ', '\t', '\r']);
    let opens_line = before.is_empty() || before.ends_with(['\n', '>']);
    let ends_line = after.is_empty() || after.starts_with(['\n', '<']);
    let has_attributes = attributes.contains('=') || attributes.contains("hidden");
    match name.as_str() {
        "br" | "wbr" => true,
        _ if is_among(NEVER_REAL, &name) => false,
        _ if is_paired => true,
        _ if is_among(SWALLOWING, &name) => false,
        _ if is_among(LEFT_OPEN, &name) => {
            has_attributes || ends_line || (opens_line && !after.starts_with(char::is_lowercase)) || name == "td"
        }
        _ if is_among(EMPTY, &name) || ["a", "span", "font"].contains(&name.as_str()) => has_attributes,
        _ => (has_attributes || attributes.ends_with('/')) && opens_line && ends_line,
    }
}

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known == name)
}
