//! The question box, and the controls beside it.

use leptos::prelude::*;

use super::{Site, collections::ACCEPTED, hidden};
use crate::domain::{Focus, Length, Mode, Question, Recency, Scope, Within};

const ONE_LINE_BYTES: usize = 60;

/// What this user can choose among.
#[derive(Clone, Default)]
pub struct Choices {
    pub has_web: bool,
    pub models: Vec<String>,
    pub sets: Vec<String>,
    /// Each an id and a name.
    pub collections: Vec<(String, String)>,
}

#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    /// `set_name` is that of a saved set that is being changed.
    New { is_private: bool, set_name: &'a str },
    /// In this thread.
    FollowUp(&'a str),
    /// Of this answer's question.
    Edit(&'a str),
}

/// `question` fills it in, and `set` is the saved set that starts out chosen.
pub fn question_form(site: &Site, choices: &Choices, purpose: Purpose, question: &Question, set: &str) -> AnyView {
    let (label, placeholder, place) = match purpose {
        Purpose::New { .. } => ("Question", "Ask anything, or paste a link", ().into_any()),
        Purpose::FollowUp(thread) => ("Follow-up", "Ask a follow-up", hidden("thread", thread)),
        Purpose::Edit(answer) => ("Edited question", "", hidden("replaces", answer)),
    };
    let is_new = matches!(purpose, Purpose::New { .. });
    let key = (!matches!(purpose, Purpose::Edit(_))).then_some("/");
    // Only in an input does Enter ask without scripts, so it is a text area only when the text needs one.
    let field = if question.text.contains('\n') || question.text.len() > ONE_LINE_BYTES {
        view! { <textarea name="q" aria-label=label dir="auto" required autofocus=is_new data-key=key>{super::for_textarea(&question.text)}</textarea> }.into_any()
    } else {
        view! {
            <input type="text" name="q" value=question.text.clone() placeholder=placeholder aria-label=label dir="auto"
                required autofocus=is_new autocomplete="off" enterkeyhint="search" data-key=key />
        }
        .into_any()
    };
    let text_box = view! { <div class="box">{field}<button>"Ask"</button></div> };
    let controls = controls(site, choices, purpose, question, set);
    view! { <form class="ask" method="post" enctype="multipart/form-data" action=site.posting("/answers")>{place}{text_box.into_any()}{controls}</form> }
        .into_any()
}

fn controls(site: &Site, choices: &Choices, purpose: Purpose, question: &Question, set: &str) -> AnyView {
    let first = view! { <div class="controls">{choices.has_web.then(|| search(&question.scope))}{within(choices, &question.scope, purpose)}{saved_sets(choices, set)}</div> };
    let saving = if let Purpose::New { set_name, .. } = purpose { saving(site, set_name) } else { ().into_any() };
    let rest = view! {
        {choices.has_web.then(|| (sites(&question.scope), saving))}
        <div class="controls">{writing(choices, question)}</div>
    };
    // On the home page the first controls are in plain sight.
    let (within, focus, recency) = Default::default();
    let hidden = Question { scope: Scope { within, focus, recency, ..question.scope.clone() }, ..question.clone() };
    let (summary, first, rest) = (
        summary(if matches!(purpose, Purpose::New { .. }) { &hidden } else { question }),
        first.into_any(),
        rest.into_any(),
    );
    match purpose {
        Purpose::New { is_private, set_name } => view! {
            {first}
            {extras(question)}
            <label class="tick"><input type="checkbox" name="private" checked=is_private />"Private"</label>
            <details class="options" open={!set_name.is_empty()}><summary>{summary}</summary><div>{rest}</div></details>
        }
        .into_any(),
        _ => {
            view! { {extras(question)}<details class="options"><summary>{summary}</summary><div>{first}{rest}</div></details> }.into_any()
        }
    }
}

fn extras(question: &Question) -> AnyView {
    view! {
        <label class="tick" title="Searches several times, and writes a report"><input type="checkbox" name="research" checked={question.mode == Mode::Research} />"Research"</label>
        <label class="attach">"Attach"<input type="file" name="files" multiple accept=ACCEPTED /><output></output></label>
    }
    .into_any()
}

fn within(choices: &Choices, scope: &Scope, purpose: Purpose) -> AnyView {
    let chosen = match scope.within {
        Within::Documents if !scope.collections.is_empty() => scope.collections.join(","),
        Within::Documents => "documents".to_owned(),
        Within::Web => "web".to_owned(),
        Within::Both => String::new(),
    };
    let broad = [("", "web and documents"), ("web", "the web only"), ("documents", "documents only")];
    let mut options: Vec<_> = broad
        .into_iter()
        .map(|(value, text)| (value.to_owned(), text.to_owned()))
        .chain(choices.collections.clone())
        .collect();
    // A question that was kept from the web must not fall back on it because its collection has gone.
    if options.iter().all(|(value, _)| *value != chosen) {
        options.push((chosen.clone(), "the same collections".to_owned()));
    }
    let is_wanted = !(choices.collections.is_empty() && chosen.is_empty() && matches!(purpose, Purpose::New { .. }));
    is_wanted.then(|| choice("within", "in", &chosen, options)).into_any()
}

/// Names what is chosen, so that a closed panel hides no filter.
fn summary(question: &Question) -> String {
    let length = (question.length != Length::Normal).then(|| question.length.name().to_owned());
    let chosen: Vec<_> =
        described(&question.scope, 3).into_iter().chain(length).chain(question.model.clone()).collect();
    if chosen.is_empty() { "Options".to_owned() } else { format!("Options: {}", chosen.join(" · ")) }
}

/// A phrase for each control that is set, with at most `most` sites in a list.
pub fn described(scope: &Scope, most: usize) -> Vec<String> {
    let sites = |label: &str, domains: &[String]| match domains.len() {
        0 => None,
        count if count > most => Some(format!("{label} {count} sites")),
        _ => Some(format!("{label} {}", domains.join(", "))),
    };
    let phrases = [
        (scope.within == Within::Web).then(|| "the web only".to_owned()),
        (scope.within == Within::Documents).then(|| "documents only".to_owned()),
        (scope.focus != Focus::Web).then(|| scope.focus.name().to_owned()),
        scope.recency.map(|period| format!("the past {}", period.name())),
        scope.after.map(|day| format!("from {day}")),
        scope.before.map(|day| format!("until {day}")),
        sites("only", &scope.include_domains),
        sites("not", &scope.exclude_domains),
    ];
    phrases.into_iter().flatten().collect()
}

/// Each option is a value and its text.
fn choice(
    name: &'static str,
    label: &'static str,
    chosen: &str,
    options: impl IntoIterator<Item = (String, String)>,
) -> AnyView {
    let options = options.into_iter().map(|(value, text)| {
        let selected = value == chosen;
        view! { <option value=value selected=selected>{text}</option> }
    });
    view! { <label>{label}<select name=name>{options.collect::<Vec<_>>()}</select></label> }.into_any()
}

fn named(name: impl ToString) -> (String, String) {
    (name.to_string(), name.to_string())
}

fn search(scope: &Scope) -> AnyView {
    let periods = [Recency::Day, Recency::Week, Recency::Month, Recency::Year]
        .map(|period| (period.name().to_owned(), format!("the past {}", period.name())));
    let periods = [(String::new(), "any time".to_owned())].into_iter().chain(periods);
    (
        choice("focus", "Search", scope.focus.name(), Focus::ALL.map(Focus::name).map(named)),
        choice("recency", "from", scope.recency.map_or("", Recency::name), periods),
    )
        .into_any()
}

fn saved_sets(choices: &Choices, chosen: &str) -> AnyView {
    let sets = [(String::new(), "none".to_owned())].into_iter().chain(choices.sets.iter().map(named));
    (!choices.sets.is_empty()).then(|| choice("set", "Saved set", chosen, sets)).into_any()
}

fn sites(scope: &Scope) -> AnyView {
    let field = |name: &'static str, label: &'static str, domains: &[String]| {
        view! {
            <label class="field">{label}
                <input type="text" name=name value=domains.join(", ") placeholder="example.org, example.com" autocapitalize="off" spellcheck="false" />
            </label>
        }
        .into_any()
    };
    (
        field("include", "Only these sites", &scope.include_domains),
        field("exclude", "Not these sites", &scope.exclude_domains),
    )
        .into_any()
}

fn saving(site: &Site, name: &str) -> AnyView {
    view! {
        <div class="row">
            {hidden("change", name)}
            <label class="field">"Save these as a set named"<input type="text" name="set_name" value=name.to_owned() autocomplete="off" data-submits="save-set" /></label>
            <button class="quiet" id="save-set" formaction=site.posting("/sets") formenctype="application/x-www-form-urlencoded" formnovalidate>"Save set"</button>
        </div>
    }
    .into_any()
}

fn writing(choices: &Choices, question: &Question) -> AnyView {
    let lengths = [Length::Short, Length::Normal, Length::Detailed].map(Length::name).map(named);
    // The default has no value, so that a thread goes on working when the default changes.
    let models = choices
        .models
        .iter()
        .enumerate()
        .map(|(at, name)| (if at == 0 { String::new() } else { name.clone() }, name.clone()));
    let models = models.chain([(Question::NO_MODEL.to_owned(), "none: quote the sources".to_owned())]);
    let model = (!choices.models.is_empty())
        .then(|| choice("model", "Model", question.model.as_deref().unwrap_or_default(), models));
    (choice("length", "Length", question.length.name(), lengths), model).into_any()
}
