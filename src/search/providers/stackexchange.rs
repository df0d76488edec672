//! Stack Exchange's search. The question's page, with its answers, is then fetched.

use std::time::Duration;

use reqwest::{Client, RequestBuilder};
use serde_json::Value;
use url::Url;

use crate::{
    config::Secret,
    domain::{Focus, Hit},
    net,
    search::provider::{Provider, Query, Refusal, Reply, hit, without_markup},
};

pub struct StackExchange {
    pub url: Url,
    pub key: Option<Secret>,
    pub site: String,
}

impl Provider for StackExchange {
    fn name(&self) -> &'static str {
        "Stack Exchange"
    }

    fn settings(&self) -> &'static str {
        "IBID_STACKEXCHANGE_KEY and IBID_STACKEXCHANGE_SITE"
    }

    fn speciality(&self) -> Option<Focus> {
        Some(Focus::Discussions)
    }

    fn pace(&self) -> Duration {
        Duration::from_millis(100)
    }

    fn request(&self, client: &Client, query: &Query) -> RequestBuilder {
        client
            .get(net::under(&self.url, "/2.3/search/advanced"))
            .query(&[
                ("site", self.site.as_str()),
                ("sort", "relevance"),
                ("order", "desc"),
                ("answers", "1"),
                ("filter", "withbody"),
            ])
            .query(&[("q", query.keywords().join(" ")), ("pagesize", query.count.min(100).to_string())])
            .query(&[("fromdate", query.since_unix_seconds())])
            .query(&[("key", self.key.as_ref().map(Secret::reveal))])
    }

    fn hits(&self, reply: &Reply, _: &Query) -> Result<Vec<Hit>, Refusal> {
        if reply.json["error_name"] == "throttle_violation" {
            return Err(Refusal::Quota(None));
        }
        let hits = reply.list("/items")?.iter().filter_map(|item| {
            let asked = item["creation_date"].as_i64().and_then(|seconds| jiff::Timestamp::from_second(seconds).ok());
            let date = asked.map_or(Value::Null, |asked| asked.to_string().into());
            hit(&item["link"], &without_markup(&item["title"]), &without_markup(&item["body"]), &date)
        });
        Ok(hits.collect())
    }

    fn looser(&self, query: &Query) -> Option<Query> {
        query.with_fewer_keywords()
    }

    fn backoff(&self, reply: &Reply) -> Duration {
        Duration::from_secs(reply.json["backoff"].as_u64().unwrap_or(0))
    }
}
