//! Turns the bytes of a page or file into a cleaned `Page`. Parsing runs in child processes: see `pool`.

mod csv;
pub mod decode;
mod docx;
pub mod html;
mod pdf;
mod plain;
mod pool;
mod walls;
pub mod worker;

use serde::{Deserialize, Serialize};

pub use pool::Extractor;
pub use walls::is_wall;

use crate::{config, domain::Page};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum ExtractError {
    #[error("no readable text; it may be empty, or need scripts to show anything")]
    Empty,
    #[error("not HTML, PDF, Word, Markdown, CSV or plain text")]
    NotText,
    #[error("its tags are nested too deeply")]
    TooDeep,
    #[error("a PDF with no text in it, probably a scan; run it through OCR first")]
    ScannedPdf,
    #[error("an encrypted PDF that needs a password")]
    EncryptedPdf,
    #[error("a damaged or cut-off PDF")]
    DamagedPdf,
    #[error("an older Office file, or one with a password; save it as .docx, without one")]
    OldOffice,
    #[error("a damaged Word file, or an archive of another kind; save it as .docx, PDF or CSV")]
    NotWord,
    #[error("took too long to parse (IBID_PARSE_TIMEOUT)")]
    Slow,
    #[error("the parser failed on it")]
    Crashed,
    #[error("the parser could not be started ({0})")]
    NoWorker(String),
}

/// What is known of some bytes, apart from the bytes.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Label {
    pub content_type: Option<String>,
    /// A file name, or a URL's path.
    pub name: String,
}

enum Format {
    Html,
    Markdown,
    Csv,
    Plain,
}

fn parse(label: &Label, bytes: Vec<u8>) -> Result<Page, ExtractError> {
    if config::is_pdf(&bytes) {
        return pdf::read(bytes);
    }
    if docx::is_office_file(&bytes) {
        return with_text(docx::read(bytes)?);
    }
    let media_type = label.content_type.as_deref().and_then(|value| value.parse::<mime::Mime>().ok());
    let format =
        format(media_type.as_ref(), &label.name, &encoding_rs::UTF_8.decode(&bytes[..bytes.len().min(1024)]).0);
    let text = decode::text(&bytes, media_type.as_ref(), matches!(format, Format::Html))?;
    let page = match format {
        Format::Html => html::main_content(&text)?,
        Format::Markdown => plain::markdown(&plain::without_colour_codes(&text))?,
        Format::Csv => csv::read(&plain::without_colour_codes(&text)),
        Format::Plain => plain::text(&plain::without_colour_codes(&text)),
    };
    with_text(page)
}

fn with_text(page: Page) -> Result<Page, ExtractError> {
    if page.blocks.is_empty() { Err(ExtractError::Empty) } else { Ok(page) }
}

fn format(media_type: Option<&mime::Mime>, name: &str, start: &str) -> Format {
    let extension = name.rsplit_once('.').unwrap_or_default().1.to_lowercase();
    match (media_type.map(mime::Mime::essence_str), extension.as_str()) {
        (Some("text/html" | "application/xhtml+xml"), _) => Format::Html,
        (Some("text/markdown" | "text/x-markdown"), _) | (_, "md" | "markdown") => Format::Markdown,
        (Some("text/csv" | "text/tab-separated-values"), _) | (_, "csv" | "tsv") => Format::Csv,
        (Some("text/plain"), _) | (_, "txt") => Format::Plain,
        (_, "html" | "htm" | "xhtml") => Format::Html,
        _ if start.trim_start().starts_with('<') => Format::Html,
        _ => Format::Plain,
    }
}
