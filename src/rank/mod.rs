//! Ranks passages in a cascade: BM25 picks a shortlist, embeddings narrow it, and the cross-encoder orders the rest.
//! Without the models, or in a language that they cannot judge, it stops at the last stage that applies.

pub mod copies;
mod lexical;
mod pack;
mod priors;

use std::collections::{HashMap, HashSet};

pub use pack::{ROOMY_TOKENS, pack};

use crate::{
    domain::{Document, Evidence, Origin, Passage},
    models::{ModelError, Models, cosine},
    text::{self, language::Language, quoting, terms},
};

const SIFTED: usize = 48;
const EMBEDDED: usize = 40;
const RERANKED: usize = 16;
/// A model reads some 25 passages and judges them for itself, so their exact order matters little. For a model, fewer
/// are embedded, and the reranker works in waves until it has found enough that clearly answer.
const EMBEDDED_FOR_A_MODEL: usize = 32;
const WAVE: usize = 6;
const CLEAR_ANSWERS: usize = 2;
/// Half the time, shared words alone lead to the answer. The reranker tries these first, and if they score highly, the
/// shortlist shrinks.
const LEADERS: usize = 4;
const SURE_SCORE: f32 = 2.0;
const EMBEDDED_WHEN_SURE: usize = 12;
/// The models' cost is by the word, so each reads only the part of a passage that is closest to the question.
const EMBEDDED_WORDS: usize = 30;
const RERANKED_WORDS: usize = 60;
const PARAPHRASE: f32 = 0.4;
const MANY_PASSAGES: usize = 12;
const SHORT_BYTES: usize = 100;
const SENTENCE_WEIGHT: f32 = 0.4;
const COSINE_WEIGHT: f32 = 1.5;
const PRIOR_WEIGHT: f32 = 0.1;
const RERANK_WEIGHT: f32 = 0.25;
/// Where the web answers, a document must have a passage this high in the ranking, and not ruled out by the reranker.
const DOCUMENT_PLACES: usize = 12;
const RULED_OUT: f32 = -5.0;
/// The models read only the start of a long question.
const QUESTION_CHARS: usize = 400;

#[derive(Clone, Debug)]
pub struct Scored {
    pub evidence: usize,
    pub passage: usize,
    /// BM25, as a share of the best passage's.
    lexical: f32,
    /// The share of the question's terms that the passage holds.
    coverage: f32,
    /// The same for its best sentence.
    sentence: f32,
    prior: f32,
    cosine: Option<f32>,
    rerank: Option<f32>,
}

impl Scored {
    /// Orders passages before the reranker has seen them.
    fn early(&self) -> f32 {
        self.lexical
            + SENTENCE_WEIGHT * self.sentence
            + COSINE_WEIGHT * self.cosine.unwrap_or(0.0)
            + PRIOR_WEIGHT * self.prior
    }

    /// On the reranker's scale, on which any reranked passage stands above the rest.
    pub fn score(&self) -> f32 {
        self.rerank.unwrap_or(-30.0) + self.early() / RERANK_WEIGHT
    }
}

/// How well the best passage matches the question.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relevance {
    OffTopic,
    /// On the topic, but unlikely to hold the answer.
    Weak,
    Fair,
    /// Good enough not to wait for slow pages.
    Strong,
}

pub struct Ranking {
    /// Best first.
    pub passages: Vec<Scored>,
    pub relevance: Relevance,
    /// Why a stage was left out.
    pub degraded: Option<ModelError>,
}

impl Ranking {
    /// The best of each in turn. Each comes with the length of its list of evidence, and the lists are to be joined.
    pub fn interleaved<'a>(rankings: impl Iterator<Item = (&'a Self, usize)>) -> Self {
        let (mut placed, mut offset, mut relevance) = (Vec::new(), 0, Relevance::OffTopic);
        for (ranking, length) in rankings {
            placed.extend(
                ranking
                    .passages
                    .iter()
                    .map(|scored| Scored { evidence: scored.evidence + offset, ..scored.clone() })
                    .enumerate(),
            );
            (offset, relevance) = (offset + length, relevance.max(ranking.relevance));
        }
        placed.sort_by_key(|(place, _)| *place);
        Self { passages: placed.into_iter().map(|(_, scored)| scored).collect(), relevance, degraded: None }
    }

    /// An answer that was given a document cannot be shared or followed up as freely, so none goes in as mere filling.
    pub fn drop_stray_documents(&mut self, found: &[Evidence]) {
        let is_own = |scored: &Scored| found[scored.evidence].origin == Origin::Document;
        if self.relevance == Relevance::Strong && !self.passages.first().is_some_and(is_own) {
            let leading = self.passages.iter().take(DOCUMENT_PLACES);
            let is_relevant = |scored: &&Scored| {
                scored
                    .rerank
                    .map_or(scored.coverage >= 0.5 || scored.cosine >= Some(PARAPHRASE), |score| score > RULED_OUT)
            };
            let kept: HashSet<usize> = leading.filter(is_relevant).map(|scored| scored.evidence).collect();
            self.passages.retain(|scored| !is_own(scored) || kept.contains(&scored.evidence));
        }
    }
}

