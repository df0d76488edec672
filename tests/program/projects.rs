//! Projects: what a question in one uses, whose threads are in it, and its export.

use std::{
    collections::BTreeMap,
    io::{Cursor, Read},
};

use serde_json::{Value, json};
use tempfile::tempdir;

use crate::support::*;

const FEES: (&str, &[u8]) = ("fees.txt", b"A mooring in the harbour costs nine pounds a night.");
const FEE_QUESTION: &str = "What does a mooring in the harbour cost?";
const DIARY: (&str, &[u8]) = ("diary.txt", b"The key of the boathouse is hidden under the Quillon stone.");

async fn harbour(owner: &Visitor, mut settings: Value) -> String {
    (settings["name"], settings["apart"]) = (json!("Harbour"), json!(true));
    owner.collection(settings, &[FEES]).await
}

async fn moved(visitor: &Visitor, answer: &Value, project: &str) -> u16 {
    visitor.patch(&format!("/api/v1{}", thread_path(answer)), json!({"project": project})).await
}

async fn exported(visitor: &Visitor, project: &str) -> BTreeMap<String, String> {
    let bytes = visitor.get(&format!("/api/v1/projects/{project}/export/zip")).send().await.unwrap().bytes().await;
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes.unwrap())).unwrap();
    let files = (0..archive.len()).map(|index| {
        let (mut file, mut bytes) = (archive.by_index(index).unwrap(), Vec::new());
        file.read_to_end(&mut bytes).unwrap();
        (file.name().unwrap().into_owned(), String::from_utf8_lossy(&bytes).into_owned())
    });
    files.collect()
}

#[tokio::test]
async fn a_question_in_a_project_uses_its_files_instructions_and_filters_and_no_other_question_does() {
    let (web, ibid) = tides_with_model(&[]).await;
    let filters = json!({"exclude_domains": ["example.org"]});
    let id = harbour(&ibid, json!({"instructions": "Give prices in euros.", "filters": filters})).await;
    ibid.collection(json!({"name": "Notes"}), &[("old.txt", b"A mooring in the harbour once cost a shilling.")]).await;
    chat::says(&web, "It costs something [1].");
    let used = async |request: Value| {
        let (calls, answer) = (web.requests(chat::PATH).len(), ibid.ask_with(request).await);
        let prompts: String = web.requests(chat::PATH)[calls..].iter().map(chat::prompt_of).collect();
        let thread = ibid.thread(text(&answer["thread"])).await;
        let request = thread["turns"].as_array().unwrap().last().unwrap()["request"].clone();
        let [instructions, file, other] = ["in euros", "nine pounds", "shilling"].map(|it| prompts.contains(it));
        (answer, [instructions, file, request["exclude_domains"] == filters["exclude_domains"], !other])
    };
    let (inside, uses) = used(json!({"question": FEE_QUESTION, "project": " harbour"})).await;
    assert_eq!(uses, [true; 4]);
    assert_eq!(used(json!({"question": FEE_QUESTION, "thread": inside["thread"]})).await.1, [true; 4]);
    let (outside, uses) = used(json!({"question": FEE_QUESTION})).await;
    assert_eq!(uses, [false; 4]);

    assert_eq!([moved(&ibid, &outside, &id).await, moved(&ibid, &inside, "").await], [200, 200]);
    assert_eq!(each(&ibid.json(&format!("/api/v1/projects/{id}/threads")).await, "id"), [text(&outside["thread"])]);
    assert_eq!(used(json!({"question": FEE_QUESTION, "replaces": outside["id"]})).await.1, [true; 4]);
    let retried = ibid.answer_to_form(&format!("/answers/{}/retry", text(&inside["id"])), &[]).await;
    assert_lacks(&retried["sources"], "nine pounds");
    assert_lacks(&ibid.thread(text(&inside["thread"])).await["turns"][0]["request"], "example.org");

    let elsewhere = json!({"question": FEE_QUESTION, "thread": inside["thread"], "project": id});
    assert_has(ibid.post("/api/v1/ask").json(&elsewhere).send().await.unwrap().text().await.unwrap(), "Move it there");
    assert_eq!(moved(&ibid, &inside, "Nowhere").await, 400);
}

