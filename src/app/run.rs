//! One answer's events, kept so that any number of readers can follow it from any point.

use futures::Stream;
use tokio::sync::watch;
use tokio_util::sync::{CancellationToken, DropGuard};
use uuid::Uuid;

use crate::domain::{Answer, Event, Problem, Question, Status};

pub struct Run {
    pub id: String,
    pub question: Question,
    log: watch::Sender<Log>,
    stop: CancellationToken,
}

#[derive(Default)]
struct Log {
    events: Vec<Event>,
    answer: Answer,
}

impl Run {
    pub(super) fn new(question: Question) -> Self {
        let [id, thread] = [(); 2].map(|()| Uuid::new_v4().simple().to_string());
        let run = Self { id: id.clone(), question, log: watch::Sender::default(), stop: CancellationToken::new() };
        run.push(Event::Started { id, thread, question: run.question.text.clone() });
        run
    }

    pub(super) fn push(&self, event: Event) {
        self.log.send_modify(|log| {
            log.answer.apply(&event);
            log.events.push(event);
        });
    }

    pub(super) fn end(&self, ending: Result<Status, Problem>) {
        let answer = self.answer().ended(*ending.as_ref().unwrap_or(&Status::Failed), ending.err());
        self.push(Event::Done(Box::new(answer)));
    }

    pub fn answer(&self) -> Answer {
        self.log.borrow().answer.clone()
    }

    pub async fn finished(&self) -> Answer {
        let _ = self.log.subscribe().wait_for(|log| log.answer.status != Status::Running).await;
        self.answer()
    }

    /// The events after the one numbered `after`, each with its number, from 1. It ends after `Done`.
    pub fn events(&self, after: usize) -> impl Stream<Item = (usize, Event)> + use<> {
        futures::stream::unfold((self.log.subscribe(), after), |(mut log, seen)| async move {
            let event = log
                .wait_for(|log| log.events.len() > seen || log.answer.status != Status::Running)
                .await
                .ok()?
                .events
                .get(seen)?
                .clone();
            Some(((seen + 1, event), (log, seen + 1)))
        })
    }

    pub fn stop(&self) {
        self.stop.cancel();
    }

    /// For a client whose hanging up should stop the answer.
    pub fn stop_on_drop(&self) -> DropGuard {
        self.stop.clone().drop_guard()
    }

    pub(super) async fn stopped(&self) {
        self.stop.cancelled().await;
    }

    /// Roughly the memory that it holds: the answer stands in the fold, in the events and in the last event.
    pub(super) fn bytes(&self) -> usize {
        let log = self.log.borrow();
        3 * serde_json::to_vec(&log.answer).map_or(0, |json| json.len()) + log.events.len() * size_of::<Event>()
    }
}
