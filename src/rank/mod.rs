//! Ranks passages in a cascade: words and layout pick a shortlist, embeddings narrow it, and the cross-encoder reads
//! the rest. Each stage adds named features, and fitted weights turn them into the chance that the passage answers.
//! Without the models, or in a language that they cannot judge, it stops at the last stage that applies.

mod agreement;
pub mod copies;
pub mod excerpts;
mod lexical;
mod pack;
mod priors;
mod query;
mod reading;
mod relevance;
#[cfg(test)]
pub mod samples;
mod shape;
mod spelling;
#[cfg(test)]
mod tests;

use std::{collections::HashSet, ops::Range};

pub use pack::pack;
pub use relevance::Relevance;

use self::query::Query;
use crate::{
    domain::{Evidence, Missing, Origin, SubQuestion},
    fitted::{self, Effort, Features, Judge, Task},
    models::{ModelError, Models},
    text::language::Language,
};

/// Half the time, words alone lead to the answer. Where speed counts, the reranker tries these first.
const LEADERS: usize = 4;
/// On the reranker's card.
const CLEAR_SCORE: f32 = 0.8;
const CLEAR_ANSWERS: usize = 2;
const EMBEDDED_WHEN_CLEAR: usize = 12;
/// Where the web answers, a document must have a passage with this share of the best one's chance.
const DOCUMENT_SHARE: f32 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Words,
    Meaning,
    Reranked,
}

#[derive(Clone, Debug)]
pub struct Scored {
    pub evidence: usize,
    pub passage: usize,
    /// That it answers, by the last stage that read it.
    log_odds: f32,
    /// The part of that which comes from its page's age and origin.
    prior: f32,
    stage: Stage,
    features: Features,
}

impl Scored {
    pub fn chance(&self) -> f32 {
        fitted::chance(self.log_odds)
    }

    pub fn units(&self, evidence: &Evidence) -> Range<usize> {
        evidence.document.passages[self.passage].units.clone()
    }

    fn text<'a>(&self, evidence: &'a Evidence) -> &'a str {
        shape::text(&evidence.document, self.units(evidence))
    }
}

pub struct Ranking {
    /// Best first.
    pub passages: Vec<Scored>,
    /// The chance that any answers, and its level.
    pub answerable: f32,
    pub relevance: Relevance,
    pub missing: Missing,
    /// The question with its spelling mended, if that was needed.
    pub respelt: Option<String>,
    /// Why a stage was left out.
    pub degraded: Option<ModelError>,
    query: Query,
    /// What `relevance` was judged by.
    signs: Features,
}

impl Ranking {
    /// The last that any passage reached.
    fn stage(&self) -> Stage {
        self.passages.iter().map(|scored| scored.stage).max().unwrap_or(Stage::Words)
    }

    /// Whether the best passage answers, or is so plainly about the question that it is a step towards the answer.
    pub fn is_telling(&self) -> bool {
        self.relevance >= Relevance::Fair || (self.relevance == Relevance::Weak && self.signs.get("best_rerank") >= 1.0)
    }

