//! Writes the answer from the findings: by the chat model if there is one and it works, else by quotation.

use futures::{StreamExt, stream::FuturesOrdered};

use super::{Asking, Findings};
use crate::{
    domain::{Event, Evidence, Length, Part, Progress, Status, Verdict},
    models::chat::{Chat, ChatError, Reply},
    verify::{Checker, Context},
    write::{ReplyReader, Written, prompt},
};

const OVERFLOW_RETRIES: usize = 3;
/// Caps on the cost of evidence, however large the window, for each length of answer.
const SHORT_TOKENS: usize = 2500;
const NORMAL_TOKENS: usize = 6000;
const DETAILED_TOKENS: usize = 12_000;

impl Asking<'_> {
    /// `is_relevant` says that the findings are to be used, however little they seem to match.
    pub(super) async fn compose(&self, findings: &Findings, is_relevant: bool) -> Status {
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
        self.quote(findings, is_relevant).await
    }

    /// The most that source text and its labels may take of the prompt.
    pub(super) fn evidence_budget(&self) -> usize {
        let cap = self.pipeline.evidence_tokens.unwrap_or(match (self.chat, self.brief.length) {
            (None, _) | (_, Length::Short) => SHORT_TOKENS,
            (_, Length::Normal) => NORMAL_TOKENS,
            (_, Length::Detailed) => DETAILED_TOKENS,
        });
        // The rest of the window is for the answer, and for error in the estimate.
        self.chat.map_or(cap, |chat| cap.min((chat.context() * 7 / 10).saturating_sub(self.brief.fixed_tokens())))
    }

    /// An error means that the model gave no text.
    async fn write(&self, chat: &Chat, findings: &Findings) -> Result<Status, ChatError> {
        self.emit(Event::Progress(Progress::Writing { model: Some(chat.model.clone()) }));
        let mut budget = usize::MAX;
        for _ in 0..=OVERFLOW_RETRIES {
            // An overflow may have taught the real size of the window.
            budget = budget.min(self.evidence_budget());
            let sources = findings.packed(budget);
            self.present(&sources);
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
        let (mut is_flat_refusal, mut has_support, mut doubted) = (false, false, Vec::new());
        loop {
            tokio::select! {
                biased;
                written = writing.next(), if !writing.is_done() => match written {
                    Some(Ok(Written::Part(sentence, part))) => self.emit_part(sentence, &part),
                    Some(Ok(Written::Finished(draft))) => {
                        let is_refusal = prompt::declines(&draft.text);
                        declines.get_or_insert(is_refusal);
                        is_flat_refusal |= draft.id == 0 && draft.text == prompt::DECLINE;
                        let claims = if is_refusal { Vec::new() } else { context.claims(&draft) };
                        checks.push_back(checker.settle(draft, claims, self.brief.language));
                    }
                    Some(Ok(Written::Reset)) => {
                        (checks, context, declines) = (FuturesOrdered::new(), Context::default(), None);
                        (is_flat_refusal, has_support, doubted) = (false, false, Vec::new());
                        self.emit(Event::Reset);
                    }
                    Some(Err(error)) => failure = Some(error),
                    None if !checks.is_empty() => self.emit(Event::Progress(Progress::Checking)),
                    None => {}
                },
                Some(checked) = checks.next() => {
                    doubted.extend(self.wants_judged(&checked).then(|| checked.sentence.clone()));
                    unchecked = unchecked.or(checked.error);
                    has_support |= checked.sentence.verdict == Verdict::Supported;
                    self.emit(Event::Sentence(Box::new(checked.sentence)));
                }
                else => break,
            }
        }
        if let Some(error) = unchecked {
            self.notice("checker_unavailable", format!("Sentences were left unchecked. {error}"));
        }
        if failure.is_none() {
            for sentence in self.judge(chat, doubted, sources).await {
                has_support |= sentence.verdict == Verdict::Supported;
                self.emit(Event::Verdict(Box::new(sentence)));
            }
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
                    "The model found no answer in the sources. Try other words, or look at the closest pages.",
                );
                return Ok(Status::Insufficient);
            }
            (Some(_), None) => {}
        }
        Ok(Status::Answered)
    }

    pub(super) fn emit_part(&self, sentence: usize, part: &Part) {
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
