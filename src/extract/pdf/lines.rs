//! Joins a sheet's glyphs into lines, in reading order.
//! Typesetters draw text in the order in which it is read, so that order is kept. The exception is
//! columns that were drawn a row at a time, which are taken apart.

use std::{collections::HashMap, sync::LazyLock};

use regex::Regex;

use super::{
    cells::{self, Inked, Setting},
    direction,
    forms::{self, Field},
    glyphs::Glyph,
};
use crate::text;

/// Gaps, in ems, that part cells or columns, and that part the cells of a crowded table.
const CELL_GAP: f32 = 0.85;
const TIGHT_CELL_GAP: f32 = 0.45;
const LEAST_COLUMN_LINES: usize = 4;
const LEAST_COLUMN_WORDS: usize = 5;
pub const BULLETS: [char; 4] = ['•', '●', '◦', '▪'];

static SECTION_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^([0-9]{1,2}|[A-Z]|[IVX]+)(\.[0-9]{1,2})*\.?$").expect("a valid pattern"));
static ITEM_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(\(?([0-9]{1,3}|[a-z]|[ivx]+)[.)]|\[[0-9]+\])$").expect("a valid pattern"));

#[derive(Clone, Default)]
pub struct Line {
    /// From left to right, and never none.
    pub cells: Vec<Cell>,
    /// The baseline's height above the foot of the sheet.
    pub y: f32,
    pub size: f32,
    pub is_bold: bool,
    pub is_upright: bool,
    pub ends_in_space: bool,
    pub role: Role,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Role {
    #[default]
    Running,
    /// It begins a block: a numbered heading, an item or a footnote.
    Opening,
    /// It is a block by itself: a running head, or part of a form.
    Apart,
}

#[derive(Clone, Default)]
pub struct Cell {
    pub text: String,
    pub left: f32,
    pub right: f32,
    /// The cells that it would be in a crowded table, if several.
    pub parts: Vec<Cell>,
}

impl Line {
    pub fn left(&self) -> f32 {
        self.cells.first().map_or(0.0, |cell| cell.left)
    }

    pub fn right(&self) -> f32 {
        self.cells.last().map_or(0.0, |cell| cell.right)
    }

    pub fn is_right_to_left(&self) -> bool {
        direction::is_mostly_right_to_left(self.cells.iter().map(|cell| cell.text.as_str()))
    }

    pub fn text(&self, gap: &str) -> String {
        let mut texts: Vec<&str> = self.cells.iter().map(|cell| cell.text.as_str()).collect();
        if texts.len() > 1 && self.is_right_to_left() {
            texts.reverse();
        }
        texts.join(gap)
    }

    pub fn as_one_cell(&self, gap: &str) -> Line {
        let cell = Cell { text: self.text(gap), left: self.left(), right: self.right(), parts: Vec::new() };
        Line { cells: vec![cell], ..*self }
    }

    /// A heading or an item, whose number or bullet stands off from its words.
    fn is_numbered(&self, body_size: f32) -> bool {
        let [number, words] = &self.cells[..] else { return false };
        let stands_out = self.is_bold || self.size > 1.1 * body_size;
        let reach = if stands_out { 3.0 } else { 1.3 };
        let is_heading = SECTION_NUMBER.is_match(&number.text) && words.left - number.right < reach * self.size;
        let is_item = ITEM_NUMBER.is_match(&number.text) && words.left - number.right < 3.0 * self.size;
        ((is_heading || is_item) && words.text.starts_with(|c: char| !c.is_numeric()))
            || number.text.trim_start_matches(BULLETS).is_empty()
    }
}

pub fn of(mut glyphs: Vec<Glyph>, fields: &[Field]) -> Vec<Line> {
    glyphs.retain(|glyph| !glyph.text.is_empty() && !forms::is_blank(glyph, fields));
    let body_size = commonest_size(glyphs.iter().map(|glyph| (glyph.size, 1)));
    let is_right_to_left = direction::is_mostly_right_to_left(glyphs.iter().map(|glyph| glyph.text.as_str()));
    let rows: Vec<_> = rows(glyphs).iter().map(|row| inked(row)).filter(|(row, _)| !row.is_empty()).collect();
    let notes = rows.iter().filter_map(|(row, _)| note_number(row, body_size)).collect();
    let setting = Setting { notes, is_right_to_left };
    let mut lines: Vec<Line> = rows.iter().map(|(row, ends_in_space)| line(row, *ends_in_space, &setting)).collect();
    forms::fill(&mut lines, fields);
    forms::gather_flattened(&mut lines);
    for line in lines.iter_mut().filter(|line| line.is_numbered(body_size)) {
        *line = Line { role: Role::Opening, ..line.as_one_cell(" ") };
    }
    lines.chunk_by(|a, b| a.cells.len() > 1 && b.cells.len() > 1).flat_map(by_column).collect()
}

pub fn commonest_size(amounts: impl Iterator<Item = (f32, usize)>) -> f32 {
    let mut totals: HashMap<u32, usize> = HashMap::new();
    for (size, amount) in amounts {
        *totals.entry(size.round() as u32).or_default() += amount;
    }
    totals.into_iter().max_by_key(|&(size, total)| (total, size)).map_or(10.0, |(size, _)| size as f32)
}

/// Glyphs that were drawn one after another on about the same baseline.
fn rows(glyphs: Vec<Glyph>) -> Vec<Vec<Glyph>> {
    let mut rows: Vec<Vec<Glyph>> = Vec::new();
    let (mut y, mut size, mut angle) = (0.0, 0.0_f32, 0);
    for mut glyph in glyphs {
        // TeX's large brackets, sums and roots hang from a baseline of their own.
        let before = rows.last().and_then(|row| row.last());
        if glyph.text.starts_with(|c| "()[]{}∑∏∫√".contains(c))
            && (0.5 * size..2.0 * size).contains(&(glyph.y - y))
            && before.is_some_and(|before| (glyph.left - before.right).abs() < size)
        {
            glyph.y = y;
        }
        let reach = (0.6 * size.max(glyph.size)).min(size.min(glyph.size));
        let is_on_row = angle == glyph.angle && (glyph.y - y).abs() < reach;
        let is_base = glyph.size > 1.1 * size || (glyph.size > 0.9 * size && (glyph.y - y).abs() < 0.2 * size);
        if !is_on_row || (is_base && !glyph.is_space()) {
            (y, size, angle) = (glyph.y, glyph.size, glyph.angle);
        }
        match rows.last_mut() {
            Some(row) if is_on_row => row.push(glyph),
            _ => rows.push(vec![glyph]),
        }
    }
    rows
}

/// A row from left to right, and whether it ends in a space.
fn inked(row: &[Glyph]) -> (Vec<Inked>, bool) {
    // Whole stretches are sorted, so that two which overlap are not shuffled together.
    let runs_on =
        |a: &Glyph, b: &Glyph| b.left >= a.left && b.left - a.right < 0.2 * a.size && (a.y - b.y).abs() < 0.05 * a.size;
    let mut stretches: Vec<&[Glyph]> = row.chunk_by(runs_on).collect();
    stretches.sort_by(|a, b| a[0].left.total_cmp(&b[0].left));
    // Bold type and shadows are faked by drawing twice.
    let is_copy = |a: &Glyph, b: &Glyph| {
        a.text == b.text && (a.left - b.left).abs() < 0.3 * (a.right - a.left) && (a.y - b.y).abs() < 0.15 * a.size
    };
    stretches.dedup_by(|a, b| a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| is_copy(a, b)));
    let (mut inked, mut follows_space, mut edge) = (Vec::<Inked>::new(), false, f32::MIN);
    for glyph in stretches.into_iter().flatten() {
        let last = inked.last().map(|last| &last.glyph);
        if glyph.is_space() {
            follows_space = true;
        } else if !last.is_some_and(|last| is_copy(last, glyph)) {
            let gap = last.map_or(f32::MAX, |last| (glyph.left - edge) / last.size.max(glyph.size));
            inked.push(Inked { glyph: glyph.clone(), gap, follows_space });
            (follows_space, edge) = (false, edge.max(glyph.right));
        }
    }
    (inked, follows_space)
}

