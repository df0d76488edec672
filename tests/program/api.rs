//! The HTTP interface: events, resuming, stopping, refusals and guards.

use std::sync::atomic::Ordering;

use serde_json::{Value, json};

use crate::support::*;

/// Each event's id, name and data.
fn events(wire: &str) -> Vec<(usize, String, Value)> {
    let events = wire.split("\n\n").filter_map(|event| {
        let field = |name: &str| event.lines().find_map(|line| line.strip_prefix(name));
        Some((
            field("id: ")?.parse().unwrap(),
            field("event: ")?.to_owned(),
            serde_json::from_str(field("data: ")?).unwrap(),
        ))
    });
    events.collect()
}

#[tokio::test]
async fn a_stream_starts_with_ids_ends_with_the_answer_and_can_be_resumed() {
    let (web, ibid) = tides_with_model(&[]).await;
    chat::says(&web, "The Moon pulls on the water [1].");
    let response = ibid.post("/api/v1/ask").json(&json!({"question": QUESTION, "stream": true})).send().await.unwrap();
    let all = events(&response.text().await.unwrap());
    let mut names: Vec<_> = all.iter().map(|(_, name, _)| name.as_str()).filter(|name| *name != "progress").collect();
    names.dedup();
    assert_eq!(names, ["started", "understood", "searched", "read", "sources", "text", "sentence", "related", "done"]);
    let (id, done) = (text(&all[0].2["id"]), &all.last().unwrap().2);
    assert_eq!(
        all.iter().filter(|(_, name, _)| name == "text").map(|(.., data)| text(&data["text"])).collect::<String>(),
        text(&done["text"])
    );
    assert_eq!(&ibid.answer(id).await, done);
    let resumed = ibid.get(&format!("/api/v1/answers/{id}/events")).header("Last-Event-ID", "3").send().await.unwrap();
    assert_eq!(events(&resumed.text().await.unwrap()), all[3..]);
    assert_eq!(web.requests("/search").len(), 1);
}

#[tokio::test]
async fn stopping_keeps_the_text_and_closes_the_models_call() {
    let (web, ibid) = tides_with_model(&[]).await;
    let closed = chat::stalls_after(&web, "The Moon pulls");
    let id = ibid.begin(QUESTION).await;
    eventually("text came", async || ibid.answer(&id).await["text"] == "The Moon pulls").await;
    let answer: Value = ibid.post(&format!("/api/v1/answers/{id}/stop")).send().await.unwrap().json().await.unwrap();
    assert_eq!((text(&answer["status"]), text(&answer["sentences"][0]["text"])), ("cancelled", "The Moon pulls"));
    eventually("the call was closed", async || closed.load(Ordering::SeqCst)).await;
}

#[tokio::test]
async fn hanging_up_closes_the_models_call() {
    let (web, ibid) = tides_with_model(&[("IBID_LLM_TOKEN_TIMEOUT", "1000")]).await;
    for (calls, stream) in [(1, true), (2, false)] {
        let closed = chat::stalls_after(&web, "The Moon pulls");
        let request = ibid.post("/api/v1/ask").json(&json!({"question": QUESTION, "stream": stream}));
        let client = tokio::spawn(async { request.send().await.unwrap().text().await });
        eventually("the model was called", async || web.requests(chat::PATH).len() == calls).await;
        client.abort();
        eventually("the call was closed", async || closed.load(Ordering::SeqCst)).await;
    }
}

#[tokio::test]
async fn bad_requests_are_refused_by_name() {
    let (web, ibid) = tides(&[]).await;
    for (body, status, code) in [
        (json!({"question": " \n"}).to_string(), 400, "empty_question"),
        (json!({"question": "é".repeat(8001)}).to_string(), 400, "question_too_long"),
        (json!({"question": "x".repeat(1 << 20)}).to_string(), 413, "request_too_large"),
        (json!({"question": "q", "recency": "hour"}).to_string(), 400, "invalid_request"),
        (json!({"question": "q", "include_domains": ["a b"]}).to_string(), 400, "invalid_domain"),
        ("{\"question\":".to_owned(), 400, "invalid_request"),
    ] {
        let response = ibid.post("/api/v1/ask").body(body).send().await.unwrap();
        assert_eq!(response.status(), status);
        assert_eq!(response.json::<Value>().await.unwrap()["error"]["code"], code);
    }
    assert_eq!(ibid.answer("unknown").await["error"]["code"], "not_found");
    assert_eq!(web.request_count(), 0);
}

