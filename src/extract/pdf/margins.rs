//! Keeps page numbers and running heads out of the text around them.
//! Only what other sheets show to be such is dropped, and a head's words are kept the first time.

use std::collections::{HashMap, HashSet};

use super::lines::{self, Line, Role};

/// The share of a sheet's height, at its head and at its foot.
const MARGIN: f32 = 0.16;
const MAX_MARGIN_ROWS: usize = 3;
const MAX_HEAD_CELLS: usize = 3;

/// A line's words around one of its numbers, how far that is from the sheet's own, and the line's height.
type Pattern = (String, Option<i64>, i32);

pub fn clear(sheets: &mut [Vec<Line>], heights: &[f32]) {
    let marginal: Vec<_> = sheets.iter().zip(heights).map(|(lines, &height)| marginal(lines, height)).collect();
    let mut counts: HashMap<Pattern, usize> = HashMap::new();
    for (number, (lines, marginal)) in sheets.iter().zip(&marginal).enumerate() {
        let patterns: HashSet<_> = marginal.iter().flat_map(|&index| patterns(&lines[index], number)).collect();
        patterns.into_iter().for_each(|pattern| *counts.entry(pattern).or_default() += 1);
    }
    let mut seen = HashSet::new();
    for (number, (lines, marginal)) in sheets.iter_mut().zip(marginal).enumerate() {
        for index in marginal {
            let line = &mut lines[index];
            let repeated = patterns(line, number).into_iter().find(|pattern| counts[pattern] > 1);
            let is_spent = repeated.is_some_and(|pattern| is_page_number(&pattern) || !seen.insert(pattern));
            let is_small_print = line.role == Role::Opening || line.text(" ").starts_with(char::is_lowercase);
            if is_spent {
                line.cells.clear();
            } else if !is_small_print {
                *line = Line { role: Role::Apart, ..line.as_one_cell(" ") };
            }
        }
        lines.retain(|line| !line.cells.is_empty());
    }
}

fn is_page_number((words, offset, _): &Pattern) -> bool {
    offset.is_some()
        && words.split(|c: char| !c.is_alphabetic()).all(|word| matches!(word, "" | "of") || means_page(word))
}

fn means_page(word: &str) -> bool {
    ["page", "p", "seite", "página", "pagina", "стр"].contains(&word.to_lowercase().as_str())
}

fn patterns(line: &Line, sheet: usize) -> Vec<Pattern> {
    let (text, y) = (line.text(" "), (line.y / 6.0).round() as i32);
    let numbers: Vec<&str> = text.split(|c: char| !c.is_ascii_digit()).filter(|it| !it.is_empty()).collect();
    let counting = numbers.iter().take(1).chain(numbers.iter().rev().take(2)).filter_map(|number| {
        let start = number.as_ptr().addr() - text.as_ptr().addr();
        let words = format!("{}#{}", &text[..start], &text[start + number.len()..]);
        // "Invoice 7" and "Invoice 8" also count up with their sheets.
        let is_set_off = line.cells.iter().any(|cell| cell.text == *number)
            || !words.contains(char::is_alphabetic)
            || words.split(' ').any(|word| matches!(word, "|" | "·" | "•") || means_page(word.trim_end_matches('.')));
        is_set_off.then_some((words, Some(i64::from(number.parse::<u16>().ok()?) - sheet as i64), y))
    });
    counting.chain([(text.clone(), None, y)]).collect()
}

/// The lines in either margin that stand clear of the rest.
fn marginal(lines: &[Line], height: f32) -> Vec<usize> {
    let body_size = lines::commonest_size(lines.iter().map(|line| (line.size, line.text("").len())));
    let mut upward: Vec<usize> = (0..lines.len()).filter(|&index| lines[index].is_upright).collect();
    upward.sort_by(|&a, &b| lines[a].y.total_cmp(&lines[b].y));
    let mut rows: Vec<&[usize]> = upward.chunk_by(|&a, &b| lines[b].y - lines[a].y < 0.3 * body_size).collect();
    let mut found = Vec::new();
    for edge in [0.0, height] {
        let depth = |row: usize| rows.get(row).map(|row| (lines[row[0]].y - edge).abs());
        let gap = |row: usize| Some(depth(row + 1)? - depth(row)?);
        let is_number = |row: usize| rows[row].iter().all(|&index| lines[index].text("").parse::<u16>().is_ok());
        let stands_clear = |row: usize| {
            let usual = gap(row + 1).unwrap_or(0.0).min(2.5 * body_size);
            gap(row).is_some_and(|gap| gap > (1.7 * body_size).max(1.3 * usual) || (row == 0 && is_number(row)))
        };
        let in_margin = (0..MAX_MARGIN_ROWS).take_while(|&row| depth(row).is_some_and(|it| it < MARGIN * height));
        if let Some(last) = in_margin.into_iter().find(|&row| stands_clear(row)) {
            found.extend(rows[..=last].concat());
        }
        rows.reverse();
    }
    found.sort_unstable();
    found.dedup();
    found.retain(|&index| lines[index].size < 1.15 * body_size && lines[index].cells.len() <= MAX_HEAD_CELLS);
    found
}
