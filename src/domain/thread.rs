//! A thread: questions that stand on each other, each with an answer and sources of its own.

use jiff::Timestamp;
use serde::Serialize;

use super::{Answer, AnswerId, Collection, CollectionId, Id, Kind, Question, Status, ThreadId, links, privacy::Reach};

#[derive(Clone, Debug, Default)]
pub struct Thread {
    pub id: ThreadId,
    pub title: String,
    pub share: Option<Share>,
    pub project: Option<CollectionId>,
    pub is_pinned: bool,
    /// In a project, the name of its owner, if that is someone else.
    pub asked_by: Option<String>,
    /// In order, with a turn's versions side by side and the latest last.
    pub turns: Vec<Turn>,
}

#[derive(Clone, Debug)]
pub struct Share {
    pub token: String,
    /// Questions asked later are not shown.
    pub until: Timestamp,
    /// The thread's, at that time.
    pub title: String,
}

#[derive(Clone, Debug)]
pub struct Turn {
    /// Shared by all the versions of a turn that was edited or answered again.
    pub position: i64,
    pub asked: Timestamp,
    pub question: Question,
    pub answer: Answer,
    /// Whether the model has been asked for related questions.
    pub has_suggestions: bool,
}

#[derive(Clone, Debug, Serialize, utoipa::ToSchema)]
pub struct ThreadSummary {
    pub id: ThreadId,
    pub title: String,
    #[schema(value_type = String, format = DateTime)]
    pub updated: Timestamp,
    pub questions: usize,
    #[serde(rename = "shared")]
    pub is_shared: bool,
    #[serde(rename = "pinned")]
    pub is_pinned: bool,
    pub project: Option<CollectionId>,
    /// In a project, the name of its owner, if that is someone else.
    pub asked_by: Option<String>,
    /// In a search, where it has the words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matched: Option<Matched>,
}

#[derive(Clone, Debug, Serialize, utoipa::ToSchema)]
pub struct Matched {
    pub answer: AnswerId,
    pub text: String,
}

impl Turn {
    /// It is asked again apart from its thread, so it must need nothing from there.
    pub fn can_be_watched(&self) -> bool {
        let (answer, attachments) = (&self.answer, Collection::of_attachments(&self.answer.thread));
        let is_attached =
            |url: &str| links::document_at(url).is_some_and(|(collection, _)| *collection == *attachments);
        let names_its_page = answer.kind == Kind::Document && self.question.text.contains("://");
        (answer.kind == Kind::Question || names_its_page)
            && matches!(answer.status, Status::Answered | Status::Insufficient)
            && !answer.id.is_private()
            // Asked afresh, a rewriting would lose the guard on the documents' words in it.
            && (answer.rewritten.is_none() || answer.recalled.is_none())
            && !answer.sources.iter().any(|source| is_attached(&source.url))
    }

    /// A suggestion may be sent to a search provider, so none is made from the words of the user's documents.
    pub fn awaits_suggestions(&self) -> bool {
        let answer = &self.answer;
        !self.has_suggestions
            && answer.status == Status::Answered
            && answer.model.is_some()
            && matches!(answer.kind, Kind::Question | Kind::Document)
            && answer.reach() == Reach::Anyone
    }
}

impl Thread {
    /// Each turn's latest version, with those before it.
    pub fn versions(&self) -> impl Iterator<Item = (&Turn, &[Turn])> {
        self.turns.chunk_by(|a, b| a.position == b.position).filter_map(<[Turn]>::split_last)
    }

    /// Each turn's latest version, unless that one gave no text and an earlier one did.
    pub fn best_versions(&self) -> impl Iterator<Item = &Turn> {
        let has_text = |turn: &&Turn| !turn.answer.text.is_empty();
        self.versions().map(move |(latest, earlier)| earlier.iter().chain([latest]).rfind(has_text).unwrap_or(latest))
    }

    pub fn answers(&self) -> impl Iterator<Item = &Answer> {
        self.best_versions().map(|turn| &turn.answer)
    }
}
