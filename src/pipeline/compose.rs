//! Writes the answer from the findings: by the chat model if there is one and it works, else by quotation.

use futures::{StreamExt, stream::FuturesOrdered};

use super::{Asking, Findings};
use crate::{
    domain::{Event, Evidence, Part, Progress, Status, Verdict},
    models::chat::{Chat, ChatError, Reply},
    verify::{Checker, Context},
    write::{ReplyReader, Written, prompt, quotes},
};

const OVERFLOW_RETRIES: usize = 3;

impl Asking<'_> {
    pub(super) async fn compose(&self, findings: &Findings) -> Status {
        if let Some(chat) = self.chat {
            match self.write(chat, findings).await {
                Ok(status) => return status,
                Err(error) => {
                    self.notice(
                        "model_unavailable",
                        format!("{} This answer quotes the sources instead.", chat.explain(&error)),
                    );
                }
            }
        }
        self.emit(Event::Progress(Progress::Writing { model: None }));
        let sources = self.present(findings, self.pipeline.evidence_tokens);
        let sentences = quotes::answer(&self.pipeline.models, self.subject(), &self.brief, &sources).await;
        if sentences.is_empty() {
            return self
                .decline("not_in_sources", "No passage fits the room for evidence. Raise IBID_EVIDENCE_TOKENS.");
        }
        for sentence in &sentences {
            sentence.parts.iter().for_each(|part| self.emit_part(sentence.id, part));
        }
        let checker = Checker::new(&self.pipeline.models, &sources);
        for mut sentence in sentences {
            if self.brief.language.is_english() {
                let (claim, source) = (sentence.text.clone(), sentence.citations[0]);
                // A quotation stands without the checker's model; only a conflict goes unseen.
                let _ = checker.find_conflict(&mut sentence, &claim, source).await;
            }
            self.emit(Event::Sentence(Box::new(sentence)));
        }
        Status::Answered
    }

    /// An error means that the model gave no text.
    async fn write(&self, chat: &Chat, findings: &Findings) -> Result<Status, ChatError> {
        self.emit(Event::Progress(Progress::Writing { model: Some(chat.model.clone()) }));
        let mut budget = self.pipeline.evidence_tokens;
        for _ in 0..=OVERFLOW_RETRIES {
            // The rest of the window is for the answer, and for error in the estimate.
            budget = budget.min((chat.context() * 7 / 10).saturating_sub(self.brief.fixed_tokens()));
            let sources = self.present(findings, budget);
            if sources.is_empty() {
                break;
            }
            let prompt = self.brief.prompt(&sources);
            match chat.open(&prompt).await {
                Err(ChatError::Overflow { .. }) => budget = budget.min(crate::text::tokens::estimate(&prompt.user)) / 2,
                opened => return self.stream(chat, opened?, &sources).await,
            }
        }
        Err(ChatError::Overflow { window: None })
    }

    /// Text goes out as it comes. Each finished sentence is checked meanwhile, and settles in its turn.
    async fn stream(&self, chat: &Chat, reply: Reply, sources: &[Evidence]) -> Result<Status, ChatError> {
        let checker = Checker::new(&self.pipeline.models, sources);
        let mut writing = written(reply, sources.len(), self.most_bytes).boxed().fuse();
        let (mut checks, mut context) = (FuturesOrdered::new(), Context::default());
        let (mut declines, mut failure, mut unchecked) = (None, None, None);
        let (mut is_flat_refusal, mut has_support) = (false, false);
        loop {
            tokio::select! {
                biased;
                written = writing.next(), if !writing.is_done() => match written {
                    Some(Ok(Written::Part(sentence, part))) => self.emit_part(sentence, &part),
                    Some(Ok(Written::Finished(draft))) => {
                        let is_refusal = prompt::declines(&draft.text);
                        declines.get_or_insert(is_refusal);
                        is_flat_refusal |= draft.id == 0 && draft.text == prompt::DECLINE;
                        let claim = context.claim(&draft).filter(|_| !is_refusal);
                        checks.push_back(checker.settle(draft, claim, self.brief.language));
                    }
                    Some(Ok(Written::Reset)) => {
                        (checks, context, declines) = (FuturesOrdered::new(), Context::default(), None);
                        (is_flat_refusal, has_support) = (false, false);
                        self.emit(Event::Reset);
                    }
                    Some(Err(error)) => failure = Some(error),
                    None if !checks.is_empty() => self.emit(Event::Progress(Progress::Checking)),
                    None => {}
                },
                Some((sentence, error)) = checks.next() => {
                    unchecked = unchecked.or(error);
                    has_support |= sentence.verdict == Verdict::Supported;
                    self.emit(Event::Sentence(Box::new(sentence)));
                }
                else => break,
            }
        }
        if let Some(error) = unchecked {
            self.notice("checker_unavailable", format!("Sentences were left unchecked. {error}"));
        }
        match (declines, failure) {
            (None, failure) => return Err(failure.unwrap_or(ChatError::Empty)),
            (_, Some(error)) => {
                self.notice("cut_short", format!("This answer was cut short. {}", chat.explain(&error)))
            }
            // One that goes on to give what the sources do say is a partial answer.
            (Some(true), None) if is_flat_refusal || !has_support => {
                self.notice(
                    "not_in_sources",
                    "The model found no answer in the sources. Try other words, or look at the closest passages.",
                );
                return Ok(Status::Insufficient);
            }
            (Some(_), None) => {}
        }
        Ok(Status::Answered)
    }

    fn emit_part(&self, sentence: usize, part: &Part) {
        self.emit(Event::of_part(sentence, part));
    }
}

/// The reply as parts and sentences. An error comes last, after all that arrived before it.
pub(super) fn written(
    mut reply: Reply,
    sources: usize,
    most_bytes: usize,
) -> impl futures::Stream<Item = Result<Written, ChatError>> {
    async_stream::try_stream! {
        let (mut reader, mut bytes) = (ReplyReader::new(sources), 0);
        let ending = loop {
            match reply.next().await {
                Ok(Some(_)) if bytes > most_bytes => break Err(ChatError::Endless),
                Ok(Some(text)) => for written in reader.push(&text) {
                    bytes += if let Written::Part(_, part) = &written { part.markdown().len() } else { 0 };
                    yield written;
                },
                other => break other,
            }
        };
        drop(reply);
        for written in reader.finish() {
            yield written;
        }
        ending?;
    }
}
