//! An answer's sources with their passages: beside it on a wide screen, and in a sheet on a narrow one.

use leptos::prelude::*;

use super::{Html, ToHtml, View, counted, hidden};
use crate::{
    domain::{Answer, Kind, Origin, Quote, Source},
    text,
    ui::{answer::byline_between, maths},
};

const FEW_SOURCES: usize = 8;

pub fn id(answer: &Answer) -> String {
    format!("evidence-{}", answer.id)
}

pub fn evidence(view: &View, answer: &Answer, contents: Html) -> Html {
    if answer.sources.is_empty() {
        return ().html();
    }
    // A few keep the places that they had while the answer was being written.
    let is_early = |each: &&Source| answer.sources.len() <= FEW_SOURCES || answer.cites(each.n);
    let (cited, others): (Vec<_>, Vec<_>) = answer.sources.iter().partition(is_early);
    let sources: Vec<_> = cited.into_iter().chain(others).map(|each| source(view, answer, each)).collect();
    view! {
        <div class="evidence" id=id(answer) popover="auto" role="group" aria-label="Evidence">
            <div class="panel" tabindex="-1" data-key="e">
                {contents}
                <div class="panel-head">
                    <h2>"Evidence"</h2>
                    <button class="quiet back" data-back>"All sources"</button>
                    <button class="quiet opens-sheet" popovertarget=id(answer) popovertargetaction="hide">"Close"</button>
                </div>
                <ol>{sources}</ol>
            </div>
        </div>
    }
    .html()
}

fn source(view: &View, answer: &Answer, source: &Source) -> Html {
    let root = format!("{}/answers/{}/sources/{}", view.root, answer.id, source.n);
    let (cited, given): (Vec<&Quote>, _) = source.passages.iter().partition(|passage| answer.quotes(passage));
    let passages = |quotes: &[&Quote]| quotes.iter().map(|quote| passage(&root, quote)).collect::<Vec<_>>();
    let more = (!given.is_empty()).then(|| {
        let summary = format!("{} considered", counted(given.len(), "passage"));
        view! { <details><summary>{summary}</summary>{passages(&given)}</details> }.html()
    });
    let without = (view.choices.is_some() && answer.kind != Kind::Rework).then(|| {
        view.site.action(&format!("/answers/{}/retry", answer.id), "Answer without it", hidden("without", source.n))
    });
    let first = source.passages.first().map(|quote| format!("#at-{}", quote.span[0])).unwrap_or_default();
    view! {
        <li class:cited={!cited.is_empty()}>
            {heading(&root, source)}
            {passages(&cited)}
            {more}
            <div class="tools"><a class="quiet" href=format!("{root}{first}") data-reader>"Page as it was read"</a>{without}</div>
        </li>
    }
    .html()
}

fn heading(root: &str, source: &Source) -> Html {
    let link = source.passages.first().map_or(&source.url, |passage| &passage.link).clone();
    let icon = (source.origin != Origin::Document)
        .then(|| view! { <img src=format!("{root}/icon") alt="" width="14" height="14" loading="lazy" /> });
    let undated = source.date().is_none().then_some("undated");
    view! {
        <h3><span class="number">{source.n}</span><a href=link target="_blank" rel="noopener noreferrer" dir="auto">{source.title.clone()}</a></h3>
        <p class="byline">{icon}{byline_between(None, source, undated)}</p>
        <p class="address">{format!("{}, read on {}", source.url, text::first_chars(&source.fetched, 10))}</p>
    }
    .html()
}

fn passage(root: &str, quote: &Quote) -> Html {
    let place = quote.place.clone().map(|place| view! { <span class="byline place">{place}</span> });
    view! { <a class="passage" href=format!("{root}#at-{}", quote.span[0]) data-reader dir="auto">{maths::source_text(&quote.text)}{place}</a> }.html()
}
