//! The user's projects, and the page of one.

use leptos::prelude::*;

use super::{
    Choices, Html, Site, ToHtml,
    composer::{Purpose, composer},
    controls::{self, Look},
    files::{self, Files},
    for_textarea, frame, history,
    icons::{self, icon},
    menu, plain_page, sidebar,
};
use crate::{
    app::Export,
    domain::{Collection, Question, ThreadSummary, Totals},
    text,
};

pub struct Project {
    pub files: Files,
    pub threads: Vec<ThreadSummary>,
    /// Where the next page of threads begins.
    pub older: Option<i64>,
    /// None if the user cannot share it.
    pub shared_with: Option<Vec<String>>,
    /// Those of them that nobody is in.
    pub empty_groups: Vec<String>,
}

pub fn list(site: &Site, choices: &Choices, projects: &[(Totals, Collection)], may_name_a_folder: bool) -> String {
    plain_page(site, "Projects", || {
        let items = projects.iter().map(|(totals, project)| {
            let filters = controls::described(&project.filters, 2).join(" · ");
            let about = if project.instructions.is_empty() { filters } else { text::shortened(&project.instructions, 90) };
            view! {
                <li>
                    <a href=format!("{}/projects/{}", site.base, project.id) dir="auto">{icon(icons::PROJECT)}{project.name.clone()}</a>
                    {(!about.is_empty()).then(|| view! { <p class="hint" dir="auto">{about}</p> })}
                    <p class="byline">{files::facts(project, totals)}</p>
                </li>
            }
            .html()
        });
        let path = if site.refill_of("/collections").is_some() { "/collections" } else { "/projects" };
        let folder = may_name_a_folder.then(|| {
            view! { <label class="field">"A folder on the server to keep in step with. Leave it empty to upload files"<input type="text" name="folder" value=site.typed(path, "folder", "") spellcheck="false" /></label> }
        });
        let (first, rest) = fields(site, choices, path, &Collection { apart: true, ..Collection::default() });
        let fields = view! {
            {first}
            <details class="more" open=site.refill_of(path).is_some()><summary>"Sites, folder and privacy"</summary><div class="stack">{rest}{folder}</div></details>
            <div><button>"Create"</button></div>
        };
        view! {
            <p class="hint">"A project holds threads, and the files, instructions and sites that its questions use. "{(!projects.is_empty()).then(|| view! { <a href="#new">"Make another"</a> })}</p>
            <ul class="tiles">{items.collect::<Vec<_>>()}</ul>
            <section class="part" id="new"><h2>"New project"</h2>{site.form(path, "stack", fields.html())}</section>
        }
        .html()
    })
}

/// The usual ones, and the rest.
fn fields(site: &Site, choices: &Choices, path: &str, project: &Collection) -> (Html, Html) {
    let refused = site.refill_of(path).and_then(|refill| refill.filters.as_ref());
    let (filters, choices) = (refused.unwrap_or(&project.filters), &Choices { project: None, ..choices.clone() });
    let is_apart = site.typed(path, "apart", if project.apart { "true" } else { "false" }) == "true";
    let first = view! {
        <label class="field">"Name"<input type="text" name="name" value=site.typed(path, "name", &project.name) required maxlength="200" dir="auto" /></label>
        <label class="field">"Instructions for the model"
            <textarea name="instructions" rows="3" dir="auto" placeholder="We are fitting out a small bakery. Give prices in euros.">{for_textarea(&site.typed(path, "instructions", &project.instructions))}</textarea>
        </label>
    };
    let web = Choices { has_web: true, ..choices.clone() };
    let rest = view! {
        {controls::sites(filters)}
        <div class="pair">{controls::focus_as(Look::Field, choices, filters)}{controls::period(&web, filters)}{controls::within_as(Look::Field, choices, filters)}</div>
        <label class="field">"Its files are searched by"
            <select name="apart">
                <option value="true" selected=is_apart>"Questions in this project"</option>
                <option value="false" selected=!is_apart>"Those, and questions outside any project"</option>
            </select>
        </label>
        <label class="tick"><input type="checkbox" name="local_only" checked=site.ticked(path, "local_only", project.local_only) />"Never send its files to a hosted model"</label>
    };
    (first.html(), rest.html())
}

