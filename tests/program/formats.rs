//! What a citation says of its place in each kind of file, and how a source's formulas are shown.

use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn a_citation_names_the_row_the_lines_or_the_cell() {
    let (_web, ibid) = tides(&[]).await;
    let notebook = json!({"nbformat": 4, "metadata": {}, "cells": [
        {"cell_type": "code", "source": ["import tides"], "outputs": []},
        {"cell_type": "markdown", "source": ["The gauge at Vexmoor was installed in 1987."]},
    ]});
    let notebook = notebook.to_string();
    let files: [(&str, &[u8]); 3] = [
        ("fees.csv", b"Fees of 2026;\n\nPort;Mooring fee\nDover;12 pounds\nHull;7 pounds\n"),
        ("gauge.ipynb", notebook.as_bytes()),
        ("ferry.py", b"def ferry_capacity():\n    # The ferry carries 140 passengers.\n    return 140\n"),
    ];
    ibid.collection(json!({"name": "Notes"}), &files).await;
    for (question, place) in [
        ("What is the mooring fee at Hull?", "rows 4–5"),
        ("When was the gauge at Vexmoor installed?", "cell 2"),
        ("How many passengers does the ferry carry?", "lines 1–3"),
    ] {
        let answer = ibid.ask_with(json!({"question": question, "within": "documents"})).await;
        assert_eq!(answer["sentences"][0]["quotes"][0]["place"], place, "{answer}");
        assert_has(ibid.page_of(&answer).await, place);
    }
}

#[tokio::test]
async fn a_quoted_formula_is_set_as_maths_and_a_price_is_not() {
    let (web, ibid) = tides(&[]).await;
    let root = "<math><mroot><mi>x</mi><mn>3</mn></mroot></math>";
    let url = web
        .page("/toll", paragraph_page(&format!("The toll for a boat is {root} times US$5 (R$ 25) in every season.")));
    let answer = ibid.ask(&format!("Summarise {url}")).await;
    assert_has(text(&answer["text"]), r"\(\sqrt[3]{x}\) times US$5 (R$ 25)");
    for page in [ibid.page_of(&answer).await, ibid.page(&source_path(&answer)).await] {
        assert!(page.contains("<mroot>") && page.contains("times US$5 (R$ 25)"), "{page}");
    }
}
