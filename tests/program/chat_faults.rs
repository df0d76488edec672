//! What chat models and their servers do wrong.

use axum::{Json, http::StatusCode, response::IntoResponse};
use serde_json::{Value, json};

use crate::support::*;

#[track_caller]
fn assert_quoted_because(answer: &Value, cause: &str) {
    assert_eq!((&answer["status"], &answer["model"]), (&json!("answered"), &Value::Null));
    assert_has(&answer["text"], FACT);
    assert_eq!(each(&answer["notices"], "code"), ["model_unavailable"]);
    assert_has(&answer["notices"], cause);
}

#[tokio::test]
async fn what_the_server_refuses_is_dropped_and_remembered() {
    let (web, ibid) = tides_with_model(&[("IBID_LLM_TEMPERATURE", "0.2")]).await;
    web.on(chat::PATH, |seen| {
        let refusal =
            |message: &str| (StatusCode::BAD_REQUEST, Json(json!({"error": {"message": message}}))).into_response();
        match () {
            () if seen.json.get("temperature").is_some() => refusal("Unsupported value: 'temperature'"),
            () if seen.json["messages"][0]["role"] == "system" => refusal("System role not supported"),
            () => chat::reply("The Moon [1]."),
        }
    });
    for calls in [3, 4] {
        assert_eq!(ibid.ask(QUESTION).await["text"], "The Moon [1].");
        assert_eq!(web.requests(chat::PATH).len(), calls);
    }
    let fresh = Ibid::start(&web, &[chat::URL, chat::MODEL, ("IBID_LLM_TEMPERATURE", "0.2")]).await;
    let (one, two) = tokio::join!(fresh.ask(QUESTION), fresh.ask(QUESTION));
    assert_eq!([&one["notices"], &two["notices"]], [&json!([]); 2]);
    let last = web.requests(chat::PATH).pop().unwrap().json;
    assert_eq!(last.as_object().unwrap().len(), 3, "only model, messages and stream: {last}");
}

#[tokio::test]
async fn a_model_that_gives_no_text_is_replaced_by_quotations() {
    let (web, ibid) = tides_with_model(&[("IBID_LLM_KEY", "sk-hush"), ("IBID_LLM_FIRST_TOKEN_TIMEOUT", "3")]).await;
    web.json(chat::PATH, 401, json!({"error": {"message": "Incorrect API key: sk-hush", "code": 401}}));
    let answer = ibid.ask(QUESTION).await;
    assert_quoted_because(&answer, "IBID_LLM_KEY");
    assert_lacks(format!("{answer}{}", ibid.log()), "sk-hush");
    web.never_replies(chat::PATH);
    assert_quoted_because(&ibid.ask(QUESTION).await, "sent nothing");
    chat::stalls_after(&web, "");
    assert_quoted_because(&ibid.ask(QUESTION).await, "sent nothing");
    chat::says(&web, "<think>It never stops thinking");
    assert_quoted_because(&ibid.ask(QUESTION).await, "no answer");
    web.serve(chat::PATH, (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "3600")]));
    assert_quoted_because(&ibid.ask(QUESTION).await, "429");
}

#[tokio::test]
async fn a_model_that_is_down_is_named() {
    // Bound but not listening, so that the port is ours and refuses connections.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let (_web, ibid) =
        tides_with_model(&[("IBID_LLM_URL", &format!("http://{}/v1", socket.local_addr().unwrap()))]).await;
    assert_quoted_because(&ibid.ask(QUESTION).await, "IBID_LLM_URL");
}

#[tokio::test]
async fn a_reply_that_breaks_off_is_kept_and_marked() {
    let (web, ibid) = tides_with_model(&[("IBID_LLM_TOKEN_TIMEOUT", "1")]).await;
    let start = "The Moon pulls on the water [1]. The Sun";
    let assert_cut = async |cause: &str| {
        let answer = ibid.ask(QUESTION).await;
        assert_eq!((text(&answer["status"]), text(&answer["text"])), ("answered", start));
        assert_eq!(each(&answer["notices"], "code"), ["cut_short"]);
        assert_has(&answer["notices"], cause);
    };
    chat::stalls_after(&web, start);
    assert_cut("stalled").await;
    let finish = |reason| chat::chunk(json!({"choices": [{"finish_reason": reason}]}));
    for (rest, cause) in [
        (String::new(), "closed the connection"),
        (finish("length"), "length"),
        (
            finish("stop") + &chat::chunk(json!({"choices": [], "error": {"message": "overloaded", "code": 502}})),
            "overloaded",
        ),
        ("event: error\ndata: {\"error\":{\"message\":\"out of memory\"}}\n\n".to_owned(), "out of memory"),
    ] {
        chat::sends(&web, chat::token(start) + &rest);
        assert_cut(cause).await;
    }
}

