//! What follows an answer's text once it has ended: the verdict, what to do next, and the evidence.

use leptos::prelude::*;

use super::{
    Html, ToHtml, View,
    composer::{Purpose, composer},
    contents, error_notice, evidence, hidden, pictures, trail, watches,
};
use crate::{
    domain::{Answer, Kind, NoticeCode, Source, Status, Turn, Verdict},
    export::markdown,
    ui::{answer::byline_between, verdict},
};

pub fn outcome(view: &View, turn: &Turn) -> Html {
    let (answer, headings) = (&turn.answer, contents::headings(&turn.answer));
    let notices = answer.notices.iter().map(|notice| view! { <p class="notice" class:plain={notice.code == NoticeCode::OwnWords}>{notice.message.clone()}</p> });
    view! {
        <div class="outcome">
            {summary(answer, &view.site.base)}
            {error_notice(answer.error.as_ref().map(|error| error.message.clone()))}
            {notices.collect::<Vec<_>>()}
            {(answer.status == Status::Insufficient).then(|| closest_passages(&answer.sources))}
            {pictures::strip(view, answer)}
            {actions(view, turn)}
            {trail::trail(view, turn)}
            {view.choices.is_some().then(|| (related(view, turn), repair(view, answer)))}
            {evidence::evidence(view, answer, contents::beside(&headings))}
            {contents::floating(&headings)}
        </div>
    }
    .html()
}

fn summary(answer: &Answer, base: &str) -> Html {
    let Some(check) = &answer.check else { return ().html() };
    let disputes = answer.sentences.iter().filter_map(|sentence| verdict::dispute(answer, sentence));
    let disputes: Vec<_> = disputes.map(|dispute| view! { <div class="dispute">{dispute}</div> }).collect();
    let (is_flagged, is_clean) = (check.supported < check.checked, check.supported == check.checked + check.unchecked);
    // A quotation always matches its source, and readers would take a line that says so for "this is right".
    let line = answer.is_written().then(|| {
        let marks = (!is_clean && answer.kind != Kind::Audit)
            .then(|| view! { <label class="tick marks"><input type="checkbox" autocomplete="off" />"Show all marks"</label> });
        view! {
            <p class="check" class:clean=is_clean class:flagged=is_flagged>
                <b>{check.summary.clone()}</b>" This check is automatic, and "<a href=format!("{base}/checker")>"it can err"</a>". "{marks}
            </p>
        }
    });
    view! { {disputes}{line}{contradictions(answer)} }.html()
}

/// They are what an audit is read for, so they are not left behind their marks.
fn contradictions(answer: &Answer) -> Html {
    let contradicted =
        answer.sentences.iter().filter(|it| answer.kind == Kind::Audit && it.verdict == Verdict::Contradicted);
    let boxes = contradicted.filter_map(|sentence| {
        let against = verdict::quotation(answer, "From ", sentence.quotes.first()?);
        Some(view! { <div class="dispute"><b>"Your text"</b><q dir="auto">{sentence.text.clone()}</q><b>"A source appears to say otherwise"</b>{against}</div> })
    });
    boxes.collect::<Vec<_>>().html()
}

/// Its buttons are in the flags' cards.
fn repair(view: &View, answer: &Answer) -> Html {
    let action = view.site.posting(&format!("/answers/{}/repair", answer.id));
    let is_flagged = answer.kind != Kind::Audit && answer.sentences.iter().any(|sentence| sentence.verdict.is_flag());
    is_flagged
        .then(|| view! { <form class="repairing" id=verdict::repair_form(answer) method="post" action=action>{view.site.once_field()}</form> })
        .html()
}

fn closest_passages(sources: &[Source]) -> Html {
    let passages = sources.iter().take(3).filter_map(|source| {
        let passage = source.passages.first()?;
        Some(view! {
            <blockquote>
                <a href=passage.link.clone() target="_blank" rel="noopener noreferrer" dir="auto">{byline_between(Some(&source.title), source, None)}</a>
                <p dir="auto">{passage.text.clone()}</p>
            </blockquote>
        })
    });
    (!sources.is_empty())
        .then(|| view! { <section class="closest"><h2>"Closest pages"</h2>{passages.collect::<Vec<_>>()}</section> })
        .html()
}

fn actions(view: &View, turn: &Turn) -> Html {
    let answer = &turn.answer;
    let credit = match (answer.status, &answer.model) {
        (Status::Cancelled, _) => "Stopped.".to_owned(),
        (Status::Answered, None) if answer.kind == Kind::Calculation => "Worked out with no model.".to_owned(),
        (Status::Answered, _) if answer.kind == Kind::Audit => {
            "Your own text, with the sources that were found.".to_owned()
        }
        (Status::Answered, None) if answer.kind == Kind::Remark => String::new(),
        (Status::Answered, Some(model)) if answer.sentences.iter().all(|it| it.citations.is_empty()) => {
            format!("Written by {model}.")
        }
        (Status::Answered, Some(model)) => format!("Written by {model} from these sources."),
        (Status::Answered, None) => "Quoted word for word from the sources.".to_owned(),
        _ => String::new(),
    };
    let evidence = (!answer.sources.is_empty())
        .then(|| view! { <button class="quiet opens-sheet" data-key="e" popovertarget=evidence::id(answer)>"Evidence"</button> });
    let copy = (!answer.text.is_empty()).then(|| {
        view! { <button class="quiet scripted" data-copy=markdown::answer(&answer.clone().rebased(&view.site.url)) data-key="c" title="As Markdown, with footnotes">"Copy"</button> }
    });
    let again = view.choices.as_ref().map(|choices| {
        let is_cited = answer.sentences.iter().any(|sentence| !sentence.citations.is_empty());
        let editing = Purpose::Edit(&answer.id);
        let form = composer(&view.site, choices, editing, &turn.question);
        view! {
            {is_cited.then(|| view.site.action(&format!("/answers/{}/recheck", answer.id), "Check again", ().html()))}
            {turn.can_be_watched().then(|| watches::watching(&view.site, answer))}
            {view.site.action(&format!("/answers/{}/retry", answer.id), "Retry", ().html())}
            <details class="menu edit" open=editing.refill(&view.site).is_some()><summary>"Edit"</summary><div>{form}</div></details>
        }
        .html()
    });
    view! { <div class="actions"><span>{credit}</span><div class="tools">{evidence}{copy}{again}</div></div> }.html()
}

/// The page's script fetches the model's own suggestions from `data-pending`.
pub fn related(view: &View, turn: &Turn) -> Html {
    let (site, answer) = (&view.site, &turn.answer);
    let pending = turn.awaits_suggestions().then(|| site.posting(&format!("/answers/{}/related", answer.id)));
    let questions: Vec<_> = answer
        .related
        .iter()
        .map(|question| view! { <button name="q" value=question.clone() dir="auto">{question.clone()}</button> })
        .collect();
    view! {
        <form class="related" method="post" action=site.posting("/answers") data-pending=pending>
            {site.once_field()}
            {hidden("after", &answer.id)}
            {(!questions.is_empty()).then(|| view! { <h2>"Related"</h2>{questions} })}
        </form>
    }
    .html()
}
