//! Signing in, tokens, quotas, and a user's own data.

use std::io::{Cursor, Read};

use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn a_password_opens_a_session_that_signing_out_or_a_new_password_ends() {
    let Team { ibid, data, .. } = Team::start(&[("IBID_PUBLIC_URL", "https://ask.example.org")]).await;
    assert_eq!(location(&ibid.get("/search?q=tides").send().await.unwrap()), "/sign-in?next=%2F%3Fq%3Dtides");
    assert_eq!(ibid.post("/api/v1/ask").json(&json!({"question": QUESTION})).send().await.unwrap().status(), 401);
    for (name, password) in [("member", "wrong"), ("nobody", PASSWORD), ("", "")] {
        assert_eq!(sign_in(&ibid, name, password).await.status(), 401);
    }
    let response = sign_in(&ibid, " Member", &PASSWORD.replace('é', "e\u{301}")).await;
    assert_eq!(location(&response), "/");
    ["HttpOnly", "SameSite=Lax", "Secure"].iter().for_each(|flag| assert_has(session_in(&response), flag));
    let stored = stored_text(data.path()).await;
    assert!(
        stored.contains("$argon2id$") && !stored.contains("horse") && !stored.contains(&session_in(&response)[13..70])
    );

    let [here, there, third] =
        [signed_in(&ibid, "member").await, signed_in(&ibid, "member").await, signed_in(&ibid, "member").await];
    assert_eq!(here.with_header("origin", "https://elsewhere.test").submit("/sign-out", &[]).await.status(), 403);
    here.submit("/sign-out", &[]).await;
    assert_eq!([here.status_of("/history").await, there.status_of("/history").await], [303, 200]);
    assert_eq!(there.submit("/account/password", &[("old", PASSWORD), ("new", "short")]).await.status(), 400);
    there.submit("/account/password", &[("old", PASSWORD), ("new", "another long one")]).await;
    assert_eq!(
        [third.status_of("/history").await, sign_in(&ibid, "member", "another long one").await.status().as_u16()],
        [303, 303]
    );
}

#[tokio::test]
async fn guesses_are_throttled_for_the_address_that_makes_them() {
    let Team { ibid, data: _data, .. } = Team::start(&[("IBID_TRUSTED_PROXIES", "127.0.0.1")]).await;
    let guesser = ibid.with_header("x-forwarded-for", "127.0.0.9, 127.0.0.7");
    let guesses = futures::future::join_all((0..8).map(|_| sign_in(&guesser, "member", "guess"))).await;
    assert_eq!(guesses.iter().filter(|guess| guess.status() == 429).count(), 3);
    let refused = sign_in(&ibid.with_header("x-forwarded-for", "127.0.0.8, 127.0.0.7"), "member", PASSWORD).await;
    assert!(refused.status() == 429 && refused.headers().contains_key("retry-after"));
    assert_eq!(sign_in(&ibid, "member", PASSWORD).await.status(), 303);
}

#[tokio::test]
async fn a_token_is_shown_once_and_ends_with_revoking_or_disabling() {
    let team = Team::start(&[]).await;
    let page = team.member.submit("/account/tokens", &[("name", "script")]).await.text().await.unwrap();
    let token = &page[page.find("ibid_").unwrap()..][..69];
    assert_eq!(team.ibid.with_token(token).ask(QUESTION).await["status"], "answered");
    assert_lacks(team.member.page("/account").await + &stored_text(team.data.path()).await, token);
    team.member.submit("/account/tokens/revoke", &[("name", "script")]).await;
    assert_eq!(team.ibid.with_token(token).status_of("/api/v1/collections").await, 401);

    team.run(&["user", "set", "member", "--disabled", "true"]).await;
    assert_eq!(team.member.status_of("/api/v1/collections").await, 401);
    assert_eq!(team.run(&["user", "list"]).await.out, "member (disabled) crew\nowner (administrator)\n");
    assert_has(team.run(&["user", "remove", "owner"]).await.err, "only administrator");
}

