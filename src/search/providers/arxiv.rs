//! arXiv's Atom API. The abstract is the page's text.

use std::time::Duration;

use reqwest::{Client, RequestBuilder};
use serde::Deserialize;
use url::Url;

use crate::{
    domain::{Focus, Hit, Reference},
    net,
    search::provider::{Provider, Query, Refusal, Reply},
    text::{self, dates},
};

/// It is known to stay closed for minutes, without saying how long.
const REST: Duration = Duration::from_secs(300);

pub struct Arxiv {
    pub url: Url,
}

#[derive(Deserialize)]
struct Feed {
    #[serde(default)]
    entry: Vec<Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    id: String,
    title: String,
    summary: String,
    published: String,
    author: Vec<Author>,
    #[serde(alias = "arxiv:doi")]
    doi: Option<String>,
    #[serde(alias = "arxiv:journal_ref")]
    journal_ref: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Author {
    name: String,
}

impl Provider for Arxiv {
    fn name(&self) -> &'static str {
        "arXiv"
    }

    fn settings(&self) -> &'static str {
        "IBID_ARXIV_URL"
    }

    fn speciality(&self) -> Option<Focus> {
        Some(Focus::Papers)
    }

    fn pace(&self) -> Duration {
        Duration::from_secs(3)
    }

    fn request(&self, client: &Client, query: &Query) -> RequestBuilder {
        let mut terms: Vec<_> = query.keywords().iter().map(|word| format!("all:{word}")).collect();
        terms.extend(query.since().map(|since| {
            format!("submittedDate:[{}0000 TO {}2359]", since.strftime("%Y%m%d"), dates::today().strftime("%Y%m%d"))
        }));
        let parameters = [
            ("search_query", terms.join(" AND ")),
            ("max_results", query.count.to_string()),
            ("sortBy", "relevance".to_owned()),
        ];
        client.get(net::under(&self.url, "/api/query")).query(&parameters)
    }

    fn hits(&self, reply: &Reply, _: &Query) -> Result<Vec<Hit>, Refusal> {
        if reply.status == 429 {
            return Err(Refusal::RateLimit(reply.retry_after.or(Some(REST))));
        }
        reply.succeeded()?;
        let feed: Feed = quick_xml::de::from_reader(&reply.body[..])
            .map_err(|_| Refusal::Unusable("did not answer with a feed".to_owned()))?;
        if feed.entry.iter().any(|entry| entry.id.contains("/api/errors")) {
            return Err(Refusal::Query(reply.status));
        }
        let hits = feed.entry.into_iter().filter_map(|entry| {
            let names = entry.author.iter().map(|author| author.name.as_str());
            let reference = Reference::new(names, entry.journal_ref.as_deref().or(Some("arXiv")), entry.doi.as_deref());
            let authors: Vec<_> = entry.author.into_iter().take(6).map(|author| author.name).collect();
            Some(Hit {
                title: text::one_line(&entry.title),
                published: dates::parse(&entry.published),
                author: Some(authors.join(", ")).filter(|names| !names.is_empty()),
                reference,
                text: Some(text::one_line(&entry.summary)).filter(|summary| !summary.is_empty()),
                ..Hit::at(entry.id.trim().parse().ok()?)
            })
        });
        Ok(hits.collect())
    }

    fn looser(&self, query: &Query) -> Option<Query> {
        query.with_fewer_keywords()
    }
}
