//! Private words stay where they were put.

use serde_json::{Value, json};

use crate::support::*;

const NOTE: &[u8] = b"The ocean tides at the Vexmoor warehouse are caused by the Moon, says Quillondar.";

async fn posted(ibid: &Ibid, path: &str, body: Value) -> String {
    let response =
        ibid.post(path).header("accept", "application/json, text/event-stream").json(&body).send().await.unwrap();
    assert_eq!(response.status(), 200, "{path}");
    response.text().await.unwrap()
}

/// All that a stranger can read of the answer's thread.
async fn shared(ibid: &Ibid, answer: &Value) -> String {
    ibid.submit(&(thread_path(answer) + "/share"), &[]).await;
    let (link, mut read) = (ibid.share_link(answer).await, String::new());
    let turns = ibid.thread(text(&answer["thread"])).await;
    let sources = turns["turns"]
        .as_array()
        .unwrap()
        .iter()
        .map(|turn| format!("/answers/{}/sources/1", text(&turn["answer"]["id"])));
    for path in
        ["", "/export/json", "/export/md", "/export/bib", "/export/ris"].map(str::to_owned).into_iter().chain(sources)
    {
        read += &ibid.page(&format!("{link}{path}")).await;
    }
    for linked in ["/checker", "/assets/missing"] {
        read += &ibid.page(linked).await;
    }
    read.to_lowercase()
}

/// "Quillondar" is only ever in the document, and "Vexmoor" is also typed in questions that are kept from the web.
#[tokio::test]
async fn a_planted_word_is_in_no_outgoing_request_and_on_no_public_page() {
    for (is_barred, model) in [(true, "scripted"), (false, "scripted"), (false, "quotations")] {
        let (web, ibid) = tides_with_model(&[("IBID_LLM_HOSTED", "true")]).await;
        // The model repeats all that it is told, as a rewriting, a plan or an answer.
        web.on(chat::PATH, |call| {
            let prompt = chat::prompt_of(&call);
            let known: Vec<_> = ["Vexmoor", "Quillondar"].into_iter().filter(|word| prompt.contains(word)).collect();
            chat::reply(&format!("What causes the ocean tides {} [1]?", known.join(" ")))
        });
        ibid.collection(json!({"name": "Vexmoor papers", "local_only": is_barred}), &[("vexmoor.txt", NOTE)]).await;
        let (private, mut public) = ("What causes the tides at the Vexmoor warehouse?", String::new());
        for opening in [json!({"question": private, "within": "documents"}), json!({"question": QUESTION})] {
            let mut request = opening.clone();
            request["model"] = model.into();
            let first = ibid.ask_with(request).await;
            for (question, mode) in [
                ("Who is he?", "quick"),
                ("Tell me more", "quick"),
                ("Compare Quillondra and the Sun", "quick"),
                ("Where does the man who says that live?", "research"),
            ] {
                let answer = ibid
                    .ask_with(json!({"question": question, "mode": mode, "model": model, "thread": first["thread"]}))
                    .await;
                ibid.submit(&format!("/answers/{}/related", text(&answer["id"])), &[]).await;
            }
            ibid.ask_with(json!({"question": QUESTION, "within": "web", "model": model, "thread": first["thread"]}))
                .await;
            public += &shared(&ibid, &first).await;

            let mut messages = vec![json!({"role": "user", "content": opening["question"]})];
            let chat = json!({"model": model, "messages": messages, "within": opening["within"]});
            let mut reply: Value = serde_json::from_str(&posted(&ibid, "/v1/chat/completions", chat).await).unwrap();
            messages.push(reply["choices"][0]["message"].take());
            messages.push(json!({"role": "user", "content": "When did it start?"}));
            posted(
                &ibid,
                "/v1/chat/completions",
                json!({"model": model, "messages": messages, "return_related_questions": true}),
            )
            .await;
            posted(&ibid, "/v1/responses", json!({"model": model, "input": messages})).await;
        }
        let call = json!({"name": "ask", "arguments": {"question": QUESTION}});
        let to_an_agent =
            posted(&ibid, "/mcp", json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})).await;
        let (sent, prompts) = (web.all_but(chat::PATH).to_lowercase(), web.all_but("/search"));
        assert_has(&sent, "/search?");
        assert_has(&public, "gravitational pull");
        for word in ["vexmoor", "quillondar"] {
            assert_lacks(&sent, word);
            assert_lacks(&public, word);
        }
        assert_eq!(prompts.contains("says Quillondar"), !is_barred);
        assert_eq!(to_an_agent.contains("Quillondar"), !is_barred);
    }
}

#[tokio::test]
async fn a_shared_follow_up_does_not_give_away_a_question_that_is_left_out() {
    let (web, ibid) = tides_with_model(&[]).await;
    chat::says(&web, "The Moon does, says Quillondar [1].");
    let form = [("q", &b"What causes the ocean tides at the Vexmoor warehouse?"[..]), ("note.txt", NOTE)];
    let first = ibid.answer_after(ibid.send_parts("/answers", &form).await).await;
    chat::says(&web, &format!("{OTHER_FACT} [1]"));
    let next = ibid
        .ask_with(json!({"question": "Does the Sun cause it too?", "within": "web", "thread": first["thread"]}))
        .await;
    assert_has(&next["rewritten"], "Vexmoor");
    let public = shared(&ibid, &first).await;
    assert_has(&public, "does the sun cause it too?");
    assert_lacks(&public, "vexmoor");
}

