//! PDFs, in reading order, with each block's page number. A page of the file is a sheet here.

mod blocks;
mod cells;
mod direction;
mod forms;
mod glyphs;
mod lines;
mod margins;
mod scans;
mod spelling;
mod tables;
#[cfg(test)]
mod tests;

use hayro_interpret::{
    Context, Device, InterpreterCache, InterpreterSettings, RenderContent, TransformExt,
    hayro_syntax::{LoadPdfError, Pdf, page::Page as Sheet},
    interpret_page,
    kurbo::Rect,
};

use super::{
    ExtractError,
    ocr::{self, Recogniser},
};
use crate::{
    domain::{BlockKind, Page, Reference, Scans},
    text,
};

pub fn read(bytes: Vec<u8>, recogniser: Option<&Recogniser>) -> Result<Page, ExtractError> {
    let pdf = open(bytes)?;
    let cache = InterpreterCache::new();
    let mut fonts = glyphs::Fonts::default();
    let (mut sheets, mut heights, mut scanned) = (Vec::new(), Vec::new(), Vec::new());
    for (index, sheet) in pdf.pages().iter().enumerate() {
        let mut drawing = glyphs::Drawing::new(&mut fonts);
        draw(sheet, &cache, &mut drawing);
        scanned.extend(scans::Scan::of(index, sheet, &drawing));
        sheets.push(lines::of(drawing.into_glyphs(), &forms::fields(sheet)));
        heights.push(sheet.render_dimensions().1);
    }
    margins::clear(&mut sheets, &heights);
    let recognised = match recogniser {
        Some(recogniser) => scans::recognise(&pdf, &scanned, recogniser),
        None if scanned.is_empty() => Ok(Vec::new()),
        None => Err(ExtractError::ScannedPdf),
    };
    let mut page = blocks::page(&sheets, recognised.as_deref().unwrap_or_default());
    page.scans = match recognised {
        Err(error) if page.blocks.is_empty() => return Err(error),
        Err(_) => Scans::Unread,
        Ok(paragraphs) if paragraphs.is_empty() => Scans::None,
        Ok(_) => Scans::Recognised,
    };
    if page.blocks.is_empty() {
        let is_unreadable = |sheet: &Sheet| sheet.raw().contains_key("Contents") && sheet.page_stream().is_none();
        return Err(match recogniser {
            _ if sheets.is_empty() || pdf.pages().iter().any(is_unreadable) => ExtractError::DamagedPdf,
            Some(_) if scanned.is_empty() => ExtractError::Unrecognised("it has neither text nor scanned pages".into()),
            Some(_) => ocr::nothing_legible(),
            None => ExtractError::ScannedPdf,
        });
    }
    describe(&mut page, &pdf);
    Ok(page)
}

fn open(bytes: Vec<u8>) -> Result<Pdf, ExtractError> {
    if !bytes[bytes.len().saturating_sub(2048)..].windows(5).any(|end| end == b"%%EOF") {
        return Err(ExtractError::DamagedPdf);
    }
    Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(_) => ExtractError::EncryptedPdf,
        LoadPdfError::Invalid => ExtractError::DamagedPdf,
    })
}

/// The device sees the sheet as it is shown, in points from its lower left corner.
fn draw<'a>(sheet: &Sheet<'a>, cache: &InterpreterCache<'a>, device: &mut impl Device<'a>) {
    let (width, height) = sheet.render_dimensions();
    let bounds = Rect::new(0.0, 0.0, width.into(), height.into());
    let settings = InterpreterSettings { render_content: RenderContent::PAGE, ..InterpreterSettings::default() };
    let mut context = Context::new(sheet.initial_transform(false).to_kurbo(), bounds, cache, sheet.xref(), settings);
    interpret_page(sheet, &mut context, device);
}

fn describe(page: &mut Page, pdf: &Pdf) {
    let info = |bytes: Option<&[u8]>| {
        Some(text::shortened(&spelling::text_string(bytes?), 10_000)).filter(|value| !value.is_empty())
    };
    let first_heading = page.blocks.iter().take(5).find(|block| matches!(block.kind, BlockKind::Heading(_)));
    let title = info(pdf.metadata().title.as_deref());
    page.metadata.title =
        text::shortened(title.as_deref().or(first_heading.map(|block| page.words_of(block))).unwrap_or_default(), 300);
    if let Some(byline) = info(pdf.metadata().author.as_deref()) {
        page.metadata.reference = Reference::new(byline.split(';').filter(|_| byline.contains(';')), None, None);
        page.metadata.author = Some(text::shortened(&byline, 300));
    }
}
