//! A page cut up for ranking, and the parts of it that become evidence.

use std::{borrow::Cow, ops::Range, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{BlockKind, Metadata, Origin, Page, privacy::Reach};

/// A chunked page. It is the same for every question, so it is what the page cache holds.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Document {
    pub page: Page,
    pub units: Vec<Unit>,
    pub passages: Vec<Passage>,
    pub is_english: bool,
    /// Sorted hashes of runs of words, by which copies of one story are known.
    pub fingerprint: Vec<u32>,
}

/// The least that can be quoted: a sentence, a table's row, or some lines of code.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unit {
    pub span: Range<usize>,
    pub block: usize,
    /// For a row, the block that heads its table.
    pub table_header: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Passage {
    pub units: Range<usize>,
    /// The block of the nearest heading above.
    pub heading: Option<usize>,
    /// Hashed search terms of the passage, its heading and its table's header.
    pub terms: Vec<u32>,
}

/// A document as one question found it.
#[derive(Clone, Debug)]
pub struct Evidence {
    pub url: String,
    pub origin: Origin,
    pub reach: Reach,
    pub metadata: Metadata,
    pub document: Arc<Document>,
    /// Of its text.
    pub hash: String,
    pub fetched: jiff::Timestamp,
    /// Its place among the search results, from 0.
    pub rank: usize,
    pub copies: Vec<String>,
    /// Passages that the index found by meaning, each with its cosine.
    pub similar: Vec<(usize, f32)>,
    /// What ranking chose from it, best first.
    pub excerpts: Vec<Excerpt>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Excerpt {
    pub units: Range<usize>,
    pub heading: Option<usize>,
    /// The chance that it answers.
    pub score: f32,
}

/// Words of the question, as they were typed, that the evidence lacks.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Missing {
    #[default]
    Nothing,
    FromEveryPage(Vec<String>),
    FromTheClosestPassage(Vec<String>),
}

impl Document {
    pub fn unit_text(&self, unit: usize) -> &str {
        &self.page.text[self.units[unit].span.clone()]
    }

    pub fn unit_kind(&self, unit: usize) -> BlockKind {
        self.page.blocks[self.units[unit].block].kind
    }

    pub fn block_text(&self, block: usize) -> &str {
        self.page.words_of(&self.page.blocks[block])
    }

    pub fn passage_of(&self, unit: usize) -> usize {
        self.passages.partition_point(|passage| passage.units.end <= unit)
    }

    /// Those that hold these bytes, with so many neighbours on each side.
    pub fn passages_over(&self, [start, end]: [usize; 2], neighbours: usize) -> impl Iterator<Item = &Passage> {
        let [first, last] = [start, end.saturating_sub(1)]
            .map(|at| self.passage_of(self.units.partition_point(|unit| unit.span.end <= at)));
        self.passages.iter().take(last + 1 + neighbours).skip(first.saturating_sub(neighbours))
    }

    /// The block's first unit, or for a heading the first under it. Past the last block it is the count of units.
    pub fn first_unit_from(&self, block: usize) -> usize {
        self.units.partition_point(|unit| unit.block < block)
    }

    /// Roughly the memory that it holds.
    pub fn bytes(&self) -> usize {
        let terms: usize = self.passages.iter().map(|passage| passage.terms.capacity()).sum();
        let records = self.page.blocks.len() + self.units.len() + self.passages.len();
        self.page.text.capacity() + 4 * (terms + self.fingerprint.len()) + 56 * records + 512
    }
}

impl Evidence {
    /// Read just now, and first among the results.
    pub fn new(url: String, origin: Origin, metadata: Metadata, document: Arc<Document>) -> Self {
        let fetched = jiff::Timestamp::now();
        Self {
            url,
            origin,
            reach: origin.reach(),
            metadata,
            hash: document.page.hash(),
            document,
            fetched,
            rank: 0,
            copies: Vec::new(),
            similar: Vec::new(),
            excerpts: Vec::new(),
        }
    }

    /// Its title, after its file's path if it is one of the user's, where the subject often stands alone.
    pub fn name(&self) -> Cow<'_, str> {
        let title = &self.metadata.title;
        match self.metadata.site.as_ref().filter(|path| self.origin == Origin::Document && *path != title) {
            Some(path) => format!("{path}: {title}").into(),
            None => title.into(),
        }
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.url == other.url && self.hash == other.hash
    }

    /// The cosine by which the index found the passage, if it did.
    pub fn similarity(&self, passage: usize) -> Option<f32> {
        self.similar.iter().find(|(similar, _)| *similar == passage).map(|(_, cosine)| *cosine)
    }

    /// The start of a heading, unless it only repeats the title.
    pub fn heading_text(&self, heading: Option<usize>) -> Option<&str> {
        let text = self.document.block_text(heading?);
        Some(&text[..text.floor_char_boundary(200)]).filter(|text| !self.metadata.title.contains(text))
    }
}
