//! The parts around an answer's text. The island and the streamed page are both made of them.

use leptos::prelude::*;

use crate::domain::{Origin, Progress, Source};

pub fn byline(source: &Source) -> String {
    let snippet = (source.origin == Origin::Snippet).then(|| "search snippet".to_owned());
    let copies = (!source.copies.is_empty()).then(|| format!("also on {} more", source.copies.len()));
    [Some(source.site.clone()), source.published.clone(), snippet, copies]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(" · ")
}

pub fn progress(progress: Option<&Progress>) -> AnyView {
    progress.map(|progress| view! { <p class="progress">{progress.label()}</p> }).into_any()
}

pub fn stop_button(base: &str, id: &str, stop: impl Fn(leptos::ev::SubmitEvent) + 'static) -> AnyView {
    view! {
        <form class="stop" method="post" action=format!("{base}/answers/{id}/stop") on:submit=stop>
            <button class="quiet" data-key="s">"Stop"</button>
        </form>
    }
    .into_any()
}

pub fn source_cards(sources: &[Source]) -> AnyView {
    let cards = sources.iter().map(|source| {
        let link = source.passages.first().map_or(&source.url, |passage| &passage.link).clone();
        view! {
            <li>
                <a href=link target="_blank" rel="noopener noreferrer">
                    <span class="title" dir="auto">{source.title.clone()}</span>
                    <span class="byline"><span class="number">{source.n}</span><span>{byline(source)}</span></span>
                </a>
            </li>
        }
    });
    (!sources.is_empty())
        .then(|| view! { <ol class="sources" aria-label="Sources">{cards.collect::<Vec<_>>()}</ol> })
        .into_any()
}