#[tokio::test]
async fn a_model_behind_the_proxy_gets_no_barred_document() {
    let settings = [
        ("IBID_LLM_URL", "http://model.example.org/v1"),
        chat::MODEL,
        ("IBID_LLM_HOSTED", "false"),
        ("IBID_PROXY", "{web}"),
    ];
    let (web, ibid) = tides(&settings).await;
    ibid.collection(json!({"name": "Papers", "local_only": true}), &[("note.txt", NOTE)]).await;
    let answer = ibid.ask_with(json!({"question": QUESTION, "within": "documents"})).await;
    assert_eq!((each(&answer["notices"], "code"), web.requests(chat::PATH).len()), (vec!["collection_barred"], 0));
    // Its server is asked only for the window.
    assert_lacks(web.all_but(chat::PATH), "tides");
}

#[tokio::test]
async fn what_is_deleted_is_gone_from_the_files_at_once() {
    let data = tempfile::tempdir().unwrap();
    let (_web, ibid) = tides(&[data_in(&data)]).await;
    let is_stored = || {
        let mut files =
            std::fs::read_dir(data.path()).unwrap().map(|file| std::fs::read(file.unwrap().path()).unwrap());
        files.any(|bytes| bytes.windows(7).any(|word| word.eq_ignore_ascii_case(b"vexmoor")))
    };
    let answer = ibid.ask("What causes the ocean tides at Vexmoor?").await;
    assert!(is_stored());
    ibid.submit(&(thread_path(&answer) + "/delete"), &[]).await;
    assert!(!is_stored());
    let id = ibid.collection(json!({"name": "Papers"}), &[("note.txt", NOTE)]).await;
    assert!(is_stored());
    ibid.request("DELETE", &format!("/api/v1/collections/{id}")).send().await.unwrap();
    assert!(!is_stored());
}

#[tokio::test]
async fn a_database_with_accounts_is_not_served_without_sign_in() {
    let team = Team::start(&[]).await;
    let (served, examined) = (team.run(&["serve"]).await, team.run(&["doctor"]).await);
    assert_eq!((served.code, examined.code), (2, 1));
    assert_has(served.err, "Set IBID_AUTH");
    assert_has(examined.out, "FAIL  accounts");
}

#[tokio::test]
async fn disabling_someone_ends_their_sessions_and_closes_their_links() {
    let team = Team::start(&[]).await;
    let answer = team.member.ask(QUESTION).await;
    team.member.submit(&(thread_path(&answer) + "/share"), &[]).await;
    let link = team.member.share_link(&answer).await;
    let signed_in = team.ibid.submit("/sign-in", &[("name", "member"), ("password", PASSWORD)]).await;
    let cookie = signed_in.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap();
    let browser = team.ibid.with_header("cookie", cookie);
    let state = async || (team.ibid.status_of(&link).await, browser.status_of("/api/v1/threads").await);
    assert_eq!(state().await, (200, 200));
    team.run(&["user", "set", "member", "--disabled", "true"]).await;
    assert_eq!(state().await, (404, 401));
    team.run(&["user", "set", "member", "--disabled", "false"]).await;
    assert_eq!(state().await, (200, 401));
}

/// A stand-in for Python shows the environment in which the runtime would be loaded.
#[cfg(unix)]
#[tokio::test]
async fn the_runtimes_telemetry_is_switched_off_whatever_the_environment_says() {
    let (web, folder) = (Web::start().await, tempfile::tempdir().unwrap());
    let (python, path) = (folder.path().join("python3"), folder.path().to_str().unwrap());
    std::fs::write(&python, "#!/bin/sh\necho \"telemetry disabled: $ORT_DISABLE_TELEMETRY\" >&2\nexit 1\n").unwrap();
    std::fs::set_permissions(python, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let settings = [("PATH", path), ("IBID_MODELS_DIR", path), ("ORT_DYLIB_PATH", ""), ("ORT_DISABLE_TELEMETRY", "")];
    assert_has(run(&web, &settings, &["doctor"]).await.out, "telemetry disabled: 1");
}

#[test]
fn routes_and_commands_cannot_reach_the_store() {
    let folders = ["server", "cli", "ui"].map(|folder| format!("{}/src/{folder}", env!("CARGO_MANIFEST_DIR")));
    let files =
        folders.iter().flat_map(walkdir::WalkDir::new).map(Result::unwrap).filter(|file| file.file_type().is_file());
    let sources: Vec<String> = files.map(|file| std::fs::read_to_string(file.path()).unwrap()).collect();
    assert!(sources.len() > 30);
    sources.iter().for_each(|source| assert_lacks(source, "store::"));
}
