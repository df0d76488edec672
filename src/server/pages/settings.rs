//! A person's preferences, and the routes by which programs save a set of filters.

use serde::Deserialize;

use super::{Page, Visit, fields::QuestionFields, html};
use crate::{
    app::Ask,
    domain::{Preferences, Question, Scope},
    server::body::Filled,
    ui::pages::settings,
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    instructions: String,
    /// Sent with the tick for pictures, which a browser leaves out when it is off.
    offers: Option<String>,
    pictures: Option<String>,
    set: String,
    saved: Option<String>,
}

impl Visit {
    pub(super) async fn settings(&self, is_saved: bool) -> Page {
        let chosen = self.app.preferences.of(&self.user).await?;
        html(settings::page(&self.framed().await?, &chosen, self.app.settings.fetch.pictures, is_saved))
    }
}

pub async fn show(visit: Visit, Filled(fields): Filled<Fields>) -> Page {
    visit.settings(fields.saved.is_some()).await
}

pub async fn save(visit: Visit, Filled(fields): Filled<Fields>) -> Page {
    let old = visit.app.preferences.of(&visit.user).await?;
    let shows_pictures = if fields.offers.is_some() { fields.pictures.is_some() } else { old.shows_pictures };
    visit.app.preferences.set(&visit.user, Preferences { instructions: fields.instructions, shows_pictures }).await?;
    visit.redirect("/settings?saved")
}

/// Shows the set's project, with the question still in the box.
pub async fn save_set(visit: Visit, Filled(fields): Filled<QuestionFields>) -> Page {
    let (ask, collections) = (fields.ask(), &visit.app.collections);
    let mut scope = ask.question.scope.clone();
    if let Some(name) = &ask.set {
        scope.add(collections.saved_set(&visit.user, name).await?);
    }
    let may_replace = fields.change.as_ref() == Some(&fields.set_name);
    let project = collections.save_set(&visit.user, &fields.set_name, scope, may_replace).await?;
    let ask = Ask { question: Question { scope: Scope::default(), ..ask.question }, ..ask };
    visit.project(&project.id, Default::default(), &ask).await
}

pub async fn delete_set(visit: Visit, Filled(fields): Filled<Fields>) -> Page {
    visit.app.collections.delete_set(&visit.user, &fields.set).await?;
    visit.redirect("/settings")
}
