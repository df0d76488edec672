//! The parts around an answer's text. The island and the streamed page are both made of them.

use leptos::prelude::*;

use crate::domain::{Origin, Progress, Source, Step, StepState};

const GLIMPSE_CHARS: usize = 220;

pub fn byline(source: &Source) -> String {
    byline_between(None, source, None)
}

pub fn byline_between(first: Option<&str>, source: &Source, last: Option<&str>) -> String {
    let snippet = (source.origin == Origin::Snippet).then_some("search snippet");
    let copies = (!source.copies.is_empty()).then(|| format!("also on {} more", source.copies.len()));
    [first, source.site_beside_title(), source.date(), snippet, copies.as_deref(), last]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(" · ")
}

pub fn progress(progress: Option<&Progress>) -> AnyView {
    progress.map(|progress| view! { <p class="progress">{progress.label()}</p> }).into_any()
}

/// `action` is `stop`, or `now` to make research write from what it has.
pub fn action_button(url: String, action: &'static str, submit: impl Fn(leptos::ev::SubmitEvent) + 'static) -> AnyView {
    let (label, key) = if action == "stop" { ("Stop", Some("s")) } else { ("Answer now", None) };
    view! {
        <form class=action method="post" action=url on:submit=submit>
            <button class="quiet" data-key=key>{label}</button>
        </form>
    }
    .into_any()
}

pub fn plan(steps: &[Step]) -> AnyView {
    let items = steps.iter().map(|step| {
        let state = match step.state {
            StepState::Waiting => "waiting",
            StepState::Searching => "searching",
            StepState::Found => "found",
            StepState::NotFound => "not found",
            StepState::Skipped => "skipped",
            StepState::LeftOpen => "left open",
        };
        let round = if step.round > 1 { format!(", round {}", step.round) } else { String::new() };
        view! { <li data-state=state><span dir="auto">{step.question.clone()}</span>" "<span class="byline">{state}{round}</span></li> }
    });
    (!steps.is_empty())
        .then(|| view! { <ol class="plan" aria-label="Plan">{items.collect::<Vec<_>>()}</ol> })
        .into_any()
}

pub fn source_cards(sources: &[Source]) -> AnyView {
    let cards = sources.iter().map(|source| {
        let link = source.passages.first().map_or(&source.url, |passage| &passage.link).clone();
        let glimpse: String =
            source.passages.first().iter().flat_map(|it| it.text.chars()).take(GLIMPSE_CHARS).collect();
        view! {
            <li>
                <a href=link target="_blank" rel="noopener noreferrer">
                    <span class="title" dir="auto"><span class="number">{source.n}</span>{source.title.clone()}</span>
                    <span class="byline">{byline(source)}</span>
                    <span class="glimpse" dir="auto" aria-hidden="true">{glimpse}</span>
                </a>
            </li>
        }
    });
    (!sources.is_empty())
        .then(|| view! { <ol class="sources" aria-label="Sources">{cards.collect::<Vec<_>>()}</ol> })
        .into_any()
}
