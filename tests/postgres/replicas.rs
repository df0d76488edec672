//! Two replicas on one database.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use futures::{StreamExt, future::join_all, stream};
use serde_json::{Value, json};
use tokio::process::{Child, Command};

use crate::support::*;

const SLOW_QUESTION: &str = "What slowly causes the ocean tides?";
const WRITTEN: &str = "The Moon pulls on the water [1].";

async fn two_replicas() -> (Team, Ibid) {
    let settings =
        [chat::URL, chat::MODEL, ("IBID_LLM_TOKEN_TIMEOUT", "1000"), ("IBID_QUESTIONS_PER_MINUTE", "100000")];
    let team = Team::start(&settings).await;
    let second =
        Ibid::start(&team.web, &[&settings[..], &[data_in(&team.data), ("IBID_AUTH", "local")]].concat()).await;
    (team, second)
}

/// A plain round robin, with no sticky sessions.
async fn nginx(folder: &std::path::Path, replicas: [&str; 2]) -> (Child, String) {
    let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let servers = replicas.map(|url| format!("server {};", url.trim_start_matches("http://"))).concat();
    let paths =
        ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|kind| format!("{kind}_temp_path .;")).concat();
    let settings = format!(
        "daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {paths} \
         upstream ibid {{ {servers} }} server {{ listen {address}; location / {{ proxy_pass http://ibid; }} }} }}"
    );
    std::fs::write(folder.join("nginx.conf"), settings).unwrap();
    let mut command = Command::new(std::env::var("NGINX").unwrap_or("nginx".to_owned()));
    let process =
        command.arg("-p").arg(folder).args(["-c", "nginx.conf", "-e", "error.log"]).kill_on_drop(true).spawn().unwrap();
    eventually("nginx listened", async || tokio::net::TcpStream::connect(address).await.is_ok()).await;
    (process, format!("http://{address}"))
}

#[tokio::test]
async fn any_replica_shows_and_stops_what_another_is_writing() {
    let (team, second) = two_replicas().await;
    let (closed, elsewhere) = (chat::stalls_after(&team.web, "The Moon pulls"), team.member.at(&second.url));
    let id = team.member.begin(QUESTION).await;
    let following = tokio::spawn(elsewhere.get(&format!("/api/v1/answers/{id}/events")).send());
    eventually("the text was seen", async || elsewhere.answer(&id).await["text"] == "The Moon pulls").await;
    let stopped: Value =
        elsewhere.post(&format!("/api/v1/answers/{id}/stop")).send().await.unwrap().json().await.unwrap();
    assert_eq!([&stopped["status"], &stopped["text"]], ["cancelled", "The Moon pulls"]);
    eventually("the model's call was closed", async || closed.load(SeqCst)).await;
    assert_has(following.await.unwrap().unwrap().text().await.unwrap(), "event: done");

    chat::says(&team.web, WRITTEN);
    let private = team.member.ask_with(json!({"question": QUESTION, "private": true})).await;
    assert_has(elsewhere.page_of(&private).await, "deleted an hour after");
    team.member.collection(json!({"name": "Notes"}), &[("rent.txt", b"The rent is due on Fridays.")]).await;
    assert_has(
        &elsewhere.ask_with(json!({"question": "When is the rent due?", "within": "documents"})).await["sources"],
        "Fridays",
    );
}

#[tokio::test]
async fn killing_a_replica_under_load_loses_no_finished_answer() {
    let ((mut team, second), folder) = (two_replicas().await, tempfile::tempdir().unwrap());
    team.web.on(chat::PATH, |seen| match chat::prompt_of(&seen).ends_with(SLOW_QUESTION) {
        true => axum::response::IntoResponse::into_response(chat::events(stream(
            stream::iter([chat::token("The Moon")]).chain(stream::pending()),
        ))),
        false => chat::reply(WRITTEN),
    });
    let (_nginx, url) = nginx(folder.path(), [&team.ibid.url, &second.url]).await;
    let (user, [doomed, spared]) = (
        team.member.at(&url),
        [team.member.begin(SLOW_QUESTION).await, team.member.at(&second.url).begin(SLOW_QUESTION).await],
    );
    eventually("its text was recorded", async || {
        team.member.at(&second.url).answer(&doomed).await["text"] == "The Moon"
    })
    .await;

    let (answered, is_over) = (AtomicUsize::new(0), AtomicBool::new(false));
    let client = async || {
        let mut answers = Vec::new();
        while !is_over.load(SeqCst) {
            // Only a request that was with the killed replica may fail.
            let response = user.post("/api/v1/ask").json(&json!({"question": QUESTION})).send().await.unwrap();
            answers.push(response.json::<Value>().await.ok());
            answered.fetch_add(1, SeqCst);
        }
        answers
    };
    let killing = async {
        eventually("there was load", async || answered.load(SeqCst) >= 12).await;
        team.ibid.process.kill().await.unwrap();
        let before = answered.load(SeqCst);
        eventually("questions went on being answered", async || answered.load(SeqCst) >= before + 16).await;
        is_over.store(true, SeqCst);
    };
    let (clients, ()) = tokio::join!(join_all((0..4).map(|_| client())), killing);
    for answers in clients {
        assert!(answers.iter().filter(|answer| answer.is_none()).count() <= 1);
        for answer in answers.into_iter().flatten() {
            assert_eq!([&answer["status"], &answer["text"]], ["answered", WRITTEN]);
            assert_eq!(user.thread(text(&answer["thread"])).await["turns"][0]["answer"], answer);
            assert_has(user.page(&source_path(&answer)).await, FACT);
        }
    }

    assert_has(user.page(&format!("/api/v1/answers/{doomed}/events")).await, "interrupted");
    let interrupted = user.answer(&doomed).await;
    assert_eq!(
        [&interrupted["error"]["code"], &interrupted["text"], &user.answer(&spared).await["status"]],
        ["interrupted", "The Moon", "running"]
    );
    assert_eq!(user.follow_up(&interrupted, QUESTION).await["status"], "answered");
    let history = user.page("/history").await;
    for thread in history.split("href=\"/threads/").skip(1).map(|link| &link[..32]) {
        let id = user.thread(thread).await["turns"][0]["answer"]["id"].take();
        let has_ended = |answer: Value| answer["text"] == WRITTEN || answer["error"]["code"] == "interrupted";
        eventually("each was whole or said why not", async || id == spared || has_ended(user.answer(text(&id)).await))
            .await;
    }
}
