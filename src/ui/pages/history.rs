//! Lists of threads, and what can be done with one.

use leptos::prelude::*;

use super::{
    Html, Site, ToHtml, counted, hidden,
    icons::{self, labelled},
    menu, moment, plain_page, render,
};
use crate::{
    domain::{Collection, CollectionId, ThreadSummary},
    text::sought::Sought,
};

/// `older` is the address of the next page, and `own` that of this one.
pub fn page(site: &Site, search: &str, threads: &[ThreadSummary], own: &str, older: Option<String>) -> String {
    plain_page(site, "History", || {
        view! {
            <form class="box" role="search" aria-label="History" action=format!("{}/history", site.base)>
                <input type="search" name="q" value=search.to_owned() aria-label="Search the history" placeholder="Any words of a thread" dir="auto" data-key="/" />
                <button>"Search"</button>
            </form>
            {results(site, search, threads, older, |thread| managing(site, thread.into(), own, own))}
        }
        .html()
    })
}

pub fn brief(site: &Site, search: &str, threads: &[ThreadSummary], older: Option<String>) -> String {
    render(|| results(site, search, threads, older, |_| ().html()))
}

fn results(
    site: &Site,
    search: &str,
    threads: &[ThreadSummary],
    older: Option<String>,
    tools: impl Fn(&ThreadSummary) -> Html,
) -> Html {
    let sought = Sought::of(search);
    let items = threads.iter().map(|thread| item(entry(site, thread, &sought, None), tools(thread)));
    let nothing = if search.is_empty() {
        "There are no threads yet. Ask a question."
    } else {
        "No thread has all of these words."
    };
    view! {
        {threads.is_empty().then(|| view! { <p class="empty">{nothing}</p> })}
        <ul class="threads">{items.collect::<Vec<_>>()}</ul>
        {older.map(|url| view! { <p><a href=url>"Older threads"</a></p> })}
    }
    .html()
}

pub(super) fn links(site: &Site, threads: &[ThreadSummary]) -> Html {
    let items = threads.iter().map(|thread| item(entry(site, thread, &Sought::of(""), None), ().html()));
    view! { <ul class="threads">{items.collect::<Vec<_>>()}</ul> }.html()
}

pub(super) fn in_project(site: &Site, project: &Collection, threads: &[ThreadSummary]) -> Html {
    let own = format!("{}/projects/{}", site.base, project.id);
    let items = threads.iter().map(|thread| {
        let tools = match (&thread.asked_by, &project.shared_by) {
            (None, _) => managing(site, thread.into(), &own, &own),
            (Some(_), None) => more(
                site.action(
                    &format!("/projects/{}/threads/{}/remove", project.id, thread.id),
                    "Take it out of the project",
                    ().html(),
                ),
                false,
            ),
            (Some(_), Some(_)) => ().html(),
        };
        item(entry(site, thread, &Sought::of(""), Some(project)), tools)
    });
    view! { <ul class="threads">{items.collect::<Vec<_>>()}</ul> }.html()
}

fn item(entry: Html, tools: Html) -> Html {
    view! { <li><div>{entry}</div><div class="tools">{tools}</div></li> }.html()
}

fn entry(site: &Site, thread: &ThreadSummary, sought: &Sought, listed_in: Option<&Collection>) -> Html {
    let root = listed_in.filter(|_| thread.asked_by.is_some()).map(|project| format!("/projects/{}", project.id));
    let turn = thread.matched.as_ref().map(|matched| format!("#{}", matched.answer)).unwrap_or_default();
    let project = site.kept.projects.iter().find(|it| listed_in.is_none() && Some(&it.id) == thread.project.as_ref());
    let facts = [
        thread.asked_by.as_ref().map(|name| format!("by {name}")),
        project.map(Collection::label),
        Some(counted(thread.questions, "question")),
        thread.is_pinned.then(|| "pinned".to_owned()),
        thread.is_shared.then(|| "shared".to_owned()),
    ];
    let excerpt = thread.matched.as_ref().filter(|matched| matched.text != thread.title);
    view! {
        <a href=format!("{}{}/threads/{}{turn}", site.base, root.unwrap_or_default(), thread.id) dir="auto">{marked(&thread.title, sought)}</a>
        {excerpt.map(|matched| view! { <p class="excerpt" dir="auto">{marked(&matched.text, sought)}</p> })}
        <p class="byline">{moment(thread.updated)}{facts.into_iter().flatten().map(|fact| format!(" · {fact}")).collect::<String>()}</p>
    }
    .html()
}

