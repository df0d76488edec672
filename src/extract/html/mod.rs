//! HTML: the visible text as blocks, and which of those blocks are the main content.

mod features;
mod hidden;
mod hints;
mod metadata;
mod outline;
mod select;
mod table;

use html5ever::{ParseOpts, tendril::TendrilSink, tree_builder::TreeBuilderOpts};
use scraper::{Html, HtmlTreeSink};

pub use select::fitting_row;

use self::outline::{Outline, TextBlock};
use super::ExtractError;
use crate::{
    domain::{BlockKind, Metadata, Page},
    text,
};

/// The parser's cost grows with the square of the depth. Browsers stop nesting at 512.
const MAX_DEPTH: usize = 2048;
const FEED_BYTES: usize = 16 << 10;

pub fn main_content(source: &str) -> Result<Page, ExtractError> {
    let html = parse(source)?;
    let (described, outline) = (metadata::read(&html), Outline::of(&html));
    let kept = select::main_blocks(&outline, &described);
    Ok(page(described.metadata, outline.blocks.iter().zip(kept).filter_map(|(block, kept)| kept.then_some(block))))
}

pub fn all_content(source: &str) -> Result<Page, ExtractError> {
    Ok(page(Metadata::default(), Outline::of(&parse(source)?).blocks.iter()))
}

fn page<'a>(metadata: Metadata, blocks: impl Iterator<Item = &'a TextBlock>) -> Page {
    let mut page = Page { metadata, ..Page::default() };
    for block in blocks {
        if page.metadata.title.is_empty() && matches!(block.kind, BlockKind::Heading(1 | 2)) {
            page.metadata.title = text::shortened(&block.text, 300);
        }
        page.push(block.kind, &block.text, None);
    }
    page
}

fn parse(mut source: &str) -> Result<Html, ExtractError> {
    let tree_builder = TreeBuilderOpts { scripting_enabled: false, ..TreeBuilderOpts::default() };
    let mut parser = html5ever::parse_document(
        HtmlTreeSink::new(Html::new_document()),
        ParseOpts { tree_builder, ..ParseOpts::default() },
    );
    while !source.is_empty() {
        let (fed, rest) = source.split_at(source.floor_char_boundary(FEED_BYTES));
        parser.process(fed.into());
        source = rest;
        let sink = &parser.tokenizer.sink.sink;
        let tree = &sink.0.borrow().tree;
        let newest = tree.nodes().next_back().unwrap_or(tree.root());
        if newest.ancestors().nth(MAX_DEPTH).is_some() {
            return Err(ExtractError::TooDeep);
        }
    }
    Ok(parser.finish())
}
