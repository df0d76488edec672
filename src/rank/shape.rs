//! What part a unit plays on its page, and how it is worded, whatever the question.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use crate::{
    domain::{BlockKind, Document},
    fitted::{Features, Kinds},
    text::{self, quoting, sentences, terms},
};

const LABEL_WORDS: usize = 12;
/// A text this short, such as a note with one code in it, has nothing else for its few words to label.
const NOTE_UNITS: usize = 3;
const CUE_WORDS: usize = 90;
/// How far above a sentence its label may stand.
const LABEL_REACH: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Statement,
    Question,
    /// It ends in a colon, and so promises what follows.
    LeadIn,
    /// A few words that are no sentence: a term to be defined, a caption, a link's title, a button.
    Label,
    Item,
    Row,
    Code,
}

impl Role {
    pub fn of(document: &Document, unit: usize) -> Self {
        let (kind, words) = (document.unit_kind(unit), quoting::without_footnotes(document.unit_text(unit)));
        let ending = words.trim_end_matches(sentences::is_closer);
        match kind {
            BlockKind::Code => Self::Code,
            BlockKind::Row | BlockKind::TableHeader => Self::Row,
            _ if ending.ends_with(['?', '？', '؟']) => Self::Question,
            BlockKind::Heading(_) => Self::Label,
            _ if ending.ends_with([':', '：']) => Self::LeadIn,
            BlockKind::Item { .. } => Self::Item,
            _ if ending.ends_with(sentences::is_terminator) => Self::Statement,
            _ if document.units.len() <= NOTE_UNITS || words.starts_with("\\[") => Self::Statement,
            _ if text::word_count(ending) <= LABEL_WORDS && opens_block(document, unit) => Self::Label,
            _ => Self::Statement,
        }
    }

    /// Whether it says nothing without what comes after it.
    pub fn points_ahead(self) -> bool {
        matches!(self, Self::Question | Self::LeadIn | Self::Label)
    }
}

pub fn opens_block(document: &Document, unit: usize) -> bool {
    unit == 0 || document.units[unit - 1].block != document.units[unit].block
}

/// The heading that stands directly above the unit.
pub fn heading_above(document: &Document, unit: usize) -> Option<usize> {
    let first = opens_block(document, unit).then(|| &document.units[unit])?;
    let is_first_row = first.table_header.is_some_and(|header| header + 1 == first.block);
    let above = first.block.checked_sub(1 + usize::from(is_first_row))?;
    let is_unit = unit > 0 && document.units[unit - 1].block == above;
    (matches!(document.page.blocks[above].kind, BlockKind::Heading(_)) && !is_unit).then_some(above)
}

/// The heading of the section that holds this heading's own.
pub fn outer_heading(document: &Document, heading: usize) -> Option<usize> {
    const REACH: usize = 300;
    let BlockKind::Heading(level) = document.page.blocks[heading].kind else { return None };
    (heading.saturating_sub(REACH)..heading)
        .rfind(|&block| matches!(document.page.blocks[block].kind, BlockKind::Heading(outer) if outer < level))
}

/// The label or question, on a line of its own, that the unit stands under within its section.
pub fn label_above(document: &Document, unit: usize) -> Option<usize> {
    let is_line = |unit: usize| opens_block(document, unit) && opens_block(document, unit + 1);
    let reach = (unit.saturating_sub(LABEL_REACH)..unit).rev();
    let mut in_section = reach.take_while(|&before| heading_above(document, before + 1).is_none());
    in_section.find(|&before| is_line(before) && matches!(Role::of(document, before), Role::Label | Role::Question))
}

