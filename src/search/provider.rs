//! What a search provider is: a way to write a request and to read a reply, free of I/O.

use std::{collections::HashMap, time::Duration};

use jiff::civil::Date;
use reqwest::{Client, RequestBuilder, header::HeaderMap};
use serde_json::Value;
use url::Url;

use crate::{
    domain::{Focus, Hit, Recency, privacy::SearchWords},
    net::{self, DomainFilter},
    text::{self, dates, language::Language, terms},
};

/// Every known provider takes a query of this size.
const MAX_QUERY_CHARS: usize = 300;
const MAX_QUERY_WORDS: usize = 50;
const MAX_SITE_OPERATORS: usize = 4;

pub trait Provider: Send + Sync {
    fn name(&self) -> &'static str;

    /// The settings to look at when it fails.
    fn settings(&self) -> &'static str;

    /// The one focus that it is for, if it is not a general search.
    fn speciality(&self) -> Option<Focus> {
        None
    }

    /// The least time between two requests.
    fn pace(&self) -> Duration {
        Duration::ZERO
    }

    /// The most requests in any minute, if that is fewer than its pace allows.
    fn per_minute(&self) -> Option<usize> {
        None
    }

    /// What would raise its rate limit, to follow "Wait a little, or".
    fn higher_limit(&self) -> &'static str {
        "add a provider in Setup or IBID_SEARCH"
    }

    fn request(&self, client: &Client, query: &Query) -> RequestBuilder;

    fn hits(&self, reply: &Reply, query: &Query) -> Result<Vec<Hit>, Refusal>;

    /// A second request, for the texts of what the first has found.
    fn texts_request(&self, _client: &Client, _found: &Reply) -> Option<RequestBuilder> {
        None
    }

    /// The HTML of each hit, from the replies to both requests.
    fn texts(&self, _found: &Reply, _reply: &Reply) -> Result<HashMap<Url, String>, Refusal> {
        Ok(HashMap::new())
    }

    /// A query to try when this one finds nothing or is refused.
    fn looser(&self, _query: &Query) -> Option<Query> {
        None
    }

    /// A pause that the reply asks for before the next request.
    fn backoff(&self, _reply: &Reply) -> Duration {
        Duration::ZERO
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Query {
    pub(super) words: String,
    pub language: Language,
    pub focus: Focus,
    pub recency: Option<Recency>,
    pub domains: DomainFilter,
    pub count: usize,
}

impl Query {
    pub fn new(question: &SearchWords, count: usize) -> Self {
        let question = question.as_str();
        let language = Language::of(question);
        Self {
            words: fitted(question),
            language,
            focus: Focus::Web,
            recency: None,
            domains: DomainFilter::default(),
            count,
        }
    }

    pub fn words(&self) -> &str {
        &self.words
    }

    /// For engines that want every word to match.
    pub fn keywords(&self) -> Vec<&str> {
        let mut keywords: Vec<_> =
            terms::words(&self.words).filter(|word| !self.language.is_common_word(&word.to_lowercase())).collect();
        if keywords.is_empty() {
            keywords.extend(terms::words(&self.words));
        }
        keywords.truncate(12);
        keywords
    }

    /// The same with only its longest keywords, which tend to be the subject.
    pub fn with_fewer_keywords(&self) -> Option<Self> {
        const KEPT: usize = 2;
        let mut keywords = self.keywords();
        keywords.sort_by_key(|word| std::cmp::Reverse(word.len()));
        (keywords.len() > KEPT).then(|| Self { words: keywords[..KEPT].join(" "), ..self.clone() })
    }

    /// With `site:` operators, as far as they fit. The filter is enforced on the results in any case.
    pub fn with_site_operators(&self) -> String {
        let DomainFilter { include, exclude } = &self.domains;
        let mut operators = Vec::new();
        if (1..=MAX_SITE_OPERATORS).contains(&include.len()) {
            operators.push(include.iter().map(|domain| format!("site:{domain}")).collect::<Vec<_>>().join(" OR "));
        }
        operators.extend(exclude.iter().take(MAX_SITE_OPERATORS).map(|domain| format!("-site:{domain}")));
        operators.into_iter().fold(self.words.clone(), |query, operator| {
            let longer = format!("{query} {operator}");
            if longer.chars().count() <= 400 && longer.split(' ').count() <= MAX_QUERY_WORDS { longer } else { query }
        })
    }

    pub fn since(&self) -> Option<Date> {
        self.recency.map(|recency| recency.since(dates::today()))
    }

    pub fn since_unix_seconds(&self) -> Option<i64> {
        Some(self.since()?.to_zoned_datetime(jiff::tz::TimeZone::UTC).ok()?.timestamp().as_second())
    }
}

/// A long message is searched by the questions in it, or else by its start.
fn fitted(question: &str) -> String {
    let mut line = text::one_line(question);
    if line.chars().count() > MAX_QUERY_CHARS {
        let asked: Vec<_> =
            text::sentences::sentences(question).filter(|sentence| sentence.ends_with(['?', '？', '؟'])).collect();
        line = text::one_line(&format!(
            "{} {}",
            asked.join(" "),
            asked.iter().fold(line, |rest, sentence| rest.replace(sentence, ""))
        ));
    }
    let words: Vec<_> = text::first_chars(&line, MAX_QUERY_CHARS).split(' ').take(MAX_QUERY_WORDS).collect();
    words.join(" ")
}

pub struct Reply {
    pub status: u16,
    pub retry_after: Option<Duration>,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    /// Null if the body is not JSON.
    pub json: Value,
}

impl Reply {
    pub fn new(status: u16, headers: HeaderMap, body: Vec<u8>) -> Self {
        let json = serde_json::from_slice(&body).unwrap_or_default();
        Self { status, retry_after: net::retry_after(&headers), headers, body, json }
    }

    /// Reads the statuses that mean the same everywhere.
    pub fn succeeded(&self) -> Result<(), Refusal> {
        match self.status {
            200 => Ok(()),
            401 | 403 => Err(Refusal::Key),
            402 => Err(Refusal::Quota(self.retry_after)),
            429 => Err(Refusal::RateLimit(self.retry_after)),
            400 | 414 | 422 => Err(Refusal::Query(self.status)),
            status @ 500.. => Err(Refusal::Down(format!("status {status}"))),
            status => Err(Refusal::Unusable(format!("answered with status {status}"))),
        }
    }

    /// The list at a JSON pointer. Providers leave the list out when it is empty.
    pub fn list(&self, pointer: &str) -> Result<&[Value], Refusal> {
        self.succeeded()?;
        if !self.json.is_object() {
            return Err(Refusal::Unusable("did not answer in JSON".to_owned()));
        }
        Ok(self.json.pointer(pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    Key,
    Quota(Option<Duration>),
    RateLimit(Option<Duration>),
    /// Its pace leaves no turn before the deadline.
    Busy,
    Query(u16),
    Down(String),
    Slow,
    /// Completes "The provider …".
    Unusable(String),
    /// It found nothing, and these of the engines behind it did not answer.
    Silent {
        engines: String,
        are_all: bool,
    },
}

impl Refusal {
    /// Whether asking again now would go against the provider's wishes.
    pub fn is_limit(&self) -> bool {
        matches!(self, Self::Quota(_) | Self::RateLimit(_))
    }

    /// Whether the provider works, and has only found nothing.
    pub fn is_empty_result(&self) -> bool {
        matches!(self, Self::Silent { are_all: false, .. })
    }

    pub fn explain(&self, provider: &dyn Provider, is_from_the_page: bool) -> String {
        let (name, settings) = (provider.name(), if is_from_the_page { "it in Setup" } else { provider.settings() });
        match self {
            Self::Key => format!("{name} refused the key. Check {settings}."),
            Self::Quota(_) => {
                format!("{name}'s quota is spent. Check {settings}, or add a provider in Setup or IBID_SEARCH.")
            }
            Self::RateLimit(_) | Self::Busy => {
                format!("{name} is at its rate limit. Wait a little, or {}.", provider.higher_limit())
            }
            Self::Query(status) => {
                format!("{name} refused the query with status {status}. Reword it, or check {settings}.")
            }
            Self::Down(cause) => format!("{name} is not available ({cause}). Check {settings} and the network."),
            Self::Slow => format!("{name} did not reply in time. Check {settings} and the network."),
            Self::Unusable(cause) => format!("{name} {cause}. Check {settings}."),
            Self::Silent { engines, are_all: true } => {
                format!("{name} got nothing from its engines ({engines}). Check {settings}.")
            }
            Self::Silent { engines, are_all: false } => format!(
                "{name} found nothing, and some of its engines did not answer ({engines}). Ask again later, or turn on others there."
            ),
        }
    }
}

/// A hit from a result's usual fields. Only the address is required.
pub fn hit(url: &Value, title: &Value, snippet: &Value, date: &Value) -> Option<Hit> {
    Some(Hit {
        title: text::one_line(title.as_str().unwrap_or_default()),
        snippet: text::one_line(snippet.as_str().unwrap_or_default()),
        published: date.as_str().and_then(dates::parse),
        ..Hit::at(url.as_str()?.parse().ok()?)
    })
}

pub fn video(url: &Value, title: &Value, still: &Value) -> Option<Hit> {
    Some(Hit {
        is_video: true,
        image: still.as_str().map(str::to_owned),
        ..hit(url, title, &Value::Null, &Value::Null)?
    })
}

/// For providers that send highlights and entities in their text.
pub fn without_markup(html: &Value) -> Value {
    let fragment = scraper::Html::parse_fragment(text::first_chars(html.as_str().unwrap_or_default(), 4000));
    fragment.root_element().text().collect::<String>().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_message_is_searched_by_its_question() {
        let query = Query::new(
            &SearchWords::fixed(
                format!("{}Why are there two tides a day?", "We sailed for a week. ".repeat(40)).leak(),
            ),
            10,
        );
        assert!(query.words.starts_with("Why are there two tides a day? We sailed"));
        assert!(query.words.len() <= MAX_QUERY_CHARS && query.words.split(' ').count() <= MAX_QUERY_WORDS);
    }
}
