//! Signing in and out.

use std::{sync::Arc, time::Duration};

use axum::{
    Router,
    extract::State,
    http::HeaderMap,
    response::{AppendHeaders, Html, IntoResponse, Redirect, Response},
    routing::{get, post},
};
use serde::Deserialize;

use super::{Client, SESSION, cookie, oidc, set_cookie};
use crate::{
    app::{App, Refused},
    config::Auth,
    domain::User,
    server::{Server, Shared, body::Filled, error::Refusal},
    ui::pages::{Site, account},
};

const ATTEMPT: &str = "ibid_attempt";
const ATTEMPT_LIFETIME: Duration = Duration::from_secs(15 * 60);

pub fn router() -> Router<Arc<Server>> {
    Router::new()
        .route("/sign-in", get(begin).post(with_password))
        .route("/sign-in/oidc", get(come_back))
        .route("/sign-out", post(sign_out))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    /// The path to go on to, without the prefix.
    next: String,
    name: String,
    password: String,
    code: String,
    state: String,
}

/// Goes on to `next` only if that is a page of ibid's own.
pub async fn start_session(app: &App, site: &Site, user: &User, next: &str) -> Result<Response, Refusal> {
    let is_own = next.starts_with('/')
        && !next[1..].starts_with(['/', '\\'])
        && next.bytes().all(|byte| byte.is_ascii_graphic());
    let lifetime = app.settings.auth.session;
    let cookie = set_cookie(site, SESSION, &app.accounts.start_session(user).await?, lifetime);
    Ok(([cookie], Redirect::to(&format!("{}{}", site.base, if is_own { next } else { "/" }))).into_response())
}

async fn begin(State(server): Shared, site: Site, Filled(fields): Filled<Fields>) -> Result<Response, Refusal> {
    match server.app.settings.auth.auth {
        Auth::Local => {
            let has_accounts = server.app.accounts.has_an_admin().await?;
            let advice = (!has_accounts)
                .then(|| "There is no administrator yet. On the server, run: ibid user add NAME".to_owned());
            Ok(Html(account::sign_in(&site, "", &fields.next, advice)).into_response())
        }
        Auth::Oidc => {
            let (url, attempt) = oidc::begin(&server, &site, fields.next).await?;
            Ok(([set_cookie(&site, ATTEMPT, &attempt, ATTEMPT_LIFETIME)], Redirect::to(url.as_str())).into_response())
        }
        Auth::None | Auth::Proxy => Ok(Redirect::to(&format!("{}/", site.base)).into_response()),
    }
}

async fn with_password(
    State(server): Shared,
    site: Site,
    Client(from): Client,
    Filled(fields): Filled<Fields>,
) -> Result<Response, Refusal> {
    if server.app.settings.auth.auth != Auth::Local {
        return Err(Refused::NotFound("way to sign in").into());
    }
    match server.app.accounts.user_with_password(&fields.name, &fields.password, from).await.map_err(Refusal::from) {
        Ok(user) => start_session(&server.app, &site, &user, &fields.next).await,
        Err(refusal) => Ok(refusal.with_body(Html(account::sign_in(
            &site,
            &fields.name,
            &fields.next,
            Some(refusal.problem.message.clone()),
        )))),
    }
}

async fn come_back(
    State(server): Shared,
    site: Site,
    headers: HeaderMap,
    Filled(fields): Filled<Fields>,
) -> Result<Response, Refusal> {
    let attempt = cookie(&headers, ATTEMPT).unwrap_or_default();
    let (vouched, next) = oidc::finish(&server, &site, &attempt, &fields.state, fields.code).await?;
    let session = start_session(&server.app, &site, &server.app.accounts.vouched_user(vouched).await?, &next).await?;
    Ok((AppendHeaders([set_cookie(&site, ATTEMPT, "", Duration::ZERO)]), session).into_response())
}

async fn sign_out(State(server): Shared, site: Site, headers: HeaderMap) -> Result<Response, Refusal> {
    server.app.accounts.end_session(&cookie(&headers, SESSION).unwrap_or_default()).await?;
    // Not a redirect: an OpenID provider would sign the person straight back in.
    let page = account::signed_out(&site);
    Ok(([set_cookie(&site, SESSION, "", Duration::ZERO)], Html(page)).into_response())
}
