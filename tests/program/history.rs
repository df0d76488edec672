//! What is kept, for how long, and what survives a kill.

use serde_json::{Value, json};
use tempfile::tempdir;

use crate::support::*;

#[tokio::test]
async fn after_a_kill_finished_answers_are_whole_and_the_open_one_is_interrupted() {
    let data = tempdir().unwrap();
    let settings = [chat::URL, chat::MODEL, data_in(&data), ("IBID_LLM_TOKEN_TIMEOUT", "1000")];
    let (web, mut ibid) = tides(&settings).await;
    chat::says(&web, "The Moon pulls on the water [1].");
    let finished = ibid.ask(QUESTION).await;
    chat::stalls_after(&web, "The Sun pulls");
    let id = ibid.begin("Does the Sun cause tides?").await;

    eventually("the text was recorded", async || stored_text(data.path()).await.contains("The Sun pulls")).await;
    ibid.process.kill().await.unwrap();

    let ibid = Ibid::start(&web, &settings).await;
    assert_eq!(ibid.answer(text(&finished["id"])).await, finished);
    // On PostgreSQL the writer might be another replica, so its heartbeat must lapse first.
    eventually("it had ended", async || !crate::ON_POSTGRES || ibid.answer(&id).await["status"] != "running").await;
    let open = ibid.answer(&id).await;
    assert_eq!([&open["status"], &open["error"]["code"], &open["text"]], ["failed", "interrupted", "The Sun pulls"]);
    assert_has(ibid.page_of(&open).await, "was interrupted");
    let resumed = ibid.get(&format!("/api/v1/answers/{id}/events")).header("Last-Event-ID", "40").send().await.unwrap();
    assert_has(resumed.text().await.unwrap(), "event: done");
    chat::says(&web, "The Sun also causes ocean tides [1].");
    assert_eq!(ibid.follow_up(&open, "Does the Sun also cause ocean tides?").await["status"], "answered");
}

