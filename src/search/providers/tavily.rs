//! Tavily, with a key or in its keyless mode. It sends the pages' text along.

use std::time::Duration;

use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};
use reqwest::{Client, RequestBuilder};
use serde_json::json;
use url::Url;

use crate::{
    config::Secret,
    domain::{Focus, Hit, TextForm},
    net,
    search::provider::{Provider, Query, Refusal, Reply, hit},
    text,
};

/// Tavily takes countries by name.
const COUNTRIES: &str = "AR argentina,AT austria,AU australia,BE belgium,BR brazil,CA canada,CH switzerland,CN china,\
    DE germany,DK denmark,ES spain,FI finland,FR france,GB united kingdom,IE ireland,IN india,IT italy,JP japan,\
    KR south korea,MX mexico,NL netherlands,NO norway,NZ new zealand,PL poland,PT portugal,SE sweden,\
    US united states,ZA south africa";

/// A limit that lifts as soon as this is on the rate of requests, and not on their number.
const LONGEST_RATE_WAIT: Duration = Duration::from_secs(60);

const LEAD_CHARS: usize = 12_000;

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
        let mut body = json!({"query": query.words, "max_results": query.count.min(20), "include_raw_content": "markdown", "include_published_date": true});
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
        if matches!(reply.status, 432 | 433) {
            return Err(Refusal::Quota(reply.retry_after));
        }
        if let Some(refusal) = keyless_refusal(reply) {
            return Err(refusal);
        }
        let hits = reply.list("/results")?.iter().filter_map(|result| {
            let text = result["raw_content"].as_str().filter(|text| !text.trim().is_empty()).map(str::to_owned);
            Some(Hit {
                image: text.as_deref().and_then(lead_picture),
                text,
                form: TextForm::WholePage,
                ..hit(&result["url"], &result["title"], &result["content"], &result["published_date"])?
            })
        });
        Ok(hits.collect())
    }
}

/// The first described picture under the title. Those above it, and those that are links, are the site's furniture.
fn lead_picture(markdown: &str) -> Option<String> {
    let events = Parser::new(text::first_chars(markdown, LEAD_CHARS));
    let body: Vec<_> = events.skip_while(|event| *event != Event::End(TagEnd::Heading(HeadingLevel::H1))).collect();
    body.windows(3).find_map(|events| match events {
        [Event::Start(Tag::Link { .. }), ..] => None,
        [_, Event::Start(Tag::Image { dest_url, .. }), Event::Text(alt)] if text::word_count(alt) > 3 => {
            Some(dest_url.to_string())
        }
        _ => None,
    })
}

/// The keyless mode refuses with an `error` object, under no fixed status. Not every such object is about a limit.
fn keyless_refusal(reply: &Reply) -> Option<Refusal> {
    let error = reply.json.get("error").filter(|error| error.is_object())?;
    let code = error["code"].as_str().unwrap_or("no code");
    let stated = error["retry_after_seconds"].as_f64().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let is_cap = code.split('_').any(|word| matches!(word, "cap" | "quota"));
    match stated.or(reply.retry_after) {
        wait if is_cap => Some(Refusal::Quota(wait)),
        _ if reply.status >= 500 => None,
        Some(wait) if wait > LONGEST_RATE_WAIT => Some(Refusal::Quota(Some(wait))),
        Some(wait) => Some(Refusal::RateLimit(Some(wait))),
        None if reply.status != 200 => None,
        None => Some(Refusal::Unusable(format!("answered with an error ({})", text::shortened(code, 60)))),
    }
}
