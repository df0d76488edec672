//! The answer's text, with a chip for each citation. A chip's card needs no script: the style sheet shows it.

use leptos::prelude::*;

use super::{
    layout::{self, Block, Piece, Segment},
    verdict::Mark,
};
use crate::domain::{Answer, Origin};

pub fn prose(answer: &Answer) -> AnyView {
    nested(answer, &layout::segments(&answer.sentences, answer.is_written()), 0).into_any()
}

fn nested(answer: &Answer, segments: &[Segment], depth: usize) -> Vec<AnyView> {
    let siblings = segments.chunk_by(|a, b| a.blocks.len() > depth && a.blocks.get(depth) == b.blocks.get(depth));
    siblings
        .map(|segments| match segments[0].blocks.get(depth) {
            Some(Block { tag: "ol", start, .. }) => {
                view! { <ol start=*start dir="auto">{nested(answer, segments, depth + 1)}</ol> }.into_any()
            }
            Some(Block { tag: "h2", .. }) => {
                view! { <h2 id=heading_id(answer, &segments[0]) dir="auto">{nested(answer, segments, depth + 1)}</h2> }
                    .into_any()
            }
            Some(Block { tag: "h3", .. }) => {
                view! { <h3 id=heading_id(answer, &segments[0]) dir="auto">{nested(answer, segments, depth + 1)}</h3> }
                    .into_any()
            }
            Some(block) => element(block.tag, nested(answer, segments, depth + 1).into_any()),
            None => segment(answer, &segments[0]),
        })
        .collect()
}

/// `first` is the heading's first segment.
pub fn heading_id(answer: &Answer, first: &Segment) -> String {
    format!("{}-{}", answer.id, first.sentence)
}

pub fn table_copier() -> AnyView {
    view! { <button class="quiet scripted" data-copy-table>"Copy table"</button> }.into_any()
}

/// Each tag has a view type of its own, which is how an update in place knows to replace an element.
fn element(tag: &str, inner: AnyView) -> AnyView {
    match tag {
        "header" => view! { <header dir="auto">{inner}</header> }.into_any(),
        "blockquote" => view! { <blockquote dir="auto">{inner}</blockquote> }.into_any(),
        "ul" => view! { <ul dir="auto">{inner}</ul> }.into_any(),
        "table" => {
            view! { <div class="table"><table dir="auto" tabindex="0">{inner}</table>{table_copier()}</div> }.into_any()
        }
        "pre" => view! { <pre>{inner}</pre> }.into_any(),
        "li" => view! { <li>{inner}</li> }.into_any(),
        "tr" => view! { <tr>{inner}</tr> }.into_any(),
        "th" => view! { <th>{inner}</th> }.into_any(),
        "td" => view! { <td>{inner}</td> }.into_any(),
        "em" => view! { <em>{inner}</em> }.into_any(),
        "strong" => view! { <strong>{inner}</strong> }.into_any(),
        "del" => view! { <del>{inner}</del> }.into_any(),
        "code" => view! { <code>{inner}</code> }.into_any(),
        _ => view! { <p dir="auto">{inner}</p> }.into_any(),
    }
}

pub fn segment(answer: &Answer, segment: &Segment) -> AnyView {
    if let Some(language) = &segment.language {
        return code(segment, language);
    }
    let pieces = segment.pieces.iter().enumerate().map(|(index, piece)| match piece {
        Piece::Text(text, emphasis) => {
            // A line could break at the space, and leave the chip alone on the next.
            let is_cited = matches!(segment.pieces.get(index + 1), Some(Piece::Cite(_))) && text != " ";
            let text = if is_cited { text.trim_end_matches(' ') } else { text };
            emphasis.iter().rev().fold(words(text), |inner, tag| element(tag, inner))
        }
        Piece::Formula(formula) => super::maths::formula(formula),
        Piece::Cite(n) => chip(answer, segment, *n),
        Piece::Source(n) => caption(answer, *n),
    });
    let sentence = &answer.sentences[segment.sentence];
    let mark = Mark::on(sentence, segment);
    let (word, flag) = (
        mark.as_ref().map(|mark| mark.word),
        mark.filter(|mark| mark.ends_here).map(|mark| mark.view(answer, sentence)),
    );
    view! { <span class="sentence" data-flag=word>{pieces.collect::<Vec<_>>()}</span>{flag} }.into_any()
}

/// Changing a text node drops the selection in it. With a node for each word, new text leaves the old alone.
fn words(text: &str) -> AnyView {
    if cfg!(feature = "hydrate") {
        text.split_inclusive(' ').map(str::to_owned).collect::<Vec<_>>().into_any()
    } else {
        text.to_owned().into_any()
    }
}

fn code(segment: &Segment, language: &str) -> AnyView {
    let words = segment
        .pieces
        .iter()
        .filter_map(|piece| if let Piece::Text(text, _) = piece { Some(text.as_str()) } else { None });
    let code = words.collect::<String>().trim_end().to_owned();
    #[cfg(feature = "ssr")]
    let code = super::highlight::highlighted(&code, language).unwrap_or_else(|| code.into_any());
    view! { <code tabindex="0" data-language=language.to_owned()>{code}</code><button class="quiet scripted" data-copy-code>"Copy code"</button> }.into_any()
}

fn caption(answer: &Answer, n: usize) -> AnyView {
    let Some(source) = answer.source(n) else { return ().into_any() };
    let byline = Some(super::answer::byline(source)).filter(|byline| !byline.is_empty());
    view! { <b>{source.title.clone()}</b>" "{byline.map(|byline| view! { <span>{byline}</span> })} }.into_any()
}

fn chip(answer: &Answer, segment: &Segment, n: usize) -> AnyView {
    let Some(source) = answer.source(n) else { return ().into_any() };
    let sentence = &answer.sentences[segment.sentence];
    let cell = sentence.cells.iter().find(|cell| Some(cell.column) == segment.column);
    let quote = cell
        .into_iter()
        .flat_map(|cell| &cell.quote)
        .chain(&sentence.quotes)
        .find(|quote| quote.source == n)
        .or(source.passages.first());
    let (text, link) =
        quote.map_or_else(|| (String::new(), source.url.clone()), |quote| (quote.text.clone(), quote.link.clone()));
    let place = quote.and_then(|quote| quote.place.as_deref());
    let doubt = cell.map_or(&sentence.reason, |cell| &cell.reason).clone();
    let action = if source.origin == Origin::Snippet {
        "From a search snippet. Open the page"
    } else {
        "Open the source at these words"
    };
    view! {
        <span class="cite" tabindex="-1">
            <a class="chip" href=link.clone() target="_blank" rel="noopener noreferrer" aria-label=format!("Source {n}: {}", source.title)>{n}</a>
            <span class="card" role="note">
                <span class="byline">{super::answer::byline_between(None, source, place)}</span>
                <b dir="auto">{source.title.clone()}</b>
                <q dir="auto">{super::maths::source_text(&text)}</q>
                {doubt.map(|reason| view! { <span class="doubt">{reason}</span> })}
                <a href=link target="_blank" rel="noopener noreferrer" tabindex="-1">{action}</a>
            </span>
        </span>
    }
    .into_any()
}
