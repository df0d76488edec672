//! Serper, which relays Google's results.

use reqwest::{Client, RequestBuilder};
use serde_json::json;
use url::Url;

use crate::{
    config::{SafeSearch, Secret},
    domain::{Focus, Hit},
    net::{self, DomainFilter},
    search::provider::{Provider, Query, Refusal, Reply, hit, video},
};

pub struct Serper {
    pub url: Url,
    pub key: Secret,
    pub safe_search: SafeSearch,
    pub region: Option<String>,
}

impl Provider for Serper {
    fn name(&self) -> &'static str {
        "Serper"
    }

    fn settings(&self) -> &'static str {
        "IBID_SERPER_KEY"
    }

    fn request(&self, client: &Client, query: &Query) -> RequestBuilder {
        let mut body = json!({"q": query.with_site_operators()});
        let optional = [
            ("hl", query.language.code().map(str::to_owned)),
            ("gl", self.region.as_ref().map(|region| region.to_lowercase())),
            ("tbs", query.recency.map(|recency| format!("qdr:{}", &recency.name()[..1]))),
            ("safe", (self.safe_search == SafeSearch::Strict).then(|| "active".to_owned())),
        ];
        for (field, value) in optional {
            if let Some(value) = value {
                body[field] = value.into();
            }
        }
        let path = if query.focus == Focus::News { "/news" } else { "/search" };
        client.post(net::under(&self.url, path)).header("X-API-KEY", self.key.reveal()).json(&body)
    }

    fn hits(&self, reply: &Reply, query: &Query) -> Result<Vec<Hit>, Refusal> {
        if reply.json["message"].as_str().is_some_and(|message| message.contains("credits")) {
            return Err(Refusal::Quota(None));
        }
        let results = reply.list(if query.focus == Focus::News { "/news" } else { "/organic" })?;
        let videos = reply.json["videos"].as_array().into_iter().flatten();
        Ok(results
            .iter()
            .filter_map(|result| hit(&result["link"], &result["title"], &result["snippet"], &result["date"]))
            .chain(videos.filter_map(|it| video(&it["link"], &it["title"], &it["imageUrl"])))
            .collect())
    }

    /// Free accounts may not use operators or quotation marks.
    fn looser(&self, query: &Query) -> Option<Query> {
        let plain =
            Query { words: query.words.replace(['"', ':'], " "), domains: DomainFilter::default(), ..query.clone() };
        (plain != *query).then_some(plain)
    }
}
