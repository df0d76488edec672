//! Writes the answer from the findings: by the chat model if there is one and it works, else by quotation.

use super::{Asking, Findings};
use crate::{
    domain::{Event, Evidence, Part, Progress, Status},
    models::chat::{Chat, ChatError, Reply},
    verify,
    write::{ReplyReader, Written, prompt, quotes},
};

const OVERFLOW_RETRIES: usize = 3;

impl Asking<'_> {
    pub(super) async fn compose(&self, findings: &Findings) -> Status {
        if let Some(chat) = &self.pipeline.chat {
            match self.write(chat, findings).await {
                Ok(status) => return status,
                Err(error) => {
                    tracing::warn!("{}", chat.explain(&error));
                    self.notice(
                        "model_unavailable",
                        format!("{} This answer quotes the sources instead.", chat.explain(&error)),
                    );
                }
            }
        }
        (self.emit)(Event::Progress(Progress::Writing { model: None }));
        let sources = self.present(findings, self.pipeline.evidence_tokens);
        let sentences = quotes::answer(&self.pipeline.models, &self.words, self.language, &sources).await;
        if sentences.is_empty() {
            return self
                .decline("not_in_sources", "No passage fits the room for evidence. Raise IBID_EVIDENCE_TOKENS.");
        }
        for sentence in sentences {
            sentence.parts.iter().for_each(|part| self.emit_part(sentence.id, part));
            (self.emit)(Event::Sentence(Box::new(sentence)));
        }
        Status::Answered
    }

    /// An error means that the model gave no text.
    async fn write(&self, chat: &Chat, findings: &Findings) -> Result<Status, ChatError> {
        (self.emit)(Event::Progress(Progress::Writing { model: Some(chat.model.clone()) }));
        let mut budget = self.pipeline.evidence_tokens;
        for _ in 0..=OVERFLOW_RETRIES {
            // The rest of the window is for the answer, and for error in the estimate.
            budget = budget.min((chat.context() * 7 / 10).saturating_sub(prompt::fixed_tokens(&self.question.text)));
            let sources = self.present(findings, budget);
            if sources.is_empty() {
                break;
            }
            let prompt = prompt::prompt(&self.question.text, self.language, &sources);
            match chat.open(&prompt).await {
                Err(ChatError::Overflow { .. }) => budget = budget.min(crate::text::tokens::estimate(&prompt.user)) / 2,
                opened => return self.stream(chat, opened?, &sources).await,
            }
        }
        Err(ChatError::Overflow { window: None })
    }

    async fn stream(&self, chat: &Chat, mut reply: Reply, sources: &[Evidence]) -> Result<Status, ChatError> {
        let mut reader = ReplyReader::new(sources.len());
        let mut tally = Tally::default();
        let ending = loop {
            match reply.next().await {
                Ok(Some(text)) => {
                    reader.push(&text).into_iter().for_each(|written| self.pass_on(written, sources, &mut tally))
                }
                other => break other,
            }
        };
        drop(reply);
        reader.finish().into_iter().for_each(|written| self.pass_on(written, sources, &mut tally));
        match ending {
            _ if tally.sentences == 0 => return Err(ending.err().unwrap_or(ChatError::Empty)),
            Err(error) => self.notice("cut_short", format!("This answer was cut short. {}", chat.explain(&error))),
            Ok(_) if tally.opens_by_declining && !tally.has_citation => {
                self.notice(
                    "not_in_sources",
                    "The model found no answer in the sources. Try other words, or look at the closest passages.",
                );
                return Ok(Status::Insufficient);
            }
            Ok(_) => {}
        }
        Ok(Status::Answered)
    }

    fn pass_on(&self, written: Written, sources: &[Evidence], tally: &mut Tally) {
        match written {
            Written::Part(sentence, part) => self.emit_part(sentence, &part),
            Written::Reset => {
                *tally = Tally::default();
                (self.emit)(Event::Reset);
            }
            Written::Finished(draft) => {
                let declines = prompt::declines(&draft.text);
                tally.opens_by_declining |= declines && draft.id == 0;
                tally.has_citation |= !declines && !Part::citations(&draft.parts).is_empty();
                tally.sentences += 1;
                (self.emit)(Event::Sentence(Box::new(verify::settle(draft, sources))));
            }
        }
    }

    fn emit_part(&self, sentence: usize, part: &Part) {
        let cite = if let Part::Cite(n) = part { Some(*n) } else { None };
        (self.emit)(Event::Text { sentence, text: part.markdown(), cite });
    }
}

#[derive(Default)]
struct Tally {
    sentences: usize,
    opens_by_declining: bool,
    has_citation: bool,
}
