//! The characters of a Word 97 file and the settings on them, as [MS-DOC] lays them out.

use std::iter;

use encoding_rs::WINDOWS_1252;

const FIRST_VERSION: usize = 0xc1;
const PAGE_BYTES: usize = 512;
/// Places in the file's list of structures.
const CHARACTER_PAGES: usize = 12;
const PARAGRAPH_PAGES: usize = 13;
const PIECES: usize = 33;
pub const TABLE_SHAPE: usize = 0xd608;
/// Settings too long for their page lie in the data stream.
const LONG_SETTINGS: [usize; 2] = [0x6646, 0x646b];

/// Little-endian, of this many bytes.
pub fn number(data: &[u8], at: usize, bytes: usize) -> Option<usize> {
    Some(data.get(at..at + bytes)?.iter().rev().fold(0, |sum, byte| sum << 8 | usize::from(*byte)))
}

pub fn wide_text(data: &[u8]) -> String {
    String::from_utf16_lossy(&data.as_chunks().0.iter().map(|pair| u16::from_le_bytes(*pair)).collect::<Vec<_>>())
}

/// Each setting's code and value.
pub fn settings(mut data: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    iter::from_fn(move || {
        let code = number(data, 0, 2)?;
        let (start, length) = match code >> 13 {
            0 | 1 => (2, 1),
            3 => (2, 4),
            6 if code == TABLE_SHAPE => (4, number(data, 2, 2)?.checked_sub(1)?),
            6 => (3, number(data, 2, 1)?),
            7 => (2, 3),
            _ => (2, 2),
        };
        let value = data.get(start..start + length)?;
        data = &data[start + length..];
        Some((code, value))
    })
}

/// A list of positions, followed by an item of this size for each gap between them.
pub fn spans(list: &[u8], size: usize) -> impl Iterator<Item = (usize, usize, &[u8])> {
    let count = list.len().saturating_sub(4) / (4 + size);
    (0..count).filter_map(move |at| {
        let item = list.get(4 * (count + 1) + at * size..)?.get(..size)?;
        Some((number(list, 4 * at, 4)?, number(list, 4 * at + 4, 4)?, item))
    })
}

pub struct File<'a> {
    pub main: &'a [u8],
    tables: &'a [u8],
    data: &'a [u8],
    /// UTF-16, each with its offset in the main stream.
    pub units: Vec<(u16, u32)>,
    /// Settings, by the offset at which they end.
    runs: Vec<(usize, &'a [u8])>,
    paragraphs: Vec<(usize, &'a [u8])>,
}

impl<'a> File<'a> {
    /// None for a file that is older, locked, damaged, or saved as a list of changes.
    pub fn open(main: &'a [u8], tables: [&'a [u8]; 2], data: &'a [u8]) -> Option<Self> {
        let flags = number(main, 10, 2)?;
        if number(main, 2, 2)? < FIRST_VERSION || flags & 0x100 != 0 {
            return None;
        }
        let tables = tables[flags >> 9 & 1];
        let mut file = Self { main, tables, data, units: Vec::new(), runs: Vec::new(), paragraphs: Vec::new() };
        let pieces = file.part(PIECES).strip_prefix(&[2])?.get(4..)?;
        for (start, end, piece) in spans(pieces, 8) {
            let (place, count) = (number(piece, 2, 4)?, end.checked_sub(start)?);
            if number(piece, 6, 2)? != 0 || start != file.units.len() || end > main.len() {
                return None;
            }
            if place >> 30 & 1 == 1 {
                let offset = (place & 0x3fff_ffff) / 2;
                let words = WINDOWS_1252.decode_without_bom_handling(main.get(offset..offset + count)?).0;
                file.units.extend(words.encode_utf16().zip(offset as u32..));
            } else {
                let pairs = main.get(place..place + 2 * count)?.as_chunks().0.iter();
                file.units.extend(pairs.map(|pair| u16::from_le_bytes(*pair)).zip((place as u32..).step_by(2)));
            }
        }
        file.runs = file.pages(CHARACTER_PAGES, 1, |it| it.get(1..1 + number(it, 0, 1)?))?;
        file.paragraphs = file.pages(PARAGRAPH_PAGES, 13, |it| match number(it, 0, 1)? {
            0 => it.get(2..2 + 2 * number(it, 1, 1)?),
            words => it.get(1..2 * words),
        })?;
        Some(file)
    }

    pub fn part(&self, index: usize) -> &'a [u8] {
        let length = number(self.main, 0x9e + 8 * index, 4).unwrap_or(0);
        self.part_onwards(index).get(..length).unwrap_or_default()
    }

    /// With all that follows it, since the levels of lists lie past their stated end.
    pub fn part_onwards(&self, index: usize) -> &'a [u8] {
        number(self.main, 0x9a + 8 * index, 4).and_then(|start| self.tables.get(start..)).unwrap_or_default()
    }

    fn pages(&self, part: usize, size: usize, cut: fn(&[u8]) -> Option<&[u8]>) -> Option<Vec<(usize, &'a [u8])>> {
        let mut found = Vec::new();
        for (_, _, page) in spans(self.part(part), 4).take(self.main.len() / PAGE_BYTES) {
            let page = self.main.get((number(page, 0, 4)? & 0x3f_ffff) * PAGE_BYTES..)?.get(..PAGE_BYTES)?;
            for (_, end, entry) in spans(page.get(..4 + usize::from(*page.last()?) * (4 + size))?, size) {
                let at = 2 * usize::from(entry[0]);
                found.push((end, if at == 0 { &[] } else { cut(&page[at..])? }));
            }
        }
        Some(found)
    }

    fn find(&self, list: &[(usize, &'a [u8])], at: usize) -> &'a [u8] {
        let offset = self.units[at].1 as usize;
        list.get(list.partition_point(|(end, _)| *end <= offset)).map_or(&[], |found| found.1)
    }

    pub fn run_at(&self, at: usize) -> &'a [u8] {
        self.find(&self.runs, at)
    }

    /// The style and settings of the paragraph that ends here.
    pub fn paragraph_at(&self, at: usize) -> (usize, Vec<(usize, &'a [u8])>) {
        let found = self.find(&self.paragraphs, at);
        let own = || settings(found.get(2..).unwrap_or_default());
        let long = own().find(|(code, _)| LONG_SETTINGS.contains(code)).and_then(|(_, place)| {
            let data = self.data.get(number(place, 0, 4)?..)?;
            data.get(2..2 + number(data, 0, 2)?)
        });
        (number(found, 0, 2).unwrap_or(0), own().chain(settings(long.unwrap_or_default())).collect())
    }
}
