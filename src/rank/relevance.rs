//! Whether anything that was read answers the question, and if not, what is missing.

use super::{
    Scored, Stage,
    lexical::PageMatch,
    query::{Held, Query, Term},
    reading::highest,
};
use crate::{
    domain::Missing,
    fitted::{Features, Thresholds},
};

const LEADING: usize = 3;
const AMPLE_PASSAGES: f32 = 30.0;
const LEAST_WORDINESS: f32 = 0.3;
const MOST_NAMED: usize = 3;
/// Of the weightiest term's weight. A lighter word that is missing has likely been put another way.
const TELLING: f32 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relevance {
    OffTopic,
    /// On the topic, but unlikely to hold the answer.
    Weak,
    Fair,
    /// Good enough not to wait for slow pages.
    Strong,
}

impl Relevance {
    pub(super) fn of(chance: f32, thresholds: Thresholds) -> Self {
        match chance {
            _ if chance >= thresholds.strong => Self::Strong,
            _ if chance >= thresholds.fair => Self::Fair,
            _ if chance >= thresholds.weak => Self::Weak,
            _ => Self::OffTopic,
        }
    }
}

/// `passages` come best first, and there is at least one.
pub fn signs(query: &Query, pages: &[PageMatch], passages: &[Scored]) -> Features {
    let (best, leading) = (&passages[0], &passages[..passages.len().min(LEADING)]);
    let of_best = |name: &str| best.features.get(name);
    let most = |name: &str| highest(passages.iter().take(2 * LEADING).map(|scored| scored.features.get(name)));
    let (anywhere, on_page, in_passage) = (anywhere(pages), pages[best.evidence].held(), near(pages, &leading[..1]));
    let heaviest = highest(query.terms.iter().map(|term| term.weight)).max(f32::MIN_POSITIVE);
    let worst = |held: Held| highest(query.lacking(held).map(|term| term.weight / heaviest));
    let rarest = |held: Held| highest(query.lacking(held).map(|term| term.rarity * term.weight / heaviest));
    let mut features = Features::default();
    features.add(query.kinds.named());
    features.add([
        ("best", best.log_odds),
        ("leading_mean", leading.iter().map(|scored| scored.log_odds).sum::<f32>() / leading.len() as f32),
        ("question_terms", (query.terms.len() as f32).ln_1p()),
        ("best_rerank", of_best("rerank")),
        ("most_rerank", most("rerank")),
        ("best_closeness", of_best("closeness")),
        ("most_closeness", most("closeness")),
        ("most_closeness_if_not_reranked", most("closeness") * f32::from(best.stage == Stage::Meaning)),
        ("most_title_closeness", most("title_closeness")),
        ("most_heading_closeness", most("heading_closeness")),
        ("most_share", most("share")),
        ("most_rare_share", most("context_rare_share")),
        ("most_close_share", most("close_share")),
        ("most_paired_share", most("paired_share")),
        ("most_agreed_name", most("agreed_name")),
        ("best_page_density", of_best("page_density")),
        ("best_search_rank", of_best("search_rank")),
    ]);
    // Shared words say nothing of a page in another language.
    let comparable = 1.0 - of_best("crosses_languages");
    let lacks = [
        ("all_lack", 1.0 - query.share(anywhere)),
        ("all_lack_worst", worst(anywhere)),
        ("all_lack_exact", 1.0 - query.exact_share(anywhere)),
        ("page_lacks", 1.0 - query.share(on_page)),
        ("page_lacks_worst", worst(on_page)),
        ("page_lacks_exact", f32::from(query.exact_share(on_page) < 1.0)),
        ("passage_lacks", 1.0 - query.share(in_passage)),
        ("passage_lacks_worst", worst(in_passage)),
        ("passage_lacks_rarest", rarest(in_passage)),
        ("passage_lacks_exact", 1.0 - query.exact_share(in_passage)),
        ("leading_lack_worst", worst(near(pages, leading))),
        ("leading_lack_rarest", rarest(near(pages, leading))),
    ];
    // A long text is bound to use the question's words somewhere. A short one may well put it another way.
    let read = (pages.iter().map(|page| page.passages.len()).sum::<usize>() as f32).ln();
    let wordiness = (read / AMPLE_PASSAGES.ln()).clamp(LEAST_WORDINESS, 1.0);
    features.add(lacks.map(|(name, value)| (name, value * comparable * wordiness)));
    features.add([("passages_read", read), ("most_closeness_if_short", most("closeness") * (1.0 - wordiness))]);
    features.flag([
        ("crosses_languages", comparable == 0.0),
        ("is_foreign", !query.is_english),
        ("is_embedded", best.stage >= Stage::Meaning),
        ("is_reranked", best.stage == Stage::Reranked),
    ]);
    features
}

/// The multilingual embedder does not know every word, and finds nothing close to a question with one that it misreads.
/// So it cannot decline a passage that has the question's words, or across languages its subject as the title.
pub fn matches_plainly(signs: &Features, thresholds: Thresholds) -> bool {
    let sign = if signs.get("crosses_languages") > 0.0 { "most_title_closeness" } else { "most_share" };
    signs.get("is_foreign") > 0.0 && signs.get(sign) >= thresholds.plain_match
}

fn anywhere(pages: &[PageMatch]) -> Held {
    pages.iter().fold(0, |all, page| all | page.held())
}

/// In these passages, those next to them, and their pages' titles.
fn near(pages: &[PageMatch], passages: &[Scored]) -> Held {
    let around = |scored: &Scored| {
        let page = &pages[scored.evidence];
        page.passages[scored.passage.saturating_sub(1)..]
            .iter()
            .take(2 + scored.passage.min(1))
            .fold(page.title, |all, held| all | held)
    };
    passages.iter().fold(0, |all, scored| all | around(scored))
}

pub fn missing(query: &Query, pages: &[PageMatch], passages: &[Scored]) -> Missing {
    // Words are no guide across languages, nor where a whole phrase is one.
    if passages.first().is_none_or(|best| best.features.get("crosses_languages") > 0.0) {
        return Missing::Nothing;
    }
    let heaviest = highest(query.terms.iter().map(|term| term.weight));
    let is_telling = |term: &&Term| {
        (term.is_exact || term.weight >= TELLING * heaviest) && !term.word.contains(crate::text::is_unspaced)
    };
    let named = |held: Held| {
        let words = query.lacking(held).filter(is_telling).map(|term| crate::text::shortened(&term.word, 40));
        Some(words.take(MOST_NAMED).collect::<Vec<_>>()).filter(|words| !words.is_empty())
    };
    let closest = || named(near(pages, &passages[..1])).map(Missing::FromTheClosestPassage);
    named(anywhere(pages)).map(Missing::FromEveryPage).or_else(closest).unwrap_or_default()
}
