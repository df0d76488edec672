//! What a follow-up may take from the turns before it. Nothing is recalled that may not go as far as the question does.

use jiff::{SignedDuration, Timestamp};
use moka::{policy::EvictionPolicy, sync::Cache};

use super::Answers;
use crate::{
    app::{Refused, input::MAX_LEFT_OUT},
    domain::{Answer, Focus, Origin, Page, Question, Source, ThreadId, Turn, User, privacy::Reach},
    pipeline::Background,
    store::{Store, Stored},
    text::terms,
    write::follow_up::Exchange,
};

const REMEMBERED_TURNS: usize = 4;
const PUBLISHED_TEXTS: u64 = 20_000;
const REUSED_PAGES: usize = 8;
/// An older page may have changed, so it is read again if the search finds it.
const REUSED_FOR: SignedDuration = SignedDuration::from_hours(12);

/// Hashes of the latest questions and answers that may go to anyone, for clients that send them back as the thread.
pub struct Published(Cache<u64, ()>);

impl Default for Published {
    fn default() -> Self {
        Self(Cache::builder().max_capacity(PUBLISHED_TEXTS).eviction_policy(EvictionPolicy::lru()).build())
    }
}

impl Published {
    pub fn note(&self, user: &User, question: &Question, answer: &Answer) {
        for (text, reach) in [(&question.text, question.reach()), (&answer.text, question.reach().min(answer.reach()))]
        {
            if reach == Reach::Anyone {
                self.0.insert(Self::key(user, text), ());
            }
        }
    }

    fn has(&self, user: &User, text: &str) -> bool {
        self.0.contains_key(&Self::key(user, text))
    }

    fn key(user: &User, text: &str) -> u64 {
        terms::hash((&user.id, terms::words(text).collect::<Vec<_>>()))
    }
}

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
        let mut turns = store.turns_before(user, thread, position, REMEMBERED_TURNS as i64).await?;
        if let Some(last) = turns.last() {
            // A source that was left out stays out.
            let mut without = last.question.clone().rebased(&self.settings.server.base_path).without;
            without.retain(|url| !question.without.contains(url));
            question.without.extend(without);
            question.without.truncate(MAX_LEFT_OUT);
        }
        turns.retain(|turn| turn.question.reach() >= question.reach());
        background.pages = pages_of(store, &turns, question.scope.focus).await?;
        // One that is still being written has more to it than the store has yet.
        let running = self.running.lock();
        let exchange = |turn: &Turn| match running.get(&turn.answer.id) {
            Some(run) => Exchange::of(&run.answer(), turn.question.reach()),
            None => Exchange::of(&turn.answer, turn.question.reach()),
        };
        background.earlier = turns.iter().map(exchange).collect();
        Ok(())
    }

    /// From a client that keeps the thread itself. Where the user has documents, only what ibid knows to be public is.
    pub(super) async fn recall_sent(
        &self,
        user: &User,
        sent: &[(String, String)],
        question: &Question,
    ) -> Result<Vec<Exchange>, Refused> {
        let has_documents = !sent.is_empty() && !self.collections.list(user).await?.is_empty();
        let is_public = |text: &str| !has_documents || self.published.has(user, text);
        let exchanges = sent[sent.len().saturating_sub(REMEMBERED_TURNS)..].iter().map(|(asked, answer)| {
            let reach = if is_public(asked) { Reach::Anyone } else { Reach::AnyModel };
            Exchange::sent(asked, if is_public(answer) { answer } else { "" }, reach)
        });
        Ok(exchanges.filter(|exchange| exchange.reach >= question.reach()).collect())
    }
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
