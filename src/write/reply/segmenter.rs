//! Cuts streamed Markdown into sentences. A list item, a table's row, a formula and a block of code are each at least one.
//! A citation belongs to the sentence that it follows, on either side of the full stop.

use pulldown_cmark::{Event, Options, Parser, Tag};

use super::Written;
use crate::{
    domain::{Draft, Page, Part, formula},
    text::{self, sentences},
};

#[derive(Default)]
pub struct Segmenter {
    id: usize,
    parts: Vec<Part>,
    /// The open sentence without its citations and the white space before it.
    words: String,
    /// White space, held until it is known which sentence it leads into.
    gap: String,
    table_header: Option<String>,
}

impl Segmenter {
    pub fn push(&mut self, part: Part, written: &mut Vec<Written>) {
        let text = match part {
            Part::Text(text) => text,
            cite => {
                if self.gap.contains('\n') {
                    self.finish(written);
                }
                let gap = std::mem::take(&mut self.gap);
                self.emit(Part::Text(gap), written);
                return self.emit(cite, written);
            }
        };
        for c in text.chars() {
            if c.is_whitespace() {
                self.gap.extend(Some(c).filter(|&c| c != '\r' && (self.id > 0 || !self.parts.is_empty())));
            } else if !c.is_control() {
                self.push_visible(c, written);
            }
        }
    }

    fn push_visible(&mut self, c: char, written: &mut Vec<Written>) {
        let after_citation = matches!(self.parts.last(), Some(Part::Cite(_)));
        let is_spaced = !self.gap.is_empty();
        let ends = if self.words.starts_with("```") {
            self.gap.contains('\n') && self.words.len() > 6 && self.words.ends_with("```")
        } else if let Some(closing) = formula_closing(&self.words) {
            self.gap.contains('\n') && (self.words[2..].contains(closing) || self.words.len() > formula::MAX_BYTES)
        } else {
            let may_end = !self.words.starts_with(['|', '#']) && sentences::is_boundary(&self.words, is_spaced, c);
            // An abbreviation that has been cited ends its sentence after all.
            let cited_stop = after_citation
                && is_spaced
                && c.is_uppercase()
                && self.words.ends_with('.')
                && !self.words.starts_with('|');
            self.gap.contains('\n') || may_end || cited_stop
        };
        if ends {
            self.finish(written);
        }
        let mut text = std::mem::take(&mut self.gap);
        text.push(c);
        self.words.push_str(if self.words.is_empty() { text.trim_start() } else { &text });
        self.emit(Part::Text(text), written);
    }

    fn emit(&mut self, part: Part, written: &mut Vec<Written>) {
        if part == Part::Text(String::new()) {
            return;
        }
        match (written.last_mut(), &part) {
            (Some(Written::Part(_, Part::Text(last))), Part::Text(more)) => last.push_str(more),
            _ => written.push(Written::Part(self.id, part.clone())),
        }
        part.append_to(&mut self.parts);
    }

    pub fn finish(&mut self, written: &mut Vec<Written>) {
        if self.parts.is_empty() {
            return;
        }
        let (parts, words) = (std::mem::take(&mut self.parts), std::mem::take(&mut self.words));
        let is_row = words.starts_with('|');
        let text = if is_row {
            words.trim_matches('|').split('|').map(plain).collect::<Vec<_>>().join(Page::CELL_GAP)
        } else {
            plain(&words)
        };
        let table_header = self.table_header.take().filter(|_| is_row);
        self.table_header = is_row.then(|| table_header.clone().unwrap_or_else(|| text.clone()));
        let is_prose = !words.starts_with('#')
            && !words.starts_with("```")
            && !formula_closing(&words).is_some_and(|closing| words.trim_end_matches(['.', ' ']).ends_with(closing))
            && is_row == table_header.is_some()
            && text.contains(char::is_alphanumeric);
        let is_item = matches!(Parser::new(&words).next(), Some(Event::Start(Tag::List(_))));
        written.push(Written::Finished(Draft { id: self.id, parts, text, is_prose, is_item, table_header }));
        self.id += 1;
    }
}

/// What closes the displayed formula with which the words start.
fn formula_closing(words: &str) -> Option<&'static str> {
    [("$$", "$$"), ("\\[", "\\]")]
        .into_iter()
        .find_map(|(opening, closing)| words.starts_with(opening).then_some(closing))
}

fn plain(markdown: &str) -> String {
    let pieces = Parser::new_ext(markdown.trim(), Options::ENABLE_STRIKETHROUGH).filter_map(|event| match event {
        Event::Text(text) | Event::Code(text) | Event::Html(text) | Event::InlineHtml(text) => Some(text.into_string()),
        Event::SoftBreak | Event::HardBreak => Some(" ".to_owned()),
        _ => None,
    });
    // Emphasis that spans two sentences leaves half of its marks in each.
    let text = pieces.collect::<String>().replace("**", "");
    // A number alone, such as "1969.", reads as an empty list item.
    text::one_line(if text.is_empty() && !markdown.starts_with('`') { markdown } else { &text })
}
