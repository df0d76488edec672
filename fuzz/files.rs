//! Fuzzes the readers of files. An input is a name, a line break and the bytes. For the name `zip`, those are several
//! such inputs, which are packed here so that a change reaches the XML rather than a checksum.
#![no_main]

#[path = "../src/chunk.rs"]
mod chunk;
#[path = "../src/domain/mod.rs"]
mod domain;
#[path = "../src/extract/mod.rs"]
mod extract;
#[path = "../src/text/mod.rs"]
mod text;
#[path = "../src/fitted/trees.rs"]
mod trees;

mod fitted {
    pub use crate::trees::Trees;
}

mod config {
    pub fn cores() -> usize {
        1
    }

    pub fn is_pdf(start: &[u8]) -> bool {
        start.starts_with(b"%PDF-")
    }
}

use std::io::{Cursor, Write};

use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

/// For `trees`.
fn chance(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds).exp())
}

fn named(input: &[u8]) -> Option<(&str, &[u8])> {
    let end = input.iter().position(|byte| *byte == b'\n')?;
    Some((str::from_utf8(&input[..end]).ok()?, &input[end + 1..]))
}

fn packed(parts: &[u8]) -> Option<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in parts.split(|byte| *byte == 0x1e).filter_map(named) {
        archive.start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored)).ok()?;
        archive.write_all(bytes).ok()?;
    }
    Some(archive.finish().ok()?.into_inner())
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((name, bytes)) = named(input) else { return };
    let Some(bytes) = (if name == "zip" { packed(bytes) } else { Some(bytes.to_vec()) }) else { return };
    if let Ok(page) = extract::parse(&extract::Label { name: name.to_owned(), ..Default::default() }, bytes) {
        let document = chunk::chunk(page);
        for unit in &document.units {
            document.page.place_of(unit.span.clone());
            text::markdown::quoted(&text::quoting::without_footnotes(&document.page.text[unit.span.clone()]));
        }
    }
});
