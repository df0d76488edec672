//! One fitted judgement: a weighted sum of named features and of words, corrected by a few small trees.

use std::collections::HashMap;

use serde::Deserialize;

use super::Trees;

#[derive(Clone, Debug, Default)]
pub struct Features {
    pub values: Vec<(&'static str, f32)>,
    /// Words, and words in certain places, each of which may have a weight.
    pub cues: Vec<String>,
}

impl Features {
    pub fn add(&mut self, values: impl IntoIterator<Item = (&'static str, f32)>) {
        self.values.extend(values);
    }

    pub fn flag(&mut self, flags: impl IntoIterator<Item = (&'static str, bool)>) {
        self.add(flags.into_iter().map(|(name, holds)| (name, f32::from(holds))));
    }

    pub fn cue(&mut self, cues: impl IntoIterator<Item = String>) {
        self.cues.extend(cues);
        self.cues.sort_unstable();
        self.cues.dedup();
    }

    /// 0 for one that a later stage would have added.
    pub fn get(&self, name: &str) -> f32 {
        self.values.iter().find(|(known, _)| *known == name).map_or(0.0, |(_, value)| *value)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Scorer {
    bias: f32,
    /// Each feature's column in the trees, and its weight.
    features: HashMap<String, (usize, f32)>,
    cues: HashMap<String, f32>,
    trees: Trees,
}

impl Scorer {
    pub fn log_odds(&self, features: &Features) -> f32 {
        let (mut sum, mut columns) = (self.bias, vec![0.0; self.features.len()]);
        for (name, value) in &features.values {
            if let Some(&(column, weight)) = self.features.get(*name) {
                columns[column] = *value;
                sum += weight * value;
            }
        }
        sum + features.cues.iter().filter_map(|cue| self.cues.get(cue)).sum::<f32>() + self.trees.log_odds(&columns)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn features_are_matched_by_name_and_each_cue_counts_once() {
        let fitted = r#"{"bias": -1, "features": {"near": [1, 2], "long": [0, -1]}, "cues": {"because": 0.5},
            "trees": [[[1, 0.5, 2], [0, 10, 0], [0, 20, 0]]]}"#;
        let (scorer, mut features) = (serde_json::from_str::<Scorer>(fitted).unwrap(), Features::default());
        features.add([("near", 1.0), ("unknown", 9.0)]);
        features.cue(["because", "tide", "because"].map(str::to_owned));
        assert_eq!(scorer.log_odds(&features), -1.0 + 2.0 + 0.5 + 20.0);
    }
}
