//! Writes the report a section at a time, so that each fits a small model's window.

use futures::FutureExt;

use super::Research;
use crate::{
    domain::{Length, NoticeCode, Part, Problem, Sentence, Status, Step, StepState},
    pipeline::{Findings, steps::write::Composed},
    rank::{Ranking, Relevance},
    text::{self, markdown::escaped, tokens},
    write::prompt::DECLINE,
};

/// Of a section's own text. It ends a model that rambles.
const SECTION_BYTES: usize = 5000;
const QUOTED_CHARS: usize = 300;

impl Research<'_> {
    /// The most that one section can cost.
    pub(super) fn section_tokens(&self) -> usize {
        self.prompt_tokens() + SECTION_BYTES / 4
    }

    fn prompt_tokens(&self) -> usize {
        self.asking.evidence_budget() + self.asking.brief.fixed_tokens()
    }

    pub(super) async fn write(mut self) -> Result<Status, Problem> {
        if let Some(failure) = self.failure.take().filter(|_| self.findings.iter().all(Option::is_none)) {
            return Err(failure);
        }
        let (everything, mut is_answered) = (self.everything(), false);
        // A model can join what the steps found. Quotations can only stand under the step that found them.
        let to_sum_up = everything.as_ref().filter(|everything| {
            self.asking.chat.is_some()
                && self.asking.budget.allows(self.section_tokens())
                && everything.ranking.relevance > Relevance::OffTopic
        });
        let has_summary = to_sum_up.is_some();
        if let Some(everything) = to_sum_up {
            is_answered = self.section(0, everything).await;
            self.steps[0].state = if is_answered { StepState::Found } else { StepState::NotFound };
        }
        for number in usize::from(has_summary)..self.findings.len() {
            let step = &self.steps[number];
            let is_hurried = has_summary && self.output.listener.hurried().now_or_never().is_some();
            if let Some(findings) = self.findings[number]
                .as_ref()
                .filter(|_| step.state == StepState::Found && !(has_summary && step.lead) && !is_hurried)
            {
                let is_written = self.section(number, findings).await;
                self.steps[number].state = if is_written { StepState::Found } else { StepState::NotFound };
                is_answered |= is_written;
            }
        }
        self.show_plan();
        if self.output.said().is_empty() {
            self.output.sources(&everything.map(|everything| everything.closest()).unwrap_or_default());
            self.output.say(vec![Part::Text(DECLINE.to_owned())]);
        }
        self.close();
        if !is_answered {
            let message = "Nothing that was read answers this. Try other words, or look at the closest pages.";
            self.output.notice(NoticeCode::NotInSources, message);
        }
        Ok(if is_answered { Status::Answered } else { Status::Insufficient })
    }

    /// Every step's passages, with the best of each among the first.
    fn everything(&self) -> Option<Findings> {
        let all = self.findings.iter().flatten().filter(|findings| findings.ranking.relevance > Relevance::OffTopic);
        let all: Vec<&Findings> = Some(all.collect::<Vec<_>>())
            .filter(|all| !all.is_empty())
            .unwrap_or_else(|| self.findings.iter().flatten().collect());
        let offsets =
            all.iter().scan(0, |next, findings| Some(std::mem::replace(next, *next + findings.evidence.len())));
        Some(Findings {
            evidence: all.iter().flat_map(|findings| findings.evidence.clone()).collect(),
            ranking: Ranking::joined(all.iter().map(|findings| &findings.ranking).zip(offsets))?,
            parts: Vec::new(),
        })
    }

    /// Whether it gave an answer.
    async fn section(&self, step: usize, findings: &Findings) -> bool {
        let words = self.words_of(step);
        let heading = (step > 0).then_some(&*words);
        let (mut asking, said) = (self.about(&words), self.output.said());
        (asking.most_bytes, asking.brief.said) = (SECTION_BYTES, &said);
        if heading.is_some() && asking.brief.length == Length::Detailed && asking.chat.is_some() {
            asking.brief.length = Length::Normal;
        }
        if asking.chat.is_some() && !self.asking.budget.allows(self.section_tokens()) {
            let message =
                "The research reached its budget of tokens (IBID_RESEARCH_TOKENS), so later sections are quotations.";
            asking.output.notice(NoticeCode::ResearchTokens, message);
            asking.chat = None;
        }
        asking.chat = asking.chat.filter(|_| !self.output.has_noticed(&NoticeCode::ModelUnavailable));
        if asking.chat.is_some() {
            self.asking.budget.spend(self.prompt_tokens());
            asking.pipeline.give_way().await;
        }
        self.output.begin_section(heading);
        // Only a step that found something has a section.
        let composed = asking.compose(findings, true).await;
        if heading.is_some() && matches!(composed, Composed::Unsure | Composed::Nothing) {
            self.output.say(vec![Part::Text(DECLINE.to_owned())]);
        }
        self.asking.budget.spend(tokens::estimate(&self.output.said()).saturating_sub(tokens::estimate(&said)));
        composed == Composed::Answer
    }

    fn close(&self) {
        let (report, sentences) = (self.output, self.output.sentences());
        let item = |line: String| report.say(vec![Part::Text(format!("\n- {line}"))]);
        report.begin_section(Some("What could not be established"));
        let open = left_open(&self.steps, &sentences);
        if open.is_empty() {
            report.say(vec![Part::Text("Every question in the plan found sources.".to_owned())]);
        }
        open.into_iter().for_each(item);

        report.begin_section(Some("Where sources disagree"));
        let disagreements: Vec<_> = sentences.iter().filter_map(disagreement).collect();
        if disagreements.is_empty() {
            report.say(vec![Part::Text("The checker found no disagreement between the sources.".to_owned())]);
        }
        disagreements.into_iter().for_each(|parts| report.say(parts));
    }
}

