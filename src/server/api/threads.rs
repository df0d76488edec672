//! Threads.

use axum::{
    Json,
    extract::{Path, State},
    http::StatusCode,
};
use jiff::Timestamp;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use crate::{
    app,
    domain::{ThreadId, ThreadSummary, User},
    export::ThreadRecord,
    server::{
        Shared,
        body::{Filled, Sent},
        error::Refusal,
    },
    ui::pages::Site,
};

pub(super) const PAGE_SIZE: usize = 100;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Listing {
    /// Words that each thread must hold.
    q: Option<String>,
    /// The `updated` of the last thread of the page before.
    #[param(value_type = Option<String>, format = DateTime)]
    before: Option<Timestamp>,
}

/// List or search threads, the latest first, 100 at a time
#[utoipa::path(
    get, path = "/threads", operation_id = "list_threads",
    params(Listing),
    responses((status = 200, body = Vec<ThreadSummary>)),
)]
pub async fn list(
    State(server): Shared,
    user: User,
    Filled(Listing { q, before }): Filled<Listing>,
) -> Result<Json<Vec<ThreadSummary>>, Refusal> {
    let (search, before) = (q.as_deref().unwrap_or_default(), before.map(Timestamp::as_microsecond));
    let listing = app::Listing { search, before, count: PAGE_SIZE, ..Default::default() };
    Ok(Json(server.app.threads.list(&user, listing).await?))
}

/// Get a thread with all its answers
#[utoipa::path(
    get, path = "/threads/{id}", operation_id = "get_thread",
    params(("id" = String, Path)),
    responses((status = 200, body = ThreadRecord)),
)]
pub async fn show(
    State(server): Shared,
    site: Site,
    user: User,
    Path(id): Path<ThreadId>,
) -> Result<Json<ThreadRecord>, Refusal> {
    let thread = server.app.threads.get(&user, &id).await?;
    let share_link = thread.share.as_ref().map(|share| format!("{}/shared/{}", site.url, share.token));
    Ok(Json(ThreadRecord { share_link, ..ThreadRecord::of(&thread) }))
}

#[derive(Deserialize, ToSchema)]
pub struct ThreadChange {
    title: Option<String>,
    /// True makes a read-only link or extends it to the latest answers, and false revokes it.
    shared: Option<bool>,
    pinned: Option<bool>,
    /// The name or id of the project to move it to. An empty one takes it out of its own.
    project: Option<String>,
}

/// Rename, pin, move or share a thread
#[utoipa::path(
    patch, path = "/threads/{id}", operation_id = "change_thread",
    params(("id" = String, Path)),
    request_body = ThreadChange,
    responses((status = 200, body = ThreadRecord)),
)]
pub async fn change(
    State(server): Shared,
    site: Site,
    user: User,
    Path(id): Path<ThreadId>,
    Sent(change): Sent<ThreadChange>,
) -> Result<Json<ThreadRecord>, Refusal> {
    if let Some(title) = &change.title {
        server.app.threads.rename(&user, &id, title).await?;
    }
    if let Some(is_pinned) = change.pinned {
        server.app.threads.pin(&user, &id, is_pinned).await?;
    }
    if let Some(project) = change.project.as_deref() {
        server.app.projects.move_thread(&user, &id, Some(project).filter(|name| !name.is_empty())).await?;
    }
    if let Some(is_shared) = change.shared {
        server.app.threads.set_shared(&user, &id, is_shared).await?;
    }
    show(State(server), site, user, Path(id)).await
}

/// Delete a thread, with its evidence and attachments
#[utoipa::path(
    delete, path = "/threads/{id}", operation_id = "delete_thread",
    params(("id" = String, Path)),
    responses((status = 204)),
)]
pub async fn delete(State(server): Shared, user: User, Path(id): Path<ThreadId>) -> Result<StatusCode, Refusal> {
    server.app.threads.delete(&user, &id).await?;
    Ok(StatusCode::NO_CONTENT)
}
