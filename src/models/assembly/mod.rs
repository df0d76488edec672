//! Makes an ONNX graph for a model that is published as safetensors alone. It reads one text at a time, unpadded.

mod builder;
mod checkpoint;
mod onnx;

use std::path::Path;

use serde::Deserialize;

use self::{
    builder::{Builder, Value},
    checkpoint::Checkpoint,
};
use super::Failure;

#[derive(Deserialize)]
struct Config {
    architectures: Vec<String>,
    hidden_size: i64,
    num_attention_heads: i64,
    num_hidden_layers: usize,
    layer_norm_eps: f32,
    pad_token_id: usize,
}

pub fn graph(weights: &Path) -> Result<Vec<u8>, Failure> {
    let config: Config = serde_json::from_slice(&std::fs::read(weights.with_file_name("config.json"))?)?;
    if config.architectures != ["RobertaForQuestionAnswering"] {
        return Err(format!("a {} needs ONNX weights", config.architectures.join(" ")).into());
    }
    let mut builder = Builder::new(Checkpoint::open(weights)?);
    let mut states = embeddings(&mut builder, &config)?;
    for layer in 0..config.num_hidden_layers {
        let layer = format!("roberta.encoder.layer.{layer}");
        states = attention(&mut builder, &config, &states, &layer)?;
        states = feed_forward(&mut builder, &config, &states, &layer)?;
    }
    let logits = builder.fine_linear(&states, "qa_outputs")?;
    for (column, name) in [(0, "start_logits"), (1, "end_logits")] {
        let [from, to, axis] = [column, column + 1, 1].map(|place| builder.integers(&[place]));
        let column = builder.apply("Slice", &[&logits, &from, &to, &axis]);
        builder.output(name, column);
    }
    Ok(builder.finish())
}

fn embeddings(builder: &mut Builder, config: &Config) -> Result<Value, Failure> {
    let ids = builder.input("input_ids");
    let ids = builder.reshape(&ids, &[-1]);
    let words = builder.look_up("roberta.embeddings.word_embeddings.weight", &ids)?;
    let table = builder.checkpoint.matrix("roberta.embeddings.position_embeddings.weight")?;
    // RoBERTa counts places from the one after its padding token's.
    let table: Vec<&[f32]> = table.rows().skip(config.pad_token_id + 1).collect();
    let table = builder.floats(&[table.len(), config.hidden_size as usize], &table.concat());
    let (first, count) = (builder.integers(&[0]), builder.apply("Shape", &[&ids]));
    let places = builder.apply("Slice", &[&table, &first, &count]);
    let kind = builder.vector("roberta.embeddings.token_type_embeddings.weight")?;
    let sum = builder.apply("Sum", &[&words, &places, &kind]);
    builder.normalise(&sum, "roberta.embeddings.LayerNorm", config.layer_norm_eps)
}

fn attention(builder: &mut Builder, config: &Config, states: &str, layer: &str) -> Result<Value, Failure> {
    let width = config.hidden_size.checked_div(config.num_attention_heads).ok_or("it has no attention heads")?;
    let mut by_head = |part: &str, order| -> Result<Value, Failure> {
        let projected = builder.linear(states, &format!("{layer}.attention.self.{part}"))?;
        let split = builder.reshape(&projected, &[-1, config.num_attention_heads, width]);
        Ok(builder.transpose(&split, order))
    };
    let (queries, keys, values) =
        (by_head("query", [1, 0, 2])?, by_head("key", [1, 2, 0])?, by_head("value", [1, 0, 2])?);
    let (scores, scale) =
        (builder.apply("MatMul", &[&queries, &keys]), builder.floats(&[], &[(width as f32).powf(-0.5)]));
    let scores = builder.apply("Mul", &[&scores, &scale]);
    let shares = builder.apply("Softmax", &[&scores]);
    let mixed = builder.apply("MatMul", &[&shares, &values]);
    let mixed = builder.transpose(&mixed, [1, 0, 2]);
    let joined = builder.reshape(&mixed, &[-1, config.hidden_size]);
    let change = builder.linear(&joined, &format!("{layer}.attention.output.dense"))?;
    let sum = builder.apply("Add", &[&change, states]);
    builder.normalise(&sum, &format!("{layer}.attention.output.LayerNorm"), config.layer_norm_eps)
}

fn feed_forward(builder: &mut Builder, config: &Config, states: &str, layer: &str) -> Result<Value, Failure> {
    let widened = builder.linear(states, &format!("{layer}.intermediate.dense"))?;
    let activated = builder.apply("Gelu", &[&widened]);
    let change = builder.fine_linear(&activated, &format!("{layer}.output.dense"))?;
    let sum = builder.apply("Add", &[&change, states]);
    builder.normalise(&sum, &format!("{layer}.output.LayerNorm"), config.layer_norm_eps)
}
