//! Carries the requests of a page's scripts, which have no network of their own, through the same door as any other.

use reqwest::Method;
use url::Url;

use super::{
    FetchError, Fetcher,
    browser::{Request, Response},
};
use crate::net;

/// These are for the client to set, or describe a body that has been unpacked since.
const OWN_HEADERS: [&str; 7] =
    ["host", "user-agent", "connection", "accept-encoding", "content-encoding", "content-length", "transfer-encoding"];

impl Fetcher {
    /// One hop, so that a redirect comes here again. A script may send data only to its `page`'s own site.
    pub async fn relay(&self, page: &Url, Request { url, method, headers, body }: Request) -> Option<Response> {
        let method: Method = method.parse().ok()?;
        let is_permitted = method.is_safe() || (method == Method::POST && url.origin() == page.origin());
        is_permitted.then_some(())?;
        self.door.admit(&url).await.ok()?;
        let is_passed = |name: &str| !OWN_HEADERS.iter().any(|own| own.eq_ignore_ascii_case(name));
        let sending = async {
            let _permit = self.host_permits(&url).await.acquire_owned().await;
            let mut request = self.door.client.request(method, url.clone());
            for (name, value) in headers.iter().filter(|(name, _)| is_passed(name)) {
                request = request.header(name, value);
            }
            let mut response = body.into_iter().fold(request, |request, body| request.body(body)).send().await?;
            let (mut body, limit) = (Vec::new(), self.settings.max_page_bytes);
            net::read_past(&mut response, &mut body, limit).await?;
            if body.len() > limit {
                return Err(FetchError::TooLarge(limit));
            }
            let headers = response.headers().iter().filter(|(name, _)| is_passed(name.as_str()));
            let headers =
                headers.map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned()));
            Ok(Response { status: response.status().as_u16(), headers: headers.collect(), body })
        };
        self.if_robots_allow(&url, sending).await.ok()
    }
}
