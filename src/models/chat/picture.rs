//! A picture for a model that takes them.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::domain::privacy::Reach;

/// The least that hosted models allow.
const MAX_BYTES: usize = 5 << 20;

pub struct Picture {
    url: String,
    pub reach: Reach,
}

impl Picture {
    pub fn new(name: &str, bytes: &[u8], reach: Reach) -> Option<Self> {
        let kind = Self::kind(name).filter(|_| Self::may_be(name, bytes))?;
        Some(Self { url: format!("data:image/{kind};base64,{}", BASE64_STANDARD.encode(bytes)), reach })
    }

    pub fn may_be(name: &str, bytes: &[u8]) -> bool {
        Self::kind(name).is_some() && bytes.len() <= MAX_BYTES
    }

    /// If a file of this name is of one that models take.
    pub fn kind(name: &str) -> Option<&'static str> {
        let extension = name.rsplit_once('.')?.1.to_lowercase().replace("jpg", "jpeg");
        ["png", "jpeg", "webp", "gif"].into_iter().find(|kind| *kind == extension)
    }
}

/// A message's content.
pub(super) fn with_text(pictures: &[Picture], text: &str) -> Value {
    let parts = pictures.iter().map(|picture| json!({"type": "image_url", "image_url": {"url": picture.url}}));
    if pictures.is_empty() { text.into() } else { parts.chain([json!({"type": "text", "text": text})]).collect() }
}
