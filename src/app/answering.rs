//! Admits a question, and runs its answer apart from the connection that asked for it.

use std::{convert::Infallible, panic::AssertUnwindSafe, sync::Arc, time::Duration};

use futures::{FutureExt, future::try_join_all};
use jiff::{SignedDuration, Timestamp};
use tokio::sync::OwnedSemaphorePermit;
use tracing::Instrument;

use super::{App, Refused, Run, Upload};
use crate::{
    domain::{
        Answer, Event, Focus, Mode, Notice, Origin, Page, Problem, Question, Scope, Source, Status, Thread, Turn, User,
        Within,
    },
    metrics,
    models::chat::USAGE,
    pipeline::{Background, Listener, Repair},
    store::{self, Opening, Store, Stored},
    text::terms,
    write::follow_up::Exchange,
};

/// Ends a model that drips tokens for ever, each just in time.
const LONGEST_ANSWER: Duration = Duration::from_secs(30 * 60);
/// How far the store, and so any other process, may lag behind an answer.
pub(super) const RECORDING_INTERVAL: Duration = Duration::from_millis(250);
const MAX_ANSWERS_IN_THREAD: usize = 200;
const REMEMBERED_TURNS: i64 = 4;
const REUSED_PAGES: usize = 8;
/// An older page may have changed, so it is read again if the search finds it.
const REUSED_FOR: SignedDuration = SignedDuration::from_hours(12);

#[derive(Clone, Default)]
pub struct Ask {
    pub question: Question,
    /// The name of a saved set to add to the question's controls.
    pub set: Option<String>,
    pub place: Place,
    /// To attach to the thread.
    pub files: Vec<Upload>,
    /// Questions and answers from a client that keeps the thread itself.
    pub earlier: Vec<(String, String)>,
    /// For this answer, besides the user's standing ones.
    pub instructions: String,
    /// Whether ranked passages are wanted, and no answer.
    pub is_search: bool,
    /// Whether the result goes to someone else's model, which may be hosted.
    pub is_for_an_agent: bool,
    /// The flagged sentence to correct, in the answer that this one replaces.
    pub repair: Option<usize>,
}

impl Ask {
    pub fn for_passages(query: String, scope: Scope) -> Self {
        let question =
            Question { text: query, scope, model: Some(Question::NO_MODEL.to_owned()), ..Question::default() };
        Self { question, place: Place::Nowhere, is_search: true, is_for_an_agent: true, ..Self::default() }
    }
}

#[derive(Clone, Default, PartialEq)]
pub enum Place {
    #[default]
    NewThread,
    /// A new thread that is not kept.
    Private,
    /// A private thread that is gone as soon as it has been answered.
    Nowhere,
    /// At the end of this thread.
    After(String),
    /// As a new version of this answer.
    InsteadOf(String),
}

