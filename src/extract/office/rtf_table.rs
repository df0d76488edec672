//! RTF's tables have no columns, only the right edge of each cell in each row.

use std::mem;

use crate::{
    domain::Page,
    extract::{ExtractError, grid::Grid},
};

#[derive(Clone, Copy, Default)]
pub struct Shape {
    pub right: i32,
    pub joins_above: bool,
    pub joins_left: bool,
}

/// The middles of the cells in a table's fullest row. Word 97 has such tables too.
pub struct Columns(Vec<i32>);

impl Columns {
    pub fn new(right_edges: impl Iterator<Item = i32>) -> Self {
        Self(right_edges.scan(0, |left, right| Some(mem::replace(left, right).midpoint(right))).collect())
    }

    /// Edges differ a little from row to row, so a cell ends after the last column whose middle it covers.
    pub fn end(&self, start: usize, right: i32, cells_after: usize) -> usize {
        let covered = self.0.partition_point(|middle| *middle < right);
        covered.min(self.0.len().saturating_sub(cells_after)).max(start + 1)
    }
}

#[derive(Default)]
pub struct Table {
    /// They hold for later rows too, until they are given again.
    pub shapes: Vec<Shape>,
    pub next_shape: Shape,
    pub cells: Vec<String>,
    rows: Vec<Vec<(String, Option<Shape>)>>,
    grid: Grid,
}

impl Table {
    pub fn end_shape(&mut self, right: i32) {
        self.shapes.push(Shape { right, ..mem::take(&mut self.next_shape) });
    }

    pub fn end_row(&mut self) {
        let cells = self.cells.drain(..).enumerate();
        self.rows.push(cells.map(|(index, words)| (words, self.shapes.get(index).copied())).collect());
    }

    pub fn write(&mut self, page: &mut Page) -> Result<(), ExtractError> {
        self.end_row();
        let rows = mem::take(&mut self.rows);
        let widest = rows.iter().max_by_key(|row| row.len()).into_iter().flatten();
        let columns = Columns::new(widest.filter_map(|cell| Some(cell.1?.right)));
        for (index, row) in rows.iter().enumerate() {
            let mut column = 0;
            for (at, (words, shape)) in row.iter().enumerate() {
                let shape = shape.unwrap_or_default();
                let end = columns.end(column, shape.right, row.len() - at - 1);
                let joined =
                    row[at + 1..].iter().take_while(|it| !shape.joins_left && it.1.is_some_and(|it| it.joins_left));
                let top = index.saturating_sub(usize::from(shape.joins_above && words.trim().is_empty()));
                self.grid.put(index, column, words)?;
                self.grid.merge(top..index + 1, column..end + joined.count());
                column = end;
            }
        }
        self.grid.write_table(page, false)
    }
}
