//! A row of cells, and the signs that it is a header.

use std::{collections::HashSet, mem, ops::Range, sync::LazyLock};

use regex::Regex;

use super::{MAX_HEADER_ROWS, MAX_REPEATED_BYTES};
use crate::{domain::Place, text};

#[derive(Clone, Default)]
pub struct Row {
    pub index: usize,
    pub cells: Vec<String>,
    /// The columns of cells that cover several.
    pub spans: Vec<Range<usize>>,
}

impl Row {
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    pub fn place(&self) -> Place {
        Place::Row(self.index as u32 + 1)
    }

    /// Whether it holds only words, years, and names such as "Q1" over figures.
    pub fn labels(&self, below: &Self) -> bool {
        let years = self.cells.iter().filter(|cell| is_year(cell)).count();
        // "Founded | 1911" is a fact.
        let years_label = years > 1 || self.cell(0).is_empty() || self.cells.len() > 2;
        self.cells.iter().enumerate().all(|(column, cell)| {
            let under = below.cell(column);
            !cell.contains(|c: char| c.is_ascii_digit())
                || (is_year(cell) && years_label && !is_year(under))
                || (!is_figure(cell) && !is_year(cell) && (is_figure(under) || under.is_empty()))
        })
    }

    /// Whether the next row names the columns that this row's wide cells group.
    pub fn groups(&self, rest: &[Self]) -> bool {
        let [below, first, ..] = rest else { return false };
        let is_label = |cell: &String| !is_figure(cell) || is_year(cell);
        // Otherwise it may as well be the first row of a table of words.
        let stands_out = !first.cells.iter().all(is_label) || ["", self.cell(0)].contains(&below.cell(0));
        self.spans.iter().any(|span| span.clone().all(|column| !below.cell(column).is_empty()))
            && below.cells.iter().all(is_label)
            && stands_out
    }

    /// CSV cannot merge cells, so "2023,,2024," over "In,Out,In,Out" is known by the names that come twice.
    pub fn infer_spans(&mut self, below: &Self) {
        let names: HashSet<&String> = below.cells.iter().filter(|cell| !cell.is_empty()).collect();
        let has_twins = names.len() < below.filled() && self.filled() < below.filled();
        if has_twins && self.spans.is_empty() && self.filled() > 1 && below.index == self.index + 1 {
            let filled = (0..self.cells.len()).filter(|column| !self.cell(*column).is_empty());
            let edges: Vec<usize> = filled.chain([below.cells.len()]).collect();
            self.spans = edges.windows(2).map(|pair| pair[0]..pair[1]).filter(|span| span.len() > 1).collect();
        }
    }

    pub fn stacked_on(mut self, below: &Self) -> Self {
        let width = self.cells.len().max(below.cells.len());
        self.cells.resize(width, String::new());
        for span in mem::replace(&mut self.spans, below.spans.clone()) {
            let group = text::shortened(&self.cells[span.start], MAX_REPEATED_BYTES);
            self.cells[span.start..span.end.min(width)].fill(group);
        }
        for (cell, under) in self.cells.iter_mut().zip(&below.cells).filter(|(cell, under)| !cell.ends_with(*under)) {
            *cell = format!("{cell} {under}").trim().to_owned();
        }
        self
    }
}

fn is_figure(cell: &str) -> bool {
    cell.chars().find(|c| c.is_alphanumeric()).is_some_and(|c| c.is_ascii_digit())
}

/// "2024", "FY 2023/24" or "2025 (£m)".
fn is_year(cell: &str) -> bool {
    static YEAR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(?:(?:[0-9]{1,2} )?\p{L}+[0-9]?\.? ?)?(?:18|19|20|21)[0-9]{2}(?:[-–/][0-9]{2,4})?[^0-9]*$")
            .expect("a valid pattern")
    });
    YEAR.is_match(cell)
}

/// An empty row alone does not end a table: what follows it must look like another header.
pub fn begins_table(last: &Row, rest: &[Row]) -> bool {
    if rest[0].index == last.index + 1 || last.filled() < 2 {
        return false;
    }
    let titles = rest.iter().take(MAX_HEADER_ROWS).take_while(|row| row.filled() == 1).count();
    let [header, first, ..] = &rest[titles..] else { return false };
    let stands_for_nothing = |cell: &str| {
        !cell.contains(char::is_alphanumeric)
            || cell.starts_with('#')
            || ["n/a", "na", "nan", "null", "none", "tbd", "tbc", "unknown"].contains(&cell.to_lowercase().as_str())
    };
    let mut over_figures = header.cells.iter().enumerate().filter(|(column, _)| is_figure(first.cell(*column)));
    let names_figures = over_figures.any(|(_, cell)| !stands_for_nothing(cell));
    let loses_figures = last.cells.iter().any(|cell| is_figure(cell)) && titles > 0;
    let is_reshaped = header.cells.len() != last.cells.len() && header.cells.len() == first.cells.len();
    header.filled() > 1
        && first.index == header.index + 1
        && header.labels(first)
        && (names_figures || (loses_figures && header.filled() == first.filled()) || (is_reshaped && titles > 0))
}
