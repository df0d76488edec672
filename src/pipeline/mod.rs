//! The order of the stages: search, read, rank, write. It reports through events, and returns how the answer ended.

mod compose;
mod documents;
mod find;
mod gather;
mod library;
mod research;
mod thread;

use std::{sync::Arc, time::Duration};

use futures::future::BoxFuture;
use tokio::sync::watch;

pub use documents::{Shelf, document_url};
pub use library::Library;
pub use thread::Background;

use crate::{
    config::{ResearchSettings, Settings},
    domain::{Document, Event, Evidence, Excerpt, Mode, Notice, Problem, Progress, Question, Quote, Source, Status},
    models::{self, Models, chat::Chat},
    net::{self, DomainFilter},
    rank::{self, Ranking, Relevance},
    search::Searcher,
    text::{language::Language, quoting},
    write::{
        follow_up,
        prompt::{self, Brief},
        related,
    },
};

/// Enough to show that the nearest passages are not an answer.
const CLOSEST_TOKENS: usize = 400;
/// Long jobs wait this long for quick answers to end, and then take a turn.
const GIVING_WAY: Duration = Duration::from_secs(5);

/// Hears how an answer is going.
pub trait Listener: Sync {
    fn emit(&self, event: Event);

    /// Takes the text of a source, before the event that names it.
    fn keep(&self, document: Arc<Document>);

    /// Ends when the reader wants research to answer from what it has.
    fn hurried(&self) -> BoxFuture<'_, ()>;
}

pub struct Pipeline {
    /// For servers that the operator names.
    pub services: reqwest::Client,
    pub searcher: Searcher,
    pub library: Arc<Library>,
    pub models: Models,
    /// The default comes first.
    pub chats: Vec<Chat>,
    operator_domains: DomainFilter,
    results: usize,
    search_timeout: Duration,
    page_timeout: Duration,
    evidence_tokens: usize,
    research: ResearchSettings,
    base_path: String,
    /// The number of quick answers under way.
    quick: watch::Sender<usize>,
}

/// One question on its way through the stages.
#[derive(Clone)]
struct Asking<'a> {
    pipeline: &'a Pipeline,
    question: &'a Question,
    /// The question as it stands alone, without the addresses in it.
    words: String,
    /// Whether it points at a page or a file, and names no subject, as in "Summarise this".
    is_overview: bool,
    brief: Brief<'a>,
    chat: Option<&'a Chat>,
    shelves: &'a [Shelf],
    /// Of the model's text.
    most_bytes: usize,
    listener: &'a dyn Listener,
}

/// Everything that was read for a question, ranked.
struct Findings {
    evidence: Vec<Evidence>,
    ranking: Ranking,
}

impl Pipeline {
    pub fn new(settings: &Settings) -> Result<Self, String> {
        let services = net::service_client(&settings.fetch)?;
        let library = Arc::new(Library::new(&settings.fetch)?);
        Ok(Self {
            searcher: Searcher::new(&settings.search, services.clone())?,
            library,
            models: Models::new(&settings.models),
            chats: Chat::all(&settings.chat, &services)?,
            services,
            operator_domains: DomainFilter {
                include: settings.fetch.allow_domains.clone(),
                exclude: settings.fetch.block_domains.clone(),
            },
            results: settings.search.results,
            search_timeout: settings.search.search_timeout,
            page_timeout: settings.fetch.page_timeout,
            evidence_tokens: settings.chat.evidence_tokens,
            research: settings.research.clone(),
            base_path: settings.server.base_path.clone(),
            quick: watch::Sender::new(0),
        })
    }

    pub fn model_names(&self) -> Vec<String> {
        self.chats.iter().map(|chat| chat.model.clone()).collect()
    }

    pub fn chat_for(&self, question: &Question) -> Option<&Chat> {
        self.chats.iter().find(|chat| question.model.as_ref().is_none_or(|model| *model == chat.model))
    }

    /// For work that shares the chat model or the parsers with quick answers.
    pub async fn give_way(&self) {
        let _ = tokio::time::timeout(GIVING_WAY, self.quick.subscribe().wait_for(|count| *count == 0)).await;
    }

