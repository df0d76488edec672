//! Each person's usage, which is counted here for every way of asking, and their limits.

use std::{sync::Arc, time::Duration};

use tokio::sync::{Semaphore, SemaphorePermit};

use super::Refused;
use crate::{
    config::Settings,
    domain::{Status, User, UserId},
    store::{self, Store, Stored},
};

const MINUTE: Duration = Duration::from_secs(60);
/// Checks, searches and uploads cost much less than a question.
const SMALL_JOBS_PER_QUESTION: usize = 10;

/// A question that has been counted, on this day.
pub struct Charge {
    user: UserId,
    day: i64,
}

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
        self.small_jobs.try_acquire().map_err(|_| Refused::Busy("doing as many checks and reads"))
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

    /// For the model's work apart from an answer.
    pub async fn charge_tokens(&self, user: &User, tokens: usize) -> Stored<()> {
        self.store.spend(&user.id, store::today(), 0, tokens).await.map(drop)
    }

    pub async fn has_tokens(&self, user: &User) -> Stored<bool> {
        let Some(most) = self.settings.auth.tokens_per_day else { return Ok(true) };
        Ok(self.store.spend(&user.id, store::today(), 0, 0).await?.tokens < most)
    }

    /// Adds the tokens that were used. A question that failed is given back.
    pub async fn settle(&self, Charge { user, day }: Charge, status: Status, tokens: usize) -> Stored<()> {
        let questions = -i64::from(status == Status::Failed);
        if questions < 0 || tokens > 0 {
            self.store.spend(&user, day, questions, tokens).await?;
        }
        Ok(())
    }

    /// Counts the question at once, so that many sent together cannot pass a limit.
    pub async fn admit(&self, user: &User, uses_a_model: bool) -> Result<Charge, Refused> {
        let (limits, charge) = (&self.settings.auth, Charge { user: user.id.clone(), day: store::today() });
        self.pace(format!("questions {}", user.id), limits.per_minute()).await?;
        let today = self.store.spend(&user.id, charge.day, 1, 0).await?;
        let message = match (limits.questions_per_day, limits.tokens_per_day) {
            (Some(most), _) if today.questions > most => {
                format!("You have asked today's {most} questions. Ask again after midnight UTC.")
            }
            (_, Some(most)) if today.tokens >= most && uses_a_model => {
                format!(
                    "You have used today's {most} tokens. Choose Quotations as the model, or ask again after midnight UTC."
                )
            }
            _ => return Ok(charge),
        };
        self.settle(charge, Status::Failed, 0).await?;
        Err(Refused::Limited { code: "quota_used", message, wait: store::rest_of_today() })
    }
}
