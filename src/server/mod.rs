//! The web server: pages, the API and embedded assets, behind one set of guards.

mod api;
mod assets;
mod auth;
mod body;
mod compatible;
mod download;
mod error;
mod guard;
mod mcp;
mod observe;
mod pages;

use std::{pin::pin, sync::Arc, time::Duration};

use axum::{
    Router,
    extract::{DefaultBodyLimit, Request, State},
    http::{HeaderMap, Method, StatusCode, header::ACCEPT},
    middleware,
    response::{IntoResponse, Redirect, Response},
    routing::{get, post},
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
use tokio_util::sync::CancellationToken;
use tower::{Layer, util::MapRequestLayer};
use tower_http::{compression::CompressionLayer, timeout::RequestBodyTimeoutLayer};

pub use mcp::Tools;

use crate::app::App;

const SILENCE_TIMEOUT: Duration = Duration::from_secs(30);
const UPLOADS_AT_ONCE: usize = 6;
const SHUTDOWN_GRACE: Duration = Duration::from_secs(3);
/// Proxies such as nginx hold back a stream unless told not to.
const UNBUFFERED: (&str, &str) = ("x-accel-buffering", "no");

struct Server {
    app: Arc<App>,
    /// Names each load of a page whose island has taken over from its streamed HTML.
    takeovers: broadcast::Sender<String>,
    /// Each upload is held in memory while it is read.
    upload_permits: Arc<Semaphore>,
    forms: pages::Forms,
}

type Shared = axum::extract::State<Arc<Server>>;

pub async fn serve(app: Arc<App>, mut listener: TcpListener) {
    let base = app.settings.server.base_path.clone();
    let router = router(Arc::new(Server {
        app: app.clone(),
        takeovers: broadcast::Sender::new(256),
        upload_permits: Arc::new(Semaphore::new(UPLOADS_AT_ONCE)),
        forms: pages::Forms::default(),
    }));
    let mut http = hyper::server::conn::http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(SILENCE_TIMEOUT);
    let (mut connections, mut told_to_stop, closing) = (JoinSet::new(), pin!(interrupted()), CancellationToken::new());
    loop {
        tokio::select! {
            (stream, peer) = Listener::accept(&mut listener) => {
                // Without this, small events wait for the acknowledgement of the one before.
                let _ = stream.set_nodelay(true);
                let (base, closing) = (base.clone(), closing.clone());
                let prepare = MapRequestLayer::new(move |request| prepared(request, &base, auth::Peer(peer.ip())));
                let connection = http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(prepare.layer(router.clone())));
                connections.spawn(async move {
                    let mut connection = pin!(connection);
                    if closing.run_until_cancelled(&mut connection).await.is_none() {
                        connection.as_mut().graceful_shutdown();
                        let _ = connection.await;
                    }
                });
            }
            Some(_) = connections.join_next() => {}
            () = &mut told_to_stop => break,
        }
    }
    // A load balancer takes a refused connection as its cue to try another replica.
    drop(listener);
    closing.cancel();
    tracing::info!("stopping once the open answers have ended; interrupt again to end them now");
    tokio::select! {
        () = app.answers.drain() => {}
        () = interrupted() => {}
        () = tokio::time::sleep(app.settings.server.shutdown_timeout) => {}
    }
    app.answers.abandon();
    let _ =
        tokio::time::timeout(SHUTDOWN_GRACE, async { tokio::join!(app.answers.drain(), connections.join_all()) }).await;
}

/// A browser comes here by opening the address that a form was sent to.
async fn wrong_method(State(server): Shared, method: Method, headers: HeaderMap) -> Response {
    let wants_a_page = headers.get(ACCEPT).is_some_and(|kinds| kinds.as_bytes().starts_with(b"text/html"));
    if method == Method::GET && wants_a_page {
        return Redirect::to(&format!("{}/", server.app.settings.server.base_path)).into_response();
    }
    let message = "This route does not take this method. Use one that the Allow header names.";
    error::Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "wrong_method", message).into_response()
}

fn router(server: Arc<Server>) -> Router {
    pages::router(&server)
        .route("/assets/{version}/{name}", get(assets::asset).layer(CompressionLayer::new()))
        .route("/readyz", get(api::ready))
        .route("/metrics", get(observe::metrics))
        .route("/mcp", post(mcp::over_http))
        .merge(compatible::router())
        .nest("/api/v1", api::router())
        .fallback(pages::not_found)
        .method_not_allowed_fallback(wrong_method)
        .layer(DefaultBodyLimit::max(server.app.settings.server.max_request_bytes))
        .layer(RequestBodyTimeoutLayer::new(SILENCE_TIMEOUT))
        .layer(middleware::from_fn_with_state(server.clone(), guard::guard))
        .layer(middleware::from_fn(observe::observe))
        .with_state(server)
}

/// Some proxies pass the prefix on and some strip it, so a path works both ways.
fn prepared<B>(mut request: Request<B>, base: &str, peer: auth::Peer) -> Request<B> {
    request.extensions_mut().insert(peer);
    let whole = request.uri().path_and_query().map_or("", |whole| whole.as_str());
    let rest =
        whole.strip_prefix(base).filter(|rest| !base.is_empty() && (rest.is_empty() || rest.starts_with(['/', '?'])));
    if let Some(uri) = rest.and_then(|rest| format!("/{}", rest.trim_start_matches('/')).parse().ok()) {
        *request.uri_mut() = uri;
    }
    request
}

/// By Ctrl-C or SIGTERM.
pub async fn interrupted() {
    #[cfg(unix)]
    if let Ok(mut terminate) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        tokio::select! {
            _ = terminate.recv() => return,
            _ = tokio::signal::ctrl_c() => return,
        }
    }
    let _ = tokio::signal::ctrl_c().await;
}
