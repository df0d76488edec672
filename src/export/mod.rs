//! A thread as a file. Text from people, pages and models stays text in every format.

mod bibliography;
pub mod markdown;

use serde_json::{Value, json};

use crate::domain::{Thread, Turn};

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Markdown,
    Json,
    BibTex,
    Ris,
}

impl Format {
    /// Each with its extension, its name and its media type.
    pub const ALL: [(Self, &str, &str, &str); 4] = [
        (Self::Markdown, "md", "Markdown", "text/markdown; charset=utf-8"),
        (Self::Json, "json", "JSON, with the evidence", "application/json"),
        (Self::BibTex, "bib", "Sources as BibTeX", "application/x-bibtex; charset=utf-8"),
        (Self::Ris, "ris", "Sources as RIS", "application/x-research-info-systems; charset=utf-8"),
    ];

    pub fn write(self, thread: &Thread) -> String {
        match self {
            Self::Markdown => markdown::thread(thread),
            Self::Json => format!("{:#}\n", as_json(thread)),
            Self::BibTex => bibliography::bibtex(thread),
            Self::Ris => bibliography::ris(thread),
        }
    }
}

pub fn as_json(thread: &Thread) -> Value {
    let version = |turn: &Turn| json!({"asked": turn.asked, "request": turn.question, "answer": turn.answer});
    let turns = thread.versions().map(|(turn, earlier)| {
        let mut turn = version(turn);
        turn["earlier_versions"] = earlier.iter().map(version).collect();
        turn
    });
    json!({"id": thread.id, "title": thread.title, "turns": turns.collect::<Value>()})
}
