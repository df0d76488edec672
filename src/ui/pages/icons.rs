//! Small line drawings. They stand beside words, which alone are read out.

use leptos::prelude::*;

use super::{Html, ToHtml};

pub const ASK: &str = "M10 16V4M5 9l5-5 5 5";
pub const ATTACH: &str =
    "M15.5 9.5 10 15a3.5 3.5 0 0 1-5-5l6-6a2.3 2.3 0 0 1 3.3 3.3l-6 6a1.1 1.1 0 0 1-1.6-1.6L12 6.5";
pub const AUDIT: &str = "M5 2.5h7l3.5 3.5v11.5H5zM7.5 11l2 2 3.5-4";
pub const CLOSE: &str = "m5 5 10 10M15 5 5 15";
pub const COMPARE: &str = "M3 4h14v12H3zM10 4v12M3 8h14";
pub const CONTENTS: &str = "M4 5h.1M4 10h.1M4 15h.1M8 5h8M8 10h8M8 15h8";
pub const HISTORY: &str = "M10 3a7 7 0 1 0 .01 0M10 6v4l3 2";
pub const MENU: &str = "M3 5h14M3 10h14M3 15h14";
pub const MORE: &str = "M4.5 9.5a.5.5 0 1 0 .01 0M10 9.5a.5.5 0 1 0 .01 0M15.5 9.5a.5.5 0 1 0 .01 0";
pub const NEW: &str = "M10 4v12M4 10h12";
pub const OPTIONS: &str = "M3 6h8m4 0h2M3 14h2m4 0h8M13 4a2 2 0 1 0 .01 0M7 12a2 2 0 1 0 .01 0";
pub const PICTURE: &str = "M3 4h14v12H3zm0 10 4-4 3 3 2-2 5 4M13 7.5h.1";
pub const PLAY: &str = "m7.5 5.5 7 4.5-7 4.5z";
pub const PROJECT: &str = "M2.5 4.5h5l2 2h8v9h-15z";
pub const RESEARCH: &str = "M10 5.5C8 4 5.5 4 3 4.5v11c2.5-.5 5-.5 7 1 2-1.5 4.5-1.5 7-1v-11c-2.5-.5-5-.5-7 1v11";
pub const SEARCH: &str = "M9 3.5a5.5 5.5 0 1 0 .01 0M13 13l4 4";
pub const WATCH: &str = "M2 10c2-3.5 4.7-5 8-5s6 1.5 8 5c-2 3.5-4.7 5-8 5s-6-1.5-8-5M10 8a2 2 0 1 0 .01 0";

pub fn icon(path: &'static str) -> Html {
    view! { <svg class="icon" viewBox="0 0 20 20" aria-hidden="true"><path d=path /></svg> }.html()
}

/// For a control that shows no words.
pub fn labelled(path: &'static str, label: &'static str) -> Html {
    view! { {icon(path)}<span class="unseen">{label}</span> }.html()
}
