//! Checking an answer again, and watching its question.

use std::sync::Arc;

use axum::{
    Router,
    extract::{Path, State},
    http::header,
    response::IntoResponse,
    routing::{get, post},
};
use serde::Deserialize;

use super::{Page, Visit, html};
use crate::{
    domain::{AnswerId, Period},
    export::feed,
    server::{Server, Shared, body::Filled},
    ui::pages::{Site, watches},
};

pub fn router() -> Router<Arc<Server>> {
    Router::new()
        .route("/answers/{id}/recheck", post(recheck))
        .route("/answers/{id}/watch", post(watch))
        .route("/watches", get(async |visit: Visit| visit.watches().await))
        .route("/watches/feed", post(replace_feed))
        .route("/watches/{id}/check", post(check))
        .route("/watches/{id}/delete", post(delete))
        .route("/feeds/{token}", get(atom))
}

impl Visit {
    pub(super) async fn watches(&self) -> Page {
        let (service, user) = (&self.app.watches, &self.user);
        service.mark_as_seen(user).await?;
        let all = service.list(user).await?;
        let feed = if all.is_empty() { None } else { Some(service.feed_token(user).await?) };
        html(watches::page(&self.framed().await?, &all, feed.as_deref()))
    }
}

async fn recheck(visit: Visit, Path(id): Path<AnswerId>) -> Page {
    let (answer, sentences) = visit.app.rechecks.recheck(&visit.user, &id).await?;
    html(watches::rechecked(&visit.framed().await?, &answer, &sentences))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    period: Period,
}

async fn watch(visit: Visit, Path(id): Path<AnswerId>, Filled(Fields { period }): Filled<Fields>) -> Page {
    visit.app.watches.add(&visit.user, &id, period).await?;
    visit.redirect("/watches")
}

async fn check(visit: Visit, Path(id): Path<String>) -> Page {
    visit.app.watches.check_now(&visit.user, &id).await?;
    visit.redirect("/watches")
}

async fn delete(visit: Visit, Path(id): Path<String>) -> Page {
    visit.app.watches.remove(&visit.user, &id).await?;
    visit.redirect("/watches")
}

async fn replace_feed(visit: Visit) -> Page {
    visit.app.watches.revoke_feed(&visit.user).await?;
    visit.redirect("/watches")
}

/// Its token is all that a feed reader has.
async fn atom(State(server): Shared, site: Site, Path(token): Path<String>) -> Page {
    let feed =
        feed::atom(&site.url, &format!("{}/feeds/{token}", site.url), &server.app.watches.in_feed(&token).await?);
    Ok(([(header::CONTENT_TYPE, "application/atom+xml; charset=utf-8")], feed).into_response())
}
