//! Makes an ONNX graph for a model that is published as safetensors alone. It reads one text at a time, unpadded.

mod builder;
mod checkpoint;
mod deberta;
mod encoder;
mod onnx;
mod roberta;

use std::path::Path;

use serde::Deserialize;

use self::{builder::Builder, checkpoint::Checkpoint};
use super::Failure;

#[derive(Deserialize)]
struct Kind {
    architectures: Vec<String>,
}

pub fn graph(weights: &Path) -> Result<Vec<u8>, Failure> {
    let config = std::fs::read(weights.with_file_name("config.json"))?;
    let mut builder = Builder::new(Checkpoint::open(weights)?);
    match serde_json::from_slice::<Kind>(&config)?.architectures.join(" ").as_str() {
        "RobertaForQuestionAnswering" => roberta::reader(&mut builder, &serde_json::from_slice(&config)?)?,
        "DebertaV2ForSequenceClassification" => deberta::classifier(&mut builder, &serde_json::from_slice(&config)?)?,
        other => return Err(format!("a {other} needs ONNX weights").into()),
    }
    Ok(builder.finish())
}
