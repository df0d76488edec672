//! Gives each request an id, a line in the log and a count. Paths and queries hold questions and secrets, so only
//! the route's pattern is recorded.

use std::time::Instant;

use axum::{
    extract::{MatchedPath, Request, State},
    http::{HeaderValue, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use tracing::{Instrument, field::Empty};

use super::{Shared, error::Refusal};
use crate::{app, app::Refused, domain::User, metrics};

const REQUEST_ID: &str = "x-request-id";

pub async fn observe(request: Request, next: Next) -> Response {
    let given = request.headers().get(REQUEST_ID).and_then(|id| id.to_str().ok());
    let is_plain =
        |id: &&str| (1..=64).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    let id = given.filter(is_plain).map_or_else(|| app::new_id()[..12].to_owned(), str::to_owned);
    let route = request.extensions().get::<MatchedPath>().map_or("none", MatchedPath::as_str).to_owned();
    let (method, started, span) =
        (request.method().clone(), Instant::now(), tracing::error_span!("request", id, user = Empty));
    let mut response = next.run(request).instrument(span.clone()).await;
    let (status, ms) = (response.status(), started.elapsed().as_millis() as u64);
    metrics::request(&route, status.as_str());
    let is_routine =
        ["/assets", "/readyz", "/metrics"].iter().any(|routine| route.starts_with(routine)) || route.ends_with("/icon");
    span.in_scope(|| match is_routine {
        true => tracing::debug!(%method, route, status = status.as_u16(), ms, "served"),
        false => tracing::info!(%method, route, status = status.as_u16(), ms, "served"),
    });
    response
        .headers_mut()
        .extend(HeaderValue::try_from(id).ok().map(|id| (header::HeaderName::from_static(REQUEST_ID), id)));
    response
}

pub async fn metrics(State(server): Shared, user: User) -> Result<Response, Refusal> {
    if server.app.settings.auth.has_sign_in() && !user.is_admin {
        return Err(
            Refused::Forbidden("Only an administrator can read the metrics. Use an administrator's token.").into()
        );
    }
    Ok(([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], metrics::text())
        .into_response())
}
