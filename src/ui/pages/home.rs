//! The home page, and what it tells a newcomer about this server.

use leptos::prelude::*;

pub use super::composer::Purpose;
use super::{
    Choices, Html, Site, ToHtml,
    composer::composer,
    counted, frame, history,
    icons::{self, icon},
    setup::Overview,
    sidebar,
};
use crate::domain::Question;

const RECENT_THREADS: usize = 4;

pub fn page(site: &Site, setup: &Overview, choices: &Choices, purpose: Purpose, question: &Question) -> String {
    frame(site, "", "home", || {
        let (recent, unseen) = (&site.kept.recent, site.kept.unseen);
        let is_new = recent.is_empty() && site.kept.pinned.is_empty();
        let below = match is_new {
            true => view! { <section class="below"><h2>"How this ibid is set up"</h2>{setup.list(site)}<p class="next">{setup.link(site)}</p></section> }.html(),
            false => view! { <section class="below latest"><h2>"Recent threads"</h2>{history::links(site, &recent[..recent.len().min(RECENT_THREADS)])}</section> }.html(),
        };
        let footer = (!is_new)
            .then(|| view! { <footer class="setup"><p>{setup.in_brief()}" "{setup.link(site)}</p></footer> }.html());
        view! {
            {sidebar(site)}
            <main class:first=is_new>
                <h1 class="wordmark">"ibid"<span>"."</span></h1>
                <p class="tagline">"Answers you can check, down to the words."</p>
                {composer(site, choices, purpose, question)}
                {(unseen > 0).then(|| view! { <p class="notice done"><a href=format!("{}/watches", site.base)>{format!("{} in your watched questions", counted(unseen, "new change"))}</a></p> })}
                {setup.warning()}
                {is_new.then(|| suggestions(site, choices))}
                {below}
            </main>
            {footer}
        }
        .html()
    })
}

/// A question only fills the box, so that it can be changed before anything is sent.
fn suggestions(site: &Site, choices: &Choices) -> Html {
    let asking = |picture, label, question: &'static str, mode| {
        let query = url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs([("q", question), ("mode", mode)])
            .finish();
        (picture, label, question, format!("/?{query}"))
    };
    let questions = [
        asking(icons::SEARCH, "Look something up", "Why are there two high tides a day?", "quick"),
        asking(icons::COMPARE, "Compare two things", "Compare heat pumps and gas boilers", "quick"),
        asking(icons::RESEARCH, "Get a report", "How do cities keep cool in a heat wave?", "research"),
    ];
    let others = [
        (icons::PROJECT, "Ask your own files", "Keep them in a project, with its threads", "/projects".to_owned()),
        (icons::AUDIT, "Check your own text", "Find a source for each claim in a draft", "/audit".to_owned()),
    ];
    let all = questions.into_iter().filter(|_| choices.has_web).chain(others).map(|(picture, label, text, path)| {
        view! { <li><a href=format!("{}{path}", site.base)>{icon(picture)}<b>{label}</b><span>{text}</span></a></li> }.html()
    });
    view! { <ul class="suggestions" aria-label="Things to try">{all.collect::<Vec<_>>()}</ul> }.html()
}
