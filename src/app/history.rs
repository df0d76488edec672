//! Finds and changes what has been asked, in whichever store holds it.

use std::{sync::Arc, time::Duration};

use super::{App, Refused, Run, answering::RECORDING_INTERVAL, input};
use crate::{
    domain::{Answer, Event, Page, Source, Status, Thread, Turn, User},
    models::chat::USAGE,
    pipeline::Listener,
    store::{self, Store, Stored, Wish},
};

const PRIVATE_FOR: Duration = Duration::from_secs(60 * 60);
const PRIVATE_THREADS: i64 = 200;
const SWEEP_INTERVAL: Duration = Duration::from_secs(60);

fn found(is_found: bool) -> Result<(), Refused> {
    is_found.then_some(()).ok_or(Refused::NotFound("thread"))
}

impl App {
    /// Of a thread, an answer or a collection. Private ones have a store of their own, in memory, unless replicas must share them.
    pub async fn store_of(&self, id: &str) -> Stored<&Store> {
        if Thread::is_private(id) && !self.store.is_shared {
            self.private.get_or_try_init(Store::in_memory).await
        } else {
            Ok(&self.store)
        }
    }

    pub async fn turn(&self, user: &User, id: &str) -> Result<Turn, Refused> {
        self.store_of(id).await?.turn(user, id).await?.ok_or(Refused::NotFound("answer"))
    }

    pub async fn thread(&self, user: &User, id: &str) -> Result<Thread, Refused> {
        self.store_of(id).await?.thread(user, id).await?.ok_or(Refused::NotFound("thread"))
    }

    /// One version of each finished turn, with no trace of the owner's documents.
    pub async fn shared_thread(&self, token: &str) -> Result<Thread, Refused> {
        let thread = self.store.shared_thread(token).await?.ok_or(Refused::NotFound("shared thread"))?;
        let turns: Vec<Turn> = thread.best_versions().cloned().filter_map(Turn::for_strangers).collect();
        // A title that nobody chose is the first question, which may be one of those left out.
        let is_chosen = thread.turns.iter().all(|turn| store::title_for(&turn.question) != thread.title);
        let title = if is_chosen {
            thread.title
        } else {
            turns.first().map(|first| store::title_for(&first.question)).unwrap_or_default()
        };
        Ok(Thread { turns, title, ..thread })
    }

    pub async fn shared_turn(&self, token: &str, id: &str) -> Result<Turn, Refused> {
        self.store.shared_turn(token, id).await?.and_then(Turn::for_strangers).ok_or(Refused::NotFound("shared answer"))
    }

    pub async fn page_as_read(&self, answer: &Answer, source: &Source) -> Result<Page, Refused> {
        let store = self.store_of(&answer.id).await?;
        store.page(&answer.thread, &source.hash).await?.ok_or(Refused::NotFound("page"))
    }

    /// An answer's events, whether it is being written here, elsewhere, or no longer.
    pub async fn follow(self: &Arc<Self>, user: &User, id: &str) -> Result<Arc<Run>, Refused> {
        let turn = self.turn(user, id).await?;
        let running = self.running.lock().get(id).cloned();
        if let Some(run) = running.or_else(|| self.finished.get(id)) {
            return Ok(run);
        }
        let is_open = turn.answer.status == Status::Running;
        let run = Arc::new(Run::copy_of(turn.answer));
        if is_open {
            let mut seen = 0;
            self.catch_up(&run, &mut seen).await?;
            tokio::spawn(self.clone().mirror(user.clone(), run.clone(), seen));
        }
        Ok(run)
    }

    /// The process that writes the answer hears of it at once if it is this one, and otherwise through the store.
    pub async fn wish(self: &Arc<Self>, user: &User, id: &str, wish: Wish) -> Result<Arc<Run>, Refused> {
        let run = self.follow(user, id).await?;
        run.grant(wish);
        self.store_of(id).await?.wish(id, wish).await?;
        Ok(run)
    }

    async fn catch_up(&self, run: &Run, seen: &mut usize) -> Stored<()> {
        let events = self.store.events(&run.id, *seen).await?;
        *seen += events.len();
        events.into_iter().filter(|event| !matches!(event, Event::Started { .. })).for_each(|event| run.emit(event));
        Ok(())
    }

    /// Follows an answer that another process is writing, for as long as anyone here does.
    async fn mirror(self: Arc<Self>, user: User, run: Arc<Run>, mut seen: usize) {
        let mirroring = async {
            while run.is_followed() {
                tokio::time::sleep(RECORDING_INTERVAL).await;
                self.catch_up(&run, &mut seen).await?;
                let answer = self.turn(&user, &run.id).await?.answer;
                if answer.status != Status::Running {
                    return Ok(answer);
                }
            }
            Err(Refused::NotFound("reader"))
        };
        let answer = mirroring.await.unwrap_or_else(|refused| run.ended(Err(refused.problem())));
        run.emit(Event::Done(Box::new(answer)));
    }

    /// The model is asked once, and only when someone wants its suggestions.
    pub async fn related(&self, user: &User, id: &str) -> Result<Turn, Refused> {
        let mut turn = self.turn(user, id).await?;
        if let Some(_seat) = turn.awaits_suggestions().then(|| self.side_seats.try_acquire().ok()).flatten() {
            turn.answer.related = self.suggest(user, &turn.answer).await?;
            self.store_of(id).await?.keep_suggestions(&turn.answer).await?;
            self.finished.invalidate(id);
        }
        Ok(Turn { has_suggestions: true, ..turn })
    }

    /// Past a limit, the questions that the answer has will do.
    pub async fn suggest(&self, user: &User, answer: &Answer) -> Result<Vec<String>, Refused> {
        if answer.uses_documents() || self.pace_small_job(user).await.is_err() || !self.has_tokens(user).await? {
            return Ok(answer.related.clone());
        }
        let usage = Arc::default();
        let suggested = USAGE.scope(Arc::clone(&usage), self.pipeline.suggest(answer)).await;
        let tokens = usage.lock().total();
        self.charge(user, &answer.id, tokens).await?;
        Ok(suggested)
    }

    pub async fn rename(&self, user: &User, id: &str, title: &str) -> Result<(), Refused> {
        found(self.store_of(id).await?.rename(user, id, &input::name(title)?).await?)
    }

    pub async fn delete(&self, user: &User, id: &str) -> Result<(), Refused> {
        found(self.store_of(id).await?.delete(user, id).await?)
    }

    pub async fn set_shared(&self, user: &User, id: &str, is_shared: bool) -> Result<(), Refused> {
        found(if is_shared { self.store.share(user, id).await? } else { self.store.unshare(user, id).await? })
    }

    /// Deletes threads as their time runs out. It never returns.
    pub async fn sweep(&self) {
        loop {
            if let Err(error) = self.expire().await {
                tracing::warn!("{error}");
            }
            tokio::time::sleep(SWEEP_INTERVAL).await;
        }
    }

    async fn expire(&self) -> Stored<()> {
        if let Some(private) = self.private.get() {
            private.expire("", PRIVATE_FOR).await?;
            private.keep_only_latest(PRIVATE_THREADS).await?;
        }
        self.store.expire(&Thread::PRIVATE.to_string(), PRIVATE_FOR).await?;
        self.store.expire_credentials().await?;
        match self.settings.server.retention {
            Some(age) => self.store.expire("", age).await,
            None => Ok(()),
        }
    }
}
