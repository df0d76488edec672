//! Opens the browser's one tab, waits for the page to come to rest, and copies it out.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout_at};
use url::Url;

use super::protocol::Protocol;
use super::requests::Traffic;
use super::{BrowserError, MEGABYTE, Rendered, is_web};

pub const MAX_HTML_BYTES: usize = 8 * MEGABYTE;
const LOOK_EVERY: Duration = Duration::from_millis(100);
/// Rest is counted in looks, not in time, so that a busy machine gives the page longer.
const QUIET_LOOKS: usize = 7;
/// A page that shows nothing yet is likely to be waiting on a timer.
const QUIET_LOOKS_WHEN_BLANK: usize = 30;
const PAGE_SCRIPT: &str = include_str!("page.js");

/// The page once it rests, or as it stands at `copy_at`.
pub async fn read(
    protocol: &Protocol,
    traffic: &Traffic,
    url: &Url,
    copy_at: Instant,
) -> Result<Rendered, BrowserError> {
    let tab = Tab::open(protocol).await?;
    let navigation = tab.ask("Page.navigate", json!({ "url": url.as_str() })).await?;
    if let Some(reason) = navigation["errorText"].as_str() {
        return Err(BrowserError::NotLoaded(reason.to_owned()));
    }
    if timeout_at(copy_at, tab.rest(traffic)).await.is_err() {
        tracing::debug!("a page did not come to rest, and is read as it stands");
    }
    loop {
        match tab.evaluate(&format!("copy({MAX_HTML_BYTES})")).await {
            Some(copy) => return rendered(&copy),
            None => sleep(LOOK_EVERY).await,
        }
    }
}

/// Dismisses dialogs, closes any pop-up that got past the blocker, and notices a crash.
pub fn attend(protocol: &Protocol, event: &Value) -> Result<(), BrowserError> {
    let params = &event["params"];
    match event["method"].as_str() {
        Some("Page.javascriptDialogOpening") => {
            let reply = json!({ "accept": params["type"] == "beforeunload" });
            protocol.tell(event["sessionId"].as_str(), "Page.handleJavaScriptDialog", reply);
        }
        Some("Target.targetCreated") if params["targetInfo"]["openerId"].is_string() => {
            protocol.tell(None, "Target.closeTarget", json!({ "targetId": params["targetInfo"]["targetId"] }));
        }
        Some("Inspector.targetCrashed" | "Inspector.detached") => return Err(BrowserError::Crashed),
        _ => {}
    }
    Ok(())
}

struct Tab<'a> {
    protocol: &'a Protocol,
    session: String,
    /// Also the id of its main frame.
    id: Value,
}

impl<'a> Tab<'a> {
    async fn open(protocol: &'a Protocol) -> Result<Self, BrowserError> {
        let ask = |method, params| protocol.ask(None, method, params);
        // Asked of the browser rather than the tab, this covers every frame and worker from its first request.
        ask("Fetch.enable", json!({ "patterns": [{ "urlPattern": "*" }] })).await?;
        ask("Target.setDiscoverTargets", json!({ "discover": true, "filter": [{ "type": "page" }] })).await?;
        // A private context keeps what the page stores in memory, which is watched, and not on the disk.
        let context = ask("Target.createBrowserContext", json!({})).await?["browserContextId"].take();
        ask("Browser.setDownloadBehavior", json!({ "behavior": "deny", "browserContextId": context })).await?;
        let blank = json!({ "url": "about:blank", "browserContextId": context });
        let id = ask("Target.createTarget", blank).await?["targetId"].take();
        let attached = ask("Target.attachToTarget", json!({ "targetId": id, "flatten": true })).await?;

        let tab = Self { protocol, session: attached["sessionId"].as_str().unwrap_or_default().to_owned(), id };
        tab.ask("Inspector.enable", json!({})).await?;
        tab.ask("Page.enable", json!({})).await?;
        // The one blocking dialog that the protocol cannot dismiss.
        tab.ask("Page.addScriptToEvaluateOnNewDocument", json!({ "source": "window.print = () => {}" })).await?;
        Ok(tab)
    }

    async fn ask(&self, method: &'static str, params: Value) -> Result<Value, BrowserError> {
        self.protocol.ask(Some(&self.session), method, params).await
    }

    /// Waits until the page has loaded, has no request in flight, and has kept its text for a while.
    async fn rest(&self, traffic: &Traffic) {
        let mut before = None;
        let mut quiet_looks = 0;
        loop {
            sleep(LOOK_EVERY).await;
            let now = self.evaluate("fingerprint()").await.and_then(|text| text.as_i64()).zip(traffic.count_at_rest());
            quiet_looks = if now.is_some() && now == before { quiet_looks + 1 } else { 0 };
            let is_blank = matches!(now, Some((0, _)));
            if quiet_looks >= if is_blank { QUIET_LOOKS_WHEN_BLANK } else { QUIET_LOOKS } {
                return;
            }
            before = now;
        }
    }

    /// Calls into `page.js`, in a world that the page's scripts cannot alter. `None` between two documents.
    async fn evaluate(&self, call: &str) -> Option<Value> {
        let world = json!({ "frameId": self.id, "worldName": "ibid" });
        let world = self.ask("Page.createIsolatedWorld", world).await.ok()?;
        let params = json!({
            "expression": format!("(() => {{ {PAGE_SCRIPT}; return {call} }})()"),
            "contextId": world["executionContextId"],
            "returnByValue": true,
        });
        let mut reply = self.ask("Runtime.evaluate", params).await.ok()?;
        reply.pointer_mut("/result/value").map(Value::take)
    }
}

fn rendered(copy: &Value) -> Result<Rendered, BrowserError> {
    let Some(url) = copy["url"].as_str().and_then(|url| Url::parse(url).ok()).filter(is_web) else {
        return Err(BrowserError::NotLoaded("it led to an address that could not be loaded".to_owned()));
    };
    if let Some(status @ 400..) = copy["status"].as_u64() {
        return Err(BrowserError::NotLoaded(format!("status {status}")));
    }
    match copy["html"].as_str() {
        Some(html) if html.len() <= MAX_HTML_BYTES => Ok(Rendered { url, html: html.to_owned() }),
        _ => Err(BrowserError::TooLarge { limit_bytes: MAX_HTML_BYTES }),
    }
}
