//! A thread's page, for its owner or for the reader of a share link.

use leptos::prelude::*;

use super::{
    Choices, Html, Site, ToHtml, View,
    composer::{Purpose, composer},
    counted, frame, history,
    icons::{self, icon},
    masthead, menu, moment, outcome, render, sidebar,
};
use crate::{
    app::{self, Readers},
    domain::{Answer, Id, Mode, Question, Status, Thread, Turn},
    export::Format,
    text,
    ui::{answer, live::LiveAnswer, prose::prose},
};

/// Each follow-up loads the page again, which takes a browser about 15 ms for each whole turn.
const WHOLE_TURNS: usize = 30;

pub fn page(view: &View, thread: &Thread) -> String {
    with_live_turn(view, thread, None, || ().html())
}

/// `live` stands in for the answer with the id `live_id`.
pub(super) fn with_live_turn(view: &View, thread: &Thread, live_id: Option<&str>, live: impl Fn() -> Html) -> String {
    frame(&view.site, &thread.title, "reading thread", || {
        let (early, latest) = (early_turns(view, thread), thread.turns.iter().map(|turn| turn.asked).max());
        let turns = thread.versions().enumerate().map(|(place, (turn, earlier))| {
            if place < early && turn.answer.status != Status::Running && Some(turn.asked) != latest {
                return (().html(), folded(view, turn));
            }
            let body = if live_id == Some(&turn.answer.id) { live() } else { finished(view, turn) };
            (versions(view, earlier), article(turn, body))
        });
        let turns: Vec<_> = turns.collect();
        let (top, follow_up) = match &view.choices {
            Some(choices) => (sidebar(&view.site), follow_up(view, choices, thread)),
            None if view.project.is_some() => (sidebar(&view.site), ().html()),
            None => (masthead(&view.site), ().html()),
        };
        let nothing = thread
            .turns
            .is_empty()
            .then(|| view! { <h1 class="question">"No answer in this thread can be shown"</h1> });
        let has_gaps = thread.turns.last().is_none_or(|last| last.position >= thread.turns.len() as i64);
        let gaps = (has_gaps && view.choices.is_none() && view.project.is_some()).then(|| {
            view! { <p class="hint">"Answers are left out while they are being written, or if they draw on files that are not in this project."</p> }.html()
        });
        let unfolding = (early > 0).then(|| {
            view! { <p class="hint unfold">"This thread is long, so its early answers are folded. "<a href=format!("{}?all", view.root)>"Show them all"</a></p> }.html()
        });
        view! { {top}<main>{bar(view, thread)}{nothing}{gaps}{unfolding}{turns}{follow_up}</main> }.html()
    })
}

fn early_turns(view: &View, thread: &Thread) -> usize {
    if view.may_fold { thread.versions().count().saturating_sub(WHOLE_TURNS) } else { 0 }
}

fn folded(view: &View, turn: &Turn) -> Html {
    let id = turn.answer.id.to_string();
    view! { <a class="folded" href=format!("{}?all#{id}", view.root) id=id dir="auto">{app::title_for(&turn.question)}</a> }.html()
}

/// What the page's script needs once the island has seen an answer to its end.
pub fn fragment(view: &View, turn: &Turn) -> String {
    render(|| finished(view, turn))
}

pub fn related(view: &View, turn: &Turn) -> String {
    render(|| outcome::related(view, turn))
}

fn article(turn: &Turn, body: Html) -> Html {
    let question =
        &if turn.question.mode == Mode::Audit { app::title_for(&turn.question) } else { turn.question.text.clone() };
    let is_brief = turn.answer.status != Status::Running && turn.answer.sources.is_empty();
    view! {
        <article class="turn" class:brief=is_brief class:audited={turn.question.mode == Mode::Audit} id=turn.answer.id.to_string()>
            <h1 class="question" class:long={question.len() > 160 || question.contains('\n')} dir="auto">{question.clone()}</h1>
            {body}
        </article>
    }
    .html()
}

fn finished(view: &View, turn: &Turn) -> Html {
    if turn.answer.status == Status::Running {
        return so_far(&view.site, &turn.answer);
    }
    view! {
        <div class="answer">
            {answer::source_cards(&turn.answer.sources)}
            <div class="prose">{prose(&turn.answer)}</div>
            {outcome::outcome(view, turn)}
        </div>
    }
    .html()
}

/// An answer that is being written, above the one that the page streams. Its island takes over.
fn so_far(site: &Site, answer: &Answer) -> Html {
    let placeholder = format!("so-far-{}", answer.id);
    view! {
        {island(site, &answer.id, &placeholder, "")}
        <div class="answer" id=placeholder>
            {answer::source_cards(&answer.sources)}
            <div class="prose">{prose(answer)}</div>
            <p class="notice">"This answer is still being written. Reload the page to see the rest."</p>
        </div>
    }
    .html()
}

pub(super) fn island(site: &Site, id: &str, placeholder: &str, page: &str) -> Html {
    let island = || view! { <LiveAnswer base=site.base.clone() id=id.to_owned() placeholder=placeholder.to_owned() page=page.to_owned() proof=site.proof.clone() /> };
    site.has_bundle.then(island).html()
}

