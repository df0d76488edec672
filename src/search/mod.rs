//! Asks the providers in order until one has results. A provider that refuses is rested, and the answer says so.

mod health;
mod provider;
mod providers;
mod results;

use std::{sync::Arc, time::Duration};

use moka::future::Cache;
use reqwest::{Client, RequestBuilder};
use tokio::time::{Instant, timeout_at};

pub use provider::Query;

use self::{
    health::Health,
    provider::{Provider, Refusal, Reply},
};
use crate::{
    config::SearchSettings,
    domain::{Focus, Hit, Notice, NoticeCode, Problem, TextForm},
    metrics, net,
};

/// A provider's share of the wait while another stands behind it.
const TURN: Duration = Duration::from_secs(6);
/// With less time than this, a provider would be rested for no fault of its own.
const LEAST_TURN: Duration = Duration::from_secs(1);
const CACHE_TIME: Duration = Duration::from_secs(300);
const CACHE_BYTES: u64 = 16 << 20;
const MAX_REPLY_BYTES: usize = 16 << 20;

pub struct Searcher {
    client: Client,
    providers: Vec<(Box<dyn Provider>, Health)>,
    cache: Cache<(usize, Query), Arc<Vec<Hit>>>,
    timeout: Duration,
    /// The names of those that are mended on the setup page.
    from_the_page: Vec<&'static str>,
}

#[derive(Default)]
pub struct Outcome {
    /// Each provider that answered, with the hits that it gave.
    pub answers: Vec<(&'static str, Arc<Vec<Hit>>)>,
    pub notices: Vec<Notice>,
    /// Where to go on if none of the hits can be read.
    pub untried: Option<Untried>,
}

/// The providers that a search has not come to, and the time that it has for them.
pub struct Untried {
    query: Query,
    order: Vec<usize>,
    deadline: Instant,
}

impl Untried {
    pub fn query(&self) -> &Query {
        &self.query
    }

    pub fn has_time(&self) -> bool {
        Instant::now() + LEAST_TURN <= self.deadline
    }
}

impl Searcher {
    pub fn new(settings: &SearchSettings, client: Client, contact: Option<&str>) -> Result<Self, String> {
        let mut from_the_page = Vec::new();
        let providers = settings.providers().into_iter().map(|name| {
            let provider = providers::named(name, settings, contact)?;
            from_the_page.extend(settings.from_the_page.contains(&name).then(|| provider.name()));
            let health = Health::paced(provider.pace(), provider.per_minute());
            Ok((provider, health))
        });
        let weigh = |hit: &Hit| 400 + hit.snippet.len() + hit.text.as_ref().map_or(0, String::len);
        Ok(Self {
            client,
            providers: providers.collect::<Result<_, String>>()?,
            cache: Cache::builder()
                .max_capacity(CACHE_BYTES)
                .weigher(move |_, hits: &Arc<Vec<Hit>>| 1000 + hits.iter().map(weigh).sum::<usize>() as u32)
                .time_to_live(CACHE_TIME)
                .build(),
            timeout: settings.search_timeout,
            from_the_page,
        })
    }

    fn explain(&self, refusal: &Refusal, provider: &dyn Provider) -> String {
        refusal.explain(provider, self.from_the_page.contains(&provider.name()))
    }

    /// The providers that a question with this focus goes to, in order.
    pub fn names(&self, focus: Focus) -> Vec<&'static str> {
        self.serving(focus).into_iter().map(|index| self.providers[index].0.name()).collect()
    }

    /// Specialists come first. With none for a focus, whatever is configured does its best.
    fn serving(&self, focus: Focus) -> Vec<usize> {
        let all = 0..self.providers.len();
        let with = |speciality| all.clone().filter(move |&index| self.providers[index].0.speciality() == speciality);
        let serving: Vec<_> = with(Some(focus)).chain(with(None)).collect();
        if serving.is_empty() { all.collect() } else { serving }
    }

    pub async fn search(&self, query: &Query) -> Result<Outcome, Problem> {
        let deadline = Instant::now() + self.timeout;
        self.go_on(Untried { query: query.clone(), order: self.serving(query.focus), deadline }).await
    }

