//! What a chat model is given to write from.

use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn the_best_source_gives_its_whole_section_and_an_off_topic_page_nothing() {
    let (web, ibid) = tides_with_model(&[]).await;
    let body = format!(
        "<h2>Tenants</h2>{}<h2>Updating the tables</h2><p>The tide tables are updated with one command.</p>\
         <pre>tides update --all</pre><p>It takes about a minute, and it may be run again safely.</p>\
         <table><tr><th>Flag</th><th>Effect</th></tr><tr><td>--all</td><td>Every port</td></tr>\
         <tr><td>--dry</td><td>Changes nothing</td></tr></table><p>Afterwards, restart the display.</p>",
        filler(30)
    );
    web.results(&[
        web.page("/bread", article("Bread", "<p>Rye dough needs a sour starter and a slow, cool rise.</p>")),
        web.page("/manual", article("Manual", &body)),
    ]);
    chat::says(&web, "Run one command [1].");
    ibid.ask("How do I update the tide tables?").await;
    let prompt = chat::last_prompt(&web);
    let wanted =
        ["# Updating the tables", "```\ntides update --all\n```", "Flag | Effect", "Changes nothing", "restart"];
    let places = wanted.map(|words| prompt.find(words).unwrap_or_else(|| panic!("{words} is not in {prompt}")));
    assert!(places.is_sorted(), "{prompt}");
    assert_has(&prompt, "Give a complete answer");
    assert_lacks(&prompt, "Rye");
}

/// How many words the prompt has, of a page that could fill any.
async fn words_given(settings: &[(&str, &str)], length: &str) -> usize {
    let (web, ibid) = tides_with_model(settings).await;
    let port = |n: usize| {
        format!(
            "<h2>Port {n}</h2><p>At port {n} the Moon causes ocean tides of {} centimetres, which reach the quay \
             {} minutes after they pass the outer buoy, and cover the lower {n} steps of the harbour stairs.</p>",
            100 + 7 * n,
            n + 3
        )
    };
    web.page("/moon", article("Tides", &format!("<p>{FACT}</p>{}", (0..200).map(port).collect::<String>())));
    chat::says(&web, "The Moon [1].");
    ibid.ask_with(json!({"question": QUESTION, "length": length})).await;
    chat::last_prompt(&web).split_whitespace().count()
}

#[tokio::test]
async fn evidence_grows_with_the_window_and_the_length_unless_it_is_set() {
    let wide = ("IBID_LLM_CONTEXT", "128000");
    let (narrow, short, normal) =
        (words_given(&[], "normal").await, words_given(&[wide], "short").await, words_given(&[wide], "normal").await);
    assert!(narrow * 3 < normal * 2 && short * 3 < normal * 2, "{narrow} {short} {normal}");
    assert!(normal < 6000, "{normal}");
    assert!(words_given(&[wide, ("IBID_EVIDENCE_TOKENS", "500")], "detailed").await < 700);
}

#[tokio::test]
async fn each_part_of_a_question_gets_room() {
    let (web, ibid) = tides_with_model(&[("IBID_EVIDENCE_TOKENS", "300")]).await;
    let moon =
        (0..30).map(|n| format!("<h2>Coast {n}</h2><p>The Moon causes the ocean tides on coast {n}, twice a day.</p>"));
    web.results(&[
        web.page("/moon", article("What causes the ocean tides", &moon.collect::<String>())),
        web.page("/mill", article("Mills", "<p>The Elm tide mill was built in 1793.</p>")),
    ]);
    chat::says(&web, "The Moon [1].");
    ibid.ask("What causes the ocean tides, and when was the Elm mill built?").await;
    assert_has(chat::last_prompt(&web), "The Moon causes");
    assert_has(chat::last_prompt(&web), "1793");
}
