//! A numbered source, and the words quoted from it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct Source {
    pub n: usize,
    pub url: String,
    pub title: String,
    pub site: String,
    pub author: Option<String>,
    /// `YYYY-MM-DD`.
    pub published: Option<String>,
    #[serde(flatten)]
    pub reference: Reference,
    pub origin: Origin,
    /// The address of the page's own lead picture.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    /// When it was read, in RFC 3339.
    pub fetched: String,
    /// The SHA-256 of its cleaned text.
    pub hash: String,
    /// The words that the answer cites, then the passages that the writer was given.
    pub passages: Vec<Quote>,
    /// Other addresses that carry the same text.
    pub copies: Vec<String>,
}

impl Source {
    /// Its day, or else its month or year.
    pub fn date(&self) -> Option<&str> {
        self.published.as_deref().or(self.reference.issued.as_deref())
    }

    /// What has no title goes by its site or its file's name, which is not worth saying twice.
    pub fn site_beside_title(&self) -> Option<&str> {
        (self.site != self.title).then_some(&self.site)
    }

    /// The passages that ranking chose, in the page's own order.
    #[cfg(feature = "ssr")]
    pub fn passage_text(&self) -> String {
        let mut chosen: Vec<&Quote> = self.passages.iter().filter(|passage| passage.score.is_some()).collect();
        chosen.sort_by_key(|passage| passage.span);
        chosen.iter().map(|passage| passage.text.as_str()).collect::<Vec<_>>().join("\n\n")
    }
}

/// What a bibliography needs, as far as the page or the provider gives it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct Reference {
    pub authors: Vec<String>,
    /// The journal, conference or repository.
    pub venue: Option<String>,
    pub doi: Option<String>,
    /// `YYYY` or `YYYY-MM`, where the source gives no day of publication.
    pub issued: Option<String>,
}

#[cfg(feature = "ssr")]
impl Reference {
    const MAX_AUTHORS: usize = 100;

    /// `doi` may be an address or any other text that holds one.
    pub fn new<'a>(authors: impl IntoIterator<Item = &'a str>, venue: Option<&str>, doi: Option<&str>) -> Self {
        let line = |text: &str| {
            let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
            (!line.is_empty()).then(|| line.chars().take(200).collect::<String>())
        };
        let is_doi = |doi: &&str| doi.split_once('/').is_some_and(|(prefix, _)| prefix.parse::<f64>().is_ok());
        Self {
            authors: authors.into_iter().filter_map(line).take(Self::MAX_AUTHORS).collect(),
            venue: venue.and_then(line),
            doi: doi.and_then(|text| text[text.find("10.")?..].split_whitespace().next()).filter(is_doi).and_then(line),
            issued: None,
        }
    }

    pub fn or(self, other: &Self) -> Self {
        Self {
            authors: if self.authors.is_empty() { other.authors.clone() } else { self.authors },
            venue: self.venue.or_else(|| other.venue.clone()),
            doi: self.doi.or_else(|| other.doi.clone()),
            issued: self.issued.or_else(|| other.issued.clone()),
        }
    }
}

/// Where a source's text came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Page,
    /// A search result's summary, standing in for a page that could not be read.
    Snippet,
    /// One of the user's own files.
    Document,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct Quote {
    /// The number of the source that says it.
    pub source: usize,
    pub text: String,
    /// Opens the source at these words.
    pub link: String,
    /// Where they stand in the source's cleaned text, in bytes.
    pub span: [usize; 2],
    /// Such as "page 2", "sheet Stock, row 3" or "lines 10–24". It ends in "recognised text" if they are from a picture.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<String>,
    /// The ranking's score, for a passage that the writer was given.
    pub score: Option<f64>,
}