    pub async fn go_on(&self, Untried { query, order, deadline }: Untried) -> Result<Outcome, Problem> {
        let mut outcome = Outcome::default();
        for (place, &index) in order.iter().enumerate() {
            let (provider, health) = &self.providers[index];
            let behind = order[place + 1..].iter().filter(|&&next| self.providers[next].1.resting().is_none()).count();
            let left = deadline.saturating_duration_since(Instant::now());
            let turn = if behind == 0 { left } else { TURN.min(left / 2) };
            let result =
                match (metrics::looked_up("searches", self.cache.get(&(index, query.clone())).await), health.resting())
                {
                    (Some(hits), _) => Ok(hits),
                    // A fault may have been mended, and with nobody else to ask it costs nothing to see.
                    (None, Some(refusal)) if behind > 0 || refusal.is_limit() => Err(refusal),
                    (None, _) => self.ask_cached(index, &query, turn).await,
                };
            match result {
                Ok(hits) => {
                    let is_enough = !hits.is_empty();
                    outcome.answers.push((provider.name(), hits));
                    if is_enough {
                        let order = order[place + 1..].to_vec();
                        outcome.untried = (!order.is_empty()).then_some(Untried { query, order, deadline });
                        break;
                    }
                }
                Err(refusal) if refusal.is_empty_result() => {
                    outcome.answers.push((provider.name(), Arc::default()));
                    outcome.notices.push(Problem::new("engines_silent", self.explain(&refusal, &**provider)).into());
                }
                Err(refusal) => {
                    outcome.notices.push(Notice::new(NoticeCode::ProviderResting, self.explain(&refusal, &**provider)))
                }
            }
        }
        if outcome.answers.is_empty() && !outcome.notices.is_empty() {
            let reasons: Vec<_> = outcome.notices.into_iter().map(|notice| notice.message).collect();
            return Err(Problem::new("search_failed", format!("The search failed. {}", reasons.join(" "))));
        }
        for notice in outcome.notices.iter_mut().filter(|notice| notice.code == NoticeCode::ProviderResting) {
            notice.message.push_str(" It is resting, and the next provider was asked.");
        }
        Ok(outcome)
    }

    /// Tries every provider, for `ibid doctor`. Each gives its number of results, or what to change.
    pub async fn examine(&self, query: &Query) -> Vec<(&'static str, Result<usize, String>)> {
        let trials = self.providers.iter().enumerate().map(|(index, (provider, _))| async move {
            let hits = self.ask_cached(index, query, self.timeout).await;
            (
                provider.name(),
                hits.map(|hits| hits.iter().filter(|hit| !hit.is_video).count())
                    .map_err(|refusal| self.explain(&refusal, &**provider)),
            )
        });
        futures::future::join_all(trials).await
    }

    async fn ask_cached(&self, index: usize, query: &Query, turn: Duration) -> Result<Arc<Vec<Hit>>, Refusal> {
        let (provider, health) = &self.providers[index];
        let (started, deadline) = (Instant::now(), Instant::now() + turn);
        let asking = async {
            let result = timeout_at(deadline, self.ask(&**provider, health, query, deadline)).await;
            let result = result.unwrap_or(Err(Refusal::Slow));
            health.record(result.as_ref().err());
            let fault = result.as_ref().err().filter(|refusal| !refusal.is_empty_result());
            metrics::provider_call(
                provider.name(),
                started.elapsed(),
                fault.map(|fault| self.explain(fault, &**provider)),
            );
            result.map(Arc::new)
        };
        let shared = self.cache.try_get_with((index, query.clone()), asking);
        let hits = shared.await.map_err(|refusal| (*refusal).clone())?;
        if hits.is_empty() {
            self.cache.invalidate(&(index, query.clone())).await;
        }
        Ok(hits)
    }

    async fn ask(
        &self,
        provider: &dyn Provider,
        health: &Health,
        query: &Query,
        deadline: Instant,
    ) -> Result<Vec<Hit>, Refusal> {
        let mut result = self.send(provider, health, query, deadline).await;
        if let Some(pause) = result.as_ref().err().and_then(|refusal| health.pause_before_retry(refusal)) {
            tokio::time::sleep(pause).await;
            result = self.send(provider, health, query, deadline).await;
        }
        let found_nothing = result
            .as_ref()
            .map_or_else(|refusal| matches!(refusal, Refusal::Query(_) | Refusal::Silent { .. }), Vec::is_empty);
        if found_nothing && let Some(looser) = provider.looser(query) {
            result = self.send(provider, health, &looser, deadline).await;
        }
        Ok(results::usable(result?, query))
    }

    async fn send(
        &self,
        provider: &dyn Provider,
        health: &Health,
        query: &Query,
        deadline: Instant,
    ) -> Result<Vec<Hit>, Refusal> {
        health.wait_turn(deadline).await?;
        let found = self.exchange(provider.request(&self.client, query)).await?;
        health.hold_for(provider.backoff(&found));
        let mut hits = provider.hits(&found, query)?;
        if let Some(request) = provider.texts_request(&self.client, &found) {
            // It belongs to the same turn: a backoff is asked for one method, and this is another.
            let reply = self.exchange(request).await?;
            health.hold_for(provider.backoff(&reply));
            let mut texts = provider.texts(&found, &reply)?;
            for hit in &mut hits {
                (hit.text, hit.form) = (texts.remove(&hit.url), TextForm::Html);
            }
        }
        Ok(hits)
    }

    async fn exchange(&self, request: RequestBuilder) -> Result<Reply, Refusal> {
        let unreachable = |error: reqwest::Error| Refusal::Down(net::cause(&error));
        let mut response = request.send().await.map_err(unreachable)?;
        let mut body = Vec::new();
        net::read_past(&mut response, &mut body, MAX_REPLY_BYTES).await.map_err(unreachable)?;
        if body.len() > MAX_REPLY_BYTES {
            return Err(Refusal::Unusable(format!("sent a reply of over {} MB", MAX_REPLY_BYTES >> 20)));
        }
        Ok(Reply::new(response.status().as_u16(), response.headers().clone(), body))
    }
}
