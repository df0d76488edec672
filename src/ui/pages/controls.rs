//! The controls that narrow a question, and the words for what they are set to.

use leptos::prelude::*;

use super::{Html, ToHtml};
use crate::domain::{Collection, Focus, Length, Question, Recency, Scope, Within};

/// What this user can choose among.
#[derive(Clone, Default)]
pub struct Choices {
    pub has_web: bool,
    /// Whether a question that names none would search any.
    pub has_files: bool,
    pub models: Vec<String>,
    /// The projects that have files, each as an id and a name.
    pub collections: Vec<(String, String)>,
    /// The one that the question is asked in.
    pub project: Option<Collection>,
}

impl Choices {
    /// What a control that is left alone comes to.
    fn inherited(&self) -> Scope {
        self.project.as_ref().map(|project| project.filters.clone()).unwrap_or_default()
    }
}

#[derive(Clone, Copy)]
pub enum Look {
    Pill,
    Field,
}

/// Each option is a value and its text. Of those that say the same, the chosen one stays, or else the first.
fn choice(
    look: Look,
    (name, label): (&'static str, &'static str),
    chosen: &str,
    options: impl IntoIterator<Item = (impl ToString, impl ToString)>,
) -> Html {
    let options: Vec<_> = options.into_iter().map(|(value, text)| (value.to_string(), text.to_string())).collect();
    let kept = |text: &String| options.iter().filter(|it| it.1 == *text).min_by_key(|it| it.0 != chosen);
    let options = options.iter().filter(|it| it.1 != options[0].1 || kept(&it.1) == Some(it));
    let options = options
        .map(|(value, text)| view! { <option value=value.clone() selected={value == chosen}>{text.clone()}</option> });
    let options = options.collect::<Vec<_>>().html();
    match look {
        Look::Pill => view! { <select class="pill" name=name aria-label=label title=label>{options}</select> }.html(),
        Look::Field => view! { <label class="field">{label}<select name=name>{options}</select></label> }.html(),
    }
}

fn capital(word: &str) -> String {
    word[..1].to_uppercase() + &word[1..]
}

pub fn focus(choices: &Choices, scope: &Scope) -> Html {
    choices.has_web.then(|| focus_as(Look::Pill, choices, scope)).html()
}

pub fn focus_as(look: Look, choices: &Choices, scope: &Scope) -> Html {
    let shown = |focus| if focus == Focus::Web { choices.inherited().focus } else { focus };
    let options = Focus::ALL.map(|focus| (focus.name(), capital(shown(focus).name())));
    choice(look, ("focus", "Kind of sources"), scope.focus.name(), options)
}

pub fn within(choices: &Choices, scope: &Scope) -> Html {
    (choices.has_files || scope.within != Within::Both).then(|| within_as(Look::Pill, choices, scope)).html()
}

pub fn within_as(look: Look, choices: &Choices, scope: &Scope) -> Html {
    let text = |within| match within {
        Within::Both => "With files",
        Within::Web => "No files",
        Within::Documents => "Files only",
    };
    let chosen = match scope.within {
        Within::Documents if !scope.collections.is_empty() => scope.collections.join(","),
        Within::Documents => "documents".to_owned(),
        Within::Web => "web".to_owned(),
        Within::Both => String::new(),
    };
    let broad = [("", choices.inherited().within), ("web", Within::Web), ("documents", Within::Documents)];
    let named = choices.collections.iter().filter(|(id, _)| choices.project.is_none() || *id == chosen);
    let mut options: Vec<_> = broad
        .into_iter()
        .map(|(value, within)| (value.to_owned(), text(within).to_owned()))
        .chain(named.map(|(id, name)| (id.clone(), format!("Only {name}"))))
        .collect();
    // A question that was kept from the web must not fall back on it because its collection has gone.
    if options.iter().all(|(value, _)| *value != chosen) {
        options.push((chosen.clone(), "Only the same files".to_owned()));
    }
    choice(look, ("within", "Use of your files"), &chosen, options)
}

pub fn model(choices: &Choices, question: &Question) -> Html {
    // The default has no value, so that a thread goes on working when the default changes.
    let models = choices.models.iter().enumerate().map(|(at, name)| (if at == 0 { "" } else { name }, name.as_str()));
    let (models, chosen) = (models.chain([(Question::NO_MODEL, "Quotations")]), question.model.as_deref());
    (!choices.models.is_empty())
        .then(|| choice(Look::Pill, ("model", "Model"), chosen.unwrap_or_default(), models))
        .html()
}

pub fn period(choices: &Choices, scope: &Scope) -> Html {
    let text = |period: Option<Recency>| period.map_or("Any time".to_owned(), |it| format!("The past {}", it.name()));
    let periods = [Recency::Day, Recency::Week, Recency::Month, Recency::Year].map(|it| (it.name(), text(Some(it))));
    let periods = [("", text(choices.inherited().recency))].into_iter().chain(periods);
    choices
        .has_web
        .then(|| choice(Look::Field, ("recency", "Published"), scope.recency.map_or("", Recency::name), periods))
        .html()
}

pub fn length(question: &Question) -> Html {
    let lengths = [Length::Normal, Length::Short, Length::Detailed].map(|it| (it.name(), capital(it.name())));
    choice(Look::Field, ("length", "Length"), question.length.name(), lengths)
}

pub fn private(is_private: bool) -> Html {
    view! { <label class="tick"><input type="checkbox" name="private" checked=is_private />"Private: keep it out of the history"</label> }.html()
}

pub fn sites(scope: &Scope) -> Html {
    let field = |name: &'static str, label: &'static str, domains: &[String]| {
        view! {
            <label class="field">{label}
                <input type="text" name=name value=domains.join(", ") placeholder="example.org, example.com" autocapitalize="off" spellcheck="false" />
            </label>
        }
        .html()
    };
    (
        field("include", "Only these sites", &scope.include_domains),
        field("exclude", "Not these sites", &scope.exclude_domains),
    )
        .html()
}

/// A phrase for each control that is set, with at most `most` sites in a list.
pub fn described(scope: &Scope, most: usize) -> Vec<String> {
    let sites = |label: &str, domains: &[String]| match domains.len() {
        0 => None,
        count if count > most => Some(format!("{label} {count} sites")),
        _ => Some(format!("{label} {}", domains.join(", "))),
    };
    let phrases = [
        (scope.within == Within::Web).then(|| "no files".to_owned()),
        (scope.within == Within::Documents).then(|| "files only".to_owned()),
        (scope.focus != Focus::Web).then(|| scope.focus.name().to_owned()),
        scope.recency.map(|period| format!("the past {}", period.name())),
        scope.after.map(|day| format!("from {day}")),
        scope.before.map(|day| format!("until {day}")),
        sites("only", &scope.include_domains),
        sites("not", &scope.exclude_domains),
    ];
    phrases.into_iter().flatten().collect()
}
