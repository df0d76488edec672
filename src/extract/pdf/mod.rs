//! Text PDFs, in reading order, with each block's page number.

mod blocks;
mod lines;

use pdf_oxide::{PdfDocument, optional_content::decode_pdf_text_string};

use super::ExtractError;
use crate::{
    domain::{BlockKind, Page, Reference},
    text,
};

pub fn read(bytes: Vec<u8>) -> Result<Page, ExtractError> {
    let is_whole = bytes[bytes.len().saturating_sub(2048)..].windows(5).any(|end| end == b"%%EOF");
    let pdf = PdfDocument::from_bytes(bytes).ok().filter(|_| is_whole).ok_or(ExtractError::DamagedPdf)?;
    if pdf.is_encrypted() && !pdf.is_authenticated() {
        return Err(ExtractError::EncryptedPdf);
    }
    let count = pdf.page_count().map_err(|_| ExtractError::DamagedPdf)?;
    let sheets: Vec<_> = (0..count).map(|index| pdf.extract_spans(index).ok().map(lines::of)).collect();
    let is_damaged = count == 0 || sheets.iter().any(Option::is_none);
    let mut page = blocks::page(&sheets.into_iter().map(Option::unwrap_or_default).collect::<Vec<_>>());
    if page.blocks.is_empty() {
        return Err(if is_damaged { ExtractError::DamagedPdf } else { ExtractError::ScannedPdf });
    }
    let first_heading = page.blocks.iter().take(5).find(|block| matches!(block.kind, BlockKind::Heading(_)));
    page.metadata.title = text::shortened(
        info(&pdf, "Title").as_deref().or(first_heading.map(|block| page.words_of(block))).unwrap_or_default(),
        300,
    );
    if let Some(byline) = info(&pdf, "Author") {
        page.metadata.reference = Reference::new(byline.split(';').filter(|_| byline.contains(';')), None, None);
        page.metadata.author = Some(text::shortened(&byline, 300));
    }
    Ok(page)
}

fn info(pdf: &PdfDocument, key: &str) -> Option<String> {
    let info = pdf.resolve_references(pdf.trailer().as_dict()?.get("Info")?, 2).ok().filter(|_| !pdf.is_encrypted())?;
    let value = text::shortened(&decode_pdf_text_string(info.as_dict()?.get(key)?.as_string()?), 10_000);
    (!value.is_empty()).then_some(value)
}
