//! What office_oxide leaves out of an .xls workbook: the codes of number formats, and raised text inside a cell.

use std::{collections::HashMap, iter};

use ssfmt::{DateSystem, FormatOptions, NumberFormat};

use super::{
    line::{Line, Look},
    workbook,
};

const DATE_MODE: usize = 0x22;
const FONT: usize = 0x31;
const CONTINUE: usize = 0x3c;
const SHEET: usize = 0x85;
const STYLE: usize = 0xe0;
const STRINGS: usize = 0xfc;
const STRING_CELL: usize = 0xfd;
const FORMAT: usize = 0x41e;
/// Excel never gives a font this number, so later ones count one too high.
const SKIPPED_FONT: usize = 4;

#[derive(Default)]
pub struct Details {
    /// By a cell's style.
    pub formats: Vec<Option<NumberFormat>>,
    pub options: FormatOptions,
    strings: Vec<Option<String>>,
    /// By the sheet's name, then row and column.
    cells: HashMap<String, HashMap<(usize, usize), usize>>,
}

impl Details {
    /// From the stream of Excel 97 or later.
    pub fn read(stream: &[u8]) -> Self {
        let (mut details, mut codes, mut styles, mut looks) = (Self::default(), HashMap::new(), Vec::new(), Vec::new());
        let (mut sheets, mut sheet, mut records) = (HashMap::new(), None, records(stream).peekable());
        while let Some((at, kind, data)) = records.next() {
            sheet = sheets.remove(&at).or(sheet);
            let more = iter::from_fn(|| records.next_if(|next| next.1 == CONTINUE).map(|next| next.2));
            let mut pieces = Pieces { data, more: more.collect::<Vec<_>>().into_iter() };
            let field = |at| number(data, at).unwrap_or(0);
            match kind {
                DATE_MODE if field(0) == 1 => details.options.date_system = DateSystem::Date1904,
                FONT => looks.push(match field(8) {
                    1 => Look::Raised,
                    2 => Look::Lowered,
                    _ if field(2) & 8 != 0 => Look::Struck,
                    _ => Look::Plain,
                }),
                FORMAT => codes.extend(pieces.name(4, field(2)).map(|code| (field(0), code))),
                STYLE => styles.push(field(2)),
                SHEET => sheets.extend(pieces.name(7, field(6) & 0xff).map(|name| (field(0) | field(2) << 16, name))),
                STRINGS if pieces.skip(8).is_some() => {
                    details.strings = iter::from_fn(|| pieces.rich(&looks)).collect()
                }
                STRING_CELL => {
                    let string = field(6) | field(8) << 16;
                    if let (Some(name), Some(Some(_))) = (&sheet, details.strings.get(string)) {
                        details.cells.entry(String::clone(name)).or_default().insert((field(0), field(2)), string);
                    }
                }
                _ => {}
            }
        }
        details.formats =
            styles.iter().map(|id| workbook::format_by_id(*id, codes.get(id).map(String::as_str))).collect();
        details
    }

    /// A cell's text, where its fonts change the meaning.
    pub fn rich_text(&self, sheet: &str, row: usize, column: usize) -> Option<&str> {
        self.strings.get(*self.cells.get(sheet)?.get(&(row, column))?)?.as_deref()
    }
}

fn number(data: &[u8], at: usize) -> Option<usize> {
    Some(u16::from_le_bytes(*data.get(at..)?.first_chunk()?).into())
}

/// Each with its offset and kind.
fn records(stream: &[u8]) -> impl Iterator<Item = (usize, usize, &[u8])> {
    let mut next = 0;
    iter::from_fn(move || {
        let at = next;
        next = at + 4 + number(stream, at + 2)?;
        Some((at, number(stream, at)?, stream.get(at + 4..next)?))
    })
}

/// A record and those that continue it.
struct Pieces<'a> {
    data: &'a [u8],
    more: std::vec::IntoIter<&'a [u8]>,
}

impl Pieces<'_> {
    fn number(&mut self, bytes: usize) -> Option<usize> {
        (0..bytes).try_fold(0, |sum, place| {
            if self.data.is_empty() {
                self.data = self.more.next()?;
            }
            Some(sum | usize::from(*self.data.split_off_first()?) << (8 * place))
        })
    }

    fn skip(&mut self, bytes: usize) -> Option<()> {
        (0..bytes).try_for_each(|_| self.number(1).map(drop))
    }

    fn units(&mut self, count: usize, mut flags: usize) -> Option<Vec<u16>> {
        let unit = |_| {
            // Each piece says anew whether its characters take one byte or two.
            if self.data.is_empty() {
                flags = self.number(1)?;
            }
            Some(self.number(1 + (flags & 1))? as u16)
        };
        (0..count).map(unit).collect()
    }

    fn name(&mut self, at: usize, length: usize) -> Option<String> {
        self.skip(at)?;
        let flags = self.number(1)?;
        Some(String::from_utf16_lossy(&self.units(length, flags)?))
    }

    /// The next shared string, which is itself None if it has one font throughout.
    fn rich(&mut self, looks: &[Look]) -> Option<Option<String>> {
        let (length, flags) = (self.number(2)?, self.number(1)?);
        let runs = if flags & 8 != 0 { self.number(2)? } else { 0 };
        let pronunciation = if flags & 4 != 0 { self.number(4)? } else { 0 };
        let units = self.units(length, flags)?;
        let (mut line, mut start, mut look) = (Line::default(), 0, Look::Plain);
        for _ in 0..runs {
            let (end, font) = (self.number(2)?.clamp(start, length), self.number(2)?);
            line.push(&String::from_utf16_lossy(&units[start..end]), look);
            (start, look) = (end, looks.get(font - usize::from(font > SKIPPED_FONT)).copied().unwrap_or_default());
        }
        self.skip(pronunciation)?;
        Some((runs > 0).then(|| {
            line.push(&String::from_utf16_lossy(&units[start..]), look);
            line.take()
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn powers_and_formats_are_found_even_across_records() {
        let record = |kind: usize, data: &[u8]| [&[kind as u8, (kind >> 8) as u8, data.len() as u8, 0], data].concat();
        let stream = [
            record(SHEET, b"\x0d\0\0\0\0\0\x01\0S"),
            record(FONT, b"\0\0\0\0\0\0\0\0\x01\0"),
            record(FORMAT, b"\xa4\0\x06\0\0[h]:mm"),
            record(STYLE, b"\0\0\xa4\0"),
            record(STRINGS, b"\0\0\0\0\0\0\0\0\x03\0\x08\x01\x0010"),
            record(CONTINUE, b"\x014\0\x02\0\0\0"),
            record(STRING_CELL, b"\x02\0\x01\0\0\0\0\0\0\0"),
        ];
        let details = Details::read(&stream.concat());
        assert_eq!(details.rich_text("S", 2, 1), Some("10⁴"));
        assert_eq!(workbook::formatted(1.5, details.formats[0].as_ref(), &details.options), "36:00");
    }
}