    /// One order in which each ranking's best passage stands as high as any other's, so that none is crowded out.
    /// Each comes with the place of its evidence in the joined list. The first one's question stands for all.
    pub fn joined<'a>(rankings: impl IntoIterator<Item = (&'a Self, usize)>) -> Option<Self> {
        let rankings: Vec<(&Self, usize)> = rankings.into_iter().collect();
        let best = |ranking: &Self| ranking.passages.first().map_or(f32::MIN, |scored| scored.log_odds);
        let top = reading::highest(rankings.iter().map(|(ranking, _)| best(ranking)));
        let mut passages: Vec<Scored> = Vec::new();
        for (ranking, offset) in &rankings {
            let lift = if ranking.relevance > Relevance::OffTopic { top - best(ranking) } else { 0.0 };
            passages.extend(ranking.passages.iter().map(|scored| Scored {
                evidence: scored.evidence + offset,
                log_odds: (scored.log_odds + lift).min(top),
                ..scored.clone()
            }));
        }
        sort(&mut passages);
        let mut seen = HashSet::new();
        passages.retain(|scored| seen.insert((scored.evidence, scored.passage)));
        let (first, relevance) = (rankings.first()?.0, rankings.iter().map(|(ranking, _)| ranking.relevance).max()?);
        let (query, signs, missing) = (first.query.clone(), first.signs.clone(), first.missing.clone());
        let answerable = reading::highest(rankings.iter().map(|(ranking, _)| ranking.answerable));
        Some(Self { passages, answerable, relevance, missing, respelt: None, degraded: None, query, signs })
    }

    /// An answer that was given a document cannot be shared or followed up as freely, so none goes in as mere filling.
    pub fn drop_stray_documents(&mut self, found: &[Evidence]) {
        let is_own = |scored: &Scored| found[scored.evidence].origin == Origin::Document;
        if let Some(best) = self.passages.first().filter(|best| self.relevance == Relevance::Strong && !is_own(best)) {
            let likely = self.passages.iter().take_while(|scored| scored.chance() >= DOCUMENT_SHARE * best.chance());
            let kept: HashSet<usize> = likely.map(|scored| scored.evidence).collect();
            self.passages.retain(|scored| !is_own(scored) || kept.contains(&scored.evidence));
        }
    }
}

/// A part of a question, with the same pages ranked for it alone.
pub struct RankedPart {
    /// For a side of a comparison, the words that name it.
    side: Option<String>,
    pub ranking: Ranking,
}

#[derive(Clone, Copy)]
pub struct Ranker<'a> {
    pub models: &'a Models,
    pub judge: Judge<'a>,
    pub language: Language,
    pub effort: Effort,
}

