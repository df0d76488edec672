//! Running a server: listening, metrics, logs, keys, shutting down, and the SQLite file.

use std::{process::Stdio, sync::Arc, time::Duration};

use futures::{StreamExt, stream};
use serde_json::{Value, json};
use tempfile::tempdir;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    sync::Notify,
    time::timeout,
};

use crate::support::*;

#[tokio::test]
async fn listening_beyond_loopback_needs_sign_in_or_a_setting() {
    // An address for documentation, which no machine has, so nothing is ever listened on.
    let (web, listen) = (Web::start().await, ("IBID_LISTEN", "192.0.2.1:0"));
    assert_has(run(&web, &[listen], &["serve"]).await.err, "IBID_OPEN");
    for allowing in [("IBID_OPEN", "true"), ("IBID_AUTH", "local")] {
        assert_has(run(&web, &[listen, allowing], &["serve"]).await.err, "cannot listen");
    }
    let open = Ibid::spawn(&web, &[("IBID_OPEN", "true")]).await;
    assert_eq!(
        open.post("/api/v1/collections").json(&json!({"name": "All", "folder": "."})).send().await.unwrap().status(),
        403
    );
}

#[tokio::test]
async fn metrics_and_logs_tell_of_the_work_and_hold_no_question_or_key() {
    let settings = [
        ("IBID_LOG_JSON", "true"),
        ("IBID_LOG", "debug"),
        ("IBID_LLM_KEY", "sk-chat-key"),
        ("IBID_SEARCH", "brave,searxng"),
        ("IBID_BRAVE_KEY", "sk-search-key"),
    ];
    let (web, ibid) = tides_with_model(&settings).await;
    web.json("/res/v1/web/search", 401, json!({"error": "sk-search-key is wrong"}));
    web.json(chat::PATH, 400, json!({"error": {"message": format!("sk-chat-key may not ask {QUESTION}")}}));
    let response =
        ibid.get("/search").query(&[("q", QUESTION)]).header("x-request-id", "from-the-proxy").send().await.unwrap();
    assert_eq!(response.headers()["x-request-id"], "from-the-proxy");
    let answer = ibid.answer_after(response).await;
    let (metrics, admin) = (ibid.page("/metrics").await, ibid.page("/admin").await);
    for line in [
        r#"ibid_answers_total{mode="quick",status="answered"} 1"#,
        r#"ibid_stage_seconds_count{mode="quick",stage="ranking"} 1"#,
        r#"ibid_cache_lookups_total{cache="pages",outcome="miss"} 2"#,
        r#"ibid_provider_seconds_count{provider="Brave",outcome="failure"} 1"#,
        r#"ibid_provider_seconds_count{provider="scripted",outcome="failure"} 1"#,
        r#"ibid_http_requests_total{route="/search",status="303"} 1"#,
    ] {
        assert_has(&metrics, line);
    }
    assert_has(&admin, "<td>Brave</td><td>0</td><td>1</td>");

    eventually("the answer was logged", async || ibid.log().contains("answered")).await;
    let lines: Vec<Value> = ibid.log().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(lines.iter().any(|line| line["message"] == "answered" && line["span"]["id"] == "from-the-proxy"));
    assert_lacks(ibid.log() + &metrics + main_of(&admin), "tides");
    let shown = [
        ibid.page_of(&answer).await,
        ibid.thread(text(&answer["thread"])).await.to_string(),
        ibid.page("/setup").await,
    ];
    assert_lacks(shown.concat() + &ibid.log() + &metrics + &admin, "sk-");
    let database =
        run(&web, &[("IBID_DATABASE_URL", "postgres://ibid:sk-database@127.0.0.1:x/ibid")], &["serve"]).await;
    assert!(database.err.contains("IBID_DATABASE_URL") && !database.err.contains("sk-"));
}

#[tokio::test]
async fn a_log_that_nobody_reads_holds_up_neither_requests_nor_the_exit() {
    let (mut command, _folder) = command(&Web::start().await, &[]).await;
    let mut process = command.arg("serve").stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(process.stderr.take().unwrap()).lines();
    let first = lines.next_line().await.unwrap().unwrap();
    let visitor = Visitor::of(first.split_once("serving on ").unwrap().1.trim_end_matches('/').to_owned());
    // Several times the 64 kB that a pipe holds.
    for _ in 0..2000 {
        let response = visitor.get("/opensearch.xml").timeout(Duration::from_secs(60)).send().await;
        assert_eq!(response.unwrap().status(), 200);
    }
    std::process::Command::new("kill").arg(process.id().unwrap().to_string()).status().unwrap();
    assert!(timeout(Duration::from_secs(60), process.wait()).await.unwrap().unwrap().success());
}

