//! Sites' icons. ibid fetches them, so that a reader's browser contacts no other site.

use std::{sync::Arc, time::Duration};

use moka::future::Cache;
use url::Url;

use super::{Fetcher, MAX_REDIRECTS, redirect};
use crate::net;

const MAX_BYTES: usize = 200 << 10;
const CACHE_BYTES: u64 = 4 << 20;
const PATIENCE: Duration = Duration::from_secs(3);
const KEPT_FOR: Duration = Duration::from_secs(24 * 60 * 60);
/// SVG is not among them, because it can carry script.
const SIGNATURES: [(&[u8], &str); 4] = [
    (b"\0\0\x01\0", "image/x-icon"),
    (b"\x89PNG", "image/png"),
    (b"GIF8", "image/gif"),
    (b"\xff\xd8\xff", "image/jpeg"),
];

#[derive(Clone)]
pub struct Icon {
    pub media_type: &'static str,
    pub bytes: Arc<[u8]>,
}

pub struct Icons(Cache<Url, Option<Icon>>);

impl Default for Icons {
    fn default() -> Self {
        let weigh = |_: &Url, icon: &Option<Icon>| 500 + icon.as_ref().map_or(0, |icon| icon.bytes.len() as u32);
        Self(Cache::builder().max_capacity(CACHE_BYTES).weigher(weigh).time_to_live(KEPT_FOR).build())
    }
}

impl Icons {
    pub async fn of(&self, fetcher: &Fetcher, page: &Url) -> Option<Icon> {
        let url = page.join("/favicon.ico").ok()?;
        crate::metrics::looked_up("icons", self.0.contains_key(&url).then_some(()));
        let loading = async { tokio::time::timeout(PATIENCE, load(fetcher, url.clone())).await.ok()? };
        self.0.get_with_by_ref(&url, loading).await
    }
}

async fn load(fetcher: &Fetcher, mut url: Url) -> Option<Icon> {
    for _ in 0..=MAX_REDIRECTS {
        fetcher.door.admit(&url).await.ok()?;
        let mut response = fetcher.door.client.get(url.clone()).send().await.ok()?.error_for_status().ok()?;
        match redirect(&url, &response).ok()? {
            Some(next) => url = next,
            None => {
                let mut bytes = Vec::new();
                net::read_past(&mut response, &mut bytes, MAX_BYTES).await.ok()?;
                let (_, media_type) = SIGNATURES.into_iter().find(|(signature, _)| bytes.starts_with(signature))?;
                return (bytes.len() <= MAX_BYTES).then(|| Icon { media_type, bytes: bytes.into() });
            }
        }
    }
    None
}
