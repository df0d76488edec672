//! Nobody reaches what is another's, by any route.

use std::collections::BTreeSet;

use regex::Regex;
use serde_json::json;

use crate::support::*;

const SECRET: &str = "The ocean tides at Quillon Cove are caused by the Moon.";
/// Where the routes of a thread, and of a collection, are mounted.
const ROOTS: [(&str, &str); 2] =
    [("/threads/{thread}", "/collections"), ("/projects/{project}/threads/{thread}", "/projects")];

/// Read from the routers' source, so that no new route can be left out.
fn routes() -> BTreeSet<String> {
    let pattern = Regex::new(r#"\.route\(\s*(?:&format!\()?"([^"]+)""#).unwrap();
    let files =
        walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src/server")).into_iter().map(Result::unwrap);
    let mut routes = BTreeSet::from(ROOTS.map(|(root, _)| root.to_owned()));
    for file in files.filter(|file| file.file_type().is_file()) {
        let prefix = if file.path().parent().unwrap().ends_with("api") { "/api/v1" } else { "" };
        let source = std::fs::read_to_string(file.path()).unwrap().replace("{{", "{").replace("}}", "}");
        for route in pattern.captures_iter(&source) {
            let placed =
                ROOTS.map(|(root, collections)| route[1].replace("{root}", root).replace("{collections}", collections));
            routes.extend(placed.map(|route| format!("{prefix}{route}")));
        }
    }
    routes
}

#[tokio::test]
async fn every_route_refuses_the_wrong_user() {
    let team = Team::start(&[]).await;
    // Not even an administrator may see another's.
    let (victim, intruder) = (&team.member, &team.owner);
    let collection = victim.collection(json!({"name": "Quillon"}), &[("cove.txt", SECRET.as_bytes())]).await;
    let answer =
        victim.ask_with(json!({"question": "What causes the tides at Quillon Cove?", "project": collection})).await;
    let (thread, id) = (text(&answer["thread"]), text(&answer["id"]));
    victim.submit(&format!("/answers/{id}/watch"), &[]).await;
    let watches = victim.json("/api/v1/watches").await;
    let state = async || {
        (
            victim.thread(thread).await,
            victim.json("/api/v1/collections").await,
            victim.json("/api/v1/threads").await,
            victim.json("/api/v1/watches").await,
        )
    };
    let (before, routes) = (state().await, routes());
    assert!(routes.len() > 50);
    for route in routes {
        let own = [
            ("answers/{id}", id),
            ("threads/{id}", thread),
            ("watches/{id}", text(&watches[0]["id"])),
            ("{id}", &collection),
        ]
        .into_iter()
        .find(|(part, _)| route.contains(part));
        let values = [
            ("{id}", own.unwrap_or_default().1),
            ("{thread}", thread),
            ("{project}", &collection),
            ("{answer}", id),
            ("{n}", "1"),
            ("{format}", "json"),
            ("{*path}", "cove.txt"),
            ("{hash}", text(&answer["sources"][0]["hash"])),
            ("{span}", "0-9"),
        ];
        let path = values.iter().fold(route.clone(), |path, (part, value)| path.replace(part, value));
        // The setup is the administrator's own.
        let (intruder, denial) = if route.starts_with("/setup") { (victim, 403) } else { (intruder, 404) };
        for (visitor, is_signed_in) in [(intruder, true), (&*team.ibid, false)] {
            let mut responses = vec![
                visitor
                    .submit(
                        &path,
                        &[
                            ("title", "Mine"),
                            ("name", "Mine"),
                            ("path", "cove.txt"),
                            ("with", "everyone"),
                            ("sentence", "0"),
                        ],
                    )
                    .await,
            ];
            responses.push(visitor.send_parts(&path, &[("cove.txt", b"Overwritten words.")]).await);
            for method in ["GET", "POST", "PATCH", "DELETE"] {
                responses.push(
                    visitor
                        .request(method, &path)
                        .json(&json!({"name": "Mine", "shared_with": ["everyone"], "title": "Mine", "sentence": 0}))
                        .send()
                        .await
                        .unwrap(),
                );
            }
            let is_public = [
                "/readyz",
                "/checker",
                "/opensearch.xml",
                "/manifest.webmanifest",
                "/api",
                "/api/openapi.json",
                "/sign-in",
                "/sign-out",
            ]
            .contains(&route.as_str());
            // A request of the wrong shape is refused before anyone's rights are looked at, and so shows nothing.
            let is_denied = |response: &reqwest::Response| match is_signed_in {
                true => response.status() == denial,
                false => [401, 303].contains(&response.status().as_u16()),
            };
            assert!(path == route || responses.iter().any(is_denied), "{route} never looked at who was asking");
            for response in responses {
                let is_refused = response.status().is_client_error()
                    || (!is_signed_in && response.status() == 303 && location(&response).starts_with("/sign-in"));
                assert!(
                    is_refused || is_public || (is_signed_in && path == route),
                    "{route} gave {}",
                    response.status()
                );
                let page = response.text().await.unwrap();
                // The victim's own sidebar names their own work.
                let is_their_own = is_signed_in && route.starts_with("/setup");
                assert_lacks(
                    page.split_once("<main").filter(|_| is_their_own).map_or(&*page, |(_, main)| main),
                    "Quillon",
                );
            }
        }
    }
    for (field, value) in [
        ("thread", json!(thread)),
        ("replaces", json!(id)),
        ("collections", json!([collection])),
        ("project", json!(collection)),
    ] {
        let response =
            intruder.post("/api/v1/ask").json(&json!({"question": QUESTION, field: value})).send().await.unwrap();
        let code = response.json::<serde_json::Value>().await.unwrap()["error"]["code"].take();
        let wanted = match field {
            "collections" => "unknown_collection",
            "project" => "unknown_project",
            _ => "not_found",
        };
        assert_eq!(code, wanted, "{field}");
    }
    assert_eq!(intruder.submit("/answers", &[("q", QUESTION), ("after", id)]).await.status(), 404);
    assert_eq!(state().await, before);
    assert_eq!([victim.status_of("/admin").await, victim.status_of("/metrics").await], [403, 403]);
}

#[tokio::test]
async fn sharing_is_enforced_at_retrieval_and_ends_at_once() {
    let team = Team::start(&[chat::URL, chat::MODEL]).await;
    chat::says(&team.web, &format!("{SECRET} [1]"));
    let id = team.owner.collection(json!({"name": "Cove"}), &[("cove.txt", SECRET.as_bytes())]).await;
    let (path, document) = (format!("/api/v1/collections/{id}"), format!("/documents/{id}/cove.txt"));
    // The owner's question fills every cache.
    let (owners, first) = (
        team.owner.ask(QUESTION).await,
        team.member.ask_with(json!({"question": QUESTION, "model": "quotations"})).await,
    );
    assert_has(&owners["sources"], "Quillon");
    for (with, may_see) in [
        (json!(["group:cooks"]), false),
        (json!(["group:CREW"]), true),
        (json!([]), false),
        (json!(["Member"]), true),
        (json!(["everyone"]), true),
        (json!([]), false),
    ] {
        assert_eq!(team.owner.patch(&path, json!({"shared_with": with})).await, 200);
        chat::says(&team.web, "The Moon pulls on the water [1].");
        let calls = team.web.requests(chat::PATH).len();
        let request = json!({"question": QUESTION, "thread": first["thread"], "stream": true});
        let events = team.member.post("/api/v1/ask").json(&request).send().await.unwrap().text().await.unwrap();
        let prompts: String = team.web.requests(chat::PATH)[calls..].iter().map(chat::prompt_of).collect();
        let seen =
            [events.contains("cove.txt"), prompts.contains("Quillon"), team.member.status_of(&document).await == 200];
        assert_eq!(seen, [may_see; 3], "{with}");
        let deleting = team.member.request("DELETE", &path).send().await.unwrap();
        assert_eq!(deleting.status(), if may_see { 403 } else { 404 });
    }
    team.member.submit(&(thread_path(&first) + "/share"), &[]).await;
    let shared = team.ibid.page(&format!("{}/export/json", team.member.share_link(&first).await)).await;
    assert!(shared.contains(FACT) && !shared.contains("Quillon") && !shared.contains("cove.txt"));
}
