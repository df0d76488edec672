//! A server on loopback that plays search providers, sites and a chat model, and records what it is asked.

use std::{
    collections::HashMap,
    convert::Infallible,
    sync::{Arc, Mutex},
    time::Instant,
};

use axum::{
    Json,
    body::{Body, Bytes},
    http::{HeaderMap, StatusCode, Uri, header},
    response::{IntoResponse, Response},
};
use futures::{FutureExt, Stream, StreamExt, future::BoxFuture};
use serde_json::{Value, json};

type Handler = Arc<dyn Fn(Seen) -> BoxFuture<'static, Response> + Send + Sync>;

#[derive(Clone, Debug)]
pub struct Seen {
    pub uri: Uri,
    pub headers: HeaderMap,
    pub json: Value,
    pub at: Instant,
}

impl Seen {
    pub fn parameter(&self, name: &str) -> String {
        let mut pairs = url::form_urlencoded::parse(self.uri.query().unwrap_or_default().as_bytes());
        pairs.find(|(key, _)| key == name).map(|(_, value)| value.into_owned()).unwrap_or_default()
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

#[derive(Clone)]
pub struct Web {
    pub url: String,
    handlers: Arc<Mutex<HashMap<String, Handler>>>,
    seen: Arc<Mutex<Vec<Seen>>>,
}

impl Web {
    pub async fn start() -> Self {
        Self::start_on("127.0.0.1").await
    }

    pub async fn start_on(address: &str) -> Self {
        let listener = tokio::net::TcpListener::bind((address, 0)).await.unwrap();
        let web = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            handlers: Arc::default(),
            seen: Arc::default(),
        };
        let serving = web.clone();
        let router = axum::Router::new().fallback(move |uri: Uri, headers: HeaderMap, body: Bytes| async move {
            let handler = serving.handlers.lock().unwrap().get(uri.path()).cloned();
            let seen =
                Seen { uri, headers, json: serde_json::from_slice(&body).unwrap_or_default(), at: Instant::now() };
            serving.seen.lock().unwrap().push(seen.clone());
            match handler {
                Some(handler) => handler(seen).await,
                None => StatusCode::NOT_FOUND.into_response(),
            }
        });
        tokio::spawn(axum::serve(listener, router).into_future());
        web
    }

    /// Gives the path's URL.
    pub fn on_async<F: Future<Output: IntoResponse> + Send + 'static>(
        &self,
        path: &str,
        handler: impl Fn(Seen) -> F + Send + Sync + 'static,
    ) -> String {
        let handler = Arc::new(move |seen| handler(seen).map(IntoResponse::into_response).boxed());
        self.handlers.lock().unwrap().insert(path.to_owned(), handler);
        format!("{}{path}", self.url)
    }

    pub fn on<R: IntoResponse>(&self, path: &str, handler: impl Fn(Seen) -> R + Send + Sync + 'static) -> String {
        self.on_async(path, move |seen| std::future::ready(handler(seen).into_response()))
    }

    pub fn serve(&self, path: &str, reply: impl IntoResponse + Clone + Send + Sync + 'static) -> String {
        self.on(path, move |_| reply.clone())
    }

    pub fn page(&self, path: &str, source: String) -> String {
        self.serve(path, html(source))
    }

    pub fn json(&self, path: &str, status: u16, body: Value) {
        self.serve(path, (StatusCode::from_u16(status).unwrap(), Json(body)));
    }

    pub fn never_replies(&self, path: &str) -> String {
        self.on_async(path, |_| std::future::pending::<()>())
    }

    /// What SearXNG finds.
    pub fn results(&self, urls: &[String]) {
        self.json("/search", 200, json!({"results": urls.iter().map(|url| json!({"url": url})).collect::<Vec<_>>()}));
    }

    pub fn requests(&self, path: &str) -> Vec<Seen> {
        self.seen.lock().unwrap().iter().filter(|seen| seen.uri.path() == path).cloned().collect()
    }

    /// Every request so far, but for those to one path.
    pub fn all_but(&self, path: &str) -> String {
        let seen = self.seen.lock().unwrap();
        seen.iter().filter(|seen| seen.uri.path() != path).map(|seen| format!("{} {}\n", seen.uri, seen.json)).collect()
    }

    pub fn request_count(&self) -> usize {
        self.seen.lock().unwrap().len()
    }
}

pub fn html<B>(body: B) -> ([(header::HeaderName, &'static str); 1], B) {
    ([(header::CONTENT_TYPE, "text/html")], body)
}

pub fn stream<T: Into<Bytes>>(chunks: impl Stream<Item = T> + Send + 'static) -> Body {
    Body::from_stream(chunks.map(|chunk| Ok::<Bytes, Infallible>(chunk.into())))
}
