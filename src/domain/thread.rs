//! A thread: questions that stand on each other, each with an answer and sources of its own.

use jiff::Timestamp;
use serde::Serialize;

use super::{Answer, Question, Search, Status, Within};

#[derive(Clone, Debug)]
pub struct Thread {
    pub id: String,
    pub title: String,
    pub share: Option<Share>,
    /// In order, with a turn's versions side by side and the latest last.
    pub turns: Vec<Turn>,
}

#[derive(Clone, Debug)]
pub struct Share {
    pub token: String,
    /// Questions asked later are not shown.
    pub until: Timestamp,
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
    pub id: String,
    pub title: String,
    #[schema(value_type = String, format = DateTime)]
    pub updated: Timestamp,
    pub questions: usize,
    #[serde(rename = "shared")]
    pub is_shared: bool,
}

impl Turn {
    /// None if it is unfinished or draws on documents. Otherwise without the names of those that were searched.
    pub fn for_strangers(mut self) -> Option<Self> {
        let (answer, is_public) = (&mut self.answer, |url: &String| url.starts_with("http"));
        answer.read.retain(|page| is_public(&page.url));
        let names_documents = ["collection_barred", "unreadable_file", "documents_indexing", "documents_failed"];
        answer.notices.retain(|notice| !names_documents.contains(&notice.code.as_str()));
        answer.searches.retain(|search| search.provider != Search::DOCUMENTS);
        answer.sources.iter_mut().for_each(|source| source.copies.retain(is_public));
        self.question.without.retain(is_public);
        self.question.scope.collections.clear();
        (answer.status != Status::Running && !self.draws_on_documents()).then_some(self)
    }

    /// Research within documents makes its later searches of their words, even if it quotes none.
    pub fn draws_on_documents(&self) -> bool {
        self.answer.uses_documents() || self.question.scope.within == Within::Documents
    }

    /// A suggestion may be sent to a search provider, so none is made from the words of the user's documents.
    pub fn awaits_suggestions(&self) -> bool {
        let answer = &self.answer;
        !self.has_suggestions && answer.status == Status::Answered && answer.model.is_some() && !answer.uses_documents()
    }
}

impl Thread {
    /// Opens the ids of a private thread and its answers. No other id has it.
    pub const PRIVATE: char = 'p';

    pub fn is_private(id: &str) -> bool {
        id.starts_with(Self::PRIVATE)
    }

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
