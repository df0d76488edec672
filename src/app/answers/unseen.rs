//! Answers that nobody is waiting for. They are made apart from any thread, and join one only if they are worth it.

use std::sync::Arc;

use super::{Answers, Ask, Place, admitting::MAX_ANSWERS_IN_THREAD};
use crate::{
    app::Refused,
    domain::{Answer, AnswerId, Collection, Document, Id, Question, Status, ThreadId, User},
    store::{self, Opening},
};

impl Answers {
    pub(in crate::app) fn is_idle(&self) -> bool {
        self.running.lock().is_empty()
    }

    pub(in crate::app) fn is_draining(&self) -> bool {
        self.permits.is_closed()
    }

    /// With its sources as they were read. It counts against the person's quotas.
    pub(in crate::app) async fn ask_unseen(
        self: &Arc<Self>,
        user: &User,
        question: Question,
        project: Option<&Collection>,
    ) -> Result<(Answer, Vec<Arc<Document>>), Refused> {
        let project = project.map(|project| project.id.to_string());
        let ask = Ask { question, project, place: Place::Nowhere, is_unseen: true, ..Ask::default() };
        let run = self.ask(user, ask).await?;
        let _hang_up = run.stop_on_drop();
        let answer = run.finished().await;
        if self.is_draining() && answer.status != Status::Answered {
            return Err(Refused::Busy("answering as many questions"));
        }
        Ok((answer, run.sources.lock().take().unwrap_or_default()))
    }

    /// Puts it at the end of the thread.
    pub(in crate::app) async fn keep(
        &self,
        user: &User,
        thread: &ThreadId,
        question: &Question,
        answer: Answer,
        pages: Vec<Arc<Document>>,
    ) -> Result<AnswerId, Refused> {
        let (id, store) = (AnswerId::new(&store::new_id(), false), &self.stores.main);
        if store.answer_count(user, thread).await? >= MAX_ANSWERS_IN_THREAD {
            return Err(Refused::invalid("thread_full", "Its thread is full. Ask the question anew, and watch that."));
        }
        store.keep_pages(thread, pages).await?;
        if !store
            .begin(user, Opening { id: &id, thread, is_new_thread: false, project: None, position: None, question })
            .await?
        {
            return Err(Refused::NotFound("thread"));
        }
        store.finish(&Answer { id: id.clone(), thread: thread.clone(), ..answer }).await?;
        Ok(id)
    }
}
