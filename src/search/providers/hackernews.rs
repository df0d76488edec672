//! Hacker News, through Algolia. It finds comments, whose text comes with the result.

use std::time::Duration;

use reqwest::{Client, RequestBuilder};
use url::Url;

use crate::{
    domain::{Focus, Hit},
    net,
    search::provider::{Provider, Query, Refusal, Reply, hit, without_markup},
};

pub struct HackerNews {
    pub url: Url,
}

impl Provider for HackerNews {
    fn name(&self) -> &'static str {
        "Hacker News"
    }

    fn settings(&self) -> &'static str {
        "IBID_HACKERNEWS_URL"
    }

    fn speciality(&self) -> Option<Focus> {
        Some(Focus::Discussions)
    }

    fn pace(&self) -> Duration {
        Duration::from_millis(360)
    }

    fn request(&self, client: &Client, query: &Query) -> RequestBuilder {
        client
            .get(net::under(&self.url, "/api/v1/search"))
            .query(&[
                ("query", query.keywords().join(" ")),
                ("tags", "(story,comment)".to_owned()),
                ("hitsPerPage", query.count.to_string()),
            ])
            .query(&[("numericFilters", query.since_unix_seconds().map(|since| format!("created_at_i>{since}")))])
    }

    fn hits(&self, reply: &Reply, _: &Query) -> Result<Vec<Hit>, Refusal> {
        let hits = reply.list("/hits")?.iter().filter_map(|result| {
            let id: u64 = result["objectID"].as_str()?.parse().ok()?;
            let title = if result["title"].is_string() { &result["title"] } else { &result["story_title"] };
            let thread = format!("https://news.ycombinator.com/item?id={id}");
            let said =
                result["comment_text"].as_str().or(result["story_text"].as_str()).filter(|said| !said.is_empty());
            let text =
                said.and_then(|html| without_markup(&html.replace("<p>", "\n\n").into()).as_str().map(str::to_owned));
            let author = result["author"].as_str().map(str::to_owned);
            Some(Hit { text, author, ..hit(&thread.into(), title, title, &result["created_at"])? })
        });
        Ok(hits.collect())
    }

    fn looser(&self, query: &Query) -> Option<Query> {
        query.with_fewer_keywords()
    }
}
