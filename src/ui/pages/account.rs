//! Signing in, and a user's own account.

use jiff::Timestamp;
use leptos::prelude::*;

use super::{Site, action, error_notice, frame, hidden, moment, plain_page};

pub struct Own {
    /// None without sign-in.
    pub name: Option<String>,
    pub groups: Vec<String>,
    pub is_admin: bool,
    pub has_password: bool,
    pub has_session: bool,
    pub tokens: Vec<(String, Timestamp)>,
    /// Shown this once.
    pub new_token: Option<String>,
}

fn password_field(label: &'static str, name: &'static str, kind: &'static str) -> AnyView {
    view! { <label class="field">{label}<input type="password" name=name autocomplete=kind required /></label> }
        .into_any()
}

pub fn sign_in(site: &Site, name: &str, next: &str, error: Option<String>) -> String {
    frame(site, "Sign in", "home", || {
        view! {
            <main class="narrow">
                <h1 class="wordmark">"ibid"<span>"."</span></h1>
                {error_notice(error)}
                <form class="stack" method="post" action=site.posting("/sign-in")>
                    {hidden("next", next)}
                    <label class="field">"Name"<input type="text" name="name" value=name.to_owned() autocomplete="username" autocapitalize="off" required autofocus /></label>
                    {password_field("Password", "password", "current-password")}
                    <button>"Sign in"</button>
                </form>
            </main>
        }
        .into_any()
    })
}

pub fn page(site: &Site, own: &Own, error: Option<String>) -> String {
    plain_page(site, "Account", || {
        let groups = if own.groups.is_empty() { String::new() } else { format!(", in {}", own.groups.join(", ")) };
        let who =
            own.name.as_ref().map_or("There is no sign-in.".to_owned(), |name| format!("Signed in as {name}{groups}."));
        let admin =
            own.is_admin.then(|| view! { <a class="quiet" href=format!("{}/admin", site.base)>"Administration"</a> });
        let leaving = own.has_session.then(|| action(site.posting("/sign-out"), "Sign out", ().into_any()));
        view! {
            <div class="bar"><p>{who}</p><div class="tools">{admin}{leaving}</div></div>
            {error_notice(error)}
            {own.name.is_some().then(|| tokens(site, own))}
            {own.has_password.then(|| password(site, own))}
            {data(site, own)}
        }
        .into_any()
    })
}

fn tokens(site: &Site, own: &Own) -> AnyView {
    let new = own.new_token.clone().map(|token| {
        view! {
            <div class="row notice">
                <label class="field">"Your new token. It is shown only this once"<input type="text" readonly value=token.clone() /></label>
                <button class="quiet scripted" data-copy=token>"Copy"</button>
            </div>
        }
        .into_any()
    });
    let items = own.tokens.iter().map(|(name, made)| {
        let revoking = action(site.posting("/account/tokens/revoke"), "Revoke", hidden("name", name));
        view! { <li><div><b dir="auto">{name.clone()}</b><p class="byline">{moment(*made)}</p></div>{revoking}</li> }
            .into_any()
    });
    view! {
        <section class="part">
            <h2>"API tokens"</h2>
            {new}
            <ul class="threads">{items.collect::<Vec<_>>()}</ul>
            <form class="row" method="post" action=site.posting("/account/tokens")>
                <label class="field">"Name of a new token"<input type="text" name="name" required maxlength="200" /></label>
                <button class="quiet">"Make a token"</button>
            </form>
        </section>
    }
    .into_any()
}

fn password(site: &Site, own: &Own) -> AnyView {
    view! {
        <section class="part">
            <h2>"Password"</h2>
            <form class="stack" method="post" action=site.posting("/account/password")>
                // It tells a password manager which entry to change.
                <input type="text" value=own.name.clone() autocomplete="username" hidden />
                {password_field("Present password", "old", "current-password")}
                {password_field("New password, of ten characters or more", "new", "new-password")}
                <div><button class="quiet">"Change it, and sign out elsewhere"</button></div>
            </form>
        </section>
    }
    .into_any()
}

fn data(site: &Site, own: &Own) -> AnyView {
    let leaving = own
        .name
        .is_some()
        .then(|| view! { <label class="tick"><input type="checkbox" name="account" />"Delete my account too"</label> });
    view! {
        <section class="part">
            <h2>"Your data"</h2>
            <p><a href=format!("{}/account/export", site.base) download>"Download all of it"</a>": threads, evidence, uploads and settings."</p>
            <form class="stack" method="post" action=site.posting("/account/delete")>
                <label class="field">"To delete all of it for good, type “delete”"<input type="text" name="confirm" required autocomplete="off" /></label>
                {leaving}
                <div><button class="quiet">"Delete my data"</button></div>
            </form>
        </section>
    }
    .into_any()
}
