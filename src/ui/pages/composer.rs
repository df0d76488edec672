//! The question box, with its controls inside it.

use leptos::prelude::*;

use super::{
    Choices, Html, Site, ToHtml, controls, error_notice,
    form::Refill,
    hidden,
    icons::{self, icon, labelled},
};
use crate::domain::{Focus, Length, Mode, PRIVATE, Question, Scope, Within};

const ONE_LINE_BYTES: usize = 60;

#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    New {
        is_private: bool,
    },
    /// In this thread.
    FollowUp(&'a str),
    /// Of this answer's question.
    Edit(&'a str),
}

impl Purpose<'_> {
    /// If this is the form that was refused.
    pub(super) fn refill(self, site: &Site) -> Option<&Refill> {
        let target = if let Self::FollowUp(id) | Self::Edit(id) = self { id } else { "" };
        site.refill.as_deref().filter(|refill| refill.question.is_some() && refill.target == target)
    }
}

/// `question` fills it in.
pub fn composer(site: &Site, choices: &Choices, purpose: Purpose, question: &Question) -> Html {
    let refill = purpose.refill(site);
    let question = &refill.and_then(|refill| refill.question.as_ref()).unwrap_or(question).clone().into_chosen();
    let place = match purpose {
        Purpose::New { .. } => choices.project.as_ref().map(|project| hidden("project", &project.id)).html(),
        Purpose::FollowUp(thread) => hidden("thread", thread),
        Purpose::Edit(answer) => hidden("replaces", answer),
    };
    let pills = view! {
        <div class="pills">
            {research(question)}{controls::focus(choices, &question.scope)}{controls::within(choices, &question.scope)}
            {controls::model(choices, question)}{options(choices, purpose, question)}
        </div>
    };
    let planning = matches!(purpose, Purpose::New { .. }).then(
        || view! { <button class="link plan-first" formaction=site.posting("/plans")>"See the plan first"</button> },
    );
    // The files come last, so that all the rest has arrived if they are refused.
    let last = view! {
        <label class="attach" title="Attach files. You can also drop or paste them">{labelled(icons::ATTACH, "Attach")}<input type="file" name="files" multiple /></label>
        <button class="send">{labelled(icons::ASK, "Ask")}</button>
    };
    view! {
        {error_notice(refill.and_then(Refill::take_message))}
        <form class="ask" method="post" enctype="multipart/form-data" action=site.posting("/answers")>
            {site.once_field()}{place}
            <div class="box">
                {field(choices, purpose, &question.text, refill.is_some())}{plan(question, refill)}
                <div class="attached">{refill.map(Refill::held_files)}<output></output></div>
                <div class="tray">{pills.html()}{last.html()}</div>
            </div>
            {planning}
        </form>
    }
    .html()
}

fn field(choices: &Choices, purpose: Purpose, text: &str, is_refused: bool) -> Html {
    let is_shared = choices.project.as_ref().is_some_and(|project| project.is_shared);
    let (label, placeholder) = match purpose {
        Purpose::New { .. } if choices.project.is_some() => ("Question", "Ask in this project"),
        Purpose::New { .. } => ("Question", "Ask, or paste a link"),
        Purpose::FollowUp(thread) if is_shared && !thread.starts_with(PRIVATE) => {
            ("Follow-up", "Follow up, in a shared project")
        }
        Purpose::FollowUp(_) => ("Follow-up", "Ask a follow-up"),
        Purpose::Edit(_) => ("Edited question", ""),
    };
    let has_focus = is_refused || (matches!(purpose, Purpose::New { .. }) && choices.project.is_none());
    let key = (!matches!(purpose, Purpose::Edit(_))).then_some("/");
    // Only in an input does Enter ask without scripts, so it is a text area only when the text needs one.
    if text.contains('\n') || text.len() > ONE_LINE_BYTES {
        return view! { <textarea name="q" aria-label=label dir="auto" required autofocus=has_focus data-key=key>{super::for_textarea(text)}</textarea> }.html();
    }
    view! {
        <input type="text" name="q" value=text.to_owned() placeholder=placeholder aria-label=label dir="auto"
            required autofocus=has_focus autocomplete="off" enterkeyhint="search" data-key=key />
    }
    .html()
}

fn plan(question: &Question, refill: Option<&Refill>) -> Html {
    let is_shown = !question.plan.is_empty() || refill.is_some_and(|refill| refill.field("plan").is_some());
    let plan = view! {
        <div class="planning">
            <label class="field">"The plan: what to search for besides your question, one question on each line"
                <textarea name="plan" rows="7" dir="auto">{super::for_textarea(&question.plan.join("\n"))}</textarea>
            </label>
            <button>"Start the research"</button>
        </div>
    };
    is_shown.then_some(plan).html()
}

fn research(question: &Question) -> Html {
    if question.mode == Mode::Audit {
        return hidden("mode", "audit");
    }
    view! {
        <label class="pill" title="Searches several times, and writes a report"><input type="checkbox" name="research" checked={question.mode == Mode::Research} />{icon(icons::RESEARCH)}"Research"</label>
    }
    .html()
}

/// Its summary names what is chosen, so that a closed panel hides no filter.
fn options(choices: &Choices, purpose: Purpose, question: &Question) -> Html {
    let hidden = Scope { within: Within::Both, focus: Focus::Web, ..question.scope.clone() };
    let length = (question.length != Length::Normal).then(|| question.length.name().to_owned());
    let chosen = controls::described(&hidden, 3).into_iter().chain(length).collect::<Vec<_>>().join(" · ");
    let private = if let Purpose::New { is_private } = purpose { controls::private(is_private) } else { ().html() };
    view! {
        <details class="options">
            <summary class="pill" title="Options">{labelled(icons::OPTIONS, "Options")}{(!chosen.is_empty()).then(|| view! { <span>{chosen}</span> })}<span class="private">"Private"</span></summary>
            <div>
                <div class="pair">{controls::period(choices, &question.scope)}{controls::length(question)}</div>
                {choices.has_web.then(|| controls::sites(&question.scope))}{private}
            </div>
        </details>
    }
    .html()
}
