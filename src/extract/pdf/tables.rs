//! Finds tables among a sheet's lines, and puts each cell under its header.

use std::ops::Range;

use super::{
    direction,
    lines::{Cell, Line, Role},
};
use crate::{domain::BlockKind, text};

/// Lines of a single cell, such as those of a wrapped header, that may come in a row.
const MAX_LONE_LINES: usize = 12;
const MAX_COLUMNS: usize = 64;
/// A short header that spans columns is repeated over each.
const MAX_SPANNING_WORDS: usize = 3;
/// In ems.
const MAX_ROW_GAP: f32 = 3.5;

/// The lines of each table, in order.
pub fn find(lines: &[Line]) -> Vec<Range<usize>> {
    let (mut tables, mut next) = (Vec::<Range<usize>>::new(), 0);
    while let Some(first) = (next..lines.len()).find(|&index| lines[index].cells.len() > 1) {
        let (mut extent, mut end) = (Extent::of(&lines[first]), first + 1);
        for (index, line) in lines.iter().enumerate().skip(end) {
            if index > end + MAX_LONE_LINES || !extent.admits(line) {
                break;
            }
            // A lone line below the last row may be a caption, but one beside it is a cell.
            if line.cells.len() > 1 || (index == end && line.y > extent.bottom - 0.3 * line.size) {
                end = index + 1;
            }
            extent.add(line);
        }
        next = end;
        if !is_prose(&lines[first..end]) {
            let floor = tables.last().map_or(0, |table| table.end).max(first.saturating_sub(MAX_LONE_LINES));
            tables.push(start_of_header(lines, floor..first, &extent)..end);
        }
    }
    tables
}

/// A header whose cells wrap is drawn cell by cell, so it shows in going back up the sheet.
fn start_of_header(lines: &[Line], before: Range<usize>, extent: &Extent) -> usize {
    let (mut start, mut highest) = (before.end, lines[before.end].y);
    for index in before.rev().take_while(|&index| extent.admits(&lines[index])) {
        if lines[index].y < highest + 0.3 * extent.size {
            start = index;
        }
        highest = highest.max(lines[index].y);
    }
    start
}

struct Extent {
    left: f32,
    right: f32,
    top: f32,
    bottom: f32,
    size: f32,
}

impl Extent {
    fn of(line: &Line) -> Self {
        Self { left: line.left(), right: line.right(), top: line.y, bottom: line.y, size: line.size }
    }

    fn add(&mut self, line: &Line) {
        (self.left, self.right) = (self.left.min(line.left()), self.right.max(line.right()));
        (self.top, self.bottom) = (self.top.max(line.y), self.bottom.min(line.y));
    }

    fn admits(&self, line: &Line) -> bool {
        let reach = MAX_ROW_GAP * self.size;
        let is_cell = line.right() - line.left() < 0.5 * (self.right - self.left)
            && (line.size - self.size).abs() < 0.1 * self.size
            && line.role == Role::Running;
        (self.bottom - reach..self.top + reach).contains(&line.y) && (line.cells.len() > 1 || is_cell)
    }
}

/// One line with a wide gap is only loosely set, and so are a few whose gaps are narrow and out of line.
fn is_prose(lines: &[Line]) -> bool {
    let rows: Vec<&Line> = lines.iter().filter(|line| line.cells.len() > 1).collect();
    let is_loose = |row: &&Line| row.cells.windows(2).all(|pair| pair[1].left - pair[0].right < 3.0 * row.size);
    let is_ragged = |pair: &[&Line]| (pair[0].cells[1].left - pair[1].cells[1].left).abs() > 0.2 * pair[0].size;
    let cells = || rows.iter().flat_map(|row| &row.cells);
    let wordy = cells().filter(|cell| cell.text.contains(char::is_alphabetic)).count();
    rows.len() < 2
        || ((rows.len() < 4
            || (rows.len() < 8 && rows.windows(2).all(|pair| pair[0].cells.len() != pair[1].cells.len())))
            && rows.iter().all(is_loose)
            && rows.windows(2).all(is_ragged)
            && wordy * 10 > cells().count() * 7)
}

/// A cell, measured from the side on which its table's rows begin.
struct Entry<'l> {
    text: &'l str,
    span: Range<f32>,
    line: &'l Line,
    opens_line: bool,
}

fn entries(lines: &[Line]) -> Vec<Entry<'_>> {
    let texts = lines.iter().flat_map(|line| &line.cells).map(|cell| cell.text.as_str());
    let is_backward = direction::is_mostly_right_to_left(texts);
    let mut entries = Vec::new();
    for line in lines {
        let mut cells: Vec<&Cell> = Vec::new();
        for cell in &line.cells {
            let is_crowded = !cell.parts.is_empty() && cell.parts.iter().all(|it| text::word_count(&it.text) <= 2);
            cells.extend(if is_crowded { &cell.parts[..] } else { std::slice::from_ref(cell) });
        }
        if is_backward {
            cells.reverse();
        }
        entries.extend(cells.into_iter().enumerate().map(|(place, cell)| {
            let span = if is_backward { -cell.right..-cell.left } else { cell.left..cell.right };
            Entry { text: &cell.text, span, line, opens_line: place == 0 }
        }));
    }
    entries
}

