//! The entailment model: whether a premise implies a claim, contradicts it, or does neither.

use std::sync::Arc;

use ort::value::Tensor;
use serde_json::Value;
use tokenizers::{Tokenizer, TruncationParams};

use super::{catalog::Files, prepared, runtime::Runtime, sessions::Session};

const MAX_TOKENS: usize = 256;

type Failure = Box<dyn std::error::Error + Send + Sync>;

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
    session: ort::session::Session,
    tokenizer: Arc<Tokenizer>,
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
            let tokenizer = match sibling {
                Some(sibling) => sibling.tokenizer.clone(),
                None => {
                    let mut tokenizer = Tokenizer::from_file(files.folder.join("tokenizer.json"))?;
                    let truncation = TruncationParams { max_length: MAX_TOKENS, ..TruncationParams::default() };
                    tokenizer.with_padding(None).with_truncation(Some(truncation))?;
                    Arc::new(tokenizer)
                }
            };
            Ok(Self { session: prepared::session(runtime, &files.weights)?, tokenizer, labels })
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
        let encoding = self.tokenizer.encode((premise, claim), true)?;
        let mut inputs = Vec::new();
        for input in self.session.inputs() {
            let values = match input.name() {
                "input_ids" => encoding.get_ids(),
                "token_type_ids" => encoding.get_type_ids(),
                _ => encoding.get_attention_mask(),
            };
            let values: Vec<i64> = values.iter().copied().map(i64::from).collect();
            inputs.push((input.name().to_owned(), Tensor::from_array(([1, values.len()], values))?));
        }
        Ok(self.session.run(inputs)?[0].try_extract_tensor::<f32>()?.1.to_vec())
    }
}
