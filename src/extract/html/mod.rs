//! HTML: the visible text as blocks, and which of those blocks are the main content.

mod embedded;
mod features;
mod flattened;
mod hidden;
mod hints;
mod icons;
mod maths;
mod metadata;
mod nodes;
mod outline;
mod picture;
mod select;
mod shell;
mod shifted;
mod table;
#[cfg(test)]
mod tests;
mod walker;

use html5ever::{ParseOpts, tendril::TendrilSink, tree_builder::TreeBuilderOpts};
use scraper::{Html, HtmlTreeSink};

pub use maths::is_prose;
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
/// A page that says less than this may be only a stand-in for its content.
const SCANT_BYTES: usize = 250;
/// A page that shows more than this, counting its furniture, did not wait for scripts.
const SHOWN_BYTES: usize = 1500;

pub fn main_content(source: &str) -> Result<Page, ExtractError> {
    let html = parse(source)?;
    let (described, outline) = (metadata::read(&html), Outline::of(&html));
    let kept = select::main_blocks(&outline, &described);
    let blocks: Vec<_> = outline.blocks.iter().zip(kept).filter_map(|(block, kept)| kept.then_some(block)).collect();
    let own_bytes = shell::own_bytes(&blocks);
    if own_bytes >= SCANT_BYTES || !shell::is_small(&blocks) {
        return Ok(page(described.metadata, blocks.into_iter().map(words)));
    }
    let (is_empty, data) = (shell::is_empty(&blocks), embedded::blocks(&html, own_bytes > 0));
    let shows_more = own_bytes > 0 && shell::own_bytes(&outline.blocks.iter().collect::<Vec<_>>()) > SHOWN_BYTES;
    if !shows_more && data.iter().map(|(_, text)| text.len()).sum::<usize>() > own_bytes * 2 {
        let is_repeated = |block: &TextBlock| data.iter().any(|(_, text)| text.contains(&block.text));
        let shown = blocks.into_iter().filter(|block| own_bytes > 0 && !shell::is_filler(block));
        let shown = shown.filter(|block| !is_repeated(block)).map(words);
        return Ok(page(described.metadata, shown.chain(data.iter().map(|(kind, text)| (*kind, text.as_str())))));
    }
    match shell::destination(&html, is_empty) {
        Some(target) => Err(ExtractError::Moved(target)),
        None if is_empty => Err(ExtractError::Empty),
        None => Ok(page(described.metadata, blocks.into_iter().map(words))),
    }
}

pub fn all_content(source: &str) -> Result<Page, ExtractError> {
    Ok(page(Metadata::default(), Outline::of(&parse(source)?).blocks.iter().map(words)))
}

/// For a page that has lost its layout on the way through Markdown.
pub fn flattened_content(source: &str) -> Result<Page, ExtractError> {
    let outline = Outline::of(&parse(source)?);
    let whole = page(Metadata::default(), outline.blocks.iter().map(words));
    // Without its notices, a wall would no longer be known for one.
    if super::is_wall(&whole) {
        return Ok(whole);
    }
    Ok(page(Metadata::default(), flattened::content(&outline.blocks).into_iter().map(words)))
}

fn words(block: &TextBlock) -> (BlockKind, &str) {
    (block.kind, &block.text)
}

fn page<'a>(metadata: Metadata, blocks: impl Iterator<Item = (BlockKind, &'a str)>) -> Page {
    let mut page = Page::about(metadata);
    for (kind, words) in blocks {
        if page.metadata.title.is_empty() && matches!(kind, BlockKind::Heading(1 | 2)) {
            page.metadata.title = text::shortened(words, 300);
        }
        page.push(kind, words, None);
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
