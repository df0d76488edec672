//! What ibid remembers of the answers that it gave, for clients that send them back as the thread.

use std::{sync::Arc, time::Duration};

use moka::{policy::EvictionPolicy, sync::Cache};

use crate::{
    domain::{Answer, Document, Page, Question, User, privacy::Reach},
    text::terms,
};

const PUBLIC_TEXTS: u64 = 20_000;
const ANSWER_BYTES: u64 = 32 << 20;
const ANSWERS_KEPT_FOR: Duration = Duration::from_secs(60 * 60);

pub struct Given {
    /// Hashes of the latest questions and answers that may go to anyone.
    public: Cache<u64, ()>,
    answers: Cache<u64, Arc<GivenAnswer>>,
}

/// With its evidence, which the client does not send back.
pub struct GivenAnswer {
    pub answer: Answer,
    pub question_reach: Reach,
    documents: Vec<Arc<Document>>,
}

impl GivenAnswer {
    /// In the order of its sources.
    pub fn pages(&self) -> Option<Vec<Page>> {
        let pages: Vec<_> = self.documents.iter().map(|document| (document.page.hash(), &document.page)).collect();
        let page = |hash: &String| pages.iter().find(|(own, _)| own == hash).map(|(_, page)| (*page).clone());
        self.answer.sources.iter().map(|source| page(&source.hash)).collect()
    }

    fn bytes(&self) -> usize {
        // The answer's passages are part of its documents' text.
        4096 + 4 * self.answer.text.len() + 2 * self.documents.iter().map(|document| document.bytes()).sum::<usize>()
    }
}

impl Default for Given {
    fn default() -> Self {
        Self {
            public: Cache::builder().max_capacity(PUBLIC_TEXTS).eviction_policy(EvictionPolicy::lru()).build(),
            answers: Cache::builder()
                .max_capacity(ANSWER_BYTES)
                .weigher(|_, given: &Arc<GivenAnswer>| given.bytes().try_into().unwrap_or(u32::MAX))
                .eviction_policy(EvictionPolicy::lru())
                .time_to_live(ANSWERS_KEPT_FOR)
                .build(),
        }
    }
}

impl Given {
    /// `documents` are there if the client keeps the thread itself.
    pub fn note(&self, user: &User, question: &Question, answer: &Answer, documents: Option<Vec<Arc<Document>>>) {
        let question_reach = question.reach();
        for (text, reach) in [(&question.text, question_reach), (&answer.text, question_reach.min(answer.reach()))] {
            if reach == Reach::Anyone {
                self.public.insert(key(user, &[text]), ());
            }
        }
        if let Some(documents) = documents {
            let given = GivenAnswer { answer: answer.clone(), question_reach, documents };
            self.answers.insert(key(user, &[&question.text, &answer.text]), Arc::new(given));
        }
    }

    pub fn is_public(&self, user: &User, text: &str) -> bool {
        self.public.contains_key(&key(user, &[text]))
    }

    pub fn answer(&self, user: &User, question: &str, text: &str) -> Option<Arc<GivenAnswer>> {
        self.answers.get(&key(user, &[question, text]))
    }
}

/// A client may change the spacing.
fn key(user: &User, texts: &[&str]) -> u64 {
    terms::hash((&user.id, texts.iter().map(|text| terms::words(text).collect::<Vec<_>>()).collect::<Vec<_>>()))
}
