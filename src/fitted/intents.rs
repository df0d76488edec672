//! The classifier of messages: a weighted sum of cues, and a network with one hidden layer over its embeddings.

use std::{
    collections::HashMap,
    sync::{Arc, LazyLock},
};

use serde::Deserialize;

pub static INTENTS: LazyLock<Intents> =
    LazyLock::new(|| serde_json::from_str(include_str!("intents.json")).expect("valid fitted weights"));

/// What a message asks for.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Intent {
    /// A look-up that stands alone.
    Question,
    /// One that needs the thread's subject.
    Follow,
    /// More on the last question.
    More,
    /// The last answer in another form.
    Rework,
    /// Something about all of a link or a file.
    Whole,
    /// Something about several together.
    Across,
    /// One thing from them.
    Within,
    /// Work that needs no source.
    Task,
    /// Work that sources may help.
    Errand,
    Thanks,
    Greeting,
    Calc,
    Today,
}

/// Weights are in hundredths. In a matrix, each row is one input's, and the last is the bias.
#[derive(Deserialize)]
pub struct Intents {
    intents: Vec<Intent>,
    cues: HashMap<String, Vec<f32>>,
    /// To the hidden layer, by the embedder's name.
    embedders: HashMap<String, Vec<Vec<f32>>>,
    /// From the hidden layer.
    output: Vec<Vec<f32>>,
}

impl Intents {
    pub fn knows(&self, embedder: &str) -> bool {
        self.embedders.contains_key(embedder)
    }

    /// `embedded` has embedders' names with their vectors: any of them, or none.
    pub fn chances(&self, cues: &[String], embedded: &[(&str, Arc<[f32]>)]) -> Vec<(Intent, f32)> {
        let known = embedded.iter().filter_map(|(name, vector)| Some(with_bias(self.embedders.get(*name)?, vector)));
        let hidden: Vec<f32> =
            weighted(known.flatten(), self.output.len() - 1).iter().map(|sum| sum.max(0.0)).collect();
        let share = (cues.len().max(1) as f32).powf(-0.25);
        let cues = cues.iter().filter_map(|cue| Some((self.cues.get(cue)?, share)));
        let sums = weighted(cues.chain(with_bias(&self.output, &hidden)), self.intents.len());
        let chance = |own: &f32| 1.0 / sums.iter().map(|other| (other - own).exp()).sum::<f32>();
        self.intents.iter().copied().zip(sums.iter().map(chance)).collect()
    }
}

fn with_bias<'a>(matrix: &'a [Vec<f32>], inputs: &'a [f32]) -> impl Iterator<Item = (&'a Vec<f32>, f32)> {
    matrix.iter().zip(inputs.iter().copied().chain([1.0]))
}

fn weighted<'a>(rows: impl Iterator<Item = (&'a Vec<f32>, f32)>, width: usize) -> Vec<f32> {
    let mut sums = vec![0.0; width];
    for (weights, input) in rows {
        sums.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += weight * input / 100.0);
    }
    sums
}