/// The planned questions that have no answer, and the sentences that were flagged.
fn left_open(steps: &[Step], sentences: &[Sentence]) -> Vec<String> {
    let open = steps.iter().filter(|step| !step.lead).filter_map(|step| match step.state {
        StepState::NotFound => Some(format!("{} (the sources do not say)", line(&step.question))),
        StepState::Skipped => Some(format!("{} (not searched)", line(&step.question))),
        _ => None,
    });
    let doubted = sentences
        .iter()
        .filter(|sentence| sentence.conflict.is_none())
        .filter_map(|sentence| Some(format!("“{}” ({})", line(&sentence.text), sentence.flag()?)));
    open.chain(doubted).collect()
}

fn line(words: &str) -> String {
    escaped(&text::shortened(words, QUOTED_CHARS))
}

fn disagreement(sentence: &Sentence) -> Option<Vec<Part>> {
    let (own, other) = (sentence.quotes.first()?, sentence.conflict.as_ref()?);
    let quoted = |before: &str, words: &str| Part::Text(format!("{before}“{}” ", line(words)));
    Some(vec![
        quoted("\n- ", &own.text),
        Part::Cite(own.source),
        quoted(", against ", &other.text),
        Part::Cite(other.source),
    ])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{Quote, Verdict};

    fn sentence(text: &str, verdict: Verdict, against: Option<&str>) -> Sentence {
        let quote = |source, text: &str| Quote {
            source,
            text: text.into(),
            link: String::new(),
            span: [0, 1],
            place: None,
            score: None,
        };
        let (quotes, conflict) = (vec![quote(1, text)], against.map(|words| quote(2, words)));
        Sentence { text: text.into(), verdict, quotes, conflict, ..Sentence::default() }
    }

    #[test]
    fn unanswered_questions_and_flags_are_left_open_but_not_leads_or_disputes() {
        let steps = [
            ("Who", false, StepState::Found),
            ("When", false, StepState::NotFound),
            ("Why", false, StepState::Skipped),
            ("Finch", true, StepState::NotFound),
        ]
        .map(|(question, lead, state)| Step { question: question.into(), round: 1, lead, state });
        let sentences = [
            sentence("Sound", Verdict::Supported, None),
            sentence("Made up", Verdict::Unsupported, None),
            sentence("In May", Verdict::Supported, Some("In June")),
        ];
        assert_eq!(
            left_open(&steps, &sentences),
            ["When (the sources do not say)", "Why (not searched)", "“Made up” (unsupported)"]
        );
    }

    #[test]
    fn a_disagreement_cites_both_sides() {
        let parts = disagreement(&sentence("In May", Verdict::Supported, Some("In June"))).unwrap();
        assert_eq!(parts.iter().map(Part::markdown).collect::<String>(), "\n- “In May” [1], against “In June” [2]");
        assert_eq!(disagreement(&sentence("In May", Verdict::Supported, None)), None);
    }
}
