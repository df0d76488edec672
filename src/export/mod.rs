//! A thread or a project as a file. Text from people, pages and models stays text in every format.

mod bibliography;
pub mod feed;
pub mod markdown;
mod marked;
mod names;
mod word;
mod xml;

use std::slice;

use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

use crate::domain::{Answer, Collection, CollectionId, Question, Source, Status, Thread, ThreadId, Turn};
use crate::text::terms;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Word,
    Markdown,
    Json,
    BibTex,
    Ris,
}

impl Format {
    /// Each with its extension, its name and its media type.
    pub const ALL: [(Self, &str, &str, &str); 5] = [
        (Self::Word, "docx", "Word", "application/vnd.openxmlformats-officedocument.wordprocessingml.document"),
        (Self::Markdown, "md", "Markdown", "text/markdown; charset=utf-8"),
        (Self::Json, "json", "JSON, with the evidence", "application/json"),
        (Self::BibTex, "bib", "Sources as BibTeX", "application/x-bibtex; charset=utf-8"),
        (Self::Ris, "ris", "Sources as RIS", "application/x-research-info-systems; charset=utf-8"),
    ];

    /// A bibliography of no sources is not worth offering.
    pub fn suits(self, thread: &Thread) -> bool {
        let may_cite = thread.turns.iter().any(|turn| turn.answer.status == Status::Running);
        matches!(self, Self::Word | Self::Markdown | Self::Json)
            || may_cite
            || bibliography::cited(slice::from_ref(thread)).next().is_some()
    }

    pub fn write(self, thread: &Thread) -> Vec<u8> {
        let text = match self {
            Self::Word => return word::document(thread),
            Self::Markdown => markdown::thread(thread),
            Self::Json => format!("{:#}\n", json!(ThreadRecord::of(thread))),
            Self::BibTex => bibliography::bibtex(slice::from_ref(thread)),
            Self::Ris => bibliography::ris(slice::from_ref(thread)),
        };
        text.into_bytes()
    }

    /// Its threads in one file, with one bibliography.
    pub fn write_project(self, project: &Collection, threads: &[Thread]) -> Vec<u8> {
        let text = match self {
            Self::Word => return word::project(&project.name, threads),
            Self::Markdown => markdown::project(&project.name, threads),
            Self::Json => format!("{:#}\n", json!(threads.iter().map(ThreadRecord::of).collect::<Vec<_>>())),
            Self::BibTex => bibliography::bibtex(threads),
            Self::Ris => bibliography::ris(threads),
        };
        text.into_bytes()
    }
}

/// Only what a document shows of it, which is a small part.
pub fn for_reading(thread: Thread) -> Thread {
    let turns = thread.best_versions().map(|turn| {
        let Answer { question, kind, error, text, sentences, sources, model, check, .. } = turn.answer.clone();
        let cited = sources.into_iter().filter(|source| turn.answer.cites(source.n));
        let sources = cited.map(|source| Source { passages: Vec::new(), ..source }).collect();
        let answer = Answer { question, kind, error, text, sentences, sources, model, check, ..Answer::default() };
        Turn { answer, question: Question::default(), ..*turn }
    });
    Thread { turns: turns.collect(), ..thread }
}

/// In a project, a thread's title stands for its first question if it is that.
fn is_titled_by(thread: &Thread, answer: &Answer) -> bool {
    thread.title == crate::text::one_line(answer.heading())
}

/// Under a thread's title in a project.
fn byline(thread: &Thread) -> Option<String> {
    let by = thread.asked_by.as_ref().map(|name| format!(" by {name}")).unwrap_or_default();
    Some(format!("Asked{by} on {}.", thread.turns.first()?.asked.strftime("%F")))
}

/// A name for a download, without its extension.
pub fn file_name(title: &str) -> String {
    let words =
        terms::words(title).map(terms::folded).filter(|word| word.bytes().all(|byte| byte.is_ascii_alphanumeric()));
    ["ibid".to_owned()].into_iter().chain(words.take(8)).collect::<Vec<_>>().join("-")
}

#[derive(Serialize, ToSchema)]
pub struct ThreadRecord {
    pub id: ThreadId,
    pub title: String,
    pub project: Option<CollectionId>,
    pub pinned: bool,
    pub turns: Vec<TurnRecord>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub share_link: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct TurnRecord {
    #[serde(flatten)]
    latest: Version,
    earlier_versions: Vec<Version>,
}

#[derive(Serialize, ToSchema)]
struct Version {
    asked: String,
    request: Question,
    answer: Answer,
}

impl ThreadRecord {
    pub fn of(thread: &Thread) -> Self {
        let version = |turn: &Turn| Version {
            asked: turn.asked.to_string(),
            request: turn.question.clone(),
            answer: turn.answer.clone(),
        };
        let turns = thread.versions().map(|(turn, earlier)| TurnRecord {
            latest: version(turn),
            earlier_versions: earlier.iter().map(version).collect(),
        });
        Self {
            id: thread.id.clone(),
            title: thread.title.clone(),
            project: thread.project.clone(),
            pinned: thread.is_pinned,
            turns: turns.collect(),
            share_link: None,
        }
    }
}
