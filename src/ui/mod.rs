//! The pages. Everything is rendered on the server; one island takes over an answer while it is being written.

mod answer;
#[cfg(feature = "ssr")]
mod highlight;
mod layout;
mod live;
mod maths;
#[cfg(feature = "ssr")]
pub mod pages;
mod prose;
mod verdict;

#[cfg(feature = "hydrate")]
#[wasm_bindgen::prelude::wasm_bindgen]
pub fn hydrate() {
    leptos::mount::hydrate_islands();
}
