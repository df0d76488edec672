//! The parts of a layer that BERT's descendants share.

use std::num::NonZeroUsize;

use serde::Deserialize;

use super::builder::{Builder, Value};
use crate::models::Failure;

#[derive(Deserialize)]
pub struct Encoder {
    pub hidden_size: usize,
    pub num_attention_heads: NonZeroUsize,
    pub num_hidden_layers: usize,
    pub layer_norm_eps: f32,
}

impl Encoder {
    pub fn head_width(&self) -> usize {
        self.hidden_size / self.num_attention_heads
    }

    /// From tokens by width, to heads by tokens by width.
    pub fn by_head(&self, builder: &mut Builder, projected: &str) -> Value {
        let split = builder.reshape(projected, &[-1, self.num_attention_heads.get() as i64, self.head_width() as i64]);
        builder.transpose(&split, [1, 0, 2])
    }

    /// All of a layer that follows its attention scores.
    pub fn finish_layer(
        &self,
        builder: &mut Builder,
        layer: &str,
        [states, scores, values]: [&str; 3],
    ) -> Result<Value, Failure> {
        let shares = builder.apply("Softmax", &[scores]);
        let mixed = builder.apply("MatMul", &[&shares, values]);
        let mixed = builder.transpose(&mixed, [1, 0, 2]);
        let joined = builder.reshape(&mixed, &[-1, self.hidden_size as i64]);
        let change = builder.linear(&joined, &format!("{layer}.attention.output.dense"))?;
        let sum = builder.apply("Add", &[&change, states]);
        let states = builder.normalise(&sum, &format!("{layer}.attention.output.LayerNorm"), self.layer_norm_eps)?;

        let widened = builder.linear(&states, &format!("{layer}.intermediate.dense"))?;
        let activated = builder.apply("Gelu", &[&widened]);
        let change = builder.fine_linear(&activated, &format!("{layer}.output.dense"))?;
        let sum = builder.apply("Add", &[&change, &states]);
        builder.normalise(&sum, &format!("{layer}.output.LayerNorm"), self.layer_norm_eps)
    }
}
