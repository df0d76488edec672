//! A numbered source, and the words quoted from it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub n: usize,
    pub url: String,
    pub title: String,
    pub site: String,
    pub author: Option<String>,
    /// `YYYY-MM-DD`.
    pub published: Option<String>,
    pub origin: Origin,
    /// The words that the answer cites, then the passages that the writer was given.
    pub passages: Vec<Quote>,
    /// Other addresses that carry the same text.
    pub copies: Vec<String>,
}

/// Where a source's text came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Page,
    /// A search result's summary, standing in for a page that could not be read.
    Snippet,
    /// One of the user's own files.
    Document,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quote {
    /// The number of the source that says it.
    pub source: usize,
    pub text: String,
    /// Opens the source at these words.
    pub link: String,
}
