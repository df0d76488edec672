//! Each person's rate limits and daily quotas.

use std::{sync::Arc, time::Duration};

use tokio::sync::{Semaphore, SemaphorePermit};

use super::Refused;
use crate::{
    config::Settings,
    domain::{AnswerId, Id, User},
    store::{self, Store, Stored},
};

const MINUTE: Duration = Duration::from_secs(60);
/// Checks, searches and uploads cost much less than a question.
const SMALL_JOBS_PER_QUESTION: usize = 10;

pub struct Quotas {
    settings: Arc<Settings>,
    store: Store,
    /// For work other than answers.
    small_jobs: Semaphore,
}

impl Quotas {
    pub fn new(settings: Arc<Settings>, store: Store) -> Self {
        Self { small_jobs: Semaphore::new(settings.server.max_answers), settings, store }
    }

    pub fn small_job_permit(&self) -> Result<SemaphorePermit<'_>, Refused> {
        self.small_jobs.try_acquire().map_err(|_| Refused::Busy)
    }

    async fn pace(&self, counter: String, most: Option<usize>) -> Result<(), Refused> {
        let Some(most) = most else { return Ok(()) };
        match self.store.tally(&counter, most, MINUTE).await? {
            Some(wait) => {
                let message = format!(
                    "You have reached the limit of {most} a minute. Try again in {} seconds.",
                    1 + wait.as_secs()
                );
                Err(Refused::Limited { code: "rate_limited", message, wait })
            }
            None => Ok(()),
        }
    }

    pub async fn pace_small_job(&self, user: &User) -> Result<(), Refused> {
        self.pace(
            format!("jobs {}", user.id),
            self.settings.auth.per_minute().map(|most| most * SMALL_JOBS_PER_QUESTION),
        )
        .await
    }

    /// Whether a question leaves a count in the store. A private one does only if a quota needs it.
    fn is_counted(&self, is_private: bool) -> bool {
        let limits = &self.settings.auth;
        !is_private || limits.questions_per_day.or(limits.tokens_per_day).is_some()
    }

    pub async fn charge(&self, user: &User, answer: &AnswerId, tokens: usize) -> Stored<()> {
        if tokens > 0 && self.is_counted(answer.is_private()) {
            self.store.spend(user, 0, tokens).await?;
        }
        Ok(())
    }

    pub async fn has_tokens(&self, user: &User) -> Stored<bool> {
        let Some(most) = self.settings.auth.tokens_per_day else { return Ok(true) };
        Ok(self.store.spend(user, 0, 0).await?.tokens < most)
    }

    /// Counts the question, unless it is past a limit.
    pub async fn admit(&self, user: &User, is_private: bool, uses_a_model: bool) -> Result<(), Refused> {
        let limits = &self.settings.auth;
        self.pace(format!("questions {}", user.id), limits.per_minute()).await?;
        if !self.is_counted(is_private) {
            return Ok(());
        }
        let today = self.store.spend(user, 1, 0).await?;
        let message = match (limits.questions_per_day, limits.tokens_per_day) {
            (Some(most), _) if today.questions > most => {
                format!("You have asked today's {most} questions. Ask again after midnight UTC.")
            }
            (_, Some(most)) if today.tokens >= most && uses_a_model => {
                format!(
                    "You have used today's {most} tokens. Choose no model to get quotations, or ask again after midnight UTC."
                )
            }
            _ => return Ok(()),
        };
        self.store.spend(user, -1, 0).await?;
        Err(Refused::Limited { code: "quota_used", message, wait: store::rest_of_today() })
    }
}
