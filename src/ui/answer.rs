//! The parts around an answer's text. The island and the streamed page are both made of them.

use leptos::prelude::*;

use crate::domain::{Answer, Origin, Progress, Source, Status};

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
            <button class="quiet">"Stop"</button>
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

/// What follows the text once the answer has ended.
pub fn outcome(answer: &Answer, base: &str) -> AnyView {
    let error =
        answer.error.as_ref().map(|error| view! { <p class="notice error" role="alert">{error.message.clone()}</p> });
    let notices = answer.notices.iter().map(|notice| view! { <p class="notice">{notice.message.clone()}</p> });
    let credit = match (answer.status, &answer.model) {
        (Status::Cancelled, _) => "Stopped.".to_owned(),
        (Status::Answered, Some(model)) => format!("Written by {model} from these sources."),
        (Status::Answered, None) => "Quoted word for word from the sources.".to_owned(),
        _ => String::new(),
    };
    view! {
        <div class="outcome">
            {super::verdict::summary(answer, base)}
            {error}
            {notices.collect::<Vec<_>>()}
            {(answer.status == Status::Insufficient).then(|| closest_passages(&answer.sources))}
            <form class="actions" method="post" action=format!("{base}/answers/{}/retry", answer.id)>
                <span>{credit}</span>
                <button class="quiet">"Retry"</button>
            </form>
            {trail(answer)}
        </div>
    }
    .into_any()
}

fn closest_passages(sources: &[Source]) -> AnyView {
    let passages = sources.iter().take(3).filter_map(|source| {
        let passage = source.passages.first()?;
        Some(view! {
            <blockquote>
                <p dir="auto">{passage.text.clone()}</p>
                <a href=passage.link.clone() target="_blank" rel="noopener noreferrer">{byline(source)}</a>
            </blockquote>
        })
    });
    (!sources.is_empty())
        .then(|| view! { <section class="closest"><h2>"Closest passages"</h2>{passages.collect::<Vec<_>>()}</section> })
        .into_any()
}

/// What was searched, and what was left out. It starts open when there is no answer to read.
fn trail(answer: &Answer) -> AnyView {
    let searches = answer.searches.iter().map(|search| {
        let count = search.sites.len();
        format!(
            "Searched {} for “{}”: {count} result{}",
            search.provider,
            search.query,
            if count == 1 { "" } else { "s" }
        )
    });
    let skipped = answer.skipped.iter().map(|skip| format!("Skipped {}: {}", skip.url, skip.reason));
    let copies = answer
        .sources
        .iter()
        .flat_map(|source| source.copies.iter().map(|copy| format!("Counted {copy} as a copy of source {}", source.n)));
    let lines: Vec<_> = searches.chain(skipped).chain(copies).map(|line| view! { <li>{line}</li> }).collect();
    let summary = match answer.skipped.len() {
        0 => "What was searched".to_owned(),
        1 => "What was searched, and 1 skipped page".to_owned(),
        count => format!("What was searched, and {count} skipped pages"),
    };
    let is_open = matches!(answer.status, Status::Insufficient | Status::Failed);
    (!lines.is_empty())
        .then(|| view! { <details class="trail" open=is_open><summary>{summary}</summary><ul>{lines}</ul></details> })
        .into_any()
}
