//! Wires the pipeline to the store. Every way in, from the browser to the terminal, goes through `App`.

mod answering;
mod collections;
mod history;
mod indexing;
mod input;
mod refused;
mod run;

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

pub use answering::{Ask, Place};
pub use collections::{NewCollection, Upload, Uploaded};
pub use refused::Refused;
pub use run::Run;

use crate::{
    config::Settings,
    domain::{Collection, Problem},
    pipeline::Pipeline,
    store::{Store, Wish},
    verify::{self, Check},
};

const FINISHED_BYTES: u64 = 8 << 20;

pub struct App {
    pub settings: Settings,
    pub pipeline: Pipeline,
    pub store: Store,
    private: OnceCell<Store>,
    running: Mutex<HashMap<String, Arc<Run>>>,
    /// The latest answers' events, for a client that resumes just after the end.
    finished: Cache<String, Arc<Run>>,
    seats: Arc<Semaphore>,
    research_seats: Arc<Semaphore>,
    /// For work other than answers.
    side_seats: Semaphore,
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
        let store = Store::in_folder(&settings.server.data_folder()).await.map_err(|error| error.to_string())?;
        if let Some(docs) = &docs {
            store.add_collection(docs).await.map_err(|error| error.to_string())?;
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
            private: OnceCell::new(),
            seats: Arc::new(Semaphore::new(settings.server.max_answers)),
            side_seats: Semaphore::new(settings.server.max_answers),
            settings,
            running: Mutex::default(),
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
        }
    }

    /// Whether questions can be answered at full quality.
    pub async fn readiness(&self) -> Result<(), Problem> {
        self.pipeline.models.readiness().map_err(|error| Problem::new("models_not_ready", error))?;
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

    pub async fn check(&self, claim: &str, sources: Vec<String>) -> Result<Check, Refused> {
        let limit = self.settings.server.max_question_chars;
        if claim.trim().is_empty() || claim.chars().nth(limit).is_some() {
            let message = format!("The claim must have from 1 to {limit} characters. Send one sentence.");
            return Err(Refused::invalid("invalid_claim", message));
        }
        let _seat = self.side_seats.try_acquire().map_err(|_| Refused::Busy)?;
        Ok(verify::check(&self.pipeline.models, claim, sources).await?)
    }

    /// Stops every answer, and waits until each has been saved.
    pub async fn stop_all(&self) {
        self.seats.close();
        self.research_seats.close();
        let runs: Vec<_> = self.running.lock().values().cloned().collect();
        runs.iter().for_each(|run| run.grant(Wish::Stop));
        futures::future::join_all(runs.iter().map(|run| run.finished())).await;
    }
}
