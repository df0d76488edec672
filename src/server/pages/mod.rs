//! The routes that a browser follows. Each works with plain forms and redirects.

mod account;
mod asking;
mod documents;
mod fields;
mod forms;
mod history;
mod projects;
mod reading;
mod refusing;
mod settings;
mod setup;
mod threads;
mod watches;

use std::{sync::Arc, time::Duration};

use axum::{
    Json, Router,
    extract::{FromRequestParts, Request, State},
    http::{StatusCode, Uri, header, request::Parts},
    middleware::{self, Next},
    response::{AppendHeaders, Html, IntoResponse, Redirect, Response},
    routing::{get, post},
};
use serde_json::json;

pub use forms::Forms;

use super::{Server, Shared, api, assets, auth, error::Refusal, guard};
use crate::{
    app::{App, Listing, Refused},
    config::Auth,
    domain::{Collection, Focus, User},
    ui::pages::{self, Choices, Kept, Site},
};

const RECENT_THREADS: usize = 20;
const VISITOR_LIFETIME: Duration = Duration::from_secs(365 * 24 * 60 * 60);

type Page = Result<Response, Refusal>;

pub fn router(server: &Arc<Server>) -> Router<Arc<Server>> {
    Router::new()
        .route("/", get(asking::home))
        .route("/search", get(asking::search))
        .route("/audit", get(asking::audit))
        .route("/plans", post(asking::plan))
        .route("/answers", post(asking::ask))
        .route("/answers/{id}", get(asking::to_thread))
        .route("/answers/{id}/stop", post(asking::stop))
        .route("/answers/{id}/now", post(asking::answer_now))
        .route("/answers/{id}/repair", post(asking::repair))
        .route("/answers/{id}/retry", post(asking::retry))
        .route("/answers/{id}/finished", get(threads::finished))
        .route("/answers/{id}/related", post(threads::related))
        .merge(threads::readable("/threads/{thread}"))
        .merge(threads::readable("/shared/{token}"))
        .merge(threads::readable("/projects/{project}/threads/{thread}"))
        .route("/threads/{thread}/pin", post(history::pin))
        .route("/threads/{thread}/unpin", post(history::unpin))
        .route("/threads/{thread}/move", post(history::move_to))
        .route("/threads/{thread}/rename", post(history::rename))
        .route("/threads/{thread}/delete", post(history::delete))
        .route("/threads/{thread}/share", post(history::share))
        .route("/threads/{thread}/unshare", post(history::unshare))
        .route("/history", get(history::list))
        .route("/settings", get(settings::show).post(settings::save))
        .route("/sets", post(settings::save_set))
        .route("/sets/delete", post(settings::delete_set))
        .route("/account", get(account::show))
        .route("/account/tokens", post(account::add_token))
        .route("/account/tokens/revoke", post(account::revoke_token))
        .route("/account/password", post(account::change_password))
        .route("/account/export", get(account::export))
        .route("/account/delete", post(account::erase))
        .route("/admin", get(account::admin))
        .merge(setup::router())
        .merge(watches::router())
        .route("/checker", get(async |site: Site| Html(pages::checker(&site))))
        .merge(projects::router())
        .route("/documents/{id}/{*path}", get(documents::document))
        .route("/cited/{hash}/{span}/documents/{id}/{*path}", get(documents::document))
        .route("/resume", get(forms::resume))
        .layer(middleware::from_fn_with_state(server.clone(), forms::with_forms))
        .merge(auth::router())
        .route("/api", get(async |site: Site| Html(pages::reference::page(&site, &api::document(&site.base)))))
        .route("/api/openapi.json", get(async |site: Site| Json(api::document(&site.base))))
        .route("/opensearch.xml", get(opensearch))
        .route("/manifest.webmanifest", get(manifest))
        .layer(middleware::from_fn_with_state(server.clone(), with_refusals_as_pages))
        .layer(middleware::from_fn_with_state(server.clone(), with_visitor_cookie))
}

impl FromRequestParts<Arc<Server>> for Site {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, server: &Arc<Server>) -> Result<Self, Refusal> {
        let (settings, header) = (&server.app.settings.server, |name: &str| parts.headers.get(name)?.to_str().ok());
        let scheme = if header("x-forwarded-proto") == Some("https") { "https" } else { "http" };
        let asked = || format!("{scheme}://{}", header("host").unwrap_or_default()).parse().ok();
        let origin = settings.public_url.clone().or_else(asked).map(|url| url.origin().ascii_serialization());
        let base = &settings.base_path;
        Ok(Self {
            base: base.clone(),
            url: origin.unwrap_or_default() + base,
            assets: format!("{base}/assets/{}", *assets::VERSION),
            has_bundle: assets::HAS_BUNDLE,
            is_url_configured: settings.public_url.is_some(),
            proof: guard::proof(&parts.headers).map(|proof| format!("?proof={proof}")).unwrap_or_default(),
            once: crate::app::new_id(),
            refill: None,
            path: parts.uri.path().to_owned(),
            kept: Arc::default(),
            keeps_private_threads: server.app.is_on_postgres(),
        })
    }
}

/// Who is asking for a page, and of what.
struct Visit {
    server: Arc<Server>,
    app: Arc<App>,
    site: Site,
    user: User,
    /// Whether a proxy says that it passed the request on.
    is_forwarded: bool,
}

