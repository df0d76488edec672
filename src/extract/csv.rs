//! CSV as spreadsheets save it: any separator, and perhaps a title above the header and empty rows between.

use std::collections::HashMap;

use crate::{
    domain::{BlockKind, Page},
    text,
};

const SEPARATORS: [u8; 4] = [b'|', b',', b';', b'\t'];
const SAMPLE_ROWS: usize = 50;

fn rows(source: &str, separator: u8) -> impl Iterator<Item = Vec<String>> {
    let reader = ::csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(source.as_bytes());
    let cell = |cell: &str| text::one_line(cell).replace(Page::CELL_GAP, " / ");
    let rows = reader.into_records().map_while(Result::ok).map(move |row| row.iter().map(cell).collect::<Vec<_>>());
    rows.filter(|row| filled(row) > 0)
}

fn filled(row: &[String]) -> usize {
    row.iter().filter(|cell| !cell.is_empty()).count()
}

/// How many rows agree on a width above one, and that width.
fn fit(source: &str, separator: u8) -> (usize, usize) {
    let mut widths: HashMap<usize, usize> = HashMap::new();
    rows(source, separator).take(SAMPLE_ROWS).for_each(|row| *widths.entry(row.len()).or_default() += 1);
    widths.into_iter().filter(|(width, _)| *width > 1).map(|(width, count)| (count, width)).max().unwrap_or((0, 1))
}

pub fn read(source: &str) -> Page {
    let source = source
        .split_once('\n')
        .filter(|(first, _)| first.trim_matches('"').starts_with("sep="))
        .map_or(source, |(_, rest)| rest);
    let separator = SEPARATORS.into_iter().max_by_key(|&separator| fit(source, separator)).unwrap_or(b',');
    let rows: Vec<Vec<String>> = rows(source, separator).collect();
    let widest = rows.iter().take(SAMPLE_ROWS).map(|row| filled(row)).max().unwrap_or(0);
    // Titles and notes above the table fill fewer cells than its header does.
    let is_header = |row: &Vec<String>| filled(row) > 1 && 3 * filled(row) >= 2 * widest && !row[0].starts_with("# ");
    let start = rows.iter().position(is_header).unwrap_or(rows.len());
    let (mut page, (above, table)) = (Page::default(), rows.split_at(start));
    above.iter().for_each(|row| page.push(BlockKind::Paragraph, &text::one_line(&row.join(" ")), None));
    let mut is_used = vec![false; table.iter().map(Vec::len).max().unwrap_or(0)];
    table.iter().flat_map(|row| row.iter().enumerate()).for_each(|(column, cell)| is_used[column] |= !cell.is_empty());
    for (index, row) in table.iter().enumerate().filter(|(index, row)| *index == 0 || **row != table[0]) {
        let cells: Vec<&str> =
            row.iter().zip(&is_used).filter(|(_, is_used)| **is_used).map(|(cell, _)| cell.as_str()).collect();
        page.push(if index == 0 { BlockKind::TableHeader } else { BlockKind::Row }, &cells.join(Page::CELL_GAP), None);
    }
    page
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_way_of_saving_gives_the_same_table() {
        let table = "| Port | Range |\n|---|---|\n| Avonmouth | 12,2 m |\n| Dover | 6,7 m |";
        for saved in [
            "Port,Range\nAvonmouth,\"12,2 m\"\nDover,\"6,7 m\"\n",
            "sep=;\nPort;Range\nAvonmouth;12,2 m\n\n;\nDover;6,7 m",
            "\tPort\tRange\t\n\tAvonmouth\t12,2 m\t\n\tPort\tRange\t\n\tDover\t 6,7 m\t",
            "Tides of 2026;\n;\nPort;Range\nAvonmouth;12,2 m\nDover;6,7 m",
        ] {
            assert_eq!(super::read(saved).text.trim_start_matches("Tides of 2026\n\n"), table, "{saved}");
        }
    }
}
