//! An answer is the fold of its events, on the server and in the browser alike.

use serde::{Deserialize, Serialize};

use super::{AnswerId, Event, Notice, Part, Problem, Sentence, Source, ThreadId};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct Answer {
    pub id: AnswerId,
    pub thread: ThreadId,
    pub question: String,
    pub kind: Kind,
    /// Set if it stands on earlier turns that were about documents, with the ids of those documents' collections.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recalled: Option<Vec<String>>,
    /// A follow-up, rewritten to stand alone.
    pub rewritten: Option<String>,
    pub status: Status,
    pub error: Option<Problem>,
    /// Markdown, with citations as `[n]`.
    pub text: String,
    pub sentences: Vec<Sentence>,
    pub sources: Vec<Source>,
    pub read: Vec<PageRead>,
    pub skipped: Vec<Skip>,
    #[cfg_attr(feature = "ssr", schema(value_type = Vec<Problem>))]
    pub notices: Vec<Notice>,
    pub searches: Vec<Search>,
    /// Empty but in research mode.
    pub plan: Vec<Step>,
    /// The chat model that wrote it; none for an answer made of quotations.
    pub model: Option<String>,
    /// Set when the answer ends, if it states anything.
    pub check: Option<CheckSummary>,
    /// Questions to ask next.
    pub related: Vec<String>,
    /// Set when the answer ends.
    pub timeline: Vec<Stage>,
    /// Set when the answer ends.
    pub usage: Usage,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub progress: Option<Progress>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Running,
    Answered,
    /// The sources do not say.
    Insufficient,
    Failed,
    Cancelled,
}

/// What the message was taken for. Only a question is always searched for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Question,
    /// Of the last answer.
    Rework,
    /// About a link or an attached file.
    Document,
    /// Work that needs no source.
    Task,
    Calculation,
    /// A greeting, or thanks.
    Remark,
    /// A draft, whose sentences are the person's own.
    Audit,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct CheckSummary {
    pub supported: usize,
    /// Those supported, and those flagged.
    pub checked: usize,
    /// Sentences that make a claim, and are neither.
    #[serde(default)]
    pub unchecked: usize,
    pub summary: String,
}

#[cfg(feature = "ssr")]
impl CheckSummary {
    fn of(sentences: &[Sentence], kind: Kind) -> Option<Self> {
        let count = |counts: fn(&Sentence) -> bool| sentences.iter().filter(|sentence| counts(sentence)).count();
        let supported = count(|sentence| sentence.verdict == super::Verdict::Supported);
        let (flagged, unchecked) = (count(|sentence| sentence.verdict.is_flag()), count(Sentence::is_undecided));
        let checked = supported + flagged;
        if kind == Kind::Audit && checked > 0 {
            let contradicted = count(|sentence| sentence.verdict == super::Verdict::Contradicted);
            let counts = [
                (contradicted, "contradicted"),
                (flagged - contradicted, "with no source found"),
                (unchecked, "unchecked"),
            ];
            let others =
                counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, state)| format!(", {count} {state}"));
            let summary = format!("Claims: {supported} supported{}.", others.collect::<String>());
            return Some(Self { supported, checked, unchecked, summary });
        }
        let mut summary = match checked + unchecked {
            0 => return None,
            _ if checked == 0 => {
                format!("{unchecked} left unchecked. {}", sentences.iter().find_map(|it| it.reason.as_ref())?)
            }
            1 => format!("{supported} of 1 sentence matches its source."),
            all => format!("{supported} of {all} sentences match their sources."),
        };
        for (count, state) in [(flagged, "flagged"), (unchecked, "unchecked")] {
            if count > 0 && checked > 0 {
                summary += &format!(" {count} {} {state}.", if count == 1 { "is" } else { "are" });
            }
        }
        Some(Self { supported, checked, unchecked, summary })
    }
}

/// A page that was ranked, whether or not it became a source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct PageRead {
    pub url: String,
    pub passages: usize,
    /// Whether it was kept from an earlier turn.
    pub reused: bool,
}

/// The chat model's tokens, as ibid estimates them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct Usage {
    pub prompt_tokens: usize,
    pub completion_tokens: usize,
}

#[cfg(feature = "ssr")]
impl Usage {
    pub fn total(self) -> usize {
        self.prompt_tokens + self.completion_tokens
    }
}

