//! The threads that run models. One text is one job, which keeps every core busy without padding.
//! The queues are bounded by admission: each admitted question adds a bounded number of jobs.

use std::{
    collections::VecDeque,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use parking_lot::{Condvar, Mutex};
use tokio::sync::oneshot;

/// Someone waiting for their first word goes ahead of checks on words already shown, and both ahead of long jobs.
#[derive(Clone, Copy)]
pub enum Priority {
    Ranking,
    Checking,
    Research,
    Indexing,
}

tokio::task_local! {
    /// Set around work whose jobs must all wait for those of quick answers.
    pub static DEMOTED: Priority;
}

type Job = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct Queues {
    jobs: Mutex<[VecDeque<Job>; 4]>,
    filled: Condvar,
}

pub struct Workers {
    queues: Arc<Queues>,
    pub threads: usize,
}

impl Workers {
    pub fn start(threads: usize) -> Self {
        let queues = Arc::new(Queues::default());
        for _ in 0..threads {
            let queues = queues.clone();
            std::thread::spawn(move || {
                loop {
                    // A panic drops the job's sender, which is how its caller learns of it.
                    let _ = catch_unwind(AssertUnwindSafe(queues.next()));
                }
            });
        }
        Self { queues, threads }
    }

    /// None if the job panicked. A job whose caller has gone is dropped unrun.
    pub async fn run<T: Send + 'static>(
        &self,
        priority: Priority,
        job: impl FnOnce() -> T + Send + 'static,
    ) -> Option<T> {
        let (reply, result) = oneshot::channel();
        let priority = DEMOTED.try_with(|demoted| *demoted).unwrap_or(priority);
        self.queues.jobs.lock()[priority as usize].push_back(Box::new(move || {
            if !reply.is_closed() {
                let _ = reply.send(job());
            }
        }));
        self.queues.filled.notify_one();
        result.await.ok()
    }

    /// Whether no quick answer has a job waiting.
    pub fn is_idle(&self) -> bool {
        self.queues.jobs.lock()[..Priority::Research as usize].iter().all(VecDeque::is_empty)
    }
}

impl Queues {
    fn next(&self) -> Job {
        let mut jobs = self.jobs.lock();
        loop {
            if let Some(job) = jobs.iter_mut().find_map(VecDeque::pop_front) {
                return job;
            }
            self.filled.wait(&mut jobs);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_quick_answer_goes_ahead_of_research_and_indexing() {
        let (workers, order) = (Workers::start(1), Arc::new(Mutex::new(Vec::new())));
        let (release, held) = std::sync::mpsc::channel::<()>();
        let job = |priority, name| {
            let order = order.clone();
            workers.run(priority, move || order.lock().push(name))
        };
        tokio::join!(
            biased;
            workers.run(Priority::Ranking, move || held.recv()),
            job(Priority::Indexing, "indexing"),
            DEMOTED.scope(Priority::Research, job(Priority::Ranking, "research")),
            job(Priority::Checking, "quick"),
            async { drop(release) },
        );
        assert_eq!(*order.lock(), ["quick", "research", "indexing"]);
    }

    #[tokio::test]
    async fn a_panic_costs_one_job() {
        let workers = Workers::start(1);
        assert_eq!(workers.run(Priority::Ranking, || -> u8 { panic!("a broken model") }).await, None);
        assert_eq!(workers.run(Priority::Checking, || 7).await, Some(7));
    }
}
