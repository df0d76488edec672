//! OpenAlex's index of scholarly works. The abstract is the page's text: publishers seldom let programs in.

use std::time::Duration;

use reqwest::{Client, RequestBuilder};
use serde_json::Value;
use url::Url;

use crate::{
    config::Secret,
    domain::{Focus, Hit, Reference},
    net,
    search::provider::{Provider, Query, Refusal, Reply, hit, without_markup},
};

const FIELDS: &str = "id,doi,display_name,publication_date,primary_location,abstract_inverted_index,authorships";

pub struct OpenAlex {
    pub url: Url,
    pub key: Option<Secret>,
}

impl Provider for OpenAlex {
    fn name(&self) -> &'static str {
        "OpenAlex"
    }

    fn settings(&self) -> &'static str {
        "IBID_OPENALEX_KEY"
    }

    fn speciality(&self) -> Option<Focus> {
        Some(Focus::Papers)
    }

    fn pace(&self) -> Duration {
        Duration::from_millis(100)
    }

    fn request(&self, client: &Client, query: &Query) -> RequestBuilder {
        client
            .get(net::under(&self.url, "/works"))
            .query(&[
                ("search", query.keywords().join(" ")),
                ("per-page", query.count.min(100).to_string()),
                ("select", FIELDS.to_owned()),
            ])
            .query(&[("filter", query.since().map(|since| format!("from_publication_date:{since}")))])
            .query(&[("api_key", self.key.as_ref().map(Secret::reveal))])
    }

    fn hits(&self, reply: &Reply, _: &Query) -> Result<Vec<Hit>, Refusal> {
        if reply.status == 429 && reply.retry_after.is_some_and(|wait| wait.as_secs() > 600) {
            return Err(Refusal::Quota(reply.retry_after));
        }
        let hits = reply.list("/results")?.iter().filter_map(|work| {
            let url = [&work["doi"], &work["primary_location"]["landing_page_url"], &work["id"]]
                .into_iter()
                .find(|url| url.is_string())?;
            let authors = work["authorships"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(|entry| entry["author"]["display_name"].as_str());
            let venue = work["primary_location"]["source"]["display_name"].as_str();
            let reference = Reference::new(authors.clone(), venue, work["doi"].as_str());
            let author = Some(authors.take(6).collect::<Vec<_>>().join(", ")).filter(|names| !names.is_empty());
            let text = abstract_of(&work["abstract_inverted_index"]);
            Some(Hit {
                text,
                author,
                reference,
                ..hit(url, &without_markup(&work["display_name"]), &Value::Null, &work["publication_date"])?
            })
        });
        Ok(hits.collect())
    }

    fn looser(&self, query: &Query) -> Option<Query> {
        query.with_fewer_keywords()
    }
}

/// The index maps each word to its positions.
fn abstract_of(index: &Value) -> Option<String> {
    let mut placed = Vec::new();
    for (word, positions) in index.as_object()? {
        placed.extend(
            positions
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_u64)
                .map(|position| (position, word.as_str())),
        );
    }
    placed.sort_unstable();
    placed.truncate(5000);
    (!placed.is_empty()).then(|| placed.into_iter().map(|(_, word)| word).collect::<Vec<_>>().join(" "))
}
