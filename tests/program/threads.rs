//! Follow-ups, asking again, and the controls of a question.

use axum::http::header;
use serde_json::{Value, json};

use crate::support::*;

const HEIGHT: &str = "The highest ocean tides reach sixteen metres in the Bay of Fundy.";

fn last_query(web: &Web) -> String {
    web.requests("/search").last().unwrap().parameter("q")
}

fn paths(answer: &Value) -> Vec<&str> {
    each(&answer["sources"], "url").into_iter().map(|url| url.rsplit('/').next().unwrap()).collect()
}

#[tokio::test]
async fn a_follow_up_carries_the_subject_and_reuses_pages() {
    let (web, ibid) = tides(&[]).await;
    // It cannot come from the page cache.
    let moon = web.serve("/moon", ([(header::CACHE_CONTROL, "no-store")], html(paragraph_page(FACT))));
    let first = ibid.ask(QUESTION).await;
    web.results(&[web.page("/fundy", article("Fundy", &format!("<p>{HEIGHT}</p>"))), moon]);
    let second = ibid.follow_up(&first, "How high do they get?").await;
    assert_eq!((last_query(&web).as_str(), &second["thread"]), ("How high do ocean tides get?", &first["thread"]));
    assert_has(&second["text"], "sixteen metres");
    assert_eq!(web.requests("/moon").len(), 1);
    let reused = second["read"].as_array().unwrap().iter().filter(|page| page["reused"] == true);
    assert_eq!(reused.count(), 2);

    ibid.follow_up(&second, "Who wrote Moby-Dick?").await;
    assert_eq!(last_query(&web), "Who wrote Moby-Dick?");
}

#[tokio::test]
async fn the_model_rewrites_and_never_sees_an_earlier_turns_numbers() {
    let (web, ibid) = tides_with_model(&[]).await;
    let rewritten = "How high are the highest ocean tides?";
    chat::says_in_turn(
        &web,
        &[&format!("{FACT} [1]"), &format!("<think>Hm.</think>{rewritten}"), &format!("{HEIGHT} [1]")],
    );
    let first = ibid.ask(QUESTION).await;
    assert_eq!(web.requests(chat::PATH).len(), 1);
    web.results(&[web.page("/fundy", article("Fundy", &format!("<p>{HEIGHT}</p>")))]);
    let second = ibid.follow_up(&first, "How high do they get?").await;
    assert_eq!((last_query(&web).as_str(), text(&second["rewritten"])), (rewritten, rewritten));
    assert_has(chat::last_prompt(&web), &format!("Answered: {FACT}\n"));
    assert_eq!((paths(&first)[0], paths(&second)[0]), ("moon", "fundy"));
    assert_has(&second["sentences"][0]["quotes"][0]["link"], "/fundy#");
}

#[tokio::test]
async fn a_rubbish_or_failed_rewriting_falls_back_on_the_subject() {
    let (web, ibid) = tides_with_model(&[]).await;
    chat::says(&web, "As a language model, I have no opinion.");
    let first = ibid.ask(QUESTION).await;
    ibid.follow_up(&first, "How high do they get?").await;
    assert_eq!(last_query(&web), "How high do ocean tides get?");
    web.json(chat::PATH, 401, json!({"error": "no"}));
    ibid.follow_up(&first, "When are they lowest?").await;
    assert_eq!(last_query(&web), "When are ocean tides lowest?");
}

#[tokio::test]
async fn editing_and_leaving_out_a_source_make_new_versions_of_the_turn() {
    let (_web, ibid) = tides(&[]).await;
    let first = ibid.ask(QUESTION).await;
    let later = ibid.follow_up(&first, "What about the Sun?").await;
    let without = ibid.answer_to_form(&format!("/answers/{}/retry", text(&first["id"])), &[("without", "1")]).await;
    assert_eq!((paths(&first), paths(&without)), (vec!["moon", "sun"], vec!["sun"]));
    assert_eq!(skipped(&without, "/moon"), "left out, as you asked");
    let edited =
        ibid.answer_to_form("/answers", &[("replaces", text(&without["id"])), ("q", "Why do tides rise?")]).await;
    assert!(edited["rewritten"].is_null());
    assert_eq!(ibid.thread(text(&first["thread"])).await["title"], "Why do tides rise?");

    let turns = ibid.thread(text(&first["thread"])).await["turns"].take();
    assert_eq!((&turns[0]["answer"], &turns[1]["answer"]), (&edited, &later));
    assert_eq!(turns[0]["earlier_versions"].as_array().unwrap().len(), 2);
}

