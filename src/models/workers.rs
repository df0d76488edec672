//! The threads that run models. One text is one job, which keeps every core busy without padding.
//! The queues are bounded by admission: each admitted question adds a bounded number of jobs.

use std::{
    collections::VecDeque,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use parking_lot::{Condvar, Mutex};
use thread_priority::ThreadPriority;
use tokio::sync::oneshot;

/// Someone waiting for their first word goes ahead of checks on words already shown, and both ahead of long jobs.
#[derive(Clone, Copy)]
pub enum Priority {
    Ranking,
    /// A check that has already waited for a session. It stands in line with ranking.
    Overdue,
    Checking,
    Research,
    Indexing,
}

impl Priority {
    fn queue(self) -> usize {
        (self as usize).saturating_sub(1)
    }
}

tokio::task_local! {
    /// Set around work whose jobs must all wait for those of quick answers.
    pub static DEMOTED: Priority;
}

const BACKGROUND: u8 = 25;

type Job = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct Queues {
    jobs: Mutex<[VecDeque<Job>; 4]>,
    filled: Condvar,
}

pub struct Workers {
    queues: Arc<Queues>,
    /// Jobs that someone's first word waits for, whether running or not.
    ranking: AtomicUsize,
    pub threads: usize,
}

impl Workers {
    pub fn start(threads: usize) -> Self {
        Self::start_with(threads, || ())
    }

    /// These get about a tenth of a core that others want. With less, a local chat model would starve them.
    pub fn start_in_the_background(threads: usize) -> Self {
        Self::start_with(threads, || {
            let low = ThreadPriority::Crossplatform(BACKGROUND.try_into().expect("a priority from 0 to 99"));
            if let Err(error) = low.set_for_current() {
                tracing::debug!("a model's thread kept its usual priority: {error}");
            }
        })
    }

    fn start_with(threads: usize, prepare: fn()) -> Self {
        let queues = Arc::new(Queues::default());
        for _ in 0..threads {
            let queues = queues.clone();
            std::thread::spawn(move || {
                prepare();
                loop {
                    // A panic drops the job's sender, which is how its caller learns of it.
                    let _ = catch_unwind(AssertUnwindSafe(queues.next()));
                }
            });
        }
        Self { queues, ranking: AtomicUsize::new(0), threads }
    }

    /// None if the job panicked. A job whose caller has gone is dropped unrun.
    pub async fn run<T: Send + 'static>(
        &self,
        priority: Priority,
        job: impl FnOnce() -> T + Send + 'static,
    ) -> Option<T> {
        let (reply, result) = oneshot::channel();
        let priority = DEMOTED.try_with(|demoted| *demoted).unwrap_or(priority);
        let ranking = usize::from(matches!(priority, Priority::Ranking));
        self.ranking.fetch_add(ranking, Relaxed);
        scopeguard::defer! { self.ranking.fetch_sub(ranking, Relaxed); }
        self.queues.jobs.lock()[priority.queue()].push_back(Box::new(move || {
            if !reply.is_closed() {
                let _ = reply.send(job());
            }
        }));
        self.queues.filled.notify_one();
        result.await.ok()
    }

    pub fn is_ranking(&self) -> bool {
        self.ranking.load(Relaxed) > 0
    }

    /// Whether no quick answer has a job waiting.
    pub fn is_idle(&self) -> bool {
        self.queues.jobs.lock()[..Priority::Research.queue()].iter().all(VecDeque::is_empty)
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
