//! The setup page and its forms. A form that runs a trial shows the page itself, with what the trial found.

use std::sync::Arc;

use axum::{
    Router,
    extract::Path,
    routing::{get, post},
};
use serde::Deserialize;

use super::{Page, Visit, html};
use crate::{
    app::{Editor, Entered, Found, Refused, Trial},
    config::{ChatKind, ProviderName, Role},
    domain::Focus,
    server::{Server, body::Filled},
    ui::pages::setup::{self, Editing, Overview},
};

pub fn router() -> Router<Arc<Server>> {
    Router::new()
        .route("/setup", get(async |visit: Visit| visit.setup(None, None).await))
        .route("/setup/find", post(find))
        .route("/setup/use", post(use_found))
        .route("/setup/test", post(try_model))
        .route("/setup/roles", post(set_roles))
        .route("/setup/download/dismiss", post(dismiss_download))
        .route("/setup/chat", get(new_server).post(add_server))
        .route("/setup/chat/{id}", get(show_server).post(change_server))
        .route("/setup/chat/{id}/models", post(choose_models))
        .route("/setup/chat/{id}/download", post(download))
        .route("/setup/chat/{id}/remove", post(remove_server))
        .route("/setup/search/{name}", get(show_search).post(save_search))
        .route("/setup/search/{name}/move", post(move_search))
        .route("/setup/search/{name}/test", post(try_search))
        .route("/setup/search/{name}/remove", post(remove_search))
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    pub kind: ChatKind,
    url: String,
    key: String,
    model: String,
    download: String,
    by: isize,
    dropped: Option<String>,
}

impl Visit {
    pub(super) async fn overview(&self) -> Overview {
        let providers = self.app.pipeline.providers();
        let described = |role| providers.with_role(role).map(|chat| format!("{} at {}", chat.model, chat.host()));
        let mut other_hosts: Vec<String> = providers.chats.iter().skip(1).map(|chat| chat.host().to_owned()).collect();
        other_hosts.sort();
        other_hosts.dedup();
        Overview {
            providers: Focus::ALL.map(|focus| (focus, providers.searcher.names(focus))).into(),
            has_documents: self.app.collections.list(&self.user).await.is_ok_and(|all| !all.is_empty()),
            writer: described(Role::Default),
            small: described(Role::Small),
            fallback: described(Role::Fallback),
            other_hosts,
            retention_days: self.app.settings.server.retention.map(|time| time.as_secs_f64() / 86_400.0),
            warning: self.app.readiness().await.err().map(|problem| problem.message),
            may_change: self.app.setup.editor(&self.user, self.is_forwarded).is_ok(),
        }
    }

    /// The last change may have gone to another replica.
    async fn editor(&self) -> Result<Editor, Refused> {
        let editor = self.app.setup.editor(&self.user, self.is_forwarded)?;
        self.app.setup.refresh().await.map(|()| editor)
    }

    pub(super) async fn setup(&self, trial: Option<Trial>, found: Option<Vec<Found>>) -> Page {
        let editor = match self.editor().await {
            Err(Refused::Forbidden(why)) => {
                return html(setup::read_only(&self.framed().await?, &self.overview().await, why));
            }
            editor => editor?,
        };
        let (download, providers) = (editor.download().await?, editor.providers());
        let editing = Editing { settings: &self.app.settings, providers: &providers, trial, found, download };
        html(setup::page(&self.framed().await?, &self.overview().await, &editing))
    }

    pub(super) async fn new_server(&self, kind: ChatKind) -> Page {
        self.editor().await?;
        html(setup::new_server(&self.framed().await?, &self.app.settings.chat, kind))
    }

    pub(super) async fn chat_server(&self, id: &str, is_key_dropped: bool) -> Page {
        let editor = self.editor().await?;
        let server = editor.server(id)?;
        let offered = editor.offered(&server).await;
        html(setup::server(&self.framed().await?, &self.app.settings.chat, &server, offered, is_key_dropped))
    }

    pub(super) async fn search_provider(&self, name: ProviderName) -> Page {
        let providers = self.editor().await?.providers();
        let saved = providers.saved.search.iter().flatten().find(|it| it.name == name);
        html(setup::search_provider(&self.framed().await?, &self.app.settings.search, name, saved))
    }

    async fn after_choosing(&self, editor: &Editor, new: Option<String>) -> Page {
        match new {
            Some(reference) => self.setup(Some(editor.try_model(&reference).await?), None).await,
            None => self.redirect("/setup"),
        }
    }
}

