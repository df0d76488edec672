//! Gives a document's units as text to read, and as a link that opens the source at them.

use std::{borrow::Cow, ops::Range, sync::LazyLock};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;

use crate::domain::{BlockKind, Document, Evidence, Line, Origin, Page, Quote};

/// Up to this many words are linked whole; more are linked by their two ends.
const EXACT_WORDS: usize = 10;
const END_WORDS: usize = 4;

static FOOTNOTE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\s?[\[【](?:\^?[1-9]\d{0,2}(?:\s?[,–-]\s?\d{1,3})*|(?:note|nb) \d+|citation needed|edit)[\]】]")
        .expect("a valid pattern")
});

/// A page's own marks must never be mistaken for ibid's citations. Code, `a[1]` and an interval are not marks.
pub fn without_footnotes(text: &str) -> Cow<'_, str> {
    let (mut seen, mut in_code) = (0, false);
    FOOTNOTE.replace_all(text, |found: &regex::Captures| {
        let (mark, before) = (found.get_match().as_str(), &text[..found.get_match().start()]);
        in_code ^= before[seen..].matches('`').count() % 2 == 1;
        seen = before.len();
        let is_text = in_code
            || (mark.starts_with('[') && ends_in_identifier(before))
            || (mark.contains(',') && introduces_values(before));
        if is_text { mark.to_owned() } else { String::new() }
    })
}

/// Whether brackets after this text hold values rather than references.
pub fn introduces_values(text: &str) -> bool {
    let last = text.trim_end().rsplit([' ', '\n']).next().unwrap_or_default();
    ["interval", "range", "list", "array", "vector", "tuple", "set", "within", "between", "=", "∈"].contains(&last)
}

/// Whether the text ends in a name that only a program would use, such as `a` or `row_list`.
pub fn ends_in_identifier(text: &str) -> bool {
    let name: Vec<char> = text.chars().rev().take(24).take_while(|&c| c.is_ascii_alphanumeric() || c == '_').collect();
    let mut before = text.chars().rev().skip(name.len());
    match name[..] {
        [letter] => letter.is_ascii_lowercase() && before.next().is_none_or(|c| matches!(c, ' ' | '(' | '\n')),
        [_, .., first] => first != '_' && name.contains(&'_') || name.ends_with(&['v', 'g', 'r', 'a']),
        [] => false,
    }
}

/// The units as plain text. Rows come under their table's header, and code keeps its lines.
pub fn text_of(document: &Document, units: Range<usize>) -> String {
    let mut text = String::new();
    let mut previous = None;
    for index in units {
        let (unit, kind) = (&document.units[index], document.unit_kind(index));
        match previous.map(|previous: usize| &document.units[previous]) {
            Some(before) if before.block == unit.block => {
                text.push_str(&document.page.text[before.span.end..unit.span.start])
            }
            Some(_) => text.push('\n'),
            None => {}
        }
        if let Some(header) = unit.table_header
            && previous.is_none_or(|previous| document.units[previous].table_header != Some(header))
        {
            text.push_str(&without_footnotes(document.block_text(header)));
            text.push('\n');
        }
        let words = document.unit_text(index);
        text.push_str(&if kind == BlockKind::Code { words.into() } else { without_footnotes(words) });
        previous = Some(index);
    }
    text
}

/// The units as a chat model best reads them: with their lists' marks, their tables' bars and their code's fences.
pub fn markdown_of(document: &Document, units: Range<usize>) -> String {
    let (units, text, mut page) = (&document.units[units], &document.page.text, Page::default());
    let mut header = None;
    for run in units.chunk_by(|a, b| a.block == b.block) {
        if let Some(block) = run[0].table_header.filter(|&block| header.replace(block) != Some(block)) {
            page.push(BlockKind::TableHeader, &without_footnotes(document.block_text(block)), None);
        }
        let (kind, words) =
            (document.page.blocks[run[0].block].kind, &text[run[0].span.start..run[run.len() - 1].span.end]);
        page.push(kind, &if kind == BlockKind::Code { words.into() } else { without_footnotes(words) }, None);
    }
    page.text
}

/// A quotation's lines as one plain text.
pub fn plain_text(document: &Document, lines: &[Line]) -> String {
    let words = |line: &Line| match *line {
        Line::Unit(unit) => statement_of(document, unit),
        _ => without_footnotes(line.text(document)).into_owned(),
    };
    lines.iter().map(words).collect::<Vec<_>>().join(" ")
}

/// A passage under its heading, or else its document's title.
pub fn passage_text(document: &Document, passage: usize) -> String {
    let passage = &document.passages[passage];
    let heading = passage.heading.map_or(&*document.page.metadata.title, |heading| document.block_text(heading));
    format!("{}\n{}", super::first_chars(heading, 120), text_of(document, passage.units.clone()))
}

/// A unit as a statement that stands alone: a row's cells are named by its header.
pub fn statement_of(document: &Document, unit: usize) -> String {
    let words = document.unit_text(unit);
    match document.units[unit].table_header {
        Some(header) => without_footnotes(&named_cells(document.block_text(header), words)).into_owned(),
        None if document.unit_kind(unit) == BlockKind::Code => words.to_owned(),
        None => without_footnotes(words).into_owned(),
    }
}

