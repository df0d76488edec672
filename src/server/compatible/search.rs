//! Perplexity's Search API: ranked pages, each with its best passages as the snippet.

use axum::{Json, extract::State};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    filters::Filters,
    reply::{self, Limits},
};
use crate::{
    app,
    app::{Ask, Refused},
    domain::{Scope, Source, User, Within},
    server::{Shared, body::Sent, error::Refusal},
    text::{self, tokens},
    ui::pages::Site,
};

const MAX_QUERIES: usize = 5;

#[derive(Deserialize)]
pub struct Request {
    query: Queries,
    max_results: Option<usize>,
    max_tokens: Option<usize>,
    max_tokens_per_page: Option<usize>,
    #[serde(flatten)]
    filters: Filters,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`query` must be text or a list of texts")]
enum Queries {
    One(String),
    Several(Vec<String>),
}

pub async fn search(
    State(server): Shared,
    site: Site,
    user: User,
    Sent(request): Sent<Request>,
) -> Result<Json<Value>, Refusal> {
    let queries = match request.query {
        Queries::One(query) => vec![query],
        Queries::Several(queries) => queries,
    };
    if !(1..=MAX_QUERIES).contains(&queries.len()) {
        return Err(Refused::invalid("invalid_request", format!("Send from 1 to {MAX_QUERIES} queries.")).into());
    }
    // A program that searches for many people with one token must not be handed the token's owner's documents.
    let scope = Scope { within: request.filters.within.unwrap_or(Within::Web), ..request.filters.scope()? };
    let (app, user) = (&server.app, &user);
    let searches = queries
        .into_iter()
        .map(|query| Ask::for_passages(query, scope.clone()))
        .map(|ask| async move { reply::whole(app.answers.ask(user, ask).await?, Limits::default()).await });
    let mut endings = futures::future::join_all(searches.collect::<Vec<_>>()).await;
    if endings.iter().all(Result::is_err) {
        endings.remove(0)?;
    }
    let (mut results, mut room): (Vec<Value>, _) = (Vec::new(), request.max_tokens.unwrap_or(usize::MAX));
    for ending in endings.into_iter().flatten() {
        let best = ending.answer.sources.into_iter().take(request.max_results.unwrap_or(10));
        for source in best {
            let mut result = reply::result(&site, &source);
            if results.iter().all(|known| known["url"] != result["url"]) {
                let snippet = snippet(source, request.max_tokens_per_page.unwrap_or(usize::MAX).min(room));
                room = room.saturating_sub(tokens::estimate(&snippet));
                result["snippet"] = snippet.into();
                results.push(result);
            }
        }
    }
    Ok(Json(json!({"id": app::new_id(), "results": results})))
}

/// The best passages that fit, or else the start of the best one.
fn snippet(mut source: Source, mut room: usize) -> String {
    let fits =
        |text: &str, room: &mut usize| room.checked_sub(tokens::estimate(text)).map(|left| *room = left).is_some();
    let best = source.passages.first().map(|passage| passage.text.clone()).unwrap_or_default();
    source.passages.retain(|passage| fits(&passage.text, &mut room));
    if source.passages.is_empty() {
        let words = best.split_inclusive(|c| c == ' ' || text::is_unspaced(c));
        return words.take_while(|word| fits(word, &mut room)).collect();
    }
    source.passage_text()
}
