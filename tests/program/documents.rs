//! Uploads, attachments, and where a document's words may go.

use serde_json::{Value, json};

use crate::support::*;

const SECRET: &str = "The ocean tides at Quillon Cove are caused by the Moon, says Zebedee Marsh.";

fn origins(answer: &Value) -> Vec<&str> {
    let mut origins = each(&answer["sources"], "origin");
    origins.sort_unstable();
    origins.dedup();
    origins
}

fn in_documents(question: &str) -> Value {
    json!({"question": question, "within": "documents"})
}

#[tokio::test]
async fn every_format_answers_and_a_bad_file_is_named_while_the_rest_go_on() {
    let (web, ibid) = tides(&[]).await;
    let deleted = "<w:p><w:del><w:r><w:delText>The ferry is cancelled.</w:delText></w:r></w:del></w:p>";
    let word = docx::with_body(
        &(docx::paragraph("The ferry leaves the harbour at half past nine.")
            + deleted
            + &docx::table(&[["Deck", "Seats"], ["Upper", "80"]])),
    );
    let pdf = pdf::with_pages(&["The survey began in spring.", "The lighthouse keeper is paid forty pounds a month."]);
    let id = ibid
        .collection(json!({"name": "Harbour"}), &[("rent.md", b"# Rent\nThe baker pays the rent on Fridays.")])
        .await;
    let files: [(&str, &[u8]); 7] = [
        ("C:\\notes\\ferry.docx", &word),
        ("rent.md", b""),
        ("old.doc", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"),
        ("cut.docx", &word[..90]),
        ("wages.pdf", &pdf),
        ("ports.csv", b"Port;Mooring fee\r\nDover;12 pounds\r\nCaf\xe9 Quay;7 pounds\r\n"),
        ("crane.html", b"<p>The crane can lift eleven tonnes.</p>"),
    ];
    let outcomes: Value =
        ibid.send_parts(&format!("/api/v1/collections/{id}/documents"), &files).await.json().await.unwrap();
    for (index, cause) in [(1, "no readable text"), (2, "save it as .docx"), (3, "damaged Word file")] {
        assert_has(&outcomes[index]["error"], cause);
    }
    for (question, words, link) in [
        ("When does the ferry leave?", "half past nine", "/ferry.docx#at-"),
        ("How many seats has the upper deck?", "Seats: 80", "/ferry.docx#"),
        ("What is the lighthouse keeper paid?", "forty pounds", "/wages.pdf#page=2"),
        ("What is the mooring fee at Café Quay?", "Mooring fee: 7 pounds", "/ports.csv#"),
        ("How much can the crane lift?", "eleven tonnes", "/crane.html#"),
        ("When does the baker pay the rent?", "on Fridays", "/rent.md#"),
    ] {
        let first = ibid.ask_with(in_documents(question)).await["sentences"][0].take();
        assert_has(&first["text"], words);
        assert_has(&first["quotes"][0]["link"], link);
        assert_lacks(ibid.page(text(&first["quotes"][0]["link"])).await, "cancelled");
    }
    assert_eq!(web.request_count(), 0);

    ibid.request("DELETE", &format!("/api/v1/collections/{id}/documents/crane.html")).send().await.unwrap();
    assert_lacks(ibid.ask_with(in_documents("How much can the crane lift?")).await, "eleven");
}

#[tokio::test]
async fn a_question_that_shares_no_word_with_its_answer_finds_it() {
    let (_web, ibid) = tides(&[]).await;
    let others: Vec<(String, String)> = (0..15).map(|n| (format!("{n}.html"), filler(12 + n))).collect();
    let mut files: Vec<(&str, &[u8])> = others.iter().map(|(name, page)| (name.as_str(), page.as_bytes())).collect();
    let manual = format!(
        "{}<h2>Four</h2><p>Physicians recommend ibuprofen for migraines.</p><h2>Five</h2>{}",
        filler(150),
        filler(40)
    );
    files.push(("z.html", manual.as_bytes()));
    ibid.collection(json!({"name": "Notes"}), &files).await;
    let answer = ibid.ask_with(in_documents("Which painkiller do doctors suggest against headaches?")).await;
    assert_has(&answer["sentences"][0]["text"], "ibuprofen");
}

#[tokio::test]
async fn the_web_and_documents_are_ranked_together_and_a_documents_words_stay_out_of_queries() {
    let (web, ibid) = tides_with_model(&[]).await;
    chat::says(&web, &format!("{SECRET} [1]"));
    ibid.collection(json!({"name": "Cove"}), &[("cove.txt", SECRET.as_bytes())]).await;
    ibid.collection(json!({"name": "Other"}), &[("rent.txt", b"The rent is due on Fridays.")]).await;
    let first = ibid.ask(QUESTION).await;
    assert_eq!(origins(&first), ["document", "page"]);
    let asked = web.requests(chat::PATH).len();
    chat::says(&web, "Sorry.");
    ibid.follow_up(&first, "When was he born?").await;
    assert_lacks(chat::prompt_of(&web.requests(chat::PATH)[asked]), "Zebedee");
    ibid.ask_with(
        json!({"question": "Where does the man who says what causes the ocean tides live?", "mode": "research"}),
    )
    .await;
    for search in web.requests("/search") {
        assert!(!search.parameter("q").contains("Zebedee") && !search.parameter("q").contains("Quillon"));
    }
    assert_eq!(origins(&ibid.ask_with(json!({"question": QUESTION, "within": "web"})).await), ["page"]);
    assert_lacks(&ibid.ask_with(json!({"question": QUESTION, "collections": ["other"]})).await["sources"], "Quillon");

    ibid.submit(&(thread_path(&first) + "/share"), &[]).await;
    assert_lacks(ibid.page(&format!("{}/export/json", ibid.share_link(&first).await)).await, "cove.txt");
}

#[tokio::test]
async fn a_barred_collection_never_reaches_a_hosted_model() {
    let (web, ibid) = tides_with_model(&[("IBID_LLM_HOSTED", "true")]).await;
    chat::says(&web, "The Moon pulls on the water [1].");
    let id = ibid.collection(json!({"name": "Cove", "local_only": true}), &[("cove.txt", SECRET.as_bytes())]).await;
    let (mixed, alone) = (ibid.ask(QUESTION).await, ibid.ask_with(in_documents(QUESTION)).await);
    assert_eq!((origins(&mixed), each(&mixed["notices"], "code")), (vec!["page"], vec!["collection_barred"]));
    assert!(alone["model"].is_null() && text(&alone["text"]).contains("Quillon"));
    ibid.follow_up(&alone, "And the Sun?").await;
    assert_eq!(web.requests("/search").last().unwrap().parameter("q"), "And the Sun?");
    ibid.submit(&(thread_path(&mixed) + "/share"), &[]).await;
    assert_lacks(ibid.page(&ibid.share_link(&mixed).await).await, "Cove");
    web.requests(chat::PATH).iter().for_each(|call| assert_lacks(chat::prompt_of(call), "Quillon"));

    ibid.request("PATCH", &format!("/api/v1/collections/{id}"))
        .json(&json!({"local_only": false}))
        .send()
        .await
        .unwrap();
    ibid.ask(QUESTION).await;
    assert_has(chat::last_prompt(&web), "Quillon");
}

#[tokio::test]
async fn an_attachment_belongs_to_its_thread_alone() {
    let (web, ibid) = tides(&[]).await;
    for privacy in [&[][..], &[("private", &b"on"[..])]] {
        let form =
            [privacy, &[("q", b"Summarise this"), ("cove.txt", SECRET.as_bytes()), ("blank.txt", b" ")]].concat();
        let first = ibid.answer_after(ibid.send_parts("/answers", &form).await).await;
        assert_has(&first["text"], "Quillon");
        assert_has(&first["notices"], "blank.txt could not be read");
        assert_eq!(web.requests("/search").len(), usize::from(!privacy.is_empty()));
        assert_has(&ibid.follow_up(&first, QUESTION).await["sources"], "Quillon");
        assert_lacks(ibid.ask(QUESTION).await, "Quillon");
        let link = text(&first["sources"][0]["url"]);
        assert_eq!(ibid.status_of(link).await, 200);
        ibid.submit(&(thread_path(&first) + "/delete"), &[]).await;
        assert_eq!(ibid.status_of(link).await, 404);
    }
    let twins =
        [("q", &b"Summarise this"[..]), ("research", b"on"), ("a.txt", SECRET.as_bytes()), ("a.txt", FACT.as_bytes())];
    let report = ibid.answer_after(ibid.send_parts("/answers", &twins).await).await;
    assert!(report["status"] == "answered" && each(&report["sources"], "site").contains(&"(2) a.txt"), "{report}");
    let refused = ibid.send_parts("/answers", &[("q", b"Keep me"), ("blank.txt", b"")]).await.text().await.unwrap();
    assert!(refused.contains(r#"value="Keep me""#) && refused.contains("blank.txt could not be read"));
}

#[tokio::test]
async fn a_collection_stays_out_of_answers_that_are_not_about_it() {
    let (_web, ibid) = tides(&[]).await;
    let note = b"This file says what causes the printer to jam: a summary of the faults is on its lid.";
    ibid.collection(json!({"name": "Office"}), &[("printer.txt", note)]).await;
    let first = ibid.ask(QUESTION).await;
    assert_eq!(origins(&first), ["page"]);
    let form = [
        ("q", &b"Summarise this file"[..]),
        ("thread", text(&first["thread"]).as_bytes()),
        ("cove.txt", SECRET.as_bytes()),
    ];
    let summary = ibid.answer_after(ibid.send_parts("/answers", &form).await).await;
    assert_eq!(each(&summary["sources"], "site"), ["cove.txt"]);
}

#[tokio::test]
async fn a_file_cannot_run_in_ibids_origin_and_uploads_have_a_limit() {
    let (_web, ibid) = tides(&[("IBID_UPLOADS_MB", "0.001")]).await;
    let page = format!("<script>alert(1)</script><p onclick='alert(2)'>{FACT}</p>");
    let id = ibid.collection(json!({"name": "Pages"}), &[("<i>.html", page.as_bytes())]).await;
    let shown =
        ibid.page(&format!("/documents/{id}/%3Ci%3E.html")).await + &ibid.page(&format!("/collections/{id}")).await;
    assert!(shown.contains(FACT) && !shown.contains("alert(") && !shown.contains("<i>"));
    let original = ibid.get(&format!("/documents/{id}/%3Ci%3E.html?original")).send().await.unwrap();
    assert_eq!(original.headers()["content-type"], "application/octet-stream");
    assert_has(original.headers()["content-disposition"].to_str().unwrap(), "attachment");
    assert_eq!(original.text().await.unwrap(), page);
    let outcome =
        ibid.send_parts(&format!("/api/v1/collections/{id}/documents"), &[("long.txt", filler(20).as_bytes())]).await;
    assert_has(outcome.text().await.unwrap(), "IBID_UPLOADS_MB");
}

#[tokio::test]
async fn the_terminal_manages_and_asks_collections() {
    let (web, folder) = (Web::start().await, tempfile::tempdir().unwrap());
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    std::fs::write(path("cove.txt"), SECRET).unwrap();
    let data = path("data");
    let ibid = async |arguments: &[&str]| run(&web, &[("IBID_DATA_DIR", &data)], arguments).await;
    assert_has(ibid(&["ask", "--within", "documents", "--attach", &path("cove.txt"), QUESTION]).await.out, "Quillon");
    ibid(&["collection", "create", "Cove"]).await;
    let added = ibid(&["collection", "add", "cove", &path("gone.txt"), &path("cove.txt")]).await;
    assert!(added.code == 1 && added.err.contains("gone.txt"));
    assert_eq!(ibid(&["collection", "index"]).await.out, "Cove: 1 document, 1 passage\n");
    assert_has(
        ibid(&["ask", "--within", "documents", "--collections", "Cove", QUESTION]).await.out,
        "\n    cove.txt\n",
    );
    ibid(&["collection", "delete", "Cove"]).await;
    assert_has(ibid(&["ask", "--within", "documents", QUESTION]).await.err, "nowhere to search");
    assert_eq!(web.request_count(), 0);
}
