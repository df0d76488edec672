//! `ibid eval`: tests ibid, as it is configured, on questions with known answers.

mod cases;
mod report;

use std::{
    collections::HashMap,
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
    time::Instant,
};

use clap::Args;

use self::report::{FIGURES, Report, Scored};
use super::{Failure, Outcome};
use crate::{
    app::{Ask, Place},
    config::Settings,
    domain::{NoticeCode, Question},
    text,
};

#[derive(Args)]
pub struct Arguments {
    /// CSV or JSON Lines, with `question` and `answer`
    file: PathBuf,
    /// Print the whole run as JSON, to keep for --compare
    #[arg(long)]
    json: bool,
    /// An earlier run's JSON to compare with
    #[arg(long, value_name = "FILE")]
    compare: Option<PathBuf>,
    /// Exit with 1 unless this holds, such as 'answers_found>=0.8'; may be repeated
    #[arg(long, value_name = "RULE", value_parser = rule)]
    require: Vec<Rule>,
}

#[derive(Clone)]
struct Rule {
    figure: String,
    is_floor: bool,
    bound: f64,
}

fn rule(written: &str) -> Result<Rule, String> {
    let parsed = written.split_once(">=").or_else(|| written.split_once("<=")).and_then(|(figure, bound)| {
        let figure = FIGURES.contains(&figure.trim()).then(|| figure.trim().to_owned())?;
        Some(Rule { figure, is_floor: written.contains(">="), bound: bound.trim().parse().ok()? })
    });
    parsed.ok_or_else(|| format!("write FIGURE>=NUMBER or FIGURE<=NUMBER, with one of {}", FIGURES.join(", ")))
}

pub async fn run(settings: Settings, Arguments { file, json, compare, require }: Arguments) -> Outcome {
    let wrong = |path: &Path, cause: String| Failure::Usage(format!("{}: {cause}", path.display()));
    let cases = cases::read(&file).map_err(|cause| wrong(&file, cause))?;
    let earlier = compare.map(|path| earlier_run(&path).map_err(|cause| wrong(&path, cause))).transpose()?;
    let app = super::open(settings).await?;
    // All are checked before any is asked, so that a late mistake does not waste a long run.
    let checked = cases.iter().map(|case| {
        app.answers
            .checked(Question { text: case.question.clone(), ..Question::default() })
            .map_err(|refused| wrong(&file, format!("line {}: {refused}", case.line)))
    });
    let questions: Vec<Question> = checked.collect::<Result<_, _>>()?;
    super::prepare(&app).await?;

    let (total, mut scores) = (cases.len(), Vec::new());
    for (case, question) in cases.into_iter().zip(questions) {
        let started = Instant::now();
        let run = app
            .answers
            .ask(&app.accounts.operator().await?, Ask { question, place: Place::Private, ..Ask::default() })
            .await?;
        let answer = run.finished().await;
        app.threads.delete(&app.accounts.operator().await?, &run.thread).await?;
        answer
            .notices
            .iter()
            .filter(|notice| notice.code != NoticeCode::NotInSources)
            .for_each(|notice| eprintln!("note: {}", notice.message));
        let scored = Scored::new(case, answer, started.elapsed().as_secs_f64());
        eprintln!("{:>3}/{total} {:<8} {}", scores.len() + 1, scored.outcome(), text::shortened(&scored.question, 90));
        scores.push(scored);
    }
    let report = Report::of(scores);
    if json {
        writeln!(io::stdout(), "{}", serde_json::json!(report))?;
        summarise(&mut io::stderr(), &report, earlier.as_ref())?;
    } else {
        summarise(&mut io::stdout(), &report, earlier.as_ref())?;
    }
    let broken: Vec<String> = require.iter().filter_map(|rule| rule.broken_by(&report)).collect();
    if broken.is_empty() { Ok(ExitCode::SUCCESS) } else { Err(Failure::Failed(broken.join("; "))) }
}

fn earlier_run(path: &Path) -> Result<Report, String> {
    serde_json::from_str(&cases::text_in(path)?)
        .map_err(|error| format!("not the output of `ibid eval --json` ({error})"))
}

impl Rule {
    fn broken_by(&self, report: &Report) -> Option<String> {
        let Self { figure, is_floor, bound } = self;
        match report.figures.get(figure) {
            Some(value) if if *is_floor { value >= bound } else { value <= bound } => None,
            Some(value) => Some(format!(
                "{figure} is {value:.3}, and must be at {} {bound}",
                if *is_floor { "least" } else { "most" }
            )),
            None => Some(format!("{figure} is required, but no question in this run measures it")),
        }
    }
}

fn summarise(output: &mut impl Write, report: &Report, earlier: Option<&Report>) -> io::Result<()> {
    writeln!(output, "{:<20} {}", "questions", report.questions.len())?;
    for (name, value) in FIGURES.iter().filter_map(|name| report.figures.get_key_value(*name)) {
        let before = earlier.and_then(|earlier| earlier.figures.get(name));
        let change = before.map(|before| format!("  was {before:.3} ({:+.3})", value - before)).unwrap_or_default();
        writeln!(output, "{name:<20} {value:.3}{change}")?;
    }
    let before: HashMap<&str, &Scored> = earlier
        .iter()
        .flat_map(|earlier| &earlier.questions)
        .map(|scored| (scored.question.as_str(), scored))
        .collect();
    for scored in &report.questions {
        match before.get(scored.question.as_str()).filter(|before| before.outcome() != scored.outcome()) {
            Some(before) => {
                writeln!(output, "now {}, was {}: {}", scored.outcome(), before.outcome(), scored.question)?
            }
            None if !scored.is_right => writeln!(output, "{}: {}", scored.outcome(), scored.question)?,
            None => continue,
        }
        if !scored.is_right {
            let expected =
                if scored.expected.is_empty() { "a decline".to_owned() } else { scored.expected.join(" | ") };
            writeln!(output, "    expected {expected}; got: {}", text::shortened(&scored.text, 200))?;
        }
    }
    Ok(())
}