#[tokio::test]
async fn only_a_trusted_proxy_may_name_the_user() {
    let settings = [("IBID_AUTH", "proxy"), ("IBID_ADMINS", "Boss"), ("IBID_GROUPS_HEADER", "X-Groups")];
    let (web, trusting) = tides(&[&settings[..], &[("IBID_TRUSTED_PROXIES", "127.0.0.1")]].concat()).await;
    let visit =
        |ibid: &Visitor, name| ibid.with_header("x-forwarded-user", name).with_header("x-groups", "Crew, cooks");
    assert_has(visit(&trusting, "guest").page("/account").await, "Signed in as guest, in cooks, crew.");
    assert_eq!(
        [visit(&trusting, "guest").status_of("/admin").await, visit(&trusting, "boss").status_of("/admin").await],
        [403, 200]
    );
    assert_eq!(trusting.status_of("/history").await, 401);
    let wary = Ibid::spawn(&web, &[&settings[..], &[("IBID_TRUSTED_PROXIES", "127.0.0.2")]].concat()).await;
    assert_eq!(visit(&wary, "boss").status_of("/history").await, 401);
}

#[tokio::test]
async fn what_was_stored_before_sign_in_goes_to_the_first_administrator() {
    let data = tempfile::tempdir().unwrap();
    let (web, open) = tides(&[data_in(&data)]).await;
    let answer = open.ask(QUESTION).await;
    open.collection(json!({"name": "Harbour"}), &[("a.txt", FACT.as_bytes())]).await;
    open.submit("/settings", &[("instructions", "Use metres.")]).await;
    let ibid = Ibid::spawn(&web, &[data_in(&data), ("IBID_AUTH", "local")]).await;
    for (name, is_theirs) in [("first", true), ("second", false)] {
        let user = ibid.with_token(&add_user(&web, &data, name, "").await);
        let pages = [user.page_of(&answer).await, user.page("/collections").await, user.page("/settings").await];
        assert_eq!(
            [pages[0].contains(FACT), pages[1].contains("Harbour"), pages[2].contains("Use metres.")],
            [is_theirs; 3]
        );
    }
}

#[tokio::test]
async fn a_user_can_export_and_delete_all_their_data_and_no_one_elses() {
    let team = Team::start(&[]).await;
    let (own, other) = (team.member.ask(QUESTION).await, team.owner.ask("What causes the owner's tides?").await);
    team.member.collection(json!({"name": "Harbour"}), &[("fees.txt", b"The fee is nine pounds.")]).await;
    let bytes = team.member.get("/account/export").send().await.unwrap().bytes().await.unwrap();
    let (mut archive, mut all) = (zip::ZipArchive::new(Cursor::new(bytes)).unwrap(), String::new());
    (0..archive.len()).for_each(|index| drop(archive.by_index(index).unwrap().read_to_string(&mut all)));
    [text(&own["id"]), "nine pounds", "# Tides\n\nOcean", "crew"].iter().for_each(|wanted| assert_has(&all, wanted));
    assert_lacks(&all, text(&other["id"]));

    assert_eq!(team.member.submit("/account/delete", &[("confirm", "no")]).await.status(), 400);
    alter(team.data.path(), "INSERT INTO spending SELECT owner, day - 1, 70, 0 FROM spending").await;
    let member = signed_in(&team.ibid, "member").await;
    member.submit("/account/delete", &[("confirm", "delete")]).await;
    assert_eq!(
        (member.status_of(&thread_path(&own)).await, member.json("/api/v1/collections").await),
        (404, json!([]))
    );
    assert_eq!(team.member.status_of("/api/v1/collections").await, 401);
    assert_has(team.owner.page("/admin").await, "crew</div></td><td>1</td><td>0</td><td>1</td>");
    member.submit("/account/delete", &[("confirm", "Delete"), ("account", "on")]).await;
    assert_eq!(
        [member.status_of("/api/v1/collections").await, team.owner.status_of(&thread_path(&other)).await],
        [401, 200]
    );
}

#[tokio::test]
async fn a_good_sign_in_or_a_new_password_clears_the_count_of_wrong_ones() {
    let team = Team::start(&[]).await;
    let guesses = async |count: usize| {
        let guesses = futures::future::join_all((0..count).map(|_| sign_in(&team.ibid, "member", "guess"))).await;
        guesses.iter().filter(|guess| guess.status() == 429).count()
    };
    assert_eq!(guesses(4).await, 0);
    assert_eq!(sign_in(&team.ibid, "member", PASSWORD).await.status(), 303);
    assert_eq!(guesses(6).await, 1);
    assert_eq!(team.run_with_password(&["user", "password", "member"]).await.code, 0);
    assert_eq!(sign_in(&team.ibid, "member", PASSWORD).await.status(), 303);
}

