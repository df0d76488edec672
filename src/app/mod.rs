//! The services. Every way in, from the browser to the terminal, goes through them, and only they reach the store.

mod accounts;
mod answers;
mod archive;
pub mod backups;
mod collections;
mod indexer;
mod input;
mod personal_data;
mod preferences;
mod projects;
mod quotas;
mod rechecks;
mod refused;
mod setup;
mod sharing;
mod stores;
mod threads;
mod tools;
mod watches;

use std::{sync::Arc, time::Duration};

pub use accounts::{Person, Vouched};
pub use answers::{Ask, Place, Run};
pub use collections::{Changes, Upload, Uploaded, Version};
pub use projects::Export;
pub use refused::Refused;
pub use setup::{Download, DownloadState, Editor, Entered, Found, Trial};
pub use sharing::Readers;

use self::{
    accounts::Accounts, answers::Answers, collections::Collections, indexer::Indexer, personal_data::PersonalData,
    preferences::Preferences, projects::Projects, quotas::Quotas, rechecks::Rechecks, setup::Setup, stores::Stores,
    threads::Threads, tools::Tools, watches::Watches,
};
pub use crate::store::{Among, Interruption, Listing, StoreError, Turns, new_id, title_for};
use crate::{
    config::Settings,
    domain::Problem,
    pipeline::Pipeline,
    store::{Database, Store},
};

/// A chat server that has not told its window by then is asked again after its first reply.
const WINDOW_PATIENCE: Duration = Duration::from_secs(2);

pub struct App {
    pub settings: Arc<Settings>,
    pub pipeline: Arc<Pipeline>,
    pub accounts: Arc<Accounts>,
    pub answers: Arc<Answers>,
    pub collections: Arc<Collections>,
    pub indexer: Arc<Indexer>,
    pub personal_data: PersonalData,
    pub preferences: Arc<Preferences>,
    pub projects: Projects,
    pub rechecks: Arc<Rechecks>,
    pub setup: Arc<Setup>,
    pub threads: Arc<Threads>,
    pub tools: Tools,
    pub watches: Watches,
    stores: Arc<Stores>,
}

/// What every service is made from.
#[derive(Clone)]
struct Parts {
    settings: Arc<Settings>,
    pipeline: Arc<Pipeline>,
    stores: Arc<Stores>,
    quotas: Arc<Quotas>,
}

impl App {
    pub async fn open(settings: Settings) -> Result<Arc<Self>, String> {
        let (pipeline, settings) = (Arc::new(Pipeline::new(&settings)?), Arc::new(settings));
        let docs = settings.search.docs.as_deref().map(indexer::from_setting).transpose()?;
        let store = Store::open(&settings.server).await.map_err(|error| error.to_string())?;
        if let Some(docs) = &docs {
            let adding = async { store.add_collection(docs).await.and(store.give_unowned_to_first_admin().await) };
            adding.await.map_err(|error| error.to_string())?;
        }
        let (accounts, stores) =
            (Arc::new(Accounts::new(store.clone(), settings.clone())), Arc::new(Stores::new(store)));
        let parts =
            Parts { quotas: Arc::new(Quotas::new(settings.clone(), stores.main.clone())), settings, pipeline, stores };
        let setup = Arc::new(Setup::new(&parts));
        setup.refresh().await.map_err(|error| error.to_string())?;
        let (indexer, threads) = (Arc::new(Indexer::new(&parts, docs)), Arc::new(Threads::new(&parts)));
        let collections = Arc::new(Collections::new(&parts, &accounts, &indexer));
        let preferences = Arc::new(Preferences::new(&parts));
        let answers = Arc::new(Answers::new(&parts, &threads, &collections, &preferences));
        let rechecks = Arc::new(Rechecks::new(&parts, &threads, &collections, &indexer));
        Ok(Arc::new(Self {
            watches: Watches::new(&parts, &accounts, &answers, &collections, &threads, &rechecks),
            personal_data: PersonalData::new(&parts, &collections),
            projects: Projects::new(&parts, &collections),
            tools: Tools::new(&parts, &collections),
            settings: parts.settings,
            pipeline: parts.pipeline,
            stores: parts.stores,
            accounts,
            answers,
            collections,
            indexer,
            preferences,
            rechecks,
            setup,
            threads,
        }))
    }

    /// Waits until the models are loaded, and logs what could not be.
    pub async fn warm_up(&self) {
        let providers = self.pipeline.providers();
        let _ = tokio::join!(tokio::time::timeout(WINDOW_PATIENCE, providers.learn_windows()), self.load_models());
    }

    /// Writing and quoting need different models, so this is done again when the providers change. It never returns.
    async fn stay_warm(&self) {
        let mut changes = self.pipeline.provider_changes();
        self.warm_up().await;
        while changes.changed().await.is_ok() {
            self.warm_up().await;
        }
    }

    async fn load_models(&self) {
        if let Err(error) = self.pipeline.models.load().await {
            tracing::warn!(
                "{error} Without the models, passages are ranked by keywords (BM25) and sentences go unchecked."
            );
        } else if !self.pipeline.providers().chats.is_empty() {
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
        let failed = |_| Problem::new("store_failed", "The database does not answer. Run `ibid doctor`.");
        self.accounts.operator().await.map_err(failed)?;
        if !self.indexer.has_caught_up().await.map_err(|error| Refused::from(error).problem())? {
            return Err(Problem::new("documents_indexing", "Your documents are still being indexed."));
        }
        Ok(())
    }

    /// A full disk can still be read, so only a write shows it.
    pub async fn try_storing(&self) -> Result<(), Refused> {
        Ok(self.stores.main.tally("trial writes", usize::MAX, Duration::from_secs(60)).await.map(drop)?)
    }

    /// Then other replicas may be using the database.
    pub fn is_on_postgres(&self) -> bool {
        self.stores.main.database == Database::Postgres
    }

    /// For a server that starts. Other replicas may be writing answers, or have other settings.
    pub async fn clear_leftovers(&self) -> Result<(), Refused> {
        if !self.is_on_postgres() {
            self.stores.main.abandon_open_answers().await?;
            self.stores.main.abandon_claims().await?;
            self.indexer.drop_unused_folders().await?;
        }
        Ok(())
    }

    /// Loads the models, follows the setup, expires threads and indexes documents. It never returns.
    pub async fn work_in_the_background(self: Arc<Self>) {
        tokio::join!(self.stay_warm(), self.setup.keep_current(), self.threads.sweep(), self.indexer.keep_indexing());
    }

    pub async fn close(&self) {
        self.stores.main.close().await;
    }
}
