//! An answer without a chat model: excerpts word for word, with their lists, tables and code as the page had them.

use crate::{
    domain::{BlockKind, Document, Evidence, Line, Page, Part, Quotation, Sentence, Verdict},
    text::{
        self,
        markdown::{fenced, quoted},
        quoting,
    },
};

/// Deep enough under any list's mark to nest, and not so deep as to be code.
const INDENT: &str = "    ";

/// One paragraph, item, table or block of code.
struct Piece {
    markdown: String,
    kind: BlockKind,
}

/// `n` is the number of the excerpt's source.
pub fn sentence(id: usize, quotation: &Quotation, evidence: &Evidence, n: usize) -> Sentence {
    let document = &evidence.document;
    let pieces = pieces(document, &quotation.lines);
    // A citation cannot stand inside code or a table.
    let cited = pieces.iter().rposition(|piece| !matches!(piece.kind, BlockKind::Code | BlockKind::Row));
    let mut parts = Vec::new();
    for (index, piece) in pieces.iter().enumerate() {
        let gap = match (index.checked_sub(1).map(|before| pieces[before].kind), piece.kind) {
            (None, _) if id == 0 => "",
            (Some(BlockKind::Item { .. }), BlockKind::Item { .. })
            | (Some(BlockKind::Heading(_)), BlockKind::Paragraph) => "\n",
            (Some(BlockKind::Paragraph), BlockKind::Code) | (Some(BlockKind::Code), _) => "\n",
            _ => "\n\n",
        };
        Part::Text(format!("{gap}{}", piece.markdown)).append_to(&mut parts);
        if cited == Some(index) || (cited.is_none() && index + 1 == pieces.len()) {
            Part::Text(if cited.is_some() { " " } else { "\n\n" }.to_owned()).append_to(&mut parts);
            parts.push(Part::Cite(n));
        }
    }
    Sentence {
        id,
        text: quoting::plain_text(document, &quotation.lines),
        citations: vec![n],
        // They are the source's own words.
        verdict: Verdict::Supported,
        quotes: quotation.runs(document).into_iter().map(|units| quoting::quote(evidence, n, units)).collect(),
        parts,
        ..Sentence::default()
    }
}

fn pieces(document: &Document, lines: &[Line]) -> Vec<Piece> {
    let are_joined = |a: &Line, b: &Line| match (*a, *b) {
        (Line::Unit(a), Line::Unit(b)) => {
            let (first, second) = (&document.units[a], &document.units[b]);
            (first.block == second.block && a + 1 == b)
                || (first.table_header.is_some() && first.table_header == second.table_header)
        }
        _ => false,
    };
    let groups: Vec<&[Line]> = lines.chunk_by(are_joined).collect();
    let is_item = |group: &[Line]| matches!(group[0], Line::Unit(unit) if matches!(document.unit_kind(unit), BlockKind::Item { .. }));
    let is_list = groups.iter().filter(|group| is_item(group)).count() > 1;
    // The page's own depth of each list that is open.
    let mut depths: Vec<u8> = Vec::new();
    let piece = |group: &[Line]| {
        let units: Vec<usize> =
            group.iter().filter_map(|line| if let Line::Unit(unit) = line { Some(*unit) } else { None }).collect();
        let Some(&first) = units.first() else {
            depths.clear();
            // Manuals end a heading with the sign for its link.
            let words = line(group[0].text(document).trim_end_matches('¶'));
            return match group[0] {
                Line::More => Piece { markdown: words, kind: BlockKind::Paragraph },
                _ => Piece { markdown: format!("**{words}**"), kind: BlockKind::Heading(0) },
            };
        };
        let (kind, words) = (
            document.unit_kind(first),
            &document.page.text[document.units[first].span.start..document.units[units[units.len() - 1]].span.end],
        );
        if let (BlockKind::Item { depth, number }, true) = (kind, is_list) {
            depths.retain(|&outer| outer < depth);
            let marker = INDENT.repeat(depths.len()) + &number.map_or("-".to_owned(), |number| format!("{number}."));
            depths.push(depth);
            return Piece { markdown: format!("{marker} {}", line(words)), kind };
        }
        depths.clear();
        match (kind, document.units[first].table_header) {
            (BlockKind::Code, _) => Piece { markdown: fenced(words).trim_end().to_owned(), kind },
            (BlockKind::Row, Some(header)) if units.len() > 1 => {
                Piece { markdown: table(document, header, &units), kind }
            }
            (BlockKind::Row, _) => {
                Piece { markdown: line(&quoting::statement_of(document, first)), kind: BlockKind::Paragraph }
            }
            _ => Piece { markdown: words.lines().map(line).collect::<Vec<_>>().join("\n"), kind: BlockKind::Paragraph },
        }
    };
    groups.into_iter().map(piece).collect()
}

fn line(words: &str) -> String {
    quoted(&text::one_line(&quoting::without_footnotes(words)))
}

fn table(document: &Document, header: usize, rows: &[usize]) -> String {
    let rows = [document.block_text(header)].into_iter().chain(rows.iter().map(|&row| document.unit_text(row)));
    let cell = |cell: &str| line(cell).replace("\\|", "|").replace('|', "\\|");
    let mut rows: Vec<Vec<String>> = rows.map(|row| row.split(Page::CELL_GAP).map(cell).collect()).collect();
    // Cells beyond the header's would be dropped.
    let width = rows.iter().map(Vec::len).max().unwrap_or(1);
    rows[0].resize(width, String::new());
    rows.insert(1, vec!["---".to_owned(); width]);
    rows.iter().map(|cells| format!("| {} |", cells.join(" | "))).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rank::samples::found;

    fn quoted_whole(page: &str) -> String {
        let found = found(&[page]);
        let lines = (0..found[0].document.units.len()).map(Line::Unit).collect();
        sentence(0, &Quotation { evidence: 0, lines, chance: 1.0 }, &found[0], 2).markdown()
    }

    #[test]
    fn lists_and_tables_keep_their_form_and_the_citation_stays_outside_them() {
        assert_eq!(
            quoted_whole("Do so:\n\n1. Moor.\n   - Use two lines.\n2. Pay."),
            "Do so:\n\n1. Moor.\n    - Use two lines.\n2. Pay. [2]"
        );
        assert_eq!(
            quoted_whole("| Port | Range |\n|---|---|\n| Elm | 4 m |\n| Oak | 6 m |"),
            "| Port | Range |\n| --- | --- |\n| Elm | 4 m |\n| Oak | 6 m |\n\n[2]"
        );
    }

    #[test]
    fn a_pages_words_stay_text() {
        let quoted = quoted_whole(r"Write \*stars\* or \<b> or \[a link\](x) there.");
        let is_text = |event| matches!(event, pulldown_cmark::Event::Text(_));
        assert_eq!(pulldown_cmark::Parser::new(&quoted).filter(|event| !is_text(event.clone())).count(), 2, "{quoted}");
    }
}
