//! What a question takes from its thread, and what it suggests for the next.

use std::{sync::Arc, time::Duration};

use futures::{StreamExt, TryStreamExt, future::BoxFuture};

use super::{Asking, Pipeline, Repair, Shelf, Uploaded, steps::write};
use crate::{
    chunk,
    domain::{Answer, Draft, Evidence, Metadata, Page, Problem, Source, Within, links},
    models::chat::{Chat, ChatError, Prompt},
    text::dates,
    write::{Written, follow_up::Exchange, related},
};

/// Past this the subject is carried over without the model, so that a follow-up never waits long for its search.
pub(super) const REWRITING_PATIENCE: Duration = Duration::from_secs(12);
const SUGGESTING_PATIENCE: Duration = Duration::from_secs(30);
pub(super) const FEW_SENTENCES: usize = 6;
/// Enough for a model that thinks aloud before it says so.
const MOST_BYTES: usize = 20_000;

#[derive(Default)]
pub struct Background {
    /// The user's standing instructions.
    pub instructions: String,
    /// The last turns, oldest first.
    pub earlier: Vec<Exchange>,
    pub last: Option<LastAnswer>,
    /// Their sources, as they were read.
    pub pages: Vec<(Source, Page)>,
    pub shelves: Vec<Shelf>,
    pub uploaded: Uploaded,
    /// Whether ranked passages are wanted, and no answer.
    pub is_search: bool,
    /// Set when an earlier version is to be corrected, and nothing searched for.
    pub repair: Option<Repair>,
}

/// The thread's last answer of which ibid has the evidence, asides apart.
pub struct LastAnswer {
    pub answer: Answer,
    /// Its sources as they were read, which only a rework needs. None if one is gone.
    pub pages: BoxFuture<'static, Option<Vec<Page>>>,
}

/// A short reply from the first of these that gives one, without any thinking. It is empty if they fail or are slow.
pub(super) async fn sentences(chats: &[&Chat], prompt: &Prompt, most: usize, patience: Duration) -> Vec<String> {
    let reading = async {
        let mut chats = chats.iter();
        let reply = loop {
            // A model that stays silent must leave time for the next.
            let (chat, share) = (chats.next()?, if chats.len() > 0 { patience / 2 } else { patience });
            if let Ok(Ok(reply)) = tokio::time::timeout(share, chat.open(prompt)).await {
                break reply;
            }
        };
        let mut written = write::written(reply, 0, MOST_BYTES).boxed();
        let mut sentences = Vec::new();
        while sentences.len() < most {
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
        let providers = self.providers();
        let Some(chat) = providers.chats.iter().find(|chat| Some(&chat.model) == answer.model.as_ref()) else {
            return answer.related.clone();
        };
        related::in_reply(
            answer,
            &sentences(&[chat], &related::prompt(answer), FEW_SENTENCES, SUGGESTING_PATIENCE).await,
        )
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

/// An answer's sources as they were read, each with the reach that it has now.
pub(super) async fn as_evidence(
    answer: &Answer,
    pages: Vec<Page>,
    shelves: &[Shelf],
) -> Result<Vec<Evidence>, Problem> {
    let read = answer.sources.clone().into_iter().zip(pages);
    let chunking = move || read.map(|(source, page)| evidence(source, page, 0)).collect();
    let mut sources: Vec<Evidence> = tokio::task::spawn_blocking(chunking)
        .await
        .map_err(|_| Problem::new("internal", "The sources could not be read again. Use Retry."))?;
    for source in &mut sources {
        let now = links::document_at(&source.url).and_then(|(id, _)| Shelf::reach_of(shelves, id));
        source.reach = now.unwrap_or(source.reach);
    }
    Ok(sources)
}

fn evidence(source: Source, page: Page, rank: usize) -> Evidence {
    let metadata = Metadata {
        title: source.title,
        author: source.author,
        site: Some(source.site),
        published: source.published.as_deref().and_then(dates::parse),
        reference: source.reference,
        image: source.image,
    };
    let fetched = source.fetched.parse().unwrap_or_default();
    Evidence { fetched, rank, ..Evidence::new(source.url, source.origin, metadata, Arc::new(chunk::chunk(page))) }
}
