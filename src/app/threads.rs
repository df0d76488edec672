//! Finds and changes what has been asked, in whichever store holds it.

use std::{sync::Arc, time::Duration};

use tokio::task::block_in_place;

use super::{
    Parts, Refused, Stores, input,
    sharing::{Readers, SharedThread},
};
use crate::{
    config::Settings,
    cpu,
    domain::{Answer, AnswerId, PRIVATE, Page, Source, Thread, ThreadId, ThreadSummary, Turn, User},
    store::{Among, Listing, Stored, Turns},
};

const MAX_PINNED: usize = 50;
const PRIVATE_FOR: Duration = Duration::from_secs(60 * 60);
const PRIVATE_THREADS: i64 = 200;
/// What is deleted must be off the disk within a minute, even if a long reader holds up one round.
const SWEEP_INTERVAL: Duration = Duration::from_secs(20);

fn found(is_found: bool) -> Result<(), Refused> {
    is_found.then_some(()).ok_or(Refused::NotFound("thread"))
}

pub struct Threads {
    stores: Arc<Stores>,
    settings: Arc<Settings>,
}

impl Threads {
    pub(super) fn new(parts: &Parts) -> Self {
        Self { stores: parts.stores.clone(), settings: parts.settings.clone() }
    }

    pub async fn list(&self, user: &User, listing: Listing<'_>) -> Result<Vec<ThreadSummary>, Refused> {
        Ok(self.stores.main.threads(user, listing).await?)
    }

    pub async fn pinned(&self, user: &User) -> Result<Vec<ThreadSummary>, Refused> {
        self.list(user, Listing { among: Among::Pinned, count: MAX_PINNED, ..Listing::default() }).await
    }

    pub async fn pin(&self, user: &User, id: &ThreadId, is_pinned: bool) -> Result<(), Refused> {
        if is_pinned && self.pinned(user).await?.iter().filter(|other| other.id != *id).count() >= MAX_PINNED {
            let message = format!("At most {MAX_PINNED} threads can be pinned. Unpin one, or put them in a project.");
            return Err(Refused::invalid("too_many_pins", message));
        }
        found(self.stores.of(id).await?.pin(user, id, is_pinned).await?)
    }

    pub async fn turn(&self, user: &User, id: &AnswerId) -> Result<Turn, Refused> {
        let turn = self.stores.of(id).await?.turn(user, id).await?.ok_or(Refused::NotFound("answer"))?;
        Ok(turn.rebased(&self.settings.server.base_path))
    }

    pub async fn get(&self, user: &User, id: &ThreadId) -> Result<Thread, Refused> {
        let thread = cpu::apart(self.stores.of(id).await?.thread(user, id)).await?;
        Ok(thread.ok_or(Refused::NotFound("thread"))?.rebased(&self.settings.server.base_path))
    }

    pub async fn shared(&self, token: &str, which: Turns<'_>) -> Result<SharedThread, Refused> {
        let thread = cpu::apart(self.stores.main.shared_thread(token, which))
            .await?
            .ok_or(Refused::NotFound("shared thread"))?;
        Ok(block_in_place(|| Readers::OF_A_LINK.shown(&thread)))
    }

    pub async fn page_as_read(&self, answer: &Answer, source: &Source) -> Result<Page, Refused> {
        let store = self.stores.of(&answer.id).await?;
        store.page(&answer.thread, &source.hash).await?.ok_or(Refused::NotFound("page"))
    }

    pub async fn rename(&self, user: &User, id: &ThreadId, title: &str) -> Result<(), Refused> {
        found(self.stores.of(id).await?.rename(user, id, &input::name(title)?).await?)
    }

    pub async fn delete(&self, user: &User, id: &ThreadId) -> Result<(), Refused> {
        let store = self.stores.of(id).await?;
        found(store.delete(user, id).await?)?;
        Ok(store.scrub().await?)
    }

    pub async fn set_shared(&self, user: &User, id: &ThreadId, is_shared: bool) -> Result<(), Refused> {
        found(if is_shared {
            self.stores.main.share(user, id).await?
        } else {
            self.stores.main.unshare(user, id).await?
        })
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
        if let Some(private) = self.stores.in_memory() {
            private.expire("", PRIVATE_FOR).await?;
            private.keep_only_latest(PRIVATE_THREADS).await?;
        }
        self.stores.main.expire(PRIVATE, PRIVATE_FOR).await?;
        self.stores.main.expire_credentials().await?;
        if let Some(age) = self.settings.server.retention {
            self.stores.main.expire("", age).await?;
        }
        self.stores.main.scrub().await
    }
}
