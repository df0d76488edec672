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
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Metadata {
    pub title: String,
    pub author: Option<String>,
    pub site: Option<String>,
    pub published: Option<Date>,
    pub reference: Reference,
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

impl Page {
    /// Stands between the cells of a row.
    pub const CELL_GAP: &str = " | ";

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
