//! A page as the checker searches it: all of it, and not just what the writer was given.

use std::{collections::HashSet, sync::OnceLock};

use super::{
    figures::{self, Figure},
    names::Mentions,
};
use crate::{
    domain::{Document, Evidence},
    text::{self, terms},
};

/// So much of a page is searched for a name or a figure that the closest passages lack.
const PAGE_CHARS: usize = 100_000;

pub struct Source<'a> {
    pub n: usize,
    pub document: &'a Document,
    pub title: &'a str,
    /// The author and the site, which a writer may name.
    credits: String,
    terms: OnceLock<HashSet<u32>>,
    figures: OnceLock<Vec<Figure>>,
}

impl<'a> Source<'a> {
    pub fn new(n: usize, document: &'a Document) -> Self {
        let (title, credits) = (&document.page.metadata.title, String::new());
        Self { n, document, title, credits, terms: OnceLock::new(), figures: OnceLock::new() }
    }

    pub fn of(n: usize, evidence: &'a Evidence) -> Self {
        let (own, found) = (&evidence.document.page.metadata, &evidence.metadata);
        let credits = [&own.author, &own.site, &found.site, &found.published.map(|day| day.to_string())];
        let credits = credits.into_iter().flatten().map(String::as_str).collect::<Vec<_>>().join(", ");
        Self { title: &found.title, credits, ..Self::new(n, &evidence.document) }
    }

    pub fn terms(&self) -> &HashSet<u32> {
        self.terms.get_or_init(|| {
            let body = self.document.passages.iter().flat_map(|passage| passage.terms.iter().copied());
            body.chain(terms::hashed_terms(self.title)).chain(terms::hashed_terms(&self.credits)).collect()
        })
    }

    pub fn figures(&self) -> &[Figure] {
        self.figures.get_or_init(|| figures::all(&self.whole()))
    }

    pub fn mentions(&self, claim: &str) -> Mentions {
        Mentions::of(&self.whole(), claim)
    }

    fn whole(&self) -> String {
        [self.title, &self.credits, text::first_chars(&self.document.page.text, PAGE_CHARS)].join("\n")
    }

    /// For each passage, the claim's terms that it holds.
    pub fn shared_terms(&self, claimed: &HashSet<u32>) -> Vec<HashSet<u32>> {
        let shared = |terms: &[u32]| terms.iter().copied().filter(|term| claimed.contains(term)).collect();
        self.document.passages.iter().map(|passage| shared(&passage.terms)).collect()
    }

    /// The largest share of the claim's terms that one passage holds.
    pub fn coverage(&self, claimed: &HashSet<u32>) -> f32 {
        self.shared_terms(claimed).iter().map(|shared| terms::coverage(claimed, shared)).fold(0.0, f32::max)
    }
}
