//! Questions to ask next: from the headings of the pages that were read, or from a model.

use std::collections::HashSet;

use super::follow_up::unlabelled;
use crate::{
    domain::{Answer, BlockKind, Evidence, Origin},
    models::chat::Prompt,
    text::{self, terms},
};

const COUNT: usize = 3;
const HEADINGS_PER_PAGE: usize = 60;
const RULES: &str = "Suggest three short questions that the reader might ask next. Each must stand alone, \
be in the language of the reader's question, and ask for something that the answer does not give. \
Write one on each line, and nothing else.";

/// Headings on the question's subject, those that are questions themselves first.
pub fn from_headings(question: &str, found: &[Evidence]) -> Vec<String> {
    let wanted = terms::term_set(question);
    // A suggestion may be sent to a search provider, which the words of the user's documents must not.
    let pages = found.iter().filter(|evidence| evidence.origin == Origin::Page);
    let headings = pages.flat_map(|evidence| {
        let page = &evidence.document.page;
        let headings = page.blocks.iter().filter(|block| matches!(block.kind, BlockKind::Heading(2..)));
        let headings = headings.take(HEADINGS_PER_PAGE).map(|block| page.words_of(block));
        headings.filter(|heading| !evidence.metadata.title.contains(heading))
    });
    let mut headings: Vec<&str> = headings
        .map(|heading| {
            heading.split_once(". ").filter(|(number, _)| number.len() < 3).map_or(heading, |(_, rest)| rest)
        })
        .filter(|heading| heading.len() < 200 && !terms::term_set(heading).is_disjoint(&wanted))
        .collect();
    headings.sort_by_key(|heading| !is_question(heading));
    fresh(question, headings)
}

pub fn prompt(answer: &Answer) -> Prompt {
    let question = text::shortened(answer.rewritten.as_ref().unwrap_or(&answer.question), 600);
    let user = format!("Question: {question}\nAnswer: {}", text::shortened(&answer.plain_text(), 1200));
    Prompt { system: RULES.to_owned(), user }
}

/// The model's questions, filled up with those that the answer has.
pub fn in_reply(answer: &Answer, sentences: &[String]) -> Vec<String> {
    let suggested = sentences.iter().map(|line| unlabelled(line)).filter(|line| is_question(line));
    fresh(&answer.question, suggested.chain(answer.related.iter().map(String::as_str)))
}

fn is_question(line: &str) -> bool {
    line.ends_with(['?', '？', '؟'])
}

/// Each must ask for something that neither the question nor those before it do.
fn fresh<'a>(question: &str, candidates: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let mut asked: HashSet<u32> = terms::term_set(question);
    let is_new = |candidate: &&str| {
        let terms = terms::term_set(candidate);
        let is_new = (2..=20).contains(&text::word_count(candidate)) && terms::coverage(&terms, &asked) < 0.7;
        asked.extend(terms.into_iter().filter(|_| is_new));
        is_new
    };
    candidates.into_iter().filter(is_new).take(COUNT).map(text::one_line).collect()
}
