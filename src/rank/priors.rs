//! What a page is worth before any of its passages is read: its title, its search rank and its age.

use std::sync::LazyLock;

use regex::Regex;

use crate::{
    domain::{Evidence, Origin},
    text::{dates, terms},
};

const TITLE_WEIGHT: f32 = 1.0;
const RANK_WEIGHT: f32 = 1.0;
const AGE_WEIGHT: f32 = 1.0;

static ABOUT_NOW: LazyLock<Regex> = LazyLock::new(|| {
    let words = r"now|today|tonight|yesterday|current(ly)?|latest|newest|recent(ly)?|upcoming|(this|last|next) (week(end)?|month|year|season)";
    Regex::new(&format!(
        r"(?i)\b({words}|aktuell\w*|heute|actual(mente)?|hoy|actuel\w*|сейчас|сегодня)\b|最新|现在|今天"
    ))
    .expect("a valid pattern")
});

pub fn of(question: &str, found: &[Evidence]) -> Vec<f32> {
    let wanted = terms::term_set(question);
    let dated = found.iter().filter_map(|evidence| evidence.metadata.published);
    let newest = dated.max().map(|newest| newest.min(dates::today())).filter(|_| ABOUT_NOW.is_match(question));
    let prior = |evidence: &Evidence| {
        let title = terms::coverage(&wanted, &terms::term_set(&evidence.metadata.title));
        let days_older = newest.map_or(0, |newest| {
            evidence.metadata.published.map_or(60, |published| (newest - published).get_days().max(0))
        });
        let staleness = (1.0 + days_older as f32 / 30.0).ln().min(3.0);
        let is_snippet = f32::from(evidence.origin == Origin::Snippet);
        TITLE_WEIGHT * title + RANK_WEIGHT / (1.0 + evidence.rank as f32 / 2.0) - AGE_WEIGHT * staleness - is_snippet
    };
    found.iter().map(prior).collect()
}
