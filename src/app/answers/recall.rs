//! What a follow-up may take from the turns before it.

use futures::{FutureExt, future::try_join_all};
use jiff::{SignedDuration, Timestamp};

use super::Answers;
use crate::{
    app::{Refused, input::MAX_LEFT_OUT},
    domain::{
        Answer, Focus, Kind, Origin, Page, Question, Source, Status, ThreadId, Turn, User, Within, privacy::Reach,
    },
    pipeline::{Background, LastAnswer},
    store::{Store, Stored},
    write::follow_up::Exchange,
};

/// Enough to find the subject behind a run of reworks and remarks.
const RECALLED_TURNS: usize = 12;
const TURNS_WITH_PAGES: usize = 4;
const REUSED_PAGES: usize = 8;
/// An older page may have changed, so it is read again if the search finds it.
const REUSED_FOR: SignedDuration = SignedDuration::from_hours(12);

impl Answers {
    /// From the stored thread, up to a position.
    pub(super) async fn recall(
        &self,
        user: &User,
        (thread, position): (&ThreadId, i64),
        question: &mut Question,
        background: &mut Background,
    ) -> Result<(), Refused> {
        let store = self.stores.of(thread).await?;
        let mut turns = store.turns_before(user, thread, position, RECALLED_TURNS as i64).await?;
        if let Some(last) = turns.last() {
            if last.question.is_kept_in_by_project()
                && question.project.is_none()
                && question.scope.within == Within::Both
            {
                let message = "This thread has left the project that kept it from the web. Choose Files only or No files (`within`).";
                return Err(Refused::invalid("invalid_request", message));
            }
            // A source that was left out stays out.
            let mut without = last.question.clone().rebased(&self.settings.server.base_path).without;
            without.retain(|url| !question.without.contains(url));
            question.without.extend(without);
            question.without.truncate(MAX_LEFT_OUT);
        }
        for turn in &mut turns {
            // One that is still being written has more to it than the store has yet.
            let running = self.running.lock().get(&turn.answer.id).map(|run| run.answer());
            turn.answer = running.unwrap_or(std::mem::take(&mut turn.answer)).rebased(&self.settings.server.base_path);
        }
        turns.retain(|turn| !is_aside(&turn.answer));
        background.earlier = turns.iter().map(|turn| Exchange::of(&turn.answer, turn.question.reach())).collect();
        background.last = turns.last().map(|turn| {
            let (store, thread) = (store.clone(), thread.clone());
            let hashes: Vec<String> = turn.answer.sources.iter().map(|source| source.hash.clone()).collect();
            let pages = async move {
                try_join_all(hashes.iter().map(|hash| store.page(&thread, hash))).await.ok()?.into_iter().collect()
            };
            LastAnswer { answer: turn.answer.clone(), pages: pages.boxed() }
        });
        turns.retain(|turn| turn.question.reach() >= question.reach());
        let latest = &turns[turns.len().saturating_sub(TURNS_WITH_PAGES)..];
        background.pages = pages_of(store, latest, question.scope.focus).await?;
        Ok(())
    }

    /// From a client that keeps the thread itself. Where the user has documents, only what ibid knows of is taken.
    pub(super) async fn recall_sent(
        &self,
        user: &User,
        sent: &[(String, String)],
        background: &mut Background,
    ) -> Result<(), Refused> {
        let has_documents = !sent.is_empty() && !self.collections.list(user).await?.is_empty();
        let is_public = |text: &str| !has_documents || self.given.is_public(user, text);
        for (asked, answered) in &sent[sent.len().saturating_sub(RECALLED_TURNS)..] {
            let exchange = match self.given.answer(user, asked, answered) {
                Some(known) if is_aside(&known.answer) => continue,
                Some(known) => {
                    let (exchange, answer) = (Exchange::of(&known.answer, known.question_reach), known.answer.clone());
                    background.last = Some(LastAnswer { answer, pages: async move { known.pages() }.boxed() });
                    exchange
                }
                None => {
                    let reach = if is_public(asked) { Reach::Anyone } else { Reach::AnyModel };
                    Exchange::sent(asked, if is_public(answered) { answered } else { "" }, reach)
                }
            };
            background.earlier.push(exchange);
        }
        Ok(())
    }
}

/// Whether the next message passes over it, to the answer before.
fn is_aside(answer: &Answer) -> bool {
    let has_failed = matches!(answer.status, Status::Failed | Status::Insufficient);
    answer.kind == Kind::Remark || (answer.kind == Kind::Rework && has_failed)
}

/// The latest pages that earlier turns with the same focus read.
async fn pages_of(store: &Store, turns: &[Turn], focus: Focus) -> Stored<Vec<(Source, Page)>> {
    let mut pages = Vec::new();
    let is_fresh = |source: &Source| {
        source.fetched.parse().is_ok_and(|fetched| Timestamp::now().duration_since(fetched) < REUSED_FOR)
    };
    let mut passed: Vec<&String> = Vec::new();
    for Turn { question, answer, .. } in turns.iter().rev() {
        for source in &answer.sources {
            // Documents are retrieved afresh, so that a change to them, or to who may see them, holds at once.
            let fits = question.scope.focus == focus && source.origin == Origin::Page && is_fresh(source);
            if fits && !passed.contains(&&source.url) && pages.len() < REUSED_PAGES {
                passed.push(&source.url);
                pages.extend(store.page(&answer.thread, &source.hash).await?.map(|page| (source.clone(), page)));
            }
        }
    }
    Ok(pages)
}
