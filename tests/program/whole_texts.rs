//! Messages about a link or an attached file, and notes that are known by their names.

use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn a_link_is_read_whole_with_no_search() {
    let (web, ibid) = tides_with_model(&[("IBID_LLM_CONTEXT", "32768")]).await;
    let url = web.page("/ledger", article("Ledger", &filler(400)));
    chat::says(&web, "The baker at number 399 kept accounts in a ledger [1].");
    let first = ibid.ask(&format!("Jot down the takeaways from {url} for me")).await;
    assert_eq!((text(&first["kind"]), each(&first["sentences"], "verdict")), ("document", vec!["supported"]));
    let later = ibid.follow_up(&first, "Now give me an outline of the whole article").await;
    assert_eq!((text(&later["kind"]), web.requests("/search").len()), ("document", 0));
    for request in web.requests(chat::PATH) {
        (0..400).for_each(|n| assert_has(chat::prompt_of(&request), &format!("at number {n} ")));
    }
}

#[tokio::test]
async fn a_long_text_is_read_in_parts_and_what_is_left_out_is_named() {
    let (web, ibid) = tides_with_model(&[("IBID_LLM_CONTEXT", "2048")]).await;
    let (long, endless) =
        (web.page("/long", article("Long", &filler(200))), web.page("/end", article("Endless", &filler(2000))));
    chat::says(&web, "Tradesmen kept accounts in a ledger [1].");
    let answer = ibid.ask(&format!("Summarise {long}")).await;
    assert_eq!(each(&answer["notices"], "code"), ["read_in_parts"]);
    assert!(each(&answer["timeline"], "stage").contains(&"digesting"));
    let prompts: Vec<String> = web.requests(chat::PATH).iter().map(chat::prompt_of).collect();
    (0..200).for_each(|n| assert_has(prompts.concat(), &format!("at number {n} ")));
    assert_eq!(prompts.last().unwrap().matches("Tradesmen kept").count(), prompts.len() - 1);

    let answer = ibid.ask(&format!("Compare {endless} and {long}")).await;
    assert_eq!(each(&answer["notices"], "code"), ["read_in_parts", "partly_read"]);
    assert_has(&answer["notices"][1]["message"], "% of “Endless”");
    assert_lacks(&answer["notices"][1]["message"], "Long");
}

#[tokio::test]
async fn two_drafts_of_one_text_are_both_given() {
    let (web, ibid) = tides_with_model(&[]).await;
    chat::says(&web, "They differ in the last line [2].");
    let drafts = ["May", "June"].map(|month| article("Lease", &format!("{}<p>It ends in {month}.</p>", filler(20))));
    let form = [("q", &b"Compare these"[..]), ("old.html", drafts[0].as_bytes()), ("new.html", drafts[1].as_bytes())];
    let answer = ibid.answer_after(ibid.send_parts("/answers", &form).await).await;
    assert_eq!((text(&answer["kind"]), web.requests("/search").len()), ("document", 0));
    ["old.html", "new.html", "in May", "in June"].iter().for_each(|words| assert_has(chat::last_prompt(&web), words));
}

#[tokio::test]
async fn an_address_ends_before_chinese_words_unless_they_are_part_of_it() {
    let (web, ibid) = tides(&[]).await;
    let (plain, named) = (format!("{}/moon", web.url), web.page("/moon%E6%BD%AE", paragraph_page(OTHER_FACT)));
    assert_eq!(each(&ibid.ask(&format!("{plain}这篇文章讲了什么")).await["sources"], "url"), [&plain]);
    assert_eq!(each(&ibid.ask(&format!("{plain}潮")).await["sources"], "url"), [&named]);
}

#[tokio::test]
async fn a_notes_name_and_properties_are_searched_and_told_to_the_model() {
    let (web, ibid) = tides_with_model(&[]).await;
    let boat = b"---\r\nskipper: Orla Denn\r\nports:\r\n  - Hull\r\n  - Leith\r\n---\r\n# Upkeep\r\n\r\nA ketch.\r\n";
    ibid.collection(json!({"name": "Notes"}), &[("Locker code.md", b"7741-B\n"), ("Tern.md", boat)]).await;
    for (question, wanted) in [("What is the locker code?", "7741-B"), ("Who is the skipper of Tern?", "Orla Denn")] {
        let asked = json!({"question": question, "within": "documents", "model": "quotations"});
        assert_has(&ibid.ask_with(asked).await["text"], wanted);
    }
    chat::says(&web, "Orla Denn [1].");
    ibid.ask_with(json!({"question": "Which ports does Tern use?", "within": "documents"})).await;
    assert_has(chat::last_prompt(&web), "Tern.md: Upkeep");
    assert_has(chat::last_prompt(&web), "ports: Hull, Leith");
}
