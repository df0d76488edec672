//! An attached file is read when it is shown, and never makes an answer of nothing.

use serde_json::json;

use crate::support::*;

const COVE: &str = "The mooring at Quillon Cove costs nine pounds a night.";
const ASKED: &str = "What does the mooring at Quillon Cove cost?";

#[tokio::test]
async fn a_thread_with_a_file_or_a_removed_one_still_declines() {
    let (_web, ibid) = tides(&[]).await;
    let form = [("q", ASKED.as_bytes()), ("cove.txt", COVE.as_bytes())];
    let first = ibid.answer_after(ibid.send_parts("/answers", &form).await).await;
    assert_has(&first["text"], "nine pounds");
    let unanswerable =
        async || ibid.follow_up(&first, "Who composed the opera Nabucco in Milan?").await["status"].take();
    assert_eq!(unanswerable().await, "insufficient");
    let file = format!("/api/v1/collections/{}-files/documents/cove.txt", text(&first["thread"]));
    assert_eq!(ibid.request("DELETE", &file).send().await.unwrap().status(), 204);
    assert_eq!(unanswerable().await, "insufficient");
}

#[tokio::test]
async fn for_the_web_only_a_file_sent_along_is_read_and_an_earlier_one_is_said_not_to_be() {
    let (_web, ibid) = tides(&[]).await;
    let form = [("q", ASKED.as_bytes()), ("within", b"web"), ("cove.txt", COVE.as_bytes())];
    let first = ibid.answer_after(ibid.send_parts("/answers", &form).await).await;
    assert_has(&first["text"], "nine pounds");
    let later = ibid.ask_with(json!({"question": QUESTION, "thread": first["thread"], "within": "web"})).await;
    assert_eq!(each(&later["notices"], "code"), ["attachments_unread"]);
}

#[tokio::test]
async fn the_last_of_many_files_is_read_and_any_left_out_of_a_summary_are_owned_up_to() {
    let (_web, ibid) = tides(&[]).await;
    let first = ibid.ask(QUESTION).await;
    let notes: Vec<_> =
        (0..52).map(|n| (format!("{n}.txt"), format!("The ledger of shop {n} was closed in week {n}."))).collect();
    let mut files: Vec<(&str, &[u8])> = notes.iter().map(|(name, note)| (name.as_str(), note.as_bytes())).collect();
    files.push(("zz.txt", COVE.as_bytes()));
    ibid.send_parts(&format!("/api/v1/threads/{}/documents", text(&first["thread"])), &files).await;
    let in_files = async |question| {
        ibid.ask_with(json!({"question": question, "thread": first["thread"], "within": "documents"})).await
    };
    assert_has(&in_files(ASKED).await["text"], "nine pounds");
    assert_has(&in_files("Summarise this").await["notices"], "first 50 attached files");
    assert_has(ibid.page_of(&first).await, "and 43 more");
}

#[tokio::test]
async fn an_answer_is_shared_if_a_file_was_merely_considered_and_share_says_beforehand_if_not() {
    let (web, ibid) = tides_with_model(&[]).await;
    let note = "Zebedee says that ocean tides are what causes the cellar at Quillon to flood.";
    for (reply, is_shared) in [(format!("{FACT} [1]"), true), (format!("{FACT} [1]\n\nAsk Zebedee?"), false)] {
        chat::says(&web, &reply);
        let form = [("q", QUESTION.as_bytes()), ("cellar.txt", note.as_bytes())];
        let answer = ibid.answer_after(ibid.send_parts("/answers", &form).await).await;
        assert_has(chat::last_prompt(&web), "Zebedee");
        assert_eq!(ibid.page_of(&answer).await.contains("are left out"), !is_shared, "{answer}");
        ibid.submit(&(thread_path(&answer) + "/share"), &[]).await;
        let link = ibid.share_link(&answer).await;
        let public = ibid.page(&link).await + &ibid.page(&format!("{link}/export/json")).await;
        assert_eq!(public.contains(FACT), is_shared);
        ["Zebedee", "Quillon", "cellar"].iter().for_each(|word| assert_lacks(&public, word));
    }
}
