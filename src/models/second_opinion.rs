//! The larger entailment model. It has threads of its own at a low priority, so it delays no first word.

use std::{sync::Arc, time::Duration};

use tokio::{sync::Semaphore, time::timeout};

use super::{
    Entailment, ModelError,
    catalog::Role,
    entailer::Entailer,
    slot::{Loader, Slot},
    workers::{Priority, Workers},
};

/// Each has a copy of the model, of about 200 MB.
const MOST_THREADS: usize = 4;
const JOBS_FOR_A_THREAD: usize = 24;
/// With more quick answers under way, it is not asked at all.
const ANSWERS_FOR_A_THREAD: usize = 2;
/// Ranking that goes on for longer than this is a crowd.
const GIVING_WAY: Duration = Duration::from_secs(1);
const LOOKING_AGAIN: Duration = Duration::from_millis(10);

pub struct SecondOpinion {
    pub slot: Slot<Entailer>,
    workers: Workers,
    permits: Semaphore,
    patience: Duration,
    crowd: usize,
}

impl SecondOpinion {
    pub fn new(loader: &Arc<Loader>, name: &str, threads: usize, patience: Duration) -> Self {
        let (crowd, threads) = (ANSWERS_FOR_A_THREAD * threads, threads.div_ceil(2).min(MOST_THREADS));
        Self {
            slot: Slot::new(loader, Role::SecondOpinion, name, threads),
            workers: Workers::start_in_the_background(threads),
            permits: Semaphore::new(JOBS_FOR_A_THREAD * threads),
            patience,
            crowd,
        }
    }

    /// It gives way to the work of `others`, and to a crowd of `answers`.
    pub async fn entail(
        &self,
        others: &Workers,
        answers: usize,
        premise: String,
        claim: String,
    ) -> Result<Entailment, ModelError> {
        if answers > self.crowd {
            return Err(ModelError::Busy);
        }
        let _permit = self.permits.try_acquire().map_err(|_| ModelError::Busy)?;
        let lull = async {
            while others.is_ranking() {
                tokio::time::sleep(LOOKING_AGAIN).await;
            }
        };
        timeout(GIVING_WAY, lull).await.map_err(|_| ModelError::Busy)?;
        // Counted from when it was first needed, so that a slow download holds up one answer and not every one.
        let model = self.slot.get(self.patience.saturating_sub(self.slot.loading_for())).await?;
        let judge = move |session: &mut Entailer| session.judge(&premise, &claim).map_err(|error| error.to_string());
        timeout(self.patience, model.run(&self.workers, Priority::Checking, judge))
            .await
            .map_err(|_| ModelError::Busy)?
    }
}
