//! Messages that are no look-ups: reworks, remarks, sums and tasks, and what later turns take from them.

use serde_json::{Value, json};

use crate::support::*;

const SCRIPT: &str = "```python\nfor hour in range(12):\n    print(2 ** hour, levels[1])\n```";

fn searches(web: &Web) -> Vec<String> {
    web.requests("/search").iter().map(|request| request.parameter("q")).collect()
}

#[tokio::test]
async fn a_rework_gets_the_answer_as_it_was_written_and_is_checked_against_the_same_evidence() {
    let (web, ibid) = tides_with_model(&[]).await;
    let (written, reworked) =
        (format!("{FACT} [1]\n\n{SCRIPT}"), format!("- {FACT} [1]\n- The tides are 900 m high [1]."));
    chat::says_in_turn(&web, &[&written, &reworked]);
    let first = ibid.ask(QUESTION).await;
    ibid.follow_up(&first, "Thanks a lot!").await;
    let second = ibid.follow_up(&first, "could you turn that into a bulleted list").await;
    assert_eq!((text(&second["kind"]), searches(&web).len(), web.requests(chat::PATH).len()), ("rework", 1, 2));
    assert_has(chat::last_prompt(&web), &written);
    assert_has(chat::last_prompt(&web), OTHER_FACT);
    assert_eq!(each(&second["sources"], "url"), each(&first["sources"], "url"));
    assert_eq!(each(&second["sentences"], "verdict")[0], "supported");
    assert!(["unsupported", "contradicted"].contains(&each(&second["sentences"], "verdict")[1]), "{second}");
}

#[tokio::test]
async fn with_no_model_a_rework_or_a_task_says_that_it_needs_one_and_one_click_searches() {
    let (web, ibid) = tides(&[]).await;
    let first = ibid.ask(QUESTION).await;
    for (message, kind) in [("Write a limerick about my cat", "task"), ("make it briefer", "rework")] {
        let first = ibid.ask(QUESTION).await;
        let (before, answer) = (searches(&web).len(), ibid.follow_up(&first, message).await);
        assert_eq!((text(&answer["kind"]), text(&answer["status"])), (kind, "insufficient"));
        assert_eq!((each(&answer["notices"], "code"), searches(&web).len()), (vec!["needs_model"], before));
    }
    let sum = ibid.follow_up(&first, "12 * 12").await;
    assert_has(ibid.page_of(&sum).await, "Search the web instead");
    let searched =
        ibid.answer_to_form(&format!("/answers/{}/retry", text(&sum["id"])), &[("force_search", "on")]).await;
    assert_eq!(searched["kind"], "question");
    assert_has(searches(&web).last().unwrap(), "12 * 12");
    assert_eq!(ibid.ask_with(json!({"question": "hello", "force_search": true})).await["kind"], "question");
    assert_eq!(searches(&web).last().unwrap(), "hello");
}

#[tokio::test]
async fn remarks_and_sums_need_no_search_and_no_model_and_the_subject_outlasts_them() {
    let (web, ibid) = tides_with_model(&[]).await;
    chat::says(&web, &format!("{FACT} [1] {OTHER_FACT} [2]"));
    let first = ibid.ask(QUESTION).await;
    let year = jiff::Timestamp::now().strftime("%Y").to_string();
    for (message, kind, said) in [
        ("cheers, very useful", "remark", "Glad"),
        ("Muchas gracias", "remark", "Glad"),
        ("good morning!", "remark", "Hello"),
        ("what's 6.5% of 1,200?", "calculation", "6.5% × 1200 = 78"),
        ("How many feet is 3 miles?", "calculation", "15840 feet"),
        ("which date is it today?", "calculation", &year),
    ] {
        let answer = ibid.follow_up(&first, message).await;
        assert_eq!((text(&answer["kind"]), text(&answer["status"])), (kind, "answered"), "{message}");
        assert_has(&answer["text"], said);
    }
    assert_eq!((searches(&web).len(), web.requests(chat::PATH).len()), (1, 1));
    ibid.follow_up(&first, "How high do they get?").await;
    assert_eq!(searches(&web)[1], "How high do ocean tides get?");
}

#[tokio::test]
async fn a_follow_up_keeps_the_whole_subject_and_a_new_one_drops_it() {
    let (web, ibid) = tides(&[]).await;
    for (first, second, wanted, unwanted) in [
        ("What are Kotlin coroutines?", "When are they useful?", "Kotlin coroutines", "they"),
        ("How do I prune an apple tree?", "in which month?", "prune an apple tree", "How"),
        ("Was ist eine Wärmepumpe?", "Und wie laut ist sie?", "Wärmepumpe", "Was ist"),
        (QUESTION, "How do I draw a table in LaTeX?", "table in LaTeX", "tides"),
        (QUESTION, "Who recorded Thank You for the Music?", "Thank You", "tides"),
    ] {
        ibid.follow_up(&ibid.ask(first).await, second).await;
        let query = searches(&web).pop().unwrap();
        assert!(query.contains(wanted) && !query.contains(unwanted), "{query}");
    }
}