impl App {
    pub async fn ask(self: &Arc<Self>, user: &User, ask: Ask) -> Result<Arc<Run>, Refused> {
        let Ask { mut question, set, place, files, earlier, instructions, is_search, is_for_an_agent, repair } = ask;
        if let Some(name) = set {
            question.scope.add(self.saved_set(user, &name).await?);
        }
        let mut question = self.checked(question)?;
        if instructions.chars().nth(self.settings.server.max_question_chars).is_some() {
            return Err(Refused::invalid(
                "instructions_too_long",
                "The system messages are longer than a question may be. Shorten them.",
            ));
        }
        self.resolve_collections(user, &mut question.scope).await?;
        // Research has seats of its own, so it never takes those of quick questions.
        let seats = if question.mode == Mode::Research { &self.research_seats } else { &self.seats };
        let seat = seats.clone().try_acquire_owned().map_err(|_| Refused::Busy)?;
        let is_private = match &place {
            Place::After(id) | Place::InsteadOf(id) => Thread::is_private(id),
            place => *place != Place::NewThread,
        };
        self.admit(user, is_private, self.pipeline.chat_for(&question).is_some()).await?;
        let files = self.parse(user, files).await?;
        let mut unread: Vec<String> = files
            .iter()
            .filter_map(|file| Some(format!("{} could not be read: {}.", file.path, file.read.as_ref().err()?)))
            .collect();
        if !unread.is_empty() && unread.len() == files.len() {
            return Err(Refused::invalid("unreadable_file", unread.join(" ")));
        }
        let (is_new_thread, is_kept) =
            (!matches!(place, Place::After(_) | Place::InsteadOf(_)), place != Place::Nowhere);
        let (thread, replaced) = match place {
            Place::NewThread => (store::new_id(), None),
            Place::Private | Place::Nowhere => (new_id(true), None),
            Place::After(thread) => (thread, None),
            Place::InsteadOf(id) => self.turn(user, &id).await.map(|turn| (turn.answer.thread.clone(), Some(turn)))?,
        };
        let position = replaced.as_ref().map(|turn| turn.position);
        let (id, store) = (new_id(Thread::is_private(&thread)), self.store_of(&thread).await?);
        let instructions = format!("{}\n{instructions}", self.store.instructions(user).await?).trim().to_owned();
        let earlier = self.sent_exchanges(user, &earlier).await?;
        let mut background = Background { instructions, earlier, is_search, ..Background::default() };
        if let Some((sentence, turn)) = repair.zip(replaced.as_ref()) {
            background.repair = Some(self.to_repair(turn.answer.clone(), sentence).await?);
        }
        if !is_new_thread {
            if store.answer_count(user, &thread).await? >= MAX_ANSWERS_IN_THREAD {
                let message = format!("A thread holds at most {MAX_ANSWERS_IN_THREAD} answers. Start a new one.");
                return Err(Refused::invalid("thread_full", message));
            }
            let mut turns = store.turns_before(user, &thread, position.unwrap_or(i64::MAX), REMEMBERED_TURNS).await?;
            // The words of a question that was kept from the web must not go there as a later one's subject.
            turns.retain(|turn| {
                turn.question.scope.within != Within::Documents || question.scope.within == Within::Documents
            });
            background.pages = pages_of(store, &turns, question.scope.focus).await?;
            // One that is still being written has more to it than the store has yet.
            let running = self.running.lock();
            let exchange = |turn: &Turn| {
                running
                    .get(&turn.answer.id)
                    .map_or_else(|| Exchange::of(&turn.answer), |run| Exchange::of(&run.answer()))
            };
            background.earlier = turns.iter().map(exchange).collect();
        }
        if !store
            .begin(user, Opening { id: &id, thread: &thread, is_new_thread, position, question: &question })
            .await?
        {
            return Err(Refused::NotFound("thread"));
        }
        if let Some(first) = replaced.filter(|turn| turn.position == 0) {
            store.retitle(&thread, &first.question, &question).await?;
        }
        if !files.is_empty()
            && let Err(refused) = self.attach_parsed(user, &thread, files).await
        {
            unread.push(format!("The files could not be attached. {refused}"));
        }
        let barring;
        (background.shelves, barring) = self.shelves(user, &thread, &mut question, is_for_an_agent).await?;
        let run = Arc::new(Run::new(id, thread, question.text.clone(), is_kept));
        let notices = unread.into_iter().map(|message| Notice::new("unreadable_file", message)).chain(barring);
        notices.for_each(|notice| run.emit(Event::Notice(notice)));
        self.running.lock().insert(run.id.clone(), run.clone());
        tokio::spawn(self.clone().answer(user.clone(), run.clone(), question, background, seat).in_current_span());
        Ok(run)
    }

    /// Asks for a new version of an answer, with one flagged sentence corrected or dropped.
    pub async fn repair(self: &Arc<Self>, user: &User, id: &str, sentence: usize) -> Result<Arc<Run>, Refused> {
        let question = self.turn(user, id).await?.question;
        self.ask(
            user,
            Ask { question, place: Place::InsteadOf(id.to_owned()), repair: Some(sentence), ..Ask::default() },
        )
        .await
    }

    async fn to_repair(&self, answer: Answer, sentence: usize) -> Result<Repair, Refused> {
        if answer.status == Status::Running || !answer.sentences.get(sentence).is_some_and(|it| it.verdict.is_flag()) {
            return Err(Refused::invalid(
                "not_flagged",
                "Only a flagged sentence of a finished answer can be corrected.",
            ));
        }
        let pages = try_join_all(answer.sources.iter().map(|source| self.page_as_read(&answer, source))).await?;
        Ok(Repair { answer, sentence, pages })
    }

    async fn sent_exchanges(&self, user: &User, sent: &[(String, String)]) -> Result<Vec<Exchange>, Refused> {
        // An answer that comes back may quote the user's documents, whose words must not get into a web query.
        let has_documents = !sent.is_empty() && !self.collections(user).await?.is_empty();
        let is_safe = |answer: &str| !has_documents || self.web_answers.contains_key(&mark_of(user, answer));
        let latest = &sent[sent.len().saturating_sub(REMEMBERED_TURNS as usize)..];
        Ok(latest
            .iter()
            .map(|(question, answer)| Exchange::sent(question, if is_safe(answer) { answer } else { "" }))
            .collect())
    }

