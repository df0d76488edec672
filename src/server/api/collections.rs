//! Collections and their documents. A project is a collection, and has these routes too.

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::{Path, State},
    http::StatusCode,
    routing::{self, get},
};
use serde::{Deserialize, Serialize};

use crate::{
    app::{App, Changes, Refused, Uploaded},
    domain::{Collection, CollectionId, DocumentSummary, Scope, ThreadId, Totals, User},
    server::{
        Server, Shared,
        body::{Filled, Sent, Submitted},
        error::Refusal,
    },
};

const PAGE_SIZE: usize = 1000;

pub fn router(collections: &str) -> Router<Arc<Server>> {
    Router::new()
        .route(&format!("{collections}/{{id}}"), get(show).patch(change).delete(delete))
        .route(&format!("{collections}/{{id}}/documents"), get(documents).post(upload))
        .route(&format!("{collections}/{{id}}/documents/{{*path}}"), routing::delete(remove))
}

#[derive(Serialize, utoipa::ToSchema)]
pub struct CollectionState {
    #[serde(flatten)]
    collection: Collection,
    #[serde(flatten)]
    totals: Totals,
    /// Who else may search it. Only its owner is told.
    shared_with: Option<Vec<String>>,
}

pub(super) async fn described(app: &App, user: &User, collection: Collection) -> Result<CollectionState, Refusal> {
    let shared_with = app.collections.grantees(user, &collection).await?;
    Ok(CollectionState { totals: app.collections.totals(&collection).await?, collection, shared_with })
}

/// List the collections that you may search
#[utoipa::path(
    get, path = "/collections", operation_id = "list_collections",
    responses((status = 200, body = Vec<CollectionState>)),
)]
pub async fn list(State(server): Shared, user: User) -> Result<Json<Vec<CollectionState>>, Refusal> {
    let mut all = Vec::new();
    for collection in server.app.collections.list(&user).await? {
        all.push(described(&server.app, &user, collection).await?);
    }
    Ok(Json(all))
}

#[derive(Deserialize, utoipa::ToSchema)]
pub struct CollectionDraft {
    name: String,
    /// A folder on the server to mirror. Only an administrator may name one.
    folder: Option<String>,
    /// Bars it from hosted models.
    local_only: Option<bool>,
    instructions: Option<String>,
    filters: Option<Scope>,
    /// Keeps its files from questions that are not asked in it. A project starts so, and a collection does not.
    pub(super) apart: Option<bool>,
}

/// Make a collection
#[utoipa::path(
    post, path = "/collections", operation_id = "create_collection",
    request_body = CollectionDraft,
    responses((status = 201, body = CollectionState)),
)]
pub async fn create(
    State(server): Shared,
    user: User,
    Sent(new): Sent<CollectionDraft>,
) -> Result<(StatusCode, Json<CollectionState>), Refusal> {
    let CollectionDraft { name, folder, local_only, instructions, filters, apart } = new;
    let changes = Changes { name: Some(name), instructions, filters, local_only, apart };
    let made = server.app.collections.add(&user, changes, folder.as_deref()).await?;
    Ok((StatusCode::CREATED, Json(described(&server.app, &user, made).await?)))
}

/// Get a collection
#[utoipa::path(
    get, path = "/collections/{id}", operation_id = "get_collection",
    params(("id" = String, Path)),
    responses((status = 200, body = CollectionState)),
)]
pub async fn show(
    State(server): Shared,
    user: User,
    Path(id): Path<CollectionId>,
) -> Result<Json<CollectionState>, Refusal> {
    Ok(Json(described(&server.app, &user, server.app.collections.get(&user, &id).await?).await?))
}

#[derive(Deserialize, utoipa::ToSchema)]
pub struct CollectionChange {
    name: Option<String>,
    local_only: Option<bool>,
    instructions: Option<String>,
    /// Replaces them all.
    filters: Option<Scope>,
    apart: Option<bool>,
    /// Replaces the list. Each is `everyone`, `group:NAME` or a user's name.
    shared_with: Option<Vec<String>>,
}

