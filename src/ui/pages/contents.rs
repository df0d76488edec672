//! A long answer's table of contents. It never stands in the text's way, because it comes only after the text.

use leptos::prelude::*;

use super::{
    Html, ToHtml,
    icons::{self, labelled},
};
use crate::{
    domain::Answer,
    ui::{
        layout::{self, Piece, Segment},
        prose,
    },
};

const LEAST_HEADINGS: usize = 3;
const LEAST_BYTES: usize = 1200;

/// Each as its id and its words. There are none for an answer that needs no table.
pub fn headings(answer: &Answer) -> Vec<(String, String)> {
    if answer.text.len() < LEAST_BYTES || !answer.text.contains('#') {
        return Vec::new();
    }
    let segments = layout::segments(&answer.sentences, answer.is_written());
    let blocks = || segments.chunk_by(|a, b| a.blocks == b.blocks);
    let headings = ["h2", "h3"]
        .map(|tag| {
            blocks().filter(|block| matches!(block[0].blocks[..], [only] if only.tag == tag)).collect::<Vec<_>>()
        })
        .into_iter()
        .find(|headings| headings.len() >= LEAST_HEADINGS);
    headings.into_iter().flatten().map(|heading| (prose::heading_id(answer, &heading[0]), words(heading))).collect()
}

fn words(heading: &[Segment]) -> String {
    let pieces = heading.iter().flat_map(|segment| &segment.pieces).map(|piece| match piece {
        Piece::Text(text, _) => text.as_str(),
        Piece::Formula(formula) => &formula.tex,
        Piece::Cite(_) | Piece::Source(_) => "",
    });
    pieces.collect()
}

fn list(headings: &[(String, String)]) -> Html {
    let items =
        headings.iter().map(|(id, words)| view! { <li><a href=format!("#{id}") dir="auto">{words.clone()}</a></li> });
    view! { <ol class="contents" aria-label="Contents">{items.collect::<Vec<_>>()}</ol> }.html()
}

pub fn beside(headings: &[(String, String)]) -> Html {
    (!headings.is_empty()).then(|| view! { <div class="outline"><h2>"Contents"</h2>{list(headings)}</div> }).html()
}

/// For where there is no room beside the answer.
pub fn floating(headings: &[(String, String)]) -> Html {
    let menu = || view! { <details class="menu"><summary title="Contents">{labelled(icons::CONTENTS, "Contents")}</summary><div>{list(headings)}</div></details> };
    (!headings.is_empty()).then(|| view! { <div class="floating">{menu()}</div> }).html()
}
