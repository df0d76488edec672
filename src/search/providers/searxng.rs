//! SearXNG's JSON API, which searx has too.

use reqwest::{Client, RequestBuilder};
use serde_json::Value;
use url::Url;

use crate::{
    config::SafeSearch,
    domain::{Focus, Hit},
    net,
    search::provider::{Provider, Query, Refusal, Reply, hit, video},
    text,
};

pub struct Searxng {
    pub url: Url,
    pub safe_search: SafeSearch,
    pub region: Option<String>,
}

impl Provider for Searxng {
    fn name(&self) -> &'static str {
        "SearXNG"
    }

    fn settings(&self) -> &'static str {
        "IBID_SEARXNG_URL"
    }

    fn request(&self, client: &Client, query: &Query) -> RequestBuilder {
        let categories = match query.focus {
            Focus::Web => "general",
            Focus::News => "news",
            Focus::Papers => "science",
            Focus::Discussions => "social media,q&a",
        };
        let language = match (query.language.code(), &self.region) {
            (Some(code), Some(region)) => format!("{code}-{region}"),
            (code, _) => code.unwrap_or("all").to_owned(),
        };
        client
            .get(net::under(&self.url, "/search"))
            .query(&[
                ("q", as_words(&query.with_site_operators()).as_str()),
                ("format", "json"),
                ("categories", categories),
                ("language", &language),
            ])
            .query(&[
                ("safesearch", Some((self.safe_search as u8).to_string().as_str())),
                ("time_range", query.recency.map(|recency| recency.name())),
            ])
            // Its limiter turns away requests without these.
            .header("Accept", "application/json, text/html")
            .header("Accept-Language", query.language.code().unwrap_or("en"))
    }

    fn hits(&self, reply: &Reply, _: &Query) -> Result<Vec<Hit>, Refusal> {
        if reply.status == 403 {
            return Err(Refusal::Unusable(
                "refused to answer in JSON: add `json` to `search.formats` in its settings.yml".to_owned(),
            ));
        }
        let results = reply.list("/results")?;
        let silent = reply.list("/unresponsive_engines")?;
        if results.is_empty() && !silent.is_empty() {
            let engines = silent.iter().map(|engine| {
                format!("{}: {}", engine[0].as_str().unwrap_or("an engine"), engine[1].as_str().unwrap_or("no reply"))
            });
            return Err(Refusal::Silent {
                engines: text::shortened(&engines.collect::<Vec<_>>().join("; "), 400),
                are_all: has_an_engine_answered(reply).map_or(silent.len() > 1, |has| !has),
            });
        }
        let pages = results
            .iter()
            .filter_map(|result| hit(&result["url"], &result["title"], &result["content"], &result["publishedDate"]));
        let plays = |result: &&Value| {
            result["template"] == "videos.html"
                || result["iframe_src"].as_str().is_some_and(|player| !player.is_empty())
        };
        let videos = results.iter().filter(plays).filter_map(|it| video(&it["url"], &it["title"], &it["thumbnail"]));
        Ok(pages.chain(videos).collect())
    }

    /// Engines that lack a time filter or the category are left out without a word.
    fn looser(&self, query: &Query) -> Option<Query> {
        (query.recency.is_some() || query.focus != Focus::Web).then(|| Query {
            recency: None,
            focus: Focus::Web,
            ..query.clone()
        })
    }
}

/// Only the timings name the engines that answered with nothing. None if a proxy has dropped them.
fn has_an_engine_answered(reply: &Reply) -> Option<bool> {
    let timings = reply.headers.get_all("server-timing").iter().filter_map(|value| value.to_str().ok());
    let names: Vec<_> = timings.flat_map(|timings| timings.split([',', ';'])).map(str::trim).collect();
    names.contains(&"total").then(|| names.iter().any(|name| name.starts_with("total_")))
}

/// A word that starts with one of these signs would pick an engine, a language or a redirect.
fn as_words(query: &str) -> String {
    text::one_line(
        &query.split(' ').map(|word| word.trim_start_matches(['!', ':', '<', '?'])).collect::<Vec<_>>().join(" "),
    )
}
