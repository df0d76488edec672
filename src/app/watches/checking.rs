//! Checks the watches that are due, one at a time. The new answer is kept only if something has changed in substance.

use std::{panic::AssertUnwindSafe, time::Duration};

use futures::FutureExt;
use jiff::Timestamp;
use tokio::time::{sleep, timeout};

use super::{Refused, Watches};
use crate::{
    chunk::chunk,
    cpu,
    domain::{Answer, Change, Document, Period, Question, Source, Standing, Status, Turn, User, Watch, privacy::Reach},
    models,
    store::Claim,
    text::dates,
    verify,
};

const POLL: Duration = Duration::from_secs(5);
/// A check that a killed replica left is taken over after this.
const LEASE: Duration = Duration::from_secs(45);
const RENEWAL: Duration = Duration::from_secs(10);
const AFTER_A_FAILURE: Duration = Duration::from_secs(60 * 60);
/// On a server that is never idle, a watch that is this late takes its turn all the same.
const GIVING_WAY: Duration = Duration::from_secs(10 * 60);
/// So many earlier answers' pages count as known, so that searches which alternate report nothing.
const REMEMBERED_ANSWERS: usize = 4;

impl Watches {
    /// It never returns.
    pub async fn keep_checking(&self) {
        loop {
            let claimed = async {
                let claim = self.store.claim_due_watch(LEASE).await?;
                futures::future::OptionFuture::from(claim.map(|claim| self.hold(claim))).await.transpose()
            };
            if claimed
                .await
                .inspect_err(|error| tracing::warn!("A watch could not be checked. {error}"))
                .ok()
                .flatten()
                .is_none()
            {
                let _ = timeout(POLL, self.wake.notified()).await;
            }
        }
    }

    async fn hold(&self, claim: Claim) -> Result<(), Refused> {
        let Some(user) = self.accounts.enabled(&claim.owner).await? else { return Ok(()) };
        let Some(watch) = self.list(&user).await?.into_iter().find(|watch| watch.id == claim.watch) else {
            return Ok(());
        };
        let renewing = async {
            while self.store.renew(&claim, LEASE).await.unwrap_or(true) {
                sleep(RENEWAL).await;
            }
        };
        let checking = AssertUnwindSafe(models::as_research(self.check(&user, &watch, &claim))).catch_unwind();
        let broken = |_| Err(Refused::invalid("watch_failed", "The check broke off. It will be tried again."));
        let outcome = tokio::select! {
            outcome = checking => outcome.unwrap_or_else(broken),
            () = renewing => return Ok(()),
        };
        let wait = match &outcome {
            Ok(_) => watch.period.length(),
            // The server is stopping. The lease hands the watch on.
            Err(Refused::Busy(_)) if self.answers.is_draining() => return Ok(()),
            Err(Refused::Limited { wait, .. }) => *wait,
            // One that keeps failing is tried no more than daily.
            Err(_) if watch.problem.is_some() => Period::Daily.length(),
            Err(_) => AFTER_A_FAILURE,
        };
        let outcome = outcome.map_err(|refused| refused.to_string());
        Ok(self.store.release(&claim, outcome.as_ref().map(Option::as_ref).map_err(String::as_str), wait).await?)
    }

    async fn check(&self, user: &User, watch: &Watch, claim: &Claim) -> Result<Option<Change>, Refused> {
        while !self.answers.is_idle() && Timestamp::now() < claim.due + GIVING_WAY {
            sleep(Duration::from_millis(250)).await;
        }
        let last = self.threads.turn(user, &watch.answer).await?;
        // This also puts the pages as they are now into the cache, for the new answer.
        let mut no_longer = self.rechecks.of(user, &last.answer).await?;
        no_longer.retain(|sentence| sentence.state == Standing::Changed);
        let mut question = claim.question.clone().rebased(&self.settings.server.base_path);
        question.model = question.model.map(|reference| self.name_of(&reference));
        let project = self.collections.project_of(user, &watch.thread).await?;
        let (answer, pages) = self.answers.ask_unseen(user, question.clone(), project.as_ref()).await?;
        let question = question.asked_in(project.as_ref());
        if let Some(problem) = &answer.error {
            return Err(Refused::invalid("watch_failed", &problem.message));
        }
        let news =
            if answer.status == Status::Answered { self.news(user, watch, &last, &answer).await? } else { Vec::new() };
        if no_longer.is_empty() && news.is_empty() || !self.store.renew(claim, LEASE).await? {
            return Ok(None);
        }
        let from_documents = question.reach().min(answer.reach()).min(last.answer.reach()) < Reach::Anyone;
        let answer = self.answers.keep(user, &watch.thread, &question, answer, pages).await?;
        Ok(Some(Change { answer, found: Timestamp::now(), no_longer, news, from_documents }))
    }

    /// A model that has been removed since must not end the watch, nor be replaced by one that was not chosen.
    fn name_of(&self, reference: &str) -> String {
        let providers = self.pipeline.providers();
        let chat = providers.chats.iter().find(|chat| chat.reference() == reference);
        chat.map_or(Question::NO_MODEL, |chat| &chat.model).to_owned()
    }

    async fn news(&self, user: &User, watch: &Watch, last: &Turn, answer: &Answer) -> Result<Vec<String>, Refused> {
        let thread = self.threads.get(user, &watch.thread).await?;
        let is_ours = |it: &&Answer| *it.rewritten.as_ref().unwrap_or(&it.question) == watch.question;
        // What came after the last report has not been reported.
        let reported = thread.turns.iter().rev().filter(|turn| turn.position <= last.position);
        let earlier = reported.map(|turn| &turn.answer).filter(is_ours).take(REMEMBERED_ANSWERS);
        let (mut sources, mut known): (Vec<&Source>, Vec<Document>) = Default::default();
        for source in [&last.answer].into_iter().chain(earlier).flat_map(|answer| &answer.sources).collect::<Vec<_>>() {
            if sources.iter().all(|other| other.hash != source.hash) {
                sources.push(source);
                let page = self.store.page(&watch.thread, &source.hash).await?;
                known.extend(tokio::task::block_in_place(|| page.map(chunk)));
            }
        }
        let since = jiff::tz::Offset::UTC.to_datetime(last.asked).date();
        let is_recent = |source: &Source| {
            let is_new = source.published.as_deref().and_then(dates::parse).is_some_and(|day| day >= since);
            is_new || last.answer.status != Status::Answered || sources.iter().any(|old| old.url == source.url)
        };
        Ok(cpu::apart(verify::news(&self.pipeline.models, answer, &known, is_recent)).await?)
    }
}
