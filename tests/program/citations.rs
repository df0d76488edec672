//! A citation of a document opens the words that were read, whatever has changed since.

use serde_json::{Value, json};
use tempfile::tempdir;

use crate::support::*;

const ASKED: &str = "When does the baker pay the rent?";

async fn cited(ibid: &Visitor, question: &str) -> (Value, String) {
    let answer = ibid.ask_with(json!({"question": question, "within": "documents"})).await;
    let link = text(&answer["sentences"][0]["quotes"][0]["link"]).to_owned();
    (answer, link)
}

/// All that is highlighted, which must begin where the link leads.
#[track_caller]
fn marked(page: &str, link: &str) -> String {
    assert_has(page, &format!(r#"<mark id="{}""#, link.rsplit('#').next().unwrap()));
    let marks = page.split("<mark").skip(1).map(|mark| mark.split(['>', '<']).nth(1).unwrap());
    marks.collect::<Vec<_>>().join("|")
}

#[tokio::test]
async fn it_outlasts_the_files_replacement_and_removal_and_says_so() {
    let (_web, ibid) = tides(&[]).await;
    let words = "The baker pays the rent on Fridays.";
    let id = ibid.collection(json!({"name": "Notes"}), &[("rent.txt", words.as_bytes())]).await;
    let ((answer, link), documents) = (cited(&ibid, ASKED).await, format!("/api/v1/collections/{id}/documents"));
    let replace = async || ibid.send_parts(&documents, &[("rent.txt", b"The baker pays the rent on Mondays.")]).await;
    let opens = async |notice: &str| {
        let page = ibid.page(&link).await;
        assert_eq!(marked(&page, &link), words);
        assert_has(page, notice);
    };
    opens("Download the file").await;
    replace().await;
    opens("The file has changed since.").await;
    ibid.request("DELETE", &format!("{documents}/rent.txt")).send().await.unwrap();
    opens("The file has been removed since").await;

    replace().await;
    ibid.submit(&(thread_path(&answer) + "/delete"), &[]).await;
    let page = ibid.page(&link).await;
    assert!(page.contains("as it is now") && page.contains("Mondays") && !page.contains("<mark"), "{page}");
}

#[tokio::test]
async fn it_marks_its_own_row_among_like_ones_and_its_own_words_in_a_pdf() {
    let (_web, ibid) = tides(&[]).await;
    let table = b"Year,Port,Open\n2021,Dover,yes\n2021,Avonmouth,yes\n2021,Quillon,yes\n";
    let pdf = pdf::with_pages(&["The survey began in spring.", "The lighthouse keeper is paid forty pounds a month."]);
    ibid.collection(json!({"name": "Notes"}), &[("ports.csv", table), ("wages.pdf", &pdf)]).await;
    let answer = ibid.ask_with(json!({"question": "Is the port of Quillon open?", "within": "documents"})).await;
    let quote =
        answer["sentences"][0]["quotes"].as_array().unwrap().iter().find(|it| text(&it["text"]).contains("Quillon"));
    let (link, rows) = (text(&quote.unwrap()["link"]), text(&quote.unwrap()["text"]).split_once('\n').unwrap().1);
    assert_eq!(marked(&ibid.page(link).await, link), rows.replace(" | ", "|").replace('\n', "|"));
    let (_, link) = cited(&ibid, "What is the lighthouse keeper paid?").await;
    assert!(link.ends_with("/wages.pdf#page=2"), "{link}");
    assert_has(marked(&ibid.page(&link).await, &link), "forty pounds");
}

#[tokio::test]
async fn no_prefix_is_stored_and_exports_name_the_host() {
    let data = tempdir().unwrap();
    let (web, first) = tides(&[data_in(&data), ("IBID_BASE_PATH", "/former")]).await;
    first.collection(json!({"name": "Notes"}), &[("rent.txt", b"The baker pays the rent on Fridays.")]).await;
    let (answer, link) = cited(&first, ASKED).await;
    assert!(link.starts_with("/former/cited/"), "{link}");
    assert_eq!(
        first.answer(text(&answer["id"])).await,
        first.thread(text(&answer["thread"])).await["turns"][0]["answer"]
    );

    let later = Ibid::spawn(&web, &[data_in(&data), ("IBID_BASE_PATH", "/later")]).await;
    let page = later.page_of(&answer).await;
    assert!(page.contains(&link.replace("/former", "/later")) && !page.contains("/former"));
    for (format, path) in [("bib", "documents"), ("ris", "documents"), ("md", "cited")] {
        assert_has(
            later.page(&format!("{}/export/{format}", thread_path(&answer))).await,
            &format!("{}/{path}/", later.url),
        );
    }
}

/// The fixture was stored under the prefix `/former`, and its file has been replaced since.
#[tokio::test]
async fn one_that_format_3_stored_opens_too() {
    let (web, data) = (Web::start().await, tempdir().unwrap());
    install_fixture(&web, "format-3-cited", &data).await;
    let ibid = Ibid::start(&web, &[data_in(&data)]).await;
    let thread = ibid.thread(text(&ibid.json("/api/v1/threads").await[0]["id"])).await;
    assert_lacks(&thread, "/former");
    let link = text(&thread["turns"][0]["answer"]["sentences"][0]["quotes"][0]["link"]);
    assert_eq!(marked(&ibid.page(link).await, link), "The baker pays the rent on Fridays.");
}

#[tokio::test]
async fn a_private_thread_offers_a_download_only_if_it_has_the_file() {
    let (_web, ibid) = tides(&[]).await;
    let form = [("q", &b"Summarise this"[..]), ("private", b"on"), ("cove.txt", FACT.as_bytes())];
    let answer = ibid.answer_after(ibid.send_parts("/answers", &form).await).await;
    let page = ibid.page(text(&answer["sources"][0]["passages"][0]["link"])).await;
    let status = ibid.status_of(&format!("{}?original", text(&answer["sources"][0]["url"]))).await;
    assert_eq!(
        (page.contains(FACT), page.contains("Download the file"), status == 200),
        (true, crate::ON_POSTGRES, crate::ON_POSTGRES)
    );
}
