//! Word documents, by way of HTML.

use std::io::Cursor;

use office_oxide::{Document, DocumentFormat};

use super::{ExtractError, html};
use crate::{
    domain::{BlockKind, Page},
    text,
};

const ZIP: &[u8] = b"PK\x03\x04";
/// Both the older Office formats and files with a password are in this container.
const COMPOUND: &[u8] = b"\xd0\xcf\x11\xe0";

pub fn is_office_file(bytes: &[u8]) -> bool {
    bytes.starts_with(ZIP) || bytes.starts_with(COMPOUND)
}

pub fn read(bytes: Vec<u8>) -> Result<Page, ExtractError> {
    if bytes.starts_with(COMPOUND) {
        return Err(ExtractError::OldOffice);
    }
    let document =
        Document::from_reader(Cursor::new(bytes), DocumentFormat::Docx).map_err(|_| ExtractError::NotWord)?;
    document.as_docx().ok_or(ExtractError::NotWord)?;
    let (mut page, about) = (with_table_headers(html::all_content(&document.to_html())?), document.to_ir().metadata);
    let line =
        |field: Option<String>| field.map(|words| text::shortened(&words, 200)).filter(|words| !words.is_empty());
    // A template's title is often left in the properties, so the first heading comes first.
    if page.metadata.title.is_empty() {
        page.metadata.title = line(about.title).unwrap_or_default();
    }
    page.metadata.author = line(about.author);
    Ok(page)
}

/// Few people mark a table's header in Word, so a first row of words alone is taken for one.
fn with_table_headers(read: Page) -> Page {
    let mut page = Page { metadata: read.metadata.clone(), ..Page::default() };
    let is_row = |index: usize| {
        read.blocks.get(index).is_some_and(|block| matches!(block.kind, BlockKind::Row | BlockKind::TableHeader))
    };
    for (index, block) in read.blocks.iter().enumerate() {
        let words = read.words_of(block);
        let is_header =
            is_row(index) && !is_row(index.wrapping_sub(1)) && is_row(index + 1) && !words.contains(char::is_numeric);
        page.push(if is_header { BlockKind::TableHeader } else { block.kind }, words, None);
    }
    page
}