/// Ranks for one question, again and again as pages arrive, without repeating the models' work.
pub struct Ranker<'a> {
    models: &'a Models,
    question: &'a str,
    wanted: HashSet<u32>,
    language: Language,
    is_for_a_model: bool,
    reranked: HashMap<u64, f32>,
}

impl<'a> Ranker<'a> {
    pub fn new(models: &'a Models, question: &'a str, language: Language, is_for_a_model: bool) -> Self {
        Self {
            models,
            question,
            wanted: language.telling_terms(question),
            language,
            is_for_a_model,
            reranked: HashMap::new(),
        }
    }

    pub async fn rank(&mut self, found: &[Evidence]) -> Ranking {
        let english = self.language.is_english() && found.iter().any(|evidence| evidence.document.is_english);
        let mut passages = lexical::score(&self.wanted, found, &priors::of(self.question, found));
        lexical::shortlist(&mut passages, found, SIFTED);
        for scored in &mut passages {
            let units = passage(found, scored).units.clone();
            scored.sentence = units.map(|unit| self.worth(&found[scored.evidence].document, unit)).fold(0.0, f32::max);
        }
        lexical::shortlist(
            &mut passages,
            found,
            if english && self.is_for_a_model { EMBEDDED_FOR_A_MODEL } else { EMBEDDED },
        );
        let has_subject = !self.question.is_empty();
        let is_sure = has_subject && english && self.is_for_a_model && self.leaders_answer(found, &mut passages).await;
        let mut degraded = None;
        if !passages.is_empty() && has_subject {
            let embedded = passages.len().min(if is_sure { EMBEDDED_WHEN_SURE } else { usize::MAX });
            degraded = self.embed(english, found, &mut passages[..embedded]).await.err();
            if english && !is_sure {
                degraded = self.rerank_in_waves(found, &mut passages).await.err().or(degraded);
            }
        }
        passages.sort_by(|a, b| b.score().total_cmp(&a.score()));
        // A passage in other words than the question's misleads both the reranker and the count of shared terms.
        let is_paraphrased =
            found.iter().flat_map(|evidence| &evidence.similar).any(|(_, cosine)| *cosine >= PARAPHRASE);
        let relevance = relevance(&passages).max(if is_paraphrased { Relevance::Fair } else { Relevance::OffTopic });
        Ranking { relevance, passages, degraded }
    }

    fn worth(&self, document: &Document, unit: usize) -> f32 {
        terms::coverage(&self.wanted, &terms::term_set(document.unit_text(unit)))
    }

    /// The passage under its heading, less the sentences at its ends that are furthest from the question.
    fn gist(&self, found: &[Evidence], scored: &Scored, words: usize) -> String {
        let (evidence, passage) = (&found[scored.evidence], passage(found, scored));
        let document = &evidence.document;
        let mut units = passage.units.clone();
        let worth = |unit: usize| self.worth(document, unit);
        while units.len() > 1
            && units.clone().map(|unit| text::word_count(document.unit_text(unit))).sum::<usize>() > words
        {
            if worth(units.start) < worth(units.end - 1) { units.start += 1 } else { units.end -= 1 }
        }
        let body = quoting::text_of(document, units);
        // A title is left out while the text is long enough to name its own subject.
        let heading =
            evidence.heading_text(passage.heading).or((body.len() < SHORT_BYTES).then_some(&evidence.metadata.title));
        heading.map(|heading| format!("{}: {body}", text::first_chars(heading, 120))).unwrap_or(body)
    }

