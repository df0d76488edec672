//! Shows what the checker found: a flag after what is likely wrong, and a quiet mark after what it could not settle.

use leptos::prelude::*;

use super::{answer::byline, layout::Segment};
use crate::domain::{Answer, Quote, Sentence, Verdict};

const UNCHECKED: &str = "unchecked";

/// On a sentence, or on one cell of a row.
pub struct Mark<'a> {
    pub word: &'static str,
    pub ends_here: bool,
    reason: Option<&'a String>,
    closest: Option<&'a Quote>,
}

impl<'a> Mark<'a> {
    pub fn on(sentence: &'a Sentence, segment: &Segment) -> Option<Self> {
        if sentence.cells.is_empty() || sentence.conflict.is_some() {
            let word = sentence.flag().or(sentence.is_undecided().then_some(UNCHECKED))?;
            let (reason, closest) = (sentence.reason.as_ref(), sentence.quotes.first());
            return Some(Self { word, ends_here: segment.ends_sentence, reason, closest });
        }
        let cell = sentence.cells.iter().find(|cell| Some(cell.column) == segment.column)?;
        let word = cell.verdict.flag().or((cell.verdict == Verdict::Unchecked).then_some(UNCHECKED))?;
        Some(Self { word, ends_here: true, reason: cell.reason.as_ref(), closest: cell.quote.as_ref() })
    }

    /// A word or a sign, so that the mark does not rest on colour, with the reason and the closest passage behind it.
    pub fn view(&self, answer: &Answer, sentence: &Sentence) -> AnyView {
        let sign = if self.word == UNCHECKED {
            view! { <span class="unsure" role="img" aria-label=UNCHECKED>"?"</span> }.into_any()
        } else {
            view! { <span class=format!("flag {}", self.word)>{answer.word_for(self.word)}</span> }.into_any()
        };
        let doubt = dispute(answer, sentence).unwrap_or_else(|| {
            let label = if self.word == "contradicted" { "From " } else { "Closest passage: " };
            let closest = self.closest.map(|quote| quotation(answer, label, quote));
            view! { <span class="byline verdict">{answer.word_for(self.word)}</span><b>{self.reason.cloned()}</b>{closest} }.into_any()
        });
        // The style sheet shows it once the form is there, which is for the owner of a finished answer.
        let repair = (self.word != UNCHECKED && sentence.verdict.is_flag()).then(|| {
            view! { <button class="repair" form=repair_form(answer) name="sentence" value=sentence.id>"Correct or drop it"</button> }
        });
        view! { <span class="cite" tabindex="0">{sign}<span class="card" role="note">{doubt}{repair}</span></span> }
            .into_any()
    }
}

pub fn repair_form(answer: &Answer) -> String {
    format!("repair-{}", answer.id)
}

pub fn dispute(answer: &Answer, sentence: &Sentence) -> Option<AnyView> {
    let sides = sentence.quotes.first().into_iter().chain([sentence.conflict.as_ref()?]);
    let sides: Vec<_> = sides.map(|quote| quotation(answer, "", quote)).collect();
    Some(view! { <b>"The sources appear to disagree."</b>{sides} }.into_any())
}

pub fn quotation(answer: &Answer, label: &str, quote: &Quote) -> AnyView {
    let from =
        format!("{label}source {}, {}", quote.source, answer.source(quote.source).map(byline).unwrap_or_default());
    view! { <q dir="auto">{super::maths::source_text(&quote.text)}</q><a href=quote.link.clone() target="_blank" rel="noopener noreferrer">{from}</a> }.into_any()
}