#[tokio::test]
async fn the_page_as_it_was_read_outlasts_the_page() {
    let (web, ibid) = tides(&[]).await;
    web.page("/moon", article("Tides", &format!("<p>{FACT}</p><h2>Trades</h2>{}", filler(200))));
    let answer = ibid.ask(QUESTION).await;
    web.page("/moon", paragraph_page("Gone."));
    let (page, start) = (ibid.page(&source_path(&answer)).await, &answer["sources"][0]["passages"][0]["span"][0]);
    assert_has(&page, &format!(r#"<mark id="at-{start}" class="cited">{FACT}"#));
    assert_has(&page, "number 199");
    assert_eq!(each(&answer["timeline"], "stage"), ["searching", "reading", "ranking", "writing"]);
    assert!(answer["sources"][0]["passages"][0]["score"].is_f64());
}

#[tokio::test]
async fn threads_are_listed_searched_renamed_and_deleted() {
    let (_web, ibid) = tides(&[]).await;
    let (tides, other) = (ibid.ask(QUESTION).await, ibid.ask("Qui a peint le Café 100%_?").await);
    let finds = async |search: &str| {
        let page = ibid.get("/history").query(&[("q", search)]).send().await.unwrap().text().await.unwrap();
        [&tides, &other].map(|answer| main_of(&page).contains(text(&answer["thread"])))
    };
    assert_eq!(finds("").await, [true, true]);
    assert_eq!(finds("GRAVITATIONAL moon").await, [true, false]);
    assert_eq!(finds("cafe").await, [false, true]);
    assert_eq!(finds("moon cafe' OR 1=1 --").await, [false, false]);

    let renamed = ibid
        .submit(&(thread_path(&tides) + "/rename"), &[("title", "Harbour notes"), ("back", "//elsewhere.test")])
        .await;
    assert_eq!((location(&renamed), finds("harbour").await), ("/history", [true, false]));
    assert_eq!(ibid.submit(&(thread_path(&tides) + "/rename"), &[("title", " ")]).await.status(), 400);

    ibid.submit(&(thread_path(&tides) + "/delete"), &[]).await;
    assert_eq!(finds("").await, [false, true]);
    for path in [thread_path(&tides), source_path(&tides), format!("/api/v1/answers/{}", text(&tides["id"]))] {
        assert_eq!(ibid.status_of(&path).await, 404, "{path}");
    }
    let refused = ibid.submit("/answers", &[("q", "Still here?"), ("thread", text(&tides["thread"]))]).await;
    assert_has(refused.text().await.unwrap(), r#"value="Still here?""#);
}

#[tokio::test]
async fn a_search_shows_the_matching_words_and_leads_to_their_turn() {
    let (web, ibid) = tides(&[]).await;
    let first = ibid.ask(QUESTION).await;
    web.results(&[
        web.page("/bay", paragraph_page("The highest tides in the world are in the Bay of Fundy &lt;Canada&gt;."))
    ]);
    let second = ibid.follow_up(&first, "Where are the highest tides in the world?").await;
    assert_eq!(ibid.json("/api/v1/threads?q=fundy").await[0]["matched"]["answer"], second["id"]);
    let page = ibid.page("/history?q=FUNDY").await;
    assert_has(&page, &format!("{}#{}", thread_path(&first), text(&second["id"])));
    assert_has(page.replace("<!>", ""), "Bay of <mark>Fundy</mark> &lt;Canada");
}

#[tokio::test]
async fn a_pinned_thread_stays_in_the_sidebar_however_old() {
    let (web, ibid) = tides(&[]).await;
    web.results(&[]);
    let (pinned, other) = (ibid.ask("Pinned?").await, ibid.ask("Forgotten?").await);
    ibid.submit(&(thread_path(&pinned) + "/pin"), &[]).await;
    for number in 0..20 {
        ibid.ask(&format!("Question {number}?")).await;
    }
    let listed = async || {
        let page = ibid.page("/settings").await;
        [&pinned, &other].map(|answer| page.contains(&thread_path(answer)))
    };
    assert_eq!(listed().await, [true, false]);
    ibid.patch(&format!("/api/v1{}", thread_path(&pinned)), json!({"pinned": false})).await;
    assert_eq!(listed().await, [false, false]);
}

#[tokio::test]
async fn a_long_history_comes_in_pages() {
    let (web, ibid) = tides(&[]).await;
    web.results(&[]);
    for number in 0..41 {
        ibid.ask(&format!("Question {number}?")).await;
    }
    let first = ibid.page("/history").await;
    assert_lacks(&first, "Question 0?");
    let older = first.split("href=\"").find(|link| link.contains("before=")).unwrap().split('"').next().unwrap();
    let second = ibid.page(&older.replace("&amp;", "&")).await;
    assert!(second.contains("Question 0?") && !second.contains("Question 1?"));
}

#[tokio::test]
async fn a_private_thread_works_and_is_neither_listed_nor_shared() {
    let (_web, ibid) = tides(&[]).await;
    let first = ibid.answer_to_form("/answers", &[("q", QUESTION), ("private", "on")]).await;
    assert_has(&ibid.follow_up(&first, "What about the Sun?").await["text"], "The Sun");
    assert_has(ibid.page(&source_path(&first)).await, FACT);
    assert_has(ibid.page("/history").await, "no threads yet");
    assert_eq!(ibid.submit(&(thread_path(&first) + "/share"), &[]).await.status(), 404);
    assert_lacks(ibid.log(), "tides");
}

#[tokio::test]
async fn old_threads_expire_only_if_retention_is_set() {
    let data = tempdir().unwrap();
    let (web, ibid) = tides(&[data_in(&data)]).await;
    let path = thread_path(&ibid.ask(QUESTION).await);
    let keeping = Ibid::spawn(&web, &[data_in(&data), ("IBID_RETENTION_DAYS", "30")]).await;
    assert_has(keeping.page("/setup").await, "for 30 days");
    assert_eq!(keeping.status_of(&path).await, 200);
    let expiring = Ibid::spawn(&web, &[data_in(&data), ("IBID_RETENTION_DAYS", "0.00000001")]).await;
    eventually("the thread was deleted", async || expiring.status_of(&path).await == 404).await;
}

#[tokio::test]
async fn a_share_link_is_read_only_stops_at_its_time_and_can_be_revoked() {
    let (_web, ibid) = tides(&[]).await;
    let first = ibid.ask(QUESTION).await;
    let share = async || {
        ibid.submit(&(thread_path(&first) + "/share"), &[]).await;
        ibid.share_link(&first).await
    };
    let link = share().await;
    let later = ibid.follow_up(&first, "What about the Sun?").await;
    let page = ibid.page(&link).await;
    assert_has(&page, FACT);
    for hidden in ["<form", "What about", text(&first["thread"])] {
        assert_lacks(&page, hidden);
    }
    let source = |answer: &Value| format!("{link}/answers/{}/sources/1", text(&answer["id"]));
    assert_eq!([ibid.status_of(&source(&first)).await, ibid.status_of(&source(&later)).await], [200, 404]);
    assert_eq!(share().await, link);
    assert_has(ibid.page(&format!("{link}/export/md")).await, "What about");

    ibid.submit(&(thread_path(&first) + "/unshare"), &[]).await;
    assert_eq!([ibid.status_of(&link).await, ibid.status_of(&source(&first)).await], [404, 404]);
    assert_ne!(share().await, link);
}

#[tokio::test]
async fn a_share_link_shows_no_question_that_was_edited_away_and_survives_a_failed_retry() {
    let (web, ibid) = tides(&[]).await;
    let first = ibid.ask("What causes the ocean tides at my secret cove?").await;
    let edited = ibid.ask_with(json!({"question": QUESTION, "replaces": first["id"]})).await;
    web.json("/search", 500, json!({}));
    assert_eq!(ibid.ask_with(json!({"question": "Why tides?", "replaces": edited["id"]})).await["status"], "failed");
    ibid.submit(&(thread_path(&first) + "/share"), &[]).await;
    let shared = ibid.page(&format!("{}/export/json", ibid.share_link(&first).await)).await;
    assert_has(&shared, FACT);
    assert_lacks(&shared, "secret");
}

#[tokio::test]
async fn icons_come_through_ibid_and_only_as_images() {
    let (web, ibid) = tides(&[]).await;
    let other = Web::start_on("127.0.0.2").await;
    web.results(&[web.page("/moon", paragraph_page(FACT)), other.page("/sun", paragraph_page(OTHER_FACT))]);
    web.serve("/favicon.ico", "GIF89a");
    other.serve("/favicon.ico", "<svg onload='alert(1)'/>");
    let source = source_path(&ibid.ask(QUESTION).await);
    assert_eq!(ibid.page(&format!("{source}/icon")).await, "GIF89a");
    assert_has(ibid.page(&format!("{}2/icon", source.trim_end_matches('1'))).await, "<circle");
}

#[tokio::test]
async fn a_null_character_is_the_requests_fault() {
    let (_web, ibid) = tides(&[]).await;
    assert!([400, 404].contains(&ibid.status_of("/api/v1/answers/a%00").await));
    assert_eq!(ibid.ask(&format!("{QUESTION}\0")).await["status"], "answered");
}

#[tokio::test]
async fn a_search_finds_whole_words_and_their_longer_forms_and_keeps_their_signs() {
    let (_web, ibid) = tides(&[]).await;
    let asked = ["Is C++ used to predict tides?", "Is C# used for charts?", "When do tides start?", "海洋潮汐是什么？"];
    for question in asked {
        ibid.ask(question).await;
    }
    for (search, wanted) in
        [("c++", &asked[..1]), ("C#", &asked[1..2]), ("chart", &asked[1..2]), ("art", &[]), ("潮汐", &asked[3..])]
    {
        let found: serde_json::Value =
            ibid.get("/api/v1/threads").query(&[("q", search)]).send().await.unwrap().json().await.unwrap();
        assert_eq!(each(&found, "title"), wanted, "{search}");
    }
}

#[tokio::test]
async fn a_share_link_keeps_its_title_until_it_is_shared_again() {
    let (_web, ibid) = tides(&[]).await;
    let answer = ibid.ask(QUESTION).await;
    let act =
        async |action: &str| ibid.submit(&format!("{}/{action}", thread_path(&answer)), &[("title", "Quillon")]).await;
    act("share").await;
    act("rename").await;
    let link = ibid.share_link(&answer).await;
    assert_lacks(ibid.page(&link).await + &ibid.page(&format!("{link}/export/md")).await, "Quillon");
    assert_has(ibid.page_of(&answer).await, "Show the new title");
    act("share").await;
    assert_has(ibid.page(&link).await, "Quillon");
}

#[tokio::test]
async fn however_early_a_client_hangs_up_its_turn_is_absent_or_ended() {
    use tokio::io::AsyncWriteExt;
    let (_web, ibid) = tides(&[]).await;
    let body = serde_json::json!({"question": QUESTION}).to_string();
    let request =
        format!("POST /api/v1/ask HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    for round in 0..60 {
        let mut connection = tokio::net::TcpStream::connect(ibid.url.trim_start_matches("http://")).await.unwrap();
        connection.write_all(request.as_bytes()).await.unwrap();
        tokio::time::sleep(std::time::Duration::from_micros(round * 500)).await;
    }
    let threads = ibid.json("/api/v1/threads").await;
    assert_ne!(threads, serde_json::json!([]));
    for id in each(&threads, "id") {
        let answer = async || ibid.thread(id).await["turns"][0]["answer"].take();
        eventually("it ended", async || answer().await["status"] != "running").await;
        assert_ne!(answer().await["error"]["code"], "interrupted");
    }
}