#[tokio::test]
async fn a_new_password_is_typed_twice_and_confirmed() {
    let team = Team::start(&[]).await;
    let (member, new) = (signed_in(&team.ibid, "member").await, "another long one");
    let (status, page) =
        member.submitted("/account/password", &[("old", PASSWORD), ("new", new), ("repeat", "a slip")]).await;
    assert!(status == 400 && page.contains("differ") && !page.contains(new), "{page}");
    let changed = member.submit("/account/password", &[("old", PASSWORD), ("new", new), ("repeat", new)]).await;
    let member = team.ibid.with_header("cookie", session_in(&changed).split(';').next().unwrap());
    assert_has(member.page(location(&changed)).await, "Your password was changed");
    assert_has(member.submitted("/sign-out", &[]).await.1, r#"<a href="/sign-in">"#);
}

#[tokio::test]
async fn the_last_administrator_stays_and_names_cannot_pose_as_groups() {
    let team = Team::start(&[]).await;
    team.run(&["user", "set", "member", "--admin", "true", "--disabled", "true"]).await;
    for change in
        [&["set", "owner", "--admin", "false"][..], &["set", "owner", "--disabled", "true"], &["remove", "owner"]]
    {
        assert_has(team.run(&[&["user"], change].concat()).await.err, "only administrator");
    }
    team.run(&["user", "set", "member", "--disabled", "false"]).await;
    assert_eq!(team.run(&["user", "set", "owner", "--admin", "false"]).await.code, 0);
    for name in ["Everyone", "group:crew", "user:owner"] {
        assert_has(team.run_with_password(&["user", "add", name]).await.err, "A name cannot be");
    }
}

#[tokio::test]
async fn history_survives_a_change_of_sign_in_by_joining_or_linking_accounts() {
    let team = Team::start(&[]).await;
    let (members, owners) = (team.member.ask(QUESTION).await, team.owner.ask(QUESTION).await);
    team.owner.collection(json!({"name": "Harbour"}), &[("a.txt", FACT.as_bytes())]).await;
    team.run(&["collection", "share", "Harbour", "member"]).await;
    team.member.submit("/settings", &[("instructions", "Use metres.")]).await;
    team.member.submit("/sets", &[("set_name", "Sea"), ("include", "old.example")]).await;

    let proxied = [data_in(&team.data), ("IBID_AUTH", "proxy"), ("IBID_TRUSTED_PROXIES", "127.0.0.1")];
    let ibid = Ibid::start(&team.web, &proxied).await;
    let member = ibid.with_header("x-forwarded-user", "member");
    assert_eq!(member.status_of(&thread_path(&members)).await, 404);
    let later = member.ask(QUESTION).await;
    member.submit("/sets", &[("set_name", "Sea"), ("include", "new.example")]).await;
    let listed = team.run(&["user", "list"]).await.out;
    let joined =
        team.run(&["user", "join", "member", listed.lines().find(|line| line.starts_with("member-")).unwrap()]).await;
    assert_eq!(team.run(&["user", "list"]).await.out, "member crew\nowner (administrator)\n", "{}", joined.err);
    let pages = [
        member.page_of(&members).await,
        member.page_of(&later).await,
        member.page("/settings").await,
        member.page("/collections").await,
    ];
    assert!(pages[..2].iter().all(|page| page.contains(FACT)) && pages[3].contains("shared by owner"));
    ["Use metres.", "old.example", "new.example"].iter().for_each(|kept| assert_has(pages[2..].concat(), kept));
    assert_eq!(team.member.status_of(&thread_path(&later)).await, 200);

    let linking = Ibid::spawn(&team.web, &[&proxied[..], &[("IBID_LINK_ACCOUNTS", "true")]].concat()).await;
    assert_eq!(linking.with_header("x-forwarded-user", "owner").status_of(&thread_path(&owners)).await, 200);
}
