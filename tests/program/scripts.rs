//! Pages that show no text by themselves: those that send the reader on, and those that need the real Chromium.

use crate::support::*;

fn shell(script: &str) -> String {
    format!("<!doctype html><html><head><title>Tides</title></head><body><div id=app></div><script>{script}</script>")
}

#[tokio::test]
async fn a_page_that_only_redirects_is_followed_through_the_guard_and_not_for_ever() {
    let web = Web::start().await;
    let moving =
        |path: &str, to: &str| web.page(path, format!(r#"<html><meta http-equiv="refresh" content="0; url={to}">"#));
    web.page("/new", paragraph_page(FACT));
    assert_has(run(&web, &[], &["read", &moving("/old", "/new")]).await.out, FACT);
    assert_has(run(&web, &[], &["read", &moving("/loop", "/loop")]).await.err, "too many redirects");
    let (other, only_first) = (Web::start_on("127.0.0.2").await, [("IBID_FETCH_ALLOW", "127.0.0.1/32")]);
    assert_has(run(&web, &only_first, &["read", &moving("/out", &other.url)]).await.err, "private address");
    assert_eq!(other.request_count(), 0);
}

#[tokio::test]
async fn scripts_run_only_by_the_setting_only_for_an_empty_page_and_behind_the_guard() {
    let (web, other) = (Web::start().await, Web::start_on("127.0.0.2").await);
    web.serve("/words", FACT);
    let script = format!(
        "fetch('{}/secret').catch(() => fetch('/words')).then(it => it.text()).then(it => app.textContent = it)",
        other.url
    );
    let empty = web.page("/empty", shell(&script));
    let full = web.page("/full", shell(&script).replace("<div id=app>", &format!("<p>{OTHER_FACT}</p><div id=app>")));
    assert_has(run(&web, &[], &["read", &empty]).await.err, "IBID_BROWSER=chromium");

    let chromium = std::env::var("CHROMIUM").unwrap_or("chromium".to_owned());
    let settings =
        [("IBID_BROWSER", &*chromium), ("IBID_BROWSER_TIMEOUT", "120"), ("IBID_FETCH_ALLOW", "127.0.0.1/32")];
    assert_has(run(&web, &settings, &["read", &full]).await.out, OTHER_FACT);
    assert!(web.requests("/words").is_empty());
    let ibid = Ibid::start(&web, &settings).await;
    assert_has(&ibid.ask(&format!("Summarise {empty}")).await["text"], FACT);
    assert_eq!(other.request_count(), 0);
}
