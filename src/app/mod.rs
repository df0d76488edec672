//! Admits questions, and runs each answer apart from the connection that asked for it.

mod run;

use std::{collections::HashMap, panic::AssertUnwindSafe, sync::Arc, time::Duration};

use futures::FutureExt;
use moka::{policy::EvictionPolicy, sync::Cache};
use parking_lot::Mutex;

pub use run::Run;

use crate::{
    config::{self, Settings},
    domain::{Event, Problem, Question, Status},
    models::ModelError,
    pipeline::Pipeline,
    verify::{self, Check},
};

const FINISHED_BYTES: u64 = 32 << 20;
const MAX_DOMAINS: usize = 300;
/// Ends a model that drips tokens for ever, each just in time.
const LONGEST_ANSWER: Duration = Duration::from_secs(30 * 60);

#[derive(Debug, thiserror::Error)]
pub enum Refused {
    #[error("The question is empty. Type a question.")]
    Empty,
    #[error("The question is too long. Shorten it to {0} characters.")]
    TooLong(usize),
    #[error("{0}")]
    Domains(String),
    #[error("ibid is answering as many questions as it can. Ask again in a few seconds.")]
    Busy,
    #[error("The claim must have from 1 to {0} characters. Send one sentence.")]
    Claim(usize),
    #[error(transparent)]
    Model(#[from] ModelError),
}

pub struct App {
    pub settings: Settings,
    pub pipeline: Pipeline,
    running: Mutex<HashMap<String, Arc<Run>>>,
    finished: Cache<String, Arc<Run>>,
    check_seats: tokio::sync::Semaphore,
}

impl App {
    pub fn new(settings: Settings, documents_url: Option<String>) -> Result<Arc<Self>, String> {
        let weigh = |_: &String, run: &Arc<Run>| run.bytes().try_into().unwrap_or(u32::MAX);
        Ok(Arc::new(Self {
            pipeline: Pipeline::new(&settings, documents_url)?,
            check_seats: tokio::sync::Semaphore::new(settings.server.max_answers),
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

    pub fn ask(self: &Arc<Self>, question: Question) -> Result<Arc<Run>, Refused> {
        let run = Arc::new(Run::new(self.checked(question)?));
        let mut running = self.running.lock();
        if running.len() >= self.settings.server.max_answers {
            return Err(Refused::Busy);
        }
        running.insert(run.id.clone(), run.clone());
        tokio::spawn(self.clone().answer(run.clone()));
        Ok(run)
    }

    pub async fn check(&self, claim: &str, sources: Vec<String>) -> Result<Check, Refused> {
        let limit = self.settings.server.max_question_chars;
        if claim.trim().is_empty() || claim.chars().nth(limit).is_some() {
            return Err(Refused::Claim(limit));
        }
        let _seat = self.check_seats.try_acquire().map_err(|_| Refused::Busy)?;
        Ok(verify::check(&self.pipeline.models, claim, sources).await?)
    }

    pub fn find(&self, id: &str) -> Option<Arc<Run>> {
        let running = self.running.lock().get(id).cloned();
        running.or_else(|| self.finished.get(id))
    }

    pub fn stop_all(&self) {
        self.running.lock().values().for_each(|run| run.stop());
    }

    pub fn checked(&self, mut question: Question) -> Result<Question, Refused> {
        let limit = self.settings.server.max_question_chars;
        if question.text.chars().nth(limit).is_some() {
            return Err(Refused::TooLong(limit));
        }
        let is_typed =
            |c: &char| (!c.is_control() || c.is_whitespace()) && !matches!(c, '\r' | '\u{feff}' | '\u{200b}');
        question.text = question.text.chars().filter(is_typed).collect::<String>().trim().to_owned();
        if question.text.is_empty() {
            return Err(Refused::Empty);
        }
        for domains in [&mut question.include_domains, &mut question.exclude_domains] {
            if domains.len() > MAX_DOMAINS {
                return Err(Refused::Domains(format!("A list of domains may have at most {MAX_DOMAINS}. Shorten it.")));
            }
            for domain in domains {
                *domain = config::domain(domain).map_err(|hint| {
                    Refused::Domains(format!("{:?} is not a domain: {hint}.", crate::text::shortened(domain, 80)))
                })?;
            }
        }
        Ok(question)
    }

    async fn answer(self: Arc<Self>, run: Arc<Run>) {
        let emit = |event: Event| run.push(event);
        let answering = AssertUnwindSafe(self.pipeline.answer(&run.question, &emit)).catch_unwind();
        let ending = tokio::select! {
            ending = answering => ending.unwrap_or_else(|_| Err(Problem::new("internal", "ibid failed on this question. Ask again, and report the error in its log."))),
            () = run.stopped() => Ok(Status::Cancelled),
            () = tokio::time::sleep(LONGEST_ANSWER) => Err(Problem::new("too_slow", "The answer took over 30 minutes. Use a faster model.")),
        };
        // The seat is free before the client hears of the end, so that its next question is admitted.
        self.finished.insert(run.id.clone(), run.clone());
        self.running.lock().remove(&run.id);
        run.end(ending);
    }
}
