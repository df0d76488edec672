//! Answers from the folder that `IBID_DOCS` names.

use crate::support::*;

#[tokio::test]
async fn documents_answer_with_no_network_and_open_in_ibid() {
    let (web, folder) = (Web::start().await, tempfile::tempdir().unwrap());
    let docs = folder.path().join("docs");
    std::fs::create_dir_all(docs.join("sea notes")).unwrap();
    for (name, content) in [
        ("sea notes/tides #1.html", article("Tides", &format!("<script>alert(1)</script><p>{FACT}</p>"))),
        ("rent.md", "# Rent\nThe baker pays the rent on Fridays.".to_owned()),
        ("empty.txt", String::new()),
        ("../outside.txt", OTHER_FACT.to_owned()),
    ] {
        std::fs::write(docs.join(name), content).unwrap();
    }
    #[cfg(unix)]
    std::os::unix::fs::symlink("../outside.txt", docs.join("link.txt")).unwrap();
    let ibid = Ibid::start(&web, &[("IBID_SEARCH", "none"), ("IBID_DOCS", docs.to_str().unwrap())]).await;

    let answer = ibid.ask(QUESTION).await;
    assert_eq!(each(&answer["sources"], "url"), ["/documents/sea%20notes/tides%20%231.html"]);
    let page = ibid.page(text(&answer["sources"][0]["passages"][0]["link"])).await;
    assert_has(&page, FACT);
    assert_lacks(&page, "alert(1)");
    assert_has(&ibid.ask("When does the baker pay the rent?").await["text"], "on Fridays");
    for path in ["/documents/..%2Foutside.txt", "/documents/link.txt"] {
        assert_eq!(ibid.get(path).send().await.unwrap().status(), 404);
    }
    assert_has(ibid.log(), "empty.txt");
    assert_eq!(web.request_count(), 0);
}
