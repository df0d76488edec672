//! Judges one claim against some statements. Answers and the `check` route both come through here.
//! Fitted weights combine the signals, and a figure, name or negation that disagrees overrules them.

use std::{collections::HashSet, sync::LazyLock};

use regex::Regex;
use serde::Deserialize;

use super::{
    figures, names,
    premise::{self, Statement},
};
use crate::{
    domain::Verdict,
    models::{Entailment, ModelError, Models},
    text::terms,
};

const SUPPORTED_SCORE: f32 = 0.5;
/// The most that a claim with a disagreement can score.
const OVERRULED_SCORE: f32 = 0.2;
pub const ENGLISH_ONLY: &str = "The checker judges English only.";
/// Words match by chance in a longer source, but a very long one must not outweigh what its sentences say.
const LONG_SOURCE_TERMS: usize = 80;
const CONTRADICTION_CHANCE: f32 = 0.8;
/// Below this the entailment model calls mere changes of subject contradictions.
const SAME_SUBJECT: f32 = 0.5;
/// Surer than the model ever is.
const ENTAILED: Entailment = Entailment { entailment: 0.998, contradiction: 0.0 };
/// What the models usually make of a premise on another subject.
const UNRELATED: Entailment = Entailment { entailment: 0.005, contradiction: 0.0 };
const IRRELEVANT: f32 = -5.0;

#[derive(Deserialize)]
struct Fitted {
    weights: Vec<f32>,
    bias: f32,
}

impl Fitted {
    fn logit(&self, features: &[f32]) -> f32 {
        self.bias + features.iter().zip(&self.weights).map(|(feature, weight)| feature * weight).sum::<f32>()
    }
}

static FITTED: LazyLock<Fitted> =
    LazyLock::new(|| serde_json::from_str(include_str!("weights.json")).expect("valid fitted weights"));

/// Two texts that send their readers to different chapters do not disagree.
static CROSS_REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\b(chapter|section|listing|figure|table|page|appendix) \d[\d.-]*").expect("a valid pattern")
});

pub struct Judgement {
    pub verdict: Verdict,
    /// The estimated chance that the statements support the claim.
    pub score: f32,
    pub reason: Option<String>,
    /// The statements that it was judged against, closest first.
    pub evidence: Vec<usize>,
}

impl Judgement {
    pub fn overrule(&mut self, reason: String) {
        (self.verdict, self.score, self.reason) = (Verdict::Unsupported, self.score * OVERRULED_SCORE, Some(reason));
    }
}

pub fn unnamed(name: &str) -> String {
    format!("The source does not name “{name}”.")
}

pub struct Signals {
    /// Any change here needs the weights fitted again: see docs/checker.md.
    pub features: Vec<f32>,
    pub disagreement: Option<String>,
    pub is_contradicted: bool,
}

pub async fn judge(models: &Models, claim: &str, statements: &[&Statement]) -> Result<Judgement, ModelError> {
    let evidence = premise::choose(claim, statements);
    let unsupported = "The source does not appear to say this.";
    let Some(closest) = evidence.first().map(|&closest| statements[closest]) else {
        return Ok(Judgement {
            verdict: Verdict::Unsupported,
            score: 0.0,
            reason: Some(unsupported.to_owned()),
            evidence,
        });
    };
    if closest.text == claim {
        return Ok(Judgement { verdict: Verdict::Supported, score: 0.99, reason: None, evidence });
    }
    let Signals { features, disagreement, is_contradicted } =
        signals(models, claim, statements, &evidence, true).await?;
    let logit = FITTED.logit(&features);
    let score = if disagreement.is_some() || is_contradicted { OVERRULED_SCORE } else { 1.0 } / (1.0 + (-logit).exp());
    let (verdict, reason) = match disagreement {
        _ if score >= SUPPORTED_SCORE => (Verdict::Supported, None),
        reason if is_contradicted => {
            (Verdict::Contradicted, reason.or(Some("The source appears to say otherwise.".to_owned())))
        }
        reason => (Verdict::Unsupported, reason.or(Some(unsupported.to_owned()))),
    };
    Ok(Judgement { verdict, score, reason, evidence })
}

