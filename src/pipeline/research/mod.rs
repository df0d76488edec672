//! Research mode: rounds of the same searching and reading as a quick answer does, then a report in sections.

mod report;
mod sections;

use std::time::Duration;

use tokio::time::Instant;
use url::Url;

use self::report::Report;
use super::{Asking, Findings, Listener, thread};
use crate::{
    config::ResearchSettings,
    domain::{Event, Origin, Page, Problem, Progress, Source, Status, Step, StepState, Within},
    models::chat::Prompt,
    rank::Relevance,
    write::research,
};

const PLANNING_PATIENCE: Duration = Duration::from_secs(90);
const NOTES_PER_STEP: usize = 3;
const PLANNING_REPLY_TOKENS: usize = 200;

struct Research<'a> {
    asking: Asking<'a>,
    report: &'a Report<'a>,
    budget: &'a ResearchSettings,
    deadline: Instant,
    steps: Vec<Step>,
    /// For each step that was searched, in order.
    findings: Vec<Option<Findings>>,
    failure: Option<Problem>,
}

impl Asking<'_> {
    pub(super) async fn research(&self, named: &[Url], earlier: Vec<(Source, Page)>) -> Result<Status, Problem> {
        let budget = &self.pipeline.research;
        let report = Report::to(self.listener, budget.research_tokens);
        let mut research = Research {
            asking: Asking { listener: &report, ..self.clone() },
            report: &report,
            budget,
            deadline: Instant::now() + budget.research_timeout,
            steps: Vec::new(),
            findings: Vec::new(),
            failure: None,
        };
        research.search(named, earlier).await;
        research.write().await
    }
}

impl<'a> Research<'a> {
    /// The same asking, for a question that stands alone.
    fn about<'b>(&'b self, question: &'b str) -> Asking<'b> {
        let mut asking = self.asking.clone();
        if question != asking.words {
            (asking.brief.question, asking.brief.rewritten, asking.brief.earlier) = (question, None, &[]);
            (asking.words, asking.is_overview) = (question.to_owned(), false);
        }
        asking
    }

    async fn search(&mut self, named: &[Url], earlier: Vec<(Source, Page)>) {
        let question = self.asking.words.clone();
        // The question itself is always searched, so that there is something to answer from.
        self.add(1, [question.clone()], false);
        self.take_step(named, earlier).await;
        let (listener, deadline) = (self.report, self.deadline);
        let searching = async {
            let reply = self.consult(research::planning(&question)).await;
            self.add(1, research::plan(&question, &reply), false);
            let mut noted = 0;
            for round in 2.. {
                while self.findings.len() < self.steps.len() {
                    if self.report.pages_read() >= self.budget.research_pages {
                        return self.asking.notice(
                            "research_budget",
                            "The research reached its budget of pages (IBID_RESEARCH_PAGES).",
                        );
                    }
                    self.take_step(&[], Vec::new()).await;
                }
                if round > self.budget.research_rounds || noted == self.steps.len() {
                    return;
                }
                let latest = self.notes(std::mem::replace(&mut noted, self.steps.len()));
                self.plan_round(round, &question, &latest).await;
            }
        };
        tokio::select! {
            biased;
            () = listener.hurried() => {}
            () = tokio::time::sleep_until(deadline) => self.asking.notice("research_budget", "The research reached its budget of time (IBID_RESEARCH_TIMEOUT)."),
            () = searching => {}
        }
        self.steps[self.findings.len()..].iter_mut().for_each(|step| step.state = StepState::Skipped);
        self.show_plan();
    }

    async fn plan_round(&mut self, round: usize, question: &str, latest: &[String]) {
        let (notes, asked) = (self.notes(0), self.asked());
        if notes.is_empty() {
            return;
        }
        let reply = self.consult(research::continuing(question, &asked, &notes)).await;
        self.add(round, research::later_searches(question, &asked, &notes, &reply), false);
        self.add(round, research::leads(question, &self.asked(), latest), true);
    }

    fn asked(&self) -> Vec<&str> {
        self.steps.iter().map(|step| step.question.as_str()).collect()
    }

    /// The best passages of the steps from `first` on. Later searches are made of their words.
    fn notes(&self, first: usize) -> Vec<String> {
        let may_quote_documents = self.asking.question.scope.within == Within::Documents;
        let mut notes = Vec::new();
        for findings in
            self.findings[first..].iter().flatten().filter(|findings| findings.ranking.relevance > Relevance::OffTopic)
        {
            let public =
                findings.ranking.passages.iter().filter(|scored| {
                    may_quote_documents || findings.evidence[scored.evidence].origin != Origin::Document
                });
            for scored in public.take(NOTES_PER_STEP) {
                let document = &findings.evidence[scored.evidence].document;
                let note = crate::text::quoting::text_of(document, document.passages[scored.passage].units.clone());
                notes.extend(Some(note).filter(|note| !notes.contains(note)));
            }
        }
        notes
    }

    /// Empty if there is no model, or its tokens are needed for the report.
    async fn consult(&self, prompt: Prompt) -> Vec<String> {
        let cost = prompt.tokens() + PLANNING_REPLY_TOKENS;
        let Some(chat) = self.asking.chat.filter(|_| self.can_spend(cost + self.section_tokens())) else {
            return Vec::new();
        };
        self.report.spend(cost);
        self.asking.emit(Event::Progress(Progress::Planning));
        self.asking.pipeline.give_way().await;
        thread::sentences(chat, &prompt, PLANNING_PATIENCE).await
    }

    fn can_spend(&self, tokens: usize) -> bool {
        self.report.spent() + tokens <= self.budget.research_tokens
    }

    fn add(&mut self, round: usize, questions: impl IntoIterator<Item = String>, lead: bool) {
        self.steps.extend(questions.into_iter().map(|question| Step {
            question,
            round,
            lead,
            state: StepState::Waiting,
        }));
        self.show_plan();
    }

    fn show_plan(&self) {
        self.asking.emit(Event::Plan { steps: self.steps.clone() });
    }

    async fn take_step(&mut self, named: &[Url], earlier: Vec<(Source, Page)>) {
        let number = self.findings.len();
        self.steps[number].state = StepState::Searching;
        self.show_plan();
        let asking = self.about(&self.steps[number].question);
        asking.emit(Event::Progress(Progress::Searching));
        let reading = async {
            let mut leads = asking.find(named, earlier).await?;
            leads.hits.truncate(self.budget.research_pages.saturating_sub(self.report.pages_read()).max(named.len()));
            let mut findings = asking.gather(leads).await?;
            if number == 0 && asking.is_pointed(named) && !findings.ranking.passages.is_empty() {
                findings.ranking.relevance = findings.ranking.relevance.max(Relevance::Fair);
            }
            Ok::<_, Problem>(findings)
        };
        let findings = reading.await.inspect_err(|problem| asking.emit(Event::Notice(problem.clone())));
        self.steps[number].state = match &findings {
            Ok(findings) if findings.ranking.is_telling() => StepState::Found,
            Ok(_) => StepState::NotFound,
            // A search that failed shows nothing about what sources say.
            Err(_) => StepState::Skipped,
        };
        self.failure = self.failure.take().or(findings.as_ref().err().cloned());
        self.findings.push(findings.ok());
        self.show_plan();
    }
}
