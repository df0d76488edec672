//! How long a fetched page may be reused, and how to ask whether it has changed.

use std::time::{Duration, Instant, SystemTime};

use headers::{Age, CacheControl, Expires, HeaderMapExt};
use reqwest::header::{self, HeaderMap, HeaderValue};

const USUAL_LIFETIME: Duration = Duration::from_secs(10 * 60);
const LONGEST_LIFETIME: Duration = Duration::from_secs(24 * 3600);

#[derive(Clone, Debug)]
pub struct Freshness {
    pub may_store: bool,
    fetched: Instant,
    /// None if the site did not say.
    lifetime: Option<Duration>,
    etag: Option<HeaderValue>,
    last_modified: Option<HeaderValue>,
}

impl Freshness {
    pub fn of(headers: &HeaderMap) -> Self {
        let control = headers.typed_get::<CacheControl>().unwrap_or_else(CacheControl::new);
        let age = headers.typed_get::<Age>().map_or(Duration::ZERO, Duration::from);
        let until_expiry = headers.contains_key(header::EXPIRES).then(|| {
            let expires = headers.typed_get::<Expires>().map(SystemTime::from);
            expires.and_then(|expires| expires.duration_since(SystemTime::now()).ok()).unwrap_or_default()
        });
        let stated =
            control.s_max_age().or(control.max_age()).map(|lifetime| lifetime.saturating_sub(age)).or(until_expiry);
        // A copy, because the original shares the memory of the whole response.
        let owned =
            |name| headers.get(name).and_then(|value: &HeaderValue| HeaderValue::from_bytes(value.as_bytes()).ok());
        Self {
            may_store: !control.no_store(),
            fetched: Instant::now(),
            lifetime: if control.no_cache() { Some(Duration::ZERO) } else { stated },
            etag: owned(header::ETAG),
            last_modified: owned(header::LAST_MODIFIED),
        }
    }

    pub fn is_fresh(&self) -> bool {
        self.may_store && self.fetched.elapsed() < self.lifetime.unwrap_or(USUAL_LIFETIME).min(LONGEST_LIFETIME)
    }

    /// The page may stay the same while the data that its scripts fetch changes.
    pub fn of_what_scripts_made(self) -> Self {
        let lifetime = self.lifetime.map(|lifetime| lifetime.min(USUAL_LIFETIME));
        Self { lifetime, etag: None, last_modified: None, ..self }
    }

    pub(super) fn conditions(&self) -> HeaderMap {
        let conditions = [(header::IF_NONE_MATCH, &self.etag), (header::IF_MODIFIED_SINCE, &self.last_modified)];
        conditions.into_iter().filter_map(|(name, value)| Some((name, value.clone()?))).collect()
    }

    /// A 304 need not repeat what has not changed.
    pub(super) fn renewed_by(&self, newer: Self) -> Self {
        let known = self.clone();
        Self {
            lifetime: newer.lifetime.or(known.lifetime),
            etag: newer.etag.or(known.etag),
            last_modified: newer.last_modified.or(known.last_modified),
            ..newer
        }
    }
}
