//! The entailment model: whether a premise implies a claim, contradicts it, or does neither.

use serde_json::Value;

use super::{Failure, catalog::Files, pairs::PairModel, runtime::Runtime, sessions::Session};

const MAX_TOKENS: usize = 384;
/// Each entry is the names that models give one label, in lower case.
const ENTAILMENT: [&str; 4] = ["entailment", "supported", "supports", "consistent"];
const CONTRADICTION: [&str; 3] = ["contradiction", "refuted", "refutes"];

/// Chances that add up to 1 with that of neither. A model with two labels never finds a contradiction.
#[derive(Clone, Copy, Default)]
pub struct Entailment {
    pub entailment: f32,
    pub contradiction: f32,
}

pub struct Entailer {
    model: PairModel,
    labels: Labels,
}

/// Places among the model's outputs.
#[derive(Debug, PartialEq)]
struct Labels {
    entailment: usize,
    contradiction: Option<usize>,
}

impl Labels {
    fn of(config: &Value) -> Result<Self, Failure> {
        let label = |index: usize| config["id2label"][index.to_string()].as_str().map(str::to_lowercase);
        let place = |names: &[&str]| (0..3).find(|&index| label(index).is_some_and(|label| names.contains(&&*label)));
        // Two labels with no telling names are no and yes, in that order.
        let entailment = place(&ENTAILMENT).or(label(2).is_none().then_some(1));
        let entailment = entailment.ok_or("one of its three labels must be entailment")?;
        Ok(Self { entailment, contradiction: label(2).and(place(&CONTRADICTION)) })
    }
}

impl Session for Entailer {
    fn open(runtime: &Runtime, files: &Files, sibling: Option<&Self>) -> Result<Self, String> {
        let open = || -> Result<Self, Failure> {
            let labels = Labels::of(&serde_json::from_slice(&std::fs::read(files.folder.join("config.json"))?)?)?;
            let model = PairModel::open(runtime, files, sibling.map(|sibling| &sibling.model), MAX_TOKENS)?;
            Ok(Self { model, labels })
        };
        open().map_err(|error| error.to_string())
    }
}

impl Entailer {
    pub fn judge(&mut self, premise: &str, claim: &str) -> Result<Entailment, Failure> {
        let (_, outputs) = self.model.run(premise, claim)?;
        let odds: Vec<f32> = outputs[0].try_extract_tensor::<f32>()?.1.iter().copied().map(f32::exp).collect();
        if !(2..=3).contains(&odds.len()) {
            return Err(format!("it must have two or three labels, and has {}", odds.len()).into());
        }
        let chance = |label: usize| odds.get(label).copied().unwrap_or(0.0) / odds.iter().sum::<f32>();
        Ok(Entailment {
            entailment: chance(self.labels.entailment),
            contradiction: self.labels.contradiction.map_or(0.0, chance),
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn two_labels_or_three_are_found_by_name_or_by_place() {
        let of =
            |names| Labels::of(&json!({"id2label": names})).map(|labels| (labels.entailment, labels.contradiction));
        assert_eq!(of(json!({"0": "CONTRADICTION", "1": "neutral", "2": "ENTAILMENT"})).unwrap(), (2, Some(0)));
        assert_eq!(of(json!({"0": "entailment", "1": "not_entailment"})).unwrap(), (0, None));
        assert_eq!(of(json!({"0": "LABEL_0", "1": "LABEL_1"})).unwrap(), (1, None));
        assert_eq!(of(json!(null)).unwrap(), (1, None));
        assert!(of(json!({"0": "happy", "1": "sad", "2": "calm"})).is_err());
    }
}
