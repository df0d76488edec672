pub mod chat;
pub mod database;
pub mod docx;
pub mod pdf;
mod program;
mod team;
mod visitor;
mod web;

use std::time::Duration;

use serde_json::Value;

pub use database::{alter, install_fixture, stored_text};
pub use program::{Ibid, command, run};
pub use team::{PASSWORD, Team, add_user, data_in, session_in, sign_in, signed_in};
pub use visitor::{Visitor, location, main_of, source_path, thread_path, value_of};
pub use web::{Seen, Web, html, stream};

pub const QUESTION: &str = "What causes the ocean tides?";
pub const FACT: &str = "Ocean tides are caused by the gravitational pull of the Moon on the water.";
pub const OTHER_FACT: &str = "The Sun also causes ocean tides, which are less than half as high as lunar ones.";

pub fn article(title: &str, body: &str) -> String {
    format!(
        "<!doctype html><html><head><title>{title}</title></head><body><nav><a href='/'>Home</a></nav>\
         <main><h1>{title}</h1>{body}</main><footer>All rights reserved.</footer></body></html>"
    )
}

pub fn paragraph_page(text: &str) -> String {
    article("Tides", &format!("<p>{text}</p>"))
}

/// Sentences that differ from each other and answer no test's question.
pub fn filler(count: usize) -> String {
    let trades = ["baker", "weaver", "printer", "cooper", "glazier", "saddler", "mason"];
    let sentence = |n: usize| {
        format!(
            "<p>The {} at number {n} kept accounts in a ledger and paid the rent in week {}.</p>",
            trades[n % 7],
            n % 52
        )
    };
    (0..count).map(sentence).collect()
}

/// A web with two pages on tides, and a server that searches it.
pub async fn tides(settings: &[(&str, &str)]) -> (Web, Ibid) {
    let web = Web::start().await;
    web.results(&[
        web.page("/moon", paragraph_page(FACT)),
        web.page("/sun", article("The Sun", &format!("<p>{OTHER_FACT}</p>"))),
    ]);
    let ibid = Ibid::start(&web, settings).await;
    (web, ibid)
}

/// The same, with the web's chat server as the model.
pub async fn tides_with_model(settings: &[(&str, &str)]) -> (Web, Ibid) {
    tides(&[&[chat::URL, chat::MODEL], settings].concat()).await
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}

/// The field of each item in a list.
pub fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap_or_else(|| panic!("{list} is not a list")).iter().map(|item| text(&item[field])).collect()
}

#[track_caller]
pub fn assert_has(value: impl ToString, wanted: &str) {
    let value = value.to_string();
    assert!(value.contains(wanted), "{wanted:?} is not in {value}");
}

#[track_caller]
pub fn assert_lacks(value: impl ToString, unwanted: &str) {
    let value = value.to_string();
    assert!(!value.contains(unwanted), "{unwanted:?} is in {value}");
}

/// The reason for which the page at `path` was skipped.
#[track_caller]
pub fn skipped<'a>(answer: &'a Value, path: &str) -> &'a str {
    let skip = answer["skipped"].as_array().unwrap().iter().find(|skip| text(&skip["url"]).ends_with(path));
    text(&skip.unwrap_or_else(|| panic!("{path} was not skipped in {answer}"))["reason"])
}

/// The deadline only keeps a broken test from hanging.
pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    for _ in 0..6000 {
        if holds().await {
            return;
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    panic!("it never happened that {what}");
}

/// Equal, but for fields that only `now` has.
pub fn assert_holds(now: &Value, then: &Value) {
    match (now, then) {
        (_, Value::Object(fields)) => fields.iter().for_each(|(name, then)| assert_holds(&now[name], then)),
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter().zip(then).for_each(|(now, then)| assert_holds(now, then))
        }
        _ => assert_eq!(now, then),
    }
}