    async fn answer(
        self: Arc<Self>,
        user: User,
        run: Arc<Run>,
        question: Question,
        background: Background,
        seat: OwnedSemaphorePermit,
    ) {
        metrics::answer_began();
        let answering = USAGE.scope(run.usage.clone(), self.pipeline.answer(&question, background, &*run));
        let answering = AssertUnwindSafe(answering).catch_unwind();
        let failed = "ibid failed on this question. Ask again, and report the error in its log.";
        let ending = tokio::select! {
            ending = answering => ending.unwrap_or_else(|_| Err(Problem::new("internal", failed))),
            () = run.stopped() => Ok(Status::Cancelled),
            () = self.abandoning.cancelled() => Err(Problem::interrupted()),
            () = tokio::time::sleep(LONGEST_ANSWER) => Err(Problem::new("too_slow", "The answer took over 30 minutes. Use a faster model.")),
            never = self.record(&run) => match never {},
        };
        let mut answer = run.ended(ending);
        let saving = async {
            let store = self.store_of(&run.id).await?;
            if !run.is_kept {
                return store.delete(&user, &run.thread).await.map(drop);
            }
            save_pages(store, &run).await?;
            store.finish(&answer).await
        };
        if let Err(error) = saving.await.and(self.charge(&user, &run.id, answer.usage.total()).await) {
            tracing::error!("{error}");
            answer.notices.push(Notice::new("not_saved", format!("This answer was not saved. {error}")));
        }
        if answer.sources.iter().all(|source| source.origin != Origin::Document) {
            self.web_answers.insert(mark_of(&user, &answer.text), ());
        }
        metrics::answer_ended(&answer);
        let (code, ms) =
            (answer.error.as_ref().map(|error| error.code.as_str()), answer.timeline.last().map(|last| last.end_ms));
        tracing::debug!(status = ?answer.status, code, ms, sources = answer.sources.len(), tokens = answer.usage.total(), "answered");
        // The seat is free before the client hears of the end, so that its next question is admitted.
        drop(seat);
        self.finished.insert(run.id.clone(), run.clone());
        run.emit(Event::Done(Box::new(answer)));
        self.running.lock().remove(&run.id);
    }

    /// Copies the events to the store as they come, and stops the answer if the store says so.
    async fn record(&self, run: &Run) -> Infallible {
        let mut recorded = 0;
        loop {
            tokio::time::sleep(RECORDING_INTERVAL).await;
            let events = run.events_after(recorded);
            let recording = async {
                let store = self.store_of(&run.id).await?;
                save_pages(store, run).await?;
                store.append(&run.id, recorded, &events).await
            };
            // After a failure the next round tries again, and the final save reports it.
            match recording.await {
                Ok(wish) => {
                    recorded += events.len();
                    wish.into_iter().for_each(|wish| run.grant(wish));
                }
                Err(error) => tracing::debug!("{error}"),
            }
        }
    }
}

fn mark_of(user: &User, answer: &str) -> u64 {
    terms::hash((&user.id, answer.trim()))
}

fn new_id(is_private: bool) -> String {
    is_private.then_some(Thread::PRIVATE).into_iter().collect::<String>() + &store::new_id()
}

async fn save_pages(store: &Store, run: &Run) -> Stored<()> {
    let documents = run.unsaved.lock().clone();
    let count = documents.len();
    store.keep_pages(&run.thread, documents).await?;
    run.unsaved.lock().drain(..count);
    Ok(())
}

/// The latest pages that earlier turns with the same focus read.
async fn pages_of(store: &Store, turns: &[Turn], focus: Focus) -> Stored<Vec<(Source, Page)>> {
    let mut pages = Vec::new();
    let is_fresh = |source: &Source| {
        source.fetched.parse().is_ok_and(|fetched| Timestamp::now().duration_since(fetched) < REUSED_FOR)
    };
    let mut passed: Vec<&String> = turns.iter().flat_map(|turn| &turn.question.without).collect();
    for Turn { question, answer, .. } in turns.iter().rev() {
        for source in &answer.sources {
            // Documents are retrieved afresh, so that a change to them, or to who may see them, holds at once.
            let fits = question.scope.focus == focus && source.origin == Origin::Page && is_fresh(source);
            if fits && !passed.contains(&&source.url) && pages.len() < REUSED_PAGES {
                passed.push(&source.url);
                pages.extend(store.page(&answer.thread, &source.hash).await?.map(|page| (source.clone(), page)));
            }
        }
    }
    Ok(pages)
}
