//! The pages. Everything is rendered on the server; one island takes over an answer while it is being written.

mod answer;
#[cfg(feature = "ssr")]
pub mod document;
mod layout;
mod live;
#[cfg(feature = "ssr")]
pub mod pages;
mod prose;
#[cfg(feature = "ssr")]
pub mod stream;
mod verdict;

/// What every page needs to know about the server.
#[cfg(feature = "ssr")]
#[derive(Clone)]
pub struct Site {
    /// The path prefix, without a trailing slash.
    pub base: String,
    /// Where the style sheet and scripts are, without a trailing slash.
    pub assets: String,
    /// Whether the program was built with its WebAssembly bundle.
    pub has_bundle: bool,
}

#[cfg(feature = "ssr")]
fn render<V: leptos::IntoView>(view: impl FnOnce() -> V) -> String {
    use leptos::prelude::{Owner, RenderHtml};
    Owner::new().with(|| view().into_view().to_html())
}

#[cfg(feature = "hydrate")]
#[wasm_bindgen::prelude::wasm_bindgen]
pub fn hydrate() {
    leptos::mount::hydrate_islands();
}
