//! Rich Text Format, with its code pages, tables and footnotes.

use std::{collections::HashMap, mem, sync::LazyLock};

use encoding_rs::{Encoding, WINDOWS_1252};
use regex::bytes::Regex;

use super::{
    line::{Line, Look},
    rtf_math,
    rtf_table::Table,
    symbols,
};
use crate::{
    domain::{BlockKind, Page},
    extract::{ExtractError, xml::MAX_DEPTH},
};

/// Groups that hold no text of the document, though no star marks them.
const UNSHOWN: &str = "colortbl stylesheet info pict objdata fldinst header headerl headerr headerf footer footerl footerr footerf listtable listoverridetable revtbl nonshppict nonesttables xe tc sp shprslt mmathPict";
/// Groups that hold text, though a star may mark them.
const SHOWN: [&str; 4] = ["footnote", "moMathPara", "shpinst", "ud"];
/// In half points.
const USUAL_SHIFT: i32 = 6;
/// A font's character set, and the code page that it stands for.
const CHARSETS: [(i32, u16); 15] = [
    (77, 10000),
    (128, 932),
    (129, 949),
    (134, 936),
    (136, 950),
    (161, 1253),
    (162, 1254),
    (163, 1258),
    (177, 1255),
    (178, 1256),
    (186, 1257),
    (204, 1251),
    (222, 874),
    (238, 1250),
    (0, 1252),
];

#[derive(Clone, Copy, Default, PartialEq)]
enum Target {
    #[default]
    Body,
    Note,
    Fonts,
    Nowhere,
}

/// What a group's end restores.
#[derive(Clone, Copy, Default)]
struct State {
    target: Target,
    look: Look,
    font: i32,
    is_hidden: bool,
    is_deleted: bool,
    is_in_table: bool,
    heading: Option<u8>,
    /// How many characters follow each Unicode one, for readers that lack it.
    stand_ins: usize,
}

#[derive(Default)]
struct Reader {
    page: Page,
    table: Table,
    state: State,
    outer: Vec<State>,
    code_page: Option<&'static Encoding>,
    default_font: i32,
    font_encodings: HashMap<i32, &'static Encoding>,
    font_names: HashMap<i32, String>,
    /// Both wait for the next control word, since one character may take several.
    bytes: Vec<u8>,
    units: Vec<u16>,
    to_skip: usize,
    is_starred: bool,
    line: Line,
    notes: Vec<Line>,
}

pub fn read(source: &[u8]) -> Result<Page, ExtractError> {
    static CONTROL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s-u)\A\\(?:([a-zA-Z]+)(-?[0-9]+)? ?|'([0-9a-fA-F]{2})|(.))").expect("a valid pattern")
    });
    let damaged = || ExtractError::Damaged("RTF file".to_owned());
    let mut reader = Reader { state: State { stand_ins: 1, ..State::default() }, ..Reader::default() };
    let mut rest = &source[source.iter().position(|byte| *byte == b'{').unwrap_or(0)..];
    loop {
        let (&first, after) = rest.split_first().ok_or_else(damaged)?;
        let from = mem::replace(&mut rest, after);
        match first {
            b'{' if reader.outer.len() > MAX_DEPTH => return Err(ExtractError::TooDeep),
            b'}' if reader.outer.len() < 2 => return reader.finish(),
            b'{' | b'}' => reader.brace(first),
            b'\r' | b'\n' => {}
            b'\\' => {
                let found = CONTROL.captures(from).ok_or_else(damaged)?;
                let part = |index| found.get(index).and_then(|part| str::from_utf8(part.as_bytes()).ok());
                let number = part(2).and_then(|digits| digits.parse::<i32>().ok());
                rest = &from[found[0].len()..];
                match (part(1).or(part(4)), part(3).and_then(|hex| u8::from_str_radix(hex, 16).ok())) {
                    (_, Some(byte)) => reader.byte(byte),
                    (Some(sign @ ("\\" | "{" | "}")), _) => reader.byte(sign.as_bytes()[0]),
                    (Some("bin"), _) => rest = rest.get(number.unwrap_or(0).max(0) as usize..).ok_or_else(damaged)?,
                    (Some("moMath"), _) => {
                        let (tex, length) = rtf_math::read(rest, reader.state.stand_ins);
                        (rest, reader.is_starred) = (&rest[length..], false);
                        reader.push(&tex, Look::Plain);
                    }
                    (word, _) => reader.control(word.unwrap_or_default(), number)?,
                }
            }
            byte => reader.byte(byte),
        }
    }
}

impl Reader {
    fn brace(&mut self, brace: u8) {
        self.flush();
        self.to_skip = 0;
        if brace == b'{' {
            self.outer.push(self.state);
        } else {
            self.state = self.outer.pop().unwrap_or_default();
        }
    }

    fn byte(&mut self, byte: u8) {
        if self.to_skip > 0 {
            self.to_skip -= 1;
        } else if self.state.target != Target::Nowhere {
            self.bytes.push(byte);
        }
    }

