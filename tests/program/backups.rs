//! Backing up and restoring, and the databases of earlier versions.

use serde_json::{Value, json};
use tempfile::tempdir;

use crate::support::*;

#[tokio::test]
async fn a_backup_of_a_running_server_restores_whole() {
    let (team, scratch, fresh) = (Team::start(&[]).await, tempdir().unwrap(), tempdir().unwrap());
    let id = team
        .owner
        .collection(json!({"name": "Notes"}), &[("a.txt", b"Physicians recommend ibuprofen for migraines.")])
        .await;
    team.run(&["collection", "share", "Notes", "group:crew"]).await;
    let (answer, private) =
        (team.member.ask(QUESTION).await, team.member.ask_with(json!({"question": QUESTION, "private": true})).await);
    let file = scratch.path().join("ibid.backup").to_str().unwrap().to_owned();
    assert_eq!([team.run(&["backup", &file]).await.code, team.run(&["backup", &file]).await.code], [0, 2]);
    assert_has(team.run(&["restore", &file]).await.err, "in use");
    assert_eq!(run(&team.web, &[data_in(&fresh)], &["restore", &file]).await.code, 0);

    let restored = Ibid::start(&team.web, &[data_in(&fresh), ("IBID_AUTH", "local")]).await;
    let member = team.member.at(&restored.url);
    assert_eq!(member.thread(text(&answer["thread"])).await, team.member.thread(text(&answer["thread"])).await);
    assert_eq!(member.status_of(&thread_path(&private)).await, 404);
    assert_has(member.page(&format!("/documents/{id}/a.txt?original")).await, "ibuprofen");
    let found = member
        .ask_with(json!({"question": "Which painkiller do doctors suggest against headaches?", "within": "documents"}))
        .await;
    assert_has(&found["text"], "ibuprofen");

    std::fs::write(&file, "").unwrap();
    assert_has(run(&team.web, &[], &["restore", &file]).await.err, "not a backup");
}

#[tokio::test]
async fn what_a_killed_backup_left_is_removed_and_one_under_way_is_not() {
    let (team, scratch) = (Team::start(&[]).await, tempdir().unwrap());
    let locks = ["killed", "running"].map(|name| {
        let folder = scratch.path().join(format!("ibid-backup-unfinished-{name}"));
        std::fs::create_dir(&folder).unwrap();
        std::fs::File::create(folder.join("lock")).unwrap()
    });
    locks[1].lock().unwrap();
    assert_eq!(team.run(&["backup", scratch.path().join("whole").to_str().unwrap()]).await.code, 0);
    let mut left: Vec<_> = std::fs::read_dir(&scratch).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    left.sort();
    assert_eq!(left, ["ibid-backup-unfinished-running", "whole"]);
}

/// Each fixture holds a database as its format was first written, and the export of its thread from then.
#[tokio::test]
async fn every_stored_format_opens_whole() {
    for format in [1, 3, 4, 5, 6, 7] {
        let (web, data) = (Web::start().await, tempdir().unwrap());
        let fixture = install_fixture(&web, &format!("format-{format}"), &data).await;
        let exported: Value = serde_json::from_slice(&std::fs::read(fixture.join("thread.json")).unwrap()).unwrap();
        let (ibid, answer) =
            (Ibid::start(&web, &[data_in(&data), ("IBID_OPEN", "true")]).await, &exported["turns"][0]["answer"]);
        assert_holds(&ibid.thread(text(&exported["id"])).await, &exported);
        assert_has(ibid.page(&source_path(answer)).await, "<mark id=");
        assert_has(ibid.page("/history?q=moon").await, "shared");
        ibid.submit(&(thread_path(answer) + "/rename"), &[("title", "Quillon")]).await;
        let shared = ibid.json(&format!("{}/export/json", ibid.share_link(answer).await)).await;
        assert_eq!(shared["title"], exported["title"]);
        assert_has(ibid.page("/settings").await, "Use metric units.");
        let projects = ibid.json("/api/v1/projects").await;
        let set =
            projects.as_array().unwrap().iter().find(|it| it["filters"]["include_domains"] == json!(["example.org"]));
        let by_set = ibid.ask_with(json!({"question": QUESTION, "set": set.unwrap()["name"]})).await;
        assert_has(&ibid.thread(text(&by_set["thread"])).await["turns"][0]["request"], "example.org");
        if format >= 7 {
            let thread = ibid.thread(text(&exported["id"])).await;
            let project = ibid.json(&format!("/api/v1/projects/{}", text(&thread["project"]))).await;
            assert_holds(
                &project,
                &json!({"name": "Harbour", "instructions": "Give heights in metres.", "apart": true}),
            );
            assert_eq!(thread["pinned"], true);
        }
        if format >= 6 {
            let watch = ibid.json("/api/v1/watches").await[0].take();
            assert_eq!((&watch["answer"], text(&watch["period"])), (&answer["id"], "weekly"));
        }
        if format >= 5 {
            let own = Ibid::spawn(
                &web,
                &[
                    data_in(&data),
                    ("IBID_OPEN", "true"),
                    ("IBID_SETUP", "true"),
                    ("IBID_SEARCH", ""),
                    ("IBID_SEARXNG_URL", ""),
                ],
            )
            .await;
            let setup = own.page("/setup").await;
            ["they go to spare at 127.0.0.1", "2048 tokens, as set", "sent to SearXNG, then Tavily"]
                .iter()
                .for_each(|it| assert_has(&setup, it));
            let id = value_of(&setup, "model").split(' ').next().unwrap();
            assert_has(own.page(&format!("/setup/chat/{id}")).await, "Remove the saved key");
        }
        web.results(&[web.page("/moon", paragraph_page(FACT))]);
        assert_eq!(ibid.follow_up(answer, QUESTION).await["status"], "answered");
        if format >= 3 {
            let asked = json!({"question": "When is the rent due?", "collections": ["Notes"], "within": "documents"});
            eventually("the upload was searched", async || {
                text(&ibid.ask_with(asked.clone()).await["text"]).contains("Fridays")
            })
            .await;
            let guarded = Ibid::spawn(&web, &[data_in(&data), ("IBID_AUTH", "local")]).await;
            assert_eq!(guarded.submit("/sign-in", &[("name", "owner"), ("password", PASSWORD)]).await.status(), 303);
        }
    }
}
