//! The files that pages load, embedded in the program.

use std::sync::LazyLock;

use axum::{
    extract::Path,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use sha2::{Digest, Sha256};

/// Empty when the program was built without the WebAssembly target.
const BUNDLE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/ibid_bg.wasm"));
pub const HAS_BUNDLE: bool = !BUNDLE.is_empty();

const ASSETS: [(&str, &str, &[u8]); 10] = [
    (
        "ibid.css",
        "text/css; charset=utf-8",
        concat!(
            include_str!("../../style/base.css"),
            include_str!("../../style/forms.css"),
            include_str!("../../style/sidebar.css"),
            include_str!("../../style/composer.css"),
            include_str!("../../style/answer.css"),
            include_str!("../../style/thread.css"),
            include_str!("../../style/project.css"),
            include_str!("../../style/setup.css"),
            include_str!("../../style/print.css")
        )
        .as_bytes(),
    ),
    ("icon.svg", "image/svg+xml", include_bytes!("../../public/icon.svg")),
    ("boot.js", "text/javascript", include_bytes!("../../public/boot.js")),
    ("page.js", "text/javascript", include_bytes!("../../public/page.js")),
    ("composer.js", "text/javascript", include_bytes!("../../public/composer.js")),
    ("sidebar.js", "text/javascript", include_bytes!("../../public/sidebar.js")),
    ("files.js", "text/javascript", include_bytes!("../../public/files.js")),
    ("setup.js", "text/javascript", include_bytes!("../../public/setup.js")),
    ("ibid.js", "text/javascript", include_bytes!(concat!(env!("OUT_DIR"), "/ibid.js"))),
    ("ibid_bg.wasm", "application/wasm", BUNDLE),
];

/// Part of every asset's address, so that browsers may keep them for ever.
pub static VERSION: LazyLock<String> = LazyLock::new(|| {
    let digest = ASSETS.iter().fold(Sha256::new(), |digest, (.., bytes)| digest.chain_update(bytes));
    hex::encode(&digest.finalize()[..6])
});

pub async fn asset(Path((version, name)): Path<(String, String)>) -> Response {
    match ASSETS.iter().find(|(known, ..)| *known == name && version == *VERSION) {
        Some(&(_, kind, bytes)) => {
            ([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "public, max-age=31536000, immutable")], bytes)
                .into_response()
        }
        None => StatusCode::NOT_FOUND.into_response(),
    }
}
