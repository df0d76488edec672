//! What all forms share: a token by which each acts once, and being filled in again after a refusal.

use leptos::prelude::*;
use parking_lot::Mutex;

use super::{Html, Site, ToHtml, error_notice, hidden};
use crate::domain::{Problem, Question, Scope};

/// The names of fields.
pub const ONCE: &str = "once";
pub const HELD: &str = "held";
pub const PASSWORDS: [&str; 5] = ["password", "old", "new", "repeat", "key"];

/// A form that was not taken, or is to be looked over first.
pub struct Refill {
    path: String,
    fields: Vec<(String, String)>,
    pub code: String,
    /// Taken by the form as it is rendered. If none takes it, the page's frame shows it.
    message: Mutex<Option<String>>,
    /// The key under which its files are held, and their names.
    pub held: Option<(String, Vec<String>)>,
    pub question: Option<Question>,
    /// Those of a project's form.
    pub filters: Option<Scope>,
    /// The thread that the question follows up, or the answer that it replaces. Empty for a new one.
    pub target: String,
}

impl Refill {
    pub fn new(path: &str, fields: Vec<(String, String)>, problem: Option<Problem>) -> Self {
        let (code, message) = problem.map(|problem| (problem.code, problem.message)).unzip();
        let (path, code, message) = (path.to_owned(), code.unwrap_or_default(), Mutex::new(message));
        Self { path, fields, code, message, held: None, question: None, filters: None, target: String::new() }
    }

    pub(super) fn field(&self, name: &str) -> Option<&str> {
        self.fields.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    pub(super) fn has(&self, name: &str, value: &str) -> bool {
        self.fields.iter().any(|field| field.0 == name && field.1 == value)
    }

    pub(super) fn take_message(&self) -> Option<String> {
        self.message.lock().take()
    }

    pub(super) fn held_files(&self) -> Html {
        let keeping = |(key, names): &(String, Vec<String>)| {
            view! { <label class="tick"><input type="checkbox" name=HELD value=key.clone() checked />{format!("Keep {}", names.join(", "))}</label> }
        };
        self.held.as_ref().map(keeping).html()
    }
}

/// Each `path` is where a form is sent, without the prefix.
impl Site {
    pub(super) fn posting(&self, path: &str) -> String {
        format!("{}{path}{}", self.base, self.proof)
    }

    pub(super) fn once_field(&self) -> Html {
        hidden(ONCE, &self.once)
    }

    pub(super) fn refill_of(&self, path: &str) -> Option<&Refill> {
        self.refill.as_deref().filter(|refill| refill.path == path)
    }

    /// What was typed into a refused form's field, or else `stored`.
    pub(super) fn typed(&self, path: &str, name: &str, stored: &str) -> String {
        self.refill_of(path).map_or(stored, |refill| refill.field(name).unwrap_or_default()).to_owned()
    }

    pub(super) fn ticked(&self, path: &str, name: &str, stored: bool) -> bool {
        self.refill_of(path).map_or(stored, |refill| refill.field(name).is_some())
    }

    pub(super) fn form(&self, path: &str, class: &'static str, fields: Html) -> Html {
        let refusal = error_notice(self.refill_of(path).and_then(Refill::take_message));
        view! { {refusal}<form class=class method="post" action=self.posting(path)>{self.once_field()}{fields}</form> }
            .html()
    }

    /// A form that is only a button.
    pub(super) fn action(&self, path: &str, label: &'static str, fields: Html) -> Html {
        view! { <form method="post" action=self.posting(path)>{self.once_field()}{fields}<button class="quiet">{label}</button></form> }.html()
    }

    /// It starts open if its form was refused.
    pub(super) fn form_menu(&self, label: &'static str, path: &str, class: &'static str, fields: Html) -> Html {
        let (is_open, form) = (self.refill_of(path).is_some(), self.form(path, class, fields));
        view! { <details class="menu" open=is_open><summary>{label}</summary><div>{form}</div></details> }.html()
    }
}
