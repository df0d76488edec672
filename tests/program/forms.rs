//! Each form acts once, is refused in place, and outlasts a lapsed sign-in.

use futures::future::join_all;
use serde_json::json;

use crate::support::*;

const COVE: &[u8] = b"The mooring at Quillon Cove costs nine pounds a night.";

#[tokio::test]
async fn a_form_that_is_sent_twice_acts_once_and_gives_the_same_reply() {
    let team = Team::start(&[]).await;
    let member = signed_in(&team.ibid, "member").await;
    let twice = async |path: &str, fields: &[(&str, &str)]| {
        let page = member.page("/account").await;
        let fields = [fields, &[("once", value_of(&page, "once"))]].concat();
        let mut replies = Vec::new();
        for response in join_all([(); 2].map(|()| member.submit(path, &fields)))
            .await
            .into_iter()
            .chain([member.submit(path, &fields).await])
        {
            assert!(response.status().as_u16() < 400, "{path} gave {}", response.status());
            replies.push((response.headers().get("location").cloned(), response.text().await.unwrap()));
        }
        assert!(replies.iter().all(|reply| *reply == replies[0]), "{path}");
    };
    for _ in 0..2 {
        twice("/answers", &[("q", QUESTION)]).await;
    }
    let threads = member.json("/api/v1/threads").await;
    let [id, _] = each(&threads, "id")[..] else { panic!("{threads}") };
    twice(&format!("/answers/{}/retry", text(&member.thread(id).await["turns"][0]["answer"]["id"])), &[]).await;
    assert_eq!(member.thread(id).await["turns"][0]["earlier_versions"].as_array().unwrap().len(), 1);
    twice("/account/tokens", &[("name", "script")]).await;
    twice(&format!("/threads/{id}/delete"), &[]).await;
    twice("/account/delete", &[("confirm", "delete"), ("account", "on")]).await;
}

#[tokio::test]
async fn a_mistake_comes_back_in_its_own_form_on_its_own_page() {
    let team = Team::start(&[]).await;
    let (owner, long) = (&team.owner, "long ".repeat(500));
    let answer = owner.ask(QUESTION).await;
    let collection = format!("/projects/{}", owner.collection(json!({"name": "Harbour"}), &[("cove.txt", COVE)]).await);
    let (rename, thread, id) = (thread_path(&answer) + "/rename", text(&answer["thread"]), text(&answer["id"]));
    for (path, fields, message, page_has) in [
        (&*rename, vec![("title", " ")], "Type a name", FACT),
        (&rename, vec![("title", &long), ("back", "/history?q=moon")], "Type a name", "Search the history"),
        (&format!("{collection}/share"), vec![("with", "member, membr")], "There is no user", "cove.txt"),
        (&format!("{collection}/change"), vec![("name", &long)], "Type a name", "cove.txt"),
        ("/projects", vec![("name", "harbour")], "of that name", "New project"),
        ("/account/tokens", vec![("name", "tests")], "a name of its own", "API tokens"),
        ("/settings", vec![("instructions", &long)], "too long", "Standing instructions"),
        ("/answers", vec![("include", "no domain!"), ("q", "And?"), ("thread", thread)], "not a domain", FACT),
        ("/answers", vec![("include", "bad!"), ("q", "And?"), ("replaces", id)], "not a domain", FACT),
    ] {
        let (status, page) = owner.submitted(path, &fields).await;
        let (before, after) = page.split_once(message).unwrap_or_else(|| panic!("{path} gave {status}: {page}"));
        let form = after.split("</form>").next().unwrap();
        assert!(status == 400 && page.contains(page_has) && form.contains(&format!(r#"action="{path}"#)), "{path}");
        assert_has(form, fields[0].1.split(' ').next_back().unwrap());
        let menu = before.rsplit("</details>").next().unwrap().split("<details").nth(1);
        assert!(menu.is_none_or(|menu| menu.split('>').next().unwrap().contains("open")), "{path} is in a closed menu");
    }
    let (status, page) = owner.submitted(&format!("/answers/{id}/repair"), &[("sentence", "0")]).await;
    assert!(status == 400 && page.contains("Only a flagged") && page.contains(FACT));
}

#[tokio::test]
async fn a_refused_question_keeps_its_attachment() {
    let (_web, ibid) = tides(&[]).await;
    let refused =
        ibid.send_parts("/answers", &[("q", b"Summarise this"), ("include", b"bad!"), ("cove.txt", COVE)]).await;
    let page = refused.text().await.unwrap();
    assert_has(&page, "Keep cove.txt");
    let answer = ibid.answer_to_form("/answers", &[("q", "Summarise this"), ("held", value_of(&page, "held"))]).await;
    assert_has(&answer["text"], "nine pounds");
    assert_has(ibid.submitted("/answers", &[("q", "Summarise this"), ("held", "lost")]).await.1, "Attach them again");
}

#[tokio::test]
async fn a_lapsed_sign_in_returns_to_the_form_which_is_not_sent_until_it_is_sent_again() {
    let team = Team::start(&[]).await;
    let answer = team.member.ask(QUESTION).await;
    let form =
        [("q", &b"What does a mooring cost?"[..]), ("thread", text(&answer["thread"]).as_bytes()), ("cove.txt", COVE)];
    let lapsed = team.ibid.with_header("sec-fetch-site", "same-origin").send_parts("/answers", &form).await;
    let (signing_in, cookie) =
        (team.ibid.page(location(&lapsed)).await, lapsed.headers()["set-cookie"].to_str().unwrap());
    let back = team
        .ibid
        .submit("/sign-in", &[("name", "member"), ("password", PASSWORD), ("next", value_of(&signing_in, "next"))])
        .await;
    let cookies = [cookie, session_in(&back)].map(|cookie| cookie.split(';').next().unwrap()).join("; ");
    let page = team.ibid.with_header("cookie", &cookies).page(location(&back)).await;
    [FACT, "was not sent", r#"value="What does a mooring cost?""#, "Keep cove.txt"]
        .iter()
        .for_each(|it| assert_has(&page, it));
    assert_eq!(team.member.json("/api/v1/threads").await[0]["questions"], 1);
}

#[tokio::test]
async fn text_that_is_not_utf_8_is_refused_however_it_comes() {
    let (web, ibid) = tides(&[]).await;
    let posted = |path, body: &'static [u8]| ibid.post(path).body(body).send();
    let responses = [
        posted("/api/v1/ask", b"{\"question\": \"Is the caf\xe9 open?\"}").await.unwrap(),
        posted("/v1/responses", b"{\"input\": \"Is the caf\xe9 open?\"}").await.unwrap(),
        posted("/answers", b"q=Is+the+caf%E9+open").await.unwrap(),
        ibid.send_parts("/answers", &[("q", b"Is the caf\xe9 open?")]).await,
        ibid.get("/search?q=caf%E9").send().await.unwrap(),
    ];
    for response in responses {
        assert_eq!(response.status(), 400);
        assert_has(response.text().await.unwrap(), "UTF-8");
    }
    assert_eq!(web.request_count(), 0);
    assert_eq!(
        posted("/api/v1/ask", "\u{feff}{\"question\": \"Tides, café?\"}".as_bytes()).await.unwrap().status(),
        200
    );
}
