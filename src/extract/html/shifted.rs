//! Text that stands above or below the line. Run into the line, it would change the figure before it.

use std::{collections::HashMap, sync::LazyLock};

use ego_tree::{NodeId, NodeRef};
use regex::Regex;
use scraper::{ElementRef, Html, Node};

use super::{
    hidden,
    nodes::{classes, has_class, is_solid, opening_text},
};
use crate::text;

/// Anything longer is small print.
const MAX_SHIFTED_BYTES: usize = 120;
const MAX_SHIFTED_WORDS: usize = 3;
const SLASHES: [&str; 3] = ["/", "⁄", "∕"];
const NOTE_CLASSES: [&str; 6] =
    ["footnote-ref", "footnote-reference", "footnoteRef", "footnote-anchor", "noteref", "fnref"];

static ALIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    let named = r"(?:vertical-align|font-variant-position)\s*:\s*(?:(super)|(sub))";
    let measured = r"vertical-align\s*:\s*(?:(\+?[0.]*[1-9]|(?:text-)?top)|(-[0.]*[1-9]))";
    let moved = r"relative.*[;\s](?:(top\s*:\s*-|bottom\s*:\s*[0.]*[1-9])|(bottom\s*:\s*-|top\s*:\s*[0.]*[1-9]))";
    Regex::new(&format!("(?i){named}|{measured}|{moved}")).expect("a valid pattern")
});
static CLASS_RULE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\s*(?:span|a)?\.([\w-]+)\s*$").expect("a valid pattern"));

#[derive(Clone, Copy, PartialEq)]
pub enum Shift {
    Raised,
    Lowered,
    NoteMark,
    /// With its denominator.
    Numerator(NodeId),
    Denominator,
}

/// The classes that the page's own style sheets raise or lower, as word processors export them.
#[derive(Default)]
pub struct Shifts(HashMap<String, Shift>);

impl Shifts {
    pub fn of(html: &Html) -> Self {
        let rules = hidden::sheets(html).flat_map(|sheet| sheet.split('}')).filter_map(|rule| rule.rsplit_once('{'));
        let shifted = rules.filter(|(_, style)| style.contains(":su") || style.contains(": su"));
        let by_class = shifted
            .filter_map(|(selector, style)| Some((CLASS_RULE.captures(selector)?[1].to_owned(), by_style(style)?)));
        Self(by_class.collect())
    }

    /// `before` is the text of the line so far.
    pub fn of_element(&self, element: ElementRef, before: &str) -> Option<Shift> {
        if let Some(denominator) = self.denominator_of(element) {
            return Some(Shift::Numerator(denominator.id()));
        }
        let level = self.level(element);
        let is_mark = (level == Some(Shift::Raised) && is_all_link(element)) || is_note_link(element, before);
        if is_mark { Some(Shift::NoteMark) } else { level }
    }

    fn level(&self, element: ElementRef) -> Option<Shift> {
        match element.value().name() {
            "sup" => Some(Shift::Raised),
            "sub" => Some(Shift::Lowered),
            "span" | "a" | "font" | "small" | "i" | "em" | "b" | "strong" | "var" => {
                let by_class = |class| match class {
                    "sup" | "superscript" | "align-super" => Some(Shift::Raised),
                    "subscript" | "align-sub" => Some(Shift::Lowered),
                    _ => self.0.get(class).copied(),
                };
                element.attr("style").and_then(by_style).or_else(|| classes(element).find_map(by_class))
            }
            _ => None,
        }
    }

    fn denominator_of<'a>(&self, top: ElementRef<'a>) -> Option<ElementRef<'a>> {
        if !["span", "div", "sup", "small", "i", "b", "var"].contains(&top.value().name()) {
            return None;
        }
        let is_named = has_class(top, &["num", "numerator", "numer"]);
        let parent = top.parent().and_then(ElementRef::wrap)?;
        let in_fraction = has_class(parent, &["frac", "fraction", "sfrac"]);
        let is_raised = self.level(top) == Some(Shift::Raised);
        let is_stacked = |part: ElementRef| part.value().name() == "span" && has_style(part, "block");
        if !(is_named || in_fraction || is_raised || is_stacked(top)) {
            return None;
        }
        let is_slash = |node: &NodeRef<Node>| SLASHES.contains(&opening_text(*node).as_str());
        let mut after = top.next_siblings().filter(is_solid).peekable();
        let has_slash = after.next_if(is_slash).is_some();
        let bottom = ElementRef::wrap(after.next()?)?;
        let figures = [opening_text(*top), opening_text(*bottom)];
        let is_part = |part: &String| part.contains(char::is_alphanumeric) && !part.contains(['/', '⁄', '½', '¼', '¾']);
        let is_number = |part: &String| part.chars().all(|c| c.is_ascii_digit());
        let has_bar = has_style(top, "border-bottom") || has_style(bottom, "border-top");
        // "m²/s" has a slash too, but nothing lowered after it.
        let is_fraction = (is_named && has_class(bottom, &["den", "denominator", "denom"]))
            || (is_raised && has_slash && self.level(bottom) == Some(Shift::Lowered))
            || (figures.iter().all(is_part) && in_fraction && after.next().is_none())
            || (figures.iter().all(|part| is_part(part) && is_number(part)) && is_stacked(top) && has_bar);
        is_fraction.then_some(bottom)
    }
}

