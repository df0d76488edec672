//! Asking, asking again, and stopping.

use axum::{
    extract::Path,
    http::{HeaderMap, Method},
    response::Html,
};
use serde::Deserialize;

use super::{Page, Visit, fields::QuestionFields, html};
use crate::{
    app::{Ask, Interruption, Place, Refused},
    domain::{AnswerId, Mode, Question},
    server::{
        body::{Filled, WithFiles},
        error::Refusal,
        guard,
    },
    ui::pages::home::{self, Draft, Purpose},
};

const RECENT_THREADS: usize = 4;

impl Visit {
    /// The home page, with `ask` in its form. A refused question comes back this way, so that nothing typed is lost.
    pub(super) async fn home(&self, ask: &Ask, set_name: &str, refusal: Option<Refusal>) -> Page {
        let purpose = match &ask.place {
            Place::After(thread) => Purpose::FollowUp(thread),
            Place::InsteadOf(answer) => Purpose::Edit(answer),
            place => Purpose::New { is_private: *place == Place::Private, set_name },
        };
        let error = refusal.as_ref().map(|refusal| refusal.problem.message.clone());
        let draft = Draft { question: &ask.question, purpose, set: ask.set.as_deref().unwrap_or_default(), error };
        let recent = self.app.threads.list(&self.user, "", i64::MAX, RECENT_THREADS).await?;
        let page = home::page(&self.site, &self.setup().await, &self.choices().await?, draft, &recent);
        match refusal {
            Some(refusal) => Ok(refusal.with_body(Html(page))),
            None => html(page),
        }
    }

    async fn start(&self, mut ask: Ask) -> Page {
        match self.app.answers.ask(&self.user, ask.clone()).await {
            Ok(run) if matches!(ask.place, Place::NewThread | Place::Private) => {
                self.redirect(&format!("/threads/{}", run.thread))
            }
            Ok(run) => self.to_turn(&run.thread, &run.id),
            Err(refused) => {
                // The thread can take no more, but the question can still start one.
                if let (
                    Place::After(_) | Place::InsteadOf(_),
                    Refused::NotFound(_) | Refused::Invalid { code: "thread_full", .. },
                ) = (&ask.place, &refused)
                {
                    ask.place = if ask.place.is_private() { Place::Private } else { Place::NewThread };
                }
                self.home(&ask, "", Some(refused.into())).await
            }
        }
    }

    fn to_turn(&self, thread: &str, answer: &str) -> Page {
        self.redirect(&format!("/threads/{thread}#{answer}"))
    }
}

pub async fn home(visit: Visit, Filled(fields): Filled<QuestionFields>) -> Page {
    let mut ask = fields.ask();
    if let Some(name) = &fields.change {
        ask.question.scope = visit.app.preferences.saved_set(&visit.user, name).await?;
    }
    visit.home(&ask, fields.change.as_deref().unwrap_or_default(), None).await
}

pub async fn search(visit: Visit, method: Method, headers: HeaderMap, Filled(fields): Filled<QuestionFields>) -> Page {
    let ask = fields.ask();
    // A link on another site, or a browser's guess at what will be typed, must not spend searches and tokens.
    let is_unasked = guard::is_from_elsewhere(&headers, &visit.app.settings.server)
        || headers.contains_key("sec-purpose")
        || method == Method::HEAD;
    if is_unasked || ask.question.text.trim().is_empty() {
        visit.home(&ask, "", None).await
    } else {
        visit.start(ask).await
    }
}

pub async fn ask(visit: Visit, form: WithFiles<QuestionFields>) -> Page {
    let mut ask = Ask { files: form.files, ..form.fields.ask() };
    if let Some(answer) = &form.fields.after {
        let turn = visit.app.threads.turn(&visit.user, answer).await?;
        ask.question = Question { text: ask.question.text, mode: Mode::Quick, without: Vec::new(), ..turn.question };
        ask.place = Place::After(turn.answer.thread);
    }
    visit.start(ask).await
}

#[derive(Deserialize)]
pub struct Again {
    /// The number of a source.
    without: Option<usize>,
}

pub async fn retry(visit: Visit, Path(id): Path<AnswerId>, Filled(again): Filled<Again>) -> Page {
    let mut turn = visit.app.threads.turn(&visit.user, &id).await?;
    if let Some(source) = again.without.and_then(|n| turn.answer.source(n)) {
        turn.question.without.extend(source.copies.iter().chain([&source.url]).cloned());
    }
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