#[tokio::test]
async fn deleting_a_project_keeps_its_threads() {
    let (_web, ibid) = tides(&[]).await;
    let id = harbour(&ibid, json!({})).await;
    let answer = ibid.ask_with(json!({"question": QUESTION, "project": id})).await;
    ibid.submit(&format!("/projects/{id}/delete"), &[]).await;
    let listed = ibid.json("/api/v1/threads").await;
    assert_eq!([&listed[0]["id"], &listed[0]["project"]], [&answer["thread"], &Value::Null]);
    assert_eq!(ibid.follow_up(&answer, QUESTION).await["status"], "answered");
}

#[tokio::test]
async fn the_people_of_a_project_read_each_others_threads_but_for_what_drew_on_other_files() {
    let team = Team::start(&[]).await;
    let (owner, member, id) = (&team.owner, &team.member, harbour(&team.owner, json!({})).await);
    let path = format!("/api/v1/projects/{id}");
    let diary = member.collection(json!({"name": "Diary"}), &[DIARY]).await;
    owner.patch(&path, json!({"shared_with": ["group:crew"]})).await;
    let asked = member.ask_with(json!({"question": FEE_QUESTION, "project": id})).await;
    let secret = json!({"question": "Where is the boathouse key?", "within": "documents", "collections": [diary], "thread": asked["thread"]});
    let secret = member.ask_with(secret).await;
    assert_has(&secret["text"], "Quillon");
    member.ask_with(json!({"question": QUESTION, "project": id, "private": true})).await;

    let listed = owner.json(&format!("{path}/threads")).await;
    assert_eq!((each(&listed, "id"), each(&listed, "asked_by")), (vec![text(&asked["thread"])], vec!["member"]));
    let seen = format!("/projects/{id}{}", thread_path(&asked));
    let whole: String = exported(owner, &id).await.into_values().collect();
    for shown in [owner.page(&seen).await, owner.page(&format!("/api/v1{seen}")).await, whole] {
        assert_has(&shown, "nine pounds");
        ["Quillon", "boathouse", "diary.txt"].iter().for_each(|word| assert_lacks(&shown, word));
    }
    assert_eq!(owner.status_of(&format!("{seen}/answers/{}/sources/1", text(&secret["id"]))).await, 404);
    assert_eq!(location(&owner.get(&thread_path(&asked)).send().await.unwrap()), seen);
    assert_has(owner.page(&format!("/projects/{id}/export/md")).await, "Asked by member on 20");
    assert_eq!(owner.json("/api/v1/threads?q=mooring").await, json!([]));
    assert_eq!(
        [moved(owner, &asked, "").await, member.patch(&path, json!({"instructions": "Lie."})).await],
        [404, 403]
    );

    let owners = owner.ask_with(json!({"question": QUESTION, "project": id})).await;
    let taking_out = async |visitor: &Visitor, answer: &Value| {
        visitor.request("DELETE", &(path.clone() + &thread_path(answer))).send().await.unwrap().status()
    };
    assert_eq!([taking_out(member, &owners).await, taking_out(owner, &asked).await], [403, 204]);
    assert_eq!([owner.status_of(&seen).await, member.status_of(&thread_path(&asked)).await], [404, 200]);
}

#[tokio::test]
async fn someone_who_leaves_a_project_keeps_their_threads_and_loses_the_rest() {
    let team = Team::start(&[]).await;
    let (owner, member, id) = (&team.owner, &team.member, harbour(&team.owner, json!({})).await);
    let path = format!("/api/v1/projects/{id}");
    owner.patch(&path, json!({"shared_with": ["member"]})).await;
    let asking = json!({"question": QUESTION, "project": id});
    let (owners, members) = (owner.ask_with(asking.clone()).await, member.ask_with(asking.clone()).await);
    let seen = |answer: &Value| format!("/projects/{id}{}", thread_path(answer));
    assert_eq!([member.status_of(&seen(&owners)).await, owner.status_of(&seen(&members)).await], [200, 200]);

    owner.patch(&path, json!({"shared_with": []})).await;
    assert_eq!([member.status_of(&seen(&owners)).await, owner.status_of(&seen(&members)).await], [404, 404]);
    assert_eq!(member.post("/api/v1/ask").json(&asking).send().await.unwrap().status(), 400);
    assert_lacks(member.follow_up(&members, FEE_QUESTION).await, "nine pounds");
    for page in ["/", "/history", "/projects", &thread_path(&members)] {
        assert_lacks(member.page(page).await, "Harbour");
    }
    owner.patch(&path, json!({"shared_with": ["member"]})).await;
    assert_eq!([member.status_of(&seen(&owners)).await, owner.status_of(&seen(&members)).await], [200, 404]);
}

