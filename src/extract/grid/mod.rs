//! Cells to tables, for sheets, CSV and the tables of documents. Every cell stays under its own header.

mod row;

use std::{collections::BTreeMap, mem, ops::Range};

use super::ExtractError;
use crate::{
    domain::{BlockKind, Page, Place},
    text,
};
use row::{Row, begins_table};

const MAX_ROWS: usize = 2_000_000;
const MAX_COLUMNS: usize = 16_384;
/// In a whole file, with the empty cells to the left of filled ones.
const MAX_CELLS: usize = 10_000_000;
const MAX_TEXT_MB: usize = 100;
/// A cell that spans rows is repeated in each, unless it is prose.
const MAX_REPEATED_BYTES: usize = 200;
const MAX_HEADER_ROWS: usize = 3;
const SAMPLE_ROWS: usize = 50;

/// Empty again after each writing, but its limits count on.
#[derive(Default)]
pub struct Grid {
    rows: BTreeMap<usize, Row>,
    merges: Vec<(Range<usize>, Range<usize>)>,
    cells: usize,
    bytes: usize,
}

impl Grid {
    /// Rows and columns count from 0.
    pub fn put(&mut self, index: usize, column: usize, words: &str) -> Result<(), ExtractError> {
        let mut words = text::one_line(words);
        if words.is_empty() {
            return Ok(());
        }
        if words.contains(Page::CELL_GAP) {
            words = words.replace(Page::CELL_GAP, " / ");
        }
        if index >= MAX_ROWS || column >= MAX_COLUMNS {
            return Err(ExtractError::TooLarge(format!("{MAX_ROWS} rows or {MAX_COLUMNS} columns")));
        }
        let cells = &mut self.rows.entry(index).or_insert_with(|| Row { index, ..Row::default() }).cells;
        let (added, bytes) = ((column + 1).saturating_sub(cells.len()), words.len());
        cells.resize(cells.len() + added, String::new());
        cells[column] = words;
        self.spend(added.max(1), bytes)
    }

    pub fn merge(&mut self, rows: Range<usize>, columns: Range<usize>) {
        if !rows.is_empty() && !columns.is_empty() && (rows.len() > 1 || columns.len() > 1) {
            self.merges.push((rows, columns.start..columns.end.min(MAX_COLUMNS)));
        }
    }

    fn spend(&mut self, cells: usize, bytes: usize) -> Result<(), ExtractError> {
        (self.cells, self.bytes) = (self.cells + cells, self.bytes + bytes);
        if self.cells > MAX_CELLS || self.bytes > MAX_TEXT_MB << 20 {
            return Err(ExtractError::TooLarge(format!("{MAX_CELLS} cells or {MAX_TEXT_MB} MB of text in them")));
        }
        Ok(())
    }

    fn take_rows(&mut self) -> Result<Vec<Row>, ExtractError> {
        for (rows, columns) in mem::take(&mut self.merges) {
            let Some(top) = self.rows.get_mut(&rows.start) else { continue };
            let words = top.cell(columns.start).to_owned();
            if columns.len() > 1 && !words.is_empty() {
                top.spans.push(columns.clone());
                self.spend(columns.len(), 0)?;
            }
            if (1..=MAX_REPEATED_BYTES).contains(&words.len()) {
                let below: Vec<usize> = self.rows.range(rows).skip(1).map(|(index, _)| *index).collect();
                below.into_iter().try_for_each(|index| self.put(index, columns.start, &words))?;
            }
        }
        Ok(mem::take(&mut self.rows).into_values().collect())
    }

    pub fn write_named_sheet(&mut self, page: &mut Page, name: &str, is_hidden: bool) -> Result<(), ExtractError> {
        if !self.rows.is_empty() {
            let name = text::shortened(name, 100) + if is_hidden { " (hidden)" } else { "" };
            page.begin(Place::Part(format!("sheet {name}")));
            page.push(BlockKind::Heading(2), &name, None);
        }
        self.write_sheet(page)
    }

