//! ibid's own JSON API.

mod collections;
mod document;
mod projects;
mod threads;
mod watches;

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
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

pub use document::document;
pub use projects::export as export_project;

use super::{Server, Shared, UNBUFFERED, body::Sent, error::Refusal};
use crate::{
    app::{self, Interruption, Place, Refused},
    domain::{Answer, AnswerId, Event, Focus, Length, Mode, Problem, Question, Recency, Scope, ThreadId, User, Within},
    verify::Check,
};

pub fn router() -> Router<Arc<Server>> {
    Router::new()
        .route("/ask", post(ask))
        .route("/plan", post(plan))
        .route("/check", post(check))
        .route("/answers/{id}", get(answer))
        .route("/answers/{id}/events", get(events))
        .route("/answers/{id}/repair", post(repair))
        .route("/answers/{id}/recheck", post(watches::recheck))
        .route("/answers/{id}/stop", post(stop))
        .route("/answers/{id}/now", post(answer_now))
        .route("/threads", get(threads::list))
        .route("/threads/{id}", get(threads::show).patch(threads::change).delete(threads::delete))
        .route("/threads/{id}/documents", post(collections::attach))
        .route("/watches", get(watches::list).post(watches::add))
        .route("/watches/{id}", delete(watches::delete))
        .route("/watches/{id}/check", post(watches::check))
        .route("/collections", get(collections::list).post(collections::create))
        .route("/projects", get(projects::list).post(projects::create))
        .route("/projects/{id}/threads", get(projects::threads))
        .route("/projects/{id}/threads/{thread}", get(projects::thread).delete(projects::take_out))
        .route("/projects/{id}/export/{format}", get(projects::export))
        .merge(collections::router("/collections"))
        .merge(collections::router("/projects"))
}

#[derive(Deserialize, utoipa::ToSchema)]
pub struct Ask {
    question: String,
    /// Follows up in this thread. Controls are not carried over, but for `without`.
    thread: Option<ThreadId>,
    mode: Option<Mode>,
    /// For research, the questions to search for, in place of ibid's own plan.
    plan: Option<Vec<String>>,
    focus: Option<Focus>,
    recency: Option<Recency>,
    /// The first day of publication that counts. Pages with no date are kept.
    #[schema(value_type = Option<String>, format = Date)]
    after: Option<Date>,
    /// The last.
    #[schema(value_type = Option<String>, format = Date)]
    before: Option<Date>,
    /// Names, which cover their subdomains, or IP addresses.
    include_domains: Option<Vec<String>>,
    exclude_domains: Option<Vec<String>>,
    within: Option<Within>,
    /// The names or ids of the only collections to search.
    collections: Option<Vec<String>>,
    /// The name or id of a project. A new thread is put in it, and uses its files, instructions and filters.
    project: Option<String>,
    /// The name of a project of yours, whose filters alone are added.
    set: Option<String>,
    /// One of the configured models, or `quotations`.
    model: Option<String>,
    length: Option<Length>,
    /// The addresses of sources to leave out.
    without: Option<Vec<String>>,
    /// Searches, whatever the message seems to ask for.
    force_search: Option<bool>,
    /// An answer, of whose turn this becomes a new version.
    replaces: Option<AnswerId>,
    /// Starts a thread that is not kept.
    private: Option<bool>,
    /// Sends server-sent events.
    stream: Option<bool>,
}

/// Ask a question
///
/// The status is 200 whatever became of the answer. Hanging up stops it.
#[utoipa::path(
    post, path = "/ask",
    request_body = Ask,
    responses((status = 200, content((Answer = "application/json"), (String = "text/event-stream")))),
)]
pub async fn ask(State(server): Shared, user: User, Sent(ask): Sent<Ask>) -> Result<Response, Refusal> {
    let place = match (ask.replaces, ask.thread, ask.private) {
        (Some(answer), ..) => Place::InsteadOf(answer),
        (_, Some(thread), _) => Place::After(thread),
        (.., Some(true)) => Place::Private,
        _ => Place::NewThread,
    };
    if ask.private == Some(true) && !place.is_private() {
        let message = "This thread is stored. Leave out `private`, or start a new one.";
        return Err(Refused::invalid("invalid_request", message).into());
    }
    let scope = Scope {
        focus: ask.focus.unwrap_or_default(),
        recency: ask.recency,
        after: ask.after,
        before: ask.before,
        include_domains: ask.include_domains.unwrap_or_default(),
        exclude_domains: ask.exclude_domains.unwrap_or_default(),
        within: ask.within.unwrap_or_default(),
        collections: ask.collections.unwrap_or_default(),
    };
    let (length, without) = (ask.length.unwrap_or_default(), ask.without.unwrap_or_default());
    let question = Question {
        text: ask.question,
        scope,
        mode: ask.mode.unwrap_or_default(),
        model: ask.model,
        length,
        without,
        force_search: ask.force_search == Some(true),
        plan: ask.plan.unwrap_or_default(),
        project: None,
    };
    let asked = app::Ask { question, set: ask.set, project: ask.project, place, ..app::Ask::default() };
    let run = server.app.answers.ask(&user, asked).await?;
    let hang_up = run.stop_on_drop();
    if ask.stream == Some(true) {
        return Ok(event_stream(run.events(0).inspect(move |_| _ = &hang_up)));
    }
    Ok(Json(run.finished().await).into_response())
}