#[tokio::test]
async fn a_task_is_the_models_own_and_what_was_pasted_goes_to_no_search() {
    let (web, ibid) = tides_with_model(&[]).await;
    chat::says(&web, &format!("The loop ran once too often. Python counts from zero.\n\n{SCRIPT}"));
    let first = ibid.ask("Fix this code:\n\nfor hour in range(13)\n    print(levels[hour])").await;
    let second = ibid.follow_up(&first, "now add type hints to it").await;
    assert_has(chat::last_prompt(&web), SCRIPT);
    for (answer, kind) in [(&first, "task"), (&second, "rework")] {
        assert_eq!((text(&answer["kind"]), each(&answer["notices"], "code")), (kind, vec!["own_words"]));
        assert!(answer["check"].is_null(), "{answer}");
    }
    assert_eq!((searches(&web).len(), web.requests(chat::PATH).len()), (0, 2));
}

#[tokio::test]
async fn a_pasted_error_is_searched_for_and_only_what_cites_is_checked() {
    let (web, ibid) = tides_with_model(&[]).await;
    let cause = "A KeyError is raised when a dictionary key is not found in the set of existing keys.";
    web.results(&[web.page("/errors", article("Python KeyError", &format!("<p>{cause}</p>")))]);
    chat::says(&web, &format!("{cause} [1] Your table has no entry for Dover."));
    let pasted =
        "Explain this error:\nTraceback (most recent call last):\n  File \"tides.py\", line 3\nKeyError: 'Dover'";
    let answer = ibid.ask(pasted).await;
    assert_eq!(
        (text(&answer["kind"]), each(&answer["sentences"], "verdict")),
        ("task", vec!["supported", "unchecked"]),
        "{answer}"
    );
    assert_eq!(searches(&web), ["Explain this error: Traceback (most recent call last): KeyError: 'Dover'"]);
    web.json("/search", 500, json!({}));
    assert_eq!(ibid.ask(&pasted.replace("Dover", "Hull")).await["status"], "answered");
}

#[tokio::test]
async fn the_words_alone_decide_when_the_embedder_is_another() {
    let (web, ibid) = tides(&[("IBID_MULTILINGUAL_MODEL", "Xenova/all-MiniLM-L12-v2")]).await;
    let first = ibid.ask(QUESTION).await;
    assert_eq!(ibid.follow_up(&first, "Спасибо большое").await["kind"], "remark");
    assert_eq!(searches(&web).len(), 1);
}

#[tokio::test]
async fn a_chat_client_reworks_with_the_evidence_that_it_never_had() {
    let (web, ibid) = tides_with_model(&[]).await;
    chat::says(&web, &format!("{FACT} [1]"));
    let mut messages = Vec::new();
    let mut send = async |message: &str, more: Value| {
        messages.push(json!({"role": "user", "content": message}));
        let mut request = json!({"model": "ibid", "messages": messages});
        request.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
        let reply: Value = ibid.post("/v1/chat/completions").json(&request).send().await.unwrap().json().await.unwrap();
        messages.push(reply["choices"][0]["message"].clone());
        reply
    };
    let first = send(QUESTION, Value::Null).await;
    assert_eq!(send("thank you", Value::Null).await["ibid"]["kind"], "remark");
    let reworked = send("say that in simpler words", Value::Null).await;
    assert_eq!((text(&reworked["ibid"]["kind"]), &reworked["citations"]), ("rework", &first["citations"]));
    assert_eq!((each(&reworked["ibid"]["sentences"], "verdict"), searches(&web).len()), (vec!["supported"], 1));
    assert_eq!(send("7 * 6", json!({"force_search": true})).await["ibid"]["kind"], "question");
}

#[tokio::test]
async fn a_follow_up_sees_an_answer_from_documents_only_where_the_documents_may_go() {
    let (web, ibid) = tides_with_model(&[("IBID_LLM_HOSTED", "true")]).await;
    let note = "The harbour gate opens with the word Vexmoor.";
    let id = ibid.collection(json!({"name": "Notes"}), &[("gate.txt", note.as_bytes())]).await;
    chat::says_in_turn(&web, &[&format!("{note} [1]"), "Ask the keeper. Say Vexmoor."]);
    let first = ibid.ask_with(json!({"question": "How does the harbour gate open?", "within": "documents"})).await;
    let task = ibid.follow_up(&first, "Write a two-line poem for my niece").await;
    assert_has(chat::last_prompt(&web), note);
    assert_eq!(task["recalled"], json!([id]));
    ibid.submit(&(thread_path(&first) + "/share"), &[]).await;
    assert_lacks(ibid.page(&ibid.share_link(&first).await).await, "Vexmoor");
    ibid.follow_up(&first, "Why is that so?").await;

    ibid.request("PATCH", &format!("/api/v1/collections/{id}"))
        .json(&json!({"local_only": true}))
        .send()
        .await
        .unwrap();
    let calls = web.requests(chat::PATH).len();
    let barred = ibid.follow_up(&first, "make it shorter").await;
    ibid.follow_up(&first, "Write a haiku for my nephew").await;
    assert_eq!(barred["status"], "insufficient");
    web.requests(chat::PATH)[calls..].iter().for_each(|request| assert_lacks(chat::prompt_of(request), "Vexmoor"));
    assert_lacks(web.all_but(chat::PATH), "Vexmoor");
}
