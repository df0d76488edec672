//! The island. It follows an answer's events, and takes over from the streamed HTML once it has caught up.

use leptos::prelude::*;

use super::{answer, prose::prose};
use crate::domain::{Answer, Status};

/// It replaces the element with the id `placeholder`. `page` names this load of the page, so that the server can end
/// its HTML stream.
#[island]
pub fn LiveAnswer(base: String, id: String, placeholder: String, page: String, proof: String) -> impl IntoView {
    let answer = RwSignal::new(Answer::default());
    let is_lost = RwSignal::new(false);
    let events = format!("{base}/api/v1/answers/{id}/events?page={page}");
    Effect::new(move || browser::follow(&events, placeholder.clone(), answer, is_lost));

    let has_started = Memo::new(move |_| answer.with(|answer| !answer.id.is_empty()));
    let is_running = Memo::new(move |_| answer.with(|answer| answer.status == Status::Running));
    Effect::new(move || {
        if !is_running.get() {
            browser::announce_end()
        }
    });
    let progress = Memo::new(move |_| answer.with(|answer| answer.progress.clone()));
    let sources = Memo::new(move |_| answer.with(|answer| answer.sources.clone()));
    let [base, id, proof] = [base, id, proof].map(StoredValue::new);
    let plan = Memo::new(move |_| answer.with(|answer| answer.plan.clone()));
    let is_searching = Memo::new(move |_| answer.with(|answer| !answer.plan.is_empty() && answer.sources.is_empty()));
    let button = move |action: &'static str| {
        let url = move |root: &str| {
            format!("{}{root}/answers/{}/{action}{}", base.get_value(), id.get_value(), proof.get_value())
        };
        answer::action_button(url(""), action, move |event| {
            if browser::post(&url("/api/v1")) {
                event.prevent_default();
            }
        })
    };
    move || {
        has_started.get().then(|| {
            view! {
                <div class="answer" data-finished=move || (!is_running.get()).then(|| format!("{}/answers/{}/finished", base.get_value(), id.get_value()))>
                    {move || is_running.get().then(|| button("stop"))}
                    {move || (is_running.get() && is_searching.get()).then(|| (plan.with(|plan| answer::plan(plan)), button("now")))}
                    <div class="status" role="status">{move || progress.with(|progress| answer::progress(progress.as_ref()))}</div>
                    {move || sources.with(|sources| answer::source_cards(sources))}
                    <div class="prose" aria-busy=move || is_running.get().to_string()>{move || answer.with(prose)}</div>
                    {move || is_lost.get().then(|| view! { <p class="notice error" role="alert">"The connection to ibid was lost. If this stays, reload the page."</p> })}
                </div>
            }
        })
    }
}

#[cfg(feature = "hydrate")]
mod browser {
    use leptos::prelude::*;
    use wasm_bindgen::{JsCast, closure::Closure};
    use web_sys::{EventSource, MessageEvent};

    use crate::domain::{Answer, Event};

    /// The browser reconnects by itself, and resumes from the last event that it saw.
    pub fn follow(url: &str, placeholder: String, answer: RwSignal<Answer>, is_lost: RwSignal<bool>) {
        let Ok(source) = EventSource::new(url) else { return };
        let on_event = Closure::<dyn Fn(MessageEvent)>::new({
            let (source, is_needed) = (source.clone(), std::cell::Cell::new(true));
            move |message: MessageEvent| {
                let Some(event) = message.data().as_string().and_then(|data| Event::from_wire(&message.type_(), &data))
                else {
                    return;
                };
                match event {
                    Event::Started { .. } => match document().get_element_by_id(&placeholder) {
                        // The page has had the whole answer meanwhile, and its reader may be using it.
                        Some(streamed) if matches!(streamed.query_selector(".outcome"), Ok(Some(_))) => {
                            is_needed.set(false);
                            source.close();
                        }
                        streamed => streamed.into_iter().for_each(|streamed| streamed.remove()),
                    },
                    Event::Done(_) => source.close(),
                    _ => {}
                }
                if is_needed.get() {
                    answer.update(|answer| answer.apply(&event));
                }
            }
        });
        let on_event = on_event.into_js_value();
        for name in Event::NAMES {
            let _ = source.add_event_listener_with_callback(name, on_event.unchecked_ref());
        }
        let mark = |lost: bool| Closure::<dyn Fn()>::new(move || is_lost.set(lost)).into_js_value();
        source.set_onerror(Some(mark(true).unchecked_ref()));
        source.set_onopen(Some(mark(false).unchecked_ref()));
    }

    /// The page's script then fetches what follows the text. The timer lets the view catch up first.
    pub fn announce_end() {
        set_timeout(
            || drop(web_sys::Event::new("answered").map(|event| document().dispatch_event(&event))),
            Default::default(),
        );
    }

    /// Whether the browser took the request on.
    pub fn post(url: &str) -> bool {
        window().navigator().send_beacon(url).unwrap_or(false)
    }
}

/// Effects and handlers never run on the server.
#[cfg(not(feature = "hydrate"))]
mod browser {
    use leptos::prelude::RwSignal;

    pub fn follow(_: &str, _: String, _: RwSignal<super::Answer>, _: RwSignal<bool>) {}

    pub fn announce_end() {}

    pub fn post(_: &str) -> bool {
        false
    }
}
