//! RoBERTa, with a head that marks where an answer starts and ends.

use serde::Deserialize;

use super::{
    builder::{Builder, Value},
    encoder::Encoder,
};
use crate::models::Failure;

#[derive(Deserialize)]
pub struct Config {
    #[serde(flatten)]
    encoder: Encoder,
    pad_token_id: usize,
}

pub fn reader(builder: &mut Builder, config: &Config) -> Result<(), Failure> {
    let (encoder, mut states) = (&config.encoder, embeddings(builder, config)?);
    for layer in 0..encoder.num_hidden_layers {
        let layer = format!("roberta.encoder.layer.{layer}");
        let mut project = |part: &str| -> Result<Value, Failure> {
            let projected = builder.linear(&states, &format!("{layer}.attention.self.{part}"))?;
            Ok(encoder.by_head(builder, &projected))
        };
        let (queries, keys, values) = (project("query")?, project("key")?, project("value")?);
        let scores = builder.dot_products(&queries, &keys, (encoder.head_width() as f32).powf(-0.5));
        states = encoder.finish_layer(builder, &layer, [&states, &scores, &values])?;
    }
    let logits = builder.fine_linear(&states, "qa_outputs")?;
    for (column, name) in [(0, "start_logits"), (1, "end_logits")] {
        let [from, to] = [column, column + 1].map(|place| builder.integers(&[place]));
        let column = builder.slice(&logits, &from, &to, 1);
        builder.output(name, column);
    }
    Ok(())
}

fn embeddings(builder: &mut Builder, config: &Config) -> Result<Value, Failure> {
    let ids = builder.input("input_ids");
    let ids = builder.reshape(&ids, &[-1]);
    let words = builder.look_up("roberta.embeddings.word_embeddings.weight", &ids)?;
    let table = builder.checkpoint.matrix("roberta.embeddings.position_embeddings.weight")?;
    // RoBERTa counts places from the one after its padding token's.
    let table: Vec<&[f32]> = table.rows().skip(config.pad_token_id + 1).collect();
    let table = builder.floats(&[table.len(), config.encoder.hidden_size], &table.concat());
    let (first, count) = (builder.integers(&[0]), builder.apply("Shape", &[&ids]));
    let places = builder.slice(&table, &first, &count, 0);
    let kind = builder.vector("roberta.embeddings.token_type_embeddings.weight")?;
    let sum = builder.apply("Sum", &[&words, &places, &kind]);
    builder.normalise(&sum, "roberta.embeddings.LayerNorm", config.encoder.layer_norm_eps)
}
