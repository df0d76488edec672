//! Word 97 files, rewritten as newer ones for that reader. office_oxide loses clause numbers, and powers in notes.

mod file;
mod formats;

use std::{
    collections::HashMap,
    io::{Cursor, Write},
    mem,
    ops::Range,
};

use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use super::{package::MAX_UNPACKED_MB, rtf_table::Columns};
use file::{File, TABLE_SHAPE, number, settings, spans};
use formats::{escaped, setting};

/// The body, footnotes, headers, macros, comments, endnotes and text boxes follow each other.
const STORY_LENGTHS: usize = 0x4c;
/// Each kind with its story, and the place of its marks in the file's list of structures. Its texts come next.
const NOTES: [(&str, usize, usize); 2] = [("footnote", 1, 2), ("endnote", 5, 46)];
const AUTOMATIC_MARK: u16 = 2;
const CELL_END: u16 = 7;
const IN_TABLE: usize = 0x2416;
const ROW_END: usize = 0x2417;
const DELETED: usize = 0x0800;
const SYMBOL: usize = 0x6a09;

struct Writer<'a> {
    file: File<'a>,
    fonts: Vec<String>,
    /// By the place of each note's mark.
    references: HashMap<usize, String>,
}

/// Its cells, and the setting that shapes them.
type Row<'a> = (Vec<String>, &'a [u8]);

pub fn as_docx(main: &[u8], tables: [&[u8]; 2], data: &[u8]) -> Option<Vec<u8>> {
    let (file, mut end) = (File::open(main, tables, data)?, 0);
    let story = |index: usize| {
        let start = end;
        end += number(main, STORY_LENGTHS + 4 * index, 4)?;
        (end <= file.units.len()).then_some(start..end)
    };
    let stories: Vec<Range<usize>> = (0..7).map(story).collect::<Option<_>>()?;
    let fonts = formats::fonts(&file);
    let styles = formats::styles(&file, &fonts).unwrap_or_default();
    let mut parts = vec![("styles".to_owned(), styles), ("numbering".to_owned(), formats::numbering(&file)?)];
    let mut writer = Writer { file, fonts, references: HashMap::new() };
    for (kind, story, place) in NOTES {
        let (story, mut notes) = (&stories[story], String::new());
        for ((mark, ..), (start, end, _)) in
            spans(writer.file.part(place), 2).zip(spans(writer.file.part(place + 1), 0))
        {
            let is_custom = writer.file.units.get(mark)?.0 != AUTOMATIC_MARK;
            writer.references.insert(mark, format!("<{kind}Reference id='{mark}' customMarkFollows='{is_custom}'/>"));
            let range = (start <= end && end <= story.len()).then(|| story.start + start..story.start + end)?;
            notes += &format!("<{kind} id='{mark}'>{}</{kind}>", writer.story(range)?);
        }
        parts.push((format!("{kind}s"), notes));
    }
    parts.push(("header".to_owned(), writer.story(stories[2].clone())?));
    let links = parts.iter().map(|(kind, _)| format!("<Relationship Type='{kind}' Target='/{kind}'/>")).collect();
    parts.push(("word/_rels/document.xml.rels".to_owned(), links));
    parts
        .push(("word/document.xml".to_owned(), writer.story(stories[0].clone())? + &writer.story(stories[6].clone())?));
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        zip.start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored)).ok()?;
        write!(zip, "<document>{content}</document>").ok()?;
    }
    Some(zip.finish().ok()?.into_inner())
}

