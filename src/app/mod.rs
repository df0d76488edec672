//! Wires the pipeline to the store. Every way in, from the browser to the terminal, goes through `App`.

mod answering;
mod history;
mod input;
mod refused;
mod run;

use std::{collections::HashMap, sync::Arc};

use futures::FutureExt;
use moka::{policy::EvictionPolicy, sync::Cache};
use parking_lot::Mutex;
use tokio::sync::{OnceCell, Semaphore};

pub use answering::{Ask, Place};
pub use refused::Refused;
pub use run::Run;

use crate::{
    config::Settings,
    domain::Problem,
    pipeline::Pipeline,
    store::Store,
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
    /// For work other than answers.
    side_seats: Semaphore,
}

impl App {
    pub async fn open(settings: Settings, documents_url: Option<String>) -> Result<Arc<Self>, String> {
        let weigh = |_: &String, run: &Arc<Run>| run.bytes().try_into().unwrap_or(u32::MAX);
        Ok(Arc::new(Self {
            pipeline: Pipeline::new(&settings, documents_url)?,
            store: Store::in_folder(&settings.server.data_folder()).await.map_err(|error| error.to_string())?,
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

    /// Waits until the models are loaded and the documents indexed, and logs what could not be.
    pub async fn warm_up(&self) {
        if let Err(error) = self.pipeline.models.load().await {
            tracing::warn!(
                "{error} Without the models, passages are ranked by keywords (BM25) and sentences go unchecked."
            );
        }
        if let Some(folder) = &self.pipeline.folder
            && let Err(problem) = folder.indexed().await
        {
            tracing::warn!("{}", problem.message);
        }
    }

    /// Whether questions can be answered at full quality.
    pub fn readiness(&self) -> Result<(), Problem> {
        self.pipeline.models.readiness().map_err(|error| Problem::new("models_not_ready", error))?;
        let Some(folder) = &self.pipeline.folder else { return Ok(()) };
        folder
            .indexed()
            .now_or_never()
            .ok_or_else(|| Problem::new("documents_indexing", "Your documents are still being indexed."))?
            .map(drop)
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
        let runs: Vec<_> = self.running.lock().values().cloned().collect();
        runs.iter().for_each(|run| run.stop());
        futures::future::join_all(runs.iter().map(|run| run.finished())).await;
    }
}
