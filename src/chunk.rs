//! Splits a page into passages along sentences and headings.
//! Every unit slices the page's text on character boundaries, and every unit is in one passage.

use std::ops::Range;

use crate::{
    domain::{BlockKind, Document, Page, Passage, Unit},
    text::{self, language::Language, sentences, terms},
};

const PASSAGE_WORDS: usize = 70;
/// Text with no full stops is cut into units of at most this many bytes.
const UNIT_BYTES: usize = 700;
const SHINGLE_TERMS: usize = 4;
const FINGERPRINT_TERMS: usize = 4000;

pub fn chunk(page: Page) -> Document {
    let mut document = Document { is_english: is_english(&page), page, ..Document::default() };
    let (mut heading, mut table_header) = (None, None);
    let (mut words, mut bytes) = (0, 0);
    let blocks = document.page.blocks.clone();
    for (index, block) in blocks.iter().enumerate() {
        let next_kind = blocks.get(index + 1).map(|next| next.kind);
        match block.kind {
            // With nothing under it, a heading is itself content, as in a list of headlines.
            BlockKind::Heading(level)
                if next_kind.is_some_and(|next| !matches!(next, BlockKind::Heading(l) if l <= level)) =>
            {
                heading = Some(index);
                continue;
            }
            BlockKind::TableHeader if next_kind == Some(BlockKind::Row) => {
                table_header = Some(index);
                continue;
            }
            BlockKind::Row => {}
            _ => table_header = None,
        }
        for span in unit_spans(&document.page.text, block.kind, block.span.clone()) {
            let unit_words = text::word_count(&document.page.text[span.clone()]);
            let same_page = document.units.last().is_some_and(|last| blocks[last.block].pdf_page == block.pdf_page);
            let has_room = words + unit_words / 2 <= PASSAGE_WORDS && bytes + span.len() <= 2 * UNIT_BYTES;
            let at = document.units.len();
            match document.passages.last_mut() {
                Some(open) if open.heading == heading && same_page && has_room => open.units.end = at + 1,
                _ => {
                    document.passages.push(Passage { units: at..at + 1, heading, terms: Vec::new() });
                    (words, bytes) = (0, 0);
                }
            }
            (words, bytes) = (words + unit_words, bytes + span.len());
            document.units.push(Unit { span, block: index, table_header });
        }
    }
    index_terms(&mut document);
    document
}

fn is_english(page: &Page) -> bool {
    // The middle of a page is more often prose than its top is.
    Language::of(&page.text[page.text.floor_char_boundary(page.text.len().saturating_sub(1200) / 2)..]).is_english()
}

fn unit_spans(text: &str, kind: BlockKind, block: Range<usize>) -> Vec<Range<usize>> {
    let whole = match kind {
        BlockKind::Code | BlockKind::Row | BlockKind::TableHeader => vec![block],
        _ => sentences::split(&text[block.clone()])
            .into_iter()
            .map(|span| block.start + span.start..block.start + span.end)
            .collect(),
    };
    let mut spans = Vec::new();
    for Range { mut start, end } in whole {
        while end - start > UNIT_BYTES {
            let window = &text[start..text.floor_char_boundary(start + UNIT_BYTES)];
            let gaps = ["\n", "; ", "，", " "];
            let gap = gaps
                .iter()
                .find_map(|gap| window.rfind(gap).filter(|&at| at > UNIT_BYTES / 2).map(|at| at + gap.len()));
            let cut = gap.unwrap_or(window.len());
            spans.push(start..start + window[..cut].trim_end().len());
            start += cut;
        }
        spans.push(start..end);
    }
    spans.retain(|span| !text[span.clone()].trim().is_empty());
    spans
}

