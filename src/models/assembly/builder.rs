//! Adds a transformer's layers to a graph, with their weights quantised to a byte each.

use prost::Message;

use super::{
    checkpoint::{Checkpoint, Matrix},
    onnx::{Attribute, Element, Graph, Model, Node, OperatorSet, Port, Tensor},
};
use crate::models::Failure;

/// ONNX Runtime's own operators.
const EXTENSIONS: &str = "com.microsoft";
const EXTENDED: [&str; 4] = ["DynamicQuantizeMatMul", "FusedMatMul", "MatMulNBits", "Gelu"];
const BLOCK: usize = 128;
/// With a full byte, sums of products overflow on processors without VNNI.
const SAFE_LEVELS: f32 = 63.0;
const LEVELS: f32 = 127.0;

/// The name of a tensor in the graph.
pub type Value = String;

pub struct Builder {
    pub checkpoint: Checkpoint,
    graph: Graph,
}

impl Builder {
    pub fn new(checkpoint: Checkpoint) -> Self {
        Self { checkpoint, graph: Graph { name: "encoder".to_owned(), ..Graph::default() } }
    }

    pub fn input(&mut self, name: &str) -> Value {
        self.graph.inputs.push(Port::new(name, Element::Integer));
        name.to_owned()
    }

    pub fn output(&mut self, name: &str, value: Value) {
        let (inputs, output, operator) = (vec![value], name.to_owned(), "Identity".to_owned());
        self.graph.nodes.push(Node { inputs, output, operator, ..Node::default() });
        self.graph.outputs.push(Port::new(name, Element::Float));
    }

    pub fn finish(self) -> Vec<u8> {
        let operator_sets =
            [("", 17), (EXTENSIONS, 1)].map(|(domain, version)| OperatorSet { domain: domain.to_owned(), version });
        Model { ir_version: 8, graph: Some(self.graph), operator_sets: operator_sets.into() }.encode_to_vec()
    }

    pub fn apply(&mut self, operator: &str, inputs: &[&str]) -> Value {
        self.apply_with(operator, inputs, [])
    }

    pub fn apply_with(&mut self, operator: &str, inputs: &[&str], attributes: impl Into<Vec<Attribute>>) -> Value {
        let output = format!("value{}", self.graph.nodes.len());
        self.graph.nodes.push(Node {
            inputs: inputs.iter().map(|&input| input.to_owned()).collect(),
            output: output.clone(),
            operator: operator.to_owned(),
            attributes: attributes.into(),
            domain: if EXTENDED.contains(&operator) { EXTENSIONS } else { "" }.to_owned(),
        });
        output
    }

    fn constant(&mut self, element: Element, shape: &[usize], bytes: Vec<u8>) -> Value {
        let (name, shape) = (format!("constant{}", self.graph.constants.len()), shape.iter().map(|&size| size as i64));
        self.graph.constants.push(Tensor {
            shape: shape.collect(),
            element: element as i32,
            name: name.clone(),
            bytes,
        });
        name
    }

    pub fn floats(&mut self, shape: &[usize], values: &[f32]) -> Value {
        self.constant(Element::Float, shape, values.iter().flat_map(|value| value.to_le_bytes()).collect())
    }

    pub fn integers(&mut self, values: &[i64]) -> Value {
        self.constant(Element::Integer, &[values.len()], values.iter().flat_map(|value| value.to_le_bytes()).collect())
    }

    pub fn vector(&mut self, name: &str) -> Result<Value, Failure> {
        let values = self.checkpoint.matrix(name)?.values;
        Ok(self.floats(&[values.len()], &values))
    }

    pub fn reshape(&mut self, value: &str, shape: &[i64]) -> Value {
        let shape = self.integers(shape);
        self.apply("Reshape", &[value, &shape])
    }

    pub fn transpose(&mut self, value: &str, order: [i64; 3]) -> Value {
        self.apply_with("Transpose", &[value], [Attribute::integers("perm", &order)])
    }

    pub fn slice(&mut self, value: &str, from: &str, to: &str, axis: i64) -> Value {
        let axis = self.integers(&[axis]);
        self.apply("Slice", &[value, from, to, &axis])
    }

    pub fn gather(&mut self, value: &str, places: &str, axis: i64) -> Value {
        self.apply_with("Gather", &[value, places], [Attribute::integer("axis", axis)])
    }

    pub fn join(&mut self, vectors: &[&str]) -> Value {
        self.apply_with("Concat", vectors, [Attribute::integer("axis", 0)])
    }

    /// Of each row of the one with each row of the other.
    pub fn dot_products(&mut self, rows: &str, others: &str, scale: f32) -> Value {
        self.apply_with(
            "FusedMatMul",
            &[rows, others],
            [Attribute::integer("transB", 1), Attribute::float("alpha", scale)],
        )
    }