    pub async fn answer(
        &self,
        question: &Question,
        background: Background,
        listener: &dyn Listener,
    ) -> Result<Status, Problem> {
        let emit = |event| listener.emit(event);
        let Background { instructions, earlier, pages, shelves, is_search } = background;
        let chat = self.chat_for(question);
        let (words, named) = find::split_addresses(&question.text);
        let has_files = shelves.iter().any(|shelf| shelf.attachments().is_some());
        let stands_alone = !named.is_empty() || (has_files && follow_up::is_only_about_a_file(&words));
        let rewritten = if stands_alone { None } else { thread::rewritten(chat, &words, &earlier, &emit).await };
        rewritten.iter().for_each(|question| emit(Event::Rewritten { question: question.clone() }));
        let words = rewritten.clone().unwrap_or(words);
        // A question that is asked again may be answered in the same words, and "Tell me more" may not.
        let said = if rewritten.is_some() { follow_up::said(&earlier) } else { String::new() };
        let brief = Brief {
            question: &question.text,
            rewritten: rewritten.as_deref(),
            earlier: &earlier,
            said: &said,
            language: Language::of(&words),
            length: question.length,
            instructions: &instructions,
        };
        let asking = Asking {
            pipeline: self,
            question,
            is_overview: (has_files || !named.is_empty()) && follow_up::keywords(&words).is_empty(),
            words,
            brief,
            chat,
            shelves: &shelves,
            most_bytes: usize::MAX,
            listener,
        };
        if question.mode == Mode::Research {
            return models::as_research(asking.research(&named, pages)).await;
        }
        self.quick.send_modify(|count| *count += 1);
        scopeguard::defer! { self.quick.send_modify(|count| *count -= 1); }
        emit(Event::Progress(Progress::Searching));
        let leads = asking.find(&named, pages).await?;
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
        if is_search {
            asking.present(&findings, rank::ROOMY_TOKENS);
            return Ok(Status::Answered);
        }
        // A model can judge a weak match for itself. What the person named or attached is relevant by their word.
        let least = if chat.is_some() { Relevance::Weak } else { Relevance::Fair };
        if findings.ranking.relevance < least && (!asking.is_pointed(&named) || findings.ranking.passages.is_empty()) {
            asking.present(&findings, CLOSEST_TOKENS);
            return Ok(asking.decline(
                "not_in_sources",
                "Nothing that was read answers this. Try other words, or look at the closest passages.",
            ));
        }
        let status = asking.compose(&findings).await;
        emit(Event::Related { questions: related::from_headings(&asking.words, &findings.evidence) });
        Ok(status)
    }
}

impl Asking<'_> {
    fn emit(&self, event: Event) {
        self.listener.emit(event);
    }

    /// What passages are matched with. With nothing, they stand in their sources' order.
    fn subject(&self) -> &str {
        if self.is_overview { "" } else { &self.words }
    }

    /// Chooses what fits the budget, and numbers its sources from 1.
    fn present(&self, findings: &Findings, budget: usize) -> Vec<Evidence> {
        let chosen = rank::pack(&findings.ranking, &findings.evidence, &self.words, budget, prompt::label_tokens);
        chosen.iter().for_each(|evidence| self.listener.keep(evidence.document.clone()));
        self.emit(Event::Sources {
            sources: chosen.iter().zip(1..).map(|(evidence, n)| source(evidence, n)).collect(),
        });
        chosen
    }

    fn notice(&self, code: &str, message: impl ToString) {
        self.emit(Event::Notice(Notice::new(code, message)));
    }

    fn decline(&self, code: &str, message: &str) -> Status {
        self.notice(code, message);
        self.emit(Event::Text { sentence: 0, text: prompt::DECLINE.to_owned(), cite: None });
        Status::Insufficient
    }
}

fn source(evidence: &Evidence, n: usize) -> Source {
    let passage = |excerpt: &Excerpt| Quote {
        score: Some((f64::from(excerpt.score) * 100.0).round() / 100.0),
        ..quoting::quote(evidence, n, excerpt.units.clone())
    };
    Source {
        n,
        url: evidence.url.clone(),
        title: evidence.metadata.title.clone(),
        site: evidence.metadata.site.clone().unwrap_or_default(),
        author: evidence.metadata.author.clone(),
        published: evidence.metadata.published.map(|date| date.to_string()),
        reference: evidence.metadata.reference.clone(),
        origin: evidence.origin,
        fetched: format!("{:.0}", evidence.fetched),
        hash: evidence.document.page.hash(),
        passages: evidence.excerpts.iter().map(passage).collect(),
        copies: evidence.copies.clone(),
    }
}
