//! `ibid eval`.

use serde_json::{Value, json};

use crate::support::*;

const UNANSWERABLE: &str = "Who composed the opera about a Seville barber?";

struct Team {
    web: Web,
    folder: tempfile::TempDir,
}

impl Team {
    async fn new() -> Self {
        let web = Web::start().await;
        web.results(&[web.page("/moon", paragraph_page(FACT))]);
        Self { web, folder: tempfile::tempdir().unwrap() }
    }

    fn file(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.folder.path().join(name);
        std::fs::write(&path, content).unwrap();
        path.to_str().unwrap().to_owned()
    }
}

#[tokio::test]
async fn every_way_of_saving_the_questions_gives_the_same_scores() {
    let team = Team::new().await;
    let excel = format!(
        "\u{feff}Question\t Expected Answer\r\n\"{QUESTION}\"\tluna|the MOON\r\n{QUESTION}\t1\r\n\t\r\n{UNANSWERABLE}\t\r\n"
    );
    let lines = [
        json!({"question": QUESTION, "answers": ["luna", "Moon"]}),
        json!({"question": QUESTION, "answer": 1}),
        json!({"question": UNANSWERABLE, "answer": null}),
    ];
    for content in [
        format!("sep=;\nOur questions\n\nid;answer;question\n1;\"Moon\";{QUESTION}\n2;1;{QUESTION}\n3;;{UNANSWERABLE}")
            .into_bytes(),
        excel.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        lines.map(|line| format!("{line}\r\n\r\n")).concat().into_bytes(),
    ] {
        let ran = run(&team.web, &[], &["eval", "--json", &team.file("cases", content)]).await;
        let figures =
            serde_json::from_str::<Value>(&ran.out).unwrap_or_else(|_| panic!("{}", ran.err))["figures"].take();
        let names = ["answers_found", "evidence_found", "declined", "rightly_declined", "supported_sentences"];
        assert_eq!(names.map(|name| figures[name].as_f64().unwrap()), [0.5, 0.5, 0.0, 1.0, 1.0]);
    }
}

#[tokio::test]
async fn a_run_is_compared_with_an_earlier_one_and_can_fail_a_job() {
    let team = Team::new().await;
    let cases = team.file("cases.csv", format!("question,answer\n{QUESTION},Moon\n"));
    let first = run(&team.web, &[], &["eval", "--json", &cases, "--require", "answers_found>=1"]).await;
    assert_eq!(first.code, 0);
    team.web.page("/moon", paragraph_page(OTHER_FACT));
    let second = run(
        &team.web,
        &[],
        &["eval", &cases, "--compare", &team.file("first.json", first.out), "--require", "answers_found>=1"],
    )
    .await;
    assert_eq!(second.code, 1);
    ["was 1.000 (-1.000)", "now wrong, was right"].iter().for_each(|part| assert_has(&second.out, part));
    assert_has(second.err, "answers_found is 0.000, and must be at least 1");
}

#[tokio::test]
async fn a_bad_file_is_refused_by_line_before_anything_is_asked() {
    let team = Team::new().await;
    for (content, cause) in [
        ("question,answer\nWhy?,Moon\nWhere, exactly?,Hull\n", "line 3 has more cells"),
        ("question,answer\nWhy?,Moon\n,Hull\n", "line 3: The question is empty"),
        ("query,result\nWhy?,Moon\n", "no `answer`"),
        ("{\"question\": \"Why?\", \"answer\": \"Moon\"}\n{\"question\": ", "line 2"),
        ("", "no questions"),
    ] {
        let ran = run(&team.web, &[], &["eval", &team.file("cases", content)]).await;
        assert_eq!(ran.code, 2);
        assert_has(ran.err, cause);
    }
    assert_eq!(team.web.request_count(), 0);
}
