//! Bytes to text, as a browser does it: by byte-order mark, else header, else `meta` tag, else a guess.

use std::{borrow::Cow, sync::LazyLock};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use regex::bytes::Regex;

use super::ExtractError;

static DECLARED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i-u)(?:<meta|^<\?xml)[^>]+(?:charset|encoding)\s*=\s*["']?([\w-]+)"#).expect("a valid pattern")
});
const HEAD_BYTES: usize = 8 << 10;
const MIN_BASE64_BYTES: usize = 200;
const GUESS_BYTES: usize = 256 << 10;

/// Only markup declares its own charset; other text merely quotes such tags.
pub fn text(bytes: &[u8], media_type: Option<&mime::Mime>, is_markup: bool) -> Result<String, ExtractError> {
    let in_header =
        media_type.and_then(|media_type| Encoding::for_label(media_type.get_param(mime::CHARSET)?.as_str().as_bytes()));
    let in_page = || {
        Encoding::for_label(&DECLARED.captures(&bytes[..bytes.len().min(HEAD_BYTES)])?[1])
            .map(Encoding::output_encoding)
    };
    let (text, ..) =
        in_header.or_else(|| is_markup.then(in_page).flatten()).unwrap_or_else(|| guess(bytes)).decode(bytes);
    let start = crate::text::first_chars(&text, 2048);
    let controls = start.chars().filter(|c| c.is_ascii_control() && !c.is_ascii_whitespace() && *c != '\x1b').count();
    if controls > 2 && controls * 50 > start.len() {
        return Err(ExtractError::NotText);
    }
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into_owned() })
}

fn guess(bytes: &[u8]) -> &'static Encoding {
    if str::from_utf8(bytes).is_ok() {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let from = Encoding::ascii_valid_up_to(bytes).saturating_sub(64);
    detector.feed(&bytes[from..bytes.len().min(from + GUESS_BYTES)], false);
    detector.guess(None, Utf8Detection::Allow)
}

/// Puts a note in place of embedded pictures, keys and the like. Lines keep their numbers.
pub fn without_base64(source: &str) -> Cow<'_, str> {
    static RUN: LazyLock<regex::Regex> = LazyLock::new(|| {
        regex::Regex::new(r"(?:[A-Za-z0-9+/]{60,}\n?)+(?:[A-Za-z0-9+/]*==?)?").expect("a valid pattern")
    });
    RUN.replace_all(source, |found: &regex::Captures| {
        let run = &found[0];
        // Checksums and gene sequences are as long, but less mixed.
        let is_mixed = [char::is_uppercase, char::is_lowercase, char::is_numeric].iter().all(|test| run.contains(test));
        if run.len() >= MIN_BASE64_BYTES && is_mixed {
            "[encoded data]".to_owned() + &"\n".repeat(run.matches('\n').count())
        } else {
            run.to_owned()
        }
    })
}
