//! What the fitting tool is told agrees with what it has fitted.

use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn every_judgement_is_given_the_features_that_it_was_fitted_on() {
    let weights = concat!(env!("CARGO_MANIFEST_DIR"), "/src/fitted/answers.json");
    let (mut command, folder) = command(&Web::start().await, &[]).await;
    let body = "<h2>Whipping a rope</h2><p>Whipping stops fraying. It takes five minutes.</p>\
        <ol><li>Lay a loop of twine along the rope.</li><li>Wind the twine over it.</li></ol>";
    std::fs::write(folder.path().join("rope.html"), article("Rope", body)).unwrap();
    let first = hex::encode(&<sha2::Sha256 as sha2::Digest>::digest("Whipping stops fraying.")[..4]);
    let example = json!({
        "question": "How do I whip a rope?", "pages": ["rope.html"], "weights": weights, "mode": "person",
        "budget": 500, "rows": true, "excerpts": [[first, 2]],
    });
    std::fs::write(folder.path().join("input"), example.to_string()).unwrap();
    let input = std::fs::File::open(folder.path().join("input")).unwrap();
    let output = command.args(["fit-data", "answers", "memo"]).stdin(input).output().await.unwrap();
    let outcome: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));

    let fitted: Value = serde_json::from_slice(&std::fs::read(weights).unwrap()).unwrap();
    for (task, scorer) in fitted["scorers"].as_object().unwrap() {
        let mut given: Vec<&str> = outcome["rows"][task]["names"].as_array().expect(task).iter().map(text).collect();
        let mut wanted: Vec<&String> = scorer["features"].as_object().unwrap().keys().collect();
        given.sort_unstable();
        wanted.sort_unstable();
        assert_eq!(given, wanted, "{task} must be fitted again");
    }
}
