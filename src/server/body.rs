//! Reads the bodies of requests: JSON, forms and files.

use std::{sync::Arc, time::Duration};

use axum::{
    body::Bytes,
    extract::{DefaultBodyLimit, FromRequest, Multipart, Request, multipart::MultipartError},
    http::{StatusCode, header},
};
use percent_encoding::percent_decode;
use serde::de::DeserializeOwned;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::{Server, error::Refusal};
use crate::{
    app::{Refused, Upload},
    text,
};

pub const MAX_UPLOAD_BYTES: usize = 100 << 20;
const MAX_PARTS: usize = 500;
const UPLOAD_PATIENCE: Duration = Duration::from_secs(15 * 60);
const PERMIT_PATIENCE: Duration = Duration::from_secs(4);

fn invalid(status: StatusCode, message: impl ToString) -> Refusal {
    Refusal::new(
        status,
        if status == StatusCode::PAYLOAD_TOO_LARGE { "request_too_large" } else { "invalid_request" },
        message,
    )
}

fn not_utf8() -> Refusal {
    invalid(StatusCode::BAD_REQUEST, "The request is not in UTF-8. Send it in that encoding.")
}

async fn bytes_of(request: Request) -> Result<Bytes, Refusal> {
    Bytes::from_request(request, &()).await.map_err(|rejection| match rejection.status() {
        status @ StatusCode::PAYLOAD_TOO_LARGE => {
            invalid(status, "The request is too large. Shorten it, or raise IBID_MAX_REQUEST_MB.")
        }
        status => invalid(status, "The request's body did not arrive whole. Send it again."),
    })
}

/// JSON, whatever the request calls it.
pub struct Sent<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Sent<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, _: &S) -> Result<Self, Refusal> {
        let body = bytes_of(request).await?;
        let (text, _, false) = encoding_rs::UTF_8.decode(&body) else { return Err(not_utf8()) };
        serde_json::from_str(&text).map(Self).map_err(|error| {
            let cause = text::shortened(&error.to_string(), 300);
            invalid(StatusCode::BAD_REQUEST, format!("The body is not the JSON that this route takes: {cause}."))
        })
    }
}

/// A form's fields, from the body or, for `GET`, from the address.
pub struct Filled<T>(pub T);

impl<T: DeserializeOwned> Filled<T> {
    pub fn parse(encoded: &[u8]) -> Result<T, Refusal> {
        percent_decode(encoded).decode_utf8().map_err(|_| not_utf8())?;
        let unreadable =
            |_| invalid(StatusCode::BAD_REQUEST, "The form could not be read. Reload its page, and send it again.");
        serde_urlencoded::from_bytes(encoded).map_err(unreadable)
    }
}

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Filled<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, _: &S) -> Result<Self, Refusal> {
        let query = request.method().is_safe().then(|| request.uri().query().unwrap_or_default().to_owned());
        let encoded = match query {
            Some(query) => query.into(),
            None => bytes_of(request).await?,
        };
        Self::parse(&encoded).map(Self)
    }
}

/// A form of any fields, which may have files in it.
#[derive(Default)]
pub struct Submitted {
    pub fields: Vec<(String, String)>,
    pub files: Vec<Upload>,
    /// Held for as long as the files are in memory.
    pub permit: Option<OwnedSemaphorePermit>,
}

impl FromRequest<Arc<Server>> for Submitted {
    type Rejection = Refusal;

    async fn from_request(request: Request, server: &Arc<Server>) -> Result<Self, Refusal> {
        let mut form = Self::default();
        form.read(request, server, &server.upload_permits).await.map(|()| form)
    }
}

impl Submitted {
    /// After a failure it has what came before. Files take one of `permits`.
    pub async fn read(
        &mut self,
        mut request: Request,
        server: &Server,
        permits: &Arc<Semaphore>,
    ) -> Result<(), Refusal> {
        let kind = request.headers().get(header::CONTENT_TYPE);
        if !kind.is_some_and(|kind| kind.as_bytes().starts_with(b"multipart/")) {
            self.fields = Filled::parse(&bytes_of(request).await?)?;
            return Ok(());
        }
        DefaultBodyLimit::max(MAX_UPLOAD_BYTES).apply(&mut request);
        let parts = Multipart::from_request(request, &()).await;
        let parts = parts.map_err(|_| {
            invalid(StatusCode::BAD_REQUEST, "The form names no boundary. Send it as multipart/form-data.")
        })?;
        let reading = self.read_parts(parts, server.app.settings.server.max_request_bytes, permits);
        tokio::time::timeout(UPLOAD_PATIENCE, reading).await.map_err(|_| {
            invalid(StatusCode::REQUEST_TIMEOUT, "The upload took over 15 minutes. Send fewer files at once.")
        })?
    }

    /// `room` is for all but the files.
    async fn read_parts(
        &mut self,
        mut parts: Multipart,
        mut room: usize,
        permits: &Arc<Semaphore>,
    ) -> Result<(), Refusal> {
        let too_large = || {
            invalid(
                StatusCode::PAYLOAD_TOO_LARGE,
                "At most 100 MB and 500 files can be sent at once. Send fewer or smaller ones.",
            )
        };
        let broken = |error: MultipartError| match error.status() {
            StatusCode::PAYLOAD_TOO_LARGE => too_large(),
            _ => invalid(StatusCode::BAD_REQUEST, "The form did not arrive whole. Send it again."),
        };
        while let Some(mut part) = parts.next_field().await.map_err(broken)? {
            if self.fields.len() + self.files.len() >= MAX_PARTS {
                return Err(too_large());
            }
            // A file field with nothing chosen comes as a file with no name.
            if let Some(name) = part.file_name().filter(|name| !name.is_empty()).map(str::to_owned) {
                if self.permit.is_none() {
                    let waited = tokio::time::timeout(PERMIT_PATIENCE, permits.clone().acquire_owned()).await;
                    self.permit =
                        Some(waited.ok().and_then(Result::ok).ok_or(Refused::Busy("taking as many uploads"))?);
                }
                self.files.push(Upload { name, bytes: (*part.bytes().await.map_err(broken)?).into() });
                continue;
            }
            let mut value = Vec::new();
            while let Some(chunk) = part.chunk().await.map_err(broken)? {
                let left = room.checked_sub(chunk.len());
                room = left.ok_or_else(|| {
                    invalid(
                        StatusCode::PAYLOAD_TOO_LARGE,
                        "The form was too large. Go back, and shorten what you typed.",
                    )
                })?;
                value.extend(chunk);
            }
            self.fields
                .push((part.name().unwrap_or_default().to_owned(), String::from_utf8(value).map_err(|_| not_utf8())?));
        }
        Ok(())
    }
}
