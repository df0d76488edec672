//! Brave's web search API.

use std::time::Duration;

use reqwest::{Client, RequestBuilder};
use url::Url;

use crate::{
    config::{SafeSearch, Secret},
    domain::{Focus, Hit},
    net,
    search::provider::{Provider, Query, Refusal, Reply, hit, without_markup},
};

pub struct Brave {
    pub url: Url,
    pub key: Secret,
    pub per_second: usize,
    pub safe_search: SafeSearch,
    pub region: Option<String>,
}

impl Provider for Brave {
    fn name(&self) -> &'static str {
        "Brave"
    }

    fn settings(&self) -> &'static str {
        "IBID_BRAVE_KEY"
    }

    fn pace(&self) -> Duration {
        Duration::from_secs(1) / self.per_second as u32
    }

    fn request(&self, client: &Client, query: &Query) -> RequestBuilder {
        // Its list of languages is closed, and spells some of them in its own way.
        let language = query.language.code().and_then(|code| match code {
            "ja" => Some("jp"),
            "zh" => Some("zh-hans"),
            "pt" => Some("pt-br"),
            "no" => Some("nb"),
            "fa" | "ur" | "id" | "el" => None,
            same => Some(same),
        });
        client
            .get(net::under(&self.url, "/res/v1/web/search"))
            .header("X-Subscription-Token", self.key.reveal())
            .header("Accept", "application/json")
            .query(&[("q", query.with_site_operators()), ("count", query.count.min(20).to_string())])
            .query(&[
                ("text_decorations", "false"),
                ("safesearch", ["off", "moderate", "strict"][self.safe_search as usize]),
            ])
            .query(&[("search_lang", language), ("country", self.region.as_deref())])
            .query(&[("freshness", query.recency.map(|recency| format!("p{}", &recency.name()[..1])))])
    }

    fn hits(&self, reply: &Reply, query: &Query) -> Result<Vec<Hit>, Refusal> {
        match reply.json["error"]["code"].as_str() {
            Some("SUBSCRIPTION_TOKEN_INVALID") => return Err(Refusal::Key),
            Some("QUOTA_LIMITED" | "USAGE_LIMIT_EXCEEDED") => return Err(Refusal::Quota(reply.retry_after)),
            _ => {}
        }
        let first = match query.focus {
            Focus::News => reply.list("/news/results")?,
            Focus::Discussions => reply.list("/discussions/results")?,
            Focus::Web | Focus::Papers => &[],
        };
        let results = first.iter().chain(reply.list("/web/results")?);
        Ok(results
            .filter_map(|result| {
                hit(
                    &result["url"],
                    &without_markup(&result["title"]),
                    &without_markup(&result["description"]),
                    &result["page_age"],
                )
            })
            .collect())
    }
}
