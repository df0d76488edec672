//! Questions that are asked again every day or week.

mod checking;

use std::sync::Arc;

use tokio::sync::Notify;

use super::{Accounts, Answers, Collections, Parts, Quotas, Rechecks, Refused, Threads};
use crate::{
    config::Settings,
    domain::{AnswerId, Kind, Period, Question, User, Watch},
    pipeline::Pipeline,
    store::Store,
};

pub struct Watches {
    settings: Arc<Settings>,
    pipeline: Arc<Pipeline>,
    store: Store,
    quotas: Arc<Quotas>,
    accounts: Arc<Accounts>,
    answers: Arc<Answers>,
    collections: Arc<Collections>,
    threads: Arc<Threads>,
    rechecks: Arc<Rechecks>,
    /// Someone has made one due.
    wake: Notify,
}

fn found(is_found: bool) -> Result<(), Refused> {
    is_found.then_some(()).ok_or(Refused::NotFound("watch"))
}

impl Watches {
    pub(super) fn new(
        parts: &Parts,
        accounts: &Arc<Accounts>,
        answers: &Arc<Answers>,
        collections: &Arc<Collections>,
        threads: &Arc<Threads>,
        rechecks: &Arc<Rechecks>,
    ) -> Self {
        let Parts { settings, pipeline, stores, quotas, .. } = parts.clone();
        let (accounts, answers, threads, rechecks) =
            (accounts.clone(), answers.clone(), threads.clone(), rechecks.clone());
        Self {
            settings,
            pipeline,
            store: stores.main.clone(),
            quotas,
            accounts,
            collections: collections.clone(),
            answers,
            threads,
            rechecks,
            wake: Notify::new(),
        }
    }

    /// Those that changed last come first.
    pub async fn list(&self, user: &User) -> Result<Vec<Watch>, Refused> {
        let mut watches = self.store.watches(user).await?;
        watches
            .sort_by_key(|watch| (std::cmp::Reverse(watch.changes.first().map(|it| it.found)), watch.question.clone()));
        Ok(watches)
    }

    pub async fn add(&self, user: &User, answer: &AnswerId, period: Period) -> Result<Watch, Refused> {
        let (turn, most) = (self.threads.turn(user, answer).await?, self.settings.audit.max_watches);
        if !turn.can_be_watched() {
            let message = "Only an answered question that was searched for or has a link can be watched, and none in a private thread, about attached files, or following up an answer from documents.";
            return Err(Refused::invalid("not_watchable", message));
        }
        let text = turn.answer.rewritten.clone().unwrap_or_else(|| turn.question.text.clone());
        // A model's name may pass to another server.
        let model = turn
            .question
            .model
            .clone()
            .map(|name| self.pipeline.providers().chat_for(&turn.question).map_or(name, |chat| chat.reference()));
        let question =
            Question { text, model, force_search: turn.answer.kind == Kind::Question, ..turn.question.clone() };
        // A watch that has moved on to a later answer is still this question's.
        let known = self
            .list(user)
            .await?
            .into_iter()
            .find(|it| it.thread == turn.answer.thread && it.question == question.text);
        let turn = match known {
            Some(known) => self.threads.turn(user, &known.answer).await?,
            None => turn,
        };
        if !self.store.watch(user, &turn, &question, period, most).await? {
            let message = format!("You can watch at most {most} questions. Stop watching one first.");
            return Err(Refused::invalid("too_many_watches", message));
        }
        self.list(user).await?.into_iter().find(|it| it.answer == turn.answer.id).ok_or(Refused::NotFound("watch"))
    }

    pub async fn remove(&self, user: &User, id: &str) -> Result<(), Refused> {
        found(self.store.unwatch(user, id).await?)
    }

    /// It still waits behind people's questions.
    pub async fn check_now(&self, user: &User, id: &str) -> Result<(), Refused> {
        self.quotas.pace_small_job(user).await?;
        found(self.store.make_due(user, id).await?)?;
        self.wake.notify_one();
        Ok(())
    }

    pub async fn unseen(&self, user: &User) -> Result<usize, Refused> {
        Ok(self.store.unseen_changes(user).await?)
    }

    pub async fn mark_as_seen(&self, user: &User) -> Result<(), Refused> {
        Ok(self.store.see_changes(user).await?)
    }

    pub async fn feed_token(&self, user: &User) -> Result<String, Refused> {
        Ok(self.store.feed_token(user).await?)
    }

    pub async fn revoke_feed(&self, user: &User) -> Result<(), Refused> {
        Ok(self.store.revoke_feed(user).await?)
    }

    pub async fn in_feed(&self, token: &str) -> Result<Vec<Watch>, Refused> {
        let owner = self.store.feed_owner(token).await?.ok_or(Refused::NotFound("feed"))?;
        self.list(&self.accounts.enabled(&owner).await?.ok_or(Refused::NotFound("feed"))?).await
    }
}
