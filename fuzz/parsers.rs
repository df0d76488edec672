//! Fuzzes the parsers that ibid writes itself. They are included by path, which keeps the crate's own surface private.
#![no_main]

#[path = "../src/chunk.rs"]
mod chunk;
#[path = "../src/domain/mod.rs"]
mod domain;
#[path = "../src/verify/figures.rs"]
mod figures;
#[path = "../src/ui/layout.rs"]
mod layout;
#[path = "../src/verify/names.rs"]
mod names;
#[path = "../src/write/reply/mod.rs"]
mod reply;
#[path = "../src/text/mod.rs"]
mod text;
#[path = "../src/verify/units.rs"]
mod units;

use domain::{BlockKind, Page, Sentence};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(input) = str::from_utf8(bytes) else { return };

    let drafts = reply::read_all([input], 3);
    assert_eq!(drafts, reply::read_all(input.split_inclusive(|_| true), 3), "chunk boundaries changed the result");
    layout::segments(&drafts.into_iter().map(|draft| Sentence { parts: draft.parts, ..Sentence::default() }).collect::<Vec<_>>(), true);

    let kinds = [BlockKind::Paragraph, BlockKind::Heading(2), BlockKind::Code, BlockKind::TableHeader, BlockKind::Row];
    let mut page = Page::default();
    for words in input.split('\t') {
        // Repeats reach the limits on a unit's length.
        let repeats = if words.starts_with('+') { 900 / words.len() + 1 } else { 1 };
        page.push(kinds[words.len() % kinds.len()], &words.repeat(repeats), None);
    }
    chunk::assert_sound(&chunk::chunk(page));

    figures::respelled(input, &input.replace(',', ""));
    let mentions = names::Mentions::of(input, input);
    names::names(input).iter().for_each(|name| drop(mentions.has(name)));
});
