//! Each sentence is checked against its source.

use serde_json::{Value, json};

use crate::support::*;

const BRIDGE: &str = "<p>The Elm Bridge opened in March 1932. It is 1,200 metres long. The bridge was designed by Ada Marsh. \
    Lorries are not allowed on the bridge.</p><table><tr><th>Vehicle</th><th>Toll</th></tr><tr><td>Car</td><td>$4</td></tr>\
    <tr><td>Bus</td><td>$9</td></tr></table>";
const PAINT: &str = "<p>Workers repaint the Elm Bridge every seven years with grey paint.</p>";

/// Source 1 tells of the bridge, and source 2 is `other`.
async fn bridge(other: &str) -> (Web, Ibid) {
    let (web, ibid) = tides_with_model(&[]).await;
    web.results(&[web.page("/bridge", article("Elm Bridge", BRIDGE)), web.page("/other", article("Notes", other))]);
    (web, ibid)
}

async fn checked(web: &Web, ibid: &Ibid, reply: &str) -> Value {
    chat::says(web, reply);
    let answer = ibid.ask("When did the Elm Bridge open, who designed it, and how long is it?").await;
    assert_eq!(each(&answer["sources"], "title"), ["Elm Bridge", "Notes"]);
    answer
}

async fn check(ibid: &Ibid, request: Value) -> Value {
    ibid.post("/api/v1/check").json(&request).send().await.unwrap().json().await.unwrap()
}

#[tokio::test]
async fn a_figure_name_or_negation_that_differs_is_never_supported() {
    let (web, ibid) = bridge(PAINT).await;
    for (sentence, reason) in [
        ("The Elm Bridge opened in March 1934", "1934"),
        ("The Elm Bridge opened in April 1932", "April"),
        ("The Elm Bridge is 1,300 metres long", "1,300"),
        ("The bridge was designed by Ada Moor", "Moor"),
        ("The Elm Bridge in Hull opened in March 1932", "Hull"),
        ("Lorries are allowed on the bridge", "negated"),
        ("The bridge was not designed by Ada Marsh", "negated"),
        ("The bridge is popular with anglers", "appear"),
    ] {
        let answer = checked(&web, &ibid, &format!("{sentence} [1].")).await;
        let judged = &answer["sentences"][0];
        assert!(["unsupported", "contradicted"].contains(&text(&judged["verdict"])), "{judged}");
        assert_has(&judged["reason"], reason);
        assert_eq!((&judged["citations"], &judged["quotes"][0]["source"]), (&json!([1]), &json!(1)));
    }
    assert_eq!(
        checked(&web, &ibid, "Lorries are allowed on the bridge [1].").await["sentences"][0]["verdict"],
        "contradicted"
    );
}

#[tokio::test]
async fn rewordings_are_supported_and_narrowed_to_their_sentences() {
    let (web, ibid) = bridge(PAINT).await;
    let answer = checked(
        &web,
        &ibid,
        "Ada Marsh designed the bridge [1]. The Elm Bridge is 1200 metres long [1]. It is repainted every 7 years [2].",
    )
    .await;
    assert_eq!(each(&answer["sentences"], "verdict"), ["supported"; 3]);
    assert_eq!(answer["sentences"][0]["quotes"][0]["text"], "The bridge was designed by Ada Marsh.");
    assert_eq!(answer["sources"][0]["passages"][0], answer["sentences"][0]["quotes"][0]);
    assert_eq!(
        answer["check"],
        json!({"supported": 3, "checked": 3, "summary": "3 of 3 sentences match their sources."})
    );
}

#[tokio::test]
async fn a_pronoun_is_read_with_the_sentence_before_it() {
    let (web, ibid) = bridge("<p>The Oak Tunnel opened in 1975.</p>").await;
    let answer = checked(&web, &ibid, "The Oak Tunnel opened in 1975 [2]. It is 1,200 metres long [1]. The Elm Bridge opened in 1932 [1]. It is 1,200 metres long [1].").await;
    let is_supported: Vec<_> =
        each(&answer["sentences"], "verdict").into_iter().map(|verdict| verdict == "supported").collect();
    assert_eq!(is_supported, [true, false, true, true]);
}

#[tokio::test]
async fn wrong_and_missing_citations_are_mended() {
    let (web, ibid) = bridge(PAINT).await;
    let answer = checked(&web, &ibid, "The bridge opened in 1932 [2]. The bridge is repainted every seven years. Ada Marsh designed it [1][2]. Cheese is sold nearby [99].").await;
    assert_eq!(
        answer["text"],
        "The bridge opened in 1932 [1]. The bridge is repainted every seven years [2]. Ada Marsh designed it [1]. Cheese is sold nearby."
    );
    assert_eq!(each(&answer["sentences"], "verdict"), ["supported", "supported", "supported", "uncited"]);
}

#[tokio::test]
async fn items_and_rows_are_checked_and_headings_are_not() {
    let (web, ibid) = bridge(PAINT).await;
    let reply = "## Facts\n- The bridge opened in 1932 [1]\n- The bridge opened in 1850 [1]\n\n| Vehicle | Toll |\n|---|---|\n| Car | $4 |\n| Bus | $4 [1] |";
    let answer = checked(&web, &ibid, reply).await;
    let verdicts = each(&answer["sentences"], "verdict").join(" ").replace("contradicted", "unsupported");
    assert_eq!(verdicts, "unchecked supported unsupported unchecked unchecked supported unsupported");
    assert_has(&answer["text"], "| Car | $4 [1] |");
}

