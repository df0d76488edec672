//! Writes a stretch of glyphs as text, with its spaces, powers, indices and footnote marks.

use std::collections::HashSet;

use super::{direction, glyphs::Glyph};
use crate::text;

/// In ems.
const WORD_GAP: f32 = 0.12;
const LONGEST_MARK: usize = 12;
/// They open footnotes far more often than they name an element.
const SHORT_WORDS: [&str; 13] = ["A", "An", "As", "At", "By", "If", "In", "It", "Of", "On", "To", "We", "Cf"];

/// A glyph that is not a space.
pub struct Inked {
    pub glyph: Glyph,
    /// From the ink before it, in ems.
    pub gap: f32,
    pub follows_space: bool,
}

/// What a cell's text depends on elsewhere on its sheet.
pub struct Setting {
    /// The marks with which footnotes begin.
    pub notes: HashSet<String>,
    pub is_right_to_left: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Height {
    Level,
    Raised,
    Lowered,
}

fn height(glyph: &Glyph, base: &Glyph) -> Height {
    let (rise, ratio) = ((glyph.y - base.y) / base.size, glyph.size / base.size);
    let is_figure = || glyph.text.starts_with(|c: char| c.is_ascii_digit() || "-−+".contains(c));
    match ratio {
        0.4..0.9 if rise > 0.15 => Height::Raised,
        0.4..0.9 if rise < -0.07 => Height::Lowered,
        0.9..1.05 if rise > 0.22 && is_figure() => Height::Raised,
        0.9..1.05 if rise < -0.15 && is_figure() => Height::Lowered,
        _ => Height::Level,
    }
}

fn heights(cell: &[Inked]) -> Vec<(Height, &Inked)> {
    let Some(mut base) = cell.first().map(|first| &first.glyph) else { return Vec::new() };
    // The cell may open with a mark or a mass number.
    if let Some(next) = cell.iter().take(LONGEST_MARK).find(|next| next.glyph.size > 1.1 * base.size)
        && height(base, &next.glyph) == Height::Raised
    {
        base = &next.glyph;
    }
    let mut heights = Vec::with_capacity(cell.len());
    for inked in cell {
        let glyph = &inked.glyph;
        let is_word_apart = inked.gap > 2.0 * WORD_GAP && glyph.size > 0.9 * base.size;
        let height = if is_word_apart { Height::Level } else { height(glyph, base) };
        // Roots and sums hang from a baseline of their own.
        let is_better_base =
            glyph.text.starts_with(char::is_alphanumeric) || !base.text.starts_with(char::is_alphanumeric);
        if height == Height::Level && is_better_base {
            base = glyph;
        }
        heights.push((height, inked));
    }
    heights
}

fn plain(run: &[(Height, &Inked)]) -> String {
    run.iter().map(|(_, inked)| inked.glyph.text.as_str()).collect()
}

/// The raised mark with which a line opens, if it is a footnote's and not an isotope's.
pub fn opening_mark(line: &[Inked]) -> Option<String> {
    let heights = heights(&line[..line.len().min(LONGEST_MARK)]);
    let (mark, rest) = heights.split_at(heights.iter().position(|(height, _)| *height != Height::Raised)?);
    let letters = rest.iter().take_while(|(_, it)| it.gap < WORD_GAP && it.glyph.text.starts_with(char::is_alphabetic));
    let word: String = letters.map(|(_, it)| it.glyph.text.as_str()).collect();
    let is_isotope = (1..=2).contains(&word.len()) && mark.len() > 1 && !SHORT_WORDS.contains(&word.as_str());
    numbers_of_mark(&plain(mark)).filter(|_| !is_isotope)?.pop()
}

/// Such as "1", "2)" or "3,4".
fn numbers_of_mark(mark: &str) -> Option<Vec<String>> {
    let numbers = mark.trim_matches(['(', ')', '[', ']']).split(',');
    let is_number = |it: &str| (1..=3).contains(&it.len()) && it.bytes().all(|byte| byte.is_ascii_digit());
    numbers.map(|number| is_number(number).then(|| number.to_owned())).collect()
}

/// In doubt it stays raised, which is true of both a power and a mark.
fn raised(mark: &str, before: &[String], opens_note: bool, setting: &Setting) -> String {
    let Some(numbers) = numbers_of_mark(mark) else { return text::superscript(mark) };
    let is_wordy = |unit: &&String| unit.starts_with(char::is_alphanumeric);
    let word: String = before.iter().rev().take(4).take_while(is_wordy).map(String::as_str).collect();
    let follows = |ends: &str| before.last().is_some_and(|last| last.ends_with(|c| ends.contains(c)));
    let has_note = numbers.iter().all(|number| setting.notes.contains(number));
    let takes_powers = follows(")]") || (word.is_ascii() && (1..=2).contains(&word.len()));
    let is_mark = opens_note
        || follows(".,;:!?”’\"。、")
        || (mark.ends_with(')') && !mark.starts_with('('))
        || (has_note && !takes_powers && !before.is_empty());
    if is_mark { numbers.iter().map(|number| format!("[{number}]")).collect() } else { text::superscript(mark) }
}

/// Small figures, one centred over the other.
fn fraction(one: &[(Height, &Inked)], other: &[(Height, &Inked)]) -> Option<String> {
    let (over, under) = match (one[0].0, other[0].0) {
        (Height::Raised, Height::Lowered) => (one, other),
        (Height::Lowered, Height::Raised) => (other, one),
        _ => return None,
    };
    let middle = |run: &[(Height, &Inked)]| (run[0].1.glyph.left + run[run.len() - 1].1.glyph.right) / 2.0;
    let stands_alone = one[0].1.gap > 0.08 && (middle(over) - middle(under)).abs() < 0.1 * one[0].1.glyph.size;
    let (over, under) = (plain(over), plain(under));
    let term = |it: &str| if it.chars().all(char::is_alphanumeric) { it.to_owned() } else { format!("({it})") };
    stands_alone.then(|| format!("{}/{}", term(&over), term(&under)))
}

pub fn text_of(cell: &[Inked], setting: &Setting) -> String {
    let heights = heights(cell);
    let mut units: Vec<String> = Vec::new();
    let mut runs = heights.chunk_by(|a, b| a.0 == b.0 && a.0 != Height::Level).peekable();
    while let Some(run) = runs.next() {
        let (height, first) = run[0];
        let is_unspaced = |text: &str| text.starts_with(text::is_unspaced);
        // Unspaced scripts are justified by spreading their characters.
        let is_spread = is_unspaced(&first.glyph.text) && units.last().is_some_and(|last| is_unspaced(last));
        let word_gap = if is_spread || height != Height::Level { 2.0 * WORD_GAP } else { WORD_GAP };
        let opens_note = units.is_empty() && height == Height::Raised && opening_mark(cell).is_some();
        if !units.is_empty() && (first.follows_space || first.gap > word_gap) {
            units.push(" ".to_owned());
        }
        if let Some(fraction) = runs.peek().and_then(|next| fraction(run, next)) {
            runs.next();
            units.extend([" ".to_owned(), fraction]);
            continue;
        }
        units.push(match height {
            Height::Level => first.glyph.text.clone(),
            Height::Raised => raised(&plain(run).replace('–', "−"), &units, opens_note, setting),
            Height::Lowered => text::subscript(&plain(run)),
        });
        if opens_note {
            units.push(" ".to_owned());
        }
    }
    text::one_line(&direction::in_reading_order(units, setting.is_right_to_left))
}
