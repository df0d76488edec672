//! What a question takes from its thread, and what it suggests for the next.

use std::{sync::Arc, time::Duration};

use futures::{StreamExt, TryStreamExt};

use super::{Asking, Output, Pipeline, Repair, Shelf, steps::write};
use crate::{
    chunk,
    domain::{Answer, Draft, Evidence, Metadata, Page, Progress, Source, Within},
    models::chat::{Chat, ChatError, Prompt},
    text::dates,
    write::{
        Written,
        follow_up::{self, Exchange},
        related,
    },
};

/// Past this the subject is carried over without the model, so that a follow-up never waits long for its search.
const REWRITING_PATIENCE: Duration = Duration::from_secs(12);
const SUGGESTING_PATIENCE: Duration = Duration::from_secs(30);
const MOST_SENTENCES: usize = 6;
/// Enough for a model that thinks aloud before it says so.
const MOST_BYTES: usize = 20_000;

#[derive(Default)]
pub struct Background {
    /// The user's standing instructions.
    pub instructions: String,
    /// The last turns, oldest first.
    pub earlier: Vec<Exchange>,
    /// Their sources, as they were read.
    pub pages: Vec<(Source, Page)>,
    pub shelves: Vec<Shelf>,
    /// Whether ranked passages are wanted, and no answer.
    pub is_search: bool,
    /// Set when an earlier version is to be corrected, and nothing searched for.
    pub repair: Option<Repair>,
}

/// None if the question stands alone.
pub(super) async fn rewritten(
    chat: Option<&Chat>,
    question: &str,
    earlier: &[Exchange],
    output: &Output<'_>,
) -> Option<String> {
    earlier.last()?;
    let mut reply = Vec::new();
    if let Some(chat) = chat {
        output.progress(Progress::Rewriting);
        reply = sentences(chat, &follow_up::prompt(question, earlier), REWRITING_PATIENCE).await;
    }
    follow_up::rewriting_in(&reply, question, earlier)
        .or_else(|| follow_up::carried_over(question, earlier))
        .filter(|rewritten| rewritten != question)
}

/// A short reply, without any thinking. It is empty if the model fails or is slow.
pub(super) async fn sentences(chat: &Chat, prompt: &Prompt, patience: Duration) -> Vec<String> {
    let reading = async {
        let mut written = write::written(chat.open(prompt).await.ok()?, 0, MOST_BYTES).boxed();
        let mut sentences = Vec::new();
        while sentences.len() < MOST_SENTENCES {
            match written.try_next().await {
                Ok(Some(Written::Finished(draft))) => sentences.push(draft.text),
                Ok(Some(Written::Reset)) => sentences.clear(),
                Ok(Some(Written::Part(..))) => {}
                Ok(None) | Err(_) => break,
            }
        }
        Some(sentences)
    };
    tokio::time::timeout(patience, reading).await.ok().flatten().unwrap_or_default()
}

/// All of a reply, without any thinking. It may cite so many sources.
pub(super) async fn whole_reply(
    chat: &Chat,
    prompt: &Prompt,
    sources: usize,
    patience: Duration,
) -> Result<Vec<Draft>, ChatError> {
    let reading = async {
        let (mut written, mut drafts) =
            (write::written(chat.open(prompt).await?, sources, MOST_BYTES).boxed(), Vec::new());
        while let Some(written) = written.try_next().await? {
            match written {
                Written::Finished(draft) => drafts.push(draft),
                Written::Reset => drafts.clear(),
                Written::Part(..) => {}
            }
        }
        Ok(drafts)
    };
    tokio::time::timeout(patience, reading).await.unwrap_or(Err(ChatError::Stalled(patience)))
}

impl Pipeline {
    /// Related questions from the model that wrote the answer.
    pub async fn suggest(&self, answer: &Answer) -> Vec<String> {
        let Some(chat) = self.chats.iter().find(|chat| Some(&chat.model) == answer.model.as_ref()) else {
            return answer.related.clone();
        };
        related::in_reply(answer, &sentences(chat, &related::prompt(answer), SUGGESTING_PATIENCE).await)
    }
}

impl Asking<'_> {
    /// The thread's pages that this question's controls allow.
    pub(super) async fn reusable(&self, mut pages: Vec<(Source, Page)>) -> Vec<Evidence> {
        pages.retain(|(source, _)| {
            let published = source.published.as_deref().and_then(dates::parse);
            let permits = |url| self.domains().permits(&url) && self.pipeline.operator_domains.permits(&url);
            source.url.parse().is_ok_and(permits)
                && self.question.scope.within != Within::Documents
                && !self.question.without.contains(&source.url)
                && !self.is_outside_the_period(published)
        });
        if pages.is_empty() {
            return Vec::new();
        }
        // Unless the search finds them again, they stand below its results.
        let ranks = self.pipeline.results..;
        let chunking =
            move || pages.into_iter().zip(ranks).map(|((source, page), rank)| evidence(source, page, rank)).collect();
        tokio::task::spawn_blocking(chunking).await.unwrap_or_default()
    }
}

pub(super) fn evidence(source: Source, page: Page, rank: usize) -> Evidence {
    let metadata = Metadata {
        title: source.title,
        author: source.author,
        site: Some(source.site),
        published: source.published.as_deref().and_then(dates::parse),
        reference: source.reference,
    };
    let fetched = source.fetched.parse().unwrap_or_default();
    Evidence { fetched, rank, ..Evidence::new(source.url, source.origin, metadata, Arc::new(chunk::chunk(page))) }
}