/// `evidence` must not be empty. With `may_skip`, a model runs only if it could change the verdict.
pub async fn signals(
    models: &Models,
    claim: &str,
    statements: &[&Statement],
    evidence: &[usize],
    may_skip: bool,
) -> Result<Signals, ModelError> {
    let closest = statements[evidence[0]];
    let premise = premise::text_of(evidence, statements);
    let figure = missing_figure(claim, &premise);
    let claim = &figures::respelled(claim, &premise);
    let source = statements.iter().map(|statement| statement.text.as_str()).collect::<Vec<_>>().join(" ");
    let (claimed, present) =
        (terms::term_set(claim), statements.iter().flat_map(|statement| statement.terms.iter().copied()).collect());
    let near = terms::coverage(&claimed, &closest.terms);
    let name = missing_names(claim, &source);
    let is_flipped = flips_negation(claim, closest);
    let swapped = swapped_name(claim, &name, &source, closest);
    let disagreement = match (figure, swapped) {
        (Some(figure), _) => Some(format!("The source does not give “{figure}” here.")),
        (_, Some(name)) => Some(unnamed(&name)),
        _ => is_flipped.then(|| "Only one of this sentence and its source is negated.".to_owned()),
    };
    let may_skip = may_skip && near < SAME_SUBJECT;
    let relevance =
        if may_skip && disagreement.is_some() { IRRELEVANT } else { models.relevance(claim, &premise).await? };
    let cheap = [
        relevance,
        terms::coverage(&claimed, &present),
        terms::coverage(&claimed, &terms::term_set(&premise)),
        near,
        terms::coverage(&pairs(claim), &pairs(&premise)),
        (1.0 + claimed.difference(&present).count() as f32).ln(),
        (1.0 + claimed.len() as f32).ln(),
        (1.0 + name.len() as f32).ln(),
        (1.0 + names::names(claim).len() as f32).ln(),
        (1.0 + terms::hashed_terms(&source).len().min(LONG_SOURCE_TERMS) as f32).ln(),
    ];
    let features = |reading: Entailment| [&[reading.margin(), reading.contradiction][..], &cheap].concat();
    let is_hopeless = disagreement.is_some() || FITTED.logit(&features(ENTAILED)) < 0.0;
    let reading = if may_skip && is_hopeless { UNRELATED } else { models.entail(&premise, claim).await? };
    // The model is surest on one sentence, so a contradiction has to hold on the closest one alone too.
    let is_contradicted = near >= SAME_SUBJECT
        && reading.contradiction >= CONTRADICTION_CHANCE
        && (evidence.len() == 1
            || models.entail(&premise::text_of(&evidence[..1], statements), claim).await?.contradiction
                >= CONTRADICTION_CHANCE);
    Ok(Signals { features: features(reading), disagreement, is_contradicted })
}

/// Whether another source's statement is about the same thing as a claim, and says otherwise.
pub async fn conflicts(models: &Models, claim: &str, other: &Statement) -> Result<bool, ModelError> {
    const SAME_STATEMENT: f32 = 0.65;
    const SURE: f32 = 0.95;
    // "The Sun also causes tides" adds to a claim about the Moon.
    if terms::words(&other.text).any(|word| ["also", "too", "another"].contains(&word.to_lowercase().as_str())) {
        return Ok(false);
    }
    let claimed = terms::term_set(claim);
    let [ours, theirs] = [claim, &other.text].map(|text| CROSS_REFERENCE.replace_all(text, ""));
    let has_other_figure = missing_figure(&ours, &theirs).is_some() && missing_figure(&theirs, &ours).is_some();
    // A capital at the start of a sentence is too little on which to say that sources disagree.
    let missing = missing_names(claim, &other.text);
    let has_other_name = swapped_name(claim, &missing, &other.text, other)
        .is_some_and(|name| missing.contains(&name) && !claim.starts_with(&name) || missing.len() > 1);
    let may_conflict = terms::coverage(&claimed, &other.terms) >= SAME_STATEMENT
        && (has_other_figure || has_other_name || flips_negation(claim, other));
    Ok(may_conflict && matches!(models.entail(&other.text, claim).await?, Entailment { contradiction: SURE.., .. }))
}

fn pairs(text: &str) -> HashSet<u32> {
    terms::hashed_terms(text).windows(2).map(|pair| terms::hash(pair) as u32).collect()
}

fn missing_figure(claim: &str, source: &str) -> Option<String> {
    let stated = figures::all(source);
    figures::asserted(claim).into_iter().find(|figure| !figure.is_among(&stated)).map(|figure| figure.label())
}

pub fn missing_names(claim: &str, source: &str) -> Vec<String> {
    let mentions = names::Mentions::of(source, claim);
    names::names(claim).into_iter().filter(|name| !mentions.has(name)).collect()
}

/// A name that the source lacks, where its closest statement has another between the same neighbours.
/// A name that is only left out, as a source's excerpt often does, is for the weights to judge.
fn swapped_name(claim: &str, missing: &[String], source: &str, closest: &Statement) -> Option<String> {
    let (ours, theirs): (Vec<_>, Vec<_>) = (terms::words(claim).collect(), terms::words(&closest.text).collect());
    let opening = names::opening_word(claim).filter(|word| !names::Mentions::of(source, claim).has(word));
    let mut rivals = missing_names(&closest.text, claim);
    if opening.is_none() {
        rivals.extend(
            names::opening_word(&closest.text)
                .filter(|word| !names::Mentions::of(claim, &closest.text).has(word))
                .map(str::to_owned),
        );
    }
    let neighbours = |words: &[&str], name: &str| {
        let at = words.iter().position(|word| *word == name)?;
        Some([at.wrapping_sub(1), at + 1].map(|at| words.get(at).map(|word| word.to_lowercase())))
    };
    let is_swapped = |name: &&str| {
        let places = rivals.iter().filter_map(|rival| neighbours(&theirs, rival).zip(neighbours(&ours, name)));
        places.into_iter().any(|(a, b)| a.iter().zip(&b).any(|(a, b)| a.is_some() && a == b))
    };
    missing.iter().map(String::as_str).take(20).chain(opening).find(is_swapped).map(str::to_owned)
}

/// Whether one of the two negates words that both have, and the other denies nothing.
fn flips_negation(claim: &str, statement: &Statement) -> bool {
    let only_first = |negating: &str, plain: &str| {
        let (negated, said) = (names::negated_terms(negating), terms::term_set(plain));
        !negated.is_empty() && negated.is_subset(&said) && !names::has_denial(plain)
    };
    only_first(claim, &statement.text) || only_first(&statement.text, claim)
}
