//! MediaWiki's search. The articles are then fetched like any other page.

use std::time::Duration;

use reqwest::{Client, RequestBuilder};
use serde_json::Value;
use url::Url;

use crate::{
    domain::Hit,
    net,
    search::provider::{Provider, Query, Refusal, Reply, hit, without_markup},
};

/// They all come from one host, and the first few hold the answer if any does.
const ARTICLES: usize = 5;
const ANY_WORD: &str = " OR ";

pub struct Wikipedia {
    pub url: Url,
}

impl Wikipedia {
    fn edition(&self, query: &Query) -> Url {
        let mut url = self.url.clone();
        if let Some((code, rest)) =
            query.language.code().zip(self.url.domain().and_then(|host| host.strip_prefix("en.")))
        {
            let _ = url.set_host(Some(&format!("{code}.{rest}")));
        }
        url
    }
}

impl Provider for Wikipedia {
    fn name(&self) -> &'static str {
        "Wikipedia"
    }

    fn settings(&self) -> &'static str {
        "IBID_WIKIPEDIA_URL and IBID_CONTACT"
    }

    fn pace(&self) -> Duration {
        Duration::from_millis(300)
    }

    fn request(&self, client: &Client, query: &Query) -> RequestBuilder {
        let words = if query.words.contains(ANY_WORD) { query.words.clone() } else { query.keywords().join(" ") };
        client
            .get(net::under(&self.edition(query), "/w/api.php"))
            .query(&[("action", "query"), ("list", "search"), ("format", "json"), ("formatversion", "2")])
            .query(&[("srsearch", words), ("srlimit", query.count.min(ARTICLES).to_string())])
    }

    fn hits(&self, reply: &Reply, query: &Query) -> Result<Vec<Hit>, Refusal> {
        match reply.json["error"]["code"].as_str() {
            Some("ratelimited" | "cirrussearch-too-busy-error") => return Err(Refusal::RateLimit(reply.retry_after)),
            Some(_) => return Err(Refusal::Query(reply.status)),
            None => {}
        }
        let hits = reply.list("/query/search")?.iter().filter_map(|result| {
            let article = result["title"].as_str()?.replace('%', "%25").replace(' ', "_");
            let url = net::under(&self.edition(query), &format!("/wiki/{article}"));
            hit(&url.as_str().into(), &result["title"], &without_markup(&result["snippet"]), &Value::Null)
        });
        Ok(hits.collect())
    }

    fn looser(&self, query: &Query) -> Option<Query> {
        let keywords = query.keywords();
        (keywords.len() > 1).then(|| Query { words: keywords.join(ANY_WORD), ..query.clone() })
    }
}
