//! Each sentence is checked against its source.

use serde_json::{Value, json};

use crate::support::*;

pub const ASKED: &str = "When did the Elm Bridge open, who designed it, and how long is it?";
const BRIDGE: &str = "<p>The Elm Bridge opened in March 1932. It is 1,200 metres long. The bridge was designed by Ada Marsh. \
    Lorries are not allowed on the bridge.</p><table><tr><th>Vehicle</th><th>Toll</th></tr><tr><td>Car</td><td>$4</td></tr>\
    <tr><td>Bus</td><td>$9</td></tr></table>";
pub const PAINT: &str = "<p>Workers repaint the Elm Bridge every seven years with grey paint.</p>";

/// Source 1 tells of the bridge, and source 2 is `other`.
pub async fn bridge(other: &str) -> (Web, Ibid) {
    bridge_with(other, &[]).await
}

pub async fn bridge_with(other: &str, settings: &[(&str, &str)]) -> (Web, Ibid) {
    let (web, ibid) = tides_with_model(settings).await;
    web.results(&[web.page("/bridge", article("Elm Bridge", BRIDGE)), web.page("/other", article("Notes", other))]);
    (web, ibid)
}

pub async fn checked(web: &Web, ibid: &Ibid, reply: &str) -> Value {
    chat::says(web, reply);
    let answer = ibid.ask(ASKED).await;
    assert_eq!(answer["error"], Value::Null);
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
        json!({"supported": 3, "checked": 3, "unchecked": 0, "summary": "3 of 3 sentences match their sources."})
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
async fn a_table_is_judged_cell_by_cell() {
    let (web, ibid) = bridge(PAINT).await;
    let reply = "| Bridge | Opened | Length | Width |\n|---|---|---|---|\n| Elm Bridge | March 1932 [1] | 1,900 metres [1] | Not stated |";
    let row = &checked(&web, &ibid, reply).await["sentences"][2];
    let cells = row["cells"]
        .as_array()
        .unwrap()
        .iter()
        .map(|cell| (cell["column"].as_u64().unwrap(), cell["verdict"] == "supported"));
    assert_eq!(cells.collect::<Vec<_>>(), [(1, true), (2, false)]);
    assert_has(&row["reason"], "1,900");
    let reply = "| Bridge | Colour |\n|---|---|\n| Elm Bridge | painted bright red [1] |";
    let row = &checked(&web, &ibid, reply).await["sentences"][2];
    assert_lacks(text(&row["reason"]), "“Colour”");
}

#[tokio::test]
async fn furniture_makes_no_claim() {
    let (web, ibid) = bridge(PAINT).await;
    let reply = "Here is what is known:\n\n- **Opening date.** The Elm Bridge opened in March 1932 [1].\n\n\
        The sources don't show what it cost. If you plan a visit, check the opening hours first.\n\n```\nopen --bridge 7\n```";
    assert_eq!(checked(&web, &ibid, reply).await["check"]["summary"], "1 of 1 sentence matches its source.");
}

#[tokio::test]
async fn a_long_sentence_is_as_good_as_its_weakest_clause() {
    let (web, ibid) = bridge(PAINT).await;
    let reply = "The Elm Bridge opened in March 1932, because the old ferry had sunk in a storm [1]. \
        Ada Marsh designed the Elm Bridge, and workers repaint it every seven years [1][2].";
    let sentences = &checked(&web, &ibid, reply).await["sentences"];
    assert_eq!(each(sentences, "verdict"), ["unsupported", "supported"]);
    assert_has(&sentences[0]["reason"], "“the old ferry had sunk in a storm”");
    assert_eq!(sentences[1]["citations"], json!([1, 2]));
}

#[tokio::test]
async fn the_ways_that_models_err_are_not_confirmed_and_faithful_wordings_are() {
    let (_web, ibid) = tides(&[]).await;
    for (source, faithful, spoiled) in [
        (
            "Bake the loaf at 400°F until it is brown.",
            "Bake the loaf at 200°C until it is brown.",
            "Bake the loaf at 400°C until it is brown.",
        ),
        ("The trail is 10 km long.", "The trail is about 6 miles long.", "The trail is 10 miles long."),
        ("A ticket costs $4.", "A ticket costs 4 dollars.", "A ticket costs €4."),
        ("Turnout rose by 5 percentage points.", "Turnout went up by five percentage points.", "Turnout rose by 5%."),
        (
            "The drug may cause headaches in some patients.",
            "Some patients can get headaches from the drug.",
            "The drug always causes headaches.",
        ),
        (
            "Rents in the town fell last year.",
            "The town's rents dropped last year.",
            "Rents in the town rose last year.",
        ),
        (
            "Ada Marsh designed the bridge. Tom Reed painted the lighthouse.",
            "The lighthouse was painted by Tom Reed.",
            "Tom Reed designed the bridge.",
        ),
    ] {
        for (claim, is_right) in [(faithful, true), (spoiled, false)] {
            let judged = check(&ibid, json!({"claim": claim, "sources": [source]})).await;
            assert_eq!(judged["verdict"] == "supported", is_right, "{claim}: {judged}");
        }
    }
    let steps = "To mend it, first clean the hole. Then glue on a patch. Last, let it dry.";
    assert_lacks(
        &check(&ibid, json!({"claim": "Mending it takes three steps.", "sources": [steps]})).await["reason"],
        "three",
    );
}

#[tokio::test]
async fn what_the_second_opinion_has_no_time_for_is_unchecked() {
    let reply = "The bridge is popular with anglers [1]. The Elm Bridge opened in March 1932 [1].";
    let (web, ibid) = bridge_with(PAINT, &[("IBID_SECOND_OPINION_TIMEOUT", "0.001")]).await;
    let answer = checked(&web, &ibid, reply).await;
    assert_eq!(each(&answer["sentences"], "verdict"), ["unchecked", "supported"]);
    assert_eq!(answer["check"]["summary"], "1 of 2 sentences match their sources. 1 is unchecked.");
    assert_has(&answer["notices"], "checker_unavailable");
    assert_has(ibid.page_of(&answer).await, "Closest passage");

    let (web, ibid) = bridge_with(PAINT, &[("IBID_SECOND_OPINION_MODEL", "none")]).await;
    let answer = checked(&web, &ibid, reply).await;
    assert_eq!((&answer["sentences"][1]["verdict"], &answer["notices"]), (&json!("supported"), &json!([])));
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
async fn chapters_commands_and_other_years_are_no_disagreement() {
    let (web, ibid) = tides_with_model(&[]).await;
    for (question, ours, theirs) in [
        (
            QUESTION,
            "As Chapter 16 shows, the Moon causes the ocean tides.",
            "The Moon causes the ocean tides, as Chapter 13 shows.",
        ),
        (
            "How do I undo a commit?",
            "To undo the commit, run <code>git reset HEAD~1</code>.",
            "To undo the commit, run <code>git reset HEAD~2</code>.",
        ),
        (
            "How many teams played in the cup?",
            "In the 2022 cup, 32 teams played in the finals.",
            "In the 1930 cup, 13 teams played in the finals.",
        ),
    ] {
        let page =
            |text: &str| web.page(&format!("/{}", hex::encode(text)), article("Notes", &format!("<p>{text}</p>")));
        web.results(&[page(ours), page(theirs)]);
        chat::says(&web, &ours.replace("<code>", "`").replace("</code>", "`"));
        let answer = ibid.ask(question).await;
        assert_eq!(each(&answer["sources"], "title"), ["Notes"; 2]);
        assert_eq!(
            (text(&answer["sentences"][0]["verdict"]), &answer["sentences"][0]["conflict"]),
            ("supported", &Value::Null)
        );
    }
}
