//! An answer for a file with footnotes: its Markdown with a mark for each, and what each is to say.

use crate::{
    domain::{Answer, Part, Quote, Source},
    text,
};

/// Stands for a footnote while the text around it is converted.
pub const MARK: char = '⸘';

pub struct Marked<'a> {
    pub markdown: String,
    /// In the order of their marks.
    pub notes: Vec<Note<'a>>,
}

pub struct Note<'a> {
    pub source: &'a Source,
    pub quote: Option<&'a Quote>,
}

impl<'a> Marked<'a> {
    pub fn of(answer: &'a Answer) -> Self {
        let (mut markdown, mut notes) = (String::new(), Vec::new());
        for sentence in &answer.sentences {
            let mut text = String::new();
            for part in &sentence.parts {
                match part {
                    Part::Text(words) => text.extend(words.chars().filter(|&c| c != MARK)),
                    Part::Cite(n) => {
                        let Some(source) = answer.source(*n) else { continue };
                        notes.push(Note { source, quote: sentence.quotes.iter().find(|quote| quote.source == *n) });
                        text.truncate(text.trim_end_matches(' ').len());
                        text.push(MARK);
                    }
                }
            }
            // A doubt must survive being copied. In a table's row it goes inside the last cell.
            let end = text.trim_end_matches(['|', ' ']).len();
            text.insert_str(
                end,
                &sentence.flag().map(|word| format!(" *({})*", answer.word_for(word))).unwrap_or_default(),
            );
            markdown += &text;
        }
        Self { markdown, notes }
    }

    /// What follows the text: its failure, and the checker's summary.
    pub fn remarks(answer: &Answer) -> impl Iterator<Item = &String> {
        let problem = answer.error.iter().map(|error| &error.message);
        problem.chain(answer.check.iter().filter(|_| answer.is_written()).map(|check| &check.summary))
    }
}

impl Note<'_> {
    pub fn link(&self) -> &str {
        self.quote.map_or(&self.source.url, |quote| &quote.link)
    }

    /// Who, where and when.
    pub fn facts(&self) -> Option<String> {
        let (source, place) = (self.source, self.quote.and_then(|quote| quote.place.as_deref()));
        let facts = [source.author.as_deref(), source.site_beside_title(), source.published.as_deref(), place];
        let facts = text::one_line(&facts.into_iter().flatten().collect::<Vec<_>>().join(", "));
        (!facts.is_empty()).then_some(facts)
    }
}
