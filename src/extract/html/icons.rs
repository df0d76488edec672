//! Words for the icons in a table's cell. An empty cell would be read as "no".

use scraper::ElementRef;

use super::{
    hidden::{self, Hiding},
    nodes::{classes, opening_text},
};
use crate::text;

/// Stands for an icon that nothing names.
pub const UNNAMED: &str = "(icon)";
pub const TICK: &str = "✓";
pub const CROSS: &str = "✗";
const MAX_NAME_CHARS: usize = 80;
const MAX_ELEMENTS: usize = 30;
/// Words in an icon's name that tell its set, shape or colour.
const STYLING: &str = "fa fas far bi mdi ti ri ph pi la bx bxs ion md ios el uk glyphicon dashicons octicon lucide \
    feather tabler heroicon icon icons ico ic i svg png gif webp jpg circle circled square fill filled solid outline \
    outlined line bold thick alt o lg sm small large mark sign green red grey gray white black is";

/// What a cell says, given its visible text.
pub fn cell_text(cell: ElementRef, visible: &str, hiding: &Hiding) -> String {
    // Icon fonts keep their glyphs among the private characters.
    let words = visible.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{e000}'..='\u{f8ff}'));
    let parts = shown_parts(cell, hiding);
    // A ligature font draws the word "close" as a cross.
    let is_ligature = |part: &ElementRef| classes(*part).any(|class| class.starts_with("material-"));
    let is_only_icons = words.is_empty() || parts.iter().any(|part| is_ligature(part) && opening_text(**part) == words);
    if is_only_icons {
        let meant = || parts.iter().find_map(|part| meaning(*part)).or_else(|| sign(words)).map(str::to_owned);
        let has_icon = !visible.is_empty() || parts.iter().skip(1).any(|part| is_icon(*part));
        let unnamed = if words.is_empty() && has_icon { UNNAMED } else { words };
        return parts.iter().find_map(|part| label(*part)).or_else(meant).unwrap_or_else(|| unnamed.to_owned());
    }
    let is_control = |part: &ElementRef| part.value().name() == "button";
    let icons = parts.iter().skip(1).filter(|part| is_icon(**part) && !parts.iter().any(is_control));
    let signs: Vec<_> = icons.filter_map(|icon| meaning(*icon).or_else(|| sign(&label(*icon)?))).collect();
    match signs.as_slice() {
        [only @ (TICK | CROSS)] if sign(words).is_none() => format!("{only} {words}"),
        _ => words.to_owned(),
    }
}

/// The cell and the elements in it, as a screen reader meets them.
fn shown_parts<'a>(cell: ElementRef<'a>, hiding: &Hiding) -> Vec<ElementRef<'a>> {
    let (mut parts, mut pending) = (Vec::new(), vec![cell]);
    while let Some(part) = pending.pop().filter(|_| parts.len() < MAX_ELEMENTS) {
        let is_spoken = matches!(part.value().name(), "svg" | "title") || hidden::is_for_screen_readers(part);
        if !hidden::is_hidden_inline(part) && (is_spoken || !hiding.hides(part)) {
            parts.push(part);
            pending.extend(part.children().rev().filter_map(ElementRef::wrap));
        }
    }
    parts
}

fn label(part: ElementRef) -> Option<String> {
    let is_spoken = part.value().name() == "title" || hidden::is_for_screen_readers(part);
    let spoken = is_spoken.then(|| part.text().collect::<String>());
    let given = ["alt", "aria-label", "title"].into_iter().filter_map(|name| part.attr(name));
    let name = given.chain(spoken.as_deref()).find(|name| !name.trim().is_empty())?;
    Some(text::shortened(&name.replace('|', "/"), MAX_NAME_CHARS))
}

fn is_icon(part: ElementRef) -> bool {
    let is_spacer = ["width", "height"].into_iter().any(|side| matches!(part.attr(side), Some("0" | "1")));
    match part.value().name() {
        "img" => !is_spacer,
        "svg" => true,
        "input" => part.attr("type") == Some("checkbox"),
        "i" | "span" => part.attr("class").is_some() && !part.has_children(),
        name => name.contains("icon") || classes(part).any(|class| class.contains("icon")) && !part.has_children(),
    }
}

/// From the names that the page's maker gave it.
fn meaning(part: ElementRef) -> Option<&'static str> {
    if part.attr("type") == Some("checkbox") {
        return Some(if part.attr("checked").is_some() { TICK } else { CROSS });
    }
    let is_naming = |name: &str| match name {
        "href" => part.value().name() == "use",
        _ => ["src", "data-icon", "data-lucide", "data-feather", "data-testid", "icon"].contains(&name),
    };
    let given = part.value().attrs().filter(|(name, _)| is_naming(name));
    let files = given.filter_map(|(_, value)| value.split('?').next()?.rsplit(['/', '#', ':']).next());
    classes(part).chain(files).find_map(sign)
}

fn sign(name: &str) -> Option<&'static str> {
    let name = text::first_chars(name, MAX_NAME_CHARS).to_lowercase();
    let is_telling = |word: &&str| !STYLING.split_whitespace().any(|styling| styling == *word);
    match name.split(|c: char| !c.is_alphabetic()).filter(is_telling).collect::<String>().as_str() {
        "check" | "checkmark" | "checked" | "tick" | "yes" | "ok" | "done" | "included" | "checkicon" => Some(TICK),
        "times" | "x" | "xmark" | "cross" | "close" | "no" | "remove" | "cancel" | "clear" | "ban" | "notincluded"
        | "closeicon" => Some(CROSS),
        "minus" | "dash" => Some("–"),
        _ => None,
    }
}
