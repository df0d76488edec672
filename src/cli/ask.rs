//! `ibid ask`: the answer on standard output, and progress on standard error.

use std::{
    io::{self, IsTerminal, Write},
    path::PathBuf,
    process::ExitCode,
};

use clap::Args;
use futures::StreamExt;

use super::{Failure, Outcome};
use crate::{
    app::{Ask, Place},
    config::Settings,
    domain::{
        Answer, Event, Focus, Length, Mode, Origin, Progress, Question, Recency, Scope, Settled, Status, StepState,
        ThreadId, Within,
    },
};

const CLOSEST_CHARS: usize = 400;

#[derive(Args)]
pub struct Arguments {
    /// The question; its words need no quotation marks
    #[arg(required_unless_present = "attach")]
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
    /// Search the web, your documents, or both
    #[arg(long, default_value = "both")]
    within: Within,
    /// Of your documents, search only these collections
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    collections: Vec<String>,
    /// Attach a file to the thread; may be repeated. For an audit, it is the draft
    #[arg(long, value_name = "FILE")]
    attach: Vec<PathBuf>,
    /// Answer at once, search several times and write a report, or audit the question as a draft
    #[arg(long, default_value = "quick")]
    mode: Mode,
    /// For research, a question to search for in place of ibid's own plan; may be repeated
    #[arg(long, value_name = "QUESTION")]
    plan: Vec<String>,
    /// Ask in this project, with its files, instructions and filters
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// Add only the filters of this project
    #[arg(long, value_name = "NAME")]
    set: Option<String>,
    /// Which of the configured models writes, or `quotations`
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// How much to say
    #[arg(long, default_value = "normal")]
    length: Length,
    /// Search, whatever the message seems to ask for
    #[arg(long)]
    force_search: bool,
    /// Follow up in this thread
    #[arg(long, value_name = "ID")]
    thread: Option<ThreadId>,
    /// Keep the question out of the history
    #[arg(long, conflicts_with = "thread")]
    private: bool,
}

pub async fn run(settings: Settings, arguments: Arguments) -> Outcome {
    let Arguments {
        focus,
        recency,
        include_domains,
        exclude_domains,
        within,
        collections,
        mode,
        project,
        set,
        model,
        length,
        json,
        ..
    } = arguments;
    let app = super::open(settings).await?;
    let scope = Scope { focus, recency, include_domains, exclude_domains, within, collections, ..Scope::default() };
    let mut question = Question {
        text: arguments.question.join(" "),
        scope,
        mode,
        model,
        length,
        without: Vec::new(),
        force_search: arguments.force_search,
        plan: arguments.plan,
        project: None,
    };
    if mode != Mode::Audit || arguments.attach.is_empty() {
        question = app.answers.checked(question)?;
    }
    let providers = app.pipeline.providers().searcher.names(focus);
    if mode == Mode::Audit && within != Within::Documents && !providers.is_empty() {
        eprintln!(
            "The draft's claims will be sent to search, at {}. `--within documents` keeps them here.",
            providers.join(" or ")
        );
    }
    let place =
        arguments.thread.map_or(if arguments.private { Place::Private } else { Place::NewThread }, Place::After);
    let mut files = Vec::new();
    for path in &arguments.attach {
        files.push(super::collection::upload_of(&app, path).await.map_err(Failure::Usage)?);
    }
    super::prepare(&app).await?;
    let run = app
        .answers
        .ask(&app.accounts.operator().await?, Ask { question, project, set, place, files, ..Ask::default() })
        .await?;

    let (mut settled, mut events, mut output) = (Settled::default(), run.events(0).boxed(), io::stdout());
    let mut has_text = false;
    while let Some((_, event)) = events.next().await {
        // Once there is text, it is on the same screen.
        if let (Event::Progress(progress), false) = (&event, has_text) {
            show_progress(progress);
        }
        if let Event::Plan { steps } = &event {
            let begun = steps.iter().filter(|step| step.state == StepState::Searching);
            begun.for_each(|step| eprintln!("Round {}: {}", step.round, step.question));
        }
        let fresh = settled.apply(&event);
        if !json {
            if event == Event::Reset && std::mem::take(&mut has_text) {
                writeln!(output, "\n\n(That was the model thinking. Its answer follows.)\n")?;
            }
            for sentence in &settled.answer.sentences[fresh] {
                let flag =
                    sentence.flag().map(|word| format!(" ({})", settled.answer.word_for(word))).unwrap_or_default();
                // A quotation's Markdown is all escapes, which a terminal would show.
                let text =
                    if settled.answer.is_written() { sentence.markdown() } else { unescaped(&sentence.markdown()) };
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
    crate::text::markdown::unescaped(markdown)
}

/// On a terminal each count of pages overwrites the last.
fn show_progress(progress: &Progress) {
    let overwrite = io::stderr().is_terminal()
        && matches!(
            progress,
            Progress::Reading { done: 1.., .. }
                | Progress::Digesting { done: 1.., .. }
                | Progress::Auditing { done: 1.., .. }
        );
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
        // A document's link works only on ibid's own pages, so its name serves better here.
        let page = link.rsplit_once("#page=").map(|(_, page)| format!(", page {page}")).unwrap_or_default();
        let place =
            if source.origin == Origin::Document { crate::text::one_line(&source.site) + &page } else { link.clone() };
        writeln!(output, "\n[{}] {}{date}{snippet}\n    {place}", source.n, crate::text::one_line(&source.title))?;
        if let Some(closest) = source.passages.first().filter(|_| answer.status == Status::Insufficient) {
            writeln!(output, "    “{}”", crate::text::shortened(&closest.text, CLOSEST_CHARS))?;
        }
    }
    Ok(())
}

fn write_check(output: &mut impl Write, answer: &Answer) -> io::Result<()> {
    let Some(check) = &answer.check else { return Ok(()) };
    if answer.is_written() {
        writeln!(output, "\n{} This check is automatic, and it can err.", check.summary)?;
    }
    for (sentence, word) in answer.sentences.iter().filter_map(|sentence| Some((sentence, sentence.flag()?))) {
        writeln!(output, "- {}: {}", answer.word_for(word), crate::text::shortened(&sentence.text, 100))?;
        writeln!(output, "  {}", sentence.reason.as_deref().unwrap_or("The sources appear to disagree."))?;
        for quote in sentence.quotes.iter().take(1).chain(&sentence.conflict) {
            writeln!(output, "  [{}] says: {}", quote.source, crate::text::one_line(&quote.text))?;
        }
    }
    Ok(())
}
