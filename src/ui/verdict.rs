//! Shows what the checker found: a flag after each doubtful sentence.

use leptos::prelude::*;

use super::answer::byline;
use crate::domain::{Answer, Quote, Sentence};

/// A word, so that the mark does not rest on colour, with the reason and the closest passage behind it.
pub fn flag(answer: &Answer, sentence: &Sentence) -> AnyView {
    let flag = sentence.flag().map(|word| {
        view! {
            <span class="cite" tabindex="0">
                <span class=format!("flag {word}")>{word}</span>
                <span class="card" role="note">{explanation(answer, sentence)}</span>
            </span>
        }
    });
    flag.into_any()
}

pub fn explanation(answer: &Answer, sentence: &Sentence) -> AnyView {
    let own = sentence.quotes.first();
    match &sentence.conflict {
        Some(other) => view! { <b>"The sources appear to disagree."</b>{own.map(|own| quotation(answer, "", own))}{quotation(answer, "", other)} }.into_any(),
        None => view! { <b>{sentence.reason.clone()}</b>{own.map(|own| quotation(answer, "Closest passage: ", own))} }.into_any(),
    }
}

fn quotation(answer: &Answer, label: &str, quote: &Quote) -> AnyView {
    let from =
        format!("{label}source {}, {}", quote.source, answer.source(quote.source).map(byline).unwrap_or_default());
    view! { <q dir="auto">{quote.text.clone()}</q><a href=quote.link.clone() target="_blank" rel="noopener noreferrer">{from}</a> }.into_any()
}
