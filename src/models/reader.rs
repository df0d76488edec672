//! The reader model: which words of a passage answer a question, if any do.

use std::ops::Range;

use super::{Failure, catalog::Files, pairs::PairModel, runtime::Runtime, sessions::Session};

const MAX_TOKENS: usize = 256;
const ANSWER_TOKENS: usize = 30;

#[derive(Clone, Debug, PartialEq)]
pub struct Span {
    pub bytes: Range<usize>,
    /// That these words answer, against there being no answer in the passage.
    pub log_odds: f32,
}

impl Span {
    /// As the memo keeps it.
    pub(super) fn to_numbers(&self) -> [f32; 3] {
        [self.bytes.start as f32, self.bytes.end as f32, self.log_odds]
    }

    pub(super) fn from_numbers([start, end, log_odds]: [f32; 3]) -> Self {
        Self { bytes: start as usize..end as usize, log_odds }
    }
}

pub struct Reader(PairModel);

impl Session for Reader {
    fn open(runtime: &Runtime, files: &Files, sibling: Option<&Self>) -> Result<Self, String> {
        PairModel::open(runtime, files, sibling.map(|sibling| &sibling.0), MAX_TOKENS)
            .map(Self)
            .map_err(|error| error.to_string())
    }
}

impl Reader {
    /// For each token of the passage, the best answer that starts there.
    pub fn spans(&mut self, question: &str, passage: &str) -> Result<Vec<Span>, Failure> {
        let (encoding, outputs) = self.0.run(question, passage)?;
        let logits = |name: &str| -> Result<&[f32], Failure> {
            let logits = outputs.get(name).ok_or(format!("it gives no {name}"))?.try_extract_tensor()?.1;
            if logits.len() == encoding.len() { Ok(logits) } else { Err(format!("its {name} are not by token").into()) }
        };
        let (starts, ends, offsets) = (logits("start_logits")?, logits("end_logits")?, encoding.get_offsets());
        let sides = encoding.get_sequence_ids();
        let tokens: Vec<usize> = (0..sides.len()).filter(|&token| sides[token] == Some(1)).collect();
        let span = |(place, &first): (usize, &usize)| {
            let last = *tokens[place..].iter().take(ANSWER_TOKENS).max_by(|&&a, &&b| ends[a].total_cmp(&ends[b]))?;
            // Pointing at the very first token is the model's way of saying that there is no answer.
            let log_odds = starts[first] + ends[last] - starts[0] - ends[0];
            Some(Span { bytes: offsets[first].0..offsets[last].1, log_odds })
        };
        Ok(tokens.iter().enumerate().filter_map(span).collect())
    }
}