#[tokio::test]
async fn where_another_source_says_otherwise_both_are_shown() {
    let other = "By the council's records the Elm Bridge opened in March 1935.";
    let (web, ibid) = bridge(&format!("<p>{other}</p>")).await;
    let answer = checked(&web, &ibid, "The Elm Bridge opened in March 1932 [1].").await;
    assert_eq!(
        (text(&answer["sentences"][0]["verdict"]), text(&answer["sentences"][0]["conflict"]["text"])),
        ("supported", other)
    );
    assert_has(ibid.page_of(&answer).await, "The sources appear to disagree.");
}

#[tokio::test]
async fn a_language_that_it_cannot_judge_is_unchecked() {
    let (web, ibid) = bridge(PAINT).await;
    let answer = checked(&web, &ibid, "Die Brücke wurde im März 1932 von der Stadt eröffnet [1].").await;
    assert_eq!(answer["sentences"][0]["verdict"], "unchecked");
    assert_has(&answer["check"]["summary"], "English only");
    assert_eq!(
        check(&ibid, json!({"claim": "月球引起潮汐。", "sources": ["潮汐由月球引起。"]})).await["verdict"],
        "unchecked"
    );
}

#[tokio::test]
async fn without_its_model_the_text_still_comes_and_says_so() {
    let web = Web::start().await;
    web.results(&[web.page("/moon", paragraph_page(FACT))]);
    chat::says(&web, "The Moon causes tides [1].");
    let ibid = Ibid::spawn(&web, &[chat::URL, chat::MODEL, ("IBID_ENTAILMENT_MODEL", "no/such-model")]).await;
    let answer = ibid.ask(QUESTION).await;
    assert_eq!((text(&answer["status"]), text(&answer["sentences"][0]["verdict"])), ("answered", "unchecked"));
    assert_has(&answer["notices"], "entailment model");
    assert_eq!(
        check(&ibid, json!({"claim": "The Moon causes tides.", "sources": [FACT]})).await["error"]["code"],
        "models_not_ready"
    );
}

#[tokio::test]
async fn the_check_route_runs_the_same_checker() {
    let (_web, ibid) = tides(&[]).await;
    let long = format!("{}{FACT}", "The baker paid the rent in week nine. ".repeat(20_000));
    let supported =
        check(&ibid, json!({"claim": "The Moon's gravity causes ocean tides [1].", "sources": [long]})).await;
    assert_eq!((text(&supported["verdict"]), text(&supported["evidence"])), ("supported", FACT));
    let refuted = check(&ibid, json!({"claim": "Ocean tides are not caused by the Moon.", "sources": [FACT]})).await;
    assert_eq!(refuted["verdict"], "contradicted");
    assert!(supported["score"].as_f64() > Some(0.5) && refuted["score"].as_f64() < Some(0.2));
    assert_eq!(check(&ibid, json!({"claim": "Tides rise.", "sources": []})).await["verdict"], "unsupported");
    assert_eq!(check(&ibid, json!({"claim": " ", "sources": [FACT]})).await["error"]["code"], "invalid_claim");
    assert_eq!(
        check(&ibid, json!({"claim": "x", "sources": ["y".repeat(1 << 20)]})).await["error"]["code"],
        "request_too_large"
    );
}

#[tokio::test]
async fn the_terminal_carries_the_same_marks() {
    let web = Web::start().await;
    web.results(&[web.page("/moon", paragraph_page(FACT))]);
    chat::says(&web, "The Moon causes ocean tides. Tides began in 1066 [1].");
    let printed = run(&web, &[chat::URL, chat::MODEL], &["ask", QUESTION]).await.out;
    assert!(
        printed.starts_with("The Moon causes ocean tides [1]. Tides began in 1066 [1]. (unsupported)\n"),
        "{printed}"
    );
    ["1 of 2 sentences match their sources.", "does not give “1066”", FACT]
        .iter()
        .for_each(|part| assert_has(&printed, part));
}

#[tokio::test]
async fn quotations_stand_alone_and_do_not_repeat() {
    let (web, ibid) = tides(&[]).await;
    web.page("/moon", article("Sky", "<p>The Moon circles the Earth. It causes the ocean tides by its gravity.</p><p>What causes the ocean tides?</p>"));
    web.page("/sun", article("Sea", "<p>By its gravity the Moon causes the ocean tides.</p>"));
    let answer = ibid.ask(QUESTION).await;
    let sentences = each(&answer["sentences"], "text");
    assert!(sentences.iter().all(|sentence| !sentence.starts_with("It") && !sentence.ends_with('?')), "{sentences:?}");
    assert!(
        sentences.iter().filter(|sentence| sentence.starts_with("By its")).count()
            <= usize::from(sentences[0].starts_with("By its")),
        "{sentences:?}"
    );
    assert_has(sentences[0], "gravity");
}

#[tokio::test]
async fn a_short_list_is_quoted_with_its_introduction() {
    let (web, ibid) = tides(&[]).await;
    let rules = "<h2>Harbour rules</h2><p>Keep these rules in mind:</p><ul><li>Moor aft first.</li><li>Stay under *five* knots.</li></ul>";
    web.results(&[web.page("/rules", article("Visiting", rules))]);
    let answer = ibid.ask("What are the harbour rules?").await;
    assert_eq!(answer["text"], "Keep these rules in mind:\n\n- Moor aft first.\n- Stay under \\*five\\* knots. [1]");
}

#[tokio::test]
async fn different_chapter_numbers_are_no_disagreement() {
    let (web, ibid) = tides(&[]).await;
    let pages = [
        ("/a", "As Chapter 16 shows, the Moon causes the ocean tides."),
        ("/b", "The Moon causes the ocean tides, as Chapter 13 shows in detail."),
    ];
    web.results(&pages.map(|(path, text)| web.page(path, paragraph_page(text))));
    assert!(ibid.ask(QUESTION).await["sentences"][0]["conflict"].is_null());
}