#[tokio::test]
async fn the_model_the_length_and_standing_instructions_reach_the_prompt() {
    let (web, ibid) = tides_with_model(&[("IBID_LLM_MODEL", "small, large")]).await;
    chat::says(&web, "The Moon pulls on the water [1].");
    let instructions = "Use metres & <b>litres</b>.</textarea>";
    ibid.submit("/settings", &[("instructions", instructions)]).await;
    assert_has(ibid.page("/settings").await, "Use metres &amp; &lt;b>litres&lt;/b>.&lt;/textarea>");
    assert_eq!(ibid.ask(QUESTION).await["model"], "small");
    ibid.ask_with(json!({"question": QUESTION, "model": "large", "length": "short"})).await;
    assert_eq!(web.requests(chat::PATH)[1].json["model"], "large");
    assert_has(chat::last_prompt(&web), instructions);
    assert_has(chat::last_prompt(&web), "one or two sentences");

    let quoted = ibid.ask_with(json!({"question": QUESTION, "model": "quotations", "length": "short"})).await;
    assert_eq!((each(&quoted["sentences"], "text"), web.requests(chat::PATH).len()), (vec![FACT], 2));
    let refused = ibid.submit("/answers", &[("q", QUESTION), ("model", "other")]).await;
    assert_has(refused.text().await.unwrap(), "Choose among small, large, quotations.");
    let long = "word ".repeat(500);
    assert_has(ibid.submit("/settings", &[("instructions", &long)]).await.text().await.unwrap(), &long);
}

#[tokio::test]
async fn related_questions_come_from_headings_and_on_request_from_the_model() {
    let (web, ibid) = tides_with_model(&[]).await;
    let body = format!("<p>{FACT}</p><h2>Why are spring tides higher?</h2><p>{OTHER_FACT}</p>");
    web.results(&[web.page("/moon", article("Tides", &body))]);
    chat::says_in_turn(
        &web,
        &["The Moon pulls on the water [1].", &format!("Sure:\n1. What is a neap tide?\n2. {QUESTION}")],
    );
    let answer = ibid.ask(QUESTION).await;
    assert_eq!((&answer["related"], web.requests(chat::PATH).len()), (&json!(["Why are spring tides higher?"]), 1));
    for _ in 0..2 {
        let form = ibid.submit(&format!("/answers/{}/related", text(&answer["id"])), &[]).await;
        assert_has(form.text().await.unwrap(), "What is a neap tide?");
    }
    assert_eq!(web.requests(chat::PATH).len(), 2);
    assert_eq!(
        ibid.answer(text(&answer["id"])).await["related"],
        json!(["What is a neap tide?", "Why are spring tides higher?"])
    );
}

#[tokio::test]
async fn a_saved_set_narrows_the_search_and_the_threads_pages_too() {
    let (web, ibid) = tides(&[]).await;
    let other = Web::start_on("127.0.0.2").await;
    web.results(&[web.page("/moon", paragraph_page(FACT)), other.page("/sun", paragraph_page(OTHER_FACT))]);
    let fields = [("q", "kept"), ("set_name", " Tide  tables"), ("include", "http://127.0.0.2/x; example.org")];
    assert_has(ibid.submit("/sets", &fields).await.text().await.unwrap(), r#"value="kept""#);
    let twin = [("set_name", "Tide tables"), ("include", "example.com")];
    assert_has(ibid.submit("/sets", &twin).await.text().await.unwrap(), "You have a project of that name");
    assert_has(ibid.page("/projects").await, "only 127.0.0.2, example.org");

    let first = ibid.ask(QUESTION).await;
    let narrowed = ibid.ask_with(json!({"question": QUESTION, "set": "Tide tables", "thread": first["thread"]})).await;
    assert_eq!((paths(&first).len(), paths(&narrowed)), (2, vec!["sun"]));
    ibid.submit("/sets/delete", &[("set", "Tide tables")]).await;
    assert_eq!(ibid.submit("/answers", &[("q", QUESTION), ("set", "Tide tables")]).await.status(), 400);
}

#[tokio::test]
async fn the_terminal_follows_up_in_the_same_history() {
    let data = tempfile::tempdir().unwrap();
    let settings = [("IBID_DATA_DIR", data.path().to_str().unwrap())];
    let (web, ibid) = tides(&settings).await;
    let first: Value = serde_json::from_str(&run(&web, &settings, &["ask", "--json", QUESTION]).await.out).unwrap();
    run(&web, &settings, &["ask", "--thread", text(&first["thread"]), "How high do they get?"]).await;
    assert_eq!(last_query(&web), "How high do ocean tides get?");
    assert_has(ibid.page("/history").await, "2 questions");
    assert_eq!(run(&web, &settings, &["ask", "--thread", "gone", "Why?"]).await.code, 2);
}

#[tokio::test]
async fn an_address_in_an_earlier_question_is_never_searched_for() {
    let (web, ibid) = tides(&[]).await;
    let first = ibid.ask(&format!("Summarise {}/moon?token=secret", web.url)).await;
    ibid.follow_up(&first, "Tell me more").await;
    assert_eq!(last_query(&web), "Tides");
}
