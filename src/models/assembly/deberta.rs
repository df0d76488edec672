//! DeBERTa v3, with a head that labels a pair of texts. Its attention also weighs how far apart two tokens are.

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
    max_position_embeddings: i64,
    position_buckets: i64,
    share_att_key: bool,
    position_biased_input: bool,
    #[serde(default)]
    conv_kernel_size: usize,
}

/// What depends on the text's length alone, and so serves every layer.
struct Distances {
    tokens: Value,
    /// One for each distance from minus the length up to it: rows of the embeddings, for keys and for queries.
    rows: [Value; 2],
}

pub fn classifier(builder: &mut Builder, config: &Config) -> Result<(), Failure> {
    if !config.share_att_key || config.position_biased_input || config.conv_kernel_size > 0 {
        return Err("a DeBERTa before version 3 needs ONNX weights".into());
    }
    let (encoder, ids) = (&config.encoder, builder.input("input_ids"));
    let ids = builder.reshape(&ids, &[-1]);
    let words = builder.look_up("deberta.embeddings.word_embeddings.weight", &ids)?;
    let mut states = builder.normalise(&words, "deberta.embeddings.LayerNorm", encoder.layer_norm_eps)?;
    let table = builder.checkpoint.matrix("deberta.encoder.rel_embeddings.weight")?;
    let table = builder.floats(&[table.rows().len(), table.columns], &table.values);
    let table = builder.normalise(&table, "deberta.encoder.LayerNorm", encoder.layer_norm_eps)?;
    let distances = Distances::of(builder, config, &ids);
    let scale = (3.0 * encoder.head_width() as f32).powf(-0.5);
    for layer in 0..encoder.num_hidden_layers {
        let layer = format!("deberta.encoder.layer.{layer}");
        let part = |part: &str| format!("{layer}.attention.self.{part}_proj");
        let mut project = |name: &str| -> Result<Value, Failure> {
            let projected = builder.linear(&states, &part(name))?;
            Ok(encoder.by_head(builder, &projected))
        };
        let (queries, keys, values) = (project("query")?, project("key")?, project("value")?);
        let mut by_distance = |content: &str, name: &str, rows: &str| -> Result<Value, Failure> {
            // These are all constants, so the runtime works them out once.
            let places = builder.exact_linear(&table, &part(name))?;
            let places = encoder.by_head(builder, &places);
            let places = builder.gather(&places, rows, 1);
            let scores = builder.dot_products(content, &places, scale);
            Ok(distances.by_token(builder, &scores))
        };
        let to_places = by_distance(&queries, "key", &distances.rows[0])?;
        let from_places = by_distance(&keys, "query", &distances.rows[1])?;
        let from_places = builder.transpose(&from_places, [0, 2, 1]);
        let by_content = builder.dot_products(&queries, &keys, scale);
        let scores = builder.apply("Sum", &[&by_content, &to_places, &from_places]);
        states = encoder.finish_layer(builder, &layer, [&states, &scores, &values])?;
    }
    let first = builder.integers(&[0]);
    let first = builder.gather(&states, &first, 0);
    let pooled = builder.exact_linear(&first, "pooler.dense")?;
    let pooled = builder.apply("Gelu", &[&pooled]);
    let logits = builder.exact_linear(&pooled, "classifier")?;
    builder.output("logits", logits);
    Ok(())
}

impl Distances {
    fn of(builder: &mut Builder, config: &Config, ids: &str) -> Self {
        let (longest, buckets) = (config.max_position_embeddings, config.position_buckets);
        let (tokens, middle) = (builder.apply("Shape", &[ids]), builder.integers(&[longest]));
        let [from, to] = ["Sub", "Add"].map(|operator| builder.apply(operator, &[&middle, &tokens]));
        let rows = [-1, 1].map(|sign| {
            let row = |distance| (buckets + sign * bucket(distance, buckets, longest)).min(2 * buckets - 1).max(0);
            let all = builder.integers(&(1 - longest..=longest).map(row).collect::<Vec<_>>());
            builder.slice(&all, &from, &to, 0)
        });
        Self { tokens, rows }
    }

    /// From scores for each token and distance to scores for each pair of tokens.
    /// Read in rows that are one shorter, each row starts one distance earlier than the one before.
    fn by_token(&self, builder: &mut Builder, scores: &str) -> Value {
        let [zero, one, last] = [0, 1, -1].map(|number| builder.integers(&[number]));
        let (flat, start) = (builder.reshape(scores, &[0, -1]), builder.apply("Sub", &[&self.tokens, &one]));
        let shifted = builder.slice(&flat, &start, &last, 1);
        let shape = builder.join(&[&zero, &self.tokens, &last]);
        let rows = builder.apply("Reshape", &[&shifted, &shape]);
        builder.slice(&rows, &zero, &self.tokens, 2)
    }
}

/// Near distances are told apart, and far ones share buckets on a logarithmic scale.
fn bucket(distance: i64, buckets: i64, longest: i64) -> i64 {
    let (far, near) = (distance.abs() as f64, (buckets / 2) as f64);
    if far <= near {
        return distance;
    }
    let share = (far / near).ln() / ((longest - 1) as f64 / near).ln();
    distance.signum() * ((share * (near - 1.0)).ceil() + near) as i64
}

#[cfg(test)]
mod tests {
    #[test]
    fn far_distances_share_buckets() {
        let buckets = [0, -128, 129, 255, 256, -511].map(|distance| super::bucket(distance, 256, 512));
        assert_eq!(buckets, [0, -128, 129, 192, 192, -255]);
    }
}
