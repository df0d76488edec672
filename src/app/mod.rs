//! Wires the pipeline to the store. Every way in, from the browser to the terminal, goes through `App`.

mod accounts;
mod answering;
mod collections;
mod history;
mod indexing;
mod input;
mod limits;
mod personal;
mod refused;
mod run;
mod uploads;

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use moka::{policy::EvictionPolicy, sync::Cache};
use parking_lot::Mutex;
use tokio::sync::{Notify, OnceCell, Semaphore};
use tokio_util::sync::CancellationToken;

pub use accounts::Vouched;
pub use answering::{Ask, Place};
pub use collections::NewCollection;
pub use refused::Refused;
pub use run::Run;
pub use uploads::{Upload, Uploaded};

use crate::{
    config::Settings,
    domain::{Collection, Document, Problem, User},
    pipeline::Pipeline,
    store::Store,
    verify::{self, Check},
};

const FINISHED_BYTES: u64 = 8 << 20;
const WEB_ANSWERS: u64 = 10_000;

pub struct App {
    pub settings: Settings,
    pub pipeline: Pipeline,
    pub store: Store,
    private: OnceCell<Store>,
    running: Mutex<HashMap<String, Arc<Run>>>,
    /// The latest answers' events, for a client that resumes just after the end.
    finished: Cache<String, Arc<Run>>,
    /// Hashes of the latest answers that drew on no document, for clients that send them back as the thread.
    web_answers: Cache<u64, ()>,
    seats: Arc<Semaphore>,
    research_seats: Arc<Semaphore>,
    /// For work other than answers.
    side_seats: Semaphore,
    archive_seats: Semaphore,
    /// Ends the answers that a shutdown could wait for no longer.
    abandoning: CancellationToken,
    /// The collection that `IBID_DOCS` names.
    docs: Option<Collection>,
    has_read_folders: AtomicBool,
    has_been_ready: AtomicBool,
    has_pending: Notify,
    /// Ends the stamp of a file that this process failed to read.
    failure_mark: String,
}

impl App {
    pub async fn open(settings: Settings) -> Result<Arc<Self>, String> {
        let weigh = |_: &String, run: &Arc<Run>| run.bytes().try_into().unwrap_or(u32::MAX);
        let (pipeline, docs) =
            (Pipeline::new(&settings)?, settings.search.docs.as_deref().map(indexing::from_setting).transpose()?);
        let store = Store::open(&settings.server).await.map_err(|error| error.to_string())?;
        if let Some(docs) = &docs {
            let adding = async { store.add_collection(docs).await.and(store.give_unowned_to_first_admin().await) };
            adding.await.map_err(|error| error.to_string())?;
        }
        Ok(Arc::new(Self {
            pipeline,
            store,
            docs,
            has_read_folders: AtomicBool::new(false),
            has_been_ready: AtomicBool::new(false),
            has_pending: Notify::new(),
            failure_mark: crate::store::new_id(),
            research_seats: Arc::new(Semaphore::new(settings.research.max_research)),
            archive_seats: Semaphore::new(2),
            abandoning: CancellationToken::new(),
            private: OnceCell::new(),
            seats: Arc::new(Semaphore::new(settings.server.max_answers)),
            side_seats: Semaphore::new(settings.server.max_answers),
            settings,
            running: Mutex::default(),
            web_answers: Cache::builder().max_capacity(WEB_ANSWERS).eviction_policy(EvictionPolicy::lru()).build(),
            finished: Cache::builder()
                .max_capacity(FINISHED_BYTES)
                .weigher(weigh)
                .eviction_policy(EvictionPolicy::lru())
                .build(),
        }))
    }

    /// Waits until the models are loaded, and logs what could not be.
    pub async fn warm_up(&self) {
        if let Err(error) = self.pipeline.models.load().await {
            tracing::warn!(
                "{error} Without the models, passages are ranked by keywords (BM25) and sentences go unchecked."
            );
        } else if !self.pipeline.chats.is_empty() {
            if let Err(error) = self.pipeline.models.download_second_opinion().await {
                tracing::warn!("{error} Without it, more sentences go unchecked.");
            }
        } else if let Err(error) = self.pipeline.models.load_reader().await {
            tracing::warn!("{error} Without it, quotations are chosen less well.");
        }
    }

    /// Whether questions can be answered at full quality.
    pub async fn readiness(&self) -> Result<(), Problem> {
        self.pipeline.models.readiness().map_err(|error| Problem::new("models_not_ready", error))?;
        self.operator()
            .await
            .map_err(|_| Problem::new("store_failed", "The database does not answer. Run `ibid doctor`."))?;
        let Some(docs) = &self.docs else { return Ok(()) };
        // Later changes are indexed while questions go on being answered.
        if !self.has_been_ready.load(Ordering::Relaxed) {
            let has_read = self.has_read_folders.load(Ordering::Relaxed);
            if !has_read
                || self.store.pending_in(&[&docs.id]).await.map_err(|error| Refused::from(error).problem())? > 0
            {
                return Err(Problem::new("documents_indexing", "Your documents are still being indexed."));
            }
            self.has_been_ready.store(true, Ordering::Relaxed);
        }
        Ok(())
    }

    pub async fn check(&self, user: &User, claim: &str, sources: Vec<String>) -> Result<Check, Refused> {
        let limit = self.settings.server.max_question_chars;
        if claim.trim().is_empty() || claim.chars().nth(limit).is_some() {
            let message = format!("The claim must have from 1 to {limit} characters. Send one sentence.");
            return Err(Refused::invalid("invalid_claim", message));
        }
        self.pace_small_job(user).await?;
        let _seat = self.side_seats.try_acquire().map_err(|_| Refused::Busy)?;
        Ok(verify::check(&self.pipeline.models, claim, sources).await?)
    }

    /// For an agent: a web page, or one of the user's documents by the address that an answer gives it.
    pub async fn read(&self, user: &User, address: &str) -> Result<Arc<Document>, Refused> {
        self.pace_small_job(user).await?;
        let _seat = self.side_seats.try_acquire().map_err(|_| Refused::Busy)?;
        let address = address.trim().split('#').next().unwrap_or_default();
        let own = address.strip_prefix(&format!("{}/documents/", self.settings.server.base_path));
        if let Some((collection, path)) = own.and_then(|rest| rest.split_once('/')) {
            if self.collection(user, collection).await?.local_only {
                return Err(Refused::Forbidden(
                    "This collection is barred from hosted models, and so from agents. Open the document in ibid.",
                ));
            }
            return self
                .document(user, collection, &percent_encoding::percent_decode_str(path).decode_utf8_lossy())
                .await;
        }
        let url = address
            .parse()
            .map_err(|_| Refused::invalid("invalid_request", "Give an address that starts with https://."))?;
        let unreadable =
            |error| Refused::invalid("page_unreadable", format!("The page could not be read: {error}. Try another."));
        Ok(self.pipeline.library.read(&url).await.map_err(unreadable)?.document)
    }

    /// Takes no more questions, and waits until every answer has ended and been saved.
    pub async fn drain(&self) {
        self.seats.close();
        self.research_seats.close();
        let all = self.settings.server.max_answers + self.settings.research.max_research;
        // A question has its seat a moment before it is listed, and is listed a moment after it has left it.
        while self.seats.available_permits() + self.research_seats.available_permits() < all
            || !self.running.lock().is_empty()
        {
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
    }

    /// Ends every answer as interrupted.
    pub fn abandon(&self) {
        self.abandoning.cancel();
    }
}
