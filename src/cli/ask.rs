//! `ibid ask`: the answer on standard output, and progress on standard error.

use std::{
    io::{self, IsTerminal, Write},
    process::ExitCode,
};

use clap::Args;
use futures::StreamExt;

use super::{Failure, Outcome};
use crate::{
    app::{App, Ask, Place},
    config::Settings,
    domain::{Answer, Event, Focus, Length, Origin, Progress, Question, Recency, Scope, Settled, Status, User},
};

#[derive(Args)]
pub struct Arguments {
    /// The question; its words need no quotation marks
    #[arg(required = true)]
    question: Vec<String>,
    /// Print the answer object instead
    #[arg(long)]
    json: bool,
    /// What kind of sources to search
    #[arg(long, default_value = "web")]
    focus: Focus,
    /// Use only sources from the past day, week, month or year
    #[arg(long)]
    recency: Option<Recency>,
    /// Use only these sites
    #[arg(long, value_delimiter = ',', value_name = "DOMAINS")]
    include_domains: Vec<String>,
    /// Leave out these sites
    #[arg(long, value_delimiter = ',', value_name = "DOMAINS")]
    exclude_domains: Vec<String>,
    /// Add the controls of a saved set
    #[arg(long, value_name = "NAME")]
    set: Option<String>,
    /// Which of the configured models writes, or `quotations`
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// How much to say
    #[arg(long, default_value = "normal")]
    length: Length,
    /// Follow up in this thread
    #[arg(long, value_name = "ID")]
    thread: Option<String>,
    /// Keep the question out of the history
    #[arg(long, conflicts_with = "thread")]
    private: bool,
}

pub async fn run(settings: Settings, arguments: Arguments) -> Outcome {
    let Arguments { focus, recency, include_domains, exclude_domains, set, model, length, json, .. } = arguments;
    let app = App::open(settings, None).await.map_err(Failure::Usage)?;
    let scope = Scope { focus, recency, include_domains, exclude_domains };
    let question =
        app.checked(Question { text: arguments.question.join(" "), scope, model, length, without: Vec::new() })?;
    let place =
        arguments.thread.map_or(if arguments.private { Place::Private } else { Place::NewThread }, Place::After);
    app.warm_up().await;
    let run = app.ask(&User::local(), Ask { question, set, place }).await?;

    let (mut settled, mut events, mut output) = (Settled::default(), run.events(0).boxed(), io::stdout());
    let mut has_text = false;
    while let Some((_, event)) = events.next().await {
        if let Event::Progress(progress) = &event {
            show_progress(progress);
        }
        let fresh = settled.apply(&event);
        if !json {
            if event == Event::Reset && std::mem::take(&mut has_text) {
                writeln!(output, "\n\n(That was the model thinking. Its answer follows.)\n")?;
            }
            for sentence in &settled.answer.sentences[fresh] {
                let flag = sentence.flag().map(|word| format!(" ({word})")).unwrap_or_default();
                // A quotation's Markdown is all escapes, which a terminal would show.
                let text =
                    if settled.answer.model.is_some() { sentence.markdown() } else { unescaped(&sentence.markdown()) };
                write!(output, "{text}{flag}")?;
                has_text = true;
            }
            output.flush()?;
        }
    }
    let answer = settled.answer;
    if json {
        writeln!(output, "{}", serde_json::json!(answer))?;
    } else {
        write_sources(&mut output, &answer)?;
        write_check(&mut output, &answer)?;
        answer.skipped.iter().for_each(|skip| eprintln!("skipped {}: {}", skip.url, skip.reason));
        answer.notices.iter().for_each(|notice| eprintln!("note: {}", notice.message));
        if !arguments.private {
            eprintln!("To follow up: ibid ask --thread {} QUESTION", answer.thread);
        }
    }
    match answer.status {
        Status::Answered => Ok(ExitCode::SUCCESS),
        Status::Insufficient => Ok(ExitCode::from(3)),
        _ => Err(Failure::Failed(answer.error.map(|error| error.message).unwrap_or_default())),
    }
}

fn unescaped(markdown: &str) -> String {
    if markdown.trim_start().starts_with("```") {
        return markdown.to_owned();
    }
    let mut chars = markdown.chars();
    std::iter::from_fn(|| chars.next().and_then(|c| if c == '\\' { chars.next() } else { Some(c) })).collect()
}

/// On a terminal each count of pages overwrites the last.
fn show_progress(progress: &Progress) {
    // By then the text is on the same screen.
    if *progress == Progress::Checking {
        return;
    }
    let overwrite = io::stderr().is_terminal() && matches!(progress, Progress::Reading { done: 1.., .. });
    eprintln!("{}{}…", if overwrite { "\x1b[A\x1b[K" } else { "" }, progress.label());
}

/// The cited sources, or all of them if none is cited.
fn write_sources(output: &mut impl Write, answer: &Answer) -> io::Result<()> {
    let quotes = answer.sentences.iter().flat_map(|sentence| sentence.quotes.iter().chain(&sentence.conflict));
    let cited: Vec<usize> = quotes.map(|quote| quote.source).collect();
    if !answer.text.is_empty() {
        writeln!(output)?;
    }
    for source in answer.sources.iter().filter(|source| cited.is_empty() || cited.contains(&source.n)) {
        let date = source.published.as_ref().map(|date| format!(" ({date})")).unwrap_or_default();
        let snippet = if source.origin == Origin::Snippet { " (search snippet)" } else { "" };
        let link = source.passages.first().map_or(&source.url, |passage| &passage.link);
        writeln!(output, "\n[{}] {}{date}{snippet}\n    {link}", source.n, crate::text::one_line(&source.title))?;
    }
    Ok(())
}

fn write_check(output: &mut impl Write, answer: &Answer) -> io::Result<()> {
    let Some(check) = &answer.check else { return Ok(()) };
    writeln!(output, "\n{} This check is automatic, and it can err.", check.summary)?;
    for (sentence, word) in answer.sentences.iter().filter_map(|sentence| Some((sentence, sentence.flag()?))) {
        writeln!(output, "- {word}: {}", crate::text::shortened(&sentence.text, 100))?;
        writeln!(output, "  {}", sentence.reason.as_deref().unwrap_or("The sources appear to disagree."))?;
        for quote in sentence.quotes.iter().take(1).chain(&sentence.conflict) {
            writeln!(output, "  [{}] says: {}", quote.source, crate::text::one_line(&quote.text))?;
        }
    }
    Ok(())
}
