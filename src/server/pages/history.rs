//! Listing, renaming, pinning, moving, sharing and deleting threads.

use axum::extract::Path;
use serde::Deserialize;
use url::form_urlencoded::Serializer;

use super::{Page, Visit, html};
use crate::{app, domain::ThreadId, server::body::Filled, ui::pages::history};

const PAGE_SIZE: usize = 40;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Listing {
    q: String,
    before: Option<i64>,
    /// Asks for the results alone, as the sidebar shows them.
    brief: Option<String>,
}

pub async fn list(visit: Visit, Filled(listing): Filled<Listing>) -> Page {
    visit.history(listing).await
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Change {
    title: String,
    project: String,
    back: String,
}

impl Visit {
    pub(super) async fn history(&self, Listing { q, before, brief }: Listing) -> Page {
        let listing = app::Listing { search: &q, before, count: PAGE_SIZE + 1, ..Default::default() };
        let mut threads = self.app.threads.list(&self.user, listing).await?;
        let address = |before: Option<i64>| {
            let mut query = Serializer::new(String::new());
            query.append_pair("q", &q).extend_pairs(before.map(|before| ("before", before.to_string())));
            format!("{}/history?{}", self.site.base, query.finish())
        };
        let older = (threads.len() > PAGE_SIZE).then(|| address(Some(threads[PAGE_SIZE - 1].updated.as_microsecond())));
        threads.truncate(PAGE_SIZE);
        let site = self.framed().await?;
        if brief.is_some() {
            return html(history::brief(&site, q.trim(), &threads, older));
        }
        html(history::page(&site, q.trim(), &threads, &address(before), older))
    }

    /// Only to a page of ibid's own.
    fn go_back(&self, back: &str) -> Page {
        let is_own = |path: &&str| {
            ["/history", "/threads/", "/projects/"].iter().any(|own| path.starts_with(own))
                && path.bytes().all(|byte| byte.is_ascii_graphic())
        };
        self.redirect(back.strip_prefix(&self.site.base).filter(is_own).unwrap_or("/history"))
    }
}

pub async fn rename(visit: Visit, Path(id): Path<ThreadId>, Filled(change): Filled<Change>) -> Page {
    visit.app.threads.rename(&visit.user, &id, &change.title).await?;
    visit.go_back(&change.back)
}

pub async fn pin(visit: Visit, Path(id): Path<ThreadId>, Filled(change): Filled<Change>) -> Page {
    visit.app.threads.pin(&visit.user, &id, true).await?;
    visit.go_back(&change.back)
}

pub async fn unpin(visit: Visit, Path(id): Path<ThreadId>, Filled(change): Filled<Change>) -> Page {
    visit.app.threads.pin(&visit.user, &id, false).await?;
    visit.go_back(&change.back)
}

pub async fn move_to(visit: Visit, Path(id): Path<ThreadId>, Filled(change): Filled<Change>) -> Page {
    let project = Some(change.project.as_str()).filter(|project| !project.is_empty());
    visit.app.projects.move_thread(&visit.user, &id, project).await?;
    visit.go_back(&change.back)
}

pub async fn delete(visit: Visit, Path(id): Path<ThreadId>, Filled(change): Filled<Change>) -> Page {
    visit.app.threads.delete(&visit.user, &id).await?;
    visit.go_back(&change.back)
}

pub async fn share(visit: Visit, Path(id): Path<ThreadId>) -> Page {
    visit.app.threads.set_shared(&visit.user, &id, true).await?;
    // A browser opens the menu that holds the target.
    visit.redirect(&format!("/threads/{id}#share"))
}

pub async fn unshare(visit: Visit, Path(id): Path<ThreadId>) -> Page {
    visit.app.threads.set_shared(&visit.user, &id, false).await?;
    visit.redirect(&format!("/threads/{id}"))
}
