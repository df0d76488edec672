//! A refused request, and its one shape in the API.

use axum::{
    Extension, Json,
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use serde_json::json;

use crate::{app::Refused, domain::Problem, store::StoreError};

pub struct Refusal {
    pub status: StatusCode,
    pub problem: Problem,
}

impl Refusal {
    pub fn new(status: StatusCode, code: &str, message: impl ToString) -> Self {
        Self { status, problem: Problem::new(code, message) }
    }

    /// Gives `body` this refusal's status and headers.
    pub fn with_body(&self, body: impl IntoResponse) -> Response {
        let mut response = (self.status, body).into_response();
        if self.status == StatusCode::SERVICE_UNAVAILABLE {
            response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from_static("2"));
        }
        response
    }
}

impl From<Refused> for Refusal {
    fn from(refused: Refused) -> Self {
        let status = match refused {
            Refused::Invalid { .. } => StatusCode::BAD_REQUEST,
            Refused::NotFound(_) => StatusCode::NOT_FOUND,
            Refused::Forbidden(_) => StatusCode::FORBIDDEN,
            Refused::Busy | Refused::Model(_) | Refused::Store(_) => StatusCode::SERVICE_UNAVAILABLE,
        };
        Self { status, problem: refused.problem() }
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
        self.with_body((Extension(self.problem.clone()), Json(json!({"error": self.problem}))))
    }
}
