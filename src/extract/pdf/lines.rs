//! Joins a sheet's spans into lines, in reading order.
//! Typesetters draw text in the order in which it is read, so that order is kept. The exception is
//! columns that were drawn a row at a time, which are taken apart.

use pdf_oxide::layout::TextSpan;
use unicode_normalization::UnicodeNormalization;

use crate::text;

/// Gaps, in ems, that part words and that part cells or columns.
const WORD_GAP: f32 = 0.12;
const CELL_GAP: f32 = 0.85;
const LEAST_COLUMN_LINES: usize = 4;
const LEAST_COLUMN_WORDS: usize = 5;

#[derive(Clone)]
pub struct Line {
    pub cells: Vec<Cell>,
    /// The baseline's height above the foot of the sheet.
    pub y: f32,
    pub size: f32,
    pub is_bold: bool,
}

#[derive(Clone)]
pub struct Cell {
    pub text: String,
    pub left: f32,
    pub right: f32,
}

pub fn of(mut spans: Vec<TextSpan>) -> Vec<Line> {
    spans.sort_by_key(|span| span.sequence);
    let mut lines: Vec<Line> = Vec::new();
    for span in spans.iter().filter(|span| !span.text.trim().is_empty()) {
        let cell = Cell { text: spelled_out(&span.text), left: span.bbox.x, right: span.bbox.x + span.bbox.width };
        let line =
            Line { cells: vec![cell], y: span.bbox.y, size: span.font_size, is_bold: span.font_weight.is_bold() };
        match lines.last_mut() {
            Some(open) if (open.y - line.y).abs() < 0.6 * open.size.max(line.size) => open.extend(line),
            _ => lines.push(line),
        }
    }
    lines.iter_mut().flat_map(|line| &mut line.cells).for_each(|cell| cell.text = text::one_line(&cell.text));
    lines.chunk_by(|a, b| a.cells.len() > 1 && b.cells.len() > 1).flat_map(by_column).collect()
}

fn spelled_out(text: &str) -> String {
    let is_ligature = |c: char| ('\u{fb00}'..='\u{fb06}').contains(&c);
    if text.contains(is_ligature) { text.nfkc().collect() } else { text.to_owned() }
}

impl Line {
    fn extend(&mut self, mut next: Line) {
        let (Some(open), Some(cell)) = (self.cells.last_mut(), next.cells.pop()) else { return };
        let gap = (cell.left - open.right).max(open.left - cell.right) / self.size.max(next.size);
        // A small raised number is a footnote mark or a power, and must not lengthen the number before it.
        let is_raised = next.size < 0.85 * self.size && next.y > self.y + 0.15 * self.size;
        if next.size > self.size && open.text.len() < 4 {
            (self.y, self.size) = (next.y, next.size);
        }
        self.is_bold &= next.is_bold;
        if gap > CELL_GAP {
            return self.cells.push(cell);
        }
        if gap > WORD_GAP {
            open.text.push(' ');
        }
        open.text.extend(cell.text.chars().map(|c| if is_raised { text::raised(c) } else { c }));
        open.right = open.right.max(cell.right);
    }
}

/// Rows of cells that are all running text are columns, not a table.
fn by_column(rows: &[Line]) -> Vec<Line> {
    // One line with a wide gap is only loosely set.
    if let [row @ Line { cells, .. }] = rows
        && let [first, .., last] = &cells[..]
    {
        let text = cells.iter().map(|cell| cell.text.as_str()).collect::<Vec<_>>().join(" ");
        return vec![Line { cells: vec![Cell { text, left: first.left, right: last.right }], ..row.clone() }];
    }
    let cells = || rows.iter().flat_map(|row| &row.cells);
    let wordy = cells().filter(|cell| text::word_count(&cell.text) >= LEAST_COLUMN_WORDS).count();
    if rows.len() < LEAST_COLUMN_LINES || wordy * 10 < cells().count() * 7 {
        return rows.to_vec();
    }
    let columns = rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
    let column = |index: usize| {
        rows.iter().filter_map(move |row| {
            Some(Line { cells: vec![row.cells.get(index)?.clone()], y: row.y, size: row.size, is_bold: row.is_bold })
        })
    };
    if columns > 4 { rows.to_vec() } else { (0..columns).flat_map(column).collect() }
}
