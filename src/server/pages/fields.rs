//! The question form's fields.

use clap::ValueEnum;
use serde::Deserialize;

use crate::{
    app::{Ask, Place},
    domain::{AnswerId, Focus, Length, Mode, Question, Recency, Scope, ThreadId, Within},
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct QuestionFields {
    q: String,
    focus: String,
    recency: String,
    include: String,
    exclude: String,
    /// `web`, `documents`, or the ids of collections.
    within: String,
    research: Option<String>,
    mode: String,
    /// One question on each line.
    plan: String,
    set: String,
    project: String,
    model: String,
    length: String,
    private: Option<String>,
    thread: Option<ThreadId>,
    replaces: Option<AnswerId>,
    /// An answer to follow up with its own controls.
    pub after: Option<AnswerId>,
    pub set_name: String,
    /// A saved set whose controls should fill the form, or which may be replaced.
    pub change: Option<String>,
}

impl QuestionFields {
    pub fn ask(&self) -> Ask {
        let chosen = |value: &String| Some(value.clone()).filter(|value| !value.is_empty());
        let list = |list: &str| -> Vec<String> {
            let parts = list.split(|c: char| c.is_whitespace() || matches!(c, ',' | ';' | '，'));
            parts.filter(|part| !part.is_empty()).map(str::to_owned).collect()
        };
        let (within, collections) = match (self.within.as_str(), Within::from_str(&self.within, true)) {
            ("", _) => (Within::Both, Vec::new()),
            (_, Ok(within)) => (within, Vec::new()),
            (ids, Err(_)) => (Within::Documents, list(ids)),
        };
        let mode =
            if self.research.is_some() { Mode::Research } else { Mode::from_str(&self.mode, true).unwrap_or_default() };
        let scope = Scope {
            within,
            collections,
            focus: Focus::from_str(&self.focus, true).unwrap_or_default(),
            recency: Recency::from_str(&self.recency, true).ok(),
            include_domains: list(&self.include),
            exclude_domains: list(&self.exclude),
            ..Scope::default()
        };
        let length = Length::from_str(&self.length, true).unwrap_or_default();
        let plan = self.plan.lines().map(str::to_owned).collect();
        let place = match (self.replaces.clone(), self.thread.clone()) {
            (Some(answer), _) => Place::InsteadOf(answer),
            (_, Some(thread)) => Place::After(thread),
            _ if self.private.is_some() => Place::Private,
            _ => Place::NewThread,
        };
        let question = Question {
            text: self.q.clone(),
            scope,
            mode,
            model: chosen(&self.model),
            length,
            plan,
            ..Question::default()
        };
        Ask { question, set: chosen(&self.set), project: chosen(&self.project), place, ..Ask::default() }
    }
}