/// Change or share a collection
#[utoipa::path(
    patch, path = "/collections/{id}", operation_id = "change_collection",
    params(("id" = String, Path)),
    request_body = CollectionChange,
    responses((status = 200, body = CollectionState)),
)]
pub async fn change(
    State(server): Shared,
    user: User,
    Path(id): Path<CollectionId>,
    Sent(change): Sent<CollectionChange>,
) -> Result<Json<CollectionState>, Refusal> {
    let CollectionChange { name, local_only, instructions, filters, apart, shared_with } = change;
    let changes = Changes { name, instructions, filters, local_only, apart };
    let changed = server.app.collections.change(&user, &id, changes).await?;
    // Last, so that a refused request shares nothing.
    if let Some(with) = &shared_with {
        server.app.collections.share(&user, &id, with).await?;
    }
    Ok(Json(described(&server.app, &user, changed).await?))
}

/// Delete a collection
#[utoipa::path(
    delete, path = "/collections/{id}", operation_id = "delete_collection",
    params(("id" = String, Path)),
    responses((status = 204)),
)]
pub async fn delete(State(server): Shared, user: User, Path(id): Path<CollectionId>) -> Result<StatusCode, Refusal> {
    server.app.collections.delete(&user, &id).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize)]
pub struct Paging {
    skip: Option<usize>,
}

/// List a collection's documents, 1,000 at a time
#[utoipa::path(
    get, path = "/collections/{id}/documents",
    params(("id" = String, Path), ("skip" = Option<usize>, Query)),
    responses((status = 200, body = Vec<DocumentSummary>)),
)]
pub async fn documents(
    State(server): Shared,
    user: User,
    Path(id): Path<CollectionId>,
    Filled(paging): Filled<Paging>,
) -> Result<Json<Vec<DocumentSummary>>, Refusal> {
    Ok(Json(server.app.collections.documents(&user, &id, paging.skip.unwrap_or(0), PAGE_SIZE).await?))
}

/// The body of an upload, as `Submitted` reads it.
#[derive(utoipa::ToSchema)]
#[expect(dead_code, reason = "it only describes the form")]
struct Files {
    #[schema(format = Binary)]
    files: Vec<String>,
}

fn require_files(form: &Submitted) -> Result<(), Refused> {
    let none = || Refused::invalid("invalid_request", "The request has no file. Send some as multipart/form-data.");
    (!form.files.is_empty()).then_some(()).ok_or_else(none)
}

/// Upload files to a collection
///
/// One that cannot be read has an `error`, and the rest are taken.
#[utoipa::path(
    post, path = "/collections/{id}/documents",
    params(("id" = String, Path)),
    request_body(content = Files, content_type = "multipart/form-data"),
    responses((status = 200, body = Vec<Uploaded>)),
)]
pub async fn upload(
    State(server): Shared,
    user: User,
    Path(id): Path<CollectionId>,
    form: Submitted,
) -> Result<Json<Vec<Uploaded>>, Refusal> {
    require_files(&form)?;
    Ok(Json(server.app.collections.upload(&user, &id, form.files).await?))
}

/// Attach files to a thread
#[utoipa::path(
    post, path = "/threads/{id}/documents",
    params(("id" = String, Path)),
    request_body(content = Files, content_type = "multipart/form-data"),
    responses((status = 200, body = Vec<Uploaded>)),
)]
pub async fn attach(
    State(server): Shared,
    user: User,
    Path(id): Path<ThreadId>,
    form: Submitted,
) -> Result<Json<Vec<Uploaded>>, Refusal> {
    require_files(&form)?;
    Ok(Json(server.app.collections.attach(&user, &id, form.files).await?))
}

/// Remove an upload
#[utoipa::path(
    delete, path = "/collections/{id}/documents/{path}",
    params(("id" = String, Path), ("path" = String, Path)),
    responses((status = 204)),
)]
pub async fn remove(
    State(server): Shared,
    user: User,
    Path((id, path)): Path<(CollectionId, String)>,
) -> Result<StatusCode, Refusal> {
    server.app.collections.remove_document(&user, &id, &path).await?;
    Ok(StatusCode::NO_CONTENT)
}