async fn find(visit: Visit) -> Page {
    visit.setup(None, Some(visit.editor().await?.find_local().await)).await
}

async fn use_found(visit: Visit, body: axum::body::Bytes) -> Page {
    let (editor, fields): (_, Fields) = (visit.editor().await?, Filled::parse(&body)?);
    let id = editor.add_server(&Filled::parse(&body)?).await?;
    if !fields.download.is_empty() {
        editor.start_download(&id, &fields.download).await?;
        return visit.redirect("/setup");
    }
    if fields.model.is_empty() {
        return visit.redirect(&format!("/setup/chat/{id}"));
    }
    let new = editor.choose_models(&id, |models| models.push(fields.model.clone())).await?;
    visit.after_choosing(&editor, new).await
}

async fn try_model(visit: Visit, Filled(fields): Filled<Fields>) -> Page {
    visit.after_choosing(&visit.editor().await?, Some(fields.model)).await
}

async fn set_roles(visit: Visit, Filled(fields): Filled<Vec<(String, String)>>) -> Page {
    let role = |(name, model): (String, String)| Some((serde_json::from_value(name.into()).ok()?, model));
    visit.editor().await?.set_roles(fields.into_iter().filter_map(role).collect()).await?;
    visit.redirect("/setup")
}

async fn new_server(visit: Visit, Filled(fields): Filled<Fields>) -> Page {
    visit.new_server(fields.kind).await
}

async fn add_server(visit: Visit, Filled(entered): Filled<Entered>) -> Page {
    visit.redirect(&format!("/setup/chat/{}", visit.editor().await?.add_server(&entered).await?))
}

async fn show_server(visit: Visit, Path(id): Path<String>, Filled(fields): Filled<Fields>) -> Page {
    visit.chat_server(&id, fields.dropped.is_some()).await
}

async fn change_server(visit: Visit, Path(id): Path<String>, Filled(entered): Filled<Entered>) -> Page {
    let is_key_dropped = visit.editor().await?.change_server(&id, &entered).await?;
    visit.redirect(&format!("/setup/chat/{id}{}", if is_key_dropped { "?dropped" } else { "" }))
}

async fn choose_models(visit: Visit, Path(id): Path<String>, Filled(fields): Filled<Vec<(String, String)>>) -> Page {
    let names = fields.iter().flat_map(|(field, value)| match field.as_str() {
        "model" => vec![value.as_str()],
        "typed" => value.split(',').collect(),
        _ => Vec::new(),
    });
    let (editor, chosen): (_, Vec<String>) = (visit.editor().await?, names.map(str::to_owned).collect());
    let new = editor.choose_models(&id, |models| models.clone_from(&chosen)).await?;
    visit.after_choosing(&editor, new).await
}

async fn download(visit: Visit, Path(id): Path<String>, Filled(fields): Filled<Fields>) -> Page {
    visit.editor().await?.start_download(&id, &fields.download).await?;
    visit.redirect("/setup")
}

async fn dismiss_download(visit: Visit) -> Page {
    visit.editor().await?.dismiss_download().await?;
    visit.redirect("/setup")
}

async fn remove_server(visit: Visit, Path(id): Path<String>) -> Page {
    visit.editor().await?.remove_server(&id).await?;
    visit.redirect("/setup")
}

pub(super) fn provider(name: &str) -> Result<ProviderName, Refused> {
    let known = <ProviderName as clap::ValueEnum>::from_str(name, false).ok();
    known.filter(|name| *name != ProviderName::None).ok_or(Refused::NotFound("search provider"))
}

async fn show_search(visit: Visit, Path(name): Path<String>) -> Page {
    visit.search_provider(provider(&name)?).await
}

async fn save_search(visit: Visit, Path(name): Path<String>, Filled(fields): Filled<Fields>) -> Page {
    visit.editor().await?.save_search(provider(&name)?, &fields.url, &fields.key).await?;
    try_search(visit, Path(name)).await
}

async fn try_search(visit: Visit, Path(name): Path<String>) -> Page {
    visit.setup(Some(visit.editor().await?.try_search(provider(&name)?).await?), None).await
}

async fn move_search(visit: Visit, Path(name): Path<String>, Filled(fields): Filled<Fields>) -> Page {
    visit.editor().await?.move_search(provider(&name)?, fields.by).await?;
    visit.redirect("/setup#search")
}

async fn remove_search(visit: Visit, Path(name): Path<String>) -> Page {
    visit.editor().await?.remove_search(provider(&name)?).await?;
    visit.redirect("/setup#search")
}
