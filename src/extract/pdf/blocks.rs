//! Joins a PDF's lines into headings, paragraphs and tables, and mends words and sentences that were split
//! at the end of a line, a column or a sheet.

use std::collections::HashSet;

use super::{
    lines::{self, BULLETS, Line, Role},
    tables,
};
use crate::{
    domain::{BlockKind, Page},
    text::{is_unspaced, sentences::is_terminator},
};

const MAX_HEADING_BYTES: usize = 160;
/// Between baselines, in ems: up to the first is a paragraph's, and up to the second may be.
const CLOSE_LEADING: f32 = 1.6;
const WIDE_LEADING: f32 = 2.5;
const LEAST_FULL_LINE_EMS: f32 = 12.0;

struct Block {
    kind: BlockKind,
    words: String,
    sheet: usize,
}

/// A paragraph that stops in the middle of a sentence.
struct Unfinished {
    block: usize,
    last: Line,
}

struct Writer {
    body_size: f32,
    compounds: HashSet<String>,
    /// Korean breaks lines inside words, which can be told only if the file keeps the spaces at the others.
    keeps_final_spaces: bool,
    blocks: Vec<Block>,
    unfinished: Option<Unfinished>,
}

/// `recognised` has paragraphs with the indices of their sheets, in order.
pub fn page(sheets: &[Vec<Line>], recognised: &[(usize, String)]) -> Page {
    let mut writer = Writer::for_lines(sheets);
    let mut recognised = recognised.iter().peekable();
    for (sheet, lines) in sheets.iter().enumerate() {
        let mut done = 0;
        for table in tables::find(lines) {
            writer.prose(&lines[done..table.start], sheet);
            done = table.end;
            let rows = tables::rows(&lines[table]).into_iter();
            writer.blocks.extend(rows.map(|(kind, cells)| Block { kind, words: cells.join(Page::CELL_GAP), sheet }));
        }
        writer.prose(&lines[done..], sheet);
        while let Some((_, words)) = recognised.next_if(|(index, _)| *index == sheet) {
            writer.blocks.push(Block { kind: BlockKind::Paragraph, words: words.clone(), sheet });
        }
    }
    let mut page = Page::default();
    for block in writer.blocks {
        page.push(block.kind, &block.words, Some(block.sheet as u32 + 1));
    }
    page
}

impl Writer {
    fn for_lines(sheets: &[Vec<Line>]) -> Self {
        let lines = || sheets.iter().flatten();
        let cells = lines().flat_map(|line| &line.cells);
        let words = cells.flat_map(|cell| cell.text.split(|c: char| !c.is_alphanumeric() && c != '-'));
        let korean = || lines().filter(|line| words_of(line).ends_with(is_hangul));
        Self {
            body_size: lines::commonest_size(lines().map(|line| (line.size, line.text("").len()))),
            compounds: words.filter(|word| word.trim_end_matches('-').contains('-')).map(str::to_lowercase).collect(),
            keeps_final_spaces: korean().filter(|line| line.ends_in_space).count() * 5 > korean().count(),
            blocks: Vec::new(),
            unfinished: None,
        }
    }

    fn prose(&mut self, lines: &[Line], sheet: usize) {
        let lines: Vec<Line> = lines.iter().map(|line| line.as_one_cell(" ")).collect();
        let mut start = 0;
        for end in 1..=lines.len() {
            let is_full = is_full(&lines, end - 1);
            if !lines.get(end).is_some_and(|below| belong_together(&lines[end - 1], below, is_full)) {
                self.group(&lines[start..end], sheet, is_full);
                start = end;
            }
        }
    }

    fn group(&mut self, group: &[Line], sheet: usize, ends_full: bool) {
        let (first, last) = (&group[0], &group[group.len() - 1]);
        let mut words = words_of(first).to_owned();
        group.windows(2).for_each(|pair| self.append(&mut words, &pair[0], words_of(&pair[1])));
        let stands_out = first.size > 1.15 * self.body_size || group.iter().all(|line| line.is_bold);
        let kind = match words.strip_prefix(BULLETS) {
            Some(item) => {
                words = item.trim().to_owned();
                BlockKind::Item { depth: 0, number: None }
            }
            None if stands_out && words.len() < MAX_HEADING_BYTES && !words.ends_with('.') => {
                BlockKind::Heading(if first.size > 1.3 * self.body_size { 1 } else { 2 })
            }
            None => BlockKind::Paragraph,
        };
        let is_body = (first.size - self.body_size).abs() < 0.07 * self.body_size + 0.3 && first.role != Role::Apart;
        if is_body && kind == BlockKind::Paragraph && first.role == Role::Running {
            words = self.finish_sentence(words, first, sheet);
        }
        if words.is_empty() {
            return;
        }
        if is_body && !matches!(kind, BlockKind::Heading(_)) && !has_ended(&words) && ends_full {
            self.unfinished = Some(Unfinished { block: self.blocks.len(), last: last.clone() });
        } else if first.role == Role::Opening && matches!(kind, BlockKind::Heading(_)) {
            self.unfinished = None;
        }
        self.blocks.push(Block { kind, words, sheet });
    }

