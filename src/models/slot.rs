//! One model's place: loaded once in the background when first wanted, and tried again after a failure.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tokio::sync::{OnceCell, Semaphore, watch};

use super::{
    ModelError,
    cards::Card,
    catalog::{self, Role},
    download::ModelFolder,
    runtime::{self, Runtime},
    sessions::Session,
    workers::{Priority, Workers},
};

pub const RUNTIME: &str = "ONNX Runtime";
const RETRY_AFTER: Duration = Duration::from_secs(60);

pub struct Loader {
    pub downloads: ModelFolder,
    runtime: OnceCell<Runtime>,
}

impl Loader {
    pub fn new(downloads: ModelFolder) -> Self {
        Self { downloads, runtime: OnceCell::new() }
    }

    pub async fn runtime(&self) -> Result<&Runtime, ModelError> {
        self.runtime
            .get_or_try_init(|| runtime::start(&self.downloads))
            .await
            .map_err(|cause| ModelError::Unavailable(RUNTIME, cause))
    }
}

enum State<S> {
    Unloaded,
    Loading(Instant),
    Ready(Arc<Copies<S>>),
    Failed(ModelError, Instant),
}

pub struct Slot<S> {
    loader: Arc<Loader>,
    role: Role,
    pub name: String,
    copies: usize,
    state: watch::Sender<State<S>>,
}

impl<S: Session> Slot<S> {
    pub fn new(loader: &Arc<Loader>, role: Role, name: &str, copies: usize) -> Self {
        Self { loader: loader.clone(), role, name: name.to_owned(), copies, state: watch::Sender::new(State::Unloaded) }
    }

    pub async fn get(&self, patience: Duration) -> Result<Arc<Copies<S>>, ModelError> {
        let _ = tokio::time::timeout(patience, self.load()).await;
        self.current()
    }

    pub async fn load(&self) -> Result<(), ModelError> {
        self.start();
        let _ = self.state.subscribe().wait_for(|state| !matches!(state, State::Loading(_))).await;
        self.current().map(drop)
    }

    /// Gets its files, and loads nothing.
    pub async fn download(&self) -> Result<(), ModelError> {
        let files = catalog::files(&self.loader.downloads, self.role, &self.name).await;
        files.map(drop).map_err(|cause| ModelError::Unavailable(self.role.label(), cause))
    }

    /// How long it has been loading, if it is.
    pub fn loading_for(&self) -> Duration {
        if let State::Loading(since) = &*self.state.borrow() { since.elapsed() } else { Duration::ZERO }
    }

    pub fn readiness(&self) -> Result<(), ModelError> {
        let current = self.current().map(drop);
        self.start();
        current
    }

    pub fn is_downloaded(&self) -> bool {
        self.current().is_ok() || catalog::is_downloaded(&self.loader.downloads, self.role, &self.name)
    }

    pub async fn examine(&self) -> (&'static str, Result<String, ModelError>) {
        (self.role.label(), self.load().await.map(|()| self.name.clone()))
    }

    fn current(&self) -> Result<Arc<Copies<S>>, ModelError> {
        match &*self.state.borrow() {
            State::Ready(copies) => Ok(copies.clone()),
            State::Failed(error, _) => Err(error.clone()),
            State::Unloaded | State::Loading(_) => Err(ModelError::Loading(self.role.label())),
        }
    }

    pub fn start(&self) {
        let is_ours = self.state.send_if_modified(|state| {
            let is_due = match state {
                State::Unloaded => true,
                State::Failed(_, at) => at.elapsed() > RETRY_AFTER,
                State::Loading(_) | State::Ready(_) => false,
            };
            if is_due {
                *state = State::Loading(Instant::now());
            }
            is_due
        });
        if is_ours {
            let (state, opening) =
                (self.state.clone(), open(self.loader.clone(), self.role, self.name.clone(), self.copies));
            tokio::spawn(async move {
                state.send_replace(
                    opening.await.map_or_else(|error| State::Failed(error, Instant::now()), State::Ready),
                );
            });
        }
    }
}

async fn open<S: Session>(
    loader: Arc<Loader>,
    role: Role,
    name: String,
    copies: usize,
) -> Result<Arc<Copies<S>>, ModelError> {
    let unavailable = |cause: String| ModelError::Unavailable(role.label(), cause);
    let files = catalog::files(&loader.downloads, role, &name).await.map_err(unavailable)?;
    let card = Card::of(role, &files.folder).map_err(unavailable)?;
    let runtime = loader.runtime().await?.clone();
    let opening = tokio::task::spawn_blocking(move || {
        (0..copies).try_fold(Vec::new(), |mut sessions, _| {
            sessions.push(S::open(&runtime, &files, sessions.first())?);
            Ok(sessions)
        })
    });
    let sessions: Result<Vec<S>, String> = opening.await.unwrap_or_else(|panic| Err(panic.to_string()));
    let idle = Mutex::new(sessions.map_err(unavailable)?);
    Ok(Arc::new(Copies { role, card, count: copies, idle, turns: Arc::new(Semaphore::new(copies)) }))
}

/// A session runs one job at a time, so workers borrow from several.
pub struct Copies<S> {
    role: Role,
    pub card: Card,
    idle: Mutex<Vec<S>>,
    count: usize,
    turns: Arc<Semaphore>,
}

impl<S: Session> Copies<S> {
    pub async fn run<T: Send + 'static>(
        self: &Arc<Self>,
        workers: &Workers,
        priority: Priority,
        job: impl FnOnce(&mut S) -> Result<T, String> + Send + 'static,
    ) -> Result<T, ModelError> {
        // With fewer sessions than workers, a job waits here, where it holds up no worker.
        let turn = if self.count < workers.threads { self.turns.clone().acquire_owned().await.ok() } else { None };
        // Having waited for its turn it goes ahead, or a crowd's jobs would pile up behind one session while cores idle.
        let priority =
            if turn.is_some() && matches!(priority, Priority::Checking) { Priority::Overdue } else { priority };
        let copies = self.clone();
        let result = workers
            .run(priority, move || {
                let _turn = turn;
                copies.with_session(job)
            })
            .await;
        result
            .unwrap_or_else(|| Err("it panicked".to_owned()))
            .map_err(|cause| ModelError::Failed(self.role.label(), cause))
    }

    fn with_session<T>(&self, job: impl FnOnce(&mut S) -> T) -> T {
        let session = self.idle.lock().pop().expect("no more jobs run than there are sessions");
        // Returned on a panic too.
        let mut session = scopeguard::guard(session, |session| self.idle.lock().push(session));
        job(&mut session)
    }
}
