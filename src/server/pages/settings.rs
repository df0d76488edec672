//! Standing instructions, saved sets, and the page on how the server is set up.

use axum::response::Html;
use serde::Deserialize;

use super::{Page, Visit, fields::QuestionFields, html};
use crate::{
    domain::{Focus, SavedSet, Scope},
    server::{body::Filled, error::Refusal},
    ui::pages::{
        home::{self, Setup},
        settings,
    },
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    instructions: String,
    set: String,
    saved: Option<String>,
}

impl Visit {
    pub(super) async fn setup(&self) -> Setup {
        let pipeline = &self.app.pipeline;
        Setup {
            providers: Focus::ALL.map(|focus| (focus, pipeline.searcher.names(focus))).into(),
            has_documents: self.app.collections.list(&self.user).await.is_ok_and(|all| !all.is_empty()),
            models: pipeline.chats.first().map(|chat| (pipeline.model_names().join(" or "), chat.host().to_owned())),
            retention_days: self.app.settings.server.retention.map(|time| time.as_secs_f64() / 86_400.0),
            warning: self.app.readiness().await.err().map(|problem| problem.message),
        }
    }

    async fn settings(&self, instructions: &str, saving: Option<Result<(), String>>) -> Result<String, Refusal> {
        Ok(settings::page(&self.site, instructions, &self.app.preferences.saved_sets(&self.user).await?, saving))
    }
}

pub async fn setup(visit: Visit) -> Page {
    html(home::setup(&visit.site, &visit.setup().await))
}

pub async fn show(visit: Visit, Filled(fields): Filled<Fields>) -> Page {
    html(visit.settings(&visit.app.preferences.instructions(&visit.user).await?, fields.saved.map(|_| Ok(()))).await?)
}

pub async fn save(visit: Visit, Filled(fields): Filled<Fields>) -> Page {
    match visit.app.preferences.set_instructions(&visit.user, &fields.instructions).await.map_err(Refusal::from) {
        Ok(()) => visit.redirect("/settings?saved"),
        Err(refusal) => {
            let page = visit.settings(&fields.instructions, Some(Err(refusal.problem.message.clone()))).await?;
            Ok(refusal.with_body(Html(page)))
        }
    }
}

/// Comes back to the form, with the question still in it and the new set chosen.
pub async fn save_set(visit: Visit, Filled(fields): Filled<QuestionFields>) -> Page {
    let mut ask = fields.ask();
    let mut scope = ask.question.scope.clone();
    if let Some(name) = &ask.set {
        scope.add(visit.app.preferences.saved_set(&visit.user, name).await?);
    }
    let set = SavedSet { name: fields.set_name.clone(), scope };
    match visit.app.preferences.save_set(&visit.user, set, fields.change.as_ref() == Some(&fields.set_name)).await {
        Ok(name) => {
            (ask.set, ask.question.scope) = (Some(name), Scope::default());
            visit.home(&ask, "", None).await
        }
        Err(refused) => visit.home(&ask, &fields.set_name, Some(refused.into())).await,
    }
}

pub async fn delete_set(visit: Visit, Filled(fields): Filled<Fields>) -> Page {
    visit.app.preferences.delete_set(&visit.user, &fields.set).await?;
    visit.redirect("/settings")
}
