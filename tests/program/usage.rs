//! What is counted, and each person's limits.

use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn limits_are_each_persons_own() {
    for (limit, code) in [
        (("IBID_QUESTIONS_PER_MINUTE", "1"), "rate_limited"),
        (("IBID_QUESTIONS_PER_DAY", "1"), "quota_used"),
        (("IBID_TOKENS_PER_DAY", "50"), "quota_used"),
    ] {
        let team = Team::start(&[chat::URL, chat::MODEL, limit]).await;
        chat::says(&team.web, "The Moon pulls on the water [1].");
        team.member.ask_with(json!({"question": QUESTION, "private": true})).await;
        let refused = team.member.post("/api/v1/ask").json(&json!({"question": QUESTION})).send().await.unwrap();
        assert!(refused.status() == 429 && refused.headers().contains_key("retry-after"), "{limit:?}");
        assert_has(refused.text().await.unwrap(), code);
        let usage = team.owner.ask(QUESTION).await["usage"].take();
        let tokens = usage["prompt_tokens"].as_u64().unwrap() + usage["completion_tokens"].as_u64().unwrap();
        assert_has(team.owner.page("/admin").await, &format!("administrator</div></td><td>1</td><td>{tokens}</td>"));
    }
}

#[tokio::test]
async fn deleting_an_account_gives_no_fresh_quota() {
    let settings = [("IBID_AUTH", "proxy"), ("IBID_TRUSTED_PROXIES", "127.0.0.1"), ("IBID_QUESTIONS_PER_DAY", "1")];
    let (_web, ibid) = tides(&settings).await;
    let guest = ibid.with_header("x-forwarded-user", "guest");
    guest.ask(QUESTION).await;
    assert_eq!(guest.submit("/account/delete", &[("confirm", "delete"), ("account", "on")]).await.status(), 200);
    assert_eq!(guest.submit("/answers", &[("q", QUESTION)]).await.status(), 429);
    assert_eq!(guest.with_header("host", "rebound.test").status_of("/history").await, 403);
}

#[tokio::test]
async fn every_way_of_asking_is_counted_with_no_quota_set() {
    let team = Team::start(&[chat::URL, chat::MODEL]).await;
    chat::says(&team.web, "The Moon pulls on the water [1].");
    team.member.ask_with(json!({"question": QUESTION, "private": true})).await;
    for (path, request) in [
        ("/v1/chat/completions", json!({"messages": [{"role": "user", "content": QUESTION}]})),
        ("/v1/responses", json!({"input": QUESTION})),
        ("/search", json!({"query": QUESTION})),
    ] {
        assert_eq!(team.member.post(path).json(&request).send().await.unwrap().status(), 200);
    }
    let page = team.owner.page("/admin").await;
    assert_has(&page, "crew</div></td><td>4</td>");
    assert_lacks(&page, "crew</div></td><td>4</td><td>0</td>");
}

#[tokio::test]
async fn a_question_that_is_refused_or_fails_spends_no_quota() {
    let (web, ibid) = tides(&[("IBID_QUESTIONS_PER_DAY", "1")]).await;
    let gone = ibid.post("/api/v1/ask").json(&json!({"question": QUESTION, "thread": "gone"})).send().await.unwrap();
    let unreadable = ibid.send_parts("/answers", &[("q", b"What is this?"), ("blank.txt", b" ")]).await;
    assert_eq!([gone.status(), unreadable.status()], [404, 400]);
    let failed = ibid.ask_with(json!({"question": QUESTION, "within": "documents"})).await;
    assert_eq!([&failed["status"], &ibid.ask(QUESTION).await["status"]], ["failed", "answered"]);
    assert_eq!(ibid.submit("/answers", &[("q", QUESTION)]).await.status(), 429);
    assert_eq!(web.requests("/search").len(), 1);
}
