//! One search, and one answer.

use url::Url;

use crate::{
    domain::{Event, NoticeCode, Page, Part, Problem, Progress, Source, Status},
    pipeline::{Asking, Findings, findings::SEARCH_TOKENS, steps::write::Composed},
    rank::Relevance,
    text,
    write::{declining, prompt::DECLINE, related},
};

/// With `is_search`, ranked passages and no answer.
pub async fn answer(
    asking: &Asking<'_>,
    named: &[Url],
    earlier: Vec<(Source, Page)>,
    is_search: bool,
) -> Result<Status, Problem> {
    let (output, _counted) = (asking.output, asking.counted_as_quick());
    output.progress(Progress::Searching);
    let leads = asking.find(named, earlier).await?;
    if leads.is_empty() {
        output.notice(NoticeCode::NoResults, "The search found nothing. Try other words, or fewer filters.");
        output.say(vec![Part::Text(DECLINE.to_owned())]);
        return Ok(Status::Insufficient);
    }
    let findings = asking.gather(leads).await?;
    let findings = if is_search { findings } else { asking.cover_each_part(findings, named).await };
    if let Some(respelt) = &findings.ranking.respelt {
        output.notice(NoticeCode::Respelt, format!("The question was read as: {}", text::shortened(respelt, 400)));
    }
    if let Some(error) = &findings.ranking.degraded {
        let message = format!("Passages were ranked by keywords (BM25) where a model was missing. {error}");
        output.notice(NoticeCode::RankingDegraded, message);
    }
    if is_search {
        output.sources(&findings.packed(SEARCH_TOKENS));
        return Ok(Status::Answered);
    }
    Ok(conclude(asking, &findings, named).await)
}

/// Answers from what was found, or says that it does not answer.
pub async fn conclude(asking: &Asking<'_>, findings: &Findings, named: &[Url]) -> Status {
    let Asking { pipeline, output, .. } = asking;
    // What the person named is relevant by their word. A model can judge a weak match, or an attached file, for itself.
    let is_pointed = asking.is_pointed(named) && !findings.ranking.passages.is_empty();
    let is_for_the_model = asking.chat.is_some() && asking.is_led_by_an_attachment(findings);
    let is_off_topic = findings.relevance() == Relevance::OffTopic && !is_pointed && !is_for_the_model;
    match if is_off_topic { Composed::Nothing } else { asking.compose(findings, is_pointed).await } {
        Composed::Answer => {
            let questions = related::on_pages(&pipeline.models, &asking.words, &findings.packed(SEARCH_TOKENS)).await;
            output.emit(Event::Related { questions });
            return Status::Answered;
        }
        Composed::Refusal => {
            let message = "The model found no answer in the sources. Try other words, or look at the closest pages.";
            output.notice(NoticeCode::NotInSources, message);
        }
        Composed::Unsure => decline(asking, declining::UNSURE, findings),
        Composed::Nothing => decline(asking, DECLINE, findings),
    }
    Status::Insufficient
}

fn decline(Asking { output, .. }: &Asking, opening: &str, findings: &Findings) {
    output.sources(&findings.closest());
    output.notice(NoticeCode::NotInSources, "Try other words, or look at the closest pages.");
    output.say(vec![Part::Text(declining::with_what_is_missing(opening, &findings.ranking.missing))]);
}
