//! The order of the stages: search, read, rank, write. It reports through events, and returns how the answer ended.

mod compose;
mod documents;
mod find;
mod gather;
mod judging;
mod library;
mod parts;
mod quote;
mod repair;
mod research;
mod thread;

use std::{sync::Arc, time::Duration};

use futures::future::BoxFuture;
use tokio::sync::watch;

pub use documents::{Shelf, document_url};
pub use library::Library;
pub use repair::Repair;
pub use thread::Background;

use crate::{
    config::{Judging, ResearchSettings, Settings},
    domain::{Document, Event, Evidence, Excerpt, Mode, Notice, Problem, Progress, Question, Quote, Source, Status},
    fitted::Judge,
    models::{self, Models, chat::Chat},
    net::{self, DomainFilter},
    rank::{self, RankedPart, Ranker, Ranking, Relevance},
    search::Searcher,
    text::{self, language::Language, quoting},
    write::{
        declining, follow_up,
        prompt::{self, Brief},
        related,
    },
};

/// Enough to show that the nearest pages do not answer.
const CLOSEST_PAGES: usize = 3;
/// For a program that asked for passages and no answer.
const SEARCH_TOKENS: usize = 8000;
/// Long jobs wait this long for quick answers to end, and then take a turn.
const GIVING_WAY: Duration = Duration::from_secs(5);

/// Hears how an answer is going.
pub trait Listener: Sync {
    fn emit(&self, event: Event);

    /// Takes the text of a source, before the event that names it.
    fn keep(&self, document: Arc<Document>);

    /// Whether an optional call to the chat model fits the budget, from which it is then taken.
    fn can_spare(&self, _tokens: usize) -> bool {
        true
    }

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
    evidence_tokens: Option<usize>,
    judging: Judging,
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
    /// Empty for a question of one part.
    parts: Vec<RankedPart>,
}

impl Findings {
    fn relevance(&self) -> Relevance {
        // Where each part has its own page, no passage answers the whole.
        let weakest = self.parts.iter().map(|part| part.ranking.relevance).min();
        self.ranking.relevance.max(weakest.unwrap_or(Relevance::OffTopic))
    }

    /// The best passage of each of the nearest pages.
    fn closest(&self) -> Vec<Evidence> {
        let mut sources = self.packed(SEARCH_TOKENS);
        sources.truncate(CLOSEST_PAGES);
        sources.iter_mut().for_each(|source| source.excerpts.truncate(1));
        sources
    }

    /// What fits the budget, with room for each part.
    fn packed(&self, budget: usize) -> Vec<Evidence> {
        rank::pack(
            &self.ranking,
            &self.parts,
            &self.evidence,
            Judge::default().thresholds(),
            budget,
            prompt::label_tokens,
        )
    }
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
            judging: settings.chat.llm_judge,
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
        let Background { instructions, earlier, pages, shelves, is_search, repair } = background;
        let chat = self.chat_for(question);
        if let Some(repair) = repair {
            return self.repair(repair, chat, listener).await;
        }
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
            return Ok(asking.decline(
                prompt::DECLINE.to_owned(),
                "no_results",
                "The search found nothing. Try other words, or fewer filters.",
            ));
        }
        let findings = asking.gather(leads).await?;
        let findings = if is_search { findings } else { asking.cover_each_part(findings, &named).await };
        if let Some(respelt) = &findings.ranking.respelt {
            asking.notice("respelt", format!("The question was read as: {}", text::shortened(respelt, 400)));
        }
        if let Some(error) = &findings.ranking.degraded {
            emit(Event::Notice(Notice::new(
                "ranking_degraded",
                format!("Passages were ranked by keywords (BM25) where a model was missing. {error}"),
            )));
        }
        if is_search {
            asking.present(&findings.packed(SEARCH_TOKENS));
            return Ok(Status::Answered);
        }
        // A model can judge a weak match for itself. What the person named or attached is relevant by their word.
        let is_pointed = asking.is_pointed(&named) && !findings.ranking.passages.is_empty();
        if findings.relevance() == Relevance::OffTopic && !is_pointed {
            return Ok(asking.decline_with_the_closest(prompt::DECLINE, &findings));
        }
        let status = asking.compose(&findings, is_pointed).await;
        if status == Status::Answered {
            let questions = related::on_pages(&self.models, &asking.words, &findings.packed(SEARCH_TOKENS)).await;
            emit(Event::Related { questions });
        }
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

    fn ranker(&self) -> Ranker<'_> {
        let judge = Judge::default();
        let effort = if self.chat.is_some() { judge.efforts().chat_model } else { judge.efforts().quoting };
        Ranker { models: &self.pipeline.models, judge, language: self.brief.language, effort }
    }

    /// Numbers the sources from 1.
    fn present(&self, sources: &[Evidence]) {
        sources.iter().for_each(|evidence| self.listener.keep(evidence.document.clone()));
        self.emit(Event::Sources {
            sources: sources.iter().zip(1..).map(|(evidence, n)| source(evidence, n)).collect(),
        });
    }

    fn notice(&self, code: &str, message: impl ToString) {
        self.emit(Event::Notice(Notice::new(code, message)));
    }

    fn decline(&self, text: String, code: &str, advice: &str) -> Status {
        self.notice(code, advice);
        self.emit(Event::Text { sentence: 0, text, cite: None });
        Status::Insufficient
    }

    fn decline_with_the_closest(&self, opening: &str, findings: &Findings) -> Status {
        self.present(&findings.closest());
        let text = declining::with_what_is_missing(opening, &findings.ranking.missing);
        self.decline(text, "not_in_sources", "Try other words, or look at the closest pages.")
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
