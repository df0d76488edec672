//! Managing collections, and reading their documents.

use axum::{
    Extension,
    extract::{Path, RawQuery},
    http::header,
    response::IntoResponse,
};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use tokio::task::block_in_place;

use super::{Page, Visit, html};
use crate::{
    app::{NewCollection, Upload},
    cpu,
    domain::{CollectionId, links::document_url},
    server::body::Filled,
    ui::pages::{
        collections::{self, Listing},
        reader,
    },
};

const PAGE_SIZE: usize = 100;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    name: String,
    folder: String,
    local_only: Option<String>,
    path: String,
    with: String,
    skip: usize,
}

impl Visit {
    pub(super) async fn collections(&self) -> Page {
        let mut all = Vec::new();
        for collection in self.app.collections.list(&self.user).await? {
            all.push((self.app.collections.totals(&collection).await?, collection));
        }
        html(collections::list(&self.site, &all, self.user.is_admin))
    }

    pub(super) async fn collection(&self, id: &CollectionId, skip: usize, errors: Vec<String>) -> Page {
        let collection = self.app.collections.get(&self.user, id).await?;
        let mut documents = self.app.collections.documents(&self.user, id, skip, PAGE_SIZE + 1).await?;
        let more = (documents.len() > PAGE_SIZE).then_some(skip.saturating_add(PAGE_SIZE));
        documents.truncate(PAGE_SIZE);
        let documents = documents
            .into_iter()
            .map(|document| (document_url(&self.site.base, id, &document.path), document))
            .collect();
        let listing = Listing {
            totals: self.app.collections.totals(&collection).await?,
            shared_with: self
                .app
                .collections
                .grantees(&self.user, &collection)
                .await?
                .filter(|_| self.app.settings.auth.has_sign_in() && collection.thread.is_none()),
            empty_groups: self.app.collections.empty_groups(&self.user, id).await.unwrap_or_default(),
            may_change: collection.owner == self.user.id,
            collection,
            documents,
            more,
        };
        html(collections::one(&self.site, &listing, errors))
    }
}

pub async fn list(visit: Visit) -> Page {
    visit.collections().await
}

pub async fn create(visit: Visit, Filled(fields): Filled<Fields>) -> Page {
    let new = NewCollection { name: fields.name, folder: Some(fields.folder), local_only: fields.local_only.is_some() };
    visit.redirect(&format!("/collections/{}", visit.app.collections.add(&visit.user, new).await?.id))
}

pub async fn show(visit: Visit, Path(id): Path<CollectionId>, Filled(fields): Filled<Fields>) -> Page {
    visit.collection(&id, fields.skip, Vec::new()).await
}

pub async fn upload(visit: Visit, Path(id): Path<CollectionId>, Extension(files): Extension<Vec<Upload>>) -> Page {
    let outcomes = visit.app.collections.upload(&visit.user, &id, files).await?;
    let errors =
        outcomes.into_iter().filter_map(|file| Some(format!("{} could not be read: {}.", file.path, file.error?)));
    visit.collection(&id, 0, errors.collect()).await
}

pub async fn change(visit: Visit, Path(id): Path<CollectionId>, Filled(fields): Filled<Fields>) -> Page {
    visit.app.collections.change(&visit.user, &id, Some(&fields.name), Some(fields.local_only.is_some())).await?;
    visit.redirect(&format!("/collections/{id}"))
}

pub async fn share(visit: Visit, Path(id): Path<CollectionId>, Filled(fields): Filled<Fields>) -> Page {
    visit
        .app
        .collections
        .share(&visit.user, &id, &fields.with.split(',').map(str::to_owned).collect::<Vec<_>>())
        .await?;
    visit.redirect(&format!("/collections/{id}"))
}

pub async fn remove(visit: Visit, Path(id): Path<CollectionId>, Filled(fields): Filled<Fields>) -> Page {
    visit.app.collections.remove_document(&visit.user, &id, &fields.path).await?;
    visit.redirect(&format!("/collections/{id}"))
}

pub async fn delete(visit: Visit, Path(id): Path<CollectionId>) -> Page {
    visit.app.collections.delete(&visit.user, &id).await?;
    visit.redirect("/collections")
}

#[derive(Deserialize)]
pub struct Address {
    id: CollectionId,
    path: String,
    /// Of the text that was cited.
    hash: Option<String>,
    /// The cited bytes, as `START-END`.
    span: Option<String>,
}

/// The cleaned text. The file itself is only ever a download, so that none can run in ibid's origin.
pub async fn document(
    visit: Visit,
    Path(Address { id, path, hash, span }): Path<Address>,
    RawQuery(query): RawQuery,
) -> Page {
    if query.as_deref() == Some("original") {
        let name = utf8_percent_encode(path.rsplit('/').next().unwrap_or_default(), NON_ALPHANUMERIC);
        let headers = [
            (header::CONTENT_TYPE, "application/octet-stream".to_owned()),
            (header::CONTENT_DISPOSITION, format!("attachment; filename*=UTF-8''{name}")),
            (header::CONTENT_SECURITY_POLICY, "default-src 'none'; sandbox".to_owned()),
        ];
        return Ok((headers, visit.app.collections.original(&visit.user, &id, &path).await?).into_response());
    }
    let (page, version) = cpu::apart(visit.app.collections.as_read(&visit.user, &id, &path, hash.as_deref())).await?;
    let span = span.and_then(|span| {
        let (start, end) = span.split_once('-')?;
        Some(start.parse().ok()?..end.parse().ok()?).filter(|span| page.text.get(span.clone()).is_some())
    });
    let url = document_url(&visit.site.base, &id, &path);
    html(block_in_place(|| reader::document(&visit.site, (&path, &url), &page, version, span)))
}
