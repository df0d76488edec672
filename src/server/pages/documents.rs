//! Reading the user's documents.

use axum::{
    extract::{Path, RawQuery},
    http::header,
    response::IntoResponse,
};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use tokio::task::block_in_place;

use super::{Page, Visit, html};
use crate::{
    cpu,
    domain::{CollectionId, links::document_url},
    ui::pages::reader,
};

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
    let (url, site) = (document_url(&visit.site.base, &id, &path), visit.framed().await?);
    html(block_in_place(|| reader::document(&site, (&path, &url), &page, version, span)))
}