fn has_style(element: ElementRef, word: &str) -> bool {
    element.attr("style").is_some_and(|style| style.contains(word))
}

fn by_style(style: &str) -> Option<Shift> {
    let group = ALIGNMENT.captures(style)?.iter().skip(1).position(|group| group.is_some())?;
    // Icons and badges are nudged by a length too, but keep their size.
    (group < 2 || style.contains("font-size")).then_some(if group % 2 == 0 { Shift::Raised } else { Shift::Lowered })
}

/// A power inside a longer link is no footnote's mark.
fn is_all_link(element: ElementRef) -> bool {
    let is_link = |element: ElementRef| element.value().name() == "a" && element.attr("href").is_some();
    let is_alone = !element.prev_siblings().chain(element.next_siblings()).any(|node| is_solid(&node));
    element.descendent_elements().take(4).any(is_link)
        || (is_alone && element.parent().and_then(ElementRef::wrap).is_some_and(is_link))
        || has_class(element, &["footnote", "reference", "fn"])
        || has_class(element, &NOTE_CLASSES)
}

/// A mark that is raised by a style sheet that is not read.
fn is_note_link(element: ElementRef, before: &str) -> bool {
    let Some(target) = element.attr("href").and_then(|address| address.split_once('#')) else { return false };
    let is_named = has_class(element, &NOTE_CLASSES)
        || element.attr("role") == Some("doc-noteref")
        || element.attr("epub:type") == Some("noteref");
    let follows_closely = before.ends_with(|c: char| c.is_ascii_digit())
        || (before.ends_with(|c: char| !c.is_whitespace())
            && ["fn", "note", "ftn"].iter().any(|word| target.1.contains(word)));
    is_named || (follows_closely && opening_text(*element).parse::<u8>().is_ok())
}

/// Rewrites the end of a line, from `start`, where the shifted text begins.
pub fn rewrite(line: &mut String, start: usize, shift: Shift) {
    let Some((before, whole)) = line.split_at_checked(start) else { return };
    let inside = whole.trim();
    if inside.is_empty() {
        return;
    }
    let follows_figure = before.ends_with(char::is_numeric);
    let apart = if follows_figure { " " } else { "" };
    let words = inside.split(' ').filter(|word| word.len() > 1 && word.contains(char::is_alphabetic)).count();
    let has_base = before.ends_with(|c: char| !c.is_whitespace());
    let most_words = if has_base { MAX_SHIFTED_WORDS } else { usize::from(shift != Shift::Lowered) };
    let is_small_print = inside.len() > MAX_SHIFTED_BYTES || words > most_words;
    let is_cents = inside.len() == 3 && inside.starts_with(['.', ',']) && is_price(before);
    let written = match shift {
        Shift::Numerator(_) => format!("{apart}{}/", bracketed(inside)),
        Shift::Denominator => bracketed(inside),
        _ if is_small_print => return line.insert_str(start, apart),
        _ if is_cents || inside.starts_with('[') || (before.ends_with('[') && shift == Shift::NoteMark) => return,
        Shift::NoteMark if inside.contains(char::is_alphanumeric) => {
            format!("[{}]", inside.trim_matches(['(', ')']))
        }
        Shift::NoteMark => return,
        Shift::Raised => text::superscript(inside),
        Shift::Lowered => text::subscript(inside),
    };
    let has_gap = whole.ends_with(char::is_whitespace) && !matches!(shift, Shift::Numerator(_));
    line.truncate(start);
    line.extend([written.as_str(), if has_gap { " " } else { "" }]);
}

fn is_price(before: &str) -> bool {
    before.trim_end_matches(|c: char| c.is_ascii_digit() || c == ',').ends_with(['$', '€', '£'])
}

fn bracketed(part: &str) -> String {
    let is_whole = part.chars().all(|c| c.is_numeric() || matches!(c, '.' | ',')) || part.chars().count() == 1;
    if is_whole { part.to_owned() } else { format!("({part})") }
}

/// Whether text such as "3/8", in an element of its own, would run into a whole number.
pub fn is_mixed_number(before: &str, text: &str) -> bool {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    before.ends_with(|c: char| c.is_ascii_digit())
        && rest.len() < text.len()
        && SLASHES.iter().any(|slash| rest.starts_with(slash))
}
