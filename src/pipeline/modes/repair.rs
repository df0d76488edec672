//! Makes a new version of an answer, with one flagged sentence corrected from its source or dropped.

use std::time::Duration;

use crate::{
    domain::{
        Answer, Draft, Event, Evidence, Excerpt, Notice, NoticeCode, Page, Problem, Sentence, Status, privacy::Reach,
    },
    models::chat::Chat,
    pipeline::{Output, Pipeline, Shelf, thread},
    text::{self, language::Language},
    verify::{Checker, Context},
    write::correction,
};

const PATIENCE: Duration = Duration::from_secs(120);
const MOST_QUOTES: usize = 3;
const SENTENCE_CHARS: usize = 200;

pub struct Repair {
    pub answer: Answer,
    /// The id of a flagged sentence.
    pub sentence: usize,
    /// The answer's sources, as they were read.
    pub pages: Vec<Page>,
}

pub async fn answer(
    pipeline: &Pipeline,
    repair: Repair,
    chat: Option<&Chat>,
    shelves: &[Shelf],
    output: &Output<'_>,
) -> Result<Status, Problem> {
    let Repair { mut answer, sentence: id, pages } = repair;
    let mut sources = thread::as_evidence(&answer, pages, shelves).await?;
    give_the_closest_passages(&mut sources, &answer.sentences[id]);

    output.emit(Event::Understood { kind: answer.kind, recalled: answer.recalled.clone() });
    output.writing(answer.model.as_deref());
    sources.iter().for_each(|evidence| output.listener.keep(evidence.document.clone()));
    output.emit(Event::Sources { sources: answer.sources.clone() });
    let recalled = answer.recalled.iter().flatten().map(|id| Shelf::reach_of(shelves, id).unwrap_or(Reach::OwnNetwork));
    let reach = recalled.fold(Reach::of(&sources), Reach::min);
    let corrected = match chat.filter(|chat| chat.needs() <= reach) {
        Some(chat) => corrected(pipeline, chat, &answer, id, &sources).await?,
        None => None,
    };
    let (old, done) = (text::shortened(&answer.sentences[id].text, SENTENCE_CHARS), corrected.is_some());
    match corrected {
        Some(sentence) => answer.sentences[id] = sentence,
        None => correction::drop_sentence(&mut answer.sentences, id),
    }
    let is_empty = answer.sentences.is_empty();
    answer.rewritten.into_iter().for_each(|question| output.emit(Event::Rewritten { question }));
    answer.searches.into_iter().for_each(|search| output.emit(Event::Searched(search)));
    answer.skipped.into_iter().for_each(|skip| output.emit(Event::Skipped(skip)));
    output.emit(Event::Plan { steps: answer.plan });
    output.emit(Event::Read { pages: answer.read });
    answer.sentences.into_iter().for_each(|sentence| output.whole(sentence));
    answer.notices.retain(|notice| notice.code != NoticeCode::Repaired);
    let outcome = if done { "corrected from its source" } else { "dropped" };
    answer.notices.push(Notice::new(NoticeCode::Repaired, format!("This sentence was {outcome}: “{old}”")));
    answer.notices.into_iter().for_each(|notice| output.add_notice(notice));
    output.emit(Event::Related { questions: answer.related });
    Ok(if is_empty { Status::Insufficient } else { Status::Answered })
}

/// None if the model has no correction, or has one that is flagged in its turn.
async fn corrected(
    pipeline: &Pipeline,
    chat: &Chat,
    answer: &Answer,
    id: usize,
    sources: &[Evidence],
) -> Result<Option<Sentence>, Problem> {
    let (old, is_row) = (&answer.sentences[id], |row: &&Sentence| row.markdown().trim_start().starts_with('|'));
    let header = answer.sentences[..=id].iter().rev().take_while(is_row).last().map(|header| header.text.as_str());
    let prompt = correction::prompt(&answer.question, header, old, sources);
    let reply = thread::whole_reply(chat, &prompt, sources.len(), PATIENCE).await.map_err(|error| {
        Problem::new("model_unavailable", format!("{} The earlier version is unchanged.", chat.explain(&error)))
    })?;
    let Some(draft) = correction::in_reply(reply, old, header) else { return Ok(None) };
    let mut context = Context::default();
    for before in &answer.sentences[id.saturating_sub(1)..id] {
        context.claims(&Draft { text: before.text.clone(), is_prose: true, ..Draft::default() });
    }
    let (claims, checker) = (context.claims(&draft), Checker::new(&pipeline.models, sources));
    let sentence = checker.settle(draft, claims, Language::of(&answer.question)).await.sentence;
    Ok(Some(sentence).filter(|sentence| !sentence.verdict.is_flag() && sentence.text != old.text))
}

fn give_the_closest_passages(sources: &mut [Evidence], sentence: &Sentence) {
    let doubted = sentence.cells.iter().filter(|cell| cell.verdict.is_flag()).flat_map(|cell| &cell.quote);
    for quote in sentence.quotes.iter().take(MOST_QUOTES).chain(doubted.take(MOST_QUOTES)) {
        let Some(Evidence { document, excerpts, .. }) = sources.get_mut(quote.source - 1) else { continue };
        for passage in document.passages_over(quote.span, 1) {
            let excerpt = Excerpt { units: passage.units.clone(), heading: passage.heading, score: 1.0 };
            excerpts.extend((!excerpts.contains(&excerpt)).then_some(excerpt));
        }
    }
}