#[derive(Deserialize, utoipa::ToSchema)]
pub struct ToPlan {
    question: String,
    model: Option<String>,
    length: Option<Length>,
}

#[derive(Serialize, utoipa::ToSchema)]
pub struct Plan {
    plan: Vec<String>,
}

/// Get the plan that research would follow, to change it and send it with the question
#[utoipa::path(post, path = "/plan", request_body = ToPlan, responses((status = 200, body = Plan)))]
pub async fn plan(State(server): Shared, user: User, Sent(asked): Sent<ToPlan>) -> Result<Json<Plan>, Refusal> {
    let question = Question {
        text: asked.question,
        model: asked.model,
        length: asked.length.unwrap_or_default(),
        ..Question::default()
    };
    Ok(Json(Plan { plan: server.app.answers.plan(&user, question).await? }))
}

#[derive(Deserialize, utoipa::ToSchema)]
pub struct Claim {
    claim: String,
    sources: Vec<String>,
}

/// Check a claim against some texts
#[utoipa::path(post, path = "/check", request_body = Claim, responses((status = 200, body = Check)))]
pub async fn check(
    State(server): Shared,
    user: User,
    Sent(Claim { claim, sources }): Sent<Claim>,
) -> Result<Json<Check>, Refusal> {
    Ok(Json(server.app.tools.check(&user, &claim, sources).await?))
}

/// Get an answer, as far as it has been written
#[utoipa::path(get, path = "/answers/{id}", params(("id" = String, Path)), responses((status = 200, body = Answer)))]
pub async fn answer(State(server): Shared, user: User, Path(id): Path<AnswerId>) -> Result<Json<Answer>, Refusal> {
    Ok(Json(server.app.answers.follow(&user, &id).await?.answer()))
}

/// Follow or resume an answer's events
#[utoipa::path(
    get, path = "/answers/{id}/events",
    params(("id" = String, Path), ("Last-Event-ID" = Option<usize>, Header, description = "The last one seen.")),
    responses((status = 200, body = String, content_type = "text/event-stream")),
)]
pub async fn events(
    State(server): Shared,
    user: User,
    Path(id): Path<AnswerId>,
    RawQuery(query): RawQuery,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    let run = server.app.answers.follow(&user, &id).await?;
    if let Some(page) = query.as_deref().and_then(|query| query.strip_prefix("page=")) {
        let _ = server.takeovers.send(crate::text::first_chars(page, 64).to_owned());
    }
    let seen = headers.get("last-event-id").and_then(|value| value.to_str().ok()?.parse().ok());
    Ok(event_stream(run.events(seen.unwrap_or(0))))
}

#[derive(Deserialize, utoipa::ToSchema)]
pub struct Flagged {
    /// The id of a flagged sentence.
    sentence: usize,
}

/// Correct a flagged sentence from its source, or drop it, as a new version of the answer
#[utoipa::path(
    post, path = "/answers/{id}/repair",
    params(("id" = String, Path)),
    request_body = Flagged,
    responses((status = 200, body = Answer)),
)]
pub async fn repair(
    State(server): Shared,
    user: User,
    Path(id): Path<AnswerId>,
    Sent(Flagged { sentence }): Sent<Flagged>,
) -> Result<Json<Answer>, Refusal> {
    let run = server.app.answers.repair(&user, &id, sentence).await?;
    let _hang_up = run.stop_on_drop();
    Ok(Json(run.finished().await))
}

/// Stop an answer, and get what there is
#[utoipa::path(
    post, path = "/answers/{id}/stop",
    params(("id" = String, Path)),
    responses((status = 200, body = Answer)),
)]
pub async fn stop(State(server): Shared, user: User, Path(id): Path<AnswerId>) -> Result<Json<Answer>, Refusal> {
    Ok(Json(server.app.answers.interrupt(&user, &id, Interruption::Stop).await?.finished().await))
}

/// Make research write from what it has
#[utoipa::path(
    post, path = "/answers/{id}/now",
    params(("id" = String, Path)),
    responses((status = 200, body = Answer)),
)]
pub async fn answer_now(State(server): Shared, user: User, Path(id): Path<AnswerId>) -> Result<Json<Answer>, Refusal> {
    Ok(Json(server.app.answers.interrupt(&user, &id, Interruption::AnswerNow).await?.answer()))
}

pub async fn ready(State(server): Shared) -> Result<&'static str, Refusal> {
    let unready = |problem: Problem| Refusal::new(StatusCode::SERVICE_UNAVAILABLE, &problem.code, problem.message);
    server.app.readiness().await.map_err(unready)?;
    // Anyone may ask this, so the cause, which can name the database, is only logged.
    server
        .app
        .try_storing()
        .await
        .inspect_err(|error| tracing::warn!("{error}"))
        .map_err(|_| unready(Problem::new("store_failed", "The database cannot be written. Run `ibid doctor`.")))?;
    Ok("ready\n")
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
