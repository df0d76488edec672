//! Who is reading a thread, and so how much of it they see.

use std::sync::Arc;

use axum::{
    extract::{FromRequestParts, Path},
    http::request::Parts,
};
use serde::Deserialize;

use super::Visit;
use crate::{
    app::{Refused, Turns},
    domain::{Answer, AnswerId, Collection, CollectionId, Source, Thread, ThreadId},
    server::{Server, error::Refusal},
    ui::pages::{Site, View},
};

const NAMED_FILES: usize = 10;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Address {
    pub thread: ThreadId,
    token: Option<String>,
    project: Option<CollectionId>,
    pub format: String,
    answer: AnswerId,
    pub n: usize,
}

pub enum Reader {
    Owner(Visit),
    /// Someone in the thread's project.
    Fellow(Visit, CollectionId),
    /// With the token of a share link.
    Stranger(String),
}

pub struct Reading {
    pub server: Arc<Server>,
    pub site: Site,
    pub address: Address,
    pub reader: Reader,
}

impl FromRequestParts<Arc<Server>> for Reading {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, server: &Arc<Server>) -> Result<Self, Refusal> {
        let Path(address) =
            Path::<Address>::from_request_parts(parts, server).await.map_err(|_| Refused::NotFound("page"))?;
        let reader = match (address.token.clone(), address.project.clone()) {
            (Some(token), _) => Reader::Stranger(token),
            (_, Some(project)) => Reader::Fellow(Visit::from_request_parts(parts, server).await?, project),
            _ => Reader::Owner(Visit::from_request_parts(parts, server).await?),
        };
        Ok(Self { server: server.clone(), site: Site::from_request_parts(parts, server).await?, address, reader })
    }
}

impl Visit {
    /// Of one of the user's own threads.
    pub(super) async fn view(&self, thread: &ThreadId) -> Result<View, Refusal> {
        let (mut attached, count) = self.app.collections.attached(&self.user, thread, NAMED_FILES).await?;
        attached.extend((count > attached.len()).then(|| format!("and {} more", count - attached.len())));
        let link = format!("{}/collections/{}", self.site.base, Collection::of_attachments(thread));
        let project = self.app.collections.project_of(&self.user, thread).await?;
        let mut choices = self.choices(project.clone()).await?;
        choices.has_files |= count > 0;
        Ok(View {
            site: self.site.clone(),
            root: format!("{}/threads/{thread}", self.site.base),
            choices: Some(choices),
            attached: (!attached.is_empty()).then(|| (attached.join(", "), link)),
            project,
            shows_pictures: self.shows_pictures().await?,
            may_fold: false,
        })
    }

    async fn shows_pictures(&self) -> Result<bool, Refused> {
        Ok(self.app.settings.fetch.pictures && self.app.preferences.of(&self.user).await?.shows_pictures)
    }
}

impl Reading {
    pub async fn thread(&self) -> Result<Thread, Refused> {
        self.turns(Turns::All).await
    }

    async fn turns(&self, which: Turns<'_>) -> Result<Thread, Refused> {
        let (app, id) = (&self.server.app, &self.address.thread);
        match &self.reader {
            Reader::Owner(visit) => app.threads.get(&visit.user, id).await,
            Reader::Fellow(visit, project) => app.projects.thread(&visit.user, project, id, which).await,
            Reader::Stranger(token) => app.threads.shared(token, which).await.map(Thread::from),
        }
    }

    pub async fn view(&self) -> Result<View, Refusal> {
        let (app, base) = (&self.server.app, &self.site.base);
        let (site, root, project, shows_pictures) = match &self.reader {
            Reader::Owner(visit) => return visit.view(&self.address.thread).await,
            Reader::Fellow(visit, id) => (
                visit.framed().await?,
                format!("{base}/projects/{id}/threads/{}", self.address.thread),
                Some(app.collections.get(&visit.user, id).await?),
                visit.shows_pictures().await?,
            ),
            Reader::Stranger(token) => {
                (self.site.clone(), format!("{base}/shared/{token}"), None, app.settings.fetch.pictures)
            }
        };
        Ok(View { site, root, choices: None, attached: None, project, shows_pictures, may_fold: false })
    }

    pub async fn answer(&self) -> Result<Answer, Refused> {
        self.answer_among(Turns::All).await
    }

    /// Enough for its pictures, of which a long thread has too many to load it whole for each.
    pub async fn answer_alone(&self) -> Result<Answer, Refused> {
        self.answer_among(Turns::Only(&self.address.answer)).await
    }

    async fn answer_among(&self, which: Turns<'_>) -> Result<Answer, Refused> {
        if let Reader::Owner(visit) = &self.reader {
            return Ok(visit.app.threads.turn(&visit.user, &self.address.answer).await?.answer);
        }
        let mut answers = self.turns(which).await?.turns.into_iter().map(|turn| turn.answer);
        answers.find(|answer| answer.id == self.address.answer).ok_or(Refused::NotFound("shared answer"))
    }

    pub fn source_of<'a>(&self, answer: &'a Answer) -> Result<&'a Source, Refused> {
        answer.source(self.address.n).ok_or(Refused::NotFound("source"))
    }
}
