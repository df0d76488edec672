//! ibid's own JSON API.

mod collections;

use std::{convert::Infallible, sync::Arc};

use axum::{
    Json, Router,
    extract::{Path, RawQuery, State},
    http::{HeaderMap, StatusCode},
    response::{
        IntoResponse, Response,
        sse::{self, KeepAlive, Sse},
    },
    routing::{delete, get, post},
};
use futures::{Stream, StreamExt};
use serde::Deserialize;

use super::{Server, Shared, UNBUFFERED, body::Sent, error::Refusal};
use crate::{
    app::{self, Place, Refused},
    domain::{Answer, Event, Focus, Length, Mode, Question, Recency, Scope, Thread, User, Within},
    store::Wish,
    verify::Check,
};

pub fn router() -> Router<Arc<Server>> {
    Router::new()
        .route("/ask", post(ask))
        .route("/check", post(check))
        .route("/answers/{id}", get(answer))
        .route("/answers/{id}/events", get(events))
        .route("/answers/{id}/stop", post(stop))
        .route("/answers/{id}/now", post(answer_now))
        .route("/threads/{id}/documents", post(collections::attach))
        .route("/collections", get(collections::list).post(collections::create))
        .route("/collections/{id}", get(collections::show).patch(collections::change).delete(collections::delete))
        .route("/collections/{id}/documents", get(collections::documents).post(collections::upload))
        .route("/collections/{id}/documents/{*path}", delete(collections::remove))
}

#[derive(Deserialize)]
pub struct Ask {
    question: String,
    thread: Option<String>,
    mode: Option<Mode>,
    focus: Option<Focus>,
    recency: Option<Recency>,
    include_domains: Option<Vec<String>>,
    exclude_domains: Option<Vec<String>>,
    within: Option<Within>,
    collections: Option<Vec<String>>,
    set: Option<String>,
    model: Option<String>,
    length: Option<Length>,
    without: Option<Vec<String>>,
    replaces: Option<String>,
    private: Option<bool>,
    stream: Option<bool>,
}

pub async fn ask(State(server): Shared, user: User, Sent(ask): Sent<Ask>) -> Result<Response, Refusal> {
    let place = match (ask.replaces, ask.thread, ask.private) {
        (Some(id), _, Some(true)) | (_, Some(id), Some(true)) if !Thread::is_private(&id) => {
            return Err(Refused::invalid(
                "invalid_request",
                "This thread is stored. Leave out `private`, or start a new one.",
            )
            .into());
        }
        (Some(answer), ..) => Place::InsteadOf(answer),
        (_, Some(thread), _) => Place::After(thread),
        (.., Some(true)) => Place::Private,
        _ => Place::NewThread,
    };
    let scope = Scope {
        focus: ask.focus.unwrap_or_default(),
        recency: ask.recency,
        include_domains: ask.include_domains.unwrap_or_default(),
        exclude_domains: ask.exclude_domains.unwrap_or_default(),
        within: ask.within.unwrap_or_default(),
        collections: ask.collections.unwrap_or_default(),
    };
    let (length, without) = (ask.length.unwrap_or_default(), ask.without.unwrap_or_default());
    let question =
        Question { text: ask.question, scope, mode: ask.mode.unwrap_or_default(), model: ask.model, length, without };
    let run = server.app.ask(&user, app::Ask { question, set: ask.set, place, files: Vec::new() }).await?;
    let hang_up = run.stop_on_drop();
    if ask.stream == Some(true) {
        return Ok(event_stream(run.events(0).inspect(move |_| _ = &hang_up)));
    }
    Ok(Json(run.finished().await).into_response())
}

#[derive(Deserialize)]
pub struct Claim {
    claim: String,
    sources: Vec<String>,
}

pub async fn check(
    State(server): Shared,
    user: User,
    Sent(Claim { claim, sources }): Sent<Claim>,
) -> Result<Json<Check>, Refusal> {
    Ok(Json(server.app.check(&user, &claim, sources).await?))
}

pub async fn answer(State(server): Shared, user: User, Path(id): Path<String>) -> Result<Json<Answer>, Refusal> {
    Ok(Json(server.app.follow(&user, &id).await?.answer()))
}

pub async fn events(
    State(server): Shared,
    user: User,
    Path(id): Path<String>,
    RawQuery(query): RawQuery,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    let run = server.app.follow(&user, &id).await?;
    if let Some(page) = query.as_deref().and_then(|query| query.strip_prefix("page=")) {
        let _ = server.takeovers.send(crate::text::first_chars(page, 64).to_owned());
    }
    let seen = headers.get("last-event-id").and_then(|value| value.to_str().ok()?.parse().ok());
    Ok(event_stream(run.events(seen.unwrap_or(0))))
}

pub async fn stop(State(server): Shared, user: User, Path(id): Path<String>) -> Result<Json<Answer>, Refusal> {
    Ok(Json(server.app.wish(&user, &id, Wish::Stop).await?.finished().await))
}

pub async fn answer_now(State(server): Shared, user: User, Path(id): Path<String>) -> Result<Json<Answer>, Refusal> {
    Ok(Json(server.app.wish(&user, &id, Wish::AnswerNow).await?.answer()))
}

pub async fn ready(State(server): Shared) -> Result<&'static str, Refusal> {
    server
        .app
        .readiness()
        .await
        .map(|()| "ready\n")
        .map_err(|problem| Refusal::new(StatusCode::SERVICE_UNAVAILABLE, &problem.code, problem.message))
}

pub async fn wrong_method() -> Refusal {
    Refusal::new(
        StatusCode::METHOD_NOT_ALLOWED,
        "wrong_method",
        "This route does not take this method. Use one that the Allow header names.",
    )
}

fn event_stream(events: impl Stream<Item = (usize, Event)> + Send + 'static) -> Response {
    let events = events.map(|(number, event)| {
        let (name, data) = event.to_wire();
        Ok::<_, Infallible>(sse::Event::default().id(number.to_string()).event(name).data(data))
    });
    // A write is also how a client's silent departure is noticed.
    let keep_alive = KeepAlive::new().interval(std::time::Duration::from_secs(2));
    ([UNBUFFERED], Sse::new(events).keep_alive(keep_alive)).into_response()
}
