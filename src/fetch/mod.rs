//! The one door to the open web. Addresses, the operator's lists and robots.txt are checked on every hop,
//! and bodies are capped after unpacking.

mod browser;
mod error;
mod freshness;
mod images;
mod relay;
mod robots;

use std::{sync::Arc, time::Duration};

use moka::future::Cache;
use reqwest::{Client, Response, StatusCode, header};
use tokio::sync::Semaphore;
use url::Url;

pub use browser::{Browser, BrowserError};
pub use error::FetchError;
pub use freshness::Freshness;
pub use images::{Image, Images};

use self::robots::Robots;
use crate::{
    config::FetchSettings,
    net::{self, DomainFilter, Guard},
};

const MAX_REDIRECTS: usize = 8;
const ACCEPT: &str = "text/html,application/xhtml+xml,application/pdf;q=0.9,text/*;q=0.8,*/*;q=0.1";
/// Enough to see a PDF's signature, whatever the server calls the file.
const SNIFF_BYTES: usize = 1024;

pub struct Download {
    /// After redirects.
    pub url: Url,
    pub content_type: Option<String>,
    /// None when the copy that the validators describe is still good.
    pub body: Option<Vec<u8>>,
    pub freshness: Freshness,
}

pub struct Fetcher {
    door: Door,
    robots: Option<Robots>,
    hosts: Cache<String, Arc<Semaphore>>,
    settings: FetchSettings,
}

/// Sends single requests, to permitted addresses only.
#[derive(Clone)]
struct Door {
    client: Client,
    guard: Guard,
    domains: Arc<DomainFilter>,
    is_proxied: bool,
}

impl Fetcher {
    pub fn new(settings: &FetchSettings) -> Result<Self, String> {
        let guard = Guard::allowing(&settings.fetch_allow);
        let domains =
            Arc::new(DomainFilter { include: settings.allow_domains.clone(), exclude: settings.block_domains.clone() });
        let door =
            Door { client: net::page_client(settings, &guard)?, guard, domains, is_proxied: settings.proxy.is_some() };
        Ok(Self {
            robots: settings.robots.then(|| Robots::new(door.clone())),
            door,
            hosts: Cache::builder().max_capacity(4096).time_to_idle(Duration::from_secs(120)).build(),
            settings: settings.clone(),
        })
    }

    /// The caller sets the deadline. `known` describes a copy that it already holds, and where that came from.
    pub async fn fetch(&self, url: &Url, known: Option<(&Url, &Freshness)>) -> Result<Download, FetchError> {
        let mut url = url.clone();
        for _ in 0..=MAX_REDIRECTS {
            self.door.admit(&url).await?;
            let validators = known.filter(|(from, _)| **from == url).map(|(_, freshness)| freshness);
            match self.if_robots_allow(&url, self.hop(&url, validators)).await? {
                Hop::Arrived(download) => return Ok(*download),
                Hop::Redirected(next) => url = next,
            }
        }
        Err(FetchError::RedirectLoop)
    }

    async fn if_robots_allow<T>(
        &self,
        url: &Url,
        fetching: impl Future<Output = Result<T, FetchError>>,
    ) -> Result<T, FetchError> {
        match &self.robots {
            Some(robots) => robots.if_allowed(url, fetching).await,
            None => fetching.await,
        }
    }

    async fn host_permits(&self, url: &Url) -> Arc<Semaphore> {
        let host = url.host_str().unwrap_or_default().to_owned();
        self.hosts.get_with(host, async { Arc::new(Semaphore::new(self.settings.host_connections)) }).await
    }

    async fn hop(&self, url: &Url, known: Option<&Freshness>) -> Result<Hop, FetchError> {
        let _permit = self.host_permits(url).await.acquire_owned().await;
        let request = self.door.client.get(url.clone()).header(header::ACCEPT, ACCEPT);
        let mut response = request.headers(known.map(Freshness::conditions).unwrap_or_default()).send().await?;
        if let Some(next) = redirect(url, &response)? {
            return Ok(Hop::Redirected(next));
        }
        let content_type =
            response.headers().get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok()).map(str::to_owned);
        let freshness = Freshness::of(response.headers());
        let (body, freshness) = match (response.status(), known) {
            (StatusCode::NOT_MODIFIED, Some(known)) => (None, known.renewed_by(freshness)),
            (status, _) if status.is_success() => {
                (Some(self.body(&mut response, content_type.as_deref()).await?), freshness)
            }
            (status, _) => return Err(FetchError::Status(status)),
        };
        Ok(Hop::Arrived(Box::new(Download { url: url.clone(), content_type, body, freshness })))
    }

    async fn body(&self, response: &mut Response, content_type: Option<&str>) -> Result<Vec<u8>, FetchError> {
        let kind = content_type.unwrap_or_default().split('/').next().unwrap_or_default().to_lowercase();
        if ["image", "video", "audio", "font"].contains(&kind.as_str()) {
            return Err(FetchError::NotText(kind));
        }
        let declared = response.content_length().unwrap_or(0);
        let mut body = Vec::new();
        net::read_past(response, &mut body, SNIFF_BYTES).await?;
        let limit = self.settings.size_limit(&body);
        if declared <= limit as u64 {
            net::read_past(response, &mut body, limit).await?;
        }
        if declared > limit as u64 || body.len() > limit { Err(FetchError::TooLarge(limit)) } else { Ok(body) }
    }
}

enum Hop {
    Arrived(Box<Download>),
    Redirected(Url),
}

impl Door {
    async fn admit(&self, url: &Url) -> Result<(), FetchError> {
        if !matches!(url.scheme(), "http" | "https") {
            return Err(FetchError::Scheme);
        }
        if !self.domains.permits(url) {
            return Err(FetchError::Blocked);
        }
        self.guard.check_literal(url)?;
        if self.is_proxied {
            self.guard.check_name(url).await?;
        }
        Ok(())
    }
}

fn redirect(from: &Url, response: &Response) -> Result<Option<Url>, FetchError> {
    if !matches!(response.status().as_u16(), 301 | 302 | 303 | 307 | 308) {
        return Ok(None);
    }
    let location = response.headers().get(header::LOCATION).map(|value| String::from_utf8_lossy(value.as_bytes()));
    let mut next =
        location.and_then(|location| from.join(&location).ok()).ok_or(FetchError::Status(response.status()))?;
    next.set_fragment(None);
    Ok(Some(next))
}
