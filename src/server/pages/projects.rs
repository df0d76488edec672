//! Making, changing, sharing and exporting projects, and adding files to them.

use std::sync::Arc;

use axum::{
    Extension, Router,
    extract::Path,
    routing::{get, post},
};
use serde::Deserialize;

use super::{Page, Visit, fields::QuestionFields, html};
use crate::{
    app::{Ask, Changes, Upload},
    domain::{Collection, CollectionId, Scope, ThreadId, links::document_url},
    server::{Server, api, body::Filled},
    ui::pages::{
        files::{self, Files},
        home::Purpose,
        projects::{self, Project},
    },
};

const FILES_ON_A_PAGE: usize = 100;
const THREADS_ON_A_PAGE: usize = 40;

pub fn router() -> Router<Arc<Server>> {
    let under = |collections: &str| {
        Router::new()
            .route(collections, get(async |visit: Visit| visit.projects().await).post(create))
            .route(&format!("{collections}/{{id}}"), get(show).post(upload))
            .route(&format!("{collections}/{{id}}/change"), post(change))
            .route(&format!("{collections}/{{id}}/share"), post(share))
            .route(&format!("{collections}/{{id}}/remove"), post(remove))
            .route(&format!("{collections}/{{id}}/delete"), post(delete))
    };
    under("/projects")
        .merge(under("/collections"))
        .route("/projects/{id}/export/{format}", get(api::export_project))
        .route("/projects/{project}/threads/{thread}/remove", post(take_out))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    name: String,
    /// A form without it says nothing of the filters either.
    instructions: Option<String>,
    apart: Option<String>,
    local_only: Option<String>,
    folder: String,
    path: String,
    with: String,
    #[serde(flatten)]
    controls: QuestionFields,
}

impl Fields {
    /// The form has no fields for days, so they stay as in `old`.
    fn changes(&self, old: &Scope) -> Changes {
        let filters = Scope { after: old.after, before: old.before, ..self.controls.ask().question.scope };
        Changes {
            name: Some(self.name.clone()),
            instructions: self.instructions.clone(),
            filters: self.instructions.is_some().then_some(filters),
            local_only: Some(self.local_only.is_some()),
            apart: self.apart.as_ref().map(|apart| apart == "true"),
        }
    }
}

/// Which of its files and threads a project's page shows.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Shown {
    skip: usize,
    before: Option<i64>,
    /// Why files that were just sent are not among them.
    #[serde(skip)]
    errors: Vec<String>,
}

impl Visit {
    pub(super) async fn projects(&self) -> Page {
        let (site, mut all) = (self.framed().await?, Vec::new());
        for project in &site.kept.projects {
            all.push((self.app.collections.totals(project).await?, project.clone()));
        }
        html(projects::list(&site, &self.choices(None).await?, &all, self.user.is_admin))
    }

    /// With `ask` in its question box.
    pub(super) async fn project(&self, id: &CollectionId, Shown { skip, before, errors }: Shown, ask: &Ask) -> Page {
        let (collections, user) = (&self.app.collections, &self.user);
        let (collection, site) = (collections.get(user, id).await?, self.framed().await?);
        let mut documents = collections.documents(user, id, skip, FILES_ON_A_PAGE + 1).await?;
        let more = (documents.len() > FILES_ON_A_PAGE).then_some(skip.saturating_add(FILES_ON_A_PAGE));
        documents.truncate(FILES_ON_A_PAGE);
        let files = Files {
            totals: collections.totals(&collection).await?,
            may_change: collection.owner == user.id,
            documents: documents.into_iter().map(|it| (document_url(&site.base, id, &it.path), it)).collect(),
            collection: collection.clone(),
            more,
            errors,
        };
        if let Some(thread) = &collection.thread {
            return html(files::attached(&site, thread, &files));
        }
        let mut threads = self.app.projects.threads(user, id, before, THREADS_ON_A_PAGE + 1).await?;
        let older =
            (threads.len() > THREADS_ON_A_PAGE).then(|| threads[THREADS_ON_A_PAGE - 1].updated.as_microsecond());
        threads.truncate(THREADS_ON_A_PAGE);
        let project = Project {
            shared_with: collections
                .grantees(user, &collection)
                .await?
                .filter(|_| self.app.settings.auth.has_sign_in()),
            empty_groups: collections.empty_groups(user, id).await.unwrap_or_default(),
            files,
            threads,
            older,
        };
        let purpose = Purpose::New { is_private: ask.place.is_private() };
        // The first file can come while the page is open.
        let mut choices = self.choices(Some(collection)).await?;
        choices.has_files |= project.files.may_change;
        html(projects::one(&site, &project, &choices, purpose, &ask.question))
    }

    /// Programs that post to a collection's address are sent on to one.
    fn to_project(&self, id: Option<&CollectionId>) -> Page {
        let root = if self.site.path.starts_with("/collections") { "/collections" } else { "/projects" };
        self.redirect(&id.map_or(root.to_owned(), |id| format!("{root}/{id}")))
    }
}

async fn create(visit: Visit, Filled(fields): Filled<Fields>) -> Page {
    let made = visit.app.collections.add(&visit.user, fields.changes(&Scope::default()), Some(&fields.folder)).await?;
    visit.to_project(Some(&made.id))
}

async fn show(visit: Visit, Path(id): Path<CollectionId>, Filled(shown): Filled<Shown>) -> Page {
    visit.project(&id, shown, &Ask::default()).await
}

async fn upload(visit: Visit, Path(id): Path<CollectionId>, Extension(files): Extension<Vec<Upload>>) -> Page {
    let outcomes = visit.app.collections.upload(&visit.user, &id, files).await?;
    let errors =
        outcomes.into_iter().filter_map(|file| Some(format!("{} could not be read: {}.", file.path, file.error?)));
    visit.project(&id, Shown { errors: errors.collect(), ..Shown::default() }, &Ask::default()).await
}

async fn change(visit: Visit, Path(id): Path<CollectionId>, Filled(fields): Filled<Fields>) -> Page {
    let Collection { filters, .. } = visit.app.collections.get(&visit.user, &id).await?;
    visit.app.collections.change(&visit.user, &id, fields.changes(&filters)).await?;
    visit.to_project(Some(&id))
}

async fn share(visit: Visit, Path(id): Path<CollectionId>, Filled(fields): Filled<Fields>) -> Page {
    let with: Vec<String> = fields.with.split(',').map(str::to_owned).collect();
    visit.app.collections.share(&visit.user, &id, &with).await?;
    visit.to_project(Some(&id))
}

async fn remove(visit: Visit, Path(id): Path<CollectionId>, Filled(fields): Filled<Fields>) -> Page {
    visit.app.collections.remove_document(&visit.user, &id, &fields.path).await?;
    visit.to_project(Some(&id))
}

async fn delete(visit: Visit, Path(id): Path<CollectionId>) -> Page {
    visit.app.collections.delete(&visit.user, &id).await?;
    visit.to_project(None)
}

async fn take_out(visit: Visit, Path((id, thread)): Path<(CollectionId, ThreadId)>) -> Page {
    visit.app.projects.take_out(&visit.user, &id, &thread).await?;
    visit.to_project(Some(&id))
}
