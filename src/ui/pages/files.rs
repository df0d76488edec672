//! The files of a project, or those attached to a thread.

use leptos::prelude::*;

use super::{Html, Site, ToHtml, counted, error_notice, form::Refill, hidden, menu, plain_page};
use crate::domain::{Collection, DocumentSummary, Totals};

pub struct Files {
    pub collection: Collection,
    pub totals: Totals,
    pub may_change: bool,
    /// Each with its address.
    pub documents: Vec<(String, DocumentSummary)>,
    /// How many to skip for the next page.
    pub more: Option<usize>,
    pub errors: Vec<String>,
}

pub(super) fn facts(collection: &Collection, totals: &Totals) -> String {
    let count = if *totals == Totals::default() { "No files".to_owned() } else { totals.summary() };
    let barred = collection.local_only.then(|| "barred from hosted models".to_owned());
    let owner = collection.shared_by.as_ref().map(|owner| format!("shared by {owner}"));
    [Some(count), owner, collection.folder.clone(), barred].into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

pub fn attached(site: &Site, thread: &str, attached: &Files) -> String {
    plain_page(site, "Attached files", || {
        let back = format!("{}/threads/{thread}", site.base);
        view! { <p><a href=back>"Back to the thread"</a></p>{files(site, attached)} }.html()
    })
}

pub(super) fn files(site: &Site, files: &Files) -> Html {
    let Files { collection, totals, .. } = files;
    let path = format!("/{}/{}", if collection.thread.is_some() { "collections" } else { "projects" }, collection.id);
    let (root, takes_uploads) = (format!("{}{path}", site.base), files.may_change && collection.folder.is_none());
    let errors = files.errors.iter().chain(&collection.problem).map(|error| error_notice(Some(error.clone())));
    let items = files.documents.iter().map(|(url, each)| document(site, &path, url, each, takes_uploads));
    // The page's script fetches this part again while it has `data-changing`.
    let is_changing = totals.pending > 0 || collection.folder.is_some();
    view! {
        {takes_uploads.then(|| uploading(site, &path))}
        <div id="documents" data-from=root.clone() data-changing=is_changing.then_some("")>
            <p class="byline">{facts(collection, totals)}</p>
            {errors.collect::<Vec<_>>()}
            <ul class="threads">{items.collect::<Vec<_>>()}</ul>
            {files.more.map(|skip| view! { <p><a href=format!("{root}?skip={skip}")>"More documents"</a></p> })}
        </div>
        <script type="module" src=format!("{}/files.js", site.assets)></script>
    }
    .html()
}

fn uploading(site: &Site, path: &str) -> Html {
    let refill = site.refill_of(path);
    let has_files = refill.is_some_and(|refill| refill.held.is_some());
    view! {
        {error_notice(refill.and_then(Refill::take_message))}
        <form class="drop" method="post" action=site.posting(path) enctype="multipart/form-data" data-to=site.posting(&format!("/api/v1{path}/documents"))>
            {site.once_field()}
            {refill.map(Refill::held_files)}
            <label>"Drop documents, workbooks, slides, code or pictures here, or choose them"<input type="file" name="files" multiple required=!has_files /></label>
            <button class="quiet" class:unscripted=!has_files>"Upload"</button>
        </form>
        <ul id="uploads" class="threads" aria-live="polite"></ul>
    }
    .html()
}

fn document(site: &Site, collection: &str, url: &str, document: &DocumentSummary, may_remove: bool) -> Html {
    let path = document.path.clone();
    let about = match &document.error {
        Some(error) => {
            view! { <span dir="auto">{path}</span><p class="byline failed">{format!("Could not be read: {error}")}</p> }
                .html()
        }
        None => {
            let state = if document.pending > 0 { ", being indexed" } else { "" };
            view! { <a href=url.to_owned() dir="auto">{path}</a><p class="byline">{counted(document.passages, "passage")}{state}</p> }.html()
        }
    };
    let removing = may_remove.then(|| {
        menu("Remove", site.action(&format!("{collection}/remove"), "Remove for good", hidden("path", &document.path)))
    });
    view! { <li><div>{about}</div><div class="tools">{removing}</div></li> }.html()
}
