//! What an answer reads like when no chat model writes it.

use serde_json::{Value, json};

use crate::support::*;

/// The answer to a question whose search finds these pages, each a title and a body.
async fn answer(question: &str, pages: &[(&str, &str)]) -> Value {
    let web = Web::start().await;
    let served = pages.iter().enumerate().map(|(n, (title, body))| web.page(&format!("/{n}"), article(title, body)));
    web.results(&served.collect::<Vec<_>>());
    Ibid::start(&web, &[]).await.ask(question).await
}

const FERRY: (&str, &str) = (
    "The Skelby ferry",
    "<p>The Skelby ferry crosses the sound six times a day. It was built by the Harrow shipyard in 1974.</p>\
     <h2>Fares</h2><p>A return ticket costs nine pounds, and bicycles travel free.</p>",
);

#[tokio::test]
async fn an_answer_starts_with_the_answer_and_stops_there() {
    let body = format!(
        "<p>Have you ever wondered how long a tide mill pond takes to fill? Many of our readers have.</p>\
         <h2>Filling</h2><p>The pond of a tide mill fills in about three hours.</p>\
         <p>Subscribe to our newsletter for more about tide mills!</p><h2>Tenants</h2>{}",
        filler(8)
    );
    let answer = answer("How long does a tide mill pond take to fill?", &[("Tide mills", &body)]).await;
    assert_eq!(answer["text"], "The pond of a tide mill fills in about three hours. [1]");
}

#[tokio::test]
async fn an_answer_needs_no_reader_model() {
    for reader in ["none", "no/such-model"] {
        let (_web, ibid) = tides(&[("IBID_READER_MODEL", reader)]).await;
        assert_eq!(ibid.ask(QUESTION).await["sentences"][0]["text"], FACT);
    }
}

#[tokio::test]
async fn an_option_is_named_with_its_description() {
    let body = "<h2>Options</h2><dl><dt>--dry-run</dt><dd>Show what would be deleted, without deleting anything.</dd>\
        <dt>--quiet</dt><dd>Print errors only.</dd></dl>";
    let answer = answer("how do I see what sweep would delete without deleting", &[("The sweep command", body)]).await;
    assert_eq!(answer["text"], "**\\--dry-run**\nShow what would be deleted, without deleting anything. [1]");
}

#[tokio::test]
async fn steps_stay_together_and_in_order() {
    let body = "<p>Rope wears out fastest at its ends.</p><h2>How to whip a rope</h2><ol>\
        <li>Lay a loop of twine along the end.</li><li>Wind the twine tightly over the loop.</li>\
        <li>Pass the tail through the loop.</li><li>Pull the loop under the turns, and trim it.</li></ol>\
        <h2>Our shop</h2><p>We sell rope by the metre.</p>";
    let answer = answer("how do I whip the end of a rope", &[("Rope care", body)]).await;
    let steps = "1. Lay a loop of twine along the end.\n2. Wind the twine tightly over the loop.\n\
        3. Pass the tail through the loop.\n4. Pull the loop under the turns, and trim it. [1]";
    assert!(text(&answer["text"]).ends_with(steps), "{}", answer["text"]);
}

#[tokio::test]
async fn a_lead_in_brings_its_list() {
    let body = "<p>Every dinghy in the harbour must carry this equipment:</p>\
        <ul><li>A bailer</li><li>Two oars</li><li>An anchor with ten metres of line</li></ul>";
    let answer = answer("What equipment must a dinghy carry?", &[("Harbour rules", body)]).await;
    assert_has(text(&answer["text"]), "this equipment:\n\n- A bailer\n- Two oars\n- An anchor with ten metres of line");
}

#[tokio::test]
async fn a_lead_in_brings_its_command() {
    let body = "<p>To update <code>tables[0]</code> of tides, run this command:</p><pre>tides update --all</pre>";
    let answer = answer("How do I update the tables of tides?", &[("Manual", body)]).await;
    assert_has(
        text(&answer["text"]),
        "To update `tables[0]` of tides, run this command: [1]\n```\ntides update --all\n```",
    );
}