pub fn one(site: &Site, project: &Project, choices: &Choices, purpose: Purpose, question: &Question) -> String {
    let own = &project.files.collection;
    let path = format!("/projects/{}", own.id);
    frame(site, &own.name, "reading project", || {
        let empty_groups = project.empty_groups.iter().map(|group| view! { <p class="notice">{format!("Nobody is in {group} yet. Check its spelling under Share.")}</p> });
        let shared = own.is_shared.then(|| {
            let by = own.shared_by.as_ref().map_or("Shared.".to_owned(), |owner| format!("Shared by {owner}."));
            view! { <p class="hint">{by}" Everyone in this project can read what you ask in it, unless you choose Private."</p> }
        });
        let threads = view! {
            <section class="part">
                <h2>"Threads"</h2>
                {project.threads.is_empty().then(|| view! { <p class="empty">"Ask above, or move a thread here from its menu."</p> })}
                {history::in_project(site, own, &project.threads)}
                {project.older.map(|before| view! { <p><a href=format!("{}{path}?before={before}", site.base)>"Older threads"</a></p> })}
            </section>
        };
        view! {
            {sidebar(site)}
            <main>
                <div class="bar"><h1 class="question" dir="auto">{own.name.clone()}</h1>{tools(site, project, choices, &path)}</div>
                <div class="work">{empty_groups.collect::<Vec<_>>()}{composer(site, choices, purpose, question)}{shared}{threads.html()}</div>
                <div class="holdings">{guidance(own)}<section><h2>"Files"</h2>{files::files(site, &project.files)}</section></div>
            </main>
        }
        .html()
    })
}

fn guidance(project: &Collection) -> Html {
    let advice = if project.shared_by.is_none() { "None. Add them under Change." } else { "None." };
    let text = |text: String| match text.is_empty() {
        true => view! { <p class="hint">{advice}</p> }.html(),
        false => view! { <p class="guidance" dir="auto">{text}</p> }.html(),
    };
    let filters = controls::described(&project.filters, usize::MAX).join("\n");
    view! { <section><h2>"Instructions"</h2>{text(project.instructions.clone())}<h2>"Filters"</h2>{text(filters)}</section> }.html()
}

fn tools(site: &Site, project: &Project, choices: &Choices, path: &str) -> Html {
    let own = &project.files.collection;
    let formats = Export::all().map(|(_, extension, name, _)| view! { <a href=format!("{}{path}/export/{extension}", site.base) download>{name}</a> });
    let changing = format!("{path}/change");
    let warning = match own.folder {
        Some(_) => "This deletes the project and its index. The folder stays as it is, and so do the threads.",
        None => "This deletes the project and its files. Its threads stay in the history.",
    };
    let owners = project.files.may_change.then(|| {
        let fields = view! { {fields(site, choices, &changing, own)}<div><button>"Save"</button></div> };
        let deleting = view! { <p>{warning}</p>{site.action(&format!("{path}/delete"), "Delete for good", ().html())} };
        (
            site.form_menu("Change", &changing, "stack roomy", fields.html()),
            (!own.is_from_setting()).then(|| menu("Delete", deleting.html())),
        )
    });
    view! { <div class="tools">{sharing(site, project, path)}{menu("Export", formats.collect::<Vec<_>>().html())}{owners}</div> }.html()
}

fn sharing(site: &Site, project: &Project, path: &str) -> Html {
    let Some(with) = &project.shared_with else { return ().html() };
    let path = format!("{path}/share");
    let names: Vec<_> =
        with.iter().map(|name| name.strip_prefix("user:").filter(|name| *name != "everyone").unwrap_or(name)).collect();
    let fields = view! {
        <label class="field">"Who else may ask in it, and read its files and threads"<input type="text" name="with" value=site.typed(&path, "with", &names.join(", ")) /></label>
        <p class="hint">"With commas between: users' names, group:NAME, or everyone. Only you can change the project."</p>
        <div><button class="quiet">"Save"</button></div>
    };
    site.form_menu(
        if with.len() > project.empty_groups.len() { "Shared" } else { "Share" },
        &path,
        "stack",
        fields.html(),
    )
}
