//! Collections and their documents.

use axum::{
    Json,
    extract::{Path, State},
    http::StatusCode,
};
use serde::{Deserialize, Serialize};

use crate::{
    app::{App, NewCollection, Refused, Uploaded},
    domain::{Collection, DocumentSummary, Totals, User},
    server::{
        Shared,
        body::{Filled, NoFields, Sent, WithFiles},
        error::Refusal,
    },
};

const PAGE_SIZE: usize = 1000;

#[derive(Serialize)]
pub struct Described {
    #[serde(flatten)]
    collection: Collection,
    #[serde(flatten)]
    totals: Totals,
    /// Who else may search it. Only its owner is told.
    shared_with: Option<Vec<String>>,
}

async fn described(app: &App, user: &User, collection: Collection) -> Result<Described, Refusal> {
    let shared_with = Some(app.store.grants(&collection.id).await?).filter(|_| collection.owner == user.id);
    Ok(Described { totals: app.store_of(&collection.id).await?.totals(&collection.id).await?, collection, shared_with })
}

pub async fn list(State(server): Shared, user: User) -> Result<Json<Vec<Described>>, Refusal> {
    let mut all = Vec::new();
    for collection in server.app.collections(&user).await? {
        all.push(described(&server.app, &user, collection).await?);
    }
    Ok(Json(all))
}

#[derive(Deserialize)]
pub struct Creation {
    name: String,
    /// A folder on the server to mirror. Only an administrator may name one.
    folder: Option<String>,
    /// Bars it from hosted models.
    local_only: Option<bool>,
}

pub async fn create(
    State(server): Shared,
    user: User,
    Sent(new): Sent<Creation>,
) -> Result<(StatusCode, Json<Described>), Refusal> {
    let new = NewCollection { name: new.name, folder: new.folder, local_only: new.local_only.unwrap_or(false) };
    Ok((StatusCode::CREATED, Json(described(&server.app, &user, server.app.add_collection(&user, new).await?).await?)))
}

pub async fn show(State(server): Shared, user: User, Path(id): Path<String>) -> Result<Json<Described>, Refusal> {
    Ok(Json(described(&server.app, &user, server.app.collection(&user, &id).await?).await?))
}

#[derive(Deserialize)]
pub struct Change {
    name: Option<String>,
    local_only: Option<bool>,
    /// Replaces the list. Each is `everyone`, `group:NAME` or a user's name.
    shared_with: Option<Vec<String>>,
}

pub async fn change(
    State(server): Shared,
    user: User,
    Path(id): Path<String>,
    Sent(change): Sent<Change>,
) -> Result<Json<Described>, Refusal> {
    if let Some(with) = &change.shared_with {
        server.app.share_collection(&user, &id, with).await?;
    }
    let changed = server.app.change_collection(&user, &id, change.name.as_deref(), change.local_only).await?;
    Ok(Json(described(&server.app, &user, changed).await?))
}

pub async fn delete(State(server): Shared, user: User, Path(id): Path<String>) -> Result<StatusCode, Refusal> {
    server.app.delete_collection(&user, &id).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize)]
pub struct Paging {
    skip: Option<usize>,
}

pub async fn documents(
    State(server): Shared,
    user: User,
    Path(id): Path<String>,
    Filled(paging): Filled<Paging>,
) -> Result<Json<Vec<DocumentSummary>>, Refusal> {
    server.app.collection(&user, &id).await?;
    Ok(Json(server.app.store_of(&id).await?.documents(&id, paging.skip.unwrap_or(0), PAGE_SIZE).await?))
}

fn require_files(form: &WithFiles<NoFields>) -> Result<(), Refused> {
    let none = || Refused::invalid("invalid_request", "The request has no file. Send some as multipart/form-data.");
    (!form.files.is_empty()).then_some(()).ok_or_else(none)
}

pub async fn upload(
    State(server): Shared,
    user: User,
    Path(id): Path<String>,
    form: WithFiles<NoFields>,
) -> Result<Json<Vec<Uploaded>>, Refusal> {
    require_files(&form)?;
    Ok(Json(server.app.upload(&user, &id, form.files).await?))
}

pub async fn attach(
    State(server): Shared,
    user: User,
    Path(id): Path<String>,
    form: WithFiles<NoFields>,
) -> Result<Json<Vec<Uploaded>>, Refusal> {
    require_files(&form)?;
    Ok(Json(server.app.attach(&user, &id, form.files).await?))
}

pub async fn remove(
    State(server): Shared,
    user: User,
    Path((id, path)): Path<(String, String)>,
) -> Result<StatusCode, Refusal> {
    server.app.remove_document(&user, &id, &path).await?;
    Ok(StatusCode::NO_CONTENT)
}
