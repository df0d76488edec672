//! The order of the stages: search, read, rank, write. It reports through events, and returns how the answer ended.

mod compose;
mod find;
mod folder;
mod gather;
mod library;

use std::{sync::Arc, time::Duration};

pub use folder::Folder;
pub use library::Library;

use crate::{
    config::Settings,
    domain::{Event, Evidence, Notice, Problem, Progress, Question, Source, Status},
    models::{Models, chat::Chat},
    net::{self, DomainFilter},
    rank::{self, Ranking, Relevance},
    search::Searcher,
    text::{language::Language, quoting},
    write::prompt,
};

/// Enough to show that the nearest passages are not an answer.
const CLOSEST_TOKENS: usize = 400;

pub struct Pipeline {
    pub searcher: Searcher,
    pub library: Arc<Library>,
    pub folder: Option<Folder>,
    pub models: Models,
    pub chat: Option<Chat>,
    operator_domains: DomainFilter,
    results: usize,
    search_timeout: Duration,
    page_timeout: Duration,
    evidence_tokens: usize,
}

/// One question on its way through the stages.
struct Asking<'a> {
    pipeline: &'a Pipeline,
    question: &'a Question,
    /// The question without the addresses in it.
    words: String,
    language: Language,
    emit: &'a (dyn Fn(Event) + Sync),
}

/// Everything that was read for a question, ranked.
struct Findings {
    evidence: Vec<Evidence>,
    ranking: Ranking,
}

impl Pipeline {
    /// `documents_url` is what a document's path is appended to in a citation. With none, it is the folder's own.
    pub fn new(settings: &Settings, documents_url: Option<String>) -> Result<Self, String> {
        let services = net::service_client(&settings.fetch)?;
        let library = Arc::new(Library::new(&settings.fetch)?);
        Ok(Self {
            searcher: Searcher::new(&settings.search, services.clone())?,
            folder: settings
                .search
                .docs
                .as_deref()
                .map(|path| Folder::open(path, documents_url, library.clone()))
                .transpose()?,
            library,
            models: Models::new(&settings.models),
            chat: Chat::new(&settings.chat, services)?,
            operator_domains: DomainFilter {
                include: settings.fetch.allow_domains.clone(),
                exclude: settings.fetch.block_domains.clone(),
            },
            results: settings.search.results,
            search_timeout: settings.search.search_timeout,
            page_timeout: settings.fetch.page_timeout,
            evidence_tokens: settings.chat.evidence_tokens,
        })
    }

    pub async fn answer(&self, question: &Question, emit: &(dyn Fn(Event) + Sync)) -> Result<Status, Problem> {
        let (words, named) = find::split_addresses(&question.text);
        let asking = Asking { pipeline: self, question, language: Language::of(&words), words, emit };
        emit(Event::Progress(Progress::Searching));
        let leads = asking.find(&named).await?;
        if leads.is_empty() {
            return Ok(asking.decline("no_results", "The search found nothing. Try other words, or fewer filters."));
        }
        let findings = asking.gather(leads).await?;
        if let Some(error) = &findings.ranking.degraded {
            emit(Event::Notice(Notice::new(
                "ranking_degraded",
                format!("Passages were ranked by keywords (BM25) where a model was missing. {error}"),
            )));
        }
        // A model can judge a weak match for itself. A page that the person named is relevant by their word.
        let least = if self.chat.is_some() { Relevance::Weak } else { Relevance::Fair };
        if findings.ranking.relevance < least && (named.is_empty() || findings.ranking.passages.is_empty()) {
            asking.present(&findings, CLOSEST_TOKENS);
            return Ok(asking.decline(
                "not_in_sources",
                "Nothing that was read answers this. Try other words, or look at the closest passages.",
            ));
        }
        Ok(asking.compose(&findings).await)
    }
}

impl Asking<'_> {
    /// Chooses what fits the budget, and numbers its sources from 1.
    fn present(&self, findings: &Findings, budget: usize) -> Vec<Evidence> {
        let chosen = rank::pack(&findings.ranking, &findings.evidence, &self.words, budget, prompt::label_tokens);
        let sources = chosen.iter().zip(1..).map(|(evidence, n)| Source {
            n,
            url: evidence.url.clone(),
            title: evidence.metadata.title.clone(),
            site: evidence.metadata.site.clone().unwrap_or_default(),
            author: evidence.metadata.author.clone(),
            published: evidence.metadata.published.map(|date| date.to_string()),
            origin: evidence.origin,
            passages: evidence
                .excerpts
                .iter()
                .map(|excerpt| quoting::quote(evidence, n, excerpt.units.clone()))
                .collect(),
            copies: evidence.copies.clone(),
        });
        (self.emit)(Event::Sources { sources: sources.collect() });
        chosen
    }

    fn notice(&self, code: &str, message: impl ToString) {
        (self.emit)(Event::Notice(Notice::new(code, message)));
    }

    fn decline(&self, code: &str, message: &str) -> Status {
        self.notice(code, message);
        (self.emit)(Event::Text { sentence: 0, text: prompt::DECLINE.to_owned(), cite: None });
        Status::Insufficient
    }
}
