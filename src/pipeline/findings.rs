//! What retrieval gives to writing.

use crate::{
    domain::Evidence,
    fitted::Judge,
    rank::{self, RankedPart, Ranking, Relevance},
    write::prompt,
};

/// Enough to show that the nearest pages do not answer.
const CLOSEST_PAGES: usize = 3;
/// For passages that go to no model of ibid's.
pub const SEARCH_TOKENS: usize = 8000;

/// Everything that was read for a question, ranked.
pub struct Findings {
    pub evidence: Vec<Evidence>,
    pub ranking: Ranking,
    /// Empty for a question of one part.
    pub parts: Vec<RankedPart>,
}

impl Findings {
    pub fn relevance(&self) -> Relevance {
        // Where each part has its own page, no passage answers the whole.
        let weakest = self.parts.iter().map(|part| part.ranking.relevance).min();
        self.ranking.relevance.max(weakest.unwrap_or(Relevance::OffTopic))
    }

    /// The best passage of each of the nearest pages.
    pub fn closest(&self) -> Vec<Evidence> {
        let mut sources = self.packed(SEARCH_TOKENS);
        sources.truncate(CLOSEST_PAGES);
        sources.iter_mut().for_each(|source| source.excerpts.truncate(1));
        sources
    }

    /// What fits the budget, with room for each part.
    pub fn packed(&self, budget: usize) -> Vec<Evidence> {
        rank::pack(
            &self.ranking,
            &self.parts,
            &self.evidence,
            Judge::default().thresholds(),
            budget,
            prompt::label_tokens,
        )
    }
}
