//! Sites' icons and pages' pictures. ibid fetches them, so that a reader's browser contacts no other site.

use std::{sync::Arc, time::Duration};

use moka::{future::Cache, policy::EvictionPolicy};
use reqwest::header;
use tokio::sync::Semaphore;
use url::Url;

use super::{FetchError, Fetcher, MAX_REDIRECTS, redirect};
use crate::net;

const MAX_ICON_BYTES: usize = 200 << 10;
const MAX_PICTURE_BYTES: usize = 3 << 20;
/// A small file can unpack to more than a browser has memory for.
const MAX_PIXELS: usize = 25_000_000;
/// Anything smaller is an icon or a tracker.
const LEAST_SIDE: usize = 90;
const CACHE_BYTES: u64 = 24 << 20;
const PICTURES_AT_ONCE: usize = 8;
const ICON_PATIENCE: Duration = Duration::from_secs(3);
const PICTURE_PATIENCE: Duration = Duration::from_secs(6);
const KEPT_FOR: Duration = Duration::from_secs(60 * 60);
const ACCEPT: &str = "image/webp,image/jpeg,image/png,image/*;q=0.5";
/// Each with the place at which a file has it. SVG is not among them, because it can carry script.
const SIGNATURES: [(usize, &[u8], &str); 5] = [
    (0, b"\0\0\x01\0", "image/x-icon"),
    (0, b"\x89PNG", "image/png"),
    (0, b"GIF8", "image/gif"),
    (0, b"\xff\xd8\xff", "image/jpeg"),
    (8, b"WEBP", "image/webp"),
];

#[derive(Clone)]
pub struct Image {
    pub media_type: &'static str,
    pub bytes: Arc<[u8]>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Icon,
    Picture,
}

pub struct Images {
    cache: Cache<(Kind, Url), Option<Image>>,
    /// Apart from those of pages, so that no answer waits for a picture.
    permits: Semaphore,
}

impl Default for Images {
    fn default() -> Self {
        let weigh = |_: &_, image: &Option<Image>| 2500 + image.as_ref().map_or(0, |image| image.bytes.len() as u32);
        let cache = Cache::builder().max_capacity(CACHE_BYTES).weigher(weigh).eviction_policy(EvictionPolicy::lru());
        Self { cache: cache.time_to_live(KEPT_FOR).build(), permits: Semaphore::new(PICTURES_AT_ONCE) }
    }
}

impl Images {
    pub async fn icon(&self, fetcher: &Fetcher, page: &Url) -> Option<Image> {
        let key = (Kind::Icon, page.join("/favicon.ico").ok()?);
        crate::metrics::looked_up("icons", self.cache.contains_key(&key).then_some(()));
        let loading = async { tokio::time::timeout(ICON_PATIENCE, load(fetcher, key.clone())).await.ok()? };
        self.cache.get_with_by_ref(&key, loading).await
    }

    pub async fn picture(&self, fetcher: &Fetcher, url: Url) -> Option<Image> {
        let key = (Kind::Picture, url);
        if let Some(known) = crate::metrics::looked_up("pictures", self.cache.get(&key).await) {
            return known;
        }
        let _permit = tokio::time::timeout(PICTURE_PATIENCE, self.permits.acquire()).await.ok()?;
        let loading = async {
            let image = tokio::time::timeout(PICTURE_PATIENCE, load(fetcher, key.clone())).await.ok()??;
            let imagesize::ImageSize { width, height } = imagesize::blob_size(&image.bytes).ok()?;
            (width.min(height) >= LEAST_SIDE && width.saturating_mul(height) <= MAX_PIXELS).then_some(image)
        };
        self.cache.get_with_by_ref(&key, loading).await
    }
}

async fn load(fetcher: &Fetcher, (kind, mut url): (Kind, Url)) -> Option<Image> {
    let limit = if kind == Kind::Icon { MAX_ICON_BYTES } else { MAX_PICTURE_BYTES };
    for _ in 0..=MAX_REDIRECTS {
        fetcher.door.admit(&url).await.ok()?;
        let request = fetcher.door.client.get(url.clone()).header(header::ACCEPT, ACCEPT);
        let sending = async { Ok::<_, FetchError>(request.send().await?.error_for_status()?) };
        let mut response = match kind {
            Kind::Icon => sending.await,
            Kind::Picture => fetcher.if_robots_allow(&url, sending).await,
        }
        .ok()?;
        match redirect(&url, &response).ok()? {
            Some(next) => url = next,
            None => {
                let mut bytes = Vec::new();
                net::read_past(&mut response, &mut bytes, limit).await.ok()?;
                let has = |at: usize, signature: &[u8]| bytes.get(at..at + signature.len()) == Some(signature);
                let (.., media_type) = SIGNATURES.into_iter().find(|(at, signature, _)| has(*at, signature))?;
                return (bytes.len() <= limit).then(|| Image { media_type, bytes: bytes.into() });
            }
        }
    }
    None
}
