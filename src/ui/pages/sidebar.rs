//! The way to everything else: beside the page on a wide screen, and in a drawer on a narrow one.

use leptos::prelude::*;

use super::{
    Html, Site, ToHtml,
    icons::{self, icon, labelled},
    wordmark,
};
use crate::domain::{Collection, ThreadSummary};

const LISTED_PROJECTS: usize = 8;
const SHORTCUTS: [(&str, &str); 9] = [
    ("/", "Go to the question box"),
    ("Shift Enter", "Start a new line in it"),
    ("n", "New thread"),
    ("h", "History"),
    ("p", "Projects"),
    ("c", "Copy the last answer"),
    ("e", "Go to its evidence"),
    ("s", "Stop the answer"),
    ("?", "This list"),
];

/// What someone keeps.
#[derive(Default)]
pub struct Kept {
    pub projects: Vec<Collection>,
    pub pinned: Vec<ThreadSummary>,
    pub recent: Vec<ThreadSummary>,
    /// Changes in their watched questions.
    pub unseen: usize,
}

pub fn sidebar(site: &Site) -> Html {
    let keys = SHORTCUTS.map(|(key, does)| view! { <dt><kbd>{key}</kbd></dt><dd>{does}</dd> });
    let unseen = (site.kept.unseen > 0)
        .then(|| view! { <span class="number">{site.kept.unseen}<span class="unseen">" new"</span></span> });
    let place = |path: &str, key, picture, label: Html| link(site, path, key, (icon(picture), label).html());
    let places = [
        place("/", Some("n"), icons::NEW, "New thread".html()),
        place("/history", Some("h"), icons::HISTORY, "History".html()),
        place("/watches", None, icons::WATCH, ("Watched questions", unseen).html()),
        place("/audit", None, icons::AUDIT, "Audit a draft".html()),
    ];
    let (pinned, recent) = (threads(site, "Pinned", &site.kept.pinned), threads(site, "Recent", &site.kept.recent));
    view! {
        <a class="skip" href="#content">"Skip to the content"</a>
        {bar(site)}
        <nav id="sidebar" popover="auto" aria-label="Site">
            <div class="head">
                {wordmark(site)}
                <button class="ghost" popovertarget="sidebar" popovertargetaction="hide">{labelled(icons::CLOSE, "Close the menu")}</button>
            </div>
            {search(site)}
            <div class="found" aria-live="polite"></div>
            <div class="lists"><ul>{places}</ul>{projects(site)}{pinned}{recent}</div>
            <div class="foot">
                <a href=format!("{}/settings", site.base)>"Settings"</a>
                <button class="link scripted keyboard" popovertarget="shortcuts" data-key="?">"Shortcuts"</button>
            </div>
        </nav>
        <dl id="shortcuts" popover="auto">{keys}</dl>
        <div id="content" tabindex="-1"></div>
    }
    .html()
}

/// It opens the drawer.
fn bar(site: &Site) -> Html {
    view! {
        <header class="masthead with-menu">
            <button class="ghost" popovertarget="sidebar">{labelled(icons::MENU, "Menu")}</button>
            {wordmark(site)}
            <a class="ghost" href=format!("{}/", site.base)>{labelled(icons::NEW, "New thread")}</a>
        </header>
    }
    .html()
}

fn search(site: &Site) -> Html {
    view! {
        <form role="search" aria-label="Threads" action=format!("{}/history", site.base)>
            {icon(icons::SEARCH)}
            <input type="search" name="q" aria-label="Search your threads" placeholder="Search threads" dir="auto" autocomplete="off" />
        </form>
    }
    .html()
}

fn link(site: &Site, path: &str, key: Option<&'static str>, content: Html) -> Html {
    let current = (site.path == path).then_some("page");
    view! { <li><a href=format!("{}{path}", site.base) aria-current=current data-key=key>{content}</a></li> }.html()
}

fn name(text: &str) -> Html {
    view! { <span class="name" dir="auto" title=text.to_owned()>{text.to_owned()}</span> }.html()
}

/// Those that were used last are kept if there is no room for all.
fn projects(site: &Site) -> Html {
    let all = &site.kept.projects;
    let path = |project: &Collection| format!("/projects/{}", project.id);
    let mut listed: Vec<(usize, &Collection)> = all.iter().enumerate().collect();
    listed.sort_by_cached_key(|(_, project)| {
        let used = site.kept.recent.iter().position(|thread| thread.project.as_ref() == Some(&project.id));
        (site.path != path(project), used.unwrap_or(usize::MAX))
    });
    listed.truncate(LISTED_PROJECTS);
    listed.sort_by_key(|(place, _)| *place);
    let items = listed
        .into_iter()
        .map(|(_, project)| link(site, &path(project), None, (icon(icons::PROJECT), name(&project.label())).html()));
    let (picture, label) = match all.len() {
        0 => (icons::NEW, "New project".to_owned()),
        1..=LISTED_PROJECTS => (icons::MORE, "All projects".to_owned()),
        count => (icons::MORE, format!("All {count} projects")),
    };
    let more = link(site, "/projects", Some("p"), (icon(picture), name(&label)).html());
    view! { <p class="label" id="own-projects">"Projects"</p><ul aria-labelledby="own-projects">{items.collect::<Vec<_>>()}{more}</ul> }.html()
}

fn threads(site: &Site, label: &'static str, threads: &[ThreadSummary]) -> Html {
    let items = threads.iter().map(|thread| link(site, &format!("/threads/{}", thread.id), None, name(&thread.title)));
    (!threads.is_empty())
        .then(|| view! { <p class="label">{label}</p><ul aria-label=label>{items.collect::<Vec<_>>()}</ul> })
        .html()
}