fn index_terms(document: &mut Document) {
    let mut running: Vec<u32> = Vec::new();
    for index in 0..document.passages.len() {
        let Passage { units, heading, .. } = document.passages[index].clone();
        let mut found: Vec<u32> =
            units.clone().flat_map(|unit| terms::hashed_terms(document.unit_text(unit))).collect();
        if running.len() < FINGERPRINT_TERMS {
            running.extend(&found);
        }
        let table_header = units.clone().find_map(|unit| document.units[unit].table_header);
        for block in heading.into_iter().chain(table_header) {
            found.extend(terms::hashed_terms(text::first_chars(document.block_text(block), 300)));
        }
        found.shrink_to_fit();
        document.passages[index].terms = found;
    }
    document.fingerprint = running.windows(SHINGLE_TERMS).map(|shingle| terms::hash(shingle) as u32).collect();
    document.fingerprint.sort_unstable();
    document.fingerprint.dedup();
}

/// Panics unless the document keeps this module's promises.
#[cfg(any(test, fuzzing))]
pub fn assert_sound(document: &Document) {
    let in_passages: Vec<usize> = document.passages.iter().flat_map(|passage| passage.units.clone()).collect();
    assert_eq!(in_passages, (0..document.units.len()).collect::<Vec<_>>());
    assert!(document.units.iter().all(|unit| !unit.span.is_empty() && unit.span.len() <= UNIT_BYTES));
    assert!(document.units.windows(2).all(|pair| pair[0].span.end <= pair[1].span.start));
    for (index, block) in document.page.blocks.iter().enumerate() {
        let units = (0..document.units.len()).filter(|&unit| document.units[unit].block == index);
        let kept: String = units.flat_map(|unit| document.unit_text(unit).split_whitespace()).collect();
        let labels_others = kept.is_empty() && matches!(block.kind, BlockKind::Heading(_) | BlockKind::TableHeader);
        assert!(
            labels_others || kept == document.block_text(index).split_whitespace().collect::<String>(),
            "text was lost"
        );
    }
    for passage in &document.passages {
        text::quoting::text_of(document, passage.units.clone());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::quoting;

    fn document(blocks: &[(BlockKind, &str)]) -> Document {
        let mut page = Page::default();
        blocks.iter().for_each(|(kind, words)| page.push(*kind, words, None));
        chunk(page)
    }

    #[test]
    fn a_passage_carries_its_heading_and_its_tables_header() {
        let mut blocks = vec![
            (BlockKind::Paragraph, "Intro."),
            (BlockKind::Heading(2), "Ranges"),
            (BlockKind::TableHeader, "Port | Range"),
        ];
        blocks.extend([(BlockKind::Row, "Avonmouth | 12.2 m"); 60]);
        let document = document(&blocks);
        let last = document.passages.last().unwrap();
        assert!(document.passages.len() > 3);
        assert_eq!(document.passages[0].units, 0..1);
        assert_eq!(document.block_text(last.heading.unwrap()), "Ranges");
        assert!(quoting::text_of(&document, last.units.clone()).starts_with("Port | Range\nAvonmouth | 12.2 m"));
        assert_eq!(quoting::statement_of(&document, 1), "Port: Avonmouth; Range: 12.2 m");
    }

    #[test]
    fn text_without_spaces_or_stops_is_still_cut() {
        let document = document(&[(BlockKind::Paragraph, &"é".repeat(50_000))]);
        assert_sound(&document);
        assert!(document.passages.len() > 50);
    }

    #[test]
    fn random_pages_lose_no_text() {
        let pieces = ["Tide", " ", ". ", "。", "\n", "é", "潮汐", "[1]", "Dr. ", "\u{301}", "🌊", " | ", "? A"];
        let kinds =
            [BlockKind::Paragraph, BlockKind::Heading(2), BlockKind::Code, BlockKind::Row, BlockKind::TableHeader];
        let mut random = fastrand::Rng::with_seed(11);
        for _ in 0..150 {
            let mut page = Page::default();
            for _ in 0..random.usize(..8) {
                let words: String = (0..random.usize(..400)).map(|_| pieces[random.usize(..pieces.len())]).collect();
                page.push(kinds[random.usize(..kinds.len())], &words, None);
            }
            assert_sound(&chunk(page));
        }
    }
}
