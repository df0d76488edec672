//! Checks a question, gathers what it may use, and starts its answer.

use std::sync::Arc;

use futures::future::try_join_all;
use tokio::sync::oneshot;
use tracing::Instrument;

use super::{Answers, Run, running::Admitted};
use crate::{
    app::{
        Refused, Upload,
        collections::{Asked, Purpose},
        input,
    },
    config::Settings,
    domain::{
        Answer, AnswerId, Collection, Event, Id, Kind, Mode, Notice, NoticeCode, Question, Scope, Status, ThreadId,
        User,
    },
    pipeline::{Background, Listener, Repair, Uploaded},
    store::{self, Interruption, Opening},
};

pub(super) const MAX_ANSWERS_IN_THREAD: usize = 200;
const BUSY: Refused = Refused::Busy("answering as many questions");

#[derive(Clone, Default)]
pub struct Ask {
    pub question: Question,
    /// The name of a project whose filters alone are added to the question's controls.
    pub set: Option<String>,
    /// The name or id of the project that a new thread is in.
    pub project: Option<String>,
    pub place: Place,
    /// To attach to the thread. For an audit, they are the draft.
    pub files: Vec<Upload>,
    /// Questions and answers from a client that keeps the thread itself.
    pub earlier: Option<Vec<(String, String)>>,
    /// For this answer, besides the user's standing ones.
    pub instructions: String,
    /// Whether ranked passages are wanted, and no answer.
    pub is_search: bool,
    /// Whether the result goes to someone else's model, which may be hosted.
    pub is_for_an_agent: bool,
    /// The flagged sentence to correct, in the answer that this one replaces.
    pub repair: Option<usize>,
    /// Whether nobody is waiting for it.
    pub is_unseen: bool,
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
    After(ThreadId),
    /// As a new version of this answer.
    InsteadOf(AnswerId),
}

impl Place {
    pub fn is_private(&self) -> bool {
        match self {
            Self::NewThread => false,
            Self::Private | Self::Nowhere => true,
            Self::After(thread) => thread.is_private(),
            Self::InsteadOf(answer) => answer.is_private(),
        }
    }
}

impl Answers {
    /// The question in the one form in which it is used and stored.
    pub fn checked(&self, question: Question) -> Result<Question, Refused> {
        let Settings { server, audit, .. } = &*self.settings;
        let limit = if question.mode == Mode::Audit { audit.max_draft_chars } else { server.max_question_chars };
        input::question(question, limit, self.pipeline.providers().model_names())
    }

    /// A caller who hangs up cannot leave it half done: the turn is then never stored, or stopped.
    pub async fn ask(self: &Arc<Self>, user: &User, ask: Ask) -> Result<Arc<Run>, Refused> {
        let (answers, user, (caller, outcome)) = (self.clone(), user.clone(), oneshot::channel());
        let admitting = async move {
            if let Err(Ok(run)) = caller.send(answers.admit(&user, ask).await) {
                run.interrupt(Interruption::Stop);
            }
        };
        tokio::spawn(admitting.in_current_span());
        outcome.await.unwrap_or(Err(BUSY))
    }

