//! Saved sets, collections and sources that were left out, as the forms use them.

use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn a_set_is_replaced_only_after_a_warning_and_renaming_makes_no_copy() {
    let (_web, ibid) = tides(&[]).await;
    let save = async |page: &str, name: &str, sites: &str| {
        let carried = ["change", "replace"].into_iter().filter(|name| page.contains(&format!(r#"name="{name}""#)));
        let carried = carried.map(|name| (name, value_of(page, name)));
        ibid.submitted("/sets", &carried.chain([("set_name", name), ("include", sites)]).collect::<Vec<_>>()).await
    };
    let (home, sets) = (ibid.page("/").await, async || ibid.page("/settings").await);
    save(&home, "Sea", "first.example").await;
    let (_, mistyped) = save(&home, "Sea", "bad!").await;
    let (status, warned) = save(&mistyped, "Sea", "second.example").await;
    assert!(status == 400 && sets().await.contains("first.example"));
    assert_eq!(save(&warned, "Sea", "second.example").await.0, 200);
    save(&ibid.page("/?change=Sea").await, "Ocean", "second.example").await;
    let sets = sets().await;
    assert!(sets.contains("Ocean") && sets.contains("second.example") && !sets.contains(">Sea<"), "{sets}");
}

#[tokio::test]
async fn a_second_set_in_a_follow_up_takes_the_place_of_the_first() {
    let (_web, ibid) = tides(&[]).await;
    ibid.submit("/sets", &[("set_name", "First"), ("exclude", "first.example"), ("recency", "year")]).await;
    ibid.submit("/sets", &[("set_name", "Second"), ("exclude", "second.example")]).await;
    let first = ibid.answer_to_form("/answers", &[("q", QUESTION), ("set", "First")]).await;
    let (page, thread) = (ibid.page_of(&first).await, text(&first["thread"]));
    let carried = [("exclude", value_of(&page, "exclude")), ("recency", "year"), ("thread", thread)];
    ibid.answer_to_form(
        "/answers",
        &[&carried[..], &[("q", QUESTION), ("set", "Second"), ("include", "127.0.0.1")]].concat(),
    )
    .await;
    let wanted = json!({"exclude_domains": ["second.example"], "include_domains": ["127.0.0.1"], "recency": null});
    assert_holds(&ibid.thread(thread).await["turns"][1]["request"], &wanted);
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
