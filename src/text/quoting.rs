//! Gives a document's units as text to read, and as a link that opens the source at them.

use std::{borrow::Cow, ops::Range, sync::LazyLock};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;

use crate::domain::{BlockKind, Document, Evidence, Line, Origin, Page, Quote, formula, links};

/// Up to this many words are linked whole; more are linked by their two ends.
const EXACT_WORDS: usize = 10;
const END_WORDS: usize = 4;

static FOOTNOTE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\s?[\[【](?:\^?[1-9]\d{0,2}(?:\s?[,–-]\s?\d{1,3})*|(?:note|nb) \d+|citation needed|edit)[\]】]")
        .expect("a valid pattern")
});

static UNMATCHED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(r"{}|\\\(.+?\\\)|\\\[.+?\\\]|[\^_]\([^()]+\)", FOOTNOTE.as_str())).expect("a valid pattern")
});

/// A page's own marks must never be mistaken for ibid's citations. Code, formulas, `a[1]` and an interval are not marks.
pub fn without_footnotes(text: &str) -> Cow<'_, str> {
    let (mut seen, mut in_code, formulas) = (0, false, formula::in_source(text));
    FOOTNOTE.replace_all(text, |found: &regex::Captures| {
        let (mark, before) = (found.get_match().as_str(), &text[..found.get_match().start()]);
        in_code ^= before[seen..].matches('`').count() % 2 == 1;
        seen = before.len();
        let formula = formulas.get(formulas.partition_point(|formula| formula.span.end <= before.len()));
        let is_text = in_code
            || formula.is_some_and(|formula| formula.span.start <= before.len())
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
    Quote {
        source,
        text: text_of(&evidence.document, units.clone()),
        link: link(evidence, units, span),
        span,
        place: evidence.document.page.place_of(span[0]..span[1]),
        score: None,
    }
}

fn link(evidence: &Evidence, units: Range<usize>, span: [usize; 2]) -> String {
    let (document, url) = (&evidence.document, &evidence.url);
    let (first, last) = (&document.units[units.start], &document.units[units.end - 1]);
    let anchor = match (evidence.origin, document.page.blocks[first.block].pdf_page) {
        (Origin::Document, pdf_page) => return links::as_read(url, &evidence.hash, span, pdf_page),
        // A snippet's words may have been changed by the provider.
        (Origin::Snippet, _) => None,
        (Origin::Page, Some(number)) => Some(format!("#page={number}")),
        (Origin::Page, None) => {
            fragment(&document.page.text, &first.span, &last.span).map(|it| format!("#:~:text={it}"))
        }
    };
    format!("{url}{}", anchor.unwrap_or_default())
}

/// From one unit to another. None where a browser would find other words first.
fn fragment(text: &str, first: &Range<usize>, last: &Range<usize>) -> Option<String> {
    let (earlier, opening, closing) = (&text[..first.start], runs(&text[first.clone()]), runs(&text[last.clone()]));
    let (start, end) = (opening.iter().find(|run| !run.is_empty())?, closing.iter().rfind(|run| !run.is_empty())?);
    let final_run = opening.iter().rposition(|run| !run.is_empty())?;
    if opening.iter().filter(|run| !run.is_empty()).count() == 1 {
        return Some(directive(earlier, start, end, (first == last).then_some(start)));
    }
    // A row's first cell, such as a date, may stand in many rows. So may its neighbours, though seldom together.
    let earlier = super::one_line(&earlier.replace(['|', '`'], " ")).to_lowercase();
    let is_new = |runs: &[&str]| !runs.contains(&"") && !earlier.contains(&runs.join(" ").to_lowercase());
    let (at, width) = (1..=3).find_map(|width| Some((opening.windows(width).position(is_new)?, width)))?;
    let (before, after) = (usize::from(width > 1), width == 3);
    let (start, is_last) = (opening[at + before], first == last && at + before == final_run);
    let prefix = (before > 0).then(|| format!("{}-", encoded(opening[at])));
    let rest = match after {
        true => Some(format!("-{}", encoded(opening[at + 2]))),
        false => (!is_last).then(|| encoded(&end[start_of_last_words(end)..])),
    };
    Some([prefix, Some(encoded(start)), rest].into_iter().flatten().collect::<Vec<_>>().join(","))
}

/// A browser matches each part of a fragment within one cell or line, and keeps the runs of spaces in code.
/// What it may spell otherwise, such as a footnote mark, a formula or an icon, leaves an empty run.
fn runs(text: &str) -> Vec<&str> {
    let cells = text.lines().flat_map(|line| line.split(Page::CELL_GAP));
    let pieces = cells.flat_map(|cell| cell.split(['`', '\t'])).flat_map(|piece| piece.split("  "));
    let runs = pieces
        .filter(|piece| !piece.trim().is_empty())
        .flat_map(|piece| UNMATCHED.split(piece).flat_map(|run| ["", run.trim()]).skip(1));
    runs.map(|run| if run.contains(char::is_alphanumeric) { run } else { "" }).collect()
}

fn encoded(text: &str) -> String {
    utf8_percent_encode(&super::one_line(text), NON_ALPHANUMERIC).to_string()
}

fn start_of_last_words(run: &str) -> usize {
    let cuts = cuts(run);
    cuts.len().checked_sub(END_WORDS).map_or(0, |index| cuts[index])
}

/// `whole` is the quotation when it is a single run, and then both `start` and `end` are too.
fn directive(earlier: &str, start: &str, end: &str, whole: Option<&str>) -> String {
    let start_cuts = cuts(start);
    // The browser takes the first match, so the start grows until nothing earlier has it.
    let mut unique = start_cuts
        .iter()
        .copied()
        .skip(END_WORDS - 1)
        .take(24)
        .filter(|&cut| !earlier.contains(start[..cut].trim_end()));
    let start_end = unique.next().unwrap_or(start.len());
    let end_start = start_of_last_words(end);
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

    #[test]
    fn runs_of_spaces_in_code_are_never_inside_a_term() {
        let code = "size   = 10\nweight\t= 20";
        assert_eq!(fragment(code, &(0..code.len()), &(0..code.len())).unwrap(), "size,%3D%2020");
    }

    /// A browser takes the first cells that match, so those must be in the quoted row.
    #[test]
    fn a_row_is_found_however_its_cells_repeat() {
        let (mut random, mut linked) = (fastrand::Rng::with_seed(11), 0);
        for _ in 0..300 {
            let pools =
                [["2020", "2021", "2022"], ["North", "South", "north"], ["yes", "no", "1 or 2"], ["7", "8", "–"]];
            let rows: Vec<_> = (0..random.usize(1..9)).map(|_| pools.map(|pool| pool[random.usize(..3)])).collect();
            let text =
                rows.iter().map(|row| format!("| {} |", row.join(Page::CELL_GAP))).collect::<Vec<_>>().join("\n");
            let span = text.rfind('\n').map_or(2, |end| end + 3)..text.len() - 2;
            let Some(found) = fragment(&text, &span, &span) else { continue };
            let terms: Vec<_> = found.split(',').collect();
            let anchors = 1 + terms.iter().filter(|term| term.contains('-')).count();
            let decoded = |term: &&str| percent_decode_str(term.trim_matches('-')).decode_utf8_lossy().to_lowercase();
            let wanted: Vec<_> = terms[..anchors].iter().map(decoded).collect();
            let cells: Vec<_> = rows.concat().into_iter().map(str::to_lowercase).collect();
            assert_eq!(
                cells.windows(anchors).position(|cells| cells == wanted).map(|at| at / 4),
                Some(rows.len() - 1),
                "{found} in\n{text}"
            );
            linked += 1;
        }
        assert!(linked > 240, "only {linked} rows were linked");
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
