//! Keeps other sites out: they may not post here, frame these pages, or reach them under a name of their own.

use axum::{
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use sha2::{Digest, Sha256};
use url::Url;

use super::{Shared, auth, error::Refusal};
use crate::config::{Auth, ServerSettings};

/// A cookie for a browser that has no session.
pub const VISITOR: &str = "ibid_visitor";
const POLICY: &str = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; manifest-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
const HEADERS: [(&str, &str); 5] = [
    ("content-security-policy", POLICY),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

pub async fn guard(State(server): Shared, request: Request, next: Next) -> Response {
    let (settings, headers) = (&server.app.settings.server, request.headers());
    // With sessions, a stranger's name for this machine gets no cookie, and so nothing else.
    let is_known = matches!(server.app.settings.auth.auth, Auth::Local | Auth::Oidc) || is_own_host(headers, settings);
    // Health checks come under whatever name the orchestrator uses, and learn nothing.
    let mut response = if !is_known && request.uri().path() != "/readyz" {
        Refusal::new(
            StatusCode::FORBIDDEN,
            "unknown_host",
            "ibid does not answer under this host name. Add the name to IBID_HOSTS.",
        )
        .into_response()
    } else if !request.method().is_safe() && is_from_elsewhere(headers, settings) && !has_proof(&request) {
        let message = "Another site's page may not post to ibid. If this is ibid's own page, reload it; behind a proxy, set IBID_PUBLIC_URL.";
        Refusal::new(StatusCode::FORBIDDEN, "cross_site", message).into_response()
    } else {
        next.run(request).await
    };
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// What a page's forms carry when the browser does not say where its requests come from, as over plain HTTP. Behind a
/// proxy that rewrites `Host`, nothing else shows that a form is ibid's own. Other sites cannot know the cookie.
pub fn proof(headers: &HeaderMap) -> Option<String> {
    let secret = auth::cookie(headers, auth::SESSION).or_else(|| auth::cookie(headers, VISITOR))?;
    (!headers.contains_key("sec-fetch-site")).then(|| hex::encode(&Sha256::digest(format!("proof {secret}"))[..16]))
}

fn has_proof(request: &Request) -> bool {
    let given = request.uri().query().and_then(|query| query.strip_prefix("proof="));
    // Comparing hashes leaves nothing to learn from the time taken.
    given.zip(proof(request.headers())).is_some_and(|(given, own)| Sha256::digest(given) == Sha256::digest(own))
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

fn host(headers: &HeaderMap) -> Option<Url> {
    Url::parse(&format!("http://{}", text(headers, header::HOST.as_str())?)).ok()
}

/// A stranger's name that resolves to this machine would let their page read ours. A number cannot be theirs.
fn is_own_host(headers: &HeaderMap, settings: &ServerSettings) -> bool {
    let is_ours = |name: &str| name == "localhost" || name.ends_with(".localhost") || settings.is_own_name(name);
    host(headers).is_some_and(|url| url.domain().is_none_or(|name| is_ours(name.trim_end_matches('.'))))
}

/// Browsers say where a request comes from; over plain HTTP they give only its origin. Programs say nothing.
pub fn is_from_elsewhere(headers: &HeaderMap, settings: &ServerSettings) -> bool {
    if let Some(site) = text(headers, "sec-fetch-site") {
        return !matches!(site, "same-origin" | "none");
    }
    let Some(from) = text(headers, "origin").or_else(|| text(headers, "referer")) else { return false };
    let Some((from, own)) = Url::parse(from).ok().zip(host(headers)) else { return true };
    let is_same = from.host() == own.host() && from.port() == own.port();
    !is_same && !from.host_str().is_some_and(|name| settings.is_own_name(name))
}
