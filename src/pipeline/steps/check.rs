//! Checks a text as it comes. Its words go out at once, and each sentence settles in its turn.

use futures::{Stream, StreamExt, stream::FuturesOrdered};

use crate::{
    domain::{Evidence, Kind, NoticeCode, Part, Progress, Sentence, Verdict},
    pipeline::Asking,
    text::language::Language,
    verify::{Checker, Context},
    write::{Written, prompt},
};

pub struct CheckedText<E> {
    /// Its first sentence, if it had any.
    pub opening: Option<String>,
    pub has_support: bool,
    /// The sentences for a chat model to judge.
    pub doubted: Vec<Sentence>,
    /// What ended the text early.
    pub failure: Option<E>,
}

impl Asking<'_> {
    pub(in crate::pipeline) async fn check<E>(
        &self,
        text: impl Stream<Item = Result<Written, E>> + Send,
        sources: &[Evidence],
    ) -> CheckedText<E> {
        let (checker, mut text) = (Checker::new(&self.pipeline.models, sources), text.boxed().fuse());
        let empty = || CheckedText { opening: None, has_support: false, doubted: Vec::new(), failure: None };
        let (mut checks, mut context, mut outcome, mut hindrance) =
            (FuturesOrdered::new(), Context::default(), empty(), None);
        let mut said = String::new();
        loop {
            tokio::select! {
                biased;
                written = text.next(), if !text.is_done() => match written {
                    Some(Ok(Written::Part(sentence, part))) => self.output.part(sentence, &part),
                    Some(Ok(Written::Finished(draft))) => {
                        outcome.opening.get_or_insert_with(|| draft.text.clone());
                        let is_own = self.may_use_own_words && Part::citations(&draft.parts).iter().all(|n| self.pictured.contains(n));
                        let claims = if prompt::declines(&draft.text) { Vec::new() } else { context.claims(&draft) };
                        said.extend([&draft.text, " "].into_iter().filter(|_| draft.is_prose));
                        // A request may ask for another language than its own.
                        let language = if self.brief.kind == Kind::Question { self.brief.language } else { Language::of(&said) };
                        checks.push_back(checker.settle(draft, if is_own { Vec::new() } else { claims }, language));
                    }
                    Some(Ok(Written::Reset)) => {
                        (checks, context, outcome) = (FuturesOrdered::new(), Context::default(), empty());
                        said.clear();
                        self.output.reset();
                    }
                    Some(Err(error)) => outcome.failure = Some(error),
                    None if !checks.is_empty() => self.output.progress(Progress::Checking),
                    None => {}
                },
                Some(checked) = checks.next() => {
                    outcome.doubted.extend(self.wants_judged(&checked).then(|| checked.sentence.clone()));
                    outcome.has_support |= checked.sentence.verdict == Verdict::Supported;
                    hindrance = hindrance.or(checked.error);
                    self.output.settled(checked.sentence);
                }
                else => break,
            }
        }
        if let Some(error) = hindrance {
            self.output.notice(NoticeCode::CheckerUnavailable, format!("Sentences were left unchecked. {error}"));
        }
        outcome
    }
}
