//! Replies that a browser saves.

use std::fs::File;

use axum::{
    body::Body,
    http::header,
    response::{IntoResponse, Response},
};
use tokio_util::io::ReaderStream;

/// `name` has only ASCII letters, digits, hyphens and dots.
pub fn of(name: &str, media_type: &str, body: impl Into<Body>) -> Response {
    let disposition = format!("attachment; filename=\"{name}\"");
    ([(header::CONTENT_TYPE, media_type), (header::CONTENT_DISPOSITION, &disposition)], body.into()).into_response()
}

pub fn of_file(name: &str, media_type: &str, file: File) -> Response {
    of(name, media_type, Body::from_stream(ReaderStream::new(tokio::fs::File::from_std(file))))
}
