//! The local models, and the client for a chat model.
//! A model that cannot be had is an error at its point of use, never a reason not to start.

mod assembly;
mod cards;
mod catalog;
pub mod chat;
mod download;
mod entailer;
mod integrity;
mod memo;
mod pairs;
mod prepared;
mod reader;
mod runtime;
mod second_opinion;
mod sessions;
mod slot;
mod workers;

use std::{sync::Arc, time::Duration};

use futures::{
    StreamExt, TryStreamExt,
    future::{OptionFuture, try_join_all},
};
use tokio::sync::watch;

pub use cards::Card;
pub use entailer::Entailment;
pub use memo::Memo;
pub use reader::Span;

use self::{
    catalog::Role,
    download::ModelFolder,
    entailer::Entailer,
    reader::Reader,
    second_opinion::SecondOpinion,
    sessions::{Embedder, Reranker},
    slot::{Loader, Slot},
    workers::{Priority, Workers},
};
use crate::{
    config::{self, ModelSettings},
    text::terms,
};

/// How long a question waits for a model that is still loading or downloading.
const LOAD_PATIENCE: Duration = Duration::from_secs(15);

type Failure = Box<dyn std::error::Error + Send + Sync>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum ModelError {
    #[error("The {0} is still being downloaded or loaded. Ask again in a minute.")]
    Loading(&'static str),
    #[error(
        "The {0} is not available: {1}. Run `ibid models fetch` with a network connection, or copy its folder to IBID_MODELS_DIR."
    )]
    Unavailable(&'static str, String),
    #[error("The {0} failed: {1}. Run `ibid doctor`.")]
    Failed(&'static str, String),
    #[error("ibid was too busy for a second opinion. Ask again when it is quieter.")]
    Busy,
}

pub type Embedding = Arc<[f32]>;

/// Vectors can be compared only with others from the same embedder.
#[derive(Clone, Copy, PartialEq)]
pub enum EmbedderKind {
    English,
    Multilingual,
}

impl EmbedderKind {
    pub const ALL: [Self; 2] = [Self::English, Self::Multilingual];

    pub fn for_text(is_english: bool) -> Self {
        if is_english { Self::English } else { Self::Multilingual }
    }
}

pub struct Models {
    workers: Workers,
    loader: Arc<Loader>,
    embedder: Slot<Embedder>,
    multilingual: Slot<Embedder>,
    reranker: Slot<Reranker>,
    reader: Option<Slot<Reader>>,
    entailer: Slot<Entailer>,
    second_opinion: Option<SecondOpinion>,
    /// The number under way. Other work gives way to them.
    pub quick_answers: watch::Sender<usize>,
    pub memo: Memo,
}

impl Models {
    pub fn new(settings: &ModelSettings) -> Self {
        let threads = settings.model_threads.unwrap_or_else(|| config::cores().min(16));
        let loader = Arc::new(Loader::new(ModelFolder::new(settings.folder())));
        Self {
            workers: Workers::start(threads),
            embedder: Slot::new(&loader, Role::Embedder, &settings.embedding_model, threads),
            // Each copy of these two takes over a hundred megabytes.
            entailer: Slot::new(&loader, Role::Entailer, &settings.entailment_model, threads.div_ceil(3)),
            multilingual: Slot::new(&loader, Role::Multilingual, &settings.multilingual_model, threads.div_ceil(4)),
            reranker: Slot::new(&loader, Role::Reranker, &settings.reranking_model, threads),
            reader: Some(&settings.reader_model)
                .filter(|name| *name != "none")
                .map(|name| Slot::new(&loader, Role::Reader, name, threads.min(4))),
            second_opinion: Some(&settings.second_opinion_model)
                .filter(|name| *name != "none")
                .map(|name| SecondOpinion::new(&loader, name, threads, settings.second_opinion_timeout)),
            quick_answers: watch::Sender::new(0),
            memo: Memo::default(),
            loader,
        }
    }

    /// Loads the models that an English question needs, however long that takes.
    pub async fn load(&self) -> Result<(), ModelError> {
        let (embedder, reranker, entailer) =
            tokio::join!(self.embedder.load(), self.reranker.load(), self.entailer.load());
        embedder.and(reranker).and(entailer)
    }

    /// Only quotations need it.
    pub async fn load_reader(&self) -> Result<(), ModelError> {
        OptionFuture::from(self.reader.as_ref().map(Slot::load)).await.unwrap_or(Ok(()))
    }

    /// It is loaded only when a sentence needs it.
    pub async fn download_second_opinion(&self) -> Result<(), ModelError> {
        OptionFuture::from(self.second_opinion.as_ref().map(|second| second.slot.download())).await.unwrap_or(Ok(()))
    }

    /// Whether questions can be answered at full quality right now.
    pub fn readiness(&self) -> Result<(), ModelError> {
        self.embedder.readiness().and(self.reranker.readiness()).and(self.entailer.readiness())
    }

    /// Gets every model's files and the runtime, and gives the folder that holds them.
    pub async fn fetch_all(&self) -> Result<&std::path::Path, ModelError> {
        integrity::be_thorough();
        self.load().await?;
        self.load_reader().await?;
        self.multilingual.load().await?;
        OptionFuture::from(self.second_opinion.as_ref().map(|second| second.slot.load())).await.transpose()?;
        Ok(self.loader.downloads.path())
    }

    /// Loads each part, for `ibid doctor`.
    pub async fn examine(&self) -> Vec<(&'static str, Result<String, ModelError>)> {
        integrity::be_thorough();
        let mut findings = vec![
            (slot::RUNTIME, self.loader.runtime().await.map(|runtime| runtime.library.display().to_string())),
            self.embedder.examine().await,
            self.reranker.examine().await,
            self.entailer.examine().await,
            self.multilingual.examine().await,
        ];
        findings.extend(OptionFuture::from(self.reader.as_ref().map(Slot::examine)).await);
        findings.extend(OptionFuture::from(self.second_opinion.as_ref().map(|second| second.slot.examine())).await);
        findings
    }

    pub fn can_rerank(&self) -> bool {
        self.reranker.readiness().is_ok()
    }

    pub fn is_idle(&self) -> bool {
        self.workers.is_idle()
    }

    fn embedder_for(&self, kind: EmbedderKind) -> &Slot<Embedder> {
        match kind {
            EmbedderKind::English => &self.embedder,
            EmbedderKind::Multilingual => &self.multilingual,
        }
    }

    pub fn embedder_name(&self, kind: EmbedderKind) -> &str {
        &self.embedder_for(kind).name
    }

    /// Behind all other work, and past the cache.
    pub async fn embed_for_index(&self, kind: EmbedderKind, texts: Vec<String>) -> Result<Vec<Embedding>, ModelError> {
        let model = self.embedder_for(kind).get(Duration::MAX).await?;
        let jobs = texts
            .into_iter()
            .map(|text| model.run(&self.workers, Priority::Indexing, move |session| session.embed(&text)));
        // A few at a time, so that no long line forms for a model with few sessions.
        let jobs: Vec<_> = jobs.collect();
        futures::stream::iter(jobs).buffered(2 * self.workers.threads).try_collect().await
    }

    /// Vectors of unit length, in the order of `texts`.
    pub async fn embed(&self, kind: EmbedderKind, texts: Vec<String>) -> Result<Vec<Embedding>, ModelError> {
        self.embed_at(Priority::Ranking, kind, texts).await
    }

    /// None rather than a wait for the model's download, which it starts.
    pub async fn embed_if_at_hand(&self, kind: EmbedderKind, text: String) -> Option<Embedding> {
        let model = self.embedder_for(kind);
        if !model.is_downloaded() {
            model.start();
            return None;
        }
        self.embed(kind, vec![text]).await.ok()?.pop()
    }

    /// For English, behind the work for anyone's first word.
    pub async fn embed_for_checking(&self, texts: Vec<String>) -> Result<Vec<Embedding>, ModelError> {
        self.embed_at(Priority::Checking, EmbedderKind::English, texts).await
    }

    async fn embed_at(
        &self,
        priority: Priority,
        kind: EmbedderKind,
        texts: Vec<String>,
    ) -> Result<Vec<Embedding>, ModelError> {
        let model = self.embedder_for(kind).get(LOAD_PATIENCE).await?;
        let model = &model;
        try_join_all(texts.into_iter().map(|text| async move {
            let key = terms::hash((self.embedder_name(kind), &text));
            if let Some(known) = crate::metrics::looked_up("embeddings", self.memo.get(key)) {
                return Ok(known);
            }
            let embedding = model.run(&self.workers, priority, move |session| session.embed(&text)).await?;
            self.memo.insert(key, embedding.clone());
            Ok(embedding)
        }))
        .await
    }

    /// The scale of the embedder's cosines.
    pub async fn embedder_card(&self, kind: EmbedderKind) -> Result<Card, ModelError> {
        Ok(self.embedder_for(kind).get(LOAD_PATIENCE).await?.card)
    }

    pub async fn reranker_card(&self) -> Result<Card, ModelError> {
        Ok(self.reranker.get(LOAD_PATIENCE).await?.card)
    }

    /// How close each text is to the question in meaning, on the scale of the embedder's card.
    pub async fn closeness(
        &self,
        kind: EmbedderKind,
        question: &str,
        texts: Vec<String>,
    ) -> Result<Vec<f32>, ModelError> {
        let card = self.embedder_card(kind).await?;
        let embeddings = self.embed(kind, [vec![question.to_owned()], texts].concat()).await?;
        Ok(embeddings[1..].iter().map(|embedding| card.scaled(cosine(&embeddings[0], embedding))).collect())
    }

    /// Whether an English word is a common one, and so no misspelling.
    pub async fn is_common_word(&self, word: &str) -> Result<bool, ModelError> {
        let (model, word) = (self.embedder.get(LOAD_PATIENCE).await?, word.to_owned());
        model.run(&self.workers, Priority::Ranking, move |session| session.knows(&word)).await
    }

    /// Both must be English.
    pub async fn entail(&self, premise: &str, claim: &str) -> Result<Entailment, ModelError> {
        let judging = async {
            let (premise, claim) = (premise.to_owned(), claim.to_owned());
            let judge =
                move |session: &mut Entailer| session.judge(&premise, &claim).map_err(|error| error.to_string());
            self.entailer.get(LOAD_PATIENCE).await?.run(&self.workers, Priority::Checking, judge).await
        };
        self.remembered(terms::hash((&self.entailer.name, premise, claim)), judging).await
    }

    /// The same from the larger model. None if none is wanted.
    pub async fn second_opinion(&self, premise: &str, claim: &str) -> Result<Option<Entailment>, ModelError> {
        let Some(second) = &self.second_opinion else { return Ok(None) };
        let answers = *self.quick_answers.borrow();
        let judging = second.entail(&self.workers, answers, premise.to_owned(), claim.to_owned());
        self.remembered(terms::hash((&second.slot.name, premise, claim)), judging).await.map(Some)
    }

    async fn remembered(
        &self,
        key: u64,
        judging: impl Future<Output = Result<Entailment, ModelError>>,
    ) -> Result<Entailment, ModelError> {
        if let Some(&[entailment, contradiction]) = self.memo.get(key).as_deref() {
            return Ok(Entailment { entailment, contradiction });
        }
        judging.await.inspect(|judged| self.memo.insert(key, [judged.entailment, judged.contradiction].into()))
    }

    /// How well each text answers the question, on the scale of the reranker's card. Both must be English.
    pub async fn rerank(&self, question: &str, texts: Vec<String>) -> Result<Vec<f32>, ModelError> {
        self.rerank_at(Priority::Ranking, question, texts).await
    }

    /// The same for one pair, as a signal for the checker.
    pub async fn relevance(&self, claim: &str, premise: &str) -> Result<f32, ModelError> {
        Ok(self.rerank_at(Priority::Checking, claim, vec![premise.to_owned()]).await?[0])
    }

    async fn rerank_at(&self, priority: Priority, question: &str, texts: Vec<String>) -> Result<Vec<f32>, ModelError> {
        let model = &self.reranker.get(LOAD_PATIENCE).await?;
        try_join_all(texts.into_iter().map(|text| async move {
            let (key, question) = (terms::hash((&self.reranker.name, question, &text)), question.to_owned());
            if let Some(known) = self.memo.get(key) {
                return Ok(model.card.scaled(known[0]));
            }
            let score = model.run(&self.workers, priority, move |session| session.score(&question, &text));
            let score = score.await?;
            self.memo.insert(key, [score].into());
            Ok(model.card.scaled(score))
        }))
        .await
    }

    /// The possible answers in each passage. All must be English. Nothing, if no reader is wanted.
    pub async fn spans(&self, question: &str, passages: &[String]) -> Result<Vec<Vec<Span>>, ModelError> {
        let Some(slot) = self.reader.as_ref().filter(|_| !passages.is_empty()) else { return Ok(Vec::new()) };
        // An answer is only a little worse without it, which is better than waiting for its download.
        let model = &slot.get(if slot.is_downloaded() { LOAD_PATIENCE } else { Duration::ZERO }).await?;
        try_join_all(passages.iter().cloned().map(|passage| async move {
            let (key, question) = (terms::hash((&slot.name, question, &passage)), question.to_owned());
            if let Some(known) = self.memo.get(key) {
                return Ok(known.as_chunks().0.iter().copied().map(Span::from_numbers).collect());
            }
            let read = move |reader: &mut Reader| reader.spans(&question, &passage).map_err(|error| error.to_string());
            let spans = model.run(&self.workers, Priority::Ranking, read).await?;
            self.memo.insert(key, spans.iter().flat_map(Span::to_numbers).collect());
            Ok(spans)
        }))
        .await
    }
}

/// Puts the work's model jobs behind those of quick answers.
pub async fn as_research<T>(work: impl Future<Output = T>) -> T {
    workers::DEMOTED.scope(Priority::Research, work).await
}

pub fn cosine(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