fn overlapped(columns: &[Range<f32>], span: &Range<f32>) -> Range<usize> {
    let first = columns.partition_point(|column| column.end <= span.start);
    first..columns.partition_point(|column| column.start < span.end).max(first)
}

/// The fullest lines mark the columns out, so that a cell which spans several neither merges them nor adds one.
fn columns(entries: &[Entry], header_y: f32) -> Vec<Range<f32>> {
    let is_header = |entry: &&Entry| entry.line.y > header_y - 0.3 * entry.line.size;
    let header: Vec<&Entry> = entries.iter().filter(is_header).take(MAX_COLUMNS).collect();
    let mut lines: Vec<&[Entry]> = entries.chunk_by(|_, next| !next.opens_line).collect();
    let width = |line: &[Entry]| line.iter().map(|entry| entry.span.end - entry.span.start).sum::<f32>();
    lines.sort_by(|a, b| b.len().cmp(&a.len()).then(width(a).total_cmp(&width(b))));
    let mut columns: Vec<Range<f32>> = Vec::new();
    for line in lines {
        let is_used = |column: &Range<f32>| line.iter().any(|entry| overlap(&entry.span, column));
        for Entry { span, .. } in line.iter().take(MAX_COLUMNS) {
            let found = overlapped(&columns, span);
            if let [column] = &mut columns[found.clone()] {
                *column = column.start.min(span.start)..column.end.max(span.end);
            } else if found.is_empty() && columns.len() < MAX_COLUMNS {
                // A cell beside an unused column is only aligned otherwise, unless it has a header of its own.
                let mut beside = columns[found.start.saturating_sub(1)..columns.len().min(found.start + 1)].iter();
                let is_own = |head: &&Entry| overlap(&head.span, span) && overlapped(&columns, &head.span).is_empty();
                let is_headed = !is_header(&&line[0]) && header.iter().any(is_own);
                let is_outside = found.start == 0 || found.start == columns.len();
                if beside.all(is_used) || is_headed || (is_outside && line.len() < columns.len()) {
                    columns.insert(found.start, span.clone());
                }
            }
        }
    }
    columns
}

fn overlap(a: &Range<f32>, b: &Range<f32>) -> bool {
    a.start < b.end && b.start < a.end
}

fn columns_of(entry: &Entry, columns: &[Range<f32>], first_free: usize) -> Range<usize> {
    let found = overlapped(columns, &entry.span);
    if !found.is_empty() {
        return found;
    }
    let distance = |&index: &usize| (columns[index].start - entry.span.end).max(entry.span.start - columns[index].end);
    let nearest = (first_free..columns.len()).min_by(|a, b| distance(a).total_cmp(&distance(b)));
    let nearest = nearest.unwrap_or(columns.len() - 1);
    nearest..nearest + 1
}

/// Each row's kind and cells.
pub fn rows(lines: &[Line]) -> Vec<(BlockKind, Vec<String>)> {
    let entries = entries(lines);
    let columns = columns(&entries, lines.iter().map(|line| line.y).fold(f32::MIN, f32::max));
    let is_figure = |text: &str| text.starts_with(char::is_numeric);
    // Each cell is its text and the baseline of its first line.
    let mut rows: Vec<Vec<(String, f32)>> = Vec::new();
    let (mut last_column, mut bottom) = (0, f32::MAX);
    for entry in &entries {
        let Line { y, size, .. } = *entry.line;
        let mut found = columns_of(entry, &columns, if entry.opens_line { 0 } else { last_column + 1 });
        let drop = (bottom - y) / size;
        let wraps = found.start >= last_column && entry.line.cells.len() == 1 && drop < 1.5 && !is_figure(entry.text);
        if rows.is_empty() || (entry.opens_line && drop > 0.3 && found.start <= last_column && !wraps) {
            // A cell that is centred between two rows belongs to both.
            let level = rows.last().filter(|_| rows.len() > 1).map_or(f32::MIN, |row| row[found.start].1);
            let shared = |column: usize| {
                let above = rows.last().map(|row| &row[column]);
                let is_shared = |cell: &&(String, f32)| column < found.start && cell.1 < level - 0.25 * size;
                above.filter(is_shared).cloned().unwrap_or_default()
            };
            rows.push((0..columns.len()).map(shared).collect());
        }
        if rows.len() > 1 || text::word_count(entry.text) > MAX_SPANNING_WORDS {
            found.end = found.start + 1;
        }
        (last_column, bottom) = (found.end - 1, bottom.min(y));
        for cell in rows.last_mut().into_iter().flat_map(|row| &mut row[found.clone()]) {
            match cell.0.is_empty() {
                true => *cell = (entry.text.to_owned(), y),
                false => cell.0.extend([" ", entry.text]),
            }
        }
    }
    let row = |(index, row): (usize, Vec<(String, f32)>)| {
        let is_header = index == 0 && (lines[0].is_bold || !row.iter().any(|cell| is_figure(&cell.0)));
        (if is_header { BlockKind::TableHeader } else { BlockKind::Row }, row.into_iter().map(|cell| cell.0).collect())
    };
    rows.into_iter().enumerate().map(row).collect()
}