#[tokio::test]
async fn odd_but_whole_streams_need_no_notice() {
    let (web, ibid) = tides_with_model(&[]).await;
    let odd = [
        json!({"choices": [], "usage": {}}),
        json!({"choices": [{"delta": {"content": null, "reasoning": "Hm.", "reasoning_content": "Hm."}}]}),
        json!({"choices": [{"delta": {"content": [{"type": "thinking"}, {"type": "text", "text": "The "}]}}]}),
        json!({"choices": [{"content_filter_results": {}}], "error": null}),
    ];
    let wire = format!(": hello\n\n{}{}data: [DONE]\n\n", odd.map(chat::chunk).concat(), chat::token("Moon [1]."));
    chat::sends(&web, wire.replace('\n', "\r\n"));
    let answer = ibid.ask(QUESTION).await;
    assert_eq!((&answer["text"], &answer["notices"]), (&json!("The Moon [1]."), &json!([])));
}

#[tokio::test]
async fn the_prompt_is_fitted_to_the_window_and_shrinks_on_overflow() {
    let (web, ibid) = tides_with_model(&[("IBID_LLM_CONTEXT", "1500")]).await;
    web.page("/moon", article("Tides", &format!("{}<h2>Cause</h2><p>{FACT}</p>", filler(300))));
    web.on(chat::PATH, |seen| match chat::prompt_of(&seen).len() {
        ..2200 => chat::reply("The Moon [1]."),
        _ => (
            StatusCode::BAD_REQUEST,
            Json(json!({"error": {"code": "context_length_exceeded", "message": "Too long"}})),
        )
            .into_response(),
    });
    assert_eq!(ibid.ask(QUESTION).await["text"], "The Moon [1].");
    let first = chat::prompt_of(&web.requests(chat::PATH)[0]);
    assert!((2200..1500 * 4).contains(&first.len()), "{}", first.len());
    assert_has(chat::last_prompt(&web), FACT);
}

#[tokio::test]
async fn thinking_and_markers_are_cleaned_across_chunks() {
    let (web, ibid) = tides_with_model(&[]).await;
    chat::says(
        &web,
        "Let me see. Perhaps [2].\n</think>\nThe Moon and the Sun cause ocean tides【1-2】. Cheese helps [99]. In [2024] `a[1]` ran.\n\nSources:\n[1] https://made.up",
    );
    let answer = ibid.ask(QUESTION).await;
    assert_eq!(answer["text"], "The Moon and the Sun cause ocean tides[1][2]. Cheese helps. In [2024] `a[1]` ran.");
    assert_eq!(answer["sentences"][1]["citations"], json!([]));
}

#[tokio::test]
async fn markup_from_models_and_pages_stays_text() {
    let (web, ibid) = tides_with_model(&[]).await;
    web.page("/moon", article("&lt;img src=x onerror=alert(1)&gt;", &format!("<p>{FACT}</p>")));
    chat::says(
        &web,
        "<script>alert(1)</script>\n\nSee [this](javascript:alert(1)), ![i](http://x.test/i.png) and <http://made.up> [1].",
    );
    let answer = ibid.ask(&format!("{QUESTION} </title><img src=y>")).await;
    let reader = format!("{}/answers/{}/sources/1", thread_path(&answer), text(&answer["id"]));
    let page = ibid.page_of(&answer).await + &ibid.page(&reader).await + &ibid.page("/history").await;
    assert_has(&page, "&lt;script&gt;alert(1)");
    for markup in ["<script>", "<img src=x", "<img src=y", "javascript:", "x.test", "href=\"http://made.up"] {
        assert_lacks(&page, markup);
    }
}

#[tokio::test]
async fn an_error_that_only_mentions_the_system_does_not_cost_the_system_role() {
    let (web, ibid) = tides_with_model(&[]).await;
    for failures in [1, 3] {
        let calls = std::sync::atomic::AtomicUsize::new(0);
        web.on(chat::PATH, move |_| match calls.fetch_add(1, std::sync::atomic::Ordering::SeqCst) < failures {
            true => (StatusCode::INTERNAL_SERVER_ERROR, "The system is overloaded").into_response(),
            false => chat::reply("The Moon [1]."),
        });
        ibid.ask(QUESTION).await;
        assert_eq!(ibid.ask(QUESTION).await["text"], "The Moon [1].");
        assert_eq!(web.requests(chat::PATH).pop().unwrap().json["messages"][0]["role"], "system");
    }
}

#[tokio::test]
async fn a_model_that_loops_leaves_a_short_answer() {
    let (web, ibid) = tides_with_model(&[]).await;
    let repeated = |text: &str| chat::token(FACT) + &chat::token(text).repeat(4000) + &chat::ending();
    chat::sends(&web, repeated("[1][2]"));
    assert_eq!(ibid.ask(QUESTION).await["text"].to_string().matches("[1]").count(), 1);
    for (text, most) in [(" The Moon pulls on the water [1].", 10), (" and [1]", 1002)] {
        chat::sends(&web, repeated(text));
        let answer = ibid.ask(QUESTION).await;
        assert!(answer["text"].to_string().matches("[1]").count() <= most, "{text}");
        assert_has(&answer["notices"], "would not stop");
    }
}
