//! Questions to ask next: those that the sources ask, or from a model.

use std::collections::HashSet;

use super::follow_up::{QUESTION_WORDS, unlabelled};
use crate::{
    domain::{Answer, BlockKind, Evidence, Origin},
    models::{EmbedderKind, Models, chat::Prompt},
    text::{self, language::Language, terms},
};

const COUNT: usize = 3;
const HEADINGS_PER_PAGE: usize = 60;
const MOST_COMPARED: usize = 12;
/// On the embedder's card. Below this a question is on another subject, and above it, it is the same question.
const ON_THE_SUBJECT: std::ops::Range<f32> = 0.95..1.7;
const RULES: &str = "Suggest three short questions that the reader might ask next. Each must stand alone, \
be in the language of the reader's question, and ask for something that the answer does not give. \
Write one on each line, and nothing else.";

/// Questions that the answer's sources ask in their headings, the closest to the subject first.
pub async fn on_pages(models: &Models, question: &str, sources: &[Evidence]) -> Vec<String> {
    let (language, wanted) = (Language::of(question), Language::of(question).telling_terms(question));
    // A suggestion may be sent to a search provider, which the words of the user's documents must not.
    let pages = sources.iter().filter(|evidence| evidence.origin == Origin::Page);
    let headings = pages.flat_map(|evidence| {
        let page = &evidence.document.page;
        let headings = page.blocks.iter().filter(|block| matches!(block.kind, BlockKind::Heading(2..)));
        headings.take(HEADINGS_PER_PAGE).map(|block| unnumbered(page.words_of(block)))
    });
    let is_asked = |heading: &&str| {
        let opens = terms::words(heading).next().is_some_and(|word| QUESTION_WORDS.contains(&&*word.to_lowercase()));
        heading.len() < 200 && is_question(heading) && (opens || !language.is_english())
    };
    let mut asked: Vec<&str> =
        headings.filter(is_asked).filter(|heading| !terms::term_set(heading).is_disjoint(&wanted)).collect();
    asked.truncate(MOST_COMPARED);
    if asked.is_empty() {
        return Vec::new();
    }
    let texts = asked.iter().map(|heading| heading.to_string()).collect();
    let closeness =
        models.closeness(EmbedderKind::for_text(language.is_english()), text::first_chars(question, 400), texts).await;
    let mut close: Vec<(&str, f32)> = asked.into_iter().zip(closeness.unwrap_or_default()).collect();
    close.retain(|(_, closeness)| ON_THE_SUBJECT.contains(closeness));
    close.sort_by(|a, b| b.1.total_cmp(&a.1));
    fresh(question, close.into_iter().map(|(heading, _)| heading))
}

/// Without "3.", "2.1." or "Q:" before it.
fn unnumbered(heading: &str) -> &str {
    let is_mark =
        |mark: &str| mark.ends_with(['.', ':', ')']) && mark.chars().filter(|c| c.is_alphabetic()).count() < 2;
    heading.split_once(' ').filter(|(mark, _)| is_mark(mark)).map_or(heading, |(_, rest)| rest)
}

pub fn prompt(answer: &Answer) -> Prompt {
    let question = text::shortened(answer.rewritten.as_ref().unwrap_or(&answer.question), 600);
    let user = format!("Question: {question}\nAnswer: {}", text::shortened(&answer.plain_text(), 1200));
    Prompt { system: RULES.to_owned(), user, reach: answer.reach() }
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
