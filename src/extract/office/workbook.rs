//! Excel workbooks, with values as the sheet shows them. Whole dates are written year first, which cannot be misread.

use std::collections::HashMap;

use roxmltree::Node;
use ssfmt::{DateSystem, FormatOptions, NumberFormat, ast::FormatPart};

use super::{
    line::{Line, Look},
    package::{Links, Package, damaged},
};
use crate::{
    domain::{BlockKind, Page},
    extract::{
        ExtractError,
        grid::Grid,
        xml::{self, Element},
    },
};

/// Excel's own limit.
const MAX_FORMAT_BYTES: usize = 255;
/// The end of the year 9999.
const MAX_DATE: f64 = 2_958_466.0;
/// Past this, ssfmt's whole numbers overflow.
const MAX_FORMATTED: f64 = 1e15;
const NEGATIVE_MARKS: [char; 7] = ['-', '−', '–', '(', '▲', '△', '▼'];
/// Built-in formats that ssfmt lacks or that depend on the reader's country, whose currency is not in the file.
const LOCAL_FORMATS: [(&[usize], &str); 5] = [
    (&[5, 6, 41, 42], "#,##0"),
    (&[7, 8, 43, 44], "#,##0.00"),
    (&[27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 57, 58], "yyyy-mm-dd"),
    (&[32, 33, 34, 35, 55, 56], "h:mm:ss"),
    (&[47], "mm:ss.0"),
];

struct Values {
    strings: Vec<String>,
    /// By a cell's style.
    formats: Vec<Option<NumberFormat>>,
    options: FormatOptions,
}

pub fn read(package: &mut Package, root: Node, links: &Links) -> Result<Page, ExtractError> {
    let strings = package.optional(links.of_kind("sharedStrings").next())?;
    let strings = xml::parse(&strings)?.root_element().each("si").map(rich_text).collect();
    let formats = formats(xml::parse(&package.optional(links.of_kind("styles").next())?)?.root_element());
    let is_1904 = root.child("workbookPr").is_some_and(|it| it.is_set("date1904"));
    let date_system = if is_1904 { DateSystem::Date1904 } else { DateSystem::Date1900 };
    let values = Values { strings, formats, options: FormatOptions { date_system, ..FormatOptions::default() } };
    let (mut page, mut grid) = (Page::default(), Grid::default());
    for sheet in root.all("sheet") {
        let Some(part) = links.target(sheet, "id") else { continue };
        fill(&mut grid, xml::parse(&package.text(part)?)?.root_element(), &values)?;
        let is_hidden = sheet.attr("state").is_some_and(|state| state != "visible");
        grid.write_named_sheet(&mut page, sheet.attr("name").unwrap_or_default(), is_hidden)?;
        let comments = package.links(part)?;
        let comments = package.optional(comments.of_kind("comments").next())?;
        for comment in xml::parse(&comments)?.root().all("comment") {
            let words = format!("Note on {}: {}", comment.attr("ref").unwrap_or_default(), rich_text(comment));
            page.push(BlockKind::Paragraph, &crate::text::one_line(&words), None);
        }
    }
    Ok(page)
}

fn fill(grid: &mut Grid, sheet: Node, values: &Values) -> Result<(), ExtractError> {
    let mut next_row = 0;
    for row in sheet.each("sheetData").flat_map(|data| data.each("row")) {
        let (index, mut column) = (row.count("r").map_or(next_row, |number| number.saturating_sub(1)), 0);
        for cell in row.each("c") {
            column = cell.attr("r").and_then(position).map_or(column, |(_, column)| column);
            grid.put(index, column, &values.shown(cell).ok_or_else(damaged)?)?;
            column += 1;
        }
        next_row = index + 1;
    }
    for range in sheet.each("mergeCells").flat_map(|it| it.children()).filter_map(|it| it.attr("ref")?.split_once(':'))
    {
        if let (Some((top, left)), Some((bottom, right))) = (position(range.0), position(range.1)) {
            grid.merge(top..bottom + 1, left..right + 1);
        }
    }
    Ok(())
}

/// "B3" is (2, 1).
fn position(name: &str) -> Option<(usize, usize)> {
    let (letters, digits) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
    let column = letters.chars().try_fold(0_u32, |sum, c| sum.checked_mul(26)?.checked_add(c.to_digit(36)? - 9))?;
    Some((digits.parse::<u32>().ok()?.checked_sub(1)? as usize, column.checked_sub(1)? as usize))
}

fn rich_text(node: Node) -> String {
    let mut line = Line::default();
    // `rPh` holds the pronunciation of Japanese.
    for (words, run) in node.all("t").filter_map(|it| Some((it, it.parent()?))).filter(|(_, run)| run.name() != "rPh") {
        let look = match run.val("rPr/vertAlign") {
            Some("superscript") => Look::Raised,
            Some("subscript") => Look::Lowered,
            _ if run.switch("rPr/strike") == Some(true) => Look::Struck,
            _ => Look::Plain,
        };
        line.push(&words.words().replace("_x000D_", " ").replace("_x000A_", " ").replace("_x005F_", "_"), look);
    }
    line.take()
}