pub fn named_cells(header: &str, row: &str) -> String {
    let names = header.split(Page::CELL_GAP).map(str::trim).chain(std::iter::repeat(""));
    let cells = row.split(Page::CELL_GAP).map(str::trim).zip(names).filter(|(cell, _)| !cell.is_empty());
    let named = cells.map(|(cell, name)| if name.is_empty() { cell.to_owned() } else { format!("{name}: {cell}") });
    named.collect::<Vec<_>>().join("; ")
}

pub fn quote(evidence: &Evidence, source: usize, units: Range<usize>) -> Quote {
    let span = [evidence.document.units[units.start].span.start, evidence.document.units[units.end - 1].span.end];
    Quote { source, text: text_of(&evidence.document, units.clone()), link: link(evidence, units), span, score: None }
}

fn link(evidence: &Evidence, units: Range<usize>) -> String {
    let (document, url) = (&evidence.document, &evidence.url);
    let (first, last) = (&document.units[units.start], &document.units[units.end - 1]);
    if let Some(number) = document.page.blocks[first.block].pdf_page {
        return format!("{url}#page={number}");
    }
    let text = &document.page.text;
    let (opening, closing) = (runs(&text[first.span.clone()]), runs(&text[last.span.clone()]));
    match (opening.first(), closing.last()) {
        // A snippet's words may have been changed by the provider.
        (Some(start), Some(end)) if evidence.origin != Origin::Snippet => {
            let whole = (units.len() == 1 && opening.len() == 1).then_some(*start);
            format!("{url}#:~:text={}", directive(&text[..first.span.start], start, end, whole))
        }
        _ => url.clone(),
    }
}

/// A browser matches each end of a fragment within one cell or line, and footnote marks may be spelled otherwise there.
fn runs(text: &str) -> Vec<&str> {
    let runs = text
        .lines()
        .flat_map(|line| line.split(Page::CELL_GAP))
        .flat_map(|cell| cell.split('`'))
        .flat_map(|cell| FOOTNOTE.split(cell));
    runs.map(str::trim).filter(|run| run.contains(char::is_alphanumeric)).collect()
}

/// `whole` is the quotation when it is a single run, and then both `start` and `end` are too.
fn directive(earlier: &str, start: &str, end: &str, whole: Option<&str>) -> String {
    let encoded = |text: &str| utf8_percent_encode(&super::one_line(text), NON_ALPHANUMERIC).to_string();
    let (start_cuts, end_cuts) = (cuts(start), cuts(end));
    // The browser takes the first match, so the start grows until nothing earlier has it.
    let mut unique = start_cuts
        .iter()
        .copied()
        .skip(END_WORDS - 1)
        .take(24)
        .filter(|&cut| !earlier.contains(start[..cut].trim_end()));
    let start_end = unique.next().unwrap_or(start.len());
    let end_start = end_cuts.len().checked_sub(END_WORDS).map_or(0, |index| end_cuts[index]);
    match whole {
        Some(whole) if start_cuts.len() < EXACT_WORDS || start_end > end_start => encoded(whole),
        _ => format!("{},{}", encoded(&start[..start_end]), encoded(&end[end_start..])),
    }
}

/// Offsets at which a browser is sure to see a word begin.
fn cuts(run: &str) -> Vec<usize> {
    let after_gap =
        run.char_indices().filter(|(_, c)| matches!(c, ' ' | '，' | '、' | '；')).map(|(at, c)| at + c.len_utf8());
    after_gap.filter(|&at| at < run.len() && !run[at..].starts_with(' ')).collect()
}

#[cfg(test)]
mod tests {
    use percent_encoding::percent_decode_str;

    use super::*;

    #[test]
    fn footnote_marks_go_and_other_brackets_stay() {
        let text = "Tides[12] rise [3, 4] twice.[note 2] In [2024] a[1] lay in [0, 1].";
        let values = "Sort `[3, 1]` and `items[1]` in the range [1, 5].";
        assert_eq!(without_footnotes(values), values);
        assert_eq!(without_footnotes(text), "Tides rise twice. In [2024] a[1] lay in [0, 1].");
    }

    #[test]
    fn a_fragment_escapes_its_own_syntax() {
        let words = "A well-known tide, R&D";
        assert_eq!(directive("", words, words, Some(words)), "A%20well%2Dknown%20tide%2C%20R%26D");
    }

    /// Follows the directive as a browser would: the first start, then the first end after it.
    #[test]
    fn fragments_select_the_quoted_words() {
        let mut random = fastrand::Rng::with_seed(7);
        for round in 0..500 {
            let mut words = |count: usize| {
                let pool = ["the", "tide", "é-x", "a,b", "潮汐，", "50%", "&"];
                (0..count).map(|_| pool[random.usize(..pool.len())]).collect::<Vec<_>>().join(" ")
            };
            let earlier = words(60) + " ";
            let quoted = format!("{} end{round}.", words(1 + round % 30));
            let directive = directive(&earlier, &quoted, &quoted, Some(&quoted));
            let terms: Vec<_> =
                directive.split(',').map(|term| percent_decode_str(term).decode_utf8().unwrap()).collect();
            assert!(!earlier.contains(&*terms[0]), "{directive}");
            assert!(quoted.starts_with(&*terms[0]) && quoted.ends_with(&*terms[terms.len() - 1]), "{directive}");
            assert!(
                terms.iter().map(|term| term.len()).sum::<usize>() <= quoted.len(),
                "the ends overlap in {directive}"
            );
        }
    }
}
