//! A model that reads two texts together.

use std::sync::Arc;

use ort::{
    session::{Session, SessionOutputs},
    value::Tensor,
};
use tokenizers::{Encoding, Tokenizer, TruncationParams};

use super::{Failure, catalog::Files, prepared, runtime::Runtime};

pub struct PairModel {
    session: Session,
    tokenizer: Arc<Tokenizer>,
}

impl PairModel {
    pub fn open(runtime: &Runtime, files: &Files, sibling: Option<&Self>, tokens: usize) -> Result<Self, Failure> {
        let tokenizer = match sibling {
            Some(sibling) => sibling.tokenizer.clone(),
            None => {
                let mut tokenizer = Tokenizer::from_file(files.folder.join("tokenizer.json"))?;
                let truncation = TruncationParams { max_length: tokens, ..TruncationParams::default() };
                tokenizer.with_padding(None).with_truncation(Some(truncation))?;
                Arc::new(tokenizer)
            }
        };
        Ok(Self { session: prepared::session(runtime, &files.weights)?, tokenizer })
    }

    pub fn run(&mut self, first: &str, second: &str) -> Result<(Encoding, SessionOutputs<'_>), Failure> {
        let encoding = self.tokenizer.encode((first, second), true)?;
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
        Ok((encoding, self.session.run(inputs)?))
    }
}
