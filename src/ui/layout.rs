//! Lays out an answer's Markdown as segments of text, each within one sentence and one block.
//! Only the kinds named here can come out, so a model's HTML, links and images stay text.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::domain::{
    Part, Sentence, Verdict,
    formula::{self, Formula},
};

/// Stands for a citation while parsing. It is punctuation, as a bracket is, so emphasis around it works alike.
const CITE: char = '⸘';
/// Stands for a formula, and is followed by enough padding to keep every offset.
const FORMULA: char = '⸙';
const PADDING: char = '\u{1}';
const MAX_NESTING: usize = 12;

/// An open block. `at` tells it from its siblings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Block {
    pub tag: &'static str,
    /// The first number of a numbered list.
    pub start: Option<u64>,
    at: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Segment {
    /// Outermost first.
    pub blocks: Vec<Block>,
    pub sentence: usize,
    pub pieces: Vec<Piece>,
    pub ends_sentence: bool,
    /// In a table's cell, its place in the row.
    pub column: Option<usize>,
    /// Set in a block of code, and empty if the block names none.
    pub language: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    /// With the tags of its emphasis, outermost first.
    Text(String, Vec<&'static str>),
    Formula(Formula),
    Cite(usize),
    /// Names the source of the quotation below it.
    Source(usize),
}

#[derive(Default)]
struct Layout {
    /// Where each sentence starts in the Markdown.
    starts: Vec<usize>,
    /// Each citation's place and number.
    cites: Vec<(usize, usize)>,
    formulas: Vec<Formula>,
    language: Option<String>,
    blocks: Vec<Block>,
    /// Those opened so far in this row.
    cells: usize,
    emphasis: Vec<&'static str>,
    segments: Vec<Segment>,
}

pub fn segments(sentences: &[Sentence], is_written: bool) -> Vec<Segment> {
    let (mut markdown, mut layout) = (String::new(), Layout::default());
    for sentence in sentences {
        layout.starts.push(markdown.len());
        for part in &sentence.parts {
            match part {
                Part::Text(text) => markdown.extend(text.chars().filter(|c| ![CITE, FORMULA, PADDING].contains(c))),
                Part::Cite(n) => {
                    layout.cites.push((markdown.len(), *n));
                    markdown.push(CITE);
                }
            }
        }
    }
    layout.formulas = formula::in_answer(&markdown, is_written);
    for formula in &mut layout.formulas {
        let padding = PADDING.to_string().repeat(formula.span.len() - FORMULA.len_utf8());
        markdown.replace_range(formula.span.clone(), &format!("{FORMULA}{padding}"));
        formula.tex.retain(|c| c != CITE);
    }
    for (event, range) in
        Parser::new_ext(&markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH).into_offset_iter()
    {
        layout.read(event, range.start);
    }
    let mut later = None;
    for segment in layout.segments.iter_mut().rev() {
        segment.ends_sentence = later.replace(segment.sentence) != Some(segment.sentence);
    }
    if is_written { layout.segments } else { under_their_sources(layout.segments, sentences) }
}

fn under_their_sources(segments: Vec<Segment>, sentences: &[Sentence]) -> Vec<Segment> {
    let source_of = |id: usize| sentences[id].citations.first().filter(|_| sentences[id].verdict == Verdict::Supported);
    let mut captioned: Vec<Segment> = Vec::new();
    for segment in segments {
        let (id, before) = (segment.sentence, captioned.last().map(|last| last.sentence));
        if let Some(&n) = source_of(id).filter(|&n| before.is_none_or(|before| source_of(before) != Some(n))) {
            let blocks = vec![Block { tag: "header", start: None, at: id }];
            captioned.push(Segment {
                blocks,
                sentence: id,
                pieces: vec![Piece::Source(n)],
                ends_sentence: false,
                column: None,
                language: None,
            });
        }
        captioned.push(segment);
    }
    captioned
}

impl Layout {
    fn read(&mut self, event: Event, at: usize) {
        match event {
            Event::Start(Tag::Emphasis) => self.emphasis.push("em"),
            Event::Start(Tag::Strong) => self.emphasis.push("strong"),
            Event::Start(Tag::Strikethrough) => self.emphasis.push("del"),
            Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough) => drop(self.emphasis.pop()),
            Event::Start(Tag::Link { .. } | Tag::Image { .. }) | Event::End(TagEnd::Link | TagEnd::Image) => {}
            Event::Start(tag) => self.open(&tag, at),
            Event::End(_) => {
                self.language = None;
                self.blocks.pop();
            }
            Event::Code(text) => {
                self.emphasis.push("code");
                self.text(&text, at);
                self.emphasis.pop();
            }
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => self.text(&text, at),
            Event::SoftBreak | Event::HardBreak => self.text("\n", at),
            _ => {}
        }
    }

    fn open(&mut self, tag: &Tag, at: usize) {
        let in_header = self.blocks.last().is_some_and(|row| row.tag == "tr" && row.start.is_some());
        self.language = match tag {
            Tag::CodeBlock(CodeBlockKind::Fenced(info)) => info.split([' ', ',']).next().map(str::to_lowercase),
            Tag::CodeBlock(CodeBlockKind::Indented) => Some(String::new()),
            _ => None,
        };
        let (tag, start) = match tag {
            // The question is the page's first heading.
            Tag::Heading { level, .. } => (if (*level as u8) < 3 { "h2" } else { "h3" }, None),
            Tag::BlockQuote(_) => ("blockquote", None),
            Tag::CodeBlock(_) => ("pre", None),
            Tag::List(start) => (if start.is_some() { "ol" } else { "ul" }, *start),
            Tag::Item => ("li", None),
            Tag::Table(_) => ("table", None),
            Tag::TableHead => ("tr", Some(0)),
            Tag::TableRow => ("tr", None),
            Tag::TableCell => (if in_header { "th" } else { "td" }, None),
            _ => ("p", None),
        };
        // Short rows are padded with cells that all start at one place.
        let is_cell = matches!(tag, "th" | "td");
        self.cells = if is_cell { self.cells + 1 } else { 0 };
        self.blocks.push(Block { tag, start, at: if is_cell { self.segments.len() } else { at } });
        if is_cell {
            self.push(Piece::Text(String::new(), Vec::new()), at);
        }
    }

    fn text(&mut self, text: &str, at: usize) {
        let mut from = 0;
        for (index, c) in text.char_indices() {
            if c == CITE || c == FORMULA || (index > from && self.starts.binary_search(&(at + index)).is_ok()) {
                self.push_text(&text[from..index], at + from);
                from = index;
            }
            if c == FORMULA {
                from += FORMULA.len_utf8();
                self.push_formula(at + index);
            } else if c == CITE {
                from += CITE.len_utf8();
                if let Ok(found) = self.cites.binary_search_by_key(&(at + index), |(place, _)| *place) {
                    self.push(Piece::Cite(self.cites[found].1), at + index);
                }
            }
        }
        self.push_text(&text[from..], at + from);
    }

    /// Citations inside a formula come after it.
    fn push_formula(&mut self, at: usize) {
        let Ok(found) = self.formulas.binary_search_by_key(&at, |formula| formula.span.start) else { return };
        let formula = self.formulas[found].clone();
        let [first, end] = [at, formula.span.end].map(|edge| self.cites.partition_point(|(place, _)| *place < edge));
        self.push(Piece::Formula(formula), at);
        (first..end).for_each(|cite| self.push(Piece::Cite(self.cites[cite].1), at));
    }

    fn push_text(&mut self, text: &str, at: usize) {
        let text = text.trim_start_matches(PADDING);
        if !text.is_empty() {
            self.push(Piece::Text(text.to_owned(), self.emphasis.iter().copied().take(MAX_NESTING).collect()), at);
        }
    }

    fn push(&mut self, piece: Piece, at: usize) {
        let sentence = self.starts.partition_point(|&start| start <= at).saturating_sub(1);
        let blocks = &self.blocks[..self.blocks.len().min(MAX_NESTING)];
        match self.segments.last_mut() {
            // A block of code is one segment, however many sentences it was written as.
            Some(segment)
                if (segment.sentence == sentence || segment.language.is_some()) && segment.blocks == blocks =>
            {
                segment.pieces.push(piece)
            }
            _ => self.segments.push(Segment {
                blocks: blocks.to_vec(),
                sentence,
                pieces: vec![piece],
                ends_sentence: false,
                column: self.cells.checked_sub(1),
                language: self.language.clone(),
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sentence(text: &str, cite: Option<usize>) -> Sentence {
        Sentence {
            parts: [Part::Text(text.into())].into_iter().chain(cite.map(Part::Cite)).collect(),
            ..Sentence::default()
        }
    }

    #[test]
    fn emphasis_may_cross_sentences_and_only_real_citations_are_chips() {
        let segments = segments(&[sentence("**One [2]. ", Some(1)), sentence(" Two.** <b>", None)], true);
        let bold = |text: &str| Piece::Text(text.into(), vec!["strong"]);
        assert_eq!(segments.iter().map(|segment| segment.sentence).collect::<Vec<_>>(), [0, 1]);
        assert_eq!(
            segments[0].pieces.iter().filter(|piece| matches!(piece, Piece::Cite(_))).collect::<Vec<_>>(),
            [&Piece::Cite(1)]
        );
        assert_eq!(segments[1].pieces[0], bold(" Two."));
        assert_eq!(segments[1].pieces.last(), Some(&Piece::Text("<b>".into(), vec![])));
    }

    #[test]
    fn markdown_does_not_reach_into_a_formula() {
        let segments = segments(&[sentence("So \\(a*b*|c|\\) holds", Some(1))], true);
        let formula = Formula { span: 3..14, tex: "a*b*|c|".into(), is_block: false };
        let plain = |text: &str| Piece::Text(text.into(), vec![]);
        assert_eq!(segments[0].pieces, [plain("So "), Piece::Formula(formula), plain(" holds"), Piece::Cite(1)]);
    }

    #[test]
    fn an_empty_cell_keeps_its_column() {
        let segments =
            segments(&[sentence("| a | b |", None), sentence("\n|-|-|", None), sentence("\n| | c |", None)], true);
        assert_eq!(segments.iter().map(|segment| segment.blocks[2].tag).collect::<Vec<_>>(), ["th", "th", "td", "td"]);
    }
}