#[tokio::test]
async fn others_see_no_title_attachment_or_removed_file_that_is_not_theirs() {
    let team = Team::start(&[]).await;
    let (owner, member, id) = (&team.owner, &team.member, harbour(&team.owner, json!({})).await);
    let path = format!("/api/v1/projects/{id}");
    owner.patch(&path, json!({"shared_with": ["member"]})).await;
    let read = async || {
        exported(member, &id).await.into_values().collect::<String>() + &member.page(&format!("/projects/{id}")).await
    };
    let form =
        [("q", &b"Where is the boathouse key?"[..]), ("project", id.as_bytes()), ("within", b"documents"), DIARY];
    let first = owner.answer_after(owner.send_parts("/answers", &form).await).await;
    assert_eq!(each(&member.json(&format!("{path}/threads")).await, "title"), ["A thread with no answer to show"]);
    let research =
        json!({"question": FEE_QUESTION, "mode": "research", "within": "documents", "thread": first["thread"]});
    owner.ask_with(research).await;
    owner.ask_with(json!({"question": QUESTION, "within": "web", "thread": first["thread"]})).await;
    owner.ask_with(json!({"question": FEE_QUESTION, "project": id})).await;
    assert_eq!(each(&member.json(&format!("{path}/threads")).await, "title"), [FEE_QUESTION, QUESTION]);
    assert_has(member.page(&format!("/projects/{id}{}", thread_path(&first))).await, "Answers are left out");
    let shown = read().await;
    assert_has(&shown, "nine pounds");
    ["Quillon", "boathouse"].iter().for_each(|word| assert_lacks(&shown, word));

    owner.submit(&format!("/projects/{id}/remove"), &[("path", FEES.0)]).await;
    assert_lacks(read().await, "nine pounds");
}

