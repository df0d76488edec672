//! Brave's web search API.

use std::time::Duration;

use reqwest::{Client, RequestBuilder};
use url::Url;

use crate::{
    config::{SafeSearch, Secret},
    domain::{Focus, Hit},
    net,
    search::provider::{Provider, Query, Refusal, Reply, hit, video, without_markup},
};

/// It refuses any other country or language, and spells some languages in its own way.
const COUNTRIES: &str =
    "AR AT AU BE BR CA CH CL CN DE DK ES FI FR GB HK ID IN IT JP KR MX MY NL NO NZ PH PL PT RU SA SE TR TW US ZA";
const LANGUAGES: &str =
    "ar bg bn ca cs da de en es fi fr he hi hr hu it jp ko nb nl pl pt-br ro ru sr sv ta th tr uk vi zh-hans";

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
        let language = query.language.code().map(|code| match code {
            "ja" => "jp",
            "zh" => "zh-hans",
            "pt" => "pt-br",
            "no" => "nb",
            same => same,
        });
        let language = language.filter(|code| is_among(LANGUAGES, code));
        // With no country at all, it would favour the United States.
        let country = self.region.as_deref().map(|code| if is_among(COUNTRIES, code) { code } else { "ALL" });
        client
            .get(net::under(&self.url, "/res/v1/web/search"))
            .header("X-Subscription-Token", self.key.reveal())
            .header("Accept", "application/json")
            .query(&[("q", query.with_site_operators()), ("count", query.count.min(20).to_string())])
            .query(&[
                ("text_decorations", "false"),
                ("safesearch", ["off", "moderate", "strict"][self.safe_search as usize]),
            ])
            .query(&[("search_lang", language), ("country", country)])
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
        let videos = reply.json["videos"]["results"].as_array().into_iter().flatten();
        let videos = videos.filter_map(|it| video(&it["url"], &without_markup(&it["title"]), &it["thumbnail"]["src"]));
        Ok(results
            .filter_map(|result| {
                hit(
                    &result["url"],
                    &without_markup(&result["title"]),
                    &without_markup(&result["description"]),
                    &result["page_age"],
                )
            })
            .chain(videos)
            .collect())
    }
}

fn is_among(list: &str, code: &str) -> bool {
    list.split(' ').any(|listed| listed == code)
}
