//! A refused request, and its one shape in the API.

use axum::{
    Json,
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use serde_json::json;

use crate::{app::Refused, domain::Problem};

pub struct Refusal {
    pub status: StatusCode,
    pub problem: Problem,
}

impl Refusal {
    pub fn new(status: StatusCode, code: &str, message: impl ToString) -> Self {
        Self { status, problem: Problem::new(code, message) }
    }

    pub fn no_such_answer() -> Self {
        Self::new(StatusCode::NOT_FOUND, "not_found", "This answer is no longer kept. Ask the question again.")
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
        let (status, code) = match refused {
            Refused::Empty => (StatusCode::BAD_REQUEST, "empty_question"),
            Refused::TooLong(_) => (StatusCode::BAD_REQUEST, "question_too_long"),
            Refused::Domains(_) => (StatusCode::BAD_REQUEST, "invalid_domain"),
            Refused::Claim(_) => (StatusCode::BAD_REQUEST, "invalid_claim"),
            Refused::Model(_) => (StatusCode::SERVICE_UNAVAILABLE, "models_not_ready"),
            Refused::Busy => (StatusCode::SERVICE_UNAVAILABLE, "busy"),
        };
        Self::new(status, code, refused)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        self.with_body(Json(json!({"error": self.problem})))
    }
}
