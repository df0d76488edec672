//! The list of threads.

use leptos::prelude::*;

use super::{Html, Site, ToHtml, counted, hidden, menu, moment, plain_page};
use crate::domain::ThreadSummary;

/// `older` is the address of the next page, and `own` that of this one.
pub fn page(site: &Site, search: &str, threads: &[ThreadSummary], own: &str, older: Option<String>) -> String {
    plain_page(site, "History", || {
        let items = threads.iter().map(|thread| {
            let forms = (renaming(site, &thread.id, &thread.title, own), deleting(site, &thread.id, own));
            view! { <li><div>{link(site, thread)}</div><div class="tools">{forms}</div></li> }.html()
        });
        let nothing = if search.is_empty() {
            "There are no threads yet. Ask a question."
        } else {
            "No thread has all of these words."
        };
        view! {
            <form class="box" role="search" action=format!("{}/history", site.base)>
                <input type="search" name="q" value=search.to_owned() aria-label="Search the history" placeholder="Any words of a thread" dir="auto" data-key="/" />
                <button>"Search"</button>
            </form>
            {threads.is_empty().then(|| view! { <p class="notice">{nothing}</p> })}
            <ul class="threads">{items.collect::<Vec<_>>()}</ul>
            {older.map(|url| view! { <p><a href=url>"Older threads"</a></p> })}
        }
        .html()
    })
}

pub(super) fn links(site: &Site, threads: &[ThreadSummary]) -> Html {
    let items = threads.iter().map(|thread| view! { <li><div>{link(site, thread)}</div></li> });
    view! { <ul class="threads">{items.collect::<Vec<_>>()}</ul> }.html()
}

fn link(site: &Site, thread: &ThreadSummary) -> Html {
    let facts =
        format!(" · {}{}", counted(thread.questions, "question"), if thread.is_shared { " · shared" } else { "" });
    view! {
        <a href=format!("{}/threads/{}", site.base, thread.id) dir="auto">{thread.title.clone()}</a>
        <p class="byline">{moment(thread.updated)}{facts}</p>
    }
    .html()
}

/// `back` is the page to return to.
pub(super) fn renaming(site: &Site, id: &str, title: &str, back: &str) -> Html {
    let path = format!("/threads/{id}/rename");
    let fields = view! {
        {hidden("back", back)}
        <label class="field">"Title"<input type="text" name="title" value=site.typed(&path, "title", title) required maxlength="200" dir="auto" /></label>
        <button class="quiet">"Save"</button>
    };
    site.form_menu("Rename", &path, "row", fields.html())
}

pub(super) fn deleting(site: &Site, id: &str, back: &str) -> Html {
    let form = site.action(&format!("/threads/{id}/delete"), "Delete for good", hidden("back", back));
    menu("Delete", view! { <p>"This deletes the thread, its evidence and its share link."</p>{form} }.html())
}
