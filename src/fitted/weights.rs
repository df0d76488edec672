//! The weights and thresholds by which evidence is chosen, as `fit/run` writes them.

use std::{collections::HashMap, ops::Range, sync::LazyLock};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::scorer::{Features, Scorer};

static BUILT_IN: LazyLock<Weights> =
    LazyLock::new(|| serde_json::from_str(include_str!("answers.json")).expect("valid fitted weights"));

/// A judgement that has weights of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    /// What kind of answer a question wants.
    WantsFact,
    WantsSteps,
    WantsReason,
    WantsDefinition,
    WantsComparison,
    WantsAdvice,
    /// Whether a passage answers: before any model has read it, after the embedder, and after the reranker.
    PassageByWords,
    PassageByMeaning,
    PassageReranked,
    /// Whether anything that was read answers.
    Answerable,
    /// Whether an answer opens with a sentence: before a model has read that, and after.
    OpeningByWords,
    Opening,
    /// Whether an excerpt goes on to the next sentence.
    Continues,
    /// Whether an excerpt needs the heading above it.
    Headed,
    /// Whether a page's numbered steps are the answer.
    Steps,
    /// Whether the excerpts should be given as an answer.
    Quotable,
}

/// Chances, unless the name says otherwise.
#[derive(Clone, Copy, Deserialize)]
pub struct Thresholds {
    /// Of `Answerable`, for each level of relevance.
    pub weak: f32,
    pub fair: f32,
    pub strong: f32,
    /// Of `Quotable`: for an answer, and for "These may be relevant".
    pub answer: f32,
    pub unsure: f32,
    /// Outside English, so much of the question in a passage or a title gets an answer whatever the embedder says.
    pub plain_match: f32,
    pub continues: f32,
    pub headed: f32,
    /// How many times its likely harm a further excerpt's likely gain must be.
    pub further: f32,
    /// The gain from adding to a right answer, where that from mending a wrong one is 1.
    pub complement: f32,
    /// The harm of any stray excerpt, besides that of spoiling a right answer, which is 1.
    pub clutter: f32,
    /// The share of a passage's chance that the one next to it in its section has.
    pub neighbour: f32,
    /// For a fact, the share of its chance that a passage keeps for each better one on its page.
    pub same_page: f32,
    /// The share of the best passage's chance below which a page is off the topic.
    pub on_topic: f32,
    /// Such a page still gives a passage that is this close to the question, on the embedder's card.
    pub on_subject: f32,
}

/// How much the models may read. Their cost is by the word, and it is nearly all of an answer's.
#[derive(Clone, Copy, Deserialize)]
pub struct Effort {
    /// Passages, for each model.
    pub embedded: usize,
    pub reranked: usize,
    /// The reranker reads this many at a time, and stops once some clearly answer.
    pub wave: usize,
    /// Passages in which the reader looks for the answering words.
    pub read: usize,
    /// So many passages offer sentences with which an excerpt may open, and a model reads so many of those.
    pub offering: usize,
    pub openings: usize,
}

#[derive(Clone, Copy, Deserialize)]
pub struct Efforts {
    /// A chat model reads many passages and judges them for itself, so their exact order matters less.
    pub chat_model: Effort,
    pub quoting: Effort,
    /// One part of a question, on pages that were ranked for the whole.
    pub part: Effort,
}

#[derive(Deserialize)]
pub struct Weights {
    efforts: Efforts,
    scorers: HashMap<Task, Scorer>,
    thresholds: Thresholds,
}

/// One judgement, as the fitting tool needs it.
pub struct Row {
    pub task: Task,
    pub evidence: usize,
    pub units: Range<usize>,
    pub features: Features,
}

/// Applies weights, and for the fitting tool records what it was asked.
#[derive(Clone, Copy)]
pub struct Judge<'a> {
    weights: &'a Weights,
    rows: Option<&'a Mutex<Vec<Row>>>,
}

impl Default for Judge<'_> {
    fn default() -> Self {
        Self { weights: &BUILT_IN, rows: None }
    }
}

impl<'a> Judge<'a> {
    pub fn using(self, weights: &'a Weights) -> Self {
        Self { weights, ..self }
    }

    pub fn recording(self, rows: &'a Mutex<Vec<Row>>) -> Self {
        Self { rows: Some(rows), ..self }
    }

    pub fn efforts(self) -> Efforts {
        self.weights.efforts
    }

    pub fn thresholds(self) -> Thresholds {
        self.weights.thresholds
    }

    /// For a judgement of some units of one page.
    pub fn log_odds(self, task: Task, evidence: usize, units: Range<usize>, features: &Features) -> f32 {
        if let Some(rows) = self.rows {
            rows.lock().push(Row { task, evidence, units, features: features.clone() });
        }
        self.weights.scorers[&task].log_odds(features)
    }

    /// For a judgement of the question as a whole.
    pub fn chance(self, task: Task, features: &Features) -> f32 {
        super::chance(self.log_odds(task, 0, 0..0, features))
    }
}