    fn flush(&mut self) {
        // The second half of a surrogate pair may come after other control words.
        if self.bytes.is_empty() && self.units.last().is_none_or(|unit| (0xd800..0xdc00).contains(unit)) {
            return;
        }
        let encoding = self.font_encodings.get(&self.state.font).copied().or(self.code_page).unwrap_or(WINDOWS_1252);
        let (units, bytes) = (mem::take(&mut self.units), mem::take(&mut self.bytes));
        let words = String::from_utf16_lossy(&units) + &encoding.decode_without_bom_handling(&bytes).0;
        if self.state.target == Target::Fonts {
            self.font_names.entry(self.state.font).or_insert_with(|| words.trim_end_matches(';').trim().to_owned());
        } else {
            let font = self.font_names.get(&self.state.font).map_or("", String::as_str);
            self.push(&symbols::shown(&words, font), self.state.look);
        }
    }

    fn push(&mut self, words: &str, look: Look) {
        match (self.state.target, self.notes.last_mut()) {
            _ if self.state.is_hidden || self.state.is_deleted => {}
            (Target::Body, _) => self.line.push(words, look),
            (Target::Note, Some(note)) => note.push(words, look),
            _ => {}
        }
    }

    fn control(&mut self, word: &str, number: Option<i32>) -> Result<(), ExtractError> {
        if word != "u" || !self.bytes.is_empty() {
            self.flush();
        }
        if mem::take(&mut self.is_starred) && !SHOWN.contains(&word) || UNSHOWN.split(' ').any(|name| name == word) {
            self.state.target = Target::Nowhere;
        }
        let (is_on, value, state) = (number != Some(0), number.unwrap_or(0), &mut self.state);
        let look = |look| if is_on { look } else { Look::Plain };
        match word {
            _ if state.target == Target::Nowhere => {}
            "*" => self.is_starred = true,
            "u" => {
                self.units.push(value as u16);
                self.to_skip = state.stand_ins;
            }
            "uc" => state.stand_ins = value.max(0) as usize,
            "ansicpg" => self.code_page = codepage::to_encoding(value as u16),
            "mac" => self.code_page = Some(encoding_rs::MACINTOSH),
            "fonttbl" => state.target = Target::Fonts,
            "deff" => (self.default_font, state.font) = (value, value),
            "f" => state.font = value,
            "fcharset" => {
                // Writers often leave the Western set on fonts that show the document's own code page.
                let page =
                    CHARSETS.iter().find(|(charset, _)| *charset == value && (value != 0 || self.code_page.is_none()));
                let page = page.map(|(_, page)| *page).or((value == 2).then_some(1252));
                self.font_encodings.extend(page.and_then(codepage::to_encoding).map(|it| (state.font, it)));
            }
            "super" => state.look = look(Look::Raised),
            "sub" => state.look = look(Look::Lowered),
            "strike" | "striked" => state.look = look(Look::Struck),
            "up" | "dn" if matches!(state.look, Look::Plain | Look::Shifted { .. }) => {
                let distance = number.unwrap_or(USUAL_SHIFT);
                state.look =
                    Look::shifted(if word == "up" { distance } else { distance.saturating_neg() }).unwrap_or_default();
            }
            "nosupersub" => state.look = Look::Plain,
            "v" => state.is_hidden = is_on,
            "deleted" => state.is_deleted = is_on,
            "plain" => {
                *state =
                    State { look: Look::Plain, is_hidden: false, is_deleted: false, font: self.default_font, ..*state }
            }
            "pard" => (state.is_in_table, state.heading) = (false, None),
            "intbl" => state.is_in_table = true,
            "outlinelevel" => state.heading = (0..9).contains(&value).then(|| (value as u8 + 1).min(6)),
            "footnote" => {
                let mark = format!("[{}]", self.notes.len() + 1);
                self.push(&mark, Look::Plain);
                self.notes.push(Line::default());
                (self.state.target, self.state.look) = (Target::Note, Look::Plain);
            }
            "par" | "\n" | "\r" | "sect" | "page" if state.target == Target::Body && !state.is_in_table => {
                self.end_paragraph()?
            }
            "cell" if state.target == Target::Body => self.table.cells.push(self.line.take()),
            "trowd" => self.table.shapes.clear(),
            "clvmrg" => self.table.next_shape.joins_above = true,
            "clmrg" => self.table.next_shape.joins_left = true,
            "cellx" => self.table.end_shape(value),
            "row" => self.table.end_row(),
            _ => self.push(sign(word), self.state.look),
        }
        Ok(())
    }

    fn end_paragraph(&mut self) -> Result<(), ExtractError> {
        self.table.write(&mut self.page)?;
        self.page.push(
            self.state.heading.map_or(BlockKind::Paragraph, BlockKind::Heading),
            &self.line.take_line(),
            None,
        );
        Ok(())
    }

    fn finish(mut self) -> Result<Page, ExtractError> {
        self.flush();
        self.end_paragraph()?;
        for (number, note) in (1..).zip(&mut self.notes) {
            self.page.push(BlockKind::Paragraph, &format!("[{number}] {}", note.take_line()), None);
        }
        Ok(super::titled(self.page))
    }
}

fn sign(word: &str) -> &'static str {
    match word {
        "par" | "\n" | "\r" | "line" | "tab" | "cell" | "nestcell" | "~" | "emspace" | "enspace" | "qmspace" => " ",
        "_" => "-",
        "emdash" => "—",
        "endash" => "–",
        "bullet" => "•",
        "lquote" => "‘",
        "rquote" => "’",
        "ldblquote" => "“",
        "rdblquote" => "”",
        _ => "",
    }
}