#[tokio::test]
async fn a_listed_question_is_answered_by_its_reply() {
    let body = "<p>Can I bring a car on the ferry?</p><p>No, there is no deck for vehicles.</p>\
        <p>Can I bring a dog on the ferry?</p><p>Yes, if it stays on a lead on the upper deck.</p>\
        <p>Is there a café on the ferry?</p><p>Only in summer.</p>";
    let answer = answer("Are dogs allowed on the ferry?", &[("Ferry questions", body)]).await;
    assert!(text(&answer["text"]).ends_with("Yes, if it stays on a lead on the upper deck. [1]"), "{}", answer["text"]);
    assert_lacks(&answer["text"], "vehicles");
}

#[tokio::test]
async fn a_definition_comes_first() {
    let body = "<p>Last week a neap tide spoiled our plans for the regatta.</p>\
        <p>A neap tide is a tide with the smallest difference between high and low water.</p>";
    let answer = answer("What is a neap tide?", &[("Sailing notes", body)]).await;
    assert!(text(&answer["text"]).starts_with("A neap tide is a tide with"), "{}", answer["text"]);
}

const KETCH: (&str, &str) =
    ("The ketch", "<p>A ketch is a sailing boat with two masts, of which the one at the back is shorter.</p>");
const SLOOP: (&str, &str) = ("The sloop", "<p>A sloop is a sailing boat with a single mast and one headsail.</p>");
const COMPARISON: &str = "What is the difference between a ketch and a sloop?";

#[tokio::test]
async fn a_comparison_covers_each_side() {
    let answer = answer(COMPARISON, &[KETCH, FERRY, SLOOP]).await;
    assert_has(&answer["text"], "two masts");
    assert_has(&answer["text"], "a single mast");
    assert_lacks(&answer["text"], "Skelby");
}

#[tokio::test]
async fn a_side_that_the_first_search_lacks_is_searched_for() {
    let web = Web::start().await;
    let [ketch, sloop] =
        [("/ketch", KETCH), ("/sloop", SLOOP)].map(|(path, page)| web.page(path, article(page.0, page.1)));
    web.on("/search", move |seen| {
        axum::Json(json!({"results": [{"url": if seen.parameter("q").contains("ketch") { &ketch } else { &sloop }}]}))
    });
    let answer = Ibid::start(&web, &[]).await.ask(COMPARISON).await;
    assert_has(&answer["text"], "two masts");
    assert_has(&answer["text"], "a single mast");
    let searches: Vec<String> = web.requests("/search").iter().map(|seen| seen.parameter("q")).collect();
    assert_eq!(searches, [COMPARISON, "sloop"]);
}

#[tokio::test]
async fn a_page_about_another_name_or_year_is_no_answer() {
    let regatta = ("Regatta results", "<p>The 2019 harbour regatta was won by the crew of the Petrel.</p>");
    for (question, page, missing) in [
        ("Who built the Dunmarra ferry?", FERRY, "“Dunmarra”"),
        ("Who won the 1961 harbour regatta?", regatta, "“1961”"),
    ] {
        let answer = answer(question, &[page]).await;
        assert_eq!(answer["status"], "insufficient", "{}", answer["text"]);
        assert_has(&answer["text"], &format!("Nothing that was read mentions {missing}."));
        assert_eq!(each(&answer["sources"], "title"), [page.0]);
        assert_eq!(answer["related"], json!([]));
    }
}

#[tokio::test]
async fn a_misspelt_question_is_answered_and_the_reading_is_told() {
    let answer = answer("which shipyrad built the Skelby ferry", &[FERRY]).await;
    assert_has(&answer["text"], "built by the Harrow shipyard");
    assert_eq!(
        each(&answer["notices"], "message"),
        ["The question was read as: which shipyard built the Skelby ferry"]
    );
}

#[tokio::test]
async fn a_question_in_another_language_than_the_page_is_answered() {
    assert_has(&answer("¿Quién construyó el transbordador de Skelby?", &[FERRY]).await["text"], "Harrow shipyard");
}

#[tokio::test]
async fn only_real_questions_on_the_subject_are_related() {
    let body = format!(
        "<p>{FACT}</p><h2>Why are some ocean tides higher than others?</h2><p>The Sun adds its pull.</p>\
         <h2>Ready to book your ocean cruise?</h2><p>Call us.</p><h2>How do I reset my password?</h2><p>Write to us.</p>"
    );
    let answer = answer(QUESTION, &[("Tides", &body)]).await;
    assert_eq!(answer["related"], json!(["Why are some ocean tides higher than others?"]));
}