#[tokio::test]
async fn a_shutdown_lets_answers_finish_and_interrupts_those_that_take_too_long() {
    for (patience, status) in [("100", "answered"), ("0.1", "failed")] {
        let (web, mut ibid) =
            tides_with_model(&[("IBID_SHUTDOWN_TIMEOUT", patience), ("IBID_LLM_TOKEN_TIMEOUT", "1000")]).await;
        let release = Arc::new(Notify::new());
        let released = release.clone();
        web.on(chat::PATH, move |_| {
            let rest = stream::once(released.clone().notified_owned())
                .map(|()| chat::token(" on the water [1].") + &chat::ending());
            chat::events(stream(stream::iter([chat::token("The Moon pulls")]).chain(rest)))
        });
        let asking = tokio::spawn(ibid.post("/api/v1/ask").json(&json!({"question": QUESTION})).send());
        eventually("the model was called", async || !web.requests(chat::PATH).is_empty()).await;
        std::process::Command::new("kill").arg(ibid.process.id().unwrap().to_string()).status().unwrap();
        eventually("it took no more", async || ibid.get("/readyz").send().await.is_err()).await;
        if status == "answered" {
            release.notify_one();
        }
        let answer: Value = asking.await.unwrap().unwrap().json().await.unwrap();
        assert!(
            answer["status"] == status && (status == "answered" || answer["error"]["code"] == "interrupted"),
            "{answer}"
        );
        assert!(ibid.process.wait().await.unwrap().success());
    }
}

#[tokio::test]
async fn a_private_thread_writes_nothing_to_disk() {
    let data = tempdir().unwrap();
    let (_web, ibid) = tides(&[data_in(&data)]).await;
    let answer = ibid
        .answer_after(
            ibid.send_parts(
                "/answers",
                &[("q", QUESTION.as_bytes()), ("private", b"on"), ("cove.txt", FACT.as_bytes())],
            )
            .await,
        )
        .await;
    let stored = stored_text(data.path()).await;
    ["tides", "cove.txt", text(&answer["thread"])].iter().for_each(|trace| assert_lacks(&stored, trace));
}

#[tokio::test]
async fn an_unusable_data_folder_is_named() {
    let (web, data) = (Web::start().await, tempdir().unwrap());
    std::fs::write(data.path().join("ibid.db"), "These are my notes, and no database. ".repeat(50)).unwrap();
    assert_has(run(&web, &[data_in(&data)], &["serve"]).await.err, "IBID_DATA_DIR");
    assert_has(std::fs::read_to_string(data.path().join("ibid.db")).unwrap(), "my notes");
}

#[tokio::test]
async fn a_database_that_can_be_read_and_not_written_is_not_ready() {
    let data = tempfile::tempdir().unwrap();
    let (_web, ibid) = tides(&[data_in(&data)]).await;
    // As on a full disk, the write fails only when it is committed.
    let failing = "CREATE TABLE late (name TEXT REFERENCES users (id) DEFERRABLE INITIALLY DEFERRED); \
        CREATE TRIGGER full AFTER INSERT ON counters BEGIN INSERT INTO late VALUES ('nobody'); END; DELETE FROM counters";
    alter(data.path(), failing).await;
    assert_eq!([ibid.status_of("/readyz").await, ibid.status_of("/history").await], [503, 200]);
}

#[tokio::test]
async fn a_command_that_makes_a_database_says_where() {
    let (web, data) = (Web::start().await, tempfile::tempdir().unwrap());
    let list = async || run(&web, &[data_in(&data)], &["user", "list"]).await.err;
    assert_has(list().await, data.path().join("ibid.db").to_str().unwrap());
    assert_eq!(list().await, "");
}

#[tokio::test]
async fn too_many_uploads_and_too_long_a_reply_are_named_as_such() {
    use tokio::io::AsyncWriteExt;
    let (web, ibid) = tides(&[]).await;
    web.json("/search", 200, serde_json::json!({"results": [], "padding": "x".repeat(17 << 20)}));
    assert_has(&ibid.ask(QUESTION).await["error"], "over 16 MB");

    let file = [("a.txt", FACT.as_bytes())];
    let path =
        format!("/api/v1/collections/{}/documents", ibid.collection(serde_json::json!({"name": "Notes"}), &file).await);
    let start = format!(
        "POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: multipart/form-data; boundary=edge\r\nContent-Length: 9999\r\n\r\n\
         --edge\r\nContent-Disposition: form-data; name=\"files\"; filename=\"slow.txt\"\r\n\r\nThe"
    );
    let mut slow = Vec::new();
    for _ in 0..6 {
        slow.push(tokio::net::TcpStream::connect(ibid.url.trim_start_matches("http://")).await.unwrap());
        slow.last_mut().unwrap().write_all(start.as_bytes()).await.unwrap();
    }
    let reply = async || ibid.send_parts(&path, &file).await.text().await.unwrap();
    eventually("one was refused", async || reply().await.contains("as many uploads")).await;
}
