//! Joins a PDF's lines into headings, paragraphs and tables, and mends words that were split at a line's end.

use std::collections::{HashMap, HashSet};

use super::lines::Line;
use crate::{
    domain::{BlockKind, Page},
    text::{is_unspaced, sentences::is_terminator},
};

const MAX_HEADING_BYTES: usize = 160;
const BULLETS: [char; 4] = ['•', '●', '◦', '▪'];

pub fn page(sheets: &[Vec<Line>]) -> Page {
    let body_size = commonest_size(sheets);
    let cells = sheets.iter().flatten().flat_map(|line| &line.cells);
    let words = cells.flat_map(|cell| cell.text.split(|c: char| !c.is_alphanumeric() && c != '-'));
    let compounds: HashSet<String> =
        words.filter(|word| word.trim_end_matches('-').contains('-')).map(str::to_lowercase).collect();
    let mut page = Page::default();
    for (lines, number) in sheets.iter().zip(1..) {
        for group in lines.chunk_by(belong_together) {
            if group.len() > 1 && group[0].cells.len() > 1 {
                push_table(&mut page, group, number);
                continue;
            }
            let words = joined(group, &compounds);
            let stands_out = group[0].size > 1.15 * body_size || group.iter().all(|line| line.is_bold);
            match words.strip_prefix(BULLETS) {
                Some(item) => page.push(BlockKind::Item { depth: 0, number: None }, item.trim(), Some(number)),
                None if stands_out && words.len() < MAX_HEADING_BYTES && !words.ends_with('.') => {
                    page.push(
                        BlockKind::Heading(if group[0].size > 1.3 * body_size { 1 } else { 2 }),
                        &words,
                        Some(number),
                    );
                }
                None => page.push(BlockKind::Paragraph, &words, Some(number)),
            }
        }
    }
    page
}

fn commonest_size(sheets: &[Vec<Line>]) -> f32 {
    let mut bytes: HashMap<u32, usize> = HashMap::new();
    for line in sheets.iter().flatten() {
        *bytes.entry(line.size.round() as u32).or_default() +=
            line.cells.iter().map(|cell| cell.text.len()).sum::<usize>();
    }
    bytes.into_iter().max_by_key(|&(size, bytes)| (bytes, size)).map_or(10.0, |(size, _)| size as f32)
}

fn belong_together(above: &Line, below: &Line) -> bool {
    let drop = (above.y - below.y) / above.size.max(1.0);
    let ([last], [first]) = (&above.cells[..], &below.cells[..]) else {
        return above.cells.len() > 1 && below.cells.len() > 1 && (0.0..3.5).contains(&drop);
    };
    let has_ended = last.text.ends_with(is_terminator);
    let is_alike = (above.size - below.size).abs() < 0.1 * above.size;
    // A sentence may run on into the next column.
    let runs_on = !has_ended && first.text.starts_with(char::is_lowercase);
    let starts_anew = first.text.starts_with(BULLETS)
        || above.is_bold != below.is_bold
        || (has_ended && first.left - last.left > 0.8 * below.size);
    is_alike && (runs_on || ((0.0..1.6).contains(&drop) && !starts_anew))
}

/// A hyphen at a line's end stays only if the document writes that compound elsewhere.
fn joined(lines: &[Line], compounds: &HashSet<String>) -> String {
    let mut text = String::new();
    for next in lines.iter().flat_map(|line| &line.cells).map(|cell| &cell.text) {
        if let Some(stem) = text.strip_suffix('-').filter(|stem| stem.ends_with(char::is_alphabetic)) {
            let before = stem.rsplit(|c: char| !c.is_alphanumeric() && c != '-').next().unwrap_or_default();
            let after = next.split(|c: char| !c.is_alphanumeric() && c != '-').next().unwrap_or_default();
            let is_compound = after.contains('-') || compounds.contains(&format!("{before}-{after}").to_lowercase());
            if next.starts_with(char::is_lowercase) && !is_compound {
                text.pop();
            }
        } else if !text.is_empty() && !next.starts_with(is_unspaced) {
            text.push(' ');
        }
        text.push_str(next);
    }
    text
}

/// A cell goes to the column whose middle is nearest, so that an empty cell does not shift the rest.
fn push_table(page: &mut Page, rows: &[Line], number: u32) {
    let Some(fullest) = rows.iter().rev().max_by_key(|row| row.cells.len()) else { return };
    let middles: Vec<f32> = fullest.cells.iter().map(|cell| cell.left + cell.right).collect();
    for (index, row) in rows.iter().enumerate() {
        let mut columns = vec![String::new(); middles.len()];
        for (place, cell) in row.cells.iter().enumerate() {
            let distance = |column: &usize| (middles[*column] - cell.left - cell.right).abs();
            let free = place..=place + middles.len() - row.cells.len();
            let column = &mut columns[free.min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(place)];
            *column = format!("{column} {}", cell.text).trim().to_owned();
        }
        let is_header =
            index == 0 && (row.is_bold || !row.cells.iter().any(|cell| cell.text.starts_with(char::is_numeric)));
        page.push(
            if is_header { BlockKind::TableHeader } else { BlockKind::Row },
            &columns.join(Page::CELL_GAP),
            Some(number),
        );
    }
}
