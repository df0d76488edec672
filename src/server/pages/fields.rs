//! Reads forms.

use axum::{
    Form,
    extract::{FromRequest, Request},
};
use clap::ValueEnum;
use serde::{Deserialize, de::DeserializeOwned};

use crate::{
    app::{Ask, Place},
    domain::{Focus, Length, Question, Recency, Scope},
    server::error::Refusal,
};

/// A form's fields, from the body or, for `GET`, from the address.
pub struct Filled<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Filled<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, state: &S) -> Result<Self, Refusal> {
        let message = "The form was too large or could not be read. Go back, and shorten what you typed.";
        let form = Form::from_request(request, state).await;
        form.map(|Form(fields)| Self(fields))
            .map_err(|rejection| Refusal::new(rejection.status(), "invalid_request", message))
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct QuestionFields {
    q: String,
    focus: String,
    recency: String,
    include: String,
    exclude: String,
    set: String,
    model: String,
    length: String,
    private: Option<String>,
    thread: Option<String>,
    replaces: Option<String>,
    /// An answer to follow up with its own controls.
    pub after: Option<String>,
    pub set_name: String,
    /// A saved set whose controls should fill the form.
    pub change: Option<String>,
}

impl QuestionFields {
    pub fn ask(&self) -> Ask {
        let chosen = |value: &String| Some(value.clone()).filter(|value| !value.is_empty());
        let domains = |list: &str| {
            let parts = list.split(|c: char| c.is_whitespace() || matches!(c, ',' | ';' | '，'));
            parts.filter(|part| !part.is_empty()).map(str::to_owned).collect()
        };
        let scope = Scope {
            focus: Focus::from_str(&self.focus, true).unwrap_or_default(),
            recency: Recency::from_str(&self.recency, true).ok(),
            include_domains: domains(&self.include),
            exclude_domains: domains(&self.exclude),
        };
        let length = Length::from_str(&self.length, true).unwrap_or_default();
        let place = match (self.replaces.clone(), self.thread.clone()) {
            (Some(answer), _) => Place::InsteadOf(answer),
            (_, Some(thread)) => Place::After(thread),
            _ if self.private.is_some() => Place::Private,
            _ => Place::NewThread,
        };
        let question =
            Question { text: self.q.clone(), scope, model: chosen(&self.model), length, without: Vec::new() };
        Ask { question, set: chosen(&self.set), place }
    }
}