fn marked(text: &str, sought: &Sought) -> Html {
    // The renderer writes an empty text as a space.
    let plain = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    let (mut pieces, mut from) = (Vec::new(), 0);
    for (span, _) in sought.places(text) {
        pieces.push(view! { {plain(&text[from..span.start])}<mark>{text[span.clone()].to_owned()}</mark> }.html());
        from = span.end;
    }
    (pieces, plain(&text[from..])).html()
}

#[derive(Clone, Copy)]
pub(super) struct Managed<'a> {
    pub id: &'a str,
    pub title: &'a str,
    pub is_pinned: bool,
    pub project: Option<&'a CollectionId>,
}

impl<'a> From<&'a ThreadSummary> for Managed<'a> {
    fn from(thread: &'a ThreadSummary) -> Self {
        Self { id: &thread.id, title: &thread.title, is_pinned: thread.is_pinned, project: thread.project.as_ref() }
    }
}

fn more(content: Html, is_open: bool) -> Html {
    view! { <details class="menu list" open=is_open><summary title="More">{labelled(icons::MORE, "More")}</summary><div>{content}</div></details> }.html()
}

/// `back` is the page to return to, and `onward` the one for when the thread is gone.
pub(super) fn managing(site: &Site, thread: Managed, back: &str, onward: &str) -> Html {
    let [pin, unpin, rename, moving] =
        ["pin", "unpin", "rename", "move"].map(|action| format!("/threads/{}/{action}", thread.id));
    let (path, label) = if thread.is_pinned { (unpin, "Unpin") } else { (pin, "Pin") };
    let title = view! {
        {hidden("back", back)}
        <label class="field">"Title"<input type="text" name="title" value=site.typed(&rename, "title", thread.title) required maxlength="200" dir="auto" /></label>
        <button class="quiet">"Save"</button>
    };
    let content = (
        site.action(&path, label, hidden("back", back)),
        site.form_menu("Move to a project", &moving, "stack", destinations(site, thread, back)),
        site.form_menu("Rename", &rename, "row", title.html()),
        deleting(site, thread.id, onward),
    );
    more(content.html(), [rename, moving].iter().any(|path| site.refill_of(path).is_some()))
}

fn destinations(site: &Site, thread: Managed, back: &str) -> Html {
    let projects = &site.kept.projects;
    if projects.is_empty() {
        return view! { <p>"You have none yet. "<a href=format!("{}/projects", site.base)>"Make a project"</a></p> }
            .html();
    }
    let options = projects.iter().map(|project| {
        let label = project.label() + if project.is_shared { ", shared" } else { "" };
        view! { <option value=project.id.to_string() selected={thread.project == Some(&project.id)}>{label}</option> }
    });
    let caution = projects.iter().any(|project| project.is_shared).then(|| {
        view! { <p class="hint">"Everyone in a shared project can read its threads, but for answers that draw on your other files."</p> }
    });
    view! {
        {hidden("back", back)}
        <div class="row">
            <label class="field">"Project"<select name="project"><option value="">"None"</option>{options.collect::<Vec<_>>()}</select></label>
            <button class="quiet">"Move"</button>
        </div>
        {caution}
    }
    .html()
}

pub(super) fn deleting(site: &Site, id: &str, back: &str) -> Html {
    let form = site.action(&format!("/threads/{id}/delete"), "Delete for good", hidden("back", back));
    menu("Delete", view! { <p>"This deletes the thread, its evidence and its share link."</p>{form} }.html())
}