#[tokio::test]
async fn questions_past_capacity_are_refused_and_keep_their_text() {
    let (web, ibid) = tides_with_model(&[("IBID_MAX_ANSWERS", "1")]).await;
    chat::stalls_after(&web, "The");
    let id = ibid.begin(QUESTION).await;
    let refused = ibid.get("/search?q=second+question").send().await.unwrap();
    assert_eq!((refused.status().as_u16(), refused.headers().contains_key("retry-after")), (503, true));
    assert_has(refused.text().await.unwrap(), r#"value="second question""#);
    ibid.post(&format!("/api/v1/answers/{id}/stop")).send().await.unwrap();
    assert_ne!(ibid.begin(QUESTION).await, id);
}

#[tokio::test]
async fn other_sites_cannot_ask() {
    let (web, ibid) = tides(&[("IBID_HOSTS", "ask.example.org")]).await;
    for (name, value) in [
        ("Origin", "https://elsewhere.test"),
        ("Origin", "null"),
        ("Sec-Fetch-Site", "cross-site"),
        ("Host", "rebound.test"),
    ] {
        let response =
            ibid.post("/api/v1/ask").header(name, value).json(&json!({"question": QUESTION})).send().await.unwrap();
        assert_eq!(response.status(), 403, "{name}");
    }
    let linked =
        ibid.get("/search").query(&[("q", "\"><script>")]).header("Sec-Fetch-Site", "cross-site").send().await.unwrap();
    assert_has(linked.headers()["content-security-policy"].to_str().unwrap(), "default-src 'none'");
    assert_has(linked.text().await.unwrap(), r#"value="&quot;&gt;&lt;script&gt;""#);
    assert_eq!(web.request_count(), 0);
    assert_eq!(ibid.get("/").header("Host", "ask.example.org").send().await.unwrap().status(), 200);
}

#[tokio::test]
async fn every_address_is_under_the_base_path() {
    let (_web, ibid) = tides(&[("IBID_BASE_PATH", "/ask/")]).await;
    let answer = ibid.ask(QUESTION).await;
    for page in
        [ibid.page("").await, ibid.page_of(&answer).await, ibid.page("/history").await, ibid.page("/settings").await]
    {
        let page = page.replace("data-key=\"/\"", "");
        assert!(page.matches("=\"/").count() >= 3);
        assert_eq!(page.matches("=\"/").count(), page.matches("=\"/ask/").count(), "{page}");
    }
}

#[tokio::test]
async fn the_home_page_says_where_questions_go() {
    let (_web, ibid) = tides(&[("IBID_SEARCH", ""), ("IBID_SEARXNG_URL", "")]).await;
    assert_has(ibid.page("/").await, "Questions are sent to Tavily, then Wikipedia.");
}

#[tokio::test]
async fn browsers_can_add_it_as_a_search_engine_and_as_an_app() {
    let (_web, ibid) = tides(&[("IBID_BASE_PATH", "/ask"), ("IBID_PUBLIC_URL", "https://example.org/ask/")]).await;
    assert_has(ibid.page("/opensearch.xml").await, r#"template="https://example.org/ask/search?q={searchTerms}""#);
    let manifest: Value = serde_json::from_str(&ibid.page("/manifest.webmanifest").await).unwrap();
    assert_eq!(manifest["start_url"], "/ask/");
    assert_eq!(ibid.status_of(text(&manifest["icons"][0]["src"]).trim_start_matches("/ask")).await, 200);
}
