//! Tavily, with a key or in its keyless mode. It sends the pages' text along.

use std::time::Duration;

use reqwest::{Client, RequestBuilder};
use serde_json::json;
use url::Url;

use crate::{
    config::Secret,
    domain::{Focus, Hit},
    net,
    search::provider::{Provider, Query, Refusal, Reply, hit},
};

/// Tavily takes countries by name.
const COUNTRIES: &str = "AR argentina,AT austria,AU australia,BE belgium,BR brazil,CA canada,CH switzerland,CN china,\
    DE germany,DK denmark,ES spain,FI finland,FR france,GB united kingdom,IE ireland,IN india,IT italy,JP japan,\
    KR south korea,MX mexico,NL netherlands,NO norway,NZ new zealand,PL poland,PT portugal,SE sweden,\
    US united states,ZA south africa";

pub struct Tavily {
    pub url: Url,
    pub key: Option<Secret>,
    pub region: Option<String>,
}

impl Provider for Tavily {
    fn name(&self) -> &'static str {
        "Tavily"
    }

    fn settings(&self) -> &'static str {
        if self.key.is_some() { "IBID_TAVILY_KEY" } else { "IBID_TAVILY_KEY (a free key raises the keyless limit)" }
    }

    fn request(&self, client: &Client, query: &Query) -> RequestBuilder {
        let mut body =
            json!({"query": query.words, "max_results": query.count.min(20), "include_raw_content": "markdown"});
        let country = self
            .region
            .as_ref()
            .and_then(|region| COUNTRIES.split(',').find_map(|entry| entry.strip_prefix(region.as_str())));
        if query.focus == Focus::News {
            body["topic"] = "news".into();
        } else if let Some(country) = country {
            body["country"] = country.trim().into();
        }
        if let Some(recency) = query.recency {
            body["time_range"] = recency.name().into();
        }
        for (field, domains, most) in
            [("include_domains", &query.domains.include, 300), ("exclude_domains", &query.domains.exclude, 150)]
        {
            if (1..=most).contains(&domains.len()) {
                body[field] = json!(domains);
            }
        }
        let request = client.post(net::under(&self.url, "/search")).json(&body);
        match &self.key {
            Some(key) => request.bearer_auth(key.reveal()),
            None => request.header("X-Tavily-Access-Mode", "keyless"),
        }
    }

    fn hits(&self, reply: &Reply, _: &Query) -> Result<Vec<Hit>, Refusal> {
        // The keyless mode refuses with an `error` object, under no fixed status.
        if matches!(reply.status, 432 | 433) || reply.json["error"].is_object() {
            return Err(Refusal::Quota(reply.json["error"]["retry_after_seconds"].as_u64().map(Duration::from_secs)));
        }
        let hits = reply.list("/results")?.iter().filter_map(|result| {
            let text = result["raw_content"].as_str().filter(|text| !text.trim().is_empty()).map(str::to_owned);
            Some(Hit { text, ..hit(&result["url"], &result["title"], &result["content"], &result["published_date"])? })
        });
        Ok(hits.collect())
    }
}
