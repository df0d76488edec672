//! The checker's weights and bands, as `fit/run checker` writes them.

use std::sync::LazyLock;

use serde::Deserialize;

use super::scorer::Scorer;

pub static CHECKER: LazyLock<Checking> =
    LazyLock::new(|| serde_json::from_str(include_str!("checker.json")).expect("valid fitted weights"));

#[derive(Deserialize)]
pub struct Checking {
    /// Whether a sentence or a cell states something that a source could confirm.
    pub states: Scorer,
    /// Whether the sources support a claim: after the small model, and after the larger one too.
    pub first: Scorer,
    pub second: Scorer,
    pub bands: Bands,
}

/// All are chances.
#[derive(Deserialize)]
pub struct Bands {
    /// Of `states`: to be a claim with a citation, to be one without, and to be flagged for having none.
    pub cited_claim: f32,
    pub claim: f32,
    pub plain_claim: f32,
    /// Outside this, the small model settles a claim.
    pub first: Band,
    /// For the small model, when no larger one is wanted.
    pub alone: Band,
    pub second: Band,
}

/// A claim is flagged below it, confirmed above it, and unchecked within it.
#[derive(Clone, Copy, Deserialize)]
pub struct Band {
    pub flag: f32,
    pub confirm: f32,
}
