//! Asking, asking again, and stopping.

use axum::{
    Extension,
    extract::{Path, RawQuery},
    http::{HeaderMap, Method},
};
use serde::Deserialize;

use super::{Page, Visit, fields::QuestionFields, forms::Form, html, refusing};
use crate::{
    app::{Ask, Interruption, Place, Refused, Upload},
    domain::{AnswerId, Mode, Question},
    server::{body::Filled, guard},
    ui::pages::{
        audit,
        home::{self, Purpose},
    },
};

impl Visit {
    /// The page on which `ask` can be asked, with it in the form.
    pub(super) async fn home(&self, ask: &Ask) -> Page {
        let (mut ask, collections) = (ask.clone(), &self.app.collections);
        if let Some(name) = ask.set.take() {
            ask.question.scope.add(collections.saved_set(&self.user, &name).await.unwrap_or_default());
        }
        if let Some(name) = ask.project.as_ref().filter(|_| ask.question.mode != Mode::Audit)
            && let Ok(project) = collections.project_named(&self.user, name).await
        {
            return self.project(&project.id, Default::default(), &ask).await;
        }
        let (site, overview, choices) = (self.framed().await?, self.overview().await, self.choices(None).await?);
        if ask.question.mode == Mode::Audit {
            return html(audit::page(&site, &overview, &choices, &ask.question, ask.place.is_private()));
        }
        let purpose = match &ask.place {
            Place::After(thread) => Purpose::FollowUp(thread),
            Place::InsteadOf(answer) => Purpose::Edit(answer),
            place => Purpose::New { is_private: *place == Place::Private },
        };
        html(home::page(&site, &overview, &choices, purpose, &ask.question))
    }

    /// What the fields ask, with what they take from the thread.
    pub(super) async fn ask_in(&self, fields: &QuestionFields) -> Result<Ask, Refused> {
        let (mut ask, threads) = (fields.ask(), &self.app.threads);
        if let Some(answer) = &fields.after {
            let turn = threads.turn(&self.user, answer).await?;
            ask.question =
                Question { text: ask.question.text, mode: Mode::Quick, force_search: false, ..turn.question };
            ask.place = Place::After(turn.answer.thread);
        }
        Ok(ask)
    }

    async fn start(&self, ask: Ask) -> Page {
        let is_new = matches!(ask.place, Place::NewThread | Place::Private);
        let run = self.app.answers.ask(&self.user, ask).await?;
        if is_new { self.redirect(&format!("/threads/{}", run.thread)) } else { self.to_turn(&run.thread, &run.id) }
    }

    fn to_turn(&self, thread: &str, answer: &str) -> Page {
        self.redirect(&format!("/threads/{thread}#{answer}"))
    }
}

pub async fn home(visit: Visit, Filled(fields): Filled<QuestionFields>) -> Page {
    let ask = fields.ask();
    visit.home(&Ask { set: fields.change.or(ask.set.clone()), ..ask }).await
}

pub async fn audit(visit: Visit) -> Page {
    visit.home(&Ask { question: Question { mode: Mode::Audit, ..Question::default() }, ..Ask::default() }).await
}

pub async fn search(visit: Visit, method: Method, headers: HeaderMap, RawQuery(query): RawQuery) -> Page {
    let query = query.unwrap_or_default();
    let ask = Filled::<QuestionFields>::parse(query.as_bytes())?.ask();
    // A link on another site, or a browser's guess at what will be typed, must not spend searches and tokens.
    let is_unasked = guard::is_from_elsewhere(&headers, &visit.app.settings.server)
        || headers.contains_key("sec-purpose")
        || method == Method::HEAD;
    if is_unasked || ask.question.mode == Mode::Audit || ask.question.text.trim().is_empty() {
        return visit.home(&ask).await;
    }
    let form = Form { path: "/answers".to_owned(), fields: Filled::parse(query.as_bytes())?, files: Vec::new() };
    match visit.start(ask).await {
        Err(refusal) => refusing::in_place(visit, form, refusal).await,
        started => started,
    }
}

pub async fn ask(
    visit: Visit,
    Extension(files): Extension<Vec<Upload>>,
    Filled(fields): Filled<QuestionFields>,
) -> Page {
    visit.start(Ask { files, ..visit.ask_in(&fields).await? }).await
}

/// Shows the form again, with all that was in it and with a plan to change.
pub async fn plan(
    visit: Visit,
    Extension(files): Extension<Vec<Upload>>,
    Filled(mut fields): Filled<Vec<(String, String)>>,
) -> Page {
    fields.retain(|(name, _)| !["plan", "research"].contains(&name.as_str()));
    let mut form = Form { path: "/answers".to_owned(), fields, files };
    let question = Filled::<QuestionFields>::parse(form.encoded().as_bytes())?.ask().question;
    let plan = visit.app.answers.plan(&visit.user, question).await?;
    form.fields.extend([("research".to_owned(), "on".to_owned()), ("plan".to_owned(), plan.join("\n"))]);
    refusing::page_with(visit, form, None).await
}

#[derive(Deserialize)]
pub struct Again {
    /// The number of a source.
    without: Option<usize>,
    force_search: Option<String>,
}

pub async fn retry(visit: Visit, Path(id): Path<AnswerId>, Filled(again): Filled<Again>) -> Page {
    let mut turn = visit.app.threads.turn(&visit.user, &id).await?;
    if let Some(source) = again.without.and_then(|n| turn.answer.source(n)) {
        turn.question.without.extend(source.copies.iter().chain([&source.url]).cloned());
    }
    turn.question.force_search |= again.force_search.is_some();
    visit.start(Ask { question: turn.question, place: Place::InsteadOf(id), ..Ask::default() }).await
}

#[derive(Deserialize)]
pub struct Flagged {
    sentence: usize,
}

pub async fn repair(visit: Visit, Path(id): Path<AnswerId>, Filled(Flagged { sentence }): Filled<Flagged>) -> Page {
    let run = visit.app.answers.repair(&visit.user, &id, sentence).await?;
    visit.to_turn(&run.thread, &run.id)
}

pub async fn stop(visit: Visit, Path(id): Path<AnswerId>) -> Page {
    let run = visit.app.answers.interrupt(&visit.user, &id, Interruption::Stop).await?;
    run.finished().await;
    visit.to_turn(&run.thread, &id)
}

pub async fn answer_now(visit: Visit, Path(id): Path<AnswerId>) -> Page {
    visit.to_turn(&visit.app.answers.interrupt(&visit.user, &id, Interruption::AnswerNow).await?.thread, &id)
}

pub async fn to_thread(visit: Visit, Path(id): Path<AnswerId>) -> Page {
    visit.to_turn(&visit.app.threads.turn(&visit.user, &id).await?.answer.thread, &id)
}
