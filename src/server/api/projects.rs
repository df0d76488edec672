//! What projects have besides the routes of collections: their threads, and their export.

use axum::{
    Json,
    extract::{Path, State},
    http::StatusCode,
    response::Response,
};
use jiff::Timestamp;
use serde::Deserialize;
use utoipa::IntoParams;

use super::collections::{self, CollectionDraft, CollectionState, described};
use crate::{
    app::{Export, Turns},
    domain::{CollectionId, ThreadId, ThreadSummary, User},
    export::{self, ThreadRecord},
    server::{
        Shared,
        body::{Filled, Sent},
        download,
        error::Refusal,
    },
    ui::pages::Site,
};

/// List the projects that you may ask in
#[utoipa::path(
    get, path = "/projects", operation_id = "list_projects",
    responses((status = 200, body = Vec<CollectionState>)),
)]
pub async fn list(State(server): Shared, user: User) -> Result<Json<Vec<CollectionState>>, Refusal> {
    let mut all = Vec::new();
    for project in server.app.collections.projects(&user).await? {
        all.push(described(&server.app, &user, project).await?);
    }
    Ok(Json(all))
}

/// Make a project
#[utoipa::path(
    post, path = "/projects", operation_id = "create_project",
    request_body = CollectionDraft,
    responses((status = 201, body = CollectionState)),
)]
pub async fn create(
    server: Shared,
    user: User,
    Sent(mut new): Sent<CollectionDraft>,
) -> Result<(StatusCode, Json<CollectionState>), Refusal> {
    new.apart.get_or_insert(true);
    collections::create(server, user, Sent(new)).await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Older {
    /// The `updated` of the last thread of the page before.
    #[param(value_type = Option<String>, format = DateTime)]
    before: Option<Timestamp>,
}

/// List everyone's threads in a project, the latest first, 100 at a time
#[utoipa::path(
    get, path = "/projects/{id}/threads", operation_id = "list_project_threads",
    params(("id" = String, Path), Older),
    responses((status = 200, body = Vec<ThreadSummary>)),
)]
pub async fn threads(
    State(server): Shared,
    user: User,
    Path(id): Path<CollectionId>,
    Filled(Older { before }): Filled<Older>,
) -> Result<Json<Vec<ThreadSummary>>, Refusal> {
    let before = before.map(Timestamp::as_microsecond);
    Ok(Json(server.app.projects.threads(&user, &id, before, super::threads::PAGE_SIZE).await?))
}

/// Get a thread as the project's other people see it
#[utoipa::path(
    get, path = "/projects/{id}/threads/{thread}", operation_id = "get_project_thread",
    params(("id" = String, Path), ("thread" = String, Path)),
    responses((status = 200, body = ThreadRecord)),
)]
pub async fn thread(
    State(server): Shared,
    user: User,
    Path((id, thread)): Path<(CollectionId, ThreadId)>,
) -> Result<Json<ThreadRecord>, Refusal> {
    let thread = server.app.projects.thread(&user, &id, &thread, Turns::All).await?;
    Ok(Json(ThreadRecord { project: Some(id), ..ThreadRecord::of(&thread) }))
}

/// Take a thread out of a project, and leave it in its owner's history
#[utoipa::path(
    delete, path = "/projects/{id}/threads/{thread}",
    params(("id" = String, Path), ("thread" = String, Path)),
    responses((status = 204)),
)]
pub async fn take_out(
    State(server): Shared,
    user: User,
    Path((id, thread)): Path<(CollectionId, ThreadId)>,
) -> Result<StatusCode, Refusal> {
    server.app.projects.take_out(&user, &id, &thread).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Export a project, with one bibliography
#[utoipa::path(
    get, path = "/projects/{id}/export/{format}", operation_id = "export_project",
    params(("id" = String, Path), ("format" = String, Path, description = "`zip` for everything, or `docx`, `md`, `bib` or `ris`.")),
    responses((status = 200, description = "The file", content_type = "*/*")),
)]
pub async fn export(
    State(server): Shared,
    site: Site,
    user: User,
    Path((id, extension)): Path<(CollectionId, String)>,
) -> Result<Response, Refusal> {
    let project = server.app.collections.get(&user, &id).await?;
    let (export, media_type) = Export::named(&extension)?;
    let file = server.app.projects.export(&user, &project, export, &site.url).await?;
    Ok(download::of_file(&format!("{}.{extension}", export::file_name(&project.name)), media_type, file))
}
