//! Managing collections, and reading their documents.

use axum::{
    extract::{Path, RawQuery},
    http::header,
    response::{Html, IntoResponse},
};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;

use super::{Page, Visit, html, rendered};
use crate::{
    app::NewCollection,
    domain::CollectionId,
    pipeline::document_url,
    server::{
        body::{Filled, NoFields, WithFiles},
        error::Refusal,
    },
    ui::pages::{
        collections::{self, Draft, Listing},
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
    async fn collections(&self, fields: Fields, error: Option<String>) -> Result<String, Refusal> {
        let mut all = Vec::new();
        for collection in self.app.collections.list(&self.user).await? {
            all.push((self.app.collections.totals(&collection).await?, collection));
        }
        let draft = Draft {
            name: fields.name,
            folder: self.user.is_admin.then_some(fields.folder),
            local_only: fields.local_only.is_some(),
            error,
        };
        Ok(collections::list(&self.site, &all, draft))
    }

    async fn collection(&self, id: &CollectionId, skip: usize, errors: Vec<String>) -> Page {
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
            may_change: collection.owner == self.user.id,
            collection,
            documents,
            more,
        };
        html(collections::one(&self.site, &listing, errors))
    }
}

pub async fn list(visit: Visit) -> Page {
    html(visit.collections(Fields::default(), None).await?)
}

pub async fn create(visit: Visit, Filled(fields): Filled<Fields>) -> Page {
    let new = NewCollection {
        name: fields.name.clone(),
        folder: Some(fields.folder.clone()),
        local_only: fields.local_only.is_some(),
    };
    match visit.app.collections.add(&visit.user, new).await.map_err(Refusal::from) {
        Ok(collection) => visit.redirect(&format!("/collections/{}", collection.id)),
        Err(refusal) => {
            Ok(refusal.with_body(Html(visit.collections(fields, Some(refusal.problem.message.clone())).await?)))
        }
    }
}

pub async fn show(visit: Visit, Path(id): Path<CollectionId>, Filled(fields): Filled<Fields>) -> Page {
    visit.collection(&id, fields.skip, Vec::new()).await
}

pub async fn upload(visit: Visit, Path(id): Path<CollectionId>, form: WithFiles<NoFields>) -> Page {
    let outcomes = visit.app.collections.upload(&visit.user, &id, form.files).await?;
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

/// The cleaned text. The file itself is only ever a download, so that none can run in ibid's origin.
pub async fn document(visit: Visit, Path((id, path)): Path<(CollectionId, String)>, RawQuery(query): RawQuery) -> Page {
    if query.as_deref() == Some("original") {
        let name = utf8_percent_encode(path.rsplit('/').next().unwrap_or_default(), NON_ALPHANUMERIC);
        let headers = [
            (header::CONTENT_TYPE, "application/octet-stream".to_owned()),
            (header::CONTENT_DISPOSITION, format!("attachment; filename*=UTF-8''{name}")),
            (header::CONTENT_SECURITY_POLICY, "default-src 'none'; sandbox".to_owned()),
        ];
        return Ok((headers, visit.app.collections.original(&visit.user, &id, &path).await?).into_response());
    }
    let document = visit.app.collections.document(&visit.user, &id, &path).await?;
    html(rendered(move || reader::document(&visit.site, &path, &document.page)).await)
}
