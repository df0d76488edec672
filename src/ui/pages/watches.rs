//! What has become of answers: the page of one that was checked again, and the page of watched questions.

use leptos::prelude::*;

use super::{Html, Site, ToHtml, counted, hidden, menu, moment, plain_page};
use crate::domain::{Answer, Change, Period, Rechecked, Standing, Watch};

/// Older ones are folded away.
const OPEN_CHANGES: usize = 1;

pub fn rechecked(site: &Site, answer: &Answer, sentences: &[Rechecked]) -> String {
    plain_page(site, "Checked again", || {
        let count = |state| sentences.iter().filter(|sentence| sentence.state == state).count();
        let others = [(Standing::Changed, "no longer"), (Standing::Unreachable, "could not be checked")];
        let others = others
            .into_iter()
            .filter(|(state, _)| count(*state) > 0)
            .map(|(state, words)| format!("; {} {words}", count(state)));
        let summary = match count(Standing::Holds) {
            _ if sentences.is_empty() => "This answer cites no source.".to_owned(),
            all if all == sentences.len() => "Every cited sentence still holds.".to_owned(),
            holding => format!(
                "Of {}, {holding} still hold{}{}.",
                counted(sentences.len(), "cited sentence"),
                if holding == 1 { "s" } else { "" },
                others.collect::<String>()
            ),
        };
        let (turn, is_well) = (
            format!("{}/threads/{}#{}", site.base, answer.thread, answer.id),
            count(Standing::Holds) == sentences.len(),
        );
        view! {
            <p><a href=turn dir="auto">{crate::text::shortened(answer.heading(), 200)}</a></p>
            <p class="notice" class:done=is_well role="status">{summary}" The sources were read just now, and the answer stays as it was."</p>
            {sentences.iter().filter(|it| it.state != Standing::Holds).map(then_and_now).collect::<Vec<_>>()}
            {(count(Standing::Changed) > 0).then(|| site.action(&format!("/answers/{}/retry", answer.id), "Answer it anew", ().html()))}
        }
        .html()
    })
}

fn then_and_now(sentence: &Rechecked) -> Html {
    let source = view! { <a href=sentence.link.clone() target="_blank" rel="noopener noreferrer" dir="auto">{sentence.source.clone()}</a> };
    let Some(old) = &sentence.old else {
        let reason = format!(" could not be read: {}.", sentence.reason.as_deref().unwrap_or_default());
        return view! { <div class="change"><p dir="auto">{sentence.text.clone()}</p><p class="byline">{source}{reason}</p></div> }.html();
    };
    let now = match &sentence.new {
        Some(new) => view! { <q dir="auto">{differing(new, old)}</q> }.html(),
        None => view! { <span class="hint">"It no longer says this."</span> }.html(),
    };
    view! {
        <div class="change">
            <p dir="auto">{sentence.text.clone()}" "<span class="flag contradicted">"no longer holds"</span></p>
            <dl class="then-and-now">
                <div><dt>"The source said"</dt><dd><q dir="auto">{differing(old, sentence.new.as_ref().unwrap_or(old))}</q></dd></div>
                <div><dt>"It now says"</dt><dd>{now}</dd></div>
            </dl>
            <p class="byline">{source}</p>
        </div>
    }
    .html()
}

/// With a mark on each word that `other` lacks.
fn differing(text: &str, other: &str) -> Html {
    let theirs: std::collections::HashSet<&str> = other.split_whitespace().collect();
    let words = text.split_inclusive(char::is_whitespace).map(|word| match theirs.contains(word.trim_end()) {
        true => word.to_owned().html(),
        false => view! { <mark>{word.to_owned()}</mark> }.html(),
    });
    words.collect::<Vec<_>>().html()
}

/// For a finished answer.
pub(super) fn watching(site: &Site, answer: &Answer) -> Html {
    let buttons = [(Period::Daily, "Every day"), (Period::Weekly, "Every week")]
        .map(|(period, label)| view! { <button class="quiet" name="period" value=period.name()>{label}</button> });
    let form = view! {
        <p>"ibid asks this again, and tells you only what has changed in substance."</p>
        <form class="row" method="post" action=site.posting(&format!("/answers/{}/watch", answer.id))>{site.once_field()}{buttons}</form>
    };
    menu("Watch", form.html())
}

pub fn page(site: &Site, watches: &[Watch], feed: Option<&str>) -> String {
    plain_page(site, "Watched questions", || {
        let feed = feed.map(|token| {
            let address = format!("{}/feeds/{token}", site.url);
            view! {
                <section class="part">
                    <h2>"Your private feed"</h2>
                    <p class="hint">"Anyone with its address can read the changes."</p>
                    <div class="row">
                        <label class="field">"Atom address"<input type="text" readonly value=address.clone() /></label>
                        <button class="quiet scripted" data-copy=address>"Copy"</button>
                        {site.action("/watches/feed", "Replace it", ().html())}
                    </div>
                </section>
            }
            .html()
        });
        view! {
            {watches.is_empty().then(|| view! { <p class="notice">"You watch no question. Choose Watch under an answer."</p> })}
            {watches.iter().map(|it| watch(site, it)).collect::<Vec<_>>()}
            {feed}
        }
        .html()
    })
}

fn watch(site: &Site, watch: &Watch) -> Html {
    let thread = format!("{}/threads/{}", site.base, watch.thread);
    let state = match watch.checked {
        _ if watch.running || watch.due <= jiff::Timestamp::now() => "Being checked. Reload to see the outcome.".html(),
        Some(checked) => {
            view! { "Last checked "{moment(checked)}{watch.changes.is_empty().then_some(". Nothing has changed.")} }
                .html()
        }
        None => view! { "First check "{moment(watch.due)} }.html(),
    };
    let other = if watch.period == Period::Daily {
        (Period::Weekly, "Make it weekly")
    } else {
        (Period::Daily, "Make it daily")
    };
    let mut changes: Vec<Html> = watch.changes.iter().map(|it| change(&thread, it)).collect();
    let older = changes.split_off(OPEN_CHANGES.min(changes.len()));
    view! {
        <section class="part watch">
            <h2><a href=format!("{thread}#{}", watch.answer) dir="auto">{crate::text::shortened(&watch.question, 200)}</a></h2>
            <div class="bar">
                <p>{if watch.period == Period::Daily { "Daily · " } else { "Weekly · " }}{state}</p>
                <div class="tools">
                    {site.action(&format!("/watches/{}/check", watch.id), "Check now", ().html())}
                    {site.action(&format!("/answers/{}/watch", watch.answer), other.1, hidden("period", other.0.name()))}
                    {site.action(&format!("/watches/{}/delete", watch.id), "Stop watching", ().html())}
                </div>
            </div>
            {watch.problem.as_ref().map(|problem| view! { <p class="notice">{format!("The last check could not be made. {problem}")}</p> })}
            {changes}
            {(!older.is_empty()).then(|| view! { <details class="more"><summary>{counted(older.len(), "earlier change")}</summary>{older}</details> })}
        </section>
    }
    .html()
}

fn change(thread: &str, change: &Change) -> Html {
    let news = change.news.iter().map(|sentence| view! { <div class="change"><p dir="auto">{sentence.clone()}" "<span class="flag new">"new"</span></p></div> });
    view! {
        <p class="hint">"Changed "{moment(change.found)}". "<a href=format!("{thread}#{}", change.answer)>"Read the new answer"</a></p>
        {news.collect::<Vec<_>>()}
        {change.no_longer.iter().map(then_and_now).collect::<Vec<_>>()}
    }
    .html()
}
