//! What the fitting tool is told agrees with what it has fitted.

use serde_json::{Value, json};

use crate::support::*;

const WEIGHTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/fitted/answers.json");

/// The judgements made for a question about one page, which has an excerpt labelled from the sentence `first`.
async fn judged(question: &str, body: &str, first: &str) -> Value {
    let (mut command, folder) = command(&Web::start().await, &[]).await;
    std::fs::write(folder.path().join("rope.html"), article("Rope", body)).unwrap();
    let first = hex::encode(&<sha2::Sha256 as sha2::Digest>::digest(first)[..4]);
    let example = json!({
        "question": question, "pages": ["rope.html"], "weights": WEIGHTS, "mode": "person",
        "budget": 500, "rows": true, "excerpts": [[first, 2]],
    });
    std::fs::write(folder.path().join("input"), example.to_string()).unwrap();
    let input = std::fs::File::open(folder.path().join("input")).unwrap();
    let output = command.args(["fit-data", "answers", "memo"]).stdin(input).output().await.unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}

#[tokio::test]
async fn the_reader_points_at_the_sentence_that_answers_if_one_does() {
    let body = "<p>Rope is laid in a long shed. Our rope is made of hemp. The shed was built in 1790.</p>";
    for (question, pointed) in
        [("What is the rope made of?", Some(1)), ("When was the shed built?", Some(2)), ("Who sells the twine?", None)]
    {
        let table = &judged(question, body, "").await["rows"]["opening_by_words"];
        let column = table["names"].as_array().unwrap().iter().position(|name| name == "span").unwrap();
        let log_odds = table["values"].as_array().unwrap().iter().map(|row| row[column].as_f64().unwrap());
        let best = log_odds.enumerate().filter(|(_, odds)| *odds > 0.0).max_by(|a, b| a.1.total_cmp(&b.1));
        assert_eq!(best.map(|(sentence, _)| sentence), pointed, "{question}");
    }
}

#[tokio::test]
async fn every_judgement_is_given_the_features_that_it_was_fitted_on() {
    let body = "<h2>Whipping a rope</h2><p>Whipping stops fraying. It takes five minutes.</p>\
        <ol><li>Lay a loop of twine along the rope.</li><li>Wind the twine over it.</li></ol>";
    let outcome = judged("How do I whip a rope?", body, "Whipping stops fraying.").await;
    let fitted: Value = serde_json::from_slice(&std::fs::read(WEIGHTS).unwrap()).unwrap();
    for (task, scorer) in fitted["scorers"].as_object().unwrap() {
        let mut given: Vec<&str> = outcome["rows"][task]["names"].as_array().expect(task).iter().map(text).collect();
        let mut wanted: Vec<&String> = scorer["features"].as_object().unwrap().keys().collect();
        given.sort_unstable();
        wanted.sort_unstable();
        assert_eq!(given, wanted, "{task} must be fitted again");
    }
}

#[tokio::test]
async fn the_checker_is_given_the_features_that_it_was_fitted_on() {
    let (mut command, folder) = command(&Web::start().await, &[]).await;
    std::fs::write(folder.path().join("tides.html"), paragraph_page(FACT)).unwrap();
    let example = json!({"answers": ["The Moon causes tides [1]."], "pages": ["tides.html"]});
    std::fs::write(folder.path().join("input"), example.to_string()).unwrap();
    let input = std::fs::File::open(folder.path().join("input")).unwrap();
    let output = command.args(["fit-data", "claims"]).stdin(input).output().await.unwrap();
    let claim = &serde_json::from_slice::<Value>(&output.stdout).unwrap()[0][0]["claims"][0];
    let fitted: Value = serde_json::from_str(include_str!("../../src/fitted/checker.json")).unwrap();
    let names = |table: &Value| table.as_object().unwrap().keys().cloned().collect::<std::collections::BTreeSet<_>>();
    assert_eq!(names(&claim["states"]["values"]), names(&fitted["states"]["features"]));
    assert_eq!(names(&claim["signals"]["features"]["values"]), names(&fitted["second"]["features"]));
}
