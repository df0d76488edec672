//! Writes the answer from the findings: by the chat model if there is one and it works, else by quotation.

use crate::{
    domain::{Evidence, Length, NoticeCode, Verdict},
    models::chat::{Chat, ChatError, Reply},
    pipeline::{Asking, Findings},
    write::{Looping, ReplyReader, Written, prompt},
};

const OVERFLOW_RETRIES: usize = 3;
/// Caps on the cost of evidence, however large the window, for each length of answer.
const SHORT_TOKENS: usize = 2500;
const NORMAL_TOKENS: usize = 6000;
const DETAILED_TOKENS: usize = 12_000;

#[derive(PartialEq)]
pub enum Composed {
    Answer,
    /// The model wrote that the sources do not say.
    Refusal,
    /// Nothing was written, though some passages come close.
    Unsure,
    Nothing,
}

impl Asking<'_> {
    /// `is_relevant` says that the findings are to be used, however little they seem to match.
    pub(in crate::pipeline) async fn compose(&self, findings: &Findings, is_relevant: bool) -> Composed {
        if let Some(chat) = self.chat {
            match self.write(chat, findings).await {
                Ok(composed) => return composed,
                Err(error) => {
                    self.output.notice(
                        NoticeCode::ModelUnavailable,
                        format!("{} This answer quotes the sources instead.", chat.explain(&error)),
                    );
                }
            }
        }
        self.quote(findings, is_relevant).await
    }

    /// The most that source text and its labels may take of the prompt.
    pub(in crate::pipeline) fn evidence_budget(&self) -> usize {
        let cap = self.pipeline.evidence_tokens.unwrap_or(match (self.chat, self.brief.length) {
            (None, _) | (_, Length::Short) => SHORT_TOKENS,
            (_, Length::Normal) => NORMAL_TOKENS,
            (_, Length::Detailed) => DETAILED_TOKENS,
        });
        // The rest of the window is for the answer, and for error in the estimate.
        self.chat.map_or(cap, |chat| cap.min((chat.context() * 7 / 10).saturating_sub(self.brief.fixed_tokens())))
    }

    /// An error means that the model gave no text.
    async fn write(&self, chat: &Chat, findings: &Findings) -> Result<Composed, ChatError> {
        self.output.writing(Some(&chat.model));
        let mut budget = usize::MAX;
        for _ in 0..=OVERFLOW_RETRIES {
            // An overflow may have taught the real size of the window.
            budget = budget.min(self.evidence_budget());
            let sources = findings.packed(budget);
            self.output.sources(&sources);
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

    /// An error means that the model gave no text.
    async fn stream(&self, chat: &Chat, reply: Reply, sources: &[Evidence]) -> Result<Composed, ChatError> {
        let mut checked = self.check(written(reply, sources.len(), self.most_bytes), sources).await;
        let Some(opening) = checked.opening.take() else { return Err(checked.failure.unwrap_or(ChatError::Empty)) };
        if let Some(error) = checked.failure {
            self.output.notice(NoticeCode::CutShort, format!("This answer was cut short. {}", chat.explain(&error)));
            return Ok(Composed::Answer);
        }
        for sentence in self.judge(chat, checked.doubted, sources).await {
            checked.has_support |= sentence.verdict == Verdict::Supported;
            self.output.judged(sentence);
        }
        // One that goes on to give what the sources do say is a partial answer.
        let is_refusal = opening == prompt::DECLINE || (prompt::declines(&opening) && !checked.has_support);
        Ok(if is_refusal { Composed::Refusal } else { Composed::Answer })
    }
}

/// The reply as parts and sentences. An error comes last, after all that arrived before it.
pub(in crate::pipeline) fn written(
    mut reply: Reply,
    sources: usize,
    most_bytes: usize,
) -> impl futures::Stream<Item = Result<Written, ChatError>> {
    async_stream::try_stream! {
        let (mut reader, mut looping, mut bytes) = (ReplyReader::new(sources), Looping::default(), 0);
        let mut is_looping = false;
        let ending = loop {
            match reply.next().await {
                Ok(Some(_)) if bytes > most_bytes || is_looping => break Err(ChatError::Endless),
                Ok(Some(text)) => for written in reader.push(&text) {
                    bytes += if let Written::Part(_, part) = &written { part.markdown().len() } else { 0 };
                    is_looping |= looping.shown_by(&written);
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
