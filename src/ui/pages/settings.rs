//! A user's standing instructions and other preferences.

use leptos::prelude::*;

use super::{Site, ToHtml, hidden, plain_page};
use crate::domain::Preferences;

pub fn page(site: &Site, chosen: &Preferences, has_pictures: bool, is_saved: bool) -> String {
    plain_page(site, "Settings", || {
        let path = "/settings";
        let pictures = view! {
            {hidden("offers", "pictures")}
            <label class="tick"><input type="checkbox" name="pictures" checked=site.ticked(path, "pictures", chosen.shows_pictures) />"Show pictures and videos under answers"</label>
        };
        let fields = view! {
            <label class="field">"Standing instructions. The model is given these with every question."
                <textarea name="instructions" rows="4" dir="auto" placeholder="Use metric units. I am a nurse, so keep the clinical terms.">{super::for_textarea(&site.typed(path, "instructions", &chosen.instructions))}</textarea>
            </label>
            {has_pictures.then_some(pictures)}
            <div class="row"><button>"Save"</button>{is_saved.then(|| view! { <span role="status">"Saved."</span> })}</div>
        };
        let places = [
            ("account", "Your account", "Tokens, signing out, and exporting or deleting your data"),
            ("setup", "Setup", "Chat models, search providers, and where questions go"),
            ("api", "API", "The reference for programs"),
        ];
        let places = places.map(|(path, name, about)| view! { <li><a href=format!("{}/{path}", site.base)>{name}</a><p class="byline">{about}</p></li> });
        view! {
            <section class="part"><h2>"Answers"</h2>{site.form(path, "stack", fields.html())}</section>
            <section class="part"><h2>"You and this server"</h2><ul class="tiles">{places}</ul></section>
        }
        .html()
    })
}
