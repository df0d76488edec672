//! A refused request, and its one shape in the API.

use axum::{
    Extension, Json,
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use serde_json::json;

use crate::{
    app::{Refused, StoreError},
    domain::Problem,
};

#[derive(Clone)]
pub struct Refusal {
    pub status: StatusCode,
    pub problem: Problem,
    /// In seconds.
    retry_after: Option<u64>,
}

impl Refusal {
    pub fn new(status: StatusCode, code: &str, message: impl ToString) -> Self {
        Self {
            status,
            problem: Problem::new(code, message),
            retry_after: (status == StatusCode::SERVICE_UNAVAILABLE).then_some(2),
        }
    }

    /// Gives `body` this refusal's status and headers.
    pub fn with_body(&self, body: impl IntoResponse) -> Response {
        let mut response = (self.status, body).into_response();
        response
            .headers_mut()
            .extend(self.retry_after.map(|seconds| (header::RETRY_AFTER, HeaderValue::from(seconds))));
        if self.status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

impl From<Refused> for Refusal {
    fn from(refused: Refused) -> Self {
        let status = match refused {
            Refused::Invalid { .. } | Refused::Store(StoreError::Null) => StatusCode::BAD_REQUEST,
            Refused::Unauthenticated(_) => StatusCode::UNAUTHORIZED,
            Refused::Limited { .. } => StatusCode::TOO_MANY_REQUESTS,
            Refused::NotFound(_) => StatusCode::NOT_FOUND,
            Refused::Forbidden(_) => StatusCode::FORBIDDEN,
            Refused::Busy(_) | Refused::Model(_) | Refused::Store(_) => StatusCode::SERVICE_UNAVAILABLE,
        };
        let refusal = Self::new(status, &refused.problem().code, &refused);
        if let Refused::Limited { wait, .. } = refused {
            Self { retry_after: Some(1 + wait.as_secs()), ..refusal }
        } else {
            refusal
        }
    }
}

impl From<StoreError> for Refusal {
    fn from(error: StoreError) -> Self {
        Refused::from(error).into()
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        // Routes for browsers make a page of the extension.
        self.with_body((Extension(self.clone()), Json(json!({"error": self.problem}))))
    }
}
