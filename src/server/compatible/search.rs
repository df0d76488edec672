//! Perplexity's Search API: ranked pages, each with its best passages as the snippet.

use axum::{Json, extract::State};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    filters::Filters,
    reply::{self, Limits},
};
use crate::{
    app::{Ask, Refused},
    domain::{Source, User},
    server::{Shared, body::Sent, error::Refusal},
    store,
    text::tokens,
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
    let (scope, app, user) = (request.filters.scope()?, &server.app, &user);
    let searches = queries
        .into_iter()
        .map(|query| Ask::for_passages(query, scope.clone()))
        .map(|ask| async move { reply::whole(app.ask(user, ask).await?, Limits::default()).await });
    let (mut sources, mut room): (Vec<Source>, _) = (Vec::new(), request.max_tokens.unwrap_or(usize::MAX));
    for ending in futures::future::try_join_all(searches.collect::<Vec<_>>()).await? {
        for mut source in ending.answer.sources.into_iter().take(request.max_results.unwrap_or(10)) {
            if sources.iter().all(|known| known.url != source.url) {
                let mut own_room = request.max_tokens_per_page.unwrap_or(usize::MAX).min(room);
                source.passages.retain(|passage| {
                    let cost = tokens::estimate(&passage.text);
                    own_room.checked_sub(cost).map(|left| (own_room, room) = (left, room - cost)).is_some()
                });
                sources.push(source);
            }
        }
    }
    Ok(Json(json!({"id": store::new_id(), "results": reply::results(&site, &sources)})))
}