    async fn embed(&self, english: bool, found: &[Evidence], passages: &mut [Scored]) -> Result<(), ModelError> {
        let question = text::first_chars(self.question, QUESTION_CHARS).to_owned();
        // Where words match poorly, they cannot be trusted to pick the part.
        let words = if english { EMBEDDED_WORDS } else { usize::MAX };
        let unknown = passages.iter().filter(|scored| scored.cosine.is_none());
        let texts = [question].into_iter().chain(unknown.map(|scored| self.gist(found, scored, words)));
        let embeddings = self.models.embed(english, texts.collect()).await?;
        for (scored, embedding) in passages.iter_mut().filter(|scored| scored.cosine.is_none()).zip(&embeddings[1..]) {
            scored.cosine = Some(cosine(&embeddings[0], embedding));
        }
        passages.sort_by(|a, b| b.early().total_cmp(&a.early()));
        Ok(())
    }

    /// A missing reranker is waited for, and reported, when the rest are reranked.
    async fn leaders_answer(&mut self, found: &[Evidence], passages: &mut [Scored]) -> bool {
        let mut leaders = in_english(found, passages, LEADERS);
        self.models.can_rerank()
            && self.rerank(found, &mut leaders).await.is_ok()
            && leaders.iter().filter(|scored| scored.rerank >= Some(SURE_SCORE)).count() >= CLEAR_ANSWERS
    }

    async fn rerank_in_waves(&mut self, found: &[Evidence], passages: &mut [Scored]) -> Result<(), ModelError> {
        let mut clear = 0;
        for wave in in_english(found, passages, RERANKED).chunks_mut(if self.is_for_a_model { WAVE } else { RERANKED })
        {
            self.rerank(found, wave).await?;
            clear += wave.iter().filter(|scored| scored.rerank >= Some(0.0)).count();
            if clear >= CLEAR_ANSWERS {
                break;
            }
        }
        Ok(())
    }

    async fn rerank(&mut self, found: &[Evidence], passages: &mut [&mut Scored]) -> Result<(), ModelError> {
        let texts: Vec<String> = passages.iter().map(|scored| self.gist(found, scored, RERANKED_WORDS)).collect();
        let fresh: Vec<String> =
            texts.iter().filter(|text| !self.reranked.contains_key(&terms::hash(text))).cloned().collect();
        let keys: Vec<u64> = fresh.iter().map(terms::hash).collect();
        let scores = self.models.rerank(text::first_chars(self.question, QUESTION_CHARS), fresh).await?;
        self.reranked.extend(keys.into_iter().zip(scores));
        for (text, scored) in texts.iter().zip(passages) {
            scored.rerank = self.reranked.get(&terms::hash(text)).copied();
        }
        Ok(())
    }
}

fn in_english<'a>(found: &[Evidence], passages: &'a mut [Scored], count: usize) -> Vec<&'a mut Scored> {
    passages.iter_mut().filter(|scored| found[scored.evidence].document.is_english).take(count).collect()
}

fn passage<'a>(found: &'a [Evidence], scored: &Scored) -> &'a Passage {
    &found[scored.evidence].document.passages[scored.passage]
}

/// Raw scores, not ranks, are what can tell that nothing answers.
fn relevance(passages: &[Scored]) -> Relevance {
    let best = |score: fn(&Scored) -> Option<f32>| passages.iter().filter_map(score).max_by(f32::total_cmp);
    let coverage = best(|scored| Some(scored.coverage)).unwrap_or(0.0);
    let mut reranks: Vec<f32> = passages.iter().filter_map(|scored| scored.rerank).collect();
    reranks.sort_by(|a, b| b.total_cmp(a));
    reranks.truncate(3);
    let (score, [weak, fair, strong]) = match (reranks.first(), best(|scored| scored.cosine)) {
        (Some(0.0..), _) => return Relevance::Strong,
        (Some(&best), _) if passages.len() < MANY_PASSAGES => (best, [-7.0, -4.0, f32::INFINITY]),
        // Among many with no clear match, several signals together tell a near miss from a stray hit.
        (Some(_), cosine) => {
            let rerank = reranks.iter().sum::<f32>() / reranks.len() as f32;
            (rerank + 10.0 * cosine.unwrap_or(0.5) + 5.0 * coverage, [-1.5, 4.2, f32::INFINITY])
        }
        (None, Some(cosine)) => (cosine + 0.7 * coverage, [0.2, 0.55, 0.9]),
        (None, None) => (coverage, [0.2, 0.34, 0.6]),
    };
    match score {
        _ if score >= strong => Relevance::Strong,
        _ if score >= fair => Relevance::Fair,
        _ if score >= weak => Relevance::Weak,
        _ => Relevance::OffTopic,
    }
}
