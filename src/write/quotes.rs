//! An answer without a chat model: the few sentences that best answer the question, word for word.

use std::{collections::HashSet, ops::Range};

use crate::{
    domain::{BlockKind, Evidence, Part, Sentence, Verdict},
    models::{Models, cosine},
    text::{self, language::Language, quoting, sentences, terms},
};

const CANDIDATES: usize = 28;
const PASSAGE_WEIGHT: f32 = 0.4;
const COVERAGE_WEIGHT: f32 = 3.0;
/// Each word past the easy ones counts against a sentence.
const EASY_WORDS: usize = 35;
const LENGTH_COST: f32 = 0.07;
const MOST_SENTENCES: usize = 5;
const ENOUGH_WORDS: usize = 90;
/// How far below the best a sentence may score, as the second of an answer and as a later one.
const SECOND_MARGIN: f32 = 9.0;
const LATER_MARGIN: f32 = 5.0;
/// A sentence with less than this share of new terms repeats the answer.
const LEAST_NEWS: f32 = 0.35;

struct Candidate {
    source: usize,
    /// One unit, or two when the second leans on the first.
    units: Range<usize>,
    text: String,
    terms: HashSet<u32>,
    score: f32,
}

pub async fn answer(models: &Models, question: &str, language: Language, sources: &[Evidence]) -> Vec<Sentence> {
    let wanted = language.telling_terms(question);
    let mut candidates = candidates(&wanted, sources);
    let english =
        language.is_english() && candidates.iter().all(|candidate| sources[candidate.source].document.is_english);
    let texts = candidates.iter().map(|candidate| candidate.text.clone()).collect();
    // Without a model the order so far stands, and ranking has already said why.
    let scores = relevance(models, text::first_chars(question, 400), english, texts).await.unwrap_or_default();
    candidates.iter_mut().zip(scores).for_each(|(candidate, score)| candidate.score += score);
    candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
    choose(candidates, &wanted)
        .iter()
        .enumerate()
        .map(|(id, candidate)| sentence(id, candidate, &sources[candidate.source]))
        .collect()
}

async fn relevance(models: &Models, question: &str, english: bool, mut texts: Vec<String>) -> Option<Vec<f32>> {
    if english {
        return models.rerank(question, texts).await.ok();
    }
    texts.push(question.to_owned());
    let embeddings = models.embed(false, texts).await.ok()?;
    let (asked, rest) = embeddings.split_last()?;
    Some(rest.iter().map(|embedding| 15.0 * cosine(asked, embedding)).collect())
}

fn candidates(wanted: &HashSet<u32>, sources: &[Evidence]) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    for (source, evidence) in sources.iter().enumerate() {
        let document = &evidence.document;
        for (excerpt, unit) in
            evidence.excerpts.iter().flat_map(|excerpt| excerpt.units.clone().map(move |unit| (excerpt, unit)))
        {
            let (own, kind) = (document.unit_text(unit), document.unit_kind(unit));
            let is_prose = |unit| matches!(document.unit_kind(unit), BlockKind::Paragraph | BlockKind::Item { .. });
            let leans = unit > 0 && is_prose(unit) && is_prose(unit - 1) && sentences::leans_back(own);
            let units = unit - usize::from(leans)..unit + 1;
            let text = units.clone().map(|unit| quoting::statement_of(document, unit)).collect::<Vec<_>>().join(" ");
            let terms = terms::term_set(&text);
            let ending = quoting::without_footnotes(own);
            let ending = ending.trim_end_matches(sentences::is_closer);
            let is_fragment = matches!(kind, BlockKind::Paragraph | BlockKind::Heading(_))
                && !ending.ends_with(sentences::is_terminator);
            let flaws = f32::from(is_fragment) * 2.0
                + f32::from(ending.ends_with(['?', '？', '؟'])) * 8.0
                + f32::from(terms.len() < 4) * 3.0;
            let score = PASSAGE_WEIGHT * excerpt.score + COVERAGE_WEIGHT * terms::coverage(wanted, &terms)
                - flaws
                - LENGTH_COST * text::word_count(&text).saturating_sub(EASY_WORDS) as f32;
            candidates.push(Candidate { source, units, text, terms, score });
        }
    }
    candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
    candidates.truncate(CANDIDATES);
    candidates
}

fn choose(candidates: Vec<Candidate>, wanted: &HashSet<u32>) -> Vec<Candidate> {
    let mut chosen: Vec<Candidate> = Vec::new();
    let (mut said, mut words) = (HashSet::new(), 0);
    for candidate in candidates {
        let margin = if chosen.len() < 2 { SECOND_MARGIN } else { LATER_MARGIN };
        let is_full = chosen.len() == MOST_SENTENCES || (chosen.len() >= 2 && words >= ENOUGH_WORDS);
        if is_full || chosen.first().is_some_and(|best| best.score - candidate.score > margin) {
            break;
        }
        let overlaps = |other: &Candidate| {
            other.source == candidate.source
                && other.units.start < candidate.units.end
                && candidate.units.start < other.units.end
        };
        let own: HashSet<u32> = candidate.terms.difference(wanted).copied().collect();
        let is_news = !own.is_empty() && 1.0 - terms::coverage(&own, &said) >= LEAST_NEWS;
        if chosen.is_empty() || (is_news && !chosen.iter().any(overlaps)) {
            said.extend(own);
            words += text::word_count(&candidate.text);
            chosen.push(candidate);
        }
    }
    chosen
}

fn sentence(id: usize, candidate: &Candidate, evidence: &Evidence) -> Sentence {
    let n = candidate.source + 1;
    let gap = if id == 0 { "" } else { "\n\n" };
    let markdown = if evidence.document.unit_kind(candidate.units.start) == BlockKind::Code {
        let fence = "`".repeat(3.max(1 + candidate.text.split(|c| c != '`').map(str::len).max().unwrap_or(0)));
        format!("{gap}{fence}\n{}\n{fence}\n", candidate.text)
    } else {
        format!("{gap}{} ", escaped(&text::one_line(&candidate.text)))
    };
    Sentence {
        id,
        text: candidate.text.clone(),
        citations: vec![n],
        // They are the source's own words.
        verdict: Verdict::Supported,
        quotes: vec![quoting::quote(evidence, n, candidate.units.clone())],
        parts: vec![Part::Text(markdown), Part::Cite(n)],
        ..Sentence::default()
    }
}

/// A page's words must not turn into Markdown of their own.
fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    let after_number = text.find(|c: char| !c.is_ascii_digit());
    for (at, c) in text.char_indices() {
        let rest = &text[at + c.len_utf8()..];
        let opens_block = (at == 0 && matches!(c, '#' | '>' | '-' | '+' | '|'))
            || (Some(at) == after_number && matches!(c, '.' | ')') && rest.starts_with(' '));
        let is_inside_word =
            c == '_' && escaped.ends_with(char::is_alphanumeric) && rest.starts_with(char::is_alphanumeric);
        let opens_entity = c == '&' && rest.split(' ').next().is_some_and(|word| word.contains(';'));
        if opens_block || opens_entity || (matches!(c, '\\' | '*' | '_' | '`' | '[' | '<' | '~') && !is_inside_word) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}
