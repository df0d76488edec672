//! The chat model as a judge of sentences, and as their corrector.

use serde_json::{Value, json};

use crate::{
    checker::{ASKED, PAINT, bridge, bridge_with, checked},
    support::*,
};

const GERMAN: &str = "Die Brücke wurde im März 1932 von der Stadt eröffnet [1]. Sie ist genau 1.300 Meter lang und aus Stein [1]. \
    Lastwagen dürfen jederzeit über die Brücke fahren [1]. Der Entwurf der Brücke stammt von Ada Marsh [1].";

#[tokio::test]
async fn another_language_is_judged_by_quotations_that_are_verified() {
    let (web, ibid) = bridge(PAINT).await;
    let rulings = "Here you are:\n1 | YES | \"the Elm Bridge opened in March 1932\"\n2 | YES | It is 1,200 metres long.\n\
        3 | NO | Lorries are not allowed on the bridge.\n4 | YES | Ada Marsh drew up the plans.\n9 | NO | It is 1,200 metres long.";
    chat::says_in_turn(&web, &[GERMAN, rulings]);
    let answer = ibid.ask(ASKED).await;
    assert_eq!(each(&answer["sentences"], "verdict"), ["supported", "unchecked", "contradicted", "unchecked"]);
    assert_has(&answer["sentences"][1]["reason"], "1.300");
    assert_eq!(answer["sentences"][2]["quotes"][0]["text"], "Lorries are not allowed on the bridge.");
    assert_eq!((web.requests(chat::PATH).len(), text(&answer["text"])), (2, GERMAN));
    assert_lacks(chat::last_prompt(&web), "grey paint");
}

#[tokio::test]
async fn the_setting_says_which_sentences_are_judged() {
    let reply = "The Elm Bridge opened in March 1932 [1]. The Elm Bridge is 1,300 metres long [1].";
    for (setting, written, calls) in [("none", GERMAN, 1), ("foreign", reply, 1), ("doubted", reply, 2)] {
        let (web, ibid) = bridge_with(PAINT, &[("IBID_LLM_JUDGE", setting)]).await;
        chat::says_in_turn(&web, &[written, "1 | YES | It is 1,200 metres long."]);
        let answer = ibid.ask(ASKED).await;
        assert_eq!(web.requests(chat::PATH).len(), calls, "{setting}");
        assert_ne!(text(&answer["sentences"][1]["verdict"]), "supported", "the model cannot overrule a figure");
    }
}

async fn repair(ibid: &Ibid, answer: &Value, sentence: usize) -> Value {
    let request = ibid.post(&format!("/api/v1/answers/{}/repair", text(&answer["id"])));
    request.json(&json!({"sentence": sentence})).send().await.unwrap().json().await.unwrap()
}

#[tokio::test]
async fn a_flagged_sentence_is_corrected_or_dropped_in_a_new_version() {
    let (web, ibid) = bridge(PAINT).await;
    let written = "- The Elm Bridge opened in March 1934 [1]. Ada Marsh designed the bridge [1].";
    let answer = checked(&web, &ibid, written).await;
    let searches = web.requests("/search").len();
    for (reply, mended) in [
        ("Sure!\n\nThe Elm Bridge opened in March 1932 [1].", written.replace("1934", "1932")),
        ("DROP", "- Ada Marsh designed the bridge [1].".to_owned()),
        ("The Elm Bridge opened in March 1950 [1].", "- Ada Marsh designed the bridge [1].".to_owned()),
    ] {
        chat::says(&web, reply);
        let new = repair(&ibid, &answer, 0).await;
        assert_eq!((text(&new["text"]), &new["thread"]), (&*mended, &answer["thread"]));
        assert!(each(&new["sentences"], "verdict").iter().all(|verdict| *verdict == "supported"));
        assert_has(&new["notices"], "March 1934");
        assert_has(chat::last_prompt(&web), "opened in March 1932");
    }
    assert_eq!(web.requests("/search").len(), searches);
    let old: Value =
        ibid.get(&format!("/api/v1/answers/{}", text(&answer["id"]))).send().await.unwrap().json().await.unwrap();
    assert_eq!(old["text"], written);
    for sentence in [1, 99] {
        assert_eq!(repair(&ibid, &answer, sentence).await["error"]["code"], "not_flagged");
    }
    chat::sends(&web, chat::chunk(json!({"error": {"message": "out of order"}})));
    assert_eq!(repair(&ibid, &answer, 0).await["error"]["code"], "model_unavailable");
}

#[tokio::test]
async fn a_row_is_corrected_as_a_row() {
    let (web, ibid) = bridge(PAINT).await;
    let table = "| Vehicle | Toll |\n|---|---|\n| Bus | $7 [1] |\n| Car | $4 [1] |";
    let answer = checked(&web, &ibid, table).await;
    chat::says(&web, "| Bus | $9 [1] |");
    assert_eq!(repair(&ibid, &answer, 2).await["text"], table.replace("$7", "$9"));
}