fn versions(view: &View, earlier: &[Turn]) -> Html {
    let versions: Vec<_> = earlier.iter().map(|turn| article(turn, finished(view, turn))).collect();
    let summary = format!("{} of this answer", counted(earlier.len(), "earlier version"));
    (!earlier.is_empty())
        .then(|| view! { <details class="versions"><summary>{summary}</summary>{versions}</details> })
        .html()
}

/// It starts with the last turn's controls.
fn follow_up(view: &View, choices: &Choices, thread: &Thread) -> Html {
    let last = thread.turns.last().map(|turn| turn.question.clone()).unwrap_or_default();
    let form = composer(
        &view.site,
        choices,
        Purpose::FollowUp(&thread.id),
        &Question { text: String::new(), mode: Mode::Quick, plan: Vec::new(), ..last },
    );
    view! { <div class="follow-up">{form}</div> }.html()
}

fn bar(view: &View, thread: &Thread) -> Html {
    let (site, is_private) = (&view.site, thread.id.is_private());
    let formats = Format::ALL.map(|(format, extension, name, _)| {
        format.suits(thread).then(|| view! { <a href=format!("{}/export/{extension}", view.root) download>{name}</a> })
    });
    let printing = match early_turns(view, thread) {
        0 => view! { <button class="link scripted" data-print>"Print, or save as PDF"</button> }.html(),
        _ => view! { <a href=format!("{}?all", view.root)>"Show every answer, to print"</a> }.html(),
    };
    let export = menu("Export", (formats, printing).html());
    let list = view.project.as_ref().map_or("/history".to_owned(), |project| format!("/projects/{}", project.id));
    let list = format!("{}{list}", site.base);
    let own = view.choices.is_some().then(|| {
        let (id, title, is_pinned, project) = (&*thread.id, &*thread.title, thread.is_pinned, thread.project.as_ref());
        match is_private {
            true => history::deleting(site, id, &list),
            false => (
                sharing(view, thread),
                history::managing(site, history::Managed { id, title, is_pinned, project }, &view.root, &list),
            )
                .html(),
        }
    });
    let project = view.project.as_ref().map(|project| {
        let shared = (project.is_shared && !is_private).then_some(", shared");
        view! { <a class="pill" href=list.clone()>{icon(icons::PROJECT)}<span>{project.name.clone()}{shared}</span></a> }
    });
    // Until it is renamed, the title is the question below it.
    let is_own_title = thread.versions().next().is_none_or(|(turn, _)| thread.title != app::title_for(&turn.question));
    let label = match view.choices {
        _ if is_private && site.keeps_private_threads => {
            "Private. It is deleted an hour after its last question.".to_owned()
        }
        _ if is_private => "Private. Nothing is stored.".to_owned(),
        None if view.project.is_some() => {
            let by = thread.asked_by.as_ref().map_or("As others see it".to_owned(), |name| format!("By {name}"));
            format!("{by}{}", if is_own_title { format!(": {}", thread.title) } else { String::new() })
        }
        None => {
            format!("Shared, read-only{}", if is_own_title { format!(": {}", thread.title) } else { String::new() })
        }
        _ if is_own_title => thread.title.clone(),
        _ => String::new(),
    };
    view! { <div class="bar"><p dir="auto">{project}{label}" "{view.attached.clone().map(|(names, link)| view! { "Attached: "<a href=link>{names}</a> })}</p><div class="tools">{export}{own}</div></div> }
        .html()
}

fn withheld(readers: Readers, thread: &Thread, lead: &'static str) -> Html {
    let turns = readers.withheld(thread).into_iter();
    let questions: Vec<_> = turns.map(|turn| format!("“{}”", text::shortened(&turn.question.text, 50))).collect();
    (!questions.is_empty()).then(|| view! { <p>{lead}{questions.join(", ")}</p> }).html()
}

fn sharing(view: &View, thread: &Thread) -> Html {
    let button = |path: &str, label| view.site.action(&format!("/threads/{}/{path}", thread.id), label, ().html());
    let in_project = view.project.as_ref().filter(|project| project.is_shared).map(|project| {
        let others = withheld(
            Readers { project: Some(&project.id), removed: &[] },
            thread,
            "They do not see answers that draw on your other files: ",
        );
        view! { <p>"Everyone in "<b>{project.name.clone()}</b>" can read this thread."</p>{others}<hr /> }.html()
    });
    let withheld = withheld(Readers::OF_A_LINK, thread, "Answers that draw on your documents are left out: ");
    let Some(share) = &thread.share else {
        let offer = "Anyone with the link can read this thread as it is now, with its evidence.";
        return menu("Share", view! { {in_project}<p>{offer}</p>{withheld}{button("share", "Make a link")} }.html());
    };
    let link = format!("{}/shared/{}", view.site.url, share.token);
    let later = thread.turns.iter().any(|turn| turn.asked > share.until).then_some("Add the later answers");
    let update =
        later.or((share.title != thread.title).then_some("Show the new title")).map(|label| button("share", label));
    let content = view! {
        {in_project}
        <label class="field" id="share">"Read-only link"<input type="text" readonly value=link.clone() data-path=(!view.site.is_url_configured).then(|| format!("{}/shared/{}", view.site.base, share.token)) /></label>
        <p>"It shows what was asked up to "{moment(share.until)}"."</p>
        {withheld}
        <div class="row"><button class="quiet scripted" data-copy=link>"Copy link"</button>{update}{button("unshare", "Revoke")}</div>
    };
    menu("Shared", content.html())
}
