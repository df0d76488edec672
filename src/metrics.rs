//! What this process has done, for Prometheus and the administrator's page. No label comes from a user.

use std::{collections::BTreeMap, sync::LazyLock, time::Duration};

use jiff::Timestamp;
use parking_lot::Mutex;
use prometheus_client::{
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

use crate::domain::Answer;

type Labels = Vec<(&'static str, String)>;

#[derive(Clone, Default)]
pub struct Health {
    pub successes: usize,
    pub failures: usize,
    /// When it was last asked, and what went wrong then.
    pub last: Option<(Timestamp, Option<String>)>,
}

struct Metrics {
    registry: Registry,
    answers: Family<Labels, Counter>,
    running: Gauge,
    stages: Family<Labels, Histogram>,
    tokens: Family<Labels, Counter>,
    pages: Family<Labels, Counter>,
    caches: Family<Labels, Counter>,
    providers: Family<Labels, Histogram>,
    requests: Family<Labels, Counter>,
    health: Mutex<BTreeMap<String, Health>>,
}

static METRICS: LazyLock<Metrics> = LazyLock::new(|| {
    let times =
        || Family::<Labels, Histogram>::new_with_constructor(|| Histogram::new(exponential_buckets(0.005, 2.5, 12)));
    let [answers, tokens, pages, caches, requests] = [(); 5].map(|()| Family::<Labels, Counter>::default());
    let (running, stages, providers, mut registry) =
        (Gauge::default(), times(), times(), Registry::with_prefix("ibid"));
    registry.register("answers", "Answers that have ended", answers.clone());
    registry.register("answers_running", "Answers being written", running.clone());
    registry.register("stage_seconds", "Time in each stage of an answer", stages.clone());
    registry.register("model_tokens", "The chat model's tokens, as estimated", tokens.clone());
    registry.register("pages", "Pages and documents read or skipped", pages.clone());
    registry.register("cache_lookups", "Lookups in each cache", caches.clone());
    registry.register(
        "provider_seconds",
        "Calls to search providers, and to chat models until their first token",
        providers.clone(),
    );
    registry.register("http_requests", "Requests by route and status", requests.clone());
    Metrics { registry, answers, running, stages, tokens, pages, caches, providers, requests, health: Mutex::default() }
});

fn labels<const N: usize>(pairs: [(&'static str, &str); N]) -> Labels {
    pairs.map(|(name, value)| (name, value.to_owned())).into()
}

pub fn text() -> String {
    let mut text = String::new();
    let _ = prometheus_client::encoding::text::encode(&mut text, &METRICS.registry);
    text
}

pub fn answer_began() {
    METRICS.running.inc();
}

pub fn answer_ended(answer: &Answer) {
    METRICS.running.dec();
    let mode = if answer.plan.is_empty() { "quick" } else { "research" };
    METRICS
        .answers
        .get_or_create(&labels([("mode", mode), ("status", &format!("{:?}", answer.status).to_lowercase())]))
        .inc();
    for stage in &answer.timeline {
        let seconds = (stage.end_ms - stage.start_ms) as f64 / 1000.0;
        METRICS.stages.get_or_create(&labels([("mode", mode), ("stage", &stage.stage)])).observe(seconds);
    }
    for (kind, count) in [("prompt", answer.usage.prompt_tokens), ("completion", answer.usage.completion_tokens)] {
        METRICS.tokens.get_or_create(&labels([("kind", kind)])).inc_by(count as u64);
    }
    for (outcome, count) in [("read", answer.read.len()), ("skipped", answer.skipped.len())] {
        METRICS.pages.get_or_create(&labels([("outcome", outcome)])).inc_by(count as u64);
    }
}

/// Counts a hit or a miss, and passes on what was found.
pub fn looked_up<T>(cache: &str, found: Option<T>) -> Option<T> {
    METRICS
        .caches
        .get_or_create(&labels([("cache", cache), ("outcome", if found.is_some() { "hit" } else { "miss" })]))
        .inc();
    found
}

pub fn provider_call(provider: &str, time: Duration, failure: Option<String>) {
    let outcome = if failure.is_some() { "failure" } else { "success" };
    METRICS
        .providers
        .get_or_create(&labels([("provider", provider), ("outcome", outcome)]))
        .observe(time.as_secs_f64());
    let mut all = METRICS.health.lock();
    let health = all.entry(provider.to_owned()).or_default();
    *(if failure.is_some() { &mut health.failures } else { &mut health.successes }) += 1;
    health.last = Some((Timestamp::now(), failure));
}

pub fn health_of(provider: &str) -> Health {
    METRICS.health.lock().get(provider).cloned().unwrap_or_default()
}

/// `route` is the pattern, not the path.
pub fn request(route: &str, status: &str) {
    METRICS.requests.get_or_create(&labels([("route", route), ("status", status)])).inc();
}