    /// A sheet may hold several tables, with titles above them.
    pub fn write_sheet(&mut self, page: &mut Page) -> Result<(), ExtractError> {
        let mut rows = self.take_rows()?;
        for at in 1..rows.len().min(SAMPLE_ROWS) {
            let (above, rest) = rows.split_at_mut(at);
            if rest.get(1).is_some_and(|first| rest[0].labels(first) && !first.labels(first)) {
                above[at - 1].infer_spans(&rest[0]);
            }
        }
        let ends = (1..rows.len()).filter(|&at| begins_table(&rows[at - 1], &rows[at..])).chain([rows.len()]);
        let mut start = 0;
        for end in ends {
            let rows = &rows[mem::replace(&mut start, end)..end];
            let widest = rows.iter().take(SAMPLE_ROWS).map(Row::filled).max().unwrap_or(0);
            // Titles and notes above the table fill fewer cells than its header does.
            let is_header = |row: &Row| {
                let covered = row.filled() + row.spans.iter().map(|span| span.len() - 1).sum::<usize>();
                row.filled() > 1 && 3 * covered >= 2 * widest && !row.cell(0).starts_with("# ")
            };
            let (above, table) = rows.split_at(rows.iter().position(is_header).unwrap_or(rows.len()));
            for row in above {
                page.begin(row.place());
                page.push(BlockKind::Paragraph, &text::one_line(&row.cells.join(" ")), None);
            }
            write(page, table, true, true);
        }
        Ok(())
    }

    /// Few people mark a table's header in a document, so a first row of labels is taken for one.
    pub fn write_table(&mut self, page: &mut Page, has_marked_header: bool) -> Result<(), ExtractError> {
        let rows = self.take_rows()?;
        let is_title = |row: &&Row| row.filled() == 1 && !row.cell(0).is_empty();
        let (titles, table) = rows.split_at(rows.iter().take_while(is_title).count());
        titles.iter().for_each(|row| page.push(BlockKind::Paragraph, row.cell(0), None));
        let has_header =
            table.len() > 1 && (has_marked_header || table[0].labels(&table[1]) || table[0].groups(&table[1..]));
        write(page, table, has_header, false);
        Ok(())
    }
}

fn write(page: &mut Page, table: &[Row], has_header: bool, names_rows: bool) {
    let Some((first, mut body)) = table.split_first() else { return };
    let mut top = first.clone();
    for _ in 1..MAX_HEADER_ROWS {
        if has_header && top.groups(body) {
            (top, body) = (top.stacked_on(&body[0]), &body[1..]);
        }
    }
    let mut is_used = vec![false; table.iter().map(|row| row.cells.len()).max().unwrap_or(0)];
    let cells = table.iter().flat_map(|row| row.cells.iter().enumerate());
    cells.for_each(|(column, cell)| is_used[column] |= !cell.is_empty());
    let mut push = |kind, row: &Row, width: usize| {
        let cells: Vec<&str> = (0..width).filter(|column| is_used[*column]).map(|column| row.cell(column)).collect();
        if names_rows {
            page.begin(row.place());
        }
        page.push(kind, &cells.join(Page::CELL_GAP), None);
    };
    push(if has_header { BlockKind::TableHeader } else { BlockKind::Row }, &top, is_used.len());
    for row in body.iter().filter(|row| !has_header || row.cells != first.cells) {
        push(BlockKind::Row, row, row.cells.len());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grid(rows: &[&str]) -> Grid {
        let mut grid = Grid::default();
        for (index, row) in rows.iter().enumerate() {
            row.split(',').enumerate().for_each(|(column, cell)| grid.put(index, column, cell).unwrap());
        }
        grid
    }

    fn table(mut grid: Grid) -> String {
        let mut page = Page::default();
        grid.write_table(&mut page, false).unwrap();
        page.text
    }

    #[test]
    fn years_make_a_header_but_one_fact_does_not() {
        assert!(table(grid(&["Port,2023,2024", "Tarn,12,15"])).contains("---"));
        assert!(!table(grid(&["Founded,1911", "Staff,40"])).contains("---"));
    }

    #[test]
    fn a_header_of_two_rows_becomes_one() {
        let mut grid = grid(&["Port,2024,", ",In,Out", "Tarn,1,2"]);
        grid.merge(0..1, 1..3);
        grid.merge(0..2, 0..1);
        assert_eq!(table(grid), "| Port | 2024 In | 2024 Out |\n|---|---|---|\n| Tarn | 1 | 2 |");
    }

    #[test]
    fn groups_of_columns_are_known_without_merged_cells() {
        let mut page = Page::default();
        grid(&[",2023,,2024,", "Port,In,Out,In,Out", "Tarn,1,2,3,4"]).write_sheet(&mut page).unwrap();
        assert!(page.text.starts_with("| Port | 2023 In | 2023 Out | 2024 In | 2024 Out |"), "{}", page.text);
    }
}
