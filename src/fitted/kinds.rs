//! Tells from a question's wording what kind of answer it wants.

use super::{Features, Judge, Task};
use crate::text::{self, terms};

const MOST_WORDS: usize = 60;

/// Each is a chance.
#[derive(Clone, Copy, Debug, Default)]
pub struct Kinds {
    pub fact: f32,
    pub steps: f32,
    pub reason: f32,
    pub definition: f32,
    pub comparison: f32,
    pub advice: f32,
}

impl Kinds {
    pub fn of(question: &str, judge: Judge) -> Self {
        let words: Vec<String> =
            terms::words(text::first_chars(question, 600)).take(MOST_WORDS).map(terms::folded).collect();
        let mut features = Features::default();
        features.add([("words", (1.0 + words.len() as f32).ln())]);
        features.cue(words.first().map(|first| format!("^{first}")));
        features.cue(words.windows(2).map(|pair| pair.join(" ")));
        features.cue(words);
        let chance = |task| judge.chance(task, &features);
        Self {
            fact: chance(Task::WantsFact),
            steps: chance(Task::WantsSteps),
            reason: chance(Task::WantsReason),
            definition: chance(Task::WantsDefinition),
            comparison: chance(Task::WantsComparison),
            advice: chance(Task::WantsAdvice),
        }
    }

    pub fn named(self) -> [(&'static str, f32); 6] {
        [
            ("wants_fact", self.fact),
            ("wants_steps", self.steps),
            ("wants_reason", self.reason),
            ("wants_definition", self.definition),
            ("wants_comparison", self.comparison),
            ("wants_advice", self.advice),
        ]
    }

    /// None if no kind is likely.
    pub fn likeliest(self) -> Option<&'static str> {
        self.named()
            .into_iter()
            .filter(|(_, chance)| *chance > 0.4)
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map(|kind| kind.0)
    }
}
