//! Answers every request that Chromium pauses, from the caller or with a failure. None is ever let through.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use serde_json::{Value, json};
use tokio::sync::{Semaphore, mpsc};
use url::Url;

use super::protocol::{Protocol, Wire};
use super::{BrowserError, MEGABYTE, is_web, tab};

/// Past either limit a page's further requests fail, and it is read as it stands.
pub const MAX_REQUESTS: usize = 300;
const MAX_TRAFFIC_BYTES: usize = 32 * MEGABYTE;
const MAX_REQUESTS_AT_ONCE: usize = 6;
/// These bring no text.
const REFUSED_KINDS: [&str; 8] =
    ["Image", "Media", "Font", "TextTrack", "Manifest", "Ping", "Prefetch", "CSPViolationReport"];
/// These describe the body as it travelled, not as it is handed over.
const TRANSPORT_HEADERS: [&str; 3] = ["content-encoding", "content-length", "transfer-encoding"];

/// What a page asks for. All of it is the page's choice, and the address is http or https.
#[derive(Debug, Clone)]
pub struct Request {
    pub url: Url,
    pub method: String,
    pub headers: Vec<(String, String)>,
    pub body: Option<Vec<u8>>,
}

/// One hop, already decompressed. Chromium follows a redirect with a new request.
#[derive(Debug, Clone)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

/// What one page has asked of the caller so far.
#[derive(Default)]
pub struct Traffic {
    begun: AtomicUsize,
    ended: AtomicUsize,
    bytes: AtomicUsize,
}

impl Traffic {
    /// How many requests there have been, if none is in flight.
    pub fn count_at_rest(&self) -> Option<usize> {
        Some(self.begun.load(Relaxed)).filter(|&begun| begun == self.ended.load(Relaxed))
    }

    fn admit(&self, request: &Request) -> bool {
        let bytes = request.url.as_str().len() + size(&request.headers) + request.body.as_ref().map_or(0, Vec::len);
        let admitted = self.begun.load(Relaxed) < MAX_REQUESTS && self.spend(bytes);
        self.begun.fetch_add(admitted.into(), Relaxed);
        admitted
    }

    fn spend(&self, bytes: usize) -> bool {
        self.bytes.fetch_add(bytes, Relaxed) + bytes <= MAX_TRAFFIC_BYTES
    }

    fn is_spent(&self) -> bool {
        self.bytes.load(Relaxed) >= MAX_TRAFFIC_BYTES
    }
}

/// Answers Chromium's events until it fails.
pub async fn serve<F, Fut>(protocol: &Protocol, wire: Wire, traffic: &Traffic, fetch: &F) -> BrowserError
where
    F: Fn(Request) -> Fut + Send + Sync,
    Fut: Future<Output = Option<Response>> + Send,
{
    let turns = &Semaphore::new(MAX_REQUESTS_AT_ONCE);
    let answer = |id: Value, request: Request| async move {
        let _turn = turns.acquire().await;
        let response = if traffic.is_spent() { None } else { fetch(request).await };
        let response = response.filter(|response| traffic.spend(size(&response.headers) + response.body.len()));
        let fulfilled = match response {
            Some(response) => protocol.ask(None, "Fetch.fulfillRequest", fulfilment(&id, &response)).await.is_ok(),
            None => false,
        };
        if !fulfilled {
            fail(protocol, &id);
        }
        traffic.ended.fetch_add(1, Relaxed);
    };

    // One at a time, as an event may be large.
    let (sender, mut events) = mpsc::channel(1);
    let mut carrying = std::pin::pin!(wire.carry(protocol, sender));
    let mut answers = FuturesUnordered::new();
    loop {
        let event = tokio::select! {
            error = &mut carrying => return error,
            Some(()) = answers.next() => continue,
            Some(event) = events.recv() => event,
        };
        if event["method"] == "Fetch.requestPaused" {
            let id = &event["params"]["requestId"];
            match wanted(&event["params"]).filter(|request| traffic.admit(request)) {
                Some(request) => answers.push(answer(id.clone(), request)),
                None => fail(protocol, id),
            }
        } else if let Err(error) = tab::attend(protocol, &event) {
            return error;
        }
    }
}

/// The paused request, if it is one for the caller.
fn wanted(paused: &Value) -> Option<Request> {
    let request = &paused["request"];
    let url = Url::parse(request["url"].as_str()?).ok().filter(is_web)?;
    let kind = paused["resourceType"].as_str()?;
    // The tab's icon has no kind of its own.
    let is_icon = kind == "Other" && request["headers"]["Accept"].as_str().is_some_and(|it| it.starts_with("image/"));
    if is_icon || REFUSED_KINDS.contains(&kind) {
        return None;
    }
    let headers = request["headers"].as_object()?.iter();
    let headers = headers.filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned()))).collect();
    let body = match request["postDataEntries"].as_array() {
        Some(parts) => {
            let parts = parts.iter().map(|part| BASE64.decode(part["bytes"].as_str()?).ok());
            Some(parts.collect::<Option<Vec<_>>>()?.concat())
        }
        None => None,
    };
    Some(Request { url, method: request["method"].as_str()?.to_owned(), headers, body })
}

fn fulfilment(id: &Value, response: &Response) -> Value {
    let headers: Vec<Value> = (response.headers.iter())
        .filter(|(name, _)| !TRANSPORT_HEADERS.iter().any(|transport| name.eq_ignore_ascii_case(transport)))
        .map(|(name, value)| json!({ "name": name, "value": value }))
        .collect();
    json!({
        "requestId": id,
        "responseCode": response.status,
        // Without one, Chromium refuses a status that it does not know.
        "responsePhrase": "Fetched",
        "responseHeaders": headers,
        "body": BASE64.encode(&response.body),
    })
}

fn fail(protocol: &Protocol, id: &Value) {
    protocol.tell(None, "Fetch.failRequest", json!({ "requestId": id, "errorReason": "BlockedByClient" }));
}

fn size(headers: &[(String, String)]) -> usize {
    headers.iter().map(|(name, value)| name.len() + value.len()).sum()
}
