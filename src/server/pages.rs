//! The routes that a browser follows. Each works with plain forms and redirects.

use std::{convert::Infallible, time::Duration};

use axum::{
    Form,
    body::Body,
    extract::{Path, State, rejection::FormRejection},
    http::{HeaderMap, Method, StatusCode, Uri},
    response::{Html, IntoResponse, Redirect, Response},
};
use clap::ValueEnum;
use futures::StreamExt;
use serde::Deserialize;

use super::{Server, Shared, UNBUFFERED, error::Refusal, guard};
use crate::{
    domain::{Focus, Question, Recency, Status},
    ui::{self, pages::Setup, stream::StreamedPage},
};

/// Proxies close a response that is silent for long, and a local model can be.
const KEEP_ALIVE: Duration = Duration::from_secs(15);
const INDEX_PATIENCE: Duration = Duration::from_secs(20);

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    q: String,
    focus: String,
    recency: String,
}

impl From<Fields> for Question {
    fn from(fields: Fields) -> Self {
        let (focus, recency) =
            (Focus::from_str(&fields.focus, true).unwrap_or_default(), Recency::from_str(&fields.recency, true).ok());
        Self { text: fields.q, focus, recency, ..Self::default() }
    }
}

impl Server {
    fn home(&self, question: &Question, error: Option<String>) -> Html<String> {
        let pipeline = &self.app.pipeline;
        let setup = Setup {
            providers: Focus::ALL.map(|focus| (focus, pipeline.searcher.names(focus))).into(),
            has_documents: pipeline.folder.is_some(),
            model: pipeline.chat.as_ref().map(|chat| (chat.model.clone(), chat.host().to_owned())),
            warning: self.app.readiness().err().map(|problem| problem.message),
        };
        Html(ui::pages::home(&self.site, &setup, question, error))
    }

    /// A refused question comes back in the box, so that nothing typed is lost.
    fn start(&self, question: Question) -> Response {
        match self.app.ask(question.clone()).map_err(Refusal::from) {
            Ok(run) => self.to_answer(&run.id),
            Err(refusal) => refusal.with_body(self.home(&question, Some(refusal.problem.message.clone()))),
        }
    }

    fn to_answer(&self, id: &str) -> Response {
        Redirect::to(&format!("{}/answers/{id}", self.site.base)).into_response()
    }

    fn problem(&self, refusal: &Refusal) -> Response {
        let title = refusal.status.canonical_reason().unwrap_or("Error");
        refusal.with_body(Html(ui::pages::problem(&self.site, title, refusal.problem.message.clone())))
    }

    fn unreadable(&self, rejection: &FormRejection) -> Response {
        self.problem(&Refusal::new(
            rejection.status(),
            "invalid_request",
            "The form was too large or could not be read. Go back, and shorten the question.",
        ))
    }
}

pub async fn home(State(server): Shared) -> Html<String> {
    server.home(&Question::default(), None)
}

pub async fn search(
    State(server): Shared,
    method: Method,
    headers: HeaderMap,
    fields: Result<Form<Fields>, FormRejection>,
) -> Response {
    let question: Question = match fields {
        Ok(Form(fields)) => fields.into(),
        Err(rejection) => return server.unreadable(&rejection),
    };
    // A link on another site, or a browser's guess at what will be typed, must not spend searches and tokens.
    let is_unasked = guard::is_from_elsewhere(&headers, &server.app.settings.server.hosts)
        || headers.contains_key("sec-purpose")
        || method == Method::HEAD;
    if is_unasked || question.text.trim().is_empty() {
        server.home(&question, None).into_response()
    } else {
        server.start(question)
    }
}

pub async fn ask(State(server): Shared, fields: Result<Form<Fields>, FormRejection>) -> Response {
    fields.map_or_else(|rejection| server.unreadable(&rejection), |Form(fields)| server.start(fields.into()))
}

pub async fn retry(State(server): Shared, Path(id): Path<String>) -> Response {
    server
        .app
        .find(&id)
        .map_or_else(|| server.problem(&Refusal::no_such_answer()), |run| server.start(run.question.clone()))
}

pub async fn stop(State(server): Shared, Path(id): Path<String>) -> Response {
    let Some(run) = server.app.find(&id) else { return server.problem(&Refusal::no_such_answer()) };
    run.stop();
    run.finished().await;
    server.to_answer(&run.id)
}

pub async fn answer(State(server): Shared, Path(id): Path<String>) -> Response {
    let Some(run) = server.app.find(&id) else { return server.problem(&Refusal::no_such_answer()) };
    let answer = run.answer();
    if answer.status != Status::Running {
        return Html(ui::pages::finished_answer(&server.site, &answer)).into_response();
    }
    let (load, mut takeovers) = (uuid::Uuid::new_v4().simple().to_string(), server.takeovers.subscribe());
    let (mut page, opening) = StreamedPage::begin(&server.site, &run.id, &answer.question, &load);
    let mut events = run.events(0).boxed();
    let chunks = async_stream::stream! {
        yield opening;
        loop {
            tokio::select! {
                event = events.next() => match event {
                    Some((_, event)) => yield page.push(&event),
                    None => break,
                },
                taken = takeovers.recv() => if taken.as_ref() == Ok(&load) { break },
                () = tokio::time::sleep(KEEP_ALIVE) => yield "<!---->".to_owned(),
            }
        }
        yield page.end();
    };
    ([UNBUFFERED], Html(Body::from_stream(chunks.map(Ok::<_, Infallible>)))).into_response()
}

pub async fn document(State(server): Shared, Path(path): Path<String>) -> Response {
    let found = match &server.app.pipeline.folder {
        Some(folder) => folder.document(&path, INDEX_PATIENCE).await,
        None => Ok(None),
    };
    match found {
        Ok(Some(document)) => Html(ui::document::page(&server.site, &path, &document.page)).into_response(),
        Ok(None) => server.problem(&Refusal::new(
            StatusCode::NOT_FOUND,
            "not_found",
            "There is no such document in IBID_DOCS. Ask the question again.",
        )),
        Err(problem) => server.problem(&Refusal { status: StatusCode::SERVICE_UNAVAILABLE, problem }),
    }
}

pub async fn checker(State(server): Shared) -> Html<String> {
    Html(ui::pages::checker(&server.site))
}

pub async fn not_found(State(server): Shared, uri: Uri) -> Response {
    let refusal =
        Refusal::new(StatusCode::NOT_FOUND, "not_found", "There is nothing at this address. Check its spelling.");
    if uri.path().starts_with("/api/") { refusal.into_response() } else { server.problem(&refusal) }
}
