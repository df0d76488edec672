//! Scores answers against known ones, and sums up a run.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::cases::Case;
use crate::{
    domain::{Answer, Status},
    text::{is_unspaced, terms},
};

pub const FIGURES: [&str; 8] = [
    "answers_found",
    "evidence_found",
    "declined",
    "rightly_declined",
    "failed",
    "supported_sentences",
    "median_seconds",
    "p95_seconds",
];

#[derive(Serialize, Deserialize)]
pub struct Report {
    /// One that does not apply to the run is left out.
    pub figures: BTreeMap<String, f64>,
    pub questions: Vec<Scored>,
}

#[derive(Serialize, Deserialize)]
pub struct Scored {
    pub question: String,
    pub expected: Vec<String>,
    pub status: Status,
    pub text: String,
    /// The answer holds an expected one, or declines where none is expected.
    pub is_right: bool,
    pub evidence_found: bool,
    pub supported_sentences: usize,
    pub checked_sentences: usize,
    pub seconds: f64,
}

impl Scored {
    pub fn new(case: Case, answer: Answer, seconds: f64) -> Self {
        let is_in = |text: &str| {
            let text = comparable(text);
            case.answers.iter().any(|expected| text.contains(&comparable(expected)))
        };
        // Plain sentences, so that the answer "1" is not found in the mark [1].
        let said = answer.sentences.iter().map(|sentence| sentence.text.as_str()).collect::<Vec<_>>().join(" ");
        let is_right = if case.answers.is_empty() {
            answer.status == Status::Insufficient
        } else {
            answer.status == Status::Answered && is_in(&said)
        };
        let evidence_found = answer
            .sources
            .iter()
            .any(|source| is_in(&source.title) || source.passages.iter().any(|passage| is_in(&passage.text)));
        let (supported_sentences, checked_sentences) =
            answer.check.map_or((0, 0), |check| (check.supported, check.checked));
        let text = answer.error.map_or(answer.text, |error| error.message);
        Self {
            question: case.question,
            expected: case.answers,
            status: answer.status,
            text,
            is_right,
            evidence_found,
            supported_sentences,
            checked_sentences,
            seconds,
        }
    }

    pub fn outcome(&self) -> &'static str {
        match self.status {
            _ if self.is_right => "right",
            Status::Answered => "wrong",
            Status::Insufficient => "declined",
            _ => "failed",
        }
    }
}

/// Whole words between spaces, without case, accents, punctuation or the commas in numbers.
fn comparable(text: &str) -> String {
    static GROUPING: std::sync::LazyLock<regex::Regex> =
        std::sync::LazyLock::new(|| regex::Regex::new(r"(\d),(\d{3})").expect("a valid pattern"));
    let ungrouped = GROUPING.replace_all(&GROUPING.replace_all(text, "$1$2"), "$1$2").into_owned();
    let spaced = |word: &str| {
        if word.starts_with(is_unspaced) {
            word.chars().map(String::from).collect::<Vec<_>>().join(" ")
        } else {
            terms::folded(word)
        }
    };
    format!(" {} ", terms::words(&ungrouped).map(spaced).collect::<Vec<_>>().join(" "))
}

impl Report {
    pub fn of(questions: Vec<Scored>) -> Self {
        let (answerable, unanswerable): (Vec<_>, Vec<_>) =
            questions.iter().partition(|scored| !scored.expected.is_empty());
        let share = |part: usize, whole: usize| (whole > 0).then(|| part as f64 / whole as f64);
        let among = |some: &[&Scored], test: fn(&Scored) -> bool| {
            share(some.iter().filter(|scored| test(scored)).count(), some.len())
        };
        let sum = |count: fn(&Scored) -> usize| questions.iter().map(count).sum();
        let mut seconds: Vec<f64> = questions.iter().map(|scored| scored.seconds).collect();
        seconds.sort_by(f64::total_cmp);
        let values = [
            among(&answerable, |scored| scored.is_right),
            among(&answerable, |scored| scored.evidence_found),
            among(&answerable, |scored| scored.status == Status::Insufficient),
            among(&unanswerable, |scored| scored.is_right),
            share(sum(|scored| usize::from(scored.status == Status::Failed)), questions.len()),
            share(sum(|scored| scored.supported_sentences), sum(|scored| scored.checked_sentences)),
            seconds.get(seconds.len() / 2).copied(),
            seconds.get(seconds.len() * 95 / 100).copied(),
        ];
        Self {
            figures: FIGURES
                .into_iter()
                .zip(values)
                .filter_map(|(name, value)| Some((name.to_owned(), value?)))
                .collect(),
            questions,
        }
    }
}
