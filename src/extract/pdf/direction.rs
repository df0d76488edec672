//! Turns text as it is seen, from left to right, into the order in which it is read.

use unicode_bidi::{BidiClass, Level, ParagraphBidiInfo, bidi_class};

pub fn is_right_to_left(c: char) -> bool {
    c >= '\u{590}' && matches!(bidi_class(c), BidiClass::R | BidiClass::AL)
}

/// Whether most of the letters are of such a script.
pub fn is_mostly_right_to_left<'t>(texts: impl Iterator<Item = &'t str>) -> bool {
    let letters = texts.flat_map(str::chars).filter(|c| c.is_alphabetic());
    letters.map(|c| if is_right_to_left(c) { 1 } else { -1 }).sum::<isize>() > 0
}

/// Each unit keeps its own order, so that a ligature such as lam-alef is not turned round.
/// The bidirectional algorithm is very nearly its own inverse.
pub fn in_reading_order(units: Vec<String>, is_sheet_right_to_left: bool) -> String {
    if !units.iter().any(|unit| unit.contains(is_right_to_left)) {
        return units.concat();
    }
    let stand_in = |unit: &String| match unit.chars().next() {
        // A footnote's mark goes with the words around it.
        Some('[') if unit.len() > 1 => '*',
        first => first.filter(|c| !c.is_whitespace() && !c.is_control()).unwrap_or(' '),
    };
    let seen: String = units.iter().map(stand_in).collect();
    let is_backward = is_sheet_right_to_left || is_mostly_right_to_left(units.iter().map(String::as_str));
    let info = ParagraphBidiInfo::new(&seen, Some(if is_backward { Level::rtl() } else { Level::ltr() }));
    let levels = info.reordered_levels_per_char(0..seen.len());
    let order = ParagraphBidiInfo::reorder_visual(&levels);
    // Some writers name a bracket by its shape, and others by its meaning.
    let bracket = |&index: &usize| mirrored(&units[index]).filter(|_| levels[index].is_rtl());
    let is_by_shape = matches!(order.iter().find_map(bracket), Some("(" | "[" | "{"));
    let mut text = String::new();
    for unit in order.iter().map(|index| bracket(index).filter(|_| is_by_shape).unwrap_or(&units[*index])) {
        // The space after a Latin word is often drawn on its other side.
        if text.ends_with(|c: char| c.is_ascii_alphabetic()) && unit.starts_with(is_right_to_left) {
            text.push(' ');
        }
        text.push_str(unit);
    }
    text
}

fn mirrored(unit: &str) -> Option<&'static str> {
    let pairs = [("(", ")"), (")", "("), ("[", "]"), ("]", "["), ("{", "}"), ("}", "{")];
    pairs.into_iter().find(|pair| pair.0 == unit).map(|pair| pair.1)
}
