//! Evaluates gradient-boosted trees, as the scripts in `fit/` write them.

use serde::Deserialize;

/// Each tree is a list of nodes, with its root first.
#[derive(Default, Deserialize)]
pub struct Trees(Vec<Vec<Node>>);

/// A feature, a threshold, and the node to go to above it; at or below it, the next node.
/// A leaf has 0 for that node, and its value for the threshold.
#[derive(Deserialize)]
struct Node(u16, f32, u16);

impl Trees {
    pub fn log_odds(&self, features: &[f32]) -> f32 {
        self.0.iter().map(|tree| leaf(tree, features)).sum()
    }

    pub fn chance(&self, features: &[f32]) -> f32 {
        super::chance(self.log_odds(features))
    }
}

fn leaf(tree: &[Node], features: &[f32]) -> f32 {
    let mut at = 0;
    loop {
        let Node(feature, value, above) = tree[at];
        if above == 0 {
            return value;
        }
        at = if features[usize::from(feature)] > value { above.into() } else { at + 1 };
    }
}
