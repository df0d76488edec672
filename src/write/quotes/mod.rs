//! An answer without a chat model: the few sentences that best answer the question, word for word.

mod choose;

use std::{collections::HashSet, ops::Range, sync::LazyLock};

use regex::Regex;

use super::prompt::Brief;
use crate::{
    domain::{BlockKind, Document, Evidence, Part, Sentence, Verdict},
    models::{Models, cosine},
    text::{
        self,
        markdown::{escaped_around_code, fenced},
        quoting, sentences, terms,
    },
};

const CANDIDATES: usize = 28;
/// The longest list that is quoted whole.
const LIST_UNITS: usize = 8;
const LIST_WORDS: usize = 70;
const PASSAGE_WEIGHT: f32 = 0.4;
const COVERAGE_WEIGHT: f32 = 3.0;
/// Each word past the easy ones counts against a sentence.
const EASY_WORDS: usize = 35;
const LENGTH_COST: f32 = 0.07;
/// With no question to answer, a text's opening says the most about it.
const LATENESS_COST: f32 = 6.0;
const CODE_WORDS: usize = 40;

static CAPTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(listing|figure|table) \d[\d.-]*(:| shows)").expect("a valid pattern"));

struct Candidate {
    source: usize,
    units: Range<usize>,
    text: String,
    heading: String,
    lines: usize,
    /// Without the question's own.
    terms: HashSet<u32>,
    score: f32,
}

pub async fn answer(models: &Models, question: &str, brief: &Brief<'_>, sources: &[Evidence]) -> Vec<Sentence> {
    let (language, length) = (brief.language, brief.length);
    let wanted = language.telling_terms(question);
    let mut candidates = candidates(&wanted, sources);
    let is_new = |candidate: &Candidate| !brief.said.contains(&candidate.text);
    if candidates.iter().any(is_new) {
        candidates.retain(is_new);
    }
    let english =
        language.is_english() && candidates.iter().all(|candidate| sources[candidate.source].document.is_english);
    let texts = candidates
        .iter()
        .map(|candidate| format!("{}\n{}", candidate.heading, candidate.text).trim_start().to_owned())
        .collect();
    let scores = match question {
        "" => candidates.iter().map(|candidate| -LATENESS_COST * (1.0 + candidate.units.start as f32).ln()).collect(),
        // Without a model the order so far stands, and ranking has already said why.
        _ => relevance(models, text::first_chars(question, 400), english, texts).await.unwrap_or_default(),
    };
    candidates.iter_mut().zip(scores).for_each(|(candidate, score)| candidate.score += score);
    candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
    choose::choose(candidates, sources, length)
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
    let (mut candidates, mut seen) = (Vec::new(), HashSet::new());
    for (source, evidence) in sources.iter().enumerate() {
        let document = &evidence.document;
        for (excerpt, unit) in
            evidence.excerpts.iter().flat_map(|excerpt| excerpt.units.clone().map(move |unit| (excerpt, unit)))
        {
            let units = standing_alone(document, unit);
            if !seen.insert((source, units.clone())) {
                continue;
            }
            let text = units.clone().map(|unit| quoting::statement_of(document, unit)).collect::<Vec<_>>().join(" ");
            let (terms, heading) = (terms::term_set(&text), evidence.heading_text(excerpt.heading).unwrap_or_default());
            let score = PASSAGE_WEIGHT * excerpt.score
                + COVERAGE_WEIGHT * terms::coverage(wanted, &(&terms | &terms::term_set(heading)))
                - flaws(document, units.clone(), terms.len())
                - LENGTH_COST * text::word_count(document.unit_text(unit)).saturating_sub(EASY_WORDS) as f32;
            let lines = if is_list(document, &units) { units.len() } else { 1 };
            candidates.push(Candidate {
                lines,
                source,
                units,
                text,
                heading: heading.to_owned(),
                terms: &terms - wanted,
                score,
            });
        }
    }
    candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
    candidates.truncate(CANDIDATES);
    candidates
}

fn is_item(document: &Document, unit: usize) -> bool {
    matches!(document.unit_kind(unit), BlockKind::Item { .. })
}

/// The short list, with its introduction, that a unit opens or stands in.
fn list_around(document: &Document, unit: usize) -> Option<Range<usize>> {
    let start = (unit.saturating_sub(LIST_UNITS)..=unit).rfind(|&before| !is_item(document, before))?;
    let items =
        (start + 1..document.units.len()).take_while(|&next| is_item(document, next)).take(LIST_UNITS + 1).count();
    let words: usize = (start + 1..=start + items).map(|item| text::word_count(document.unit_text(item))).sum();
    Some(start..start + 1 + items)
        .filter(|units| is_list(document, units) && items <= LIST_UNITS && words <= LIST_WORDS)
}

