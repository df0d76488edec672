//! ibid's own JSON API.

use std::convert::Infallible;

use axum::{
    Json,
    body::Bytes,
    extract::{Path, RawQuery, State, rejection::BytesRejection},
    http::{HeaderMap, StatusCode},
    response::{
        IntoResponse, Response,
        sse::{self, KeepAlive, Sse},
    },
};
use futures::{Stream, StreamExt};
use serde::{Deserialize, de::DeserializeOwned};

use super::{Shared, UNBUFFERED, error::Refusal};
use crate::{
    app::{self, Place, Refused},
    domain::{Answer, Event, Focus, Length, Question, Recency, Scope, Thread, User},
    verify::Check,
};

#[derive(Deserialize)]
struct Ask {
    question: String,
    thread: Option<String>,
    mode: Option<Mode>,
    focus: Option<Focus>,
    recency: Option<Recency>,
    include_domains: Option<Vec<String>>,
    exclude_domains: Option<Vec<String>>,
    set: Option<String>,
    model: Option<String>,
    length: Option<Length>,
    without: Option<Vec<String>>,
    replaces: Option<String>,
    private: Option<bool>,
    stream: Option<bool>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Mode {
    Quick,
    Research,
}

fn parse<T: DeserializeOwned>(body: Result<Bytes, BytesRejection>) -> Result<T, Refusal> {
    let body = body.map_err(|rejection| match rejection.status() {
        status @ StatusCode::PAYLOAD_TOO_LARGE => Refusal::new(
            status,
            "request_too_large",
            "The request is too large. Shorten it, or raise IBID_MAX_REQUEST_MB.",
        ),
        status => Refusal::new(status, "invalid_request", "The request's body did not arrive whole. Send it again."),
    })?;
    serde_json::from_str(&encoding_rs::UTF_8.decode(&body).0).map_err(|error| {
        let cause = crate::text::shortened(&error.to_string(), 300);
        Refusal::new(
            StatusCode::BAD_REQUEST,
            "invalid_request",
            format!("The body is not the JSON that this route takes: {cause}."),
        )
    })
}

pub async fn ask(State(server): Shared, user: User, body: Result<Bytes, BytesRejection>) -> Result<Response, Refusal> {
    let ask: Ask = parse(body)?;
    if ask.mode == Some(Mode::Research) {
        let message = "This version has no research mode. Leave out `mode`.";
        return Err(Refusal::new(StatusCode::UNPROCESSABLE_ENTITY, "unsupported", message));
    }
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
    };
    let (length, without) = (ask.length.unwrap_or_default(), ask.without.unwrap_or_default());
    let question = Question { text: ask.question, scope, model: ask.model, length, without };
    let run = server.app.ask(&user, app::Ask { question, set: ask.set, place }).await?;
    let hang_up = run.stop_on_drop();
    if ask.stream == Some(true) {
        return Ok(event_stream(run.events(0).inspect(move |_| _ = &hang_up)));
    }
    Ok(Json(run.finished().await).into_response())
}

#[derive(Deserialize)]
struct Claim {
    claim: String,
    sources: Vec<String>,
}

pub async fn check(State(server): Shared, body: Result<Bytes, BytesRejection>) -> Result<Json<Check>, Refusal> {
    let Claim { claim, sources } = parse(body)?;
    Ok(Json(server.app.check(&claim, sources).await?))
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
    let run = server.app.follow(&user, &id).await?;
    run.stop();
    Ok(Json(run.finished().await))
}

pub async fn ready(State(server): Shared) -> Result<&'static str, Refusal> {
    server
        .app
        .readiness()
        .map(|()| "ready\n")
        .map_err(|problem| Refusal { status: StatusCode::SERVICE_UNAVAILABLE, problem })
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
