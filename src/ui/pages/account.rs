//! Signing in, and a user's own account.

use jiff::Timestamp;
use leptos::prelude::*;

use super::{Html, Site, ToHtml, error_notice, frame, hidden, moment, plain_page, public_page};

pub struct Own {
    /// None without sign-in.
    pub name: Option<String>,
    pub groups: Vec<String>,
    pub is_admin: bool,
    pub has_password: bool,
    pub has_session: bool,
    pub tokens: Vec<(String, Timestamp)>,
    pub done: Option<Done>,
}

pub enum Done {
    /// It is shown this once.
    MadeToken(String),
    ChangedPassword,
}

/// Where a sign-in leads if a form is waiting for it.
pub const RESUME: &str = "/resume";

fn password_field(label: &'static str, name: &'static str, kind: &'static str) -> Html {
    view! { <label class="field">{label}<input type="password" name=name autocomplete=kind required /></label> }.html()
}

pub fn sign_in(site: &Site, name: &str, next: &str, error: Option<String>) -> String {
    frame(site, "Sign in", "home", || {
        view! {
            <main class="narrow">
                <h1 class="wordmark">"ibid"<span>"."</span></h1>
                {(next == RESUME).then(|| view! { <p class="notice">"Your sign-in has lapsed. Sign in to go back to what you typed."</p> })}
                {error_notice(error)}
                <form class="stack" method="post" action=site.posting("/sign-in")>
                    {hidden("next", next)}
                    <label class="field">"Name"<input type="text" name="name" value=name.to_owned() autocomplete="username" autocapitalize="off" required autofocus /></label>
                    {password_field("Password", "password", "current-password")}
                    <button>"Sign in"</button>
                </form>
            </main>
        }
        .html()
    })
}

pub fn signed_out(site: &Site) -> String {
    public_page(site, "Signed out", || {
        view! { <p>"You have signed out of ibid. "<a href=format!("{}/sign-in", site.base)>"Sign in"</a></p> }.html()
    })
}

pub fn page(site: &Site, own: &Own) -> String {
    plain_page(site, "Account", || {
        let groups = if own.groups.is_empty() { String::new() } else { format!(", in {}", own.groups.join(", ")) };
        let who =
            own.name.as_ref().map_or("There is no sign-in.".to_owned(), |name| format!("Signed in as {name}{groups}."));
        let admin =
            own.is_admin.then(|| view! { <a class="quiet" href=format!("{}/admin", site.base)>"Administration"</a> });
        let leaving = own.has_session.then(|| site.action("/sign-out", "Sign out", ().html()));
        view! {
            <div class="bar"><p>{who}</p><div class="tools">{admin}{leaving}</div></div>
            {own.name.is_some().then(|| tokens(site, own))}
            {own.has_password.then(|| password(site, own))}
            {data(site, own)}
        }
        .html()
    })
}

fn tokens(site: &Site, own: &Own) -> Html {
    let made = if let Some(Done::MadeToken(token)) = &own.done { Some(token.clone()) } else { None };
    let new = made.map(|token| {
        view! {
            <div class="row notice">
                <label class="field">"Your new token. It is shown only this once"<input type="text" readonly value=token.clone() /></label>
                <button class="quiet scripted" data-copy=token>"Copy"</button>
            </div>
        }
        .html()
    });
    let items = own.tokens.iter().map(|(name, made)| {
        let revoking = site.action("/account/tokens/revoke", "Revoke", hidden("name", name));
        view! { <li><div><b dir="auto">{name.clone()}</b><p class="byline">{moment(*made)}</p></div>{revoking}</li> }
            .html()
    });
    let path = "/account/tokens";
    let fields = view! {
        <label class="field">"Name of a new token"<input type="text" name="name" value=site.typed(path, "name", "") required maxlength="200" /></label>
        <button class="quiet">"Make a token"</button>
    };
    view! {
        <section class="part">
            <h2>"API tokens"</h2>
            {new}
            <ul class="threads">{items.collect::<Vec<_>>()}</ul>
            {site.form(path, "row", fields.html())}
        </section>
    }
    .html()
}

fn password(site: &Site, own: &Own) -> Html {
    let changed = matches!(own.done, Some(Done::ChangedPassword))
        .then(|| view! { <p class="notice done" role="status">"Your password was changed, and you were signed out elsewhere."</p> });
    let fields = view! {
        // It tells a password manager which entry to change.
        <input type="text" value=own.name.clone() autocomplete="username" hidden />
        {password_field("Present password", "old", "current-password")}
        {password_field("New password, of ten characters or more", "new", "new-password")}
        {password_field("The new one again", "repeat", "new-password")}
        <div><button class="quiet">"Change it, and sign out elsewhere"</button></div>
    };
    view! { <section class="part"><h2>"Password"</h2>{changed}{site.form("/account/password", "stack", fields.html())}</section> }.html()
}

fn data(site: &Site, own: &Own) -> Html {
    let path = "/account/delete";
    let leaving = own.name.is_some().then(|| {
        view! { <label class="tick"><input type="checkbox" name="account" checked=site.ticked(path, "account", false) />"Delete my account too"</label> }
    });
    let fields = view! {
        <label class="field">"To delete all of it for good, type “delete”"<input type="text" name="confirm" value=site.typed(path, "confirm", "") required autocomplete="off" /></label>
        {leaving}
        <div><button class="quiet">"Delete my data"</button></div>
    };
    view! {
        <section class="part">
            <h2>"Your data"</h2>
            <p><a href=format!("{}/account/export", site.base) download>"Download all of it"</a>": threads, evidence, uploads and settings."</p>
            {site.form(path, "stack", fields.html())}
        </section>
    }
    .html()
}
