//! One question, and all that a step may use for it.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{Output, Pipeline, Shelf};
use crate::{
    domain::{Question, privacy::Words},
    fitted::Judge,
    models::chat::Chat,
    rank::Ranker,
    write::prompt::Brief,
};

#[derive(Clone)]
pub struct Asking<'a> {
    pub pipeline: &'a Pipeline,
    pub question: &'a Question,
    /// The question as it stands alone, without the addresses in it.
    pub words: Words,
    /// Whether it points at a page or a file, and names no subject, as in "Summarise this".
    pub is_overview: bool,
    pub brief: Brief<'a>,
    pub chat: Option<&'a Chat>,
    pub shelves: &'a [Shelf],
    /// Of the model's text.
    pub most_bytes: usize,
    pub output: &'a Output<'a>,
    pub budget: &'a TokenBudget,
}

impl<'a> Asking<'a> {
    /// The same, for another question that stands alone.
    pub fn about(&self, words: &'a Words) -> Self {
        let brief = Brief { question: words, rewritten: None, earlier: &[], ..self.brief.clone() };
        Self { words: words.clone(), is_overview: false, brief, ..self.clone() }
    }

    /// What passages are matched with. With nothing, they stand in their sources' order.
    pub fn subject(&self) -> &str {
        if self.is_overview { "" } else { &self.words }
    }

    pub fn ranker(&self) -> Ranker<'_> {
        let judge = Judge::default();
        let effort = if self.chat.is_some() { judge.efforts().chat_model } else { judge.efforts().quoting };
        Ranker { models: &self.pipeline.models, judge, language: self.brief.language, effort }
    }
}

/// The chat model's tokens that an answer may take, as ibid estimates them.
pub struct TokenBudget {
    most: usize,
    spent: AtomicUsize,
}

impl TokenBudget {
    pub fn of(most: usize) -> Self {
        Self { most, spent: AtomicUsize::new(0) }
    }

    pub fn allows(&self, tokens: usize) -> bool {
        self.spent.load(Relaxed) + tokens <= self.most
    }

    pub fn spend(&self, tokens: usize) {
        self.spent.fetch_add(tokens, Relaxed);
    }
}
