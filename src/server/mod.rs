//! The web server: pages, the API and embedded assets, behind one set of guards.

mod api;
mod assets;
mod body;
mod error;
mod guard;
mod pages;

use std::{sync::Arc, time::Duration};

use axum::{
    Router,
    extract::{DefaultBodyLimit, FromRequestParts, Request},
    http::request::Parts,
    middleware,
    routing::get,
    serve::Listener,
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::{
    net::TcpListener,
    sync::{Semaphore, broadcast},
    task::JoinSet,
};
use tower::Layer;
use tower_http::{compression::CompressionLayer, timeout::RequestBodyTimeoutLayer};

use self::error::Refusal;
use crate::{app::App, domain::User};

const SILENCE_TIMEOUT: Duration = Duration::from_secs(30);
const UPLOADS_AT_ONCE: usize = 6;
const SHUTDOWN_GRACE: Duration = Duration::from_millis(300);
/// Proxies such as nginx hold back a stream unless told not to.
const UNBUFFERED: (&str, &str) = ("x-accel-buffering", "no");

struct Server {
    app: Arc<App>,
    /// Names each load of a page whose island has taken over from its streamed HTML.
    takeovers: broadcast::Sender<String>,
    /// Each upload is held in memory while it is read.
    upload_seats: Arc<Semaphore>,
}

type Shared = axum::extract::State<Arc<Server>>;

impl FromRequestParts<Arc<Server>> for User {
    type Rejection = Refusal;

    async fn from_request_parts(_: &mut Parts, _: &Arc<Server>) -> Result<Self, Refusal> {
        Ok(Self::local())
    }
}

pub async fn serve(app: Arc<App>, mut listener: TcpListener) {
    let base = app.settings.server.base_path.clone();
    let router = router(Arc::new(Server {
        app: app.clone(),
        takeovers: broadcast::Sender::new(256),
        upload_seats: Arc::new(Semaphore::new(UPLOADS_AT_ONCE)),
    }));
    let service = tower::util::MapRequestLayer::new(move |request| without_base(&base, request)).layer(router);
    let mut http = hyper::server::conn::http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(SILENCE_TIMEOUT);
    let (mut connections, mut interrupted) = (JoinSet::new(), std::pin::pin!(interrupted()));
    loop {
        tokio::select! {
            (stream, _) = Listener::accept(&mut listener) => {
                // Without this, small events wait for the acknowledgement of the one before.
                let _ = stream.set_nodelay(true);
                connections.spawn(http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(service.clone())));
            }
            Some(_) = connections.join_next() => {}
            () = &mut interrupted => break,
        }
    }
    // Open streams get the time to say that their answers were stopped.
    app.stop_all().await;
    let _ = tokio::time::timeout(SHUTDOWN_GRACE, connections.join_all()).await;
}

fn router(server: Arc<Server>) -> Router {
    pages::router(&server)
        .route("/assets/{version}/{name}", get(assets::asset).layer(CompressionLayer::new()))
        .route("/readyz", get(api::ready))
        .nest("/api/v1", api::router())
        .fallback(pages::not_found)
        .method_not_allowed_fallback(api::wrong_method)
        .layer(DefaultBodyLimit::max(server.app.settings.server.max_request_bytes))
        .layer(RequestBodyTimeoutLayer::new(SILENCE_TIMEOUT))
        .layer(middleware::from_fn_with_state(server.clone(), guard::guard))
        .with_state(server)
}

/// Some proxies pass the prefix on and some strip it, so a path works both ways.
fn without_base<B>(base: &str, mut request: Request<B>) -> Request<B> {
    let whole = request.uri().path_and_query().map_or("", |whole| whole.as_str());
    let rest =
        whole.strip_prefix(base).filter(|rest| !base.is_empty() && (rest.is_empty() || rest.starts_with(['/', '?'])));
    if let Some(uri) = rest.and_then(|rest| format!("/{}", rest.trim_start_matches('/')).parse().ok()) {
        *request.uri_mut() = uri;
    }
    request
}

async fn interrupted() {
    #[cfg(unix)]
    if let Ok(mut terminate) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        tokio::select! {
            _ = terminate.recv() => return,
            _ = tokio::signal::ctrl_c() => return,
        }
    }
    let _ = tokio::signal::ctrl_c().await;
}
