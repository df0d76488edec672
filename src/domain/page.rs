//! A cleaned page: Markdown-like text, and the blocks that it is made of.
//! Every span slices the text on character boundaries.

use std::ops::Range;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Reference;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Page {
    pub metadata: Metadata,
    pub text: String,
    pub blocks: Vec<Block>,
    /// Each with the index of the block at which it begins, in order.
    #[serde(default)]
    places: Vec<(usize, Place)>,
    #[serde(default)]
    pub scans: Scans,
}

/// Where words stand in their file, as its own program would show it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Place {
    /// Such as "slide 3" or "sheet Stock". It lasts until the next.
    Part(String),
    /// Of one block.
    Row(u32),
    /// The first of one block, whose text has the file's line breaks.
    Line(u32),
}

/// What became of text that is only a picture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Scans {
    #[default]
    None,
    Unread,
    Recognised,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Metadata {
    pub title: String,
    pub author: Option<String>,
    pub site: Option<String>,
    pub published: Option<Date>,
    pub reference: Reference,
    /// The address of its lead picture, which may be relative.
    pub image: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub kind: BlockKind,
    /// The words alone, without the Markdown that marks their kind.
    pub span: Range<usize>,
    /// From 1, in a PDF.
    pub pdf_page: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BlockKind {
    Heading(u8),
    Paragraph,
    Item { depth: u8, number: Option<u32> },
    TableHeader,
    Row,
    Code,
}

impl Scans {
    pub fn caution(self) -> Option<&'static str> {
        match self {
            Self::None => None,
            Self::Unread => {
                Some("Some of its pages are pictures, which have not been read. Tesseract can read up to 200.")
            }
            Self::Recognised => Some("Text was recognised from pictures, and may have mistakes."),
        }
    }
}

impl Page {
    /// Stands between the cells of a row.
    pub const CELL_GAP: &str = " | ";

    pub fn about(metadata: Metadata) -> Self {
        Self { metadata, ..Self::default() }
    }

    /// Says where the next block stands.
    pub fn begin(&mut self, place: Place) {
        self.places.push((self.blocks.len(), place));
    }

    /// Such as "sheet Stock, rows 3–4" or "page 2, recognised text".
    pub fn place_of(&self, span: Range<usize>) -> Option<String> {
        let block_at = |at: usize| self.blocks.partition_point(|block| block.span.end < at);
        let begun =
            |block: usize| self.places[..self.places.partition_point(|(first, _)| *first <= block)].iter().rev();
        let numbered = |at: usize| {
            let block = block_at(at);
            begun(block).take_while(|(first, _)| *first == block).find_map(|(_, place)| match place {
                Place::Part(_) => None,
                Place::Row(row) => Some(("row", *row as usize)),
                Place::Line(line) => {
                    let before = self.text.get(self.blocks.get(block)?.span.start..at)?;
                    Some(("line", *line as usize + before.matches('\n').count()))
                }
            })
        };
        let first = block_at(span.start);
        let part =
            begun(first).find_map(|(_, place)| if let Place::Part(name) = place { Some(name.clone()) } else { None });
        let numbers = numbered(span.start).map(|(unit, from)| match numbered(span.end) {
            Some((_, to)) if to > from => format!("{unit}s {from}–{to}"),
            _ => format!("{unit} {from}"),
        });
        let page = self.blocks.get(first)?.pdf_page.map(|number| format!("page {number}"));
        let recognised = (self.scans == Scans::Recognised).then(|| "recognised text".to_owned());
        let names: Vec<String> = [part, numbers, page, recognised].into_iter().flatten().collect();
        (!names.is_empty()).then(|| names.join(", "))
    }

    pub fn push(&mut self, kind: BlockKind, words: &str, pdf_page: Option<u32>) {
        use BlockKind::{Code, Heading, Item, Paragraph, Row, TableHeader};
        if words.trim().is_empty() {
            return;
        }
        self.text.push_str(match (self.blocks.last().map(|block| block.kind), kind) {
            (None, _) => "",
            (Some(Item { .. }), Item { .. }) | (Some(TableHeader | Row), Row) => "\n",
            _ => "\n\n",
        });
        let (before, after) = match kind {
            Heading(level) => ("#".repeat(level.into()) + " ", String::new()),
            Paragraph => (String::new(), String::new()),
            Item { depth, number } => {
                let marker = number.map_or_else(|| "- ".to_owned(), |number| format!("{number}. "));
                ("  ".repeat(depth.into()) + &marker, String::new())
            }
            TableHeader => ("| ".to_owned(), format!(" |\n|{}", "---|".repeat(words.split(Self::CELL_GAP).count()))),
            Row => ("| ".to_owned(), " |".to_owned()),
            Code => {
                let fence = if words.contains("```") { "~~~~" } else { "```" };
                (format!("{fence}\n"), format!("\n{fence}"))
            }
        };
        self.text.push_str(&before);
        let start = self.text.len();
        self.text.push_str(words);
        self.blocks.push(Block { kind, span: start..self.text.len(), pdf_page });
        self.text.push_str(&after);
    }

    pub fn hash(&self) -> String {
        hex::encode(Sha256::digest(&self.text))
    }

    pub fn words_of(&self, block: &Block) -> &str {
        &self.text[block.span.clone()]
    }
}