/// One search of a piece of research.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct Step {
    pub question: String,
    /// From 1. A later round uses what the earlier ones found.
    pub round: usize,
    /// Whether it follows a name that was read, rather than asking a part of the question.
    pub lead: bool,
    pub state: StepState,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum StepState {
    Waiting,
    Searching,
    Found,
    NotFound,
    Skipped,
    /// Sources were found, and the report does not use them.
    LeftOpen,
}

/// In milliseconds from the question.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct Stage {
    pub stage: String,
    pub start_ms: u64,
    pub end_ms: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct Skip {
    pub url: String,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct Search {
    pub provider: String,
    pub query: String,
    /// The sites of the results, in order.
    pub sites: Vec<String>,
    /// Those that the provider sent along. ibid has not watched them.
    #[cfg(feature = "ssr")]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub videos: Vec<Video>,
}

#[cfg(feature = "ssr")]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Video {
    pub url: String,
    pub title: String,
    pub site: String,
    /// The address of a still.
    pub image: Option<String>,
}

#[cfg(feature = "ssr")]
impl Search {
    /// Stands for the provider when the user's own files were searched.
    pub const DOCUMENTS: &str = "your documents";
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(tag = "stage", rename_all = "lowercase")]
pub enum Progress {
    Rewriting,
    Planning,
    Searching,
    Reading {
        done: usize,
        total: usize,
    },
    Ranking,
    /// A text that passes the window is read in parts.
    Digesting {
        done: usize,
        total: usize,
    },
    Writing {
        model: Option<String>,
    },
    Checking,
    /// Of a report's sections.
    Drafting {
        done: usize,
        total: usize,
    },
    /// Of a draft's claims.
    Auditing {
        done: usize,
        total: usize,
    },
}

impl Progress {
    pub fn stage(&self) -> &'static str {
        match self {
            Self::Rewriting => "Rewriting",
            Self::Planning => "Planning",
            Self::Searching => "Searching",
            Self::Reading { .. } => "Reading",
            Self::Ranking => "Ranking",
            Self::Digesting { .. } => "Digesting",
            Self::Writing { .. } => "Writing",
            Self::Checking => "Checking",
            Self::Drafting { .. } => "Drafting",
            Self::Auditing { .. } => "Auditing",
        }
    }

    #[cfg(feature = "ssr")]
    pub fn counts_the_whole(&self) -> bool {
        matches!(self, Self::Auditing { .. })
    }

    pub fn label(&self) -> String {
        match self {
            Self::Reading { done, total } => format!("Reading {done} of {total}"),
            Self::Digesting { done, total } => format!("Reading part {} of {total}", (done + 1).min(*total)),
            Self::Drafting { done, total } => format!("Writing section {} of {total}", done + 1),
            Self::Auditing { done, total } => format!("Checked {done} of {total} claims"),
            _ => self.stage().to_owned(),
        }
    }
}

impl Answer {
    pub fn apply(&mut self, event: &Event) {
        match event.clone() {
            Event::Started { id, thread, question } => *self = Self { id, thread, question, ..Self::default() },
            Event::Progress(progress) => {
                if let Progress::Writing { model } = &progress {
                    self.model.clone_from(model);
                }
                self.progress = Some(progress);
            }
            Event::Understood { kind, recalled } => (self.kind, self.recalled) = (kind, recalled),
            Event::Rewritten { question } => self.rewritten = Some(question),
            Event::Plan { steps } => self.plan = steps,
            Event::Read { pages } => self.read.extend(pages),
            Event::Related { questions } => self.related = questions,
            Event::Searched(search) => self.searches.push(search),
            Event::Skipped(skip) => self.skipped.push(skip),
            Event::Notice(notice) => self.notices.push(notice),
            Event::Sources { sources } => self.sources = sources,
            Event::Text { sentence, text, cite } => {
                self.text.push_str(&text);
                cite.map_or(Part::Text(text), Part::Cite).append_to(&mut self.sentence_mut(sentence).parts);
            }
            Event::Sentence(sentence) | Event::Verdict(sentence) => {
                let known = self.sentence_mut(sentence.id);
                let is_rewritten = known.parts != sentence.parts;
                *known = *sentence;
                if is_rewritten {
                    self.text = self.sentences.iter().map(Sentence::markdown).collect();
                }
            }
            Event::Reset => {
                self.text.clear();
                self.sentences.clear();
            }
            Event::Done(answer) => *self = *answer,
        }
    }

