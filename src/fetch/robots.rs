//! Obeys robots.txt without putting its round trip in front of the page's.
//! For a site not seen lately, both are requested together, and the page is dropped unread if it is disallowed.

use std::{pin::pin, sync::Arc, time::Duration};

use futures::FutureExt;
use moka::{Expiry, future::Cache};
use texting_robots::Robot;
use tokio::time::timeout;
use url::Url;

use super::{Door, FetchError, redirect};
use crate::net;

/// A nearby site answers within this, and is then never asked for a disallowed page.
const HEAD_START: Duration = Duration::from_millis(30);
const PATIENCE: Duration = Duration::from_millis(1500);
const MAX_BYTES: usize = 500 << 10;
const CACHE_BYTES: u64 = 16 << 20;
const MAX_REDIRECTS: usize = 5;

enum Rules {
    /// With the file's size.
    Listed(Box<Robot>, usize),
    None,
    /// A failing site is taken to disallow everything, as RFC 9309 asks.
    Failing,
    /// No reply. The page's own request will show whether the site is up.
    Unknown,
}

pub struct Robots {
    door: Door,
    sites: Cache<Url, Arc<Rules>>,
}

impl Robots {
    pub(super) fn new(door: Door) -> Self {
        let weigh = |_: &Url, rules: &Arc<Rules>| {
            if let Rules::Listed(_, bytes) = **rules { 1000 + 8 * bytes as u32 } else { 500 }
        };
        Self { door, sites: Cache::builder().max_capacity(CACHE_BYTES).weigher(weigh).expire_after(Lifetime).build() }
    }

    pub async fn if_allowed<T>(
        &self,
        url: &Url,
        fetching: impl Future<Output = Result<T, FetchError>>,
    ) -> Result<T, FetchError> {
        let Ok(file) = url.join("/robots.txt") else { return fetching.await };
        crate::metrics::looked_up("robots", self.sites.contains_key(&file).then_some(()));
        let loading = async {
            Arc::new(timeout(PATIENCE, self.load(file.clone())).await.ok().flatten().unwrap_or(Rules::Unknown))
        };
        let mut verdict = pin!(self.sites.get_with_by_ref(&file, loading).map(|rules| match &*rules {
            Rules::Listed(robot, _) if !robot.allowed(url.as_str()) => Err(FetchError::Robots),
            Rules::Failing => Err(FetchError::Network("its robots.txt gives a server error".to_owned())),
            _ => Ok(()),
        }));
        match timeout(HEAD_START, &mut verdict).await {
            Ok(verdict) => {
                verdict?;
                fetching.await
            }
            Err(_) => tokio::try_join!(verdict, fetching).map(|((), fetched)| fetched),
        }
    }

    async fn load(&self, mut url: Url) -> Option<Rules> {
        for _ in 0..=MAX_REDIRECTS {
            self.door.admit(&url).await.ok()?;
            let mut response = self.door.client.get(url.clone()).send().await.ok()?;
            if let Some(next) = redirect(&url, &response).ok()? {
                url = next;
                continue;
            }
            let mut body = Vec::new();
            net::read_past(&mut response, &mut body, MAX_BYTES).await.ok()?;
            body.truncate(MAX_BYTES);
            return Some(match response.status().as_u16() {
                200 => {
                    let parse = move || {
                        Robot::new("ibid", &body)
                            .map_or(Rules::None, |robot| Rules::Listed(Box::new(robot), body.len()))
                    };
                    tokio::task::spawn_blocking(parse).await.ok()?
                }
                500.. => Rules::Failing,
                _ => Rules::None,
            });
        }
        Some(Rules::None)
    }
}

struct Lifetime;

impl Expiry<Url, Arc<Rules>> for Lifetime {
    fn expire_after_create(&self, _: &Url, rules: &Arc<Rules>, _: std::time::Instant) -> Option<Duration> {
        Some(Duration::from_secs(if matches!(**rules, Rules::Failing | Rules::Unknown) { 120 } else { 6 * 3600 }))
    }
}
