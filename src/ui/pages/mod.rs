//! Whole pages, and the frame that they share.

pub mod account;
pub mod admin;
pub mod audit;
mod composer;
mod contents;
mod controls;
mod evidence;
pub mod files;
pub mod form;
pub mod history;
pub mod home;
mod icons;
mod outcome;
mod pictures;
pub mod projects;
pub mod reader;
pub mod reference;
pub mod settings;
pub mod setup;
mod sidebar;
pub mod stream;
pub mod thread;
mod trail;
mod view;
pub mod watches;

use leptos::prelude::*;

pub use controls::{Choices, described};
pub use sidebar::Kept;
pub use view::View;

use self::sidebar::sidebar;

/// What every page needs to know about the server.
#[derive(Clone)]
pub struct Site {
    /// The path prefix. None of these addresses has a trailing slash.
    pub base: String,
    /// The address of the home page, in full.
    pub url: String,
    /// Where the style sheet and scripts are.
    pub assets: String,
    /// Whether the program was built with its WebAssembly bundle.
    pub has_bundle: bool,
    /// If not, `url` is a guess, which a proxy can make wrong.
    pub is_url_configured: bool,
    /// A query that shows a form to be ibid's own. Empty where the browser shows that itself.
    pub proof: String,
    /// Names this load of the page.
    pub once: String,
    pub refill: Option<std::sync::Arc<form::Refill>>,
    /// Of this page, without the prefix.
    pub path: String,
    /// Empty where it is not known who is asking.
    pub kept: std::sync::Arc<Kept>,
    /// Whether they pass through the database, as replicas need.
    pub keeps_private_threads: bool,
}

impl Site {
    /// A document's address is a path on this server. Any other is whole already.
    pub fn absolute(&self, url: &str) -> String {
        url.strip_prefix(&self.base)
            .filter(|path| path.starts_with('/'))
            .map_or_else(|| url.to_owned(), |path| format!("{}{path}", self.url))
    }
}

/// A view that has been rendered. Unlike `AnyView` it needs no code for browsers, which is slow to compile.
type Html = leptos::tachys::html::InertElement;

trait ToHtml: RenderHtml {
    fn html(self) -> Html {
        Html::new(self.to_html())
    }
}

impl<V: RenderHtml> ToHtml for V {}

fn render<V: IntoView>(view: impl FnOnce() -> V) -> String {
    Owner::new().with(|| view().into_view().to_html())
}

fn frame(site: &Site, title: &str, class: &'static str, content: impl FnOnce() -> Html) -> String {
    let title =
        if title.is_empty() { "ibid".to_owned() } else { format!("{} – ibid", crate::text::shortened(title, 80)) };
    let page = render(|| {
        let content = content();
        let refusal = site.refill.as_ref().and_then(|refill| refill.take_message());
        let refusal = refusal.map(|message| view! { <p class="notice error unplaced" role="alert">{message}</p> });
        view! {
            <html lang="en">
                <head>
                    <meta charset="utf-8" />
                    <meta name="viewport" content="width=device-width, initial-scale=1" />
                    <meta name="color-scheme" content="light dark" />
                    <meta name="robots" content="noindex" />
                    <title>{title}</title>
                    {head_links(site)}
                </head>
                <body class=class>{refusal}{content}</body>
            </html>
        }
    });
    format!("<!DOCTYPE html>{page}")
}

fn head_links(site: &Site) -> Html {
    let Site { base, assets, .. } = site;
    // A script that is not `async` would wait for the end of a streamed page.
    view! {
        <link rel="icon" href=format!("{assets}/icon.svg") />
        <link rel="stylesheet" href=format!("{assets}/ibid.css") />
        <link rel="manifest" href=format!("{base}/manifest.webmanifest") />
        <link rel="search" type="application/opensearchdescription+xml" title="ibid" href=format!("{base}/opensearch.xml") />
        {["page", "composer", "sidebar"].map(|name| view! { <script type="module" async src=format!("{assets}/{name}.js")></script> })}
    }
    .html()
}

fn wordmark(site: &Site) -> Html {
    view! { <a class="wordmark" href=format!("{}/", site.base)>"ibid"<span>"."</span></a> }.html()
}

/// A page with the sidebar, a heading, and a column of content.
fn plain_page(site: &Site, title: &'static str, content: impl FnOnce() -> Html) -> String {
    frame(site, title, "reading", || {
        view! { {sidebar(site)}<main><h1 class="question">{title}</h1>{content()}</main> }.html()
    })
}

/// For a page that a stranger can be sent to. With no sign-in, a sidebar there would show them the owner's threads.
fn public_page(site: &Site, title: &'static str, content: impl FnOnce() -> Html) -> String {
    frame(site, title, "reading", || {
        view! { {masthead(site)}<main><h1 class="question">{title}</h1>{content()}</main> }.html()
    })
}

fn masthead(site: &Site) -> Html {
    view! { <header class="masthead">{wordmark(site)}</header> }.html()
}

fn error_notice(message: Option<String>) -> Html {
    message.map(|message| view! { <p class="notice error" role="alert">{message}</p> }).html()
}

/// The renderer leaves the content of that element unescaped.
fn for_textarea(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

fn hidden(name: &'static str, value: impl ToString) -> Html {
    view! { <input type="hidden" name=name value=value.to_string() /> }.html()
}

fn menu(label: &'static str, content: Html) -> Html {
    view! { <details class="menu"><summary>{label}</summary><div>{content}</div></details> }.html()
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The page's script turns it into the reader's own time.
fn moment(time: jiff::Timestamp) -> Html {
    view! { <time datetime=format!("{time:.0}")>{time.strftime("%Y-%m-%d %H:%M UTC").to_string()}</time> }.html()
}

pub fn problem(site: &Site, title: &'static str, message: String) -> String {
    public_page(site, title, || {
        view! { <p class="notice">{message}</p><p><a href=format!("{}/", site.base)>"Ask a question"</a></p> }.html()
    })
}

/// The manual's own page, so that its error rates stand in one place.
pub fn checker(site: &Site) -> String {
    let mut html = String::new();
    let manual = include_str!("../../../docs/checker.md");
    pulldown_cmark::html::push_html(
        &mut html,
        pulldown_cmark::Parser::new_ext(manual, pulldown_cmark::Options::ENABLE_TABLES),
    );
    // On a phone they scroll, which a keyboard must be able to do too.
    let html = html.replace("<table>", r#"<table tabindex="0">"#);
    frame(site, "The checker", "reading", || {
        view! { {masthead(site)}<main><article class="prose document manual" inner_html=html></article></main> }.html()
    })
}
