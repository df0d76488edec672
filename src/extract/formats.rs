//! Which reader a file gets: by how it starts where that is sure, else by its media type and name.

use std::sync::LazyLock;

use regex::Regex;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Html,
    Markdown,
    Csv,
    Plain,
    Json,
    Xml,
    Notebook,
    Code,
    Mail,
    Rtf,
    /// Told apart by content alone.
    Binary,
}

const EXTENSIONS: [(Format, &str); 11] = [
    (Format::Html, "html htm xhtml"),
    (Format::Markdown, "md markdown mdx mdown qmd rmd"),
    // Many programs export text under the name of a workbook.
    (Format::Csv, "csv tsv tab xls"),
    (Format::Plain, "txt text rst adoc asciidoc org log srt vtt"),
    (Format::Json, "json jsonl ndjson jsonld geojson"),
    (Format::Xml, "xml fodt fods fodp"),
    (Format::Notebook, "ipynb"),
    (Format::Mail, "eml mbox mht mhtml"),
    (Format::Rtf, "rtf"),
    (
        Format::Binary,
        "pdf docx docm dotx doc xlsx xlsm xltx xlsb pptx pptm ppsx potx ppt pps odt ott ods ots odp otp epub msg \
         png jpg jpeg tif tiff webp gif bmp",
    ),
    (
        Format::Code,
        "rs py pyi js mjs cjs jsx ts tsx go java kt kts scala groovy gradle c h cc cpp cxx hh hpp cs fs vb swift m mm \
         rb php pl pm lua r jl dart ex exs erl hs ml clj lisp el nim zig sol f90 asm cu sh bash zsh fish ps1 bat cmd \
         sql graphql proto css scss sass less vue svelte astro tex bib toml yaml yml ini cfg conf properties jsonc \
         json5 tf hcl nix cmake mk dockerfile diff patch",
    ),
];
const BARE_NAMES: [(Format, &str); 2] = [
    (Format::Plain, "readme license licence copying notice authors contributing changelog changes news install todo"),
    (Format::Code, "makefile gnumakefile dockerfile containerfile justfile gemfile rakefile jenkinsfile procfile"),
];

/// Whether a file of this name, in a folder, is worth reading.
pub fn is_known(name: &str) -> bool {
    Format::by_name(name).is_some()
}

impl Format {
    fn by_name(path: &str) -> Option<Self> {
        let name = path.rsplit(['/', '\\']).next()?;
        let (table, key) = name.rsplit_once('.').map_or((&BARE_NAMES[..], name), |(_, end)| (&EXTENSIONS[..], end));
        table.iter().find(|(_, keys)| keys.split(' ').any(|known| known.eq_ignore_ascii_case(key))).map(|row| row.0)
    }

    pub fn of(media_type: Option<&mime::Mime>, name: &str, start: &str) -> Self {
        let (start, by_name) = (start.trim_start(), Self::by_name(name));
        let is_html = || ["<html", "<table"].iter().any(|tag| start.to_lowercase().contains(tag));
        match (media_type.map(mime::Mime::essence_str), by_name) {
            _ if start.starts_with("{\\rtf") => Self::Rtf,
            (Some("text/html" | "application/xhtml+xml"), _) => Self::Html,
            (Some("text/markdown" | "text/x-markdown"), _) | (_, Some(Self::Markdown)) => Self::Markdown,
            (Some("text/csv" | "text/tab-separated-values"), _) => Self::Csv,
            (_, Some(format @ (Self::Notebook | Self::Json | Self::Mail))) => format,
            (Some("application/json" | "application/ld+json" | "application/x-ndjson"), _) => Self::Json,
            (_, Some(Self::Code)) => Self::Code,
            (Some("message/rfc822"), _) => Self::Mail,
            _ if is_mime_message(start) => Self::Mail,
            (_, Some(Self::Csv)) if !(start.starts_with("<?xml") || start.starts_with('<') && is_html()) => Self::Csv,
            (Some("text/plain"), _) | (_, Some(Self::Plain)) => Self::Plain,
            (_, Some(Self::Html)) => Self::Html,
            _ if (by_name == Some(Self::Xml) || start.starts_with("<?xml")) && !start.contains("<html") => Self::Xml,
            _ if start.starts_with('<') => Self::Html,
            _ if start.starts_with("#!") => Self::Code,
            _ if start.strip_prefix(['{', '[']).is_some_and(|rest| rest.trim_start().starts_with(['"', '{'])) => {
                Self::Json
            }
            _ => Self::Plain,
        }
    }
}

fn is_mime_message(start: &str) -> bool {
    static HEADERS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)\A(?:(?:[a-z0-9-]+:|[ \t]|From ).*\n)*(?:MIME-Version|Content-Transfer-Encoding):")
            .expect("a valid pattern")
    });
    HEADERS.is_match(start)
}

/// Gzip, 7-Zip, RAR, xz, Zstandard, an empty zip, bzip2 or tar.
pub fn is_archive(bytes: &[u8]) -> bool {
    const STARTS: [&[u8]; 6] =
        [b"\x1f\x8b", b"7z\xbc\xaf", b"Rar!\x1a", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"PK\x05\x06"];
    let has_at = |at: usize, mark: &[u8]| bytes.get(at..).is_some_and(|rest| rest.starts_with(mark));
    STARTS.iter().any(|start| has_at(0, start))
        || (has_at(0, b"BZh") && has_at(4, b"1AY&SY"))
        || (has_at(257, b"ustar") && has_at(99, b"\0"))
}

#[cfg(test)]
mod tests {
    use crate::extract::{ExtractError, read_named};

    #[test]
    fn knows_documents_and_code_by_name() {
        assert!(["a/Stock.XLSX", "v1.2/Makefile", "README", "main.rs", "scan.jpg"].into_iter().all(super::is_known));
        assert!(!["film.mp4", ".env", "id_rsa", "rs", "a."].into_iter().any(super::is_known));
    }

    #[test]
    fn archives_and_unknown_bytes_are_told_apart() {
        assert_eq!(read_named("a.txt", b"\x1f\x8b\x08\0\0\0"), Err(ExtractError::Archive));
        assert_eq!(read_named("a.txt", b"\x7fELF\x02\x01\0\0\0\0"), Err(ExtractError::NotText));
    }
}
