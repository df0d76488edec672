//! Shows a form that was not taken on its own page again, with the reason and all that was typed and attached.

use std::sync::Arc;

use super::{Page, Visit, fields::QuestionFields, forms::Form, setup};
use crate::{
    app::{Place, Refused},
    domain::Problem,
    server::{body::Filled, error::Refusal},
    ui::pages::form::Refill,
};

/// If its page has gone, the refusal stands alone.
pub async fn in_place(visit: Visit, form: Form, refusal: Refusal) -> Page {
    match page_with(visit, form, Some(refusal.problem.clone())).await {
        Ok(page) => Ok(refusal.with_body(page)),
        Err(_) => Err(refusal),
    }
}

pub async fn page_with(mut visit: Visit, form: Form, problem: Option<Problem>) -> Page {
    let mut refill = Refill::new(&form.path, form.fields.clone(), problem);
    if !form.files.is_empty() && refill.code != "unreadable_file" {
        let names = form.files.iter().map(|file| file.name.clone()).collect();
        refill.held = Some((visit.server.forms.hold(form.clone()).await, names));
    }
    if matches!(form.path.as_str(), "/answers" | "/plans" | "/sets") {
        return with_question(visit, &form, refill).await;
    }
    refill.filters = Filled::<QuestionFields>::parse(form.encoded().as_bytes()).ok().map(|it| it.ask().question.scope);
    visit.site.refill = Some(Arc::new(refill));
    let history = form.field("back").and_then(|back| back.strip_prefix(&visit.site.base)?.strip_prefix("/history?"));
    match (&form.path.split('/').skip(1).collect::<Vec<_>>()[..], history) {
        (["threads", ..], Some(query)) => visit.history(Filled::parse(query.as_bytes())?).await,
        (["threads", id, ..], None) => visit.thread(&id.to_string().into(), false).await,
        (["answers", id, ..], _) => {
            let turn = visit.app.threads.turn(&visit.user, &id.to_string().into()).await?;
            visit.thread(&turn.answer.thread, false).await
        }
        (["projects" | "collections"], _) => visit.projects().await,
        (["projects" | "collections", id, ..], _) => {
            visit.project(&id.to_string().into(), Default::default(), &Default::default()).await
        }
        (["settings" | "sets", ..], _) => visit.settings(false).await,
        (["setup", "chat"], _) => {
            visit.new_server(Filled::<setup::Fields>::parse(form.encoded().as_bytes())?.kind).await
        }
        (["setup", "chat", id, ..], _) => visit.chat_server(id, false).await,
        (["setup", "search", name], _) => visit.search_provider(setup::provider(name)?).await,
        (["setup", ..], _) => visit.setup(None, None).await,
        (["watches", ..], _) => visit.watches().await,
        (["account", ..], _) => visit.account(None).await,
        _ => Err(Refused::NotFound("form").into()),
    }
}

async fn with_question(mut visit: Visit, form: &Form, mut refill: Refill) -> Page {
    let fields: QuestionFields = Filled::parse(form.encoded().as_bytes())?;
    let mut ask = visit.ask_in(&fields).await.unwrap_or_else(|_| fields.ask());
    let (thread, target) = match &ask.place {
        Place::After(thread) => (Some(thread.clone()), thread.to_string()),
        Place::InsteadOf(id) => {
            (visit.app.threads.turn(&visit.user, id).await.ok().map(|turn| turn.answer.thread), id.to_string())
        }
        _ => Default::default(),
    };
    if let Some(thread) = &thread {
        ask.project =
            visit.app.collections.project_of(&visit.user, thread).await?.map(|project| project.id.to_string());
    }
    let thread = match thread.filter(|_| refill.code != "thread_full") {
        Some(thread) => visit.app.threads.get(&visit.user, &thread).await.ok().map(|thread| thread.id),
        None => None,
    };
    // A thread that is gone or full can take no more, but the question can still start one.
    refill.target = if thread.is_some() { target } else { String::new() };
    refill.question = Some(ask.question.clone());
    visit.site.refill = Some(Arc::new(refill));
    if let Some(thread) = thread {
        return visit.thread(&thread, false).await;
    }
    ask.place = if ask.place.is_private() { Place::Private } else { Place::NewThread };
    visit.home(&ask).await
}
