//! The page on which a draft is given to be audited.

use leptos::prelude::*;

use super::{
    Choices, Site, ToHtml,
    controls::{self, Look},
    error_notice, for_textarea,
    form::Refill,
    hidden, plain_page,
    setup::Overview,
};
use crate::domain::{Question, Within};

pub fn page(site: &Site, overview: &Overview, choices: &Choices, question: &Question, is_private: bool) -> String {
    plain_page(site, "Audit a draft", || {
        let (refill, scope) = (site.refill.as_deref(), &question.scope);
        let within = (!choices.collections.is_empty() || scope.within != Within::Both)
            .then(|| controls::within_as(Look::Field, choices, scope));
        let sending = match overview.search_providers() {
            [] => "No search provider is set up, so claims are looked for only in your documents and the draft's own links.".to_owned(),
            names => format!(
                "The draft's claims will be sent to search, at {}, and its links will be opened.{}",
                names.join(" or "),
                if choices.collections.is_empty() { "" } else { " Choose Files only to keep the claims on this server." }
            ),
        };
        view! {
            <p>"ibid looks for a source for each claim, and gives your text back marked: supported, contradicted, or no source found. Opinions and headings are left alone."</p>
            {error_notice(refill.and_then(Refill::take_message))}
            <form class="stack audit" method="post" enctype="multipart/form-data" action=site.posting("/answers")>
                {site.once_field()}{hidden("mode", "audit")}
                <label class="field">"Your draft"
                    <textarea name="q" rows="9" dir="auto" placeholder="Paste an essay, an article, or another assistant's answer" autofocus>{for_textarea(&question.text)}</textarea>
                </label>
                <div class="pair">{choices.has_web.then(|| controls::focus_as(Look::Field, choices, scope))}{controls::period(choices, scope)}{within}</div>
                {controls::private(is_private)}
                {refill.map(Refill::held_files)}
                <label class="field">"Or upload it: Word, PDF, Markdown or text"<input type="file" name="files" /></label>
                <p class="notice" id="sending">{sending}</p>
                <div><button aria-describedby="sending">"Audit"</button></div>
            </form>
        }
        .html()
    })
}
