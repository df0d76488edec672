//! Saved sets, collections and sources that were left out, as the forms use them.

use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn a_set_is_a_project_with_filters_and_is_replaced_only_on_request() {
    let (_web, ibid) = tides(&[]).await;
    let save = async |sites, change| {
        ibid.submitted("/sets", &[("set_name", "Sea"), ("include", sites), ("change", change)]).await.0
    };
    let sites = async || ibid.json("/api/v1/projects").await[0]["filters"]["include_domains"].take();
    assert_eq!([save("first.example", "").await, save("second.example", "").await], [200, 400]);
    assert_eq!(sites().await, json!(["first.example"]));
    assert_eq!((save("second.example", "Sea").await, sites().await), (200, json!(["second.example"])));
    assert_eq!(value_of(&ibid.page("/?change=Sea").await, "include"), "second.example");
    assert_eq!(ibid.json("/api/v1/collections").await, json!([]));
}

#[tokio::test]
async fn a_set_and_a_collection_of_one_name_are_never_taken_for_each_other() {
    let team = Team::start(&[]).await;
    let save = async |name| team.owner.submit("/sets", &[("set_name", name), ("exclude", "example.org")]).await;
    let id = team.owner.collection(json!({"name": "Work"}), &[("a.txt", FACT.as_bytes())]).await;
    assert_eq!([save("Work").await.status(), save("News").await.status()], [200, 200]);
    let refused = team.run(&["project", "delete", "Work"]).await;
    assert!(refused.code != 0 && refused.err.contains(&id), "{}", refused.err);
    assert_ne!(team.run(&["collection", "delete", "News"]).await.code, 0);
    let asked = json!({"question": QUESTION, "set": "Work", "collections": ["Work"], "within": "documents"});
    assert_has(&team.owner.ask_with(asked).await["sources"], "a.txt");
    team.owner.submit("/sets/delete", &[("set", "Work")]).await;
    assert_eq!(each(&team.owner.json("/api/v1/projects").await, "name"), ["News", "Work"]);
    assert_eq!(each(&team.owner.json("/api/v1/collections").await, "id"), [&id]);
}

#[tokio::test]
async fn a_source_that_was_left_out_stays_out_of_later_turns() {
    let (_web, ibid) = tides(&[]).await;
    let first = ibid.ask(QUESTION).await;
    ibid.answer_to_form(&format!("/answers/{}/retry", text(&first["id"])), &[("without", "1")]).await;
    for _ in 0..2 {
        let later = ibid.answer_to_form("/answers", &[("q", QUESTION), ("thread", text(&first["thread"]))]).await;
        assert_has(skipped(&later, "/moon"), "left out");
        assert_lacks(&later["sources"], FACT);
    }
}

#[tokio::test]
async fn a_shared_collection_names_its_owner_an_empty_group_is_named_and_no_error_shows_an_id() {
    let team = Team::start(&[]).await;
    let id = team.owner.collection(json!({"name": "Harbour"}), &[("a.txt", FACT.as_bytes())]).await;
    let path = format!("/collections/{id}");
    let share = async |with| {
        team.owner.submit(&format!("{path}/share"), &[("with", with)]).await;
        team.owner.page(&path).await
    };
    assert_has(share("group:crew").await, ">Shared<");
    assert_has(team.member.page("/collections").await, "shared by owner");
    assert_has(team.member.page("/").await, "Harbour (owner)");
    let page = share("group:krew").await;
    assert!(page.contains("Nobody is in group:krew") && !page.contains(">Shared<"));
    let refused = team.member.post("/api/v1/ask").json(&json!({"question": QUESTION, "collections": [id]})).send();
    let message = refused.await.unwrap().text().await.unwrap();
    assert!(message.contains("no longer shared") && !message.contains(&id), "{message}");
}
