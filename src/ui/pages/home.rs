//! The home page, and what it tells a newcomer about this server.

use leptos::prelude::*;

pub use super::controls::Purpose;
use super::{Choices, Html, Site, ToHtml, controls::question_form, frame, history, masthead, plain_page};
use crate::domain::{Focus, Question, ThreadSummary};

const LOCAL_MODEL: &str =
    "ollama pull llama3.2\nIBID_LLM_URL=http://localhost:11434/v1 IBID_LLM_MODEL=llama3.2 ibid serve";

pub struct Setup {
    /// The providers that each focus goes to.
    pub providers: Vec<(Focus, Vec<&'static str>)>,
    pub has_documents: bool,
    /// The chat models' names, and their host.
    pub models: Option<(String, String)>,
    pub retention_days: Option<f64>,
    /// Why answers are not at full quality.
    pub warning: Option<String>,
}

/// What stands in the form.
pub struct Prefilled<'a> {
    pub question: &'a Question,
    pub purpose: Purpose<'a>,
    pub set: &'a str,
}

pub fn page(site: &Site, setup: &Setup, choices: &Choices, prefilled: Prefilled, recent: &[ThreadSummary]) -> String {
    frame(site, "", "home", || {
        let below = match recent {
            [] => view! { <section class="below"><h2>"How this ibid is set up"</h2>{overview(site, setup)}</section> }
                .html(),
            _ => view! { <section class="below"><h2>"Recent threads"</h2>{history::links(site, recent)}</section> }
                .html(),
        };
        let footer = (!recent.is_empty()).then(|| {
            view! {
                <footer class="setup">
                    <p>{where_queries_go(setup)}" "{who_writes(setup)}" "<a href=format!("{}/setup", site.base)>"Setup"</a></p>
                </footer>
            }
            .html()
        });
        view! {
            {masthead(site)}
            <main>
                <h1 class="wordmark">"ibid"<span>"."</span></h1>
                <p class="tagline">"Answers you can check, down to the words."</p>
                {question_form(site, choices, prefilled.purpose, prefilled.question, prefilled.set)}
                {warning(setup)}
                {below}
            </main>
            {footer}
        }
        .html()
    })
}

pub fn setup(site: &Site, setup: &Setup) -> String {
    plain_page(site, "Setup", || (warning(setup), overview(site, setup)).html())
}

fn warning(setup: &Setup) -> Html {
    setup.warning.clone().map(|message| view! { <p class="notice">{message}</p> }).html()
}

fn overview(site: &Site, setup: &Setup) -> Html {
    let adding = setup.models.is_none().then(|| {
        view! {
            <details>
                <summary>"Add a model"</summary>
                <p>"Any OpenAI-compatible server will do. With Ollama on this computer, restart ibid like this:"</p>
                <pre><code tabindex="0">{LOCAL_MODEL}</code></pre>
                <p>"A hosted one also needs "<code>"IBID_LLM_KEY"</code>". Then "<code>"ibid doctor"</code>" tries each part."</p>
            </details>
        }
        .html()
    });
    let private = match site.keeps_private_threads {
        true => " A private thread is never listed or backed up, and is deleted after an hour.",
        false => " A private thread is held in memory for an hour, and never stored.",
    };
    let kept = match setup.retention_days {
        Some(days) => format!("Threads are kept on this server for {days} days after their last question."),
        None => "Threads are kept on this server until you delete them.".to_owned(),
    };
    view! {
        <dl class="overview">
            <dt>"Search"</dt><dd>{where_queries_go(setup)}</dd>
            <dt>"Writing"</dt><dd>{who_writes(setup)}{adding}</dd>
            <dt>"History"</dt><dd>{kept}{private}</dd>
        </dl>
    }
    .html()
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
    match &setup.models {
        Some((models, host)) => format!("Questions and passages go to {models} at {host}, which writes the answers."),
        None => "There is no model, so answers are quoted from the sources.".to_owned(),
    }
}