fn formats(styles: Node) -> Vec<Option<NumberFormat>> {
    let declared = styles.each("numFmts").flat_map(|it| it.children());
    let declared: HashMap<usize, &str> =
        declared.filter_map(|it| Some((it.count("numFmtId")?, it.attr("formatCode")?))).collect();
    let ids = styles.each("cellXfs").flat_map(|it| it.each("xf")).map(|style| style.count("numFmtId").unwrap_or(0));
    ids.map(|id| format_by_id(id, declared.get(&id).copied())).collect()
}

pub fn format_by_id(id: usize, declared: Option<&str>) -> Option<NumberFormat> {
    let local = || LOCAL_FORMATS.iter().find(|(ids, _)| ids.contains(&id)).map(|(_, code)| *code);
    format(declared.or_else(local).or_else(|| ssfmt::format_code_from_id(id as u32))?)
}

/// None for a format that leaves the number as it is.
pub fn format(code: &str) -> Option<NumberFormat> {
    if code.len() > MAX_FORMAT_BYTES || code.eq_ignore_ascii_case("general") || code == "@" {
        return None;
    }
    let format = NumberFormat::parse(code).ok()?;
    // Quoted words, colours and locales lie at the odd places.
    let letters = code.split(['"', '[', ']']).step_by(2).collect::<String>().to_lowercase();
    if !(format.is_date_format() && letters.contains('y') && letters.contains('d')) {
        return Some(format);
    }
    let time = [('s', " hh:mm:ss"), ('h', " hh:mm")].into_iter().find(|(letter, _)| letters.contains(*letter));
    NumberFormat::parse(&format!("yyyy-mm-dd{}", time.unwrap_or_default().1)).ok()
}

/// To the 15 digits that a spreadsheet keeps, so that 0.1 + 0.2 is 0.3.
pub fn general(number: f64) -> String {
    let rounded: f64 = format!("{number:.14e}").parse().unwrap_or(number);
    if rounded != 0.0 && !(1e-9..1e21).contains(&rounded.abs()) { format!("{rounded:E}") } else { rounded.to_string() }
}

pub fn formatted(number: f64, format: Option<&NumberFormat>, options: &FormatOptions) -> String {
    let range =
        |format: &NumberFormat| if format.is_date_format() { 0.0..MAX_DATE } else { -MAX_FORMATTED..MAX_FORMATTED };
    let shown = format
        .filter(|format| range(format).contains(&number))
        .and_then(|it| it.try_format(roundable(number, it), options).ok());
    shown.map_or_else(|| general(number), |shown| signed(number, shown))
}

/// ssfmt cuts a whole number short when it is shown in thousands, but rounds any other.
fn roundable(number: f64, format: &NumberFormat) -> f64 {
    let is_scaled = format.sections().iter().any(|section| {
        let last =
            section.parts.iter().rfind(|part| matches!(part, FormatPart::Digit(_) | FormatPart::ThousandsSeparator));
        matches!(last, Some(FormatPart::ThousandsSeparator))
    });
    if is_scaled && number != 0.0 && number.fract() == 0.0 { number.abs().next_up().copysign(number) } else { number }
}

/// Some formats show a loss only by its colour.
pub fn signed(number: f64, shown: String) -> String {
    let lacks_sign = number < 0.0 && shown.contains(|c| matches!(c, '1'..='9')) && !shown.contains(NEGATIVE_MARKS);
    if lacks_sign { format!("-{}", shown.trim()) } else { shown }
}

impl Values {
    fn shown(&self, cell: Node) -> Option<String> {
        let value = cell.child("v").and_then(|value| value.text()).unwrap_or_default().trim();
        Some(match (cell.attr("t"), value.parse::<f64>()) {
            (Some("inlineStr"), _) => rich_text(cell),
            // Scripts save formulas without their results.
            (None | Some("n"), _) if value.is_empty() && cell.child("f").is_some() => "[not calculated]".to_owned(),
            _ if value.is_empty() => String::new(),
            (Some("s"), _) => self.strings.get(value.parse::<usize>().ok()?)?.clone(),
            (Some("b"), _) => if value == "0" { "FALSE" } else { "TRUE" }.to_owned(),
            (Some("d"), _) => value.trim_end_matches('Z').trim_end_matches("T00:00:00").replace('T', " "),
            (None | Some("n"), Ok(number)) => formatted(
                number,
                self.formats.get(cell.count("s").unwrap_or(0)).and_then(Option::as_ref),
                &self.options,
            ),
            _ => value.to_owned(),
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_format_never_changes_what_a_number_means() {
        let shown = |number, code| super::formatted(number, super::format(code).as_ref(), &Default::default());
        assert_eq!(shown(-5.0, "0;[Red]0"), "-5");
        assert_eq!(shown(-5.0, "0;(0)"), "(5)");
        assert_eq!(shown(-5.0, "0;[RED]0"), "-5");
        assert_eq!(shown(1_234_567.0, "#,##0,\\k"), "1,235k");
        assert_eq!(shown(1_290_000.0, "0.0,,"), "1.3");
        assert_eq!(shown(1e20, "0.00"), "100000000000000000000");
    }
}