/// The unit, with its short list, its code, or the sentence that it leans on.
fn standing_alone(document: &Document, unit: usize) -> Range<usize> {
    if let Some(list) = list_around(document, unit) {
        return list;
    }
    // A command is no use, or worse, without what it is for.
    if let Some(start) = (unit.saturating_sub(1)..=unit).find(|&start| introduces_code(document, start)) {
        return start..start + 2;
    }
    let is_prose = |unit| document.unit_kind(unit) == BlockKind::Paragraph || is_item(document, unit);
    let leans = unit > 0 && is_prose(unit) && is_prose(unit - 1) && sentences::leans_back(document.unit_text(unit));
    unit - usize::from(leans)..unit + 1
}

/// Whether the unit ends in a colon, and a short, whole block of code follows.
fn introduces_code(document: &Document, unit: usize) -> bool {
    document.unit_kind(unit) != BlockKind::Code
        && document.unit_text(unit).ends_with([':', '：'])
        && document.units.get(unit + 1).is_some_and(|next| next.span == document.page.blocks[next.block].span)
        && document.unit_kind(unit + 1) == BlockKind::Code
        && text::word_count(document.unit_text(unit + 1)) <= CODE_WORDS
}

fn is_list(document: &Document, units: &Range<usize>) -> bool {
    units.len() > 1 && document.unit_text(units.start).ends_with([':', '：'])
}

/// Fragments, questions and a writer's signposts match a question well and answer nothing.
fn flaws(document: &Document, units: Range<usize>, terms: usize) -> f32 {
    const SIGNPOSTS: [&str; 6] = ["let's ", "we'll ", "here's ", "here are ", "read on", "this article"];
    if is_list(document, &units) {
        return 0.0;
    }
    let last = quoting::without_footnotes(document.unit_text(units.end - 1));
    let (ending, plain) =
        (last.trim_end_matches(sentences::is_closer), text::first_chars(&last, 24).to_lowercase().replace('’', "'"));
    let is_fragment = !matches!(document.unit_kind(units.start), BlockKind::Row | BlockKind::Code)
        && !ending.ends_with(sentences::is_terminator);
    let unit = &document.units[units.start];
    let is_cut_code =
        document.unit_kind(units.start) == BlockKind::Code && unit.span != document.page.blocks[unit.block].span;
    let flaws = [
        (is_cut_code, 9.0),
        (is_fragment, 2.0),
        (last.ends_with('!'), 9.0),
        (ending.ends_with(['?', '？', '؟']), 10.0),
        (terms < 4, 3.0),
        (SIGNPOSTS.iter().any(|signpost| plain.contains(signpost)) || CAPTION.is_match(&plain), 9.0),
    ];
    flaws.into_iter().filter_map(|(applies, cost)| applies.then_some(cost)).sum()
}

fn sentence(id: usize, candidate: &Candidate, evidence: &Evidence) -> Sentence {
    let (n, document, units) = (candidate.source + 1, &evidence.document, candidate.units.clone());
    let gap = if id == 0 { "" } else { "\n\n" };
    let mut after = None;
    let markdown = if document.unit_kind(units.start) == BlockKind::Code {
        format!("{gap}{}", fenced(&candidate.text))
    } else if units.len() == 2 && introduces_code(document, units.start) {
        let [words, code] = [units.start, units.start + 1].map(|unit| quoting::statement_of(document, unit));
        after = Some(Part::Text(format!("\n{}", fenced(&code))));
        format!("{gap}{} ", escaped_around_code(&text::one_line(&words)))
    } else if is_list(document, &units) {
        let lines: Vec<_> = quoting::text_of(document, units.clone()).lines().map(escaped_around_code).collect();
        format!("{gap}{} ", lines.join("\n- "))
    } else {
        format!("{gap}{} ", escaped_around_code(&text::one_line(&candidate.text)))
    };
    Sentence {
        id,
        text: candidate.text.clone(),
        citations: vec![n],
        // They are the source's own words.
        verdict: Verdict::Supported,
        quotes: vec![quoting::quote(evidence, n, units)],
        parts: [Part::Text(markdown), Part::Cite(n)].into_iter().chain(after).collect(),
        ..Sentence::default()
    }
}
