//! Reads the bodies of requests: JSON, forms and files.

use std::{sync::Arc, time::Duration};

use axum::{
    Form,
    body::Bytes,
    extract::{FromRequest, Multipart, Request, multipart::MultipartError},
    http::{StatusCode, header},
};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use tokio::sync::OwnedSemaphorePermit;

use super::{Server, error::Refusal};
use crate::{
    app::{Refused, Upload},
    text,
};

pub const MAX_UPLOAD_BYTES: usize = 100 << 20;
const MAX_PARTS: usize = 500;
const UPLOAD_PATIENCE: Duration = Duration::from_secs(15 * 60);
const SEAT_PATIENCE: Duration = Duration::from_secs(4);

fn invalid(status: StatusCode, message: impl ToString) -> Refusal {
    Refusal::new(
        status,
        if status == StatusCode::PAYLOAD_TOO_LARGE { "request_too_large" } else { "invalid_request" },
        message,
    )
}

/// JSON, whatever the request calls it.
pub struct Sent<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Sent<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, state: &S) -> Result<Self, Refusal> {
        let body = Bytes::from_request(request, state).await.map_err(|rejection| match rejection.status() {
            status @ StatusCode::PAYLOAD_TOO_LARGE => {
                invalid(status, "The request is too large. Shorten it, or raise IBID_MAX_REQUEST_MB.")
            }
            status => invalid(status, "The request's body did not arrive whole. Send it again."),
        })?;
        serde_json::from_str(&encoding_rs::UTF_8.decode(&body).0).map(Self).map_err(|error| {
            let cause = text::shortened(&error.to_string(), 300);
            invalid(StatusCode::BAD_REQUEST, format!("The body is not the JSON that this route takes: {cause}."))
        })
    }
}

/// A form's fields, from the body or, for `GET`, from the address.
pub struct Filled<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Filled<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, state: &S) -> Result<Self, Refusal> {
        let message = "The form was too large or could not be read. Go back, and shorten what you typed.";
        let form = Form::from_request(request, state).await;
        form.map(|Form(fields)| Self(fields)).map_err(|rejection| invalid(rejection.status(), message))
    }
}

/// A form that may have files in it.
pub struct WithFiles<T> {
    pub fields: T,
    pub files: Vec<Upload>,
    /// Held for as long as the files are in memory.
    pub _permit: Option<OwnedSemaphorePermit>,
}

impl<T: DeserializeOwned> FromRequest<Arc<Server>> for WithFiles<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, server: &Arc<Server>) -> Result<Self, Refusal> {
        let kind = request.headers().get(header::CONTENT_TYPE);
        if !kind.is_some_and(|kind| kind.as_bytes().starts_with(b"multipart/")) {
            return Ok(Self {
                fields: Filled::from_request(request, server).await?.0,
                files: Vec::new(),
                _permit: None,
            });
        }
        let mut request = request;
        axum::extract::DefaultBodyLimit::max(MAX_UPLOAD_BYTES).apply(&mut request);
        let parts = Multipart::from_request(request, server).await;
        let parts = parts.map_err(|_| {
            invalid(StatusCode::BAD_REQUEST, "The form names no boundary. Send it as multipart/form-data.")
        })?;
        let read = tokio::time::timeout(UPLOAD_PATIENCE, Self::read(parts, server)).await;
        read.map_err(|_| {
            invalid(StatusCode::REQUEST_TIMEOUT, "The upload took over 15 minutes. Send fewer files at once.")
        })?
    }
}

impl<T: DeserializeOwned> WithFiles<T> {
    async fn read(mut parts: Multipart, server: &Server) -> Result<Self, Refusal> {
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
        let (mut fields, mut files, mut permit) = (Map::new(), Vec::new(), None);
        let mut room = server.app.settings.server.max_request_bytes;
        while let Some(mut part) = parts.next_field().await.map_err(broken)? {
            if fields.len() + files.len() >= MAX_PARTS {
                return Err(too_large());
            }
            // A file field with nothing chosen comes as a file with no name.
            if let Some(name) = part.file_name().filter(|name| !name.is_empty()).map(str::to_owned) {
                if permit.is_none() {
                    let waited =
                        tokio::time::timeout(SEAT_PATIENCE, server.upload_permits.clone().acquire_owned()).await;
                    permit = Some(waited.ok().and_then(Result::ok).ok_or(Refused::Busy)?);
                }
                files.push(Upload { name, bytes: (*part.bytes().await.map_err(broken)?).into() });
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
            fields.insert(part.name().unwrap_or_default().to_owned(), String::from_utf8_lossy(&value).into());
        }
        let fields =
            serde_json::from_value(Value::Object(fields)).map_err(|error| invalid(StatusCode::BAD_REQUEST, error))?;
        Ok(Self { fields, files, _permit: permit })
    }
}

/// For a form of files alone.
#[derive(serde::Deserialize)]
pub struct NoFields {}
