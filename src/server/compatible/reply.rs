//! An answer as these protocols can give it: text that only grows, within the client's limits.

use std::sync::Arc;

use axum::http::StatusCode;
use futures::{Stream, StreamExt};
use serde_json::{Value, json};

use crate::{
    app::Run,
    domain::{Answer, Event, NoticeCode, Sentence, Settled, Source, Status},
    server::error::Refusal,
    text::tokens,
    ui::pages::Site,
};

#[derive(Default)]
pub struct Limits {
    pub tokens: Option<usize>,
    pub stops: Vec<String>,
}

pub enum Piece {
    Searched(String),
    Sources(Vec<Source>),
    Text(String),
    End(Box<Ending>),
}

pub struct Ending {
    pub answer: Answer,
    /// Without what turned out to be the model's thinking, which a stream may have sent.
    pub text: String,
    pub is_too_long: bool,
}

#[derive(Default)]
struct Delivery {
    limits: Limits,
    /// What was sent of each sentence, with its tokens and those before it.
    sent: Vec<(String, usize)>,
    is_too_long: bool,
    has_ended: bool,
}

impl Delivery {
    /// What may be sent of the sentence. Half of one would have no citation, so a limit drops it whole.
    fn add(&mut self, sentence: &Sentence) -> String {
        let mut text = sentence.markdown();
        // After a model's thinking, a report's earlier sections are given again.
        if self.has_ended || self.sent.get(sentence.id).is_some_and(|(sent, _)| *sent == text) {
            return String::new();
        }
        let gap = if sentence.id < self.sent.len() { "\n\n" } else { "" };
        self.sent.truncate(sentence.id);
        let tokens = self.sent.last().map_or(0, |(_, tokens)| *tokens) + tokens::estimate(&text);
        if self.limits.tokens.is_some_and(|most| tokens > most) {
            (self.is_too_long, self.has_ended) = (true, true);
            return String::new();
        }
        let stops = self.limits.stops.iter().filter(|stop| !stop.is_empty());
        if let Some(stop) = stops.filter_map(|stop| text.find(stop)).min() {
            text.truncate(stop);
            self.has_ended = true;
        }
        self.sent.push((text.clone(), tokens));
        format!("{gap}{text}")
    }

    fn ending(self, mut answer: Answer) -> Ending {
        if self.has_ended {
            (answer.status, answer.check) = (Status::Answered, None);
            answer.sentences.truncate(self.sent.len());
        }
        let is_cut_short = answer.notices.iter().any(|notice| notice.code == NoticeCode::CutShort);
        let text = self.sent.into_iter().take(answer.sentences.len()).map(|(text, _)| text).collect();
        Ending { answer, text, is_too_long: self.is_too_long || is_cut_short }
    }
}

/// Dropping it stops the answer, and so does reaching a limit.
pub fn pieces(run: Arc<Run>, limits: Limits) -> impl Stream<Item = Piece> {
    let (mut hang_up, mut settled) = (Some(run.stop_on_drop()), Settled::default());
    let mut delivery = Delivery { limits, ..Delivery::default() };
    async_stream::stream! {
        let mut events = run.events(0).boxed();
        while let Some((_, event)) = events.next().await {
            let fresh = settled.apply(&event);
            match event {
                Event::Searched(search) => yield Piece::Searched(search.query),
                Event::Sources { sources } => yield Piece::Sources(sources),
                _ => {}
            }
            let text: String = settled.answer.sentences[fresh].iter().map(|sentence| delivery.add(sentence)).collect();
            if !text.is_empty() {
                yield Piece::Text(text);
            }
            hang_up.take_if(|_| delivery.has_ended);
        }
        yield Piece::End(Box::new(delivery.ending(settled.answer)));
    }
}

pub async fn whole(run: Arc<Run>, limits: Limits) -> Result<Ending, Refusal> {
    let last = pieces(run, limits).fold(None, |_, piece| std::future::ready(Some(piece))).await;
    let Some(Piece::End(ending)) = last else { unreachable!("the last piece is the end") };
    match &ending.answer.error {
        Some(problem) => Err(Refusal::new(StatusCode::BAD_GATEWAY, &problem.code, &problem.message)),
        None => Ok(*ending),
    }
}

/// In the order of their numbers.
pub fn results(site: &Site, sources: &[Source]) -> Vec<Value> {
    sources.iter().map(|source| result(site, source)).collect()
}

pub fn result(site: &Site, source: &Source) -> Value {
    json!({
        "id": source.n,
        "title": source.title,
        "url": site.absolute(&source.url),
        "snippet": source.passage_text(),
        "date": source.published,
        "last_updated": null,
        "source": "web",
    })
}

/// What these protocols have no field for.
pub fn verdicts(answer: &Answer) -> Value {
    let sentence = |each: &Sentence| {
        json!({
            "text": each.text,
            "citations": each.citations,
            "verdict": each.verdict,
            "reason": each.reason,
            "quotes": each.quotes,
            "conflict": each.conflict,
        })
    };
    let sentences: Value = answer.sentences.iter().map(sentence).collect();
    json!({"status": answer.status, "kind": answer.kind, "sentences": sentences, "check": answer.check, "notices": answer.notices})
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Part;

    #[test]
    fn sections_given_again_after_thinking_are_sent_once() {
        let sentence = |id, text: &str| Sentence { id, parts: vec![Part::Text(text.into())], ..Sentence::default() };
        let given = [sentence(0, "First."), sentence(1, " Hmm."), sentence(0, "First."), sentence(1, " Second.")];
        let mut delivery = Delivery { limits: Limits { tokens: Some(4), ..Limits::default() }, ..Delivery::default() };
        assert_eq!(given.iter().map(|each| delivery.add(each)).collect::<String>(), "First. Hmm.\n\n Second.");
        let ending = delivery.ending(Answer { sentences: given[2..].to_vec(), ..Answer::default() });
        assert_eq!((ending.text.as_str(), ending.is_too_long), ("First. Second.", false));
    }
}
