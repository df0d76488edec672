//! A thread's page, for its owner or for the reader of a share link.

use leptos::prelude::*;

use super::{
    Choices, Site, action,
    controls::{Purpose, question_form},
    counted, frame, history, masthead, menu, moment, outcome, render, wordmark,
};
use crate::{
    domain::{Id, Mode, Question, Status, Thread, Turn},
    export::Format,
    text,
    ui::{answer, prose::prose},
};

#[derive(Clone)]
pub struct View {
    pub site: Site,
    /// The address of the thread, or of its share link.
    pub root: String,
    /// None for a reader who may change nothing.
    pub choices: Option<Choices>,
    /// The names of the attached files, and the address of their page.
    pub attached: Option<(String, String)>,
}

pub fn page(view: &View, thread: &Thread) -> String {
    with_live_turn(view, thread, None, || ().into_any())
}

/// `live` stands in for the answer with the id `live_id`.
pub(super) fn with_live_turn(
    view: &View,
    thread: &Thread,
    live_id: Option<&str>,
    live: impl Fn() -> AnyView,
) -> String {
    frame(&view.site, &thread.title, "reading thread", || {
        let turns = thread.versions().map(|(turn, earlier)| {
            let body = if live_id == Some(&turn.answer.id) { live() } else { finished(view, turn) };
            (versions(view, earlier), article(turn, body))
        });
        let turns: Vec<_> = turns.collect();
        let (top, follow_up) = match &view.choices {
            Some(choices) => (masthead(&view.site), follow_up(view, choices, thread)),
            None => (view! { <header class="masthead">{wordmark(&view.site)}</header> }.into_any(), ().into_any()),
        };
        let nothing = thread
            .turns
            .is_empty()
            .then(|| view! { <h1 class="question">"No answer in this thread can be shown"</h1> });
        view! { {top}<main>{bar(view, thread)}{nothing}{turns}{follow_up}</main> }.into_any()
    })
}

/// What the page's script needs once the island has seen an answer to its end.
pub fn fragment(view: &View, turn: &Turn) -> String {
    render(|| finished(view, turn))
}

pub fn related(view: &View, turn: &Turn) -> String {
    render(|| outcome::related(view, turn))
}

fn article(turn: &Turn, body: AnyView) -> AnyView {
    let question = &turn.question.text;
    view! {
        <article class="turn" id=turn.answer.id.to_string()>
            <h1 class="question" class:long={question.len() > 160} dir="auto">{question.clone()}</h1>
            {body}
        </article>
    }
    .into_any()
}

fn finished(view: &View, turn: &Turn) -> AnyView {
    if turn.answer.status == Status::Running {
        return view! { <p class="notice">"This answer is still being written. Reload the page to see it."</p> }
            .into_any();
    }
    view! {
        <div class="answer">
            {answer::source_cards(&turn.answer.sources)}
            <div class="prose">{prose(&turn.answer)}</div>
            {outcome::outcome(view, turn)}
        </div>
    }
    .into_any()
}

fn versions(view: &View, earlier: &[Turn]) -> AnyView {
    let versions: Vec<_> = earlier.iter().map(|turn| article(turn, finished(view, turn))).collect();
    let summary = format!("{} of this answer", counted(earlier.len(), "earlier version"));
    (!earlier.is_empty())
        .then(|| view! { <details class="versions"><summary>{summary}</summary>{versions}</details> })
        .into_any()
}

/// It starts with the last turn's controls.
fn follow_up(view: &View, choices: &Choices, thread: &Thread) -> AnyView {
    let last = thread.turns.last().map(|turn| turn.question.clone()).unwrap_or_default();
    let form = question_form(
        &view.site,
        choices,
        Purpose::FollowUp(&thread.id),
        &Question { text: String::new(), mode: Mode::Quick, ..last },
        "",
    );
    view! { <div class="follow-up">{form}</div> }.into_any()
}

fn bar(view: &View, thread: &Thread) -> AnyView {
    let (site, is_private) = (&view.site, thread.id.is_private());
    let formats = Format::ALL.map(
        |(_, extension, name, _)| view! { <a href=format!("{}/export/{extension}", view.root) download>{name}</a> },
    );
    let export = menu(
        "Export",
        view! { {formats}<button class="link scripted" data-print>"Print, or save as PDF"</button> }.into_any(),
    );
    let kept = (view.choices.is_some() && !is_private)
        .then(|| (sharing(view, thread), history::renaming(site, &thread.id, &thread.title, &view.root)));
    let deleting =
        view.choices.is_some().then(|| history::deleting(site, &thread.id, &format!("{}/history", site.base)));
    // Until it is renamed, the title is the question below it.
    let is_own_title = thread.versions().next().is_none_or(|(turn, _)| {
        !crate::text::one_line(&turn.question.text).starts_with(thread.title.trim_end_matches('…'))
    });
    let label = match view.choices {
        _ if is_private && site.keeps_private_threads => {
            "Private. It is deleted an hour after its last question.".to_owned()
        }
        _ if is_private => "Private. Nothing is stored.".to_owned(),
        None => {
            format!("Shared, read-only{}", if is_own_title { format!(": {}", thread.title) } else { String::new() })
        }
        _ if is_own_title => thread.title.clone(),
        _ => String::new(),
    };
    view! { <div class="bar"><p dir="auto">{label}" "{view.attached.clone().map(|(names, link)| view! { "Attached: "<a href=link>{names}</a> })}</p><div class="tools">{export}{kept}{deleting}</div></div> }
        .into_any()
}

fn sharing(view: &View, thread: &Thread) -> AnyView {
    let button = |path: &str, label| action(format!("{}/{path}{}", view.root, view.site.proof), label, ().into_any());
    let withheld = thread
        .best_versions()
        .filter(|turn| !turn.is_public())
        .map(|turn| format!("“{}”", text::shortened(&turn.question.text, 50)));
    let withheld = Some(withheld.collect::<Vec<_>>().join(", ")).filter(|questions| !questions.is_empty());
    let withheld =
        withheld.map(|questions| view! { <p>"Answers that draw on your documents are left out: "{questions}</p> });
    let Some(share) = &thread.share else {
        let offer = "Anyone with the link can read this thread as it is now, with its evidence.";
        return menu("Share", view! { <p>{offer}</p>{withheld}{button("share", "Make a link")} }.into_any());
    };
    let link = format!("{}/shared/{}", view.site.url, share.token);
    let update =
        thread.turns.iter().any(|turn| turn.asked > share.until).then(|| button("share", "Add the later answers"));
    let content = view! {
        <label class="field" id="share">"Read-only link"<input type="text" readonly value=link.clone() data-path=(!view.site.is_url_configured).then(|| format!("{}/shared/{}", view.site.base, share.token)) /></label>
        <p>"It shows what was asked up to "{moment(share.until)}"."</p>
        {withheld}
        <div class="row"><button class="quiet scripted" data-copy=link>"Copy link"</button>{update}{button("unshare", "Revoke")}</div>
    };
    menu("Shared", content.into_any())
}