impl Ranker<'_> {
    /// With no question, passages stand in their sources' order.
    pub async fn rank(&self, question: &str, found: &[Evidence]) -> Ranking {
        let mut query = Query::new(question, self.language, found, self.judge);
        let (mut respelt, mut degraded) = (None, None);
        if self.effort.embedded > 0 && !question.is_empty() && !found.is_empty() {
            // The embedder is waited for here, once.
            degraded = self.models.embedder_card(query.embedder()).await.err();
            if degraded.is_none() {
                if query.is_english {
                    respelt = Some(spelling::respelt(self.models, question, found).await);
                }
                respelt.take_if(|mended| mended == question);
                query = respelt.as_ref().map_or(query, |mended| Query::new(mended, self.language, found, self.judge));
                query.weigh(self.models).await;
            }
        }
        let pages = lexical::match_pages(&mut query, found);
        let mut passages = lexical::sift(&query, found, &pages);
        if question.is_empty() {
            passages.iter_mut().for_each(|scored| scored.log_odds = -(scored.passage as f32).ln_1p() / 2.0);
            sort(&mut passages);
        } else {
            self.score(found, &mut passages, Stage::Words);
            if degraded.is_none() {
                degraded = self.read(&query, found, &mut passages).await.err();
            }
        }
        let (mut signs, mut answerable) = (Features::default(), 0.0);
        if !passages.is_empty() {
            signs = relevance::signs(&query, &pages, &passages);
            answerable = self.judge.chance(Task::Answerable, &signs);
        }
        if relevance::matches_plainly(&signs, self.judge.thresholds()) {
            answerable = answerable.max(self.judge.thresholds().weak);
        }
        let relevance = Relevance::of(answerable, self.judge.thresholds());
        let missing = relevance::missing(&query, &pages, &passages);
        Ranking { passages, answerable, relevance, missing, respelt, degraded, query, signs }
    }

    pub async fn rank_parts(&self, parts: &[SubQuestion], found: &[Evidence]) -> Vec<RankedPart> {
        let (ranker, mut ranked) = (Self { effort: self.judge.efforts().part, ..*self }, Vec::new());
        for part in parts {
            let mut ranking = ranker.rank(&part.question, found).await;
            ranking.drop_stray_documents(found);
            ranked.push(RankedPart { side: part.side.clone(), ranking });
        }
        ranked
    }

    /// Scores those that have just come through a stage, and puts all in order.
    fn score(&self, found: &[Evidence], passages: &mut [Scored], stage: Stage) {
        let task = match stage {
            Stage::Words => Task::PassageByWords,
            Stage::Meaning => Task::PassageByMeaning,
            Stage::Reranked => Task::PassageReranked,
        };
        for scored in passages.iter_mut().filter(|scored| scored.stage == stage) {
            let units = scored.units(&found[scored.evidence]);
            scored.log_odds = scored.prior + self.judge.log_odds(task, scored.evidence, units, &scored.features);
        }
        sort(passages);
    }

    async fn read(&self, query: &Query, found: &[Evidence], passages: &mut [Scored]) -> Result<(), ModelError> {
        if passages.is_empty() || self.effort.embedded == 0 {
            return Ok(());
        }
        let is_clear = self.effort.wave < self.effort.reranked && self.leaders_answer(query, found, passages).await;
        let most = if is_clear { EMBEDDED_WHEN_CLEAR } else { self.effort.embedded };
        // What the index found by meaning is read whatever words it has.
        let is_similar = |scored: &Scored| found[scored.evidence].similarity(scored.passage).is_some();
        let (first, rest) = passages.split_at_mut(most.min(passages.len()));
        rest.sort_by_key(|scored| !is_similar(scored));
        let count = first.len() + rest.iter().take_while(|scored| is_similar(scored)).count();
        let embedded = reading::embed(self.models, query, found, &mut passages[..count]).await;
        self.score(found, passages, if embedded.is_ok() { Stage::Meaning } else { Stage::Words });
        embedded?;
        if query.is_english && self.effort.reranked > 0 {
            self.rerank(query, found, passages, if is_clear { LEADERS } else { self.effort.reranked }).await?;
            self.score(found, passages, Stage::Reranked);
        }
        Ok(())
    }

    /// A missing reranker is waited for, and reported, when the rest are reranked.
    async fn leaders_answer(&self, query: &Query, found: &[Evidence], passages: &[Scored]) -> bool {
        let leaders = passages.iter().filter(|scored| found[scored.evidence].document.is_english).take(LEADERS);
        let texts = leaders.map(|scored| reading::in_context(&found[scored.evidence], scored)).collect();
        query.is_english
            && self.models.can_rerank()
            && self.models.rerank(&query.text, texts).await.is_ok_and(|scores| clearly_answer(&scores))
    }

    async fn rerank(
        &self,
        query: &Query,
        found: &[Evidence],
        passages: &mut [Scored],
        most: usize,
    ) -> Result<(), ModelError> {
        let is_readable =
            |scored: &&mut Scored| scored.stage == Stage::Meaning && found[scored.evidence].document.is_english;
        let (chosen, mut scores): (Vec<_>, _) =
            (passages.iter_mut().filter(is_readable).take(most).collect(), Vec::new());
        for wave in chosen.chunks(self.effort.wave) {
            let texts = wave.iter().map(|scored| reading::in_context(&found[scored.evidence], scored)).collect();
            scores.extend(self.models.rerank(&query.text, texts).await?);
            if clearly_answer(&scores) {
                break;
            }
        }
        reading::note_reranks(self.models, query, found, &mut chosen.into_iter().zip(scores).collect::<Vec<_>>()).await;
        Ok(())
    }
}

fn clearly_answer(scores: &[f32]) -> bool {
    scores.iter().filter(|&&score| score >= CLEAR_SCORE).count() >= CLEAR_ANSWERS
}

fn sort(passages: &mut [Scored]) {
    passages.sort_by(|a, b| b.log_odds.total_cmp(&a.log_odds));
}
