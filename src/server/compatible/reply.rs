//! An answer as these protocols can give it: text that only grows, within the client's limits.

use std::sync::Arc;

use axum::http::StatusCode;
use futures::{Stream, StreamExt};
use serde_json::{Value, json};

use crate::{
    app::Run,
    domain::{Answer, Event, Sentence, Settled, Source, Status},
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
    /// All that was sent.
    pub text: String,
    pub is_too_long: bool,
}

#[derive(Default)]
struct Written {
    limits: Limits,
    text: String,
    tokens: usize,
    sentences: usize,
    is_too_long: bool,
    has_ended: bool,
}

impl Written {
    /// What may be sent of the sentence. Half of one would have no citation, so a limit drops it whole.
    fn add(&mut self, sentence: &Sentence) -> String {
        let mut text = sentence.markdown();
        self.tokens += tokens::estimate(&text);
        self.is_too_long |= !self.has_ended && self.limits.tokens.is_some_and(|most| self.tokens > most);
        if self.has_ended || self.is_too_long {
            self.has_ended = true;
            return String::new();
        }
        if let Some(stop) =
            self.limits.stops.iter().filter(|stop| !stop.is_empty()).filter_map(|stop| text.find(stop)).min()
        {
            text.truncate(stop);
            self.has_ended = true;
        }
        self.sentences += 1;
        self.text += &text;
        text
    }

    fn ending(self, mut answer: Answer) -> Ending {
        if self.has_ended {
            (answer.status, answer.check) = (Status::Answered, None);
            answer.sentences.truncate(self.sentences);
        }
        let is_cut_short = answer.notices.iter().any(|notice| notice.code == "cut_short");
        Ending { answer, text: self.text, is_too_long: self.is_too_long || is_cut_short }
    }
}

/// Dropping it stops the answer.
pub fn pieces(run: Arc<Run>, limits: Limits) -> impl Stream<Item = Piece> {
    let hang_up = run.stop_on_drop();
    async_stream::stream! {
        let (mut hang_up, mut settled, mut written) = (Some(hang_up), Settled::default(), Written { limits, ..Written::default() });
        let mut events = run.events(0).boxed();
        while let Some((_, event)) = events.next().await {
            let fresh = settled.apply(&event);
            match event {
                Event::Searched(search) => yield Piece::Searched(search.query),
                Event::Sources { sources } => yield Piece::Sources(sources),
                Event::Reset if !written.text.is_empty() => {
                    written.text += "\n\n";
                    yield Piece::Text("\n\n".to_owned());
                }
                _ => {}
            }
            let text: String = settled.answer.sentences[fresh].iter().map(|sentence| written.add(sentence)).collect();
            if !text.is_empty() {
                yield Piece::Text(text);
            }
            hang_up.take_if(|_| written.has_ended);
        }
        yield Piece::End(Box::new(written.ending(settled.answer)));
    }
}

/// Unlike a stream, it can leave out what turned out to be the model's thinking.
pub async fn whole(run: Arc<Run>, limits: Limits) -> Result<Ending, Refusal> {
    let _hang_up = run.stop_on_drop();
    let (answer, mut written) = (run.finished().await, Written { limits, ..Written::default() });
    if let Some(problem) = &answer.error {
        return Err(Refusal::new(StatusCode::BAD_GATEWAY, &problem.code, &problem.message));
    }
    answer.sentences.iter().for_each(|sentence| drop(written.add(sentence)));
    Ok(written.ending(answer))
}

/// In the order of their numbers.
pub fn results(site: &Site, sources: &[Source]) -> Vec<Value> {
    let result = |source: &Source| json!({"id": source.n, "title": source.title, "url": site.absolute(&source.url), "snippet": source.passage_text(), "date": source.published, "last_updated": null, "source": "web"});
    sources.iter().map(result).collect()
}

/// What these protocols have no field for.
pub fn verdicts(answer: &Answer) -> Value {
    let sentence = |each: &Sentence| json!({"text": each.text, "citations": each.citations, "verdict": each.verdict, "reason": each.reason, "quotes": each.quotes, "conflict": each.conflict});
    json!({"status": answer.status, "sentences": answer.sentences.iter().map(sentence).collect::<Value>(), "check": answer.check, "notices": answer.notices})
}
