//! Whole pages, and the frame that they share.

use leptos::prelude::*;

use super::{Site, answer, prose::prose, render};
use crate::domain::{Answer, Focus, Question, Recency};

/// What the home page tells a newcomer about this server.
pub struct Setup {
    /// The providers that each focus goes to.
    pub providers: Vec<(Focus, Vec<&'static str>)>,
    pub has_documents: bool,
    /// The chat model's name and host.
    pub model: Option<(String, String)>,
    /// Why answers are not at full quality.
    pub warning: Option<String>,
}

pub(super) fn frame(site: &Site, title: &str, class: &'static str, content: impl FnOnce() -> AnyView) -> String {
    let title =
        if title.is_empty() { "ibid".to_owned() } else { format!("{} – ibid", crate::text::shortened(title, 80)) };
    let page = render(|| {
        view! {
            <html lang="en">
                <head>
                    <meta charset="utf-8" />
                    <meta name="viewport" content="width=device-width, initial-scale=1" />
                    <meta name="color-scheme" content="light dark" />
                    <title>{title}</title>
                    <link rel="icon" href=format!("{}/icon.svg", site.assets) />
                    <link rel="stylesheet" href=format!("{}/ibid.css", site.assets) />
                </head>
                <body class=class>{content()}</body>
            </html>
        }
    });
    format!("<!DOCTYPE html>{page}")
}

pub(super) fn masthead(site: &Site) -> AnyView {
    view! {
        <header class="masthead">
            <a class="wordmark" href=format!("{}/", site.base)>"ibid"<span>"."</span></a>
            <form class="ask" method="post" action=format!("{}/answers", site.base) role="search">{question_box("", false)}</form>
        </header>
    }
    .into_any()
}

fn question_box(text: &str, is_main: bool) -> AnyView {
    let placeholder = if is_main { "Ask anything, or paste a link" } else { "Ask another question" };
    view! {
        <div class="box">
            <input type="text" name="q" value=text.to_owned() placeholder=placeholder aria-label="Question" dir="auto"
                required autofocus=is_main autocomplete="off" enterkeyhint="search" />
            <button>"Ask"</button>
        </div>
    }
    .into_any()
}

fn choice(name: &'static str, label: &'static str, options: Vec<(&'static str, String, bool)>) -> AnyView {
    let options = options
        .into_iter()
        .map(|(value, text, selected)| view! { <option value=value selected=selected>{text}</option> });
    view! { <label>{label}<select name=name>{options.collect::<Vec<_>>()}</select></label> }.into_any()
}

/// `error` says why the question in the box was not taken.
pub fn home(site: &Site, setup: &Setup, question: &Question, error: Option<String>) -> String {
    let focuses = Focus::ALL.map(|focus| (focus.name(), focus.name().to_owned(), focus == question.focus));
    let periods = [Recency::Day, Recency::Week, Recency::Month, Recency::Year]
        .map(|period| (period.name(), format!("the past {}", period.name()), Some(period) == question.recency));
    let has_web = setup.providers.iter().any(|(_, names)| !names.is_empty());
    frame(site, "", "home", || {
        let controls = has_web.then(|| {
            view! {
                <div class="controls">
                    {choice("focus", "Search", focuses.into())}
                    {choice("recency", "from", [("", "any time".to_owned(), false)].into_iter().chain(periods).collect())}
                </div>
            }
        });
        view! {
            <main>
                <h1 class="wordmark">"ibid"<span>"."</span></h1>
                <p class="tagline">"Answers you can check, down to the words."</p>
                <form class="ask" method="post" action=format!("{}/answers", site.base) role="search">{question_box(&question.text, true)}{controls}</form>
                {error.map(|message| view! { <p class="notice error" role="alert">{message}</p> })}
                {setup.warning.clone().map(|message| view! { <p class="notice">{message}</p> })}
            </main>
            <footer class="setup"><p>{where_queries_go(setup)}</p><p>{who_writes(setup)}</p></footer>
        }
        .into_any()
    })
}

fn where_queries_go(setup: &Setup) -> String {
    let general = setup.providers.first().map(|(_, names)| names.clone()).unwrap_or_default();
    let mut text = if general.is_empty() {
        "No question goes to a search provider.".to_owned()
    } else {
        format!("Questions are sent to {}.", general.join(", then "))
    };
    for (focus, names) in &setup.providers {
        let special: Vec<_> = names.iter().copied().filter(|name| !general.contains(name)).collect();
        if !special.is_empty() {
            text += &format!(" For {}, first to {}.", focus.name(), special.join(" and "));
        }
    }
    text + if setup.has_documents { " Your documents are searched on this server." } else { "" }
}

fn who_writes(setup: &Setup) -> String {
    match &setup.model {
        Some((model, host)) => format!("Questions and passages go to {model} at {host}, which writes the answers."),
        None => {
            "Answers are quoted from the sources. To have them written, set IBID_LLM_URL and IBID_LLM_MODEL.".to_owned()
        }
    }
}

pub(super) fn answer_frame(site: &Site, question: &str, content: impl FnOnce() -> AnyView) -> String {
    frame(site, question, "reading", || {
        view! { {masthead(site)}<main><h1 class="question" class:long={question.len() > 160} dir="auto">{question.to_owned()}</h1>{content()}</main> }.into_any()
    })
}

pub fn finished_answer(site: &Site, answer: &Answer) -> String {
    answer_frame(site, &answer.question, || {
        view! {
            <div class="answer">
                {answer::source_cards(&answer.sources)}
                <div class="prose">{prose(answer)}</div>
                {answer::outcome(answer, &site.base)}
            </div>
        }
        .into_any()
    })
}

pub fn problem(site: &Site, title: &'static str, message: String) -> String {
    frame(site, title, "reading", || {
        view! { {masthead(site)}<main><h1 class="question">{title}</h1><p class="notice">{message}</p></main> }
            .into_any()
    })
}

/// The manual's own page, so that its error rates stand in one place.
pub fn checker(site: &Site) -> String {
    let mut html = String::new();
    let manual =
        pulldown_cmark::Parser::new_ext(include_str!("../../docs/checker.md"), pulldown_cmark::Options::ENABLE_TABLES);
    pulldown_cmark::html::push_html(&mut html, manual);
    frame(site, "The checker", "reading", || {
        view! { {masthead(site)}<main><article class="prose document manual" inner_html=html></article></main> }
            .into_any()
    })
}