/// The option, function or keyword that the unit describes, in a reference that names it on a line of its own.
pub fn term_above(document: &Document, unit: usize) -> Option<usize> {
    static TERM: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^--?\w|\w\(|^\w+[._]\w+\S*( \(\w+\))?$").expect("a valid pattern"));
    let label = label_above(document, unit).filter(|&label| Role::of(document, label) == Role::Label)?;
    let is_first_block = document.units[label + 1].block == document.units[unit].block;
    let words = document.unit_text(label);
    // A keyword, unlike a banner in capitals, stands in the page's code too.
    let is_keyword = || {
        let mut code = document.page.blocks.iter().filter(|block| block.kind == BlockKind::Code);
        words.len() > 2
            && !words.contains(char::is_lowercase)
            && code.any(|block| document.page.words_of(block).contains(words))
    };
    (is_first_block && (TERM.is_match(words) || is_keyword())).then_some(label)
}

pub fn word_count(document: &Document, units: Range<usize>) -> usize {
    units.map(|unit| text::word_count(document.unit_text(unit))).sum()
}

pub fn text(document: &Document, units: Range<usize>) -> &str {
    &document.page.text[document.units[units.start].span.start..document.units[units.end - 1].span.end]
}

pub fn describe(document: &Document, units: Range<usize>, features: &mut Features) {
    let sizes: Vec<(Role, usize)> =
        units.clone().map(|unit| (Role::of(document, unit), document.units[unit].span.len())).collect();
    let bytes: usize = sizes.iter().map(|(_, bytes)| bytes).sum();
    let share =
        |role: Role| sizes.iter().filter(|size| size.0 == role).map(|size| size.1).sum::<usize>() as f32 / bytes as f32;
    let text = text(document, units.clone());
    let words: Vec<&str> = text.split_whitespace().collect();
    let share_of_words =
        |holds: fn(&str) -> bool| words.iter().filter(|word| holds(word)).count() as f32 / words.len().max(1) as f32;
    features.add([
        ("length", (text::word_count(text) as f32).ln_1p()),
        ("sentence_length", (text::word_count(text) as f32 / units.len() as f32).ln_1p()),
        ("statements", share(Role::Statement)),
        ("questions", share(Role::Question)),
        ("lead_ins", share(Role::LeadIn)),
        ("labels", share(Role::Label)),
        ("items", share(Role::Item)),
        ("rows", share(Role::Row)),
        ("code", share(Role::Code)),
        ("figures", share_of_words(|word| word.contains(char::is_numeric))),
        ("capitals", share_of_words(|word| word.starts_with(char::is_uppercase))),
        ("symbols", share_of_words(|word| !word.contains(char::is_alphabetic))),
    ]);
    features.flag([
        ("exclaims", text.contains("! ") || text.contains("!\n") || text.ends_with('!')),
        ("quotes_someone", text.contains(['"', '“'])),
        ("is_cut_off", text.ends_with('…') || text.ends_with("...")),
    ]);
}

/// Words that may mark a text as an answer, as chatter or as an advert, alone and for this kind of question.
pub fn cues(text: &str, kinds: Kinds) -> Vec<String> {
    let words: Vec<String> = terms::words(text).take(CUE_WORDS).map(terms::folded).collect();
    let mut cues: Vec<String> = words.iter().take(1).map(|first| format!("^{first}")).collect();
    cues.extend(words.get(..2).map(|pair| format!("^{}", pair.join(" "))));
    cues.extend(text.chars().filter(|c| "$€£%(:;".contains(*c)).map(String::from));
    cues.extend(words);
    let crossed: Vec<String> =
        kinds.likeliest().iter().flat_map(|kind| cues.iter().map(move |cue| format!("{kind} {cue}"))).collect();
    [cues, crossed].concat()
}

#[cfg(test)]
mod tests {
    use super::{Role::*, *};
    use crate::rank::samples::found;

    #[test]
    fn units_are_told_apart_by_their_part_on_the_page() {
        let page = "## Options\n\n--soft\n\nIt keeps the files. Why? Run this:\n\n```\nreset\n```\n\n- One\n\n## Next\n\nLast.";
        let found = found(&[page]);
        let document = &found[0].document;
        let roles: Vec<Role> = (0..document.units.len()).map(|unit| Role::of(document, unit)).collect();
        assert_eq!(roles, [Label, Statement, Question, LeadIn, Code, Item, Statement]);
        assert_eq!((label_above(document, 3), label_above(document, 6)), (Some(0), None));
        assert_eq!(heading_above(document, 6).map(|block| document.block_text(block)), Some("Next"));
        assert_eq!(heading_above(document, 1), None);
        assert_eq!((term_above(document, 1), term_above(document, 5)), (Some(0), None));
    }
}