    /// Gives the end of a sentence back to the paragraph in which it began, past any notes, heads and figures
    /// between, and returns the rest. So a sentence is cited by the page on which it begins.
    fn finish_sentence(&mut self, words: String, first: &Line, sheet: usize) -> String {
        let Some(Unfinished { block, last }) = self.unfinished.take() else { return words };
        let sheets_on = sheet - self.blocks[block].sheet;
        let is_after_break = sheets_on == 1 || (sheets_on == 0 && first.y > last.y);
        // Only a comma or a word in lower case at the end shows that a name or a figure carries the sentence on.
        let last_word = words_of(&last).rsplit(' ').next().unwrap_or_default();
        let is_next = self.blocks[block + 1..].iter().take(4).all(|between| between.words.len() < MAX_HEADING_BYTES);
        let dangles =
            is_next && (last_word.ends_with(',') || last_word.chars().all(char::is_lowercase)) && !is_caption(&words);
        if !is_after_break || !(words.starts_with(|c: char| c.is_alphabetic() && !c.is_uppercase()) || dangles) {
            self.unfinished = Some(Unfinished { block, last }).filter(|_| is_after_break && is_caption(&words));
            return words;
        }
        let (end, rest) = words.split_at(end_of_first_sentence(&words));
        let mut begun = std::mem::take(&mut self.blocks[block].words);
        self.append(&mut begun, &last, end);
        self.blocks[block].words = begun;
        rest.trim_start().to_owned()
    }

    /// A hyphen at a line's end stays only if the document writes that compound elsewhere.
    fn append(&self, text: &mut String, above: &Line, next: &str) {
        let is_in_word = self.keeps_final_spaces
            && !above.ends_in_space
            && text.ends_with(is_hangul)
            && above.right() - above.left() > LEAST_FULL_LINE_EMS * above.size;
        if let Some(stem) = text.strip_suffix('-').filter(|stem| stem.ends_with(char::is_alphabetic)) {
            let before = stem.rsplit(|c: char| !c.is_alphanumeric() && c != '-').next().unwrap_or_default();
            let after = next.split(|c: char| !c.is_alphanumeric() && c != '-').next().unwrap_or_default();
            let is_compound =
                after.contains('-') || self.compounds.contains(&format!("{before}-{after}").to_lowercase());
            if next.starts_with(char::is_lowercase) && !is_compound {
                text.pop();
            }
        } else if text.ends_with('\u{ad}') {
            text.pop();
        } else if !(next.starts_with(is_unspaced) || (is_in_word && next.starts_with(is_hangul))) {
            text.push(' ');
        }
        text.push_str(next);
    }
}

fn words_of(line: &Line) -> &str {
    line.cells.last().map_or("", |cell| &cell.text)
}

fn is_hangul(c: char) -> bool {
    ('가'..='힣').contains(&c)
}

/// Such as "Table 2: " or "Fig. 3. ".
fn is_caption(words: &str) -> bool {
    words.split(' ').nth(1).is_some_and(|it| it.starts_with(char::is_numeric) && it.ends_with([':', '.']))
}

fn has_ended(words: &str) -> bool {
    let unmarked = words.strip_suffix(']').and_then(|rest| rest.rsplit_once('[')).map_or(words, |(before, _)| before);
    unmarked.trim_end_matches(['”', '"', '’', ')']).ends_with(is_terminator)
}

fn end_of_first_sentence(words: &str) -> usize {
    let opens_sentence = |rest: &str| {
        rest.starts_with(is_unspaced)
            || rest.strip_prefix(' ').is_some_and(|it| it.starts_with(|c: char| c.is_alphabetic() && !c.is_lowercase()))
    };
    let mut ends = words.match_indices(is_terminator).map(|(at, stop)| at + stop.len());
    ends.find(|&end| opens_sentence(&words[end..])).unwrap_or(words.len())
}

/// Whether a line is about as long as the longest near it, so that it was broken for want of room.
fn is_full(lines: &[Line], index: usize) -> bool {
    let (line, width) = (&lines[index], |line: &Line| line.right() - line.left());
    let near = lines[index.saturating_sub(2)..lines.len().min(index + 3)].iter();
    let alike = near.filter(|other| (other.size - line.size).abs() < 0.05 * line.size && other.role != Role::Apart);
    width(line) > (0.8 * alike.map(width).fold(0.0, f32::max)).max(LEAST_FULL_LINE_EMS * line.size)
}

fn belong_together(above: &Line, below: &Line, is_full: bool) -> bool {
    if above.role == Role::Apart || below.role != Role::Running {
        return false;
    }
    let drop = (above.y - below.y) / above.size.max(1.0);
    let (has_ended, next) = (has_ended(words_of(above)), words_of(below));
    let is_alike = (above.size - below.size).abs() < 0.1 * above.size;
    // A sentence may run on into the next column.
    let runs_on = !has_ended && next.starts_with(char::is_lowercase);
    let indent = if below.is_right_to_left() { above.right() - below.right() } else { below.left() - above.left() };
    let starts_anew =
        next.starts_with(BULLETS) || above.is_bold != below.is_bold || (has_ended && indent > 0.8 * below.size);
    let is_wrapped = is_full && !has_ended && !next.starts_with(char::is_uppercase);
    let leading = if is_wrapped { WIDE_LEADING } else { CLOSE_LEADING };
    is_alike && (runs_on || ((0.0..leading).contains(&drop) && !starts_anew))
}
