//! A collection of the user's own documents. Any but a thread's attachments is also a project, and can hold threads.

use serde::Serialize;

use super::{CollectionId, Scope, ThreadId, UserId};

#[derive(Clone, Debug, Default, PartialEq, Serialize, utoipa::ToSchema)]
pub struct Collection {
    pub id: CollectionId,
    #[serde(skip)]
    pub owner: UserId,
    pub name: String,
    /// The name of its owner, if that is someone else.
    pub shared_by: Option<String>,
    #[serde(skip)]
    pub is_shared: bool,
    /// The folder that it mirrors. With none, its documents were uploaded.
    pub folder: Option<String>,
    /// The thread whose attachments it holds.
    pub thread: Option<ThreadId>,
    /// Whether it is barred from hosted models.
    pub local_only: bool,
    /// The model is given them with each question that is asked in it.
    pub instructions: String,
    /// Added to the controls of each question that is asked in it.
    pub filters: Scope,
    /// Whether its files are searched only by questions that are asked in it, or that name it.
    pub apart: bool,
    /// Why its folder cannot be read.
    pub problem: Option<String>,
    #[serde(skip)]
    pub is_multilingual: bool,
    /// Counts changes to its documents.
    #[serde(skip)]
    pub version: i64,
    /// The version at which a document was last removed.
    #[serde(skip)]
    pub removed: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, utoipa::ToSchema)]
pub struct Totals {
    pub documents: usize,
    pub unreadable: usize,
    pub passages: usize,
    /// Passages that can be found by keywords but not yet by meaning.
    pub pending: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, utoipa::ToSchema)]
pub struct DocumentSummary {
    pub path: String,
    pub passages: usize,
    pub pending: usize,
    /// Why it cannot be read.
    pub error: Option<String>,
}

impl Collection {
    /// The id of the one that holds a thread's attachments.
    pub fn of_attachments(thread: &ThreadId) -> CollectionId {
        format!("{thread}-files").into()
    }

    /// Opens the id of the collection that `IBID_DOCS` names.
    pub const FROM_SETTING: &str = "docs";

    /// Two people may each have one of the same name.
    pub fn label(&self) -> String {
        self.shared_by.as_ref().map_or_else(|| self.name.clone(), |owner| format!("{} ({owner})", self.name))
    }

    /// A project that has never had a file is no place to search.
    pub fn is_searchable(&self) -> bool {
        !self.apart || self.version > 0 || self.folder.is_some()
    }

    pub fn is_from_setting(&self) -> bool {
        self.id.starts_with(Self::FROM_SETTING)
    }
}

impl Totals {
    pub fn summary(&self) -> String {
        let [documents, passages] = [self.documents, self.passages].map(|count| if count == 1 { "" } else { "s" });
        let mut summary = format!("{} document{documents}, {} passage{passages}", self.documents, self.passages);
        if self.pending > 0 {
            summary += &format!(", {} still to be indexed by meaning", self.pending);
        }
        if self.unreadable > 0 {
            summary += &format!("; {} could not be read", self.unreadable);
        }
        summary
    }
}
