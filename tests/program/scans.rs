//! Scans and pictures, with the real Tesseract, without it, and with a model that sees them.

use axum::{http::StatusCode, response::IntoResponse};
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::support::*;

const PICTURE: &[u8] = include_bytes!("../fixtures/scans/notice.png");
const SCAN: &[u8] = include_bytes!("../fixtures/scans/notice.pdf");
const NO_TESSERACT: (&str, &str) = ("IBID_TESSERACT", "none");

async fn about_the_slipway(ibid: &Ibid) -> Value {
    ibid.ask_with(json!({"question": "When does the slipway close?", "within": "documents"})).await
}

fn pictures_sent(web: &Web) -> Vec<bool> {
    web.requests(chat::PATH)
        .iter()
        .map(|request| request.json.to_string().contains("data:image/png;base64,iVBOR"))
        .collect()
}

#[tokio::test]
async fn an_uploaded_scan_is_recognised_in_the_background_and_marked_so() {
    let (_web, ibid) = tides(&[]).await;
    ibid.collection(json!({"name": "Notes"}), &[("notice.pdf", SCAN)]).await;
    eventually("it was recognised", async || text(&about_the_slipway(&ibid).await["text"]).contains("14 March")).await;
    let quote = &about_the_slipway(&ibid).await["sentences"][0]["quotes"][0];
    assert_eq!(quote["place"], "page 1, recognised text");
    assert_has(ibid.page(text(&quote["link"])).await, "may have mistakes");
}

#[tokio::test]
async fn a_folders_scans_wait_for_tesseract_and_every_other_file_is_named() {
    let (web, data, folder) = (Web::start().await, tempdir().unwrap(), tempdir().unwrap());
    std::fs::write(folder.path().join("notice.png"), PICTURE).unwrap();
    std::fs::write(folder.path().join("horn.mp3"), "ID3").unwrap();
    std::fs::write(folder.path().join("secrets.yaml"), "key: Vexmoor").unwrap();
    let (with, without) = ([data_in(&data)], [data_in(&data), NO_TESSERACT]);
    run(&web, &without, &["collection", "create", "Notes", "--folder", folder.path().to_str().unwrap()]).await;
    run(&web, &without, &["collection", "index"]).await;
    let listed = run(&web, &without, &["collection", "list", "Notes"]).await.out;
    ["install Tesseract", "horn.mp3", "holds keys"].iter().for_each(|cause| assert_has(&listed, cause));
    run(&web, &with, &["collection", "index"]).await;
    assert_has(run(&web, &with, &["collection", "list", "Notes"]).await.out, "notice.png: 1 passage");
}

#[tokio::test]
async fn doctor_says_what_to_install() {
    let web = Web::start().await;
    let told = run(&web, &[NO_TESSERACT], &["doctor"]).await.out;
    assert!(told.contains("Install Tesseract") && told.contains("IBID_BROWSER=chromium"), "{told}");
    assert_has(run(&web, &[("IBID_OCR_LANGUAGES", "eng+zzz")], &["doctor"]).await.out, "Install tesseract-ocr-zzz");
}

#[tokio::test]
async fn a_screenshot_goes_to_the_model_and_its_text_to_one_that_refuses_it() {
    let (web, ibid) = tides_with_model(&[]).await;
    let form = [("q", &b"What does this say?"[..]), ("shot.png", PICTURE)];
    chat::says(&web, "The sign is painted in 3 shades of blue [1].");
    let seen = ibid.answer_after(ibid.send_parts("/answers", &form).await).await;
    assert_eq!(
        (each(&seen["sentences"], "verdict"), each(&seen["notices"], "code")),
        (vec!["unchecked"], vec!["own_words"])
    );

    web.on(chat::PATH, |request| match request.json.to_string().contains("image_url") {
        true => (StatusCode::BAD_REQUEST, r#"{"error": {"message": "Invalid content type."}}"#).into_response(),
        false => chat::reply("The slipway closes on 14 March for repairs [1]."),
    });
    let read = ibid.answer_after(ibid.send_parts("/answers", &form).await).await;
    assert_eq!(
        (each(&read["sentences"], "verdict"), pictures_sent(&web)),
        (vec!["supported"], vec![true, true, false])
    );
    assert_has(chat::last_prompt(&web), "14 March");
    assert!(web.requests("/search").is_empty());
}

#[tokio::test]
async fn with_no_tesseract_a_picture_needs_a_model_that_may_see_it() {
    let form = [("q", &b"What colour is the sign?"[..]), ("shot.png", PICTURE)];
    let (_web, ibid) = tides(&[NO_TESSERACT]).await;
    assert_has(ibid.send_parts("/answers", &form).await.text().await.unwrap(), "install Tesseract");

    let (web, ibid) = tides_with_model(&[NO_TESSERACT, ("IBID_LLM_HOSTED", "true")]).await;
    chat::says(&web, "The sign is white.");
    let answer = ibid.answer_after(ibid.send_parts("/answers", &form).await).await;
    assert_eq!((text(&answer["status"]), pictures_sent(&web)), ("answered", vec![true]));
    let searched =
        ibid.answer_to_form(&format!("/answers/{}/retry", text(&answer["id"])), &[("force_search", "on")]).await;
    ibid.submit(&(thread_path(&searched) + "/share"), &[]).await;
    assert_lacks(ibid.page(&ibid.share_link(&searched).await).await, "white");
    let calls = pictures_sent(&web).len();
    let files = format!("/api/v1/collections/{}-files", text(&answer["thread"]));
    assert_eq!(ibid.request("PATCH", &files).json(&json!({"local_only": true})).send().await.unwrap().status(), 200);
    ibid.follow_up(&answer, "Summarise the attached file").await;
    assert!(!pictures_sent(&web)[calls..].contains(&true));
}
