//! The user's collections, and the documents in one.

use leptos::prelude::*;

use super::{Site, action, counted, error_notice, frame, hidden, masthead, menu, plain_page};
use crate::domain::{Collection, DocumentSummary, Totals};

pub const ACCEPTED: &str = ".pdf,.docx,.html,.htm,.md,.markdown,.txt,.csv,.tsv";

/// What stands in the form for a new collection.
pub struct Draft {
    pub name: String,
    /// None for someone who may not point at a folder.
    pub folder: Option<String>,
    pub local_only: bool,
    pub error: Option<String>,
}

pub struct Listing {
    pub collection: Collection,
    pub totals: Totals,
    pub may_change: bool,
    /// None where there is nobody to share with.
    pub shared_with: Option<Vec<String>>,
    /// Each with its address.
    pub documents: Vec<(String, DocumentSummary)>,
    /// How many to skip for the next page.
    pub more: Option<usize>,
}

pub fn list(site: &Site, collections: &[(Totals, Collection)], draft: Draft) -> String {
    plain_page(site, "Documents", || {
        let items = collections.iter().map(|(totals, collection)| {
            let link = view! { <a href=format!("{}/collections/{}", site.base, collection.id) dir="auto">{collection.name.clone()}</a> };
            view! { <li><div>{link}<p class="byline">{facts(collection, totals)}</p></div></li> }.into_any()
        });
        let folder = draft.folder.map(|folder| {
            view! { <label class="field">"A folder on the server to keep in step with. Leave it empty to upload files"<input type="text" name="folder" value=folder spellcheck="false" /></label> }
        });
        let form = view! {
            <form class="stack" method="post" action=site.posting("/collections")>
                {own_fields(&draft.name, draft.local_only)}{folder}
                <div><button>"Create"</button></div>
            </form>
        };
        view! {
            <p class="hint">"Questions search your collections along with the web. Their text never goes to a search provider."</p>
            <ul class="threads">{items.collect::<Vec<_>>()}</ul>
            <section class="part"><h2>"New collection"</h2>{error_notice(draft.error)}{form.into_any()}</section>
        }
        .into_any()
    })
}

fn facts(collection: &Collection, totals: &Totals) -> String {
    let barred = collection.local_only.then(|| "barred from hosted models".to_owned());
    [Some(totals.summary()), collection.folder.clone(), barred].into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

fn own_fields(name: &str, local_only: bool) -> AnyView {
    view! {
        <label class="field">"Name"<input type="text" name="name" value=name.to_owned() required maxlength="200" dir="auto" /></label>
        <label class="tick"><input type="checkbox" name="local_only" checked=local_only />"Never send it to a hosted model"</label>
    }
    .into_any()
}

pub fn one(site: &Site, listing: &Listing, errors: Vec<String>) -> String {
    let Listing { collection, totals, .. } = listing;
    let root = format!("{}/collections/{}", site.base, collection.id);
    let takes_uploads = listing.may_change && collection.folder.is_none();
    frame(site, &collection.name, "reading", || {
        let errors: Vec<_> =
            errors.into_iter().chain(collection.problem.clone()).map(|error| error_notice(Some(error))).collect();
        let items: Vec<_> =
            listing.documents.iter().map(|(url, each)| document(site, &root, url, each, takes_uploads)).collect();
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
                {tools(site, listing, &root)}
                {takes_uploads.then(|| uploading(site, &root, &collection.id))}
                {documents.into_any()}
                <script type="module" src=format!("{}/collection.js", site.assets)></script>
            </main>
        }
        .into_any()
    })
}

fn tools(site: &Site, listing: &Listing, root: &str) -> AnyView {
    let collection = &listing.collection;
    let (target, label) = match &collection.thread {
        Some(thread) => (format!("{}/threads/{thread}", site.base), "Back to the thread"),
        None => (format!("{}/?within={}", site.base, collection.id), "Ask this collection"),
    };
    let form = view! {
        <form class="stack" method="post" action=format!("{root}/change{}", site.proof)>
            {own_fields(&collection.name, collection.local_only)}<div><button class="quiet">"Save"</button></div>
        </form>
    };
    let warning = if collection.folder.is_some() {
        "This deletes the index. The folder stays as it is."
    } else {
        "This deletes the collection and its files."
    };
    let deleting =
        view! { <p>{warning}</p>{action(format!("{root}/delete{}", site.proof), "Delete for good", ().into_any())} };
    let sharing = listing.shared_with.as_ref().filter(|_| listing.may_change).map(|with| {
        let form = view! {
            <form class="stack" method="post" action=format!("{root}/share{}", site.proof)>
                <label class="field">"Who else may search and read it"<input type="text" name="with" value=with.join(", ").replace("user:", "") /></label>
                <p class="hint">"With commas between: users' names, group:NAME, or everyone."</p>
                <div><button class="quiet">"Save"</button></div>
            </form>
        };
        menu(if with.is_empty() { "Share" } else { "Shared" }, form.into_any())
    });
    let menus = listing.may_change.then(|| {
        (menu("Change", form.into_any()), (!collection.is_from_setting()).then(|| menu("Delete", deleting.into_any())))
    });
    view! { <div class="bar"><a class="quiet" href=target>{label}</a><div class="tools">{sharing}{menus}</div></div> }
        .into_any()
}

fn uploading(site: &Site, root: &str, id: &str) -> AnyView {
    view! {
        <form class="drop" method="post" action=format!("{root}{}", site.proof) enctype="multipart/form-data" data-to=site.posting(&format!("/api/v1/collections/{id}/documents"))>
            <label>"Drop PDF, Word, HTML, Markdown, text or CSV files here, or choose them"<input type="file" name="files" multiple required accept=ACCEPTED /></label>
            <button class="quiet unscripted">"Upload"</button>
        </form>
        <ul id="uploads" class="threads" aria-live="polite"></ul>
    }
    .into_any()
}

fn document(site: &Site, root: &str, url: &str, document: &DocumentSummary, may_remove: bool) -> AnyView {
    let path = document.path.clone();
    let about = match &document.error {
        Some(error) => {
            view! { <span dir="auto">{path}</span><p class="byline failed">{format!("Could not be read: {error}")}</p> }
                .into_any()
        }
        None => {
            let state = if document.pending > 0 { ", being indexed" } else { "" };
            view! { <a href=url.to_owned() dir="auto">{path}</a><p class="byline">{counted(document.passages, "passage")}{state}</p> }.into_any()
        }
    };
    let removing = may_remove.then(|| {
        menu(
            "Remove",
            action(format!("{root}/remove{}", site.proof), "Remove for good", hidden("path", &document.path)),
        )
    });
    view! { <li><div>{about}</div><div class="tools">{removing}</div></li> }.into_any()
}
