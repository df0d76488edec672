//! CSV as spreadsheets save it: any separator, and perhaps a title above the header and empty rows between.

use std::collections::HashMap;

use ::csv::{ReaderBuilder, StringRecord};

use super::{ExtractError, grid::Grid};
use crate::domain::Page;

const SEPARATORS: [u8; 4] = [b'|', b',', b';', b'\t'];
const SAMPLE_ROWS: usize = 50;

fn records(source: &str, separator: u8) -> impl Iterator<Item = StringRecord> {
    let reader =
        ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(source.as_bytes());
    reader.into_records().map_while(Result::ok)
}

/// How many rows agree on a width above one, and that width.
fn fit(source: &str, separator: u8) -> (usize, usize) {
    let mut widths: HashMap<usize, usize> = HashMap::new();
    let filled = records(source, separator).filter(|row| row.iter().any(|cell| !cell.trim().is_empty()));
    filled.take(SAMPLE_ROWS).for_each(|row| *widths.entry(row.len()).or_default() += 1);
    widths.into_iter().filter(|(width, _)| *width > 1).map(|(width, count)| (count, width)).max().unwrap_or((0, 1))
}

pub fn read(source: &str) -> Result<Page, ExtractError> {
    let source = source
        .split_once('\n')
        .filter(|(first, _)| first.trim_matches('"').starts_with("sep="))
        .map_or(source, |(_, rest)| rest);
    let separator = SEPARATORS.into_iter().max_by_key(|&separator| fit(source, separator)).unwrap_or(b',');
    let (mut page, mut grid, mut empty_lines) = (Page::default(), Grid::default(), 0);
    for (row, record) in records(source, separator).enumerate() {
        // The reader skips empty lines, which a spreadsheet counts as rows.
        let start = record.position().map_or(0, |position| position.byte() as usize);
        empty_lines += source.as_bytes()[start..].iter().take_while(|byte| **byte == b'\n').count();
        for (column, cell) in record.iter().enumerate() {
            // Exports write ="007" to keep a spreadsheet from dropping the zeros.
            let kept = cell.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
            grid.put(row + empty_lines, column, kept.unwrap_or(cell))?;
        }
    }
    grid.write_sheet(&mut page)?;
    Ok(page)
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
            assert_eq!(super::read(saved).unwrap().text.trim_start_matches("Tides of 2026\n\n"), table, "{saved}");
        }
    }

    #[test]
    fn rows_are_counted_as_a_spreadsheet_counts_them() {
        let page = super::read("Port,Fee\n\"Tarn\nQuay\",12\n\nDover,7\n\nBoat,Crew\nSkua,3\n").unwrap();
        assert_eq!(crate::extract::place_of(&page, "Dover"), "row 4");
        assert!(page.text.ends_with("| Dover | 7 |\n\n| Boat | Crew |\n|---|---|\n| Skua | 3 |"), "{}", page.text);
    }
}
