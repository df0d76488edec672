//! The user's collections, and the documents in one.

use leptos::prelude::*;

use super::{Html, Site, ToHtml, counted, error_notice, form::Refill, frame, hidden, masthead, menu, plain_page};
use crate::domain::{Collection, DocumentSummary, Totals};

pub struct Listing {
    pub collection: Collection,
    pub totals: Totals,
    pub may_change: bool,
    /// None where there is nobody to share with.
    pub shared_with: Option<Vec<String>>,
    /// Those of them that nobody is in.
    pub empty_groups: Vec<String>,
    /// Each with its address.
    pub documents: Vec<(String, DocumentSummary)>,
    /// How many to skip for the next page.
    pub more: Option<usize>,
}

pub fn list(site: &Site, collections: &[(Totals, Collection)], may_name_a_folder: bool) -> String {
    plain_page(site, "Documents", || {
        let items = collections.iter().map(|(totals, collection)| {
            let link = view! { <a href=format!("{}/collections/{}", site.base, collection.id) dir="auto">{collection.name.clone()}</a> };
            view! { <li><div>{link}<p class="byline">{facts(collection, totals)}</p></div></li> }.html()
        });
        let path = "/collections";
        let folder = may_name_a_folder.then(|| {
            view! { <label class="field">"A folder on the server to keep in step with. Leave it empty to upload files"<input type="text" name="folder" value=site.typed(path, "folder", "") spellcheck="false" /></label> }
        });
        let fields =
            view! { {own_fields(site, path, &Collection::default())}{folder}<div><button>"Create"</button></div> };
        view! {
            <p class="hint">"Questions search your collections along with the web. Their text never goes to a search provider."</p>
            <ul class="threads">{items.collect::<Vec<_>>()}</ul>
            <section class="part"><h2>"New collection"</h2>{site.form(path, "stack", fields.html())}</section>
        }
        .html()
    })
}

fn facts(collection: &Collection, totals: &Totals) -> String {
    let barred = collection.local_only.then(|| "barred from hosted models".to_owned());
    let owner = collection.shared_by.as_ref().map(|owner| format!("shared by {owner}"));
    [Some(totals.summary()), owner, collection.folder.clone(), barred]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(" · ")
}

fn own_fields(site: &Site, path: &str, collection: &Collection) -> Html {
    view! {
        <label class="field">"Name"<input type="text" name="name" value=site.typed(path, "name", &collection.name) required maxlength="200" dir="auto" /></label>
        <label class="tick"><input type="checkbox" name="local_only" checked=site.ticked(path, "local_only", collection.local_only) />"Never send it to a hosted model"</label>
    }
    .html()
}

pub fn one(site: &Site, listing: &Listing, errors: Vec<String>) -> String {
    let Listing { collection, totals, .. } = listing;
    let path = format!("/collections/{}", collection.id);
    let root = format!("{}{path}", site.base);
    let takes_uploads = listing.may_change && collection.folder.is_none();
    frame(site, &collection.name, "reading", || {
        let errors: Vec<_> =
            errors.into_iter().chain(collection.problem.clone()).map(|error| error_notice(Some(error))).collect();
        let items: Vec<_> =
            listing.documents.iter().map(|(url, each)| document(site, &path, url, each, takes_uploads)).collect();
        let empty_groups = listing.empty_groups.iter().map(|group| view! { <p class="notice">{format!("Nobody is in {group} yet. Check its spelling under Share.")}</p> });
        let empty_groups: Vec<_> = empty_groups.collect();
        // The page's script fetches this part again while it has `data-changing`.
        let is_changing = totals.pending > 0 || collection.folder.is_some();
        let documents = view! {
            <div id="documents" data-from=root.clone() data-changing=is_changing.then_some("")>
                <p class="byline">{facts(collection, totals)}</p>
                {errors}
                <ul class="threads">{items}</ul>
                {listing.more.map(|skip| view! { <p><a href=format!("{root}?skip={skip}")>"More documents"</a></p> })}
            </div>
        };
        view! {
            {masthead(site)}
            <main>
                <h1 class="question" dir="auto">{collection.name.clone()}</h1>
                {tools(site, listing, &path)}
                {empty_groups}
                {takes_uploads.then(|| uploading(site, &path))}
                {documents.html()}
                <script type="module" src=format!("{}/collection.js", site.assets)></script>
            </main>
        }
        .html()
    })
}

fn tools(site: &Site, listing: &Listing, path: &str) -> Html {
    let collection = &listing.collection;
    let (target, label) = match &collection.thread {
        Some(thread) => (format!("{}/threads/{thread}", site.base), "Back to the thread"),
        None => (format!("{}/?within={}", site.base, collection.id), "Ask this collection"),
    };
    let (changing, sharing) = (format!("{path}/change"), format!("{path}/share"));
    let fields = view! { {own_fields(site, &changing, collection)}<div><button class="quiet">"Save"</button></div> };
    let warning = if collection.folder.is_some() {
        "This deletes the index. The folder stays as it is."
    } else {
        "This deletes the collection and its files."
    };
    let deleting = view! { <p>{warning}</p>{site.action(&format!("{path}/delete"), "Delete for good", ().html())} };
    let sharing = listing.shared_with.as_ref().filter(|_| listing.may_change).map(|with| {
        let names: Vec<_> = with.iter().map(|name| name.strip_prefix("user:").filter(|name| *name != "everyone").unwrap_or(name)).collect();
        let fields = view! {
            <label class="field">"Who else may search and read it"<input type="text" name="with" value=site.typed(&sharing, "with", &names.join(", ")) /></label>
            <p class="hint">"With commas between: users' names, group:NAME, or everyone."</p>
            <div><button class="quiet">"Save"</button></div>
        };
        let label = if with.len() > listing.empty_groups.len() { "Shared" } else { "Share" };
        site.form_menu(label, &sharing, "stack", fields.html())
    });
    let menus = listing.may_change.then(|| {
        (
            site.form_menu("Change", &changing, "stack", fields.html()),
            (!collection.is_from_setting()).then(|| menu("Delete", deleting.html())),
        )
    });
    view! { <div class="bar"><a class="quiet" href=target>{label}</a><div class="tools">{sharing}{menus}</div></div> }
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