    fn sentence_mut(&mut self, id: usize) -> &mut Sentence {
        while self.sentences.len() <= id {
            self.sentences.push(Sentence { id: self.sentences.len(), ..Sentence::default() });
        }
        &mut self.sentences[id]
    }

    /// Whether someone wrote it, rather than quoted it.
    pub fn is_written(&self) -> bool {
        self.model.is_some() || self.kind == Kind::Audit
    }

    /// The word for a verdict that flags a sentence. A draft cites nothing, so nothing has failed to support it.
    pub fn word_for(&self, flag: &'static str) -> &'static str {
        if self.kind == Kind::Audit && Some(flag) == super::Verdict::Unsupported.flag() {
            "no source found"
        } else {
            flag
        }
    }

    /// A draft is known by its first line.
    #[cfg(feature = "ssr")]
    pub fn heading(&self) -> &str {
        if self.kind == Kind::Audit { super::question::first_line(&self.question) } else { &self.question }
    }

    pub fn source(&self, n: usize) -> Option<&Source> {
        self.sources.iter().find(|source| source.n == n)
    }

    /// Of the first search that found any.
    #[cfg(feature = "ssr")]
    pub fn videos(&self) -> &[Video] {
        self.searches.iter().map(|search| &search.videos[..]).find(|videos| !videos.is_empty()).unwrap_or_default()
    }

    /// Whether a sentence quotes the source, for itself or against itself.
    #[cfg(feature = "ssr")]
    pub fn cites(&self, n: usize) -> bool {
        let opposes = |sentence: &Sentence| sentence.conflict.as_ref().is_some_and(|quote| quote.source == n);
        self.sentences.iter().any(|sentence| sentence.citations.contains(&n) || opposes(sentence))
    }

    /// Whether a sentence that cites the passage's source quotes these very words.
    #[cfg(feature = "ssr")]
    pub fn quotes(&self, passage: &super::Quote) -> bool {
        let citing = self.sentences.iter().filter(|sentence| sentence.citations.contains(&passage.source));
        let quotes = citing.flat_map(|sentence| &sentence.quotes);
        let mut quotes = quotes.chain(self.sentences.iter().flat_map(|sentence| &sentence.conflict));
        quotes.any(|quote| (quote.source, quote.span) == (passage.source, passage.span))
    }

    /// Without Markdown or citations.
    #[cfg(feature = "ssr")]
    pub fn plain_text(&self) -> String {
        self.sentences.iter().map(|sentence| sentence.text.as_str()).collect::<Vec<_>>().join(" ")
    }

    /// The final form of the answer so far.
    #[cfg(feature = "ssr")]
    pub fn ended(mut self, status: Status, error: Option<Problem>) -> Self {
        // A stop can come before a sentence is settled.
        for sentence in self.sentences.iter_mut().filter(|sentence| sentence.text.is_empty()) {
            let words = sentence.parts.iter().filter(|part| matches!(part, Part::Text(_))).map(Part::markdown);
            sentence.text = words.collect::<String>().trim().to_owned();
            sentence.citations = Part::citations(&sentence.parts);
            sentence.reason = (status == Status::Cancelled).then(|| "The answer was stopped first.".to_owned());
        }
        for source in &mut self.sources {
            let cited = self.sentences.iter().filter(|sentence| sentence.citations.contains(&source.n));
            let conflicts = self.sentences.iter().flat_map(|sentence| &sentence.conflict);
            let quotes =
                cited.flat_map(|sentence| &sentence.quotes).chain(conflicts).filter(|quote| quote.source == source.n);
            let mut passages: Vec<super::Quote> = Vec::new();
            for quote in quotes.chain(&source.passages) {
                match passages.iter_mut().find(|known| known.span == quote.span) {
                    Some(known) => known.score = known.score.or(quote.score),
                    None => passages.push(quote.clone()),
                }
            }
            source.passages = passages;
        }
        Self { status, error, progress: None, check: CheckSummary::of(&self.sentences, self.kind), ..self }
    }
}