    /// The rows of a table that `ids` name.
    pub fn look_up(&mut self, table: &str, ids: &str) -> Result<Value, Failure> {
        let table = self.checkpoint.matrix(table)?;
        let (scales, bytes) = quantised(table.rows(), LEVELS);
        let bytes = self.constant(Element::SignedByte, &[scales.len(), table.columns], bytes);
        let scales = self.floats(&[scales.len(), 1], &scales);
        let (rows, scales) = (self.apply("Gather", &[&bytes, ids]), self.apply("Gather", &[&scales, ids]));
        let rows = self.apply_with("Cast", &[&rows], [Attribute::integer("to", Element::Float as i64)]);
        Ok(self.apply("Mul", &[&rows, &scales]))
    }

    pub fn normalise(&mut self, value: &str, layer: &str, epsilon: f32) -> Result<Value, Failure> {
        let (weight, bias) = (self.vector(&format!("{layer}.weight"))?, self.vector(&format!("{layer}.bias"))?);
        Ok(self.apply_with("LayerNormalization", &[value, &weight, &bias], [Attribute::float("epsilon", epsilon)]))
    }

    fn weights(&mut self, layer: &str) -> Result<(Matrix, Value), Failure> {
        Ok((self.checkpoint.matrix(&format!("{layer}.weight"))?, self.vector(&format!("{layer}.bias"))?))
    }

    pub fn exact_linear(&mut self, value: &str, layer: &str) -> Result<Value, Failure> {
        let (weights, bias) = self.weights(layer)?;
        let weights = self.floats(&[weights.rows().len(), weights.columns], &weights.values);
        Ok(self.apply_with("Gemm", &[value, &weights, &bias], [Attribute::integer("transB", 1)]))
    }

    /// A linear layer whose input is quantised as a whole, which is the fastest way.
    pub fn linear(&mut self, value: &str, layer: &str) -> Result<Value, Failure> {
        let (weights, bias) = self.weights(layer)?;
        let (scales, bytes) = quantised(weights.rows(), SAFE_LEVELS);
        let by_column =
            (0..weights.columns).flat_map(|column| bytes[column..].iter().step_by(weights.columns).copied());
        let bytes = self.constant(Element::SignedByte, &[weights.columns, scales.len()], by_column.collect());
        let scales = self.floats(&[scales.len()], &scales);
        Ok(self.apply("DynamicQuantizeMatMul", &[value, &bytes, &scales, "", &bias]))
    }

    /// A linear layer whose input is quantised in blocks, so that a few huge values do not blur the rest.
    pub fn fine_linear(&mut self, value: &str, layer: &str) -> Result<Value, Failure> {
        let (weights, bias) = self.weights(layer)?;
        if weights.columns % BLOCK != 0 {
            return Err(format!("the width of {layer} is no multiple of {BLOCK}").into());
        }
        let (rows, (scales, bytes)) = (weights.rows().len(), quantised(weights.values.chunks(BLOCK), LEVELS));
        let unsigned = bytes.into_iter().map(|byte| byte.wrapping_add(128)).collect();
        let bytes = self.constant(Element::Byte, &[rows, weights.columns / BLOCK, BLOCK], unsigned);
        let scales = self.floats(&[scales.len()], &scales);
        let sizes = [("K", weights.columns), ("N", rows), ("bits", 8), ("block_size", BLOCK), ("accuracy_level", 4)];
        let sizes = sizes.map(|(name, size)| Attribute::integer(name, size as i64));
        Ok(self.apply_with("MatMulNBits", &[value, &bytes, &scales, "", "", &bias], sizes))
    }
}

/// Each group's scale, and every value as a signed byte within so many levels of zero.
fn quantised<'a>(groups: impl Iterator<Item = &'a [f32]>, levels: f32) -> (Vec<f32>, Vec<u8>) {
    let (mut scales, mut bytes) = (Vec::new(), Vec::new());
    for group in groups {
        let scale = group.iter().fold(1e-12, |most, value| value.abs().max(most)) / levels;
        scales.push(scale);
        bytes.extend(group.iter().map(|value| (value / scale).round() as i8 as u8));
    }
    (scales, bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_group_has_its_own_scale_and_zeros_stay_zeros() {
        let (scales, bytes) = quantised([[0.5, -0.2], [0.0, 0.0], [-630.0, 20.0]].iter().map(|row| &row[..]), 63.0);
        assert_eq!(bytes.into_iter().map(|byte| byte as i8).collect::<Vec<_>>(), [63, -25, 0, 0, -63, 2]);
        assert_eq!(scales[2], 10.0);
    }
}
