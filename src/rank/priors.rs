//! What counts against a page before any of its passages is read, and no fitted weight can know:
//! that it is old when the question is about now, or that it is only a search result's summary.

use std::sync::LazyLock;

use regex::Regex;

use crate::{
    domain::{Evidence, Origin},
    text::dates,
};

const AGE_WEIGHT: f32 = 0.3;
const SNIPPET_WEIGHT: f32 = 0.4;

static ABOUT_NOW: LazyLock<Regex> = LazyLock::new(|| {
    let words = r"now|today|tonight|yesterday|current(ly)?|latest|newest|recent(ly)?|upcoming|(this|last|next) (week(end)?|month|year|season)";
    Regex::new(&format!(
        r"(?i)\b({words}|aktuell\w*|heute|actual(mente)?|hoy|actuel\w*|сейчас|сегодня)\b|最新|现在|今天"
    ))
    .expect("a valid pattern")
});

/// In log-odds, for each page.
pub fn of(question: &str, found: &[Evidence]) -> Vec<f32> {
    let dated = found.iter().filter_map(|evidence| evidence.metadata.published);
    let newest = dated.max().map(|newest| newest.min(dates::today())).filter(|_| ABOUT_NOW.is_match(question));
    let prior = |evidence: &Evidence| {
        let days_older = newest.map_or(0, |newest| {
            evidence.metadata.published.map_or(60, |published| (newest - published).get_days().max(0))
        });
        let staleness = (1.0 + days_older as f32 / 30.0).ln().min(3.0);
        -AGE_WEIGHT * staleness - SNIPPET_WEIGHT * f32::from(evidence.origin == Origin::Snippet)
    };
    found.iter().map(prior).collect()
}
