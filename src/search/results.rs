//! Keeps the usable hits of a reply, once each, and enforces filters that a provider may have ignored.

use std::collections::HashSet;

use url::Url;

use super::Query;
use crate::{domain::Hit, text};

const TRACKERS: [&str; 12] = [
    "fbclid", "gclid", "dclid", "msclkid", "yclid", "igshid", "mc_cid", "mc_eid", "srsltid", "ref_src", "_ga", "_hsenc",
];
const MOST_VIDEOS: usize = 4;
const MAX_URL_BYTES: usize = 4096;

pub fn usable(hits: Vec<Hit>, query: &Query) -> Vec<Hit> {
    let (mut seen, since) = (HashSet::new(), query.since());
    let (videos, mut pages): (Vec<_>, Vec<_>) = hits
        .into_iter()
        .filter(|hit| matches!(hit.url.scheme(), "http" | "https") && hit.url.as_str().len() <= MAX_URL_BYTES)
        .filter(|hit| query.domains.permits(&hit.url))
        .filter(|hit| hit.published.zip(since).is_none_or(|(published, since)| published >= since))
        .map(|hit| Hit {
            url: canonical(hit.url),
            title: text::shortened(&hit.title, 300),
            snippet: text::shortened(&hit.snippet, 2000),
            ..hit
        })
        .filter(|hit| seen.insert((hit.is_video, identity(&hit.url))))
        .partition(|hit| hit.is_video);
    pages.truncate(query.count);
    // Videos alone answer nothing, and must not keep the next provider from being asked.
    let room = if pages.is_empty() { 0 } else { MOST_VIDEOS };
    pages.extend(videos.into_iter().filter(|video| !video.title.is_empty()).take(room));
    pages
}

/// The other parameters keep their exact spelling, which some servers depend on.
fn canonical(mut url: Url) -> Url {
    let is_tracker = |name: &str| name.starts_with("utm_") || TRACKERS.contains(&name);
    let pairs = url.query().unwrap_or_default().split('&');
    let kept =
        pairs.filter(|pair| !is_tracker(pair.split('=').next().unwrap_or_default())).collect::<Vec<_>>().join("&");
    url.set_query(Some(kept.as_str()).filter(|kept| !kept.is_empty()));
    url.set_fragment(None);
    let _ = (url.set_username(""), url.set_password(None));
    url
}

fn identity(url: &Url) -> String {
    format!("{} {:?} {} {:?}", Hit::site(url), url.port(), url.path().trim_end_matches('/'), url.query())
}