/// A footnote opens with a raised number, or with a plain one in small type.
fn note_number(row: &[Inked], body_size: f32) -> Option<String> {
    cells::opening_mark(row).or_else(|| {
        let digits = row.iter().take_while(|inked| inked.glyph.text.starts_with(|c: char| c.is_ascii_digit()));
        let number: String = digits.map(|inked| inked.glyph.text.as_str()).collect();
        let is_note = !number.is_empty() && row.len() > 10 && row[0].glyph.size < 0.92 * body_size;
        (is_note && row[1..].iter().skip(3).all(|inked| inked.gap < CELL_GAP)).then_some(number)
    })
}

fn line(row: &[Inked], ends_in_space: bool, setting: &Setting) -> Line {
    let cell = |inked: &[Inked]| Cell {
        text: cells::text_of(inked, setting),
        left: inked[0].glyph.left,
        right: inked[inked.len() - 1].glyph.right,
        parts: Vec::new(),
    };
    let with_parts = |inked: &[Inked]| {
        let parts: Vec<_> = inked.chunk_by(|_, next| next.follows_space || next.gap < TIGHT_CELL_GAP).collect();
        let parts = if parts.len() > 1 { parts.into_iter().map(cell).collect() } else { Vec::new() };
        Cell { parts, ..cell(inked) }
    };
    // Small type may be most of a short line, such as "10⁻¹²", but a large initial is not the line's size.
    let mut by_size: Vec<&Glyph> = row.iter().map(|inked| &inked.glyph).collect();
    by_size.sort_by(|a, b| b.size.total_cmp(&a.size));
    let typical = by_size[by_size.len() / 4];
    let mut letters = row.iter().filter(|inked| inked.glyph.text.starts_with(char::is_alphabetic)).peekable();
    Line {
        cells: row.chunk_by(|_, next| next.gap <= CELL_GAP).map(with_parts).collect(),
        y: typical.y,
        size: typical.size,
        is_bold: letters.peek().is_some() && letters.all(|inked| inked.glyph.is_bold),
        is_upright: typical.angle == 0,
        ends_in_space,
        role: if cells::opening_mark(row).is_some() { Role::Opening } else { Role::Running },
    }
}

/// Rows of cells that are all running text are columns, not a table.
fn by_column(rows: &[Line]) -> Vec<Line> {
    let cells = || rows.iter().flat_map(|row| &row.cells);
    let wordy = cells().filter(|cell| text::word_count(&cell.text) >= LEAST_COLUMN_WORDS).count();
    let columns = rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
    if rows.len() < LEAST_COLUMN_LINES || wordy * 10 < cells().count() * 7 || columns > 4 {
        return rows.to_vec();
    }
    let is_backward = direction::is_mostly_right_to_left(cells().map(|cell| cell.text.as_str()));
    let column = |index: usize| {
        let index = if is_backward { columns - 1 - index } else { index };
        rows.iter().filter_map(move |row| Some(Line { cells: vec![row.cells.get(index)?.clone()], ..*row }))
    };
    (0..columns).flat_map(column).collect()
}