impl Writer<'_> {
    fn story(&self, range: Range<usize>) -> Option<String> {
        let (mut markup, mut start) = (String::new(), range.start);
        let (mut rows, mut cells, mut cell) = (Vec::<Row>::new(), Vec::new(), String::new());
        for at in range.clone().filter(|at| matches!(self.file.units[*at].0, CELL_END | 12 | 13) || at + 1 == range.end)
        {
            let (style, own) = self.file.paragraph_at(at);
            let value = |code| own.iter().rfind(|it| it.0 == code).map(|it| it.1).unwrap_or_default();
            let runs = self.runs(mem::replace(&mut start, at + 1)..at + 1);
            let gone = if is_deleted(self.file.run_at(at)) { "<rPr><del/></rPr>" } else { "" };
            let paragraph =
                format!("<p><pPr>{}{}{gone}</pPr>{runs}</p>", setting("pStyle", style), formats::of_paragraph(&own));
            if value(ROW_END) == [1] {
                rows.push((mem::take(&mut cells), value(TABLE_SHAPE)));
            } else if self.file.units[at].0 == CELL_END {
                cells.push(mem::take(&mut cell) + &paragraph);
            } else if value(IN_TABLE) == [1] {
                cell += &paragraph;
            } else {
                markup.extend([
                    table(&mem::take(&mut rows)),
                    mem::take(&mut cells).concat(),
                    mem::take(&mut cell),
                    paragraph,
                ]);
            }
            if markup.len() > MAX_UNPACKED_MB << 20 {
                return None;
            }
        }
        Some(markup + &table(&rows) + &cells.concat() + &cell)
    }

    fn runs(&self, range: Range<usize>) -> String {
        let (places, mut markup) = (range.collect::<Vec<_>>(), String::new());
        let is_letter = |at: &usize| self.file.units[*at].0 >= 0x20 && !self.references.contains_key(at);
        let is_same =
            |a: &usize, b: &usize| is_letter(a) && is_letter(b) && self.file.run_at(*a) == self.file.run_at(*b);
        for places in places.chunk_by(is_same) {
            let run = self.file.run_at(places[0]);
            let units: Vec<u16> = places.iter().map(|at| self.file.units[*at].0).collect();
            let symbol = settings(run).find(|it| it.0 == SYMBOL).and_then(|(_, symbol)| {
                Some(format!(
                    "<sym font='{}' char='{:x}'/>",
                    self.fonts.get(number(symbol, 0, 2)?)?,
                    number(symbol, 2, 2)?
                ))
            });
            let content = match (units[0], symbol) {
                (9 | 14, _) => "<tab/>".to_owned(),
                (11, _) => "<br/>".to_owned(),
                (19, _) => "<fldChar fldCharType='begin'/><instrText/>".to_owned(),
                (20, _) => "<fldChar fldCharType='separate'/>".to_owned(),
                (21, _) => "<fldChar fldCharType='end'/>".to_owned(),
                (30, _) => "<noBreakHyphen/>".to_owned(),
                (..0x20, _) => String::new(),
                (_, Some(symbol)) => symbol.repeat(units.len()),
                _ => format!("<t>{}</t>", escaped(&String::from_utf16_lossy(&units))),
            };
            let reference = self.references.get(&places[0]).map_or("", String::as_str);
            if !is_deleted(run) && content.len() + reference.len() > 0 {
                markup += &format!("<r>{}{reference}{content}</r>", formats::of_run(run, &self.fonts));
            }
        }
        markup
    }
}

fn is_deleted(run: &[u8]) -> bool {
    settings(run).any(|(code, value)| code == DELETED && value[0] & 1 == 1)
}

fn table(rows: &[Row]) -> String {
    let Some(widest) = rows.iter().max_by_key(|row| row.0.len()) else { return String::new() };
    let right = |shape, index: usize| number(shape, 3 + 2 * index, 2).map_or(0, |edge| i32::from(edge as i16));
    let (columns, mut markup) = (Columns::new((0..widest.0.len()).map(|index| right(widest.1, index))), String::new());
    for (cells, shape) in rows {
        let mut column = 0;
        markup += "<tr>";
        for (index, cell) in cells.iter().enumerate() {
            let end = columns.end(column, right(shape, index), cells.len() - index - 1);
            let span = setting("gridSpan", end - mem::replace(&mut column, end));
            let flags = number(shape, 3 + 2 * cells.len() + 20 * index, 2).unwrap_or(0);
            let merge = if flags >> 5 & 3 == 1 { "<vMerge/>" } else { "" };
            markup += &format!("<tc><tcPr>{span}{merge}</tcPr>{cell}</tc>");
        }
        markup += "</tr>";
    }
    format!("<tbl>{markup}</tbl>")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_note_keeps_its_mark_and_its_power() {
        let (mut main, words) = (vec![0; 2048], b"Fee\x02\r\x02102\r");
        let mut put = |at: usize, bytes: &[u8]| main[at..at + bytes.len()].copy_from_slice(bytes);
        let numbers = |numbers: &[u32]| numbers.iter().flat_map(|it| it.to_le_bytes()).collect::<Vec<_>>();
        put(2, &[0xc1]);
        put(0x4c, &numbers(&[5, 5]));
        put(1024, words);
        put(1536, &[numbers(&[1024, 1032, 1033]), vec![0, 7, 3, 0x48, 0x2a, 1]].concat());
        put(2047, &[2]);
        let pieces = [vec![2], numbers(&[16, 0, 10]), vec![0, 0], numbers(&[0x4000_0800]), vec![0, 0]].concat();
        let marks = [numbers(&[3, 5]), vec![1, 0]].concat();
        let mut tables = Vec::new();
        for (index, part) in [(2, marks), (3, numbers(&[0, 5])), (12, numbers(&[1024, 1033, 3])), (33, pieces)] {
            put(0x9a + 8 * index, &numbers(&[tables.len() as u32, part.len() as u32]));
            tables.extend(part);
        }
        let docx = super::as_docx(&main, [&tables, &[]], &[]).unwrap();
        assert_eq!(crate::extract::read_named("a", docx).unwrap().text, "Fee[1]\n\n[1] 10²");
    }
}