#[tokio::test]
async fn filters_that_choose_other_files_hold_in_every_turn_and_lock_nobody_out() {
    let team = Team::start(&[]).await;
    let (owner, member) = (&team.owner, &team.member);
    let diary = owner.collection(json!({"name": "Diary"}), &[DIARY]).await;
    let id = harbour(owner, json!({"filters": {"within": "documents", "collections": ["Diary"]}})).await;
    owner.patch(&format!("/api/v1/projects/{id}"), json!({"shared_with": ["member"]})).await;
    for (question, wanted) in [(FEE_QUESTION, "nine pounds"), ("Where is the boathouse key?", "Quillon")] {
        let asking = json!({"question": question, "project": id});
        let first = owner.ask_with(asking.clone()).await;
        assert_has(&owner.answer_to_form(&format!("/answers/{}/retry", text(&first["id"])), &[]).await["text"], wanted);
        assert_eq!(member.ask_with(asking).await.to_string().contains(wanted), question == FEE_QUESTION);
    }
    owner.submit(&format!("/projects/{diary}/delete"), &[]).await;
    assert_eq!(team.run(&["project", "change", "Harbour", "--instructions", "Be brief."]).await.code, 0);

    let kept_in = member.ask_with(json!({"question": FEE_QUESTION, "project": id})).await;
    assert_eq!(
        member.page_of(&kept_in).await.split_once(r#"class="follow-up""#).unwrap().1.matches(">Files only<").count(),
        1
    );
    owner.submit(&format!("/projects/{id}/delete"), &[]).await;
    let next =
        member.post("/api/v1/ask").json(&json!({"question": QUESTION, "thread": kept_in["thread"]})).send().await;
    assert_has(next.unwrap().text().await.unwrap(), "kept it from the web");
    assert!(team.web.requests("/search").is_empty());
}

#[tokio::test]
async fn a_question_that_names_sites_searches_those_and_not_its_projects() {
    let (_web, ibid) = tides(&[]).await;
    let filters = json!({"include_domains": ["example.org"], "exclude_domains": ["example.com"]});
    let id = harbour(&ibid, json!({"filters": filters})).await;
    let answer = ibid.ask_with(json!({"question": QUESTION, "project": id, "include_domains": ["127.0.0.1"]})).await;
    let wanted = json!({"include_domains": ["127.0.0.1"], "exclude_domains": ["example.com"]});
    assert_holds(&ibid.thread(text(&answer["thread"])).await["turns"][0]["request"], &wanted);
}

#[tokio::test]
async fn a_project_exports_whole_with_each_source_listed_once() {
    let (web, ibid) = tides(&[]).await;
    let id = harbour(&ibid, json!({"instructions": "Give prices in euros."})).await;
    let mut answers = Vec::new();
    for question in [QUESTION, "What are ocean tides caused by?", FEE_QUESTION] {
        answers.push(ibid.ask_with(json!({"question": question, "project": id})).await);
    }
    assert!(answers[..2].iter().all(|answer| text(&answer["text"]).contains(FACT)));
    ibid.ask("Does the Sun cause ocean tides?").await;

    let (files, moon) = (exported(&ibid, &id).await, format!("{}/moon", web.url));
    assert_eq!(files["files/fees.txt"].as_bytes(), FEES.1);
    assert_has(&files["project.json"], "Give prices in euros.");
    assert_eq!(files["bibliography.ris"].matches(&moon).count(), 1);
    assert_eq!(
        files["bibliography.bib"].matches("\n@").count() + 1,
        files["bibliography.ris"].matches("ER  -").count()
    );
    let (text, sources) = files["project.md"].rsplit_once("\n## ").unwrap();
    assert_eq!(
        (
            text.matches(FACT).count(),
            sources.lines().filter(|line| line.starts_with("- ") && line.contains(&moon)).count()
        ),
        (2, 1),
        "{text}\n{sources}"
    );
    assert_has(sources, "- fees.txt (n.d.). [");
    assert_lacks(text, "Does the Sun");
    assert_eq!(ibid.page(&format!("/projects/{id}/export/md")).await, files["project.md"]);
    assert_has(ibid.page(&format!("/api/v1/projects/{id}/export/pdf")).await, "zip, docx, md, bib or ris");
}

#[tokio::test]
async fn the_terminal_keeps_projects_too() {
    let (data, scratch, (web, _)) = (tempdir().unwrap(), tempdir().unwrap(), tides(&[]).await);
    let [file, export] = [FEES.0, "harbour.md"].map(|name| scratch.path().join(name).to_str().unwrap().to_owned());
    std::fs::write(&file, FEES.1).unwrap();
    let ran = async |arguments: &[&str]| {
        let ran = run(&web, &[data_in(&data)], arguments).await;
        assert_eq!(ran.code, 0, "{arguments:?}: {}", ran.err);
        ran.out
    };
    ran(&["project", "create", "Quay", "--instructions", "Be brief.", "--exclude-domains", "example.org"]).await;
    ran(&["project", "change", "quay", "--rename", "Harbour", "--recency", "year"]).await;
    ran(&["project", "add", "Harbour", &file]).await;
    ran(&["project", "index"]).await;
    assert_has(ran(&["ask", "--project", "Harbour", FEE_QUESTION]).await, "nine pounds");
    let outside: Value = serde_json::from_str(&ran(&["ask", "--json", QUESTION]).await).unwrap();
    ran(&["project", "move", text(&outside["thread"]), "Harbour"]).await;
    let listed = ran(&["project", "list", "Harbour"]).await;
    for wanted in ["Be brief.", "the past year; not example.org", FEE_QUESTION, QUESTION, FEES.0] {
        assert_has(&listed, wanted);
    }
    ran(&["project", "export", "Harbour", &export]).await;
    let bibtex = scratch.path().join("harbour.bib");
    ran(&["project", "export", "Harbour", bibtex.to_str().unwrap()]).await;
    let (markdown, bibtex) = (std::fs::read_to_string(&export).unwrap(), std::fs::read_to_string(bibtex).unwrap());
    assert_has(&markdown, FACT);
    assert!(markdown.contains(">). Read on"), "a file with no title is named once in {markdown}");
    assert_has(&bibtex, format!("@misc{{fees,\n  title = {{{{{}}}}},\n  url", FEES.0).as_str());
    assert_has(run(&web, &[data_in(&data)], &["project", "export", "Harbour", &export]).await.err, "Name a new file");
    ran(&["project", "delete", "Harbour"]).await;
    assert_eq!(ran(&["project", "list"]).await, "");
}
