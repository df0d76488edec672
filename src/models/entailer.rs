//! The entailment model: whether a premise implies a claim, contradicts it, or does neither.

use serde_json::Value;

use super::{Failure, catalog::Files, pairs::PairModel, runtime::Runtime, sessions::Session};

/// Chances that add up to 1 with that of neither.
#[derive(Clone, Copy)]
pub struct Entailment {
    pub entailment: f32,
    pub contradiction: f32,
}

impl Entailment {
    /// The log-odds of entailment.
    pub fn margin(self) -> f32 {
        let chance = self.entailment.clamp(1e-4, 1.0 - 1e-4);
        (chance / (1.0 - chance)).ln()
    }
}

pub struct Entailer {
    model: PairModel,
    /// Where entailment and contradiction stand among the outputs.
    labels: [usize; 2],
}

impl Session for Entailer {
    fn open(runtime: &Runtime, files: &Files, sibling: Option<&Self>) -> Result<Self, String> {
        let open = || -> Result<Self, Failure> {
            let config: Value = serde_json::from_slice(&std::fs::read(files.folder.join("config.json"))?)?;
            let place = |name: &str| {
                (0..3).find(|index| {
                    config["id2label"][index.to_string()].as_str().is_some_and(|label| label.eq_ignore_ascii_case(name))
                })
            };
            let labels = place("entailment")
                .zip(place("contradiction"))
                .ok_or("its labels must include entailment and contradiction")?
                .into();
            Ok(Self { model: PairModel::open(runtime, files, sibling.map(|sibling| &sibling.model))?, labels })
        };
        open().map_err(|error| error.to_string())
    }
}

impl Entailer {
    pub fn judge(&mut self, premise: &str, claim: &str) -> Result<Entailment, String> {
        let odds: Vec<f32> =
            self.logits(premise, claim).map_err(|error| error.to_string())?.into_iter().map(f32::exp).collect();
        let [entailment, contradiction] =
            self.labels.map(|label| odds.get(label).copied().unwrap_or(0.0) / odds.iter().sum::<f32>());
        Ok(Entailment { entailment, contradiction })
    }

    fn logits(&mut self, premise: &str, claim: &str) -> Result<Vec<f32>, Failure> {
        Ok(self.model.run(premise, claim)?.1[0].try_extract_tensor::<f32>()?.1.to_vec())
    }
}