impl FromRequestParts<Arc<Server>> for Visit {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, server: &Arc<Server>) -> Result<Self, Refusal> {
        let (site, user) =
            (Site::from_request_parts(parts, server).await?, User::from_request_parts(parts, server).await?);
        let is_forwarded =
            ["forwarded", "via", "x-forwarded-for", "x-real-ip"].iter().any(|name| parts.headers.contains_key(*name));
        Ok(Self { server: server.clone(), app: server.app.clone(), site, user, is_forwarded })
    }
}

impl Visit {
    /// For a question that is asked in `project`.
    async fn choices(&self, project: Option<Collection>) -> Result<Choices, Refusal> {
        let (providers, collections) = (self.app.pipeline.providers(), self.app.collections.list(&self.user).await?);
        Ok(Choices {
            has_web: Focus::ALL.iter().any(|&focus| !providers.searcher.names(focus).is_empty()),
            has_files: project.as_ref().map_or(collections.iter().any(|each| !each.apart), Collection::is_searchable),
            models: providers.model_names(),
            collections: collections.into_iter().map(|each| (each.id.to_string(), each.label())).collect(),
            project,
        })
    }

    /// The site, with all that a whole page's sidebar shows.
    async fn framed(&self) -> Result<Site, Refused> {
        let (app, user) = (&self.app, &self.user);
        let pinned = app.threads.pinned(user).await?;
        let mut recent =
            app.threads.list(user, Listing { count: RECENT_THREADS + pinned.len(), ..Listing::default() }).await?;
        recent.retain(|thread| !thread.is_pinned);
        recent.truncate(RECENT_THREADS);
        let kept = Kept {
            projects: app.collections.projects(user).await?,
            pinned,
            recent,
            unseen: app.watches.unseen(user).await?,
        };
        Ok(Site { kept: Arc::new(kept), ..self.site.clone() })
    }

    fn redirect(&self, path: &str) -> Page {
        Ok(Redirect::to(&format!("{}{path}", self.site.base)).into_response())
    }
}

fn html(page: String) -> Page {
    Ok(Html(page).into_response())
}

fn as_page(site: &Site, refusal: &Refusal) -> Response {
    let title = refusal.status.canonical_reason().unwrap_or("Error");
    refusal.with_body(Html(pages::problem(site, title, refusal.problem.message.clone())))
}

async fn with_refusals_as_pages(State(server): Shared, site: Site, request: Request, next: Next) -> Response {
    let wanted = request.uri().path_and_query().map(ToString::to_string).filter(|_| request.method().is_safe());
    let mut response = next.run(request).await;
    let can_sign_in = matches!(server.app.settings.auth.auth, Auth::Local | Auth::Oidc);
    match (response.extensions_mut().remove::<Refusal>(), wanted) {
        (Some(refusal), Some(wanted)) if refusal.status == StatusCode::UNAUTHORIZED && can_sign_in => {
            // A link from another site must not ask its question by way of the sign-in page.
            let next = url::form_urlencoded::byte_serialize(wanted.replacen("/search?", "/?", 1).as_bytes())
                .collect::<String>();
            Redirect::to(&format!("{}/sign-in?next={next}", site.base)).into_response()
        }
        (Some(refusal), _) => as_page(&site, &refusal),
        (None, _) => response,
    }
}

/// Gives a browser that needs `guard::proof` the cookie that it is made from, in time for this very page.
async fn with_visitor_cookie(site: Site, mut request: Request, next: Next) -> Response {
    if request.headers().contains_key("sec-fetch-site") || !site.proof.is_empty() {
        return next.run(request).await;
    }
    let secret = crate::app::new_id();
    if let Ok(cookie) = format!("{}={secret}", guard::VISITOR).parse() {
        request.headers_mut().append(header::COOKIE, cookie);
    }
    let cookie = auth::set_cookie(&site, guard::VISITOR, &secret, VISITOR_LIFETIME);
    (AppendHeaders([cookie]), next.run(request).await).into_response()
}

async fn opensearch(site: Site) -> impl IntoResponse {
    let url = quick_xml::escape::escape(&site.url);
    let description = format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
  <ShortName>ibid</ShortName>
  <Description>Answers you can check, down to the words</Description>
  <InputEncoding>UTF-8</InputEncoding>
  <Image type="image/svg+xml">{url}/assets/{}/icon.svg</Image>
  <Url type="text/html" method="get" template="{url}/search?q={{searchTerms}}"/>
</OpenSearchDescription>
"#,
        *assets::VERSION
    );
    ([(header::CONTENT_TYPE, "application/opensearchdescription+xml")], description)
}

async fn manifest(site: Site) -> impl IntoResponse {
    let manifest = json!({
        "name": "ibid",
        "description": "Answers you can check, down to the words",
        "start_url": format!("{}/", site.base),
        "scope": format!("{}/", site.base),
        "display": "standalone",
        "background_color": "#fbfaf7",
        "theme_color": "#1f6a5c",
        "icons": [{"src": format!("{}/icon.svg", site.assets), "sizes": "any", "type": "image/svg+xml"}],
    });
    ([(header::CONTENT_TYPE, "application/manifest+json")], Json(manifest))
}

pub async fn not_found(site: Site, uri: Uri) -> Response {
    let refusal =
        Refusal::new(StatusCode::NOT_FOUND, "not_found", "There is nothing at this address. Check its spelling.");
    if uri.path().starts_with("/api/") || uri.path().starts_with("/v1/") {
        refusal.into_response()
    } else {
        as_page(&site, &refusal)
    }
}