    async fn admit(self: &Arc<Self>, user: &User, ask: Ask) -> Result<Arc<Run>, Refused> {
        let Ask {
            mut question,
            set,
            project,
            place,
            mut files,
            earlier,
            instructions,
            is_search,
            is_for_an_agent,
            repair,
            is_unseen,
        } = ask;
        let (is_new_thread, is_kept, is_private) =
            (!matches!(place, Place::After(_) | Place::InsteadOf(_)), place != Place::Nowhere, place.is_private());
        let (thread, replaced) = match place {
            Place::NewThread | Place::Private | Place::Nowhere => (ThreadId::new(&store::new_id(), is_private), None),
            Place::After(thread) => (thread, None),
            Place::InsteadOf(id) => {
                self.threads.turn(user, &id).await.map(|turn| (turn.answer.thread.clone(), Some(turn)))?
            }
        };
        let project = self.project_for(user, project.as_deref(), Some(&thread).filter(|_| !is_new_thread)).await?;
        question = question.into_chosen();
        if let Some(name) = set {
            question.scope.add(self.collections.saved_set(user, &name).await?);
        }
        // Before the project's filters are added: what they name need not be shared with everyone in it.
        self.collections.resolve(user, &mut question.scope).await?;
        question = question.asked_in(project.as_ref());
        if question.mode == Mode::Audit {
            for file in std::mem::take(&mut files) {
                question.text = format!("{}\n\n{}", question.text, self.draft_in(user, &file).await?);
                question = self.checked(question)?;
            }
        }
        let mut question = self.checked(question)?;
        if instructions.chars().nth(self.settings.server.max_question_chars).is_some() {
            return Err(Refused::invalid(
                "instructions_too_long",
                "The system messages are longer than a question may be. Shorten them.",
            ));
        }
        // Long jobs have permits of their own, so they never take those of quick questions.
        let permits = match question.mode {
            _ if is_unseen => &self.unseen_permits,
            Mode::Quick => &self.permits,
            Mode::Research | Mode::Audit => &self.research_permits,
        };
        let permit = permits.clone().try_acquire_owned().map_err(|_| BUSY)?;
        let files = self.collections.parse(user, files, Purpose::Attachment).await?;
        let mut unread: Vec<String> = files
            .iter()
            .filter_map(|file| Some(format!("{} could not be read: {}.", file.path, file.error.as_ref()?)))
            .collect();
        if !unread.is_empty() && unread.len() == files.len() {
            return Err(Refused::invalid("unreadable_file", unread.join(" ")));
        }
        unread.extend(files.iter().filter_map(|file| {
            Some(format!("Only a model that takes pictures can use {}: {}.", file.path, file.caution.as_ref()?))
        }));
        let position = replaced.as_ref().map(|turn| turn.position);
        let (id, store) = (AnswerId::new(&store::new_id(), is_private), self.stores.of(&thread).await?);
        let standing = self.preferences.of(user).await?.instructions;
        let instructions = [&*standing, project.as_ref().map_or("", |it| &it.instructions), instructions.trim()];
        let instructions = instructions.into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join("\n");
        let paths = files.iter().map(|file| file.path.clone()).collect();
        let uploaded = Uploaded { paths, is_asked_again: replaced.is_some() };
        let mut background = Background { instructions, uploaded, is_search, ..Background::default() };
        self.recall_sent(user, earlier.as_deref().unwrap_or_default(), &mut background).await?;
        if let Some((sentence, turn)) = repair.zip(replaced.as_ref()) {
            background.repair = Some(self.to_repair(turn.answer.clone(), sentence).await?);
        }
        if !is_new_thread {
            let count = store.answer_count(user, &thread).await?;
            if count == 0 {
                return Err(Refused::NotFound("thread"));
            }
            if count >= MAX_ANSWERS_IN_THREAD {
                let message = format!("A thread holds at most {MAX_ANSWERS_IN_THREAD} answers. Start a new one.");
                return Err(Refused::invalid("thread_full", message));
            }
            self.recall(user, (&thread, position.unwrap_or(i64::MAX)), &mut question, &mut background).await?;
        }
        let charge = self.quotas.admit(user, self.pipeline.providers().chat_for(&question).is_some()).await?;
        let project = project.as_ref().map(|project| &*project.id);
        let opening = Opening { id: &id, thread: &thread, is_new_thread, project, position, question: &question };
        if let refusal @ (Ok(false) | Err(_)) = store.begin(user, opening).await {
            let _ = self.quotas.settle(charge, Status::Failed, 0).await;
            return Err(refusal.err().map_or(Refused::NotFound("thread"), Refused::from));
        }

        // The turn is stored, so from here a failure ends its answer.
        let mut run = Run::new(id, thread.clone(), question.text.clone(), is_kept);
        (run.is_unseen, *run.sources.get_mut()) = (is_unseen, (is_unseen || earlier.is_some()).then(Vec::new));
        let run = Arc::new(run);
        let preparing = async {
            if let Some(first) = replaced.filter(|turn| turn.position == 0) {
                store.retitle(&thread, &first.question, &question).await?;
            }
            let asked = Asked { is_for_an_agent, with_files: !files.is_empty() };
            if asked.with_files
                && let Err(refused) = self.collections.attach_parsed(user, &thread, files).await
            {
                unread.push(format!("The files could not be attached. {refused}"));
            }
            let (shelves, notices) = self.collections.shelves(user, &thread, &mut question, asked).await?;
            let unread = unread.into_iter().map(|message| Notice::new(NoticeCode::UnreadableFile, message));
            unread.chain(notices).for_each(|notice| run.emit(Event::Notice(notice)));
            Ok::<_, Refused>(Background { shelves, ..background })
        };
        let background = preparing.await.map_err(|refused| refused.problem());
        self.running.lock().insert(run.id.clone(), run.clone());
        let admitted = Admitted { user: user.clone(), question, background, charge, permit };
        tokio::spawn(self.clone().answer(run.clone(), admitted).in_current_span());
        Ok(run)
    }

    /// A thread that has begun has its own.
    async fn project_for(
        &self,
        user: &User,
        named: Option<&str>,
        thread: Option<&ThreadId>,
    ) -> Result<Option<Collection>, Refused> {
        let named = match named {
            Some(name) => Some(self.collections.project_named(user, name).await?),
            None => None,
        };
        let Some(thread) = thread else { return Ok(named) };
        let own = self.collections.project_of(user, thread).await?;
        if named.is_some_and(|named| own.as_ref().is_none_or(|own| own.id != named.id)) {
            return Err(Refused::invalid("invalid_request", "The thread is not in that project. Move it there first."));
        }
        // It must not come back with all that was asked since, if the project is shared with its owner again.
        let store = self.stores.of(thread).await?;
        if own.is_none() && store.project_of(user, thread).await?.is_some() {
            store.move_thread(user, thread, None).await?;
        }
        Ok(own)
    }

    async fn draft_in(&self, user: &User, Upload { name, bytes }: &Upload) -> Result<String, Refused> {
        self.quotas.pace_small_job(user).await?;
        let unreadable = |error| Refused::invalid("unreadable_file", format!("{name} could not be read: {error}."));
        self.pipeline.library.read_draft(name, bytes).await.map_err(unreadable)
    }

    /// Asks for a new version of an answer, with one flagged sentence corrected or dropped.
    pub async fn repair(self: &Arc<Self>, user: &User, id: &AnswerId, sentence: usize) -> Result<Arc<Run>, Refused> {
        let question = self.threads.turn(user, id).await?.question;
        self.ask(
            user,
            Ask { question, place: Place::InsteadOf(id.to_owned()), repair: Some(sentence), ..Ask::default() },
        )
        .await
    }

    async fn to_repair(&self, answer: Answer, sentence: usize) -> Result<Repair, Refused> {
        if answer.status == Status::Running
            || answer.kind == Kind::Audit
            || !answer.sentences.get(sentence).is_some_and(|it| it.verdict.is_flag())
        {
            return Err(Refused::invalid(
                "not_flagged",
                "Only a flagged sentence of a finished answer can be corrected, and none of your own draft.",
            ));
        }
        let pages =
            try_join_all(answer.sources.iter().map(|source| self.threads.page_as_read(&answer, source))).await?;
        Ok(Repair { answer, sentence, pages })
    }
}
