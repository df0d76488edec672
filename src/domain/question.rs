//! What a person asks, and how they narrow it.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::{Collection, CollectionId};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(default)]
pub struct Question {
    pub text: String,
    #[serde(flatten)]
    pub scope: Scope,
    pub mode: Mode,
    /// One of the configured models, or `NO_MODEL`. With none, the first.
    pub model: Option<String>,
    pub length: Length,
    /// The addresses of sources to leave out.
    pub without: Vec<String>,
    /// Searches, whatever the message seems to ask for.
    pub force_search: bool,
    /// For research, the questions to search for besides this one. With none, ibid plans them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub plan: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<AskedIn>,
}

/// The project whose filters a question was given.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct AskedIn {
    pub id: CollectionId,
    /// The question's controls without them.
    pub chosen: Scope,
}

/// Where to look.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(default)]
pub struct Scope {
    pub focus: Focus,
    pub recency: Option<Recency>,
    /// The first day of publication that counts.
    #[schema(value_type = Option<String>, format = Date)]
    pub after: Option<Date>,
    /// The last.
    #[schema(value_type = Option<String>, format = Date)]
    pub before: Option<Date>,
    pub include_domains: Vec<String>,
    pub exclude_domains: Vec<String>,
    pub within: Within,
    /// Their ids. With none, the project's files, or outside a project those of all that are not apart.
    pub collections: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Within {
    #[default]
    Both,
    Web,
    Documents,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Quick,
    Research,
    /// The question is a draft, whose claims are looked for.
    Audit,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Length {
    Short,
    #[default]
    Normal,
    Detailed,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum, utoipa::ToSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Focus {
    #[default]
    Web,
    News,
    Papers,
    Discussions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Recency {
    Day,
    Week,
    Month,
    Year,
}

impl Question {
    /// Asks for quotations although a model is configured.
    pub const NO_MODEL: &str = "quotations";

    /// Without a project's filters, which may have changed since. What was kept from the web stays so.
    pub fn into_chosen(mut self) -> Self {
        if let Some(AskedIn { chosen, .. }) = self.project.take() {
            let within = if self.scope.within == Within::Documents { Within::Documents } else { chosen.within };
            self.scope = Scope { within, ..chosen };
        }
        self
    }

    /// With the filters of this project, in place of any other's.
    pub fn asked_in(self, project: Option<&Collection>) -> Self {
        let mut question = self.into_chosen();
        if let Some(project) = project {
            let (scope, mut filters) = (&mut question.scope, project.filters.clone());
            question.project = Some(AskedIn { id: project.id.clone(), chosen: scope.clone() });
            // Someone who names sites wants those sites only.
            filters.include_domains.retain(|_| scope.include_domains.is_empty());
            if scope.within == filters.within && scope.collections.is_empty() {
                scope.collections.clone_from(&filters.collections);
            }
            scope.add(filters);
        }
        question
    }

    /// Whether it is kept from the web by its project alone.
    pub fn is_kept_in_by_project(&self) -> bool {
        self.scope.within == Within::Documents
            && self.project.as_ref().is_some_and(|project| project.chosen.within != Within::Documents)
    }

    /// A draft is known by its first line.
    pub fn heading(&self) -> &str {
        if self.mode == Mode::Audit { first_line(&self.text) } else { &self.text }
    }
}

pub(super) fn first_line(draft: &str) -> &str {
    let line = draft.lines().next().unwrap_or_default().trim_matches(['#', '*', ' ']);
    line.char_indices()
        .nth(100)
        .map_or(line, |(end, _)| line[..end].rsplit_once(' ').map_or(&line[..end], |(start, _)| start))
}

impl Scope {
    /// A page with no date is let through.
    pub fn is_outside_the_period(&self, published: Option<Date>, today: Date) -> bool {
        let first = self.recency.map(|recency| recency.since(today)).max(self.after);
        published
            .is_some_and(|day| first.is_some_and(|first| day < first) || self.before.is_some_and(|last| day > last))
    }

    /// The shortest period that providers know and that holds all of this one.
    pub fn period(&self, today: Date) -> Option<Recency> {
        let holds = |period: &Recency| self.after.is_some_and(|after| period.since(today) < after);
        self.recency.or([Recency::Day, Recency::Week, Recency::Month, Recency::Year].into_iter().find(holds))
    }

    /// Takes from a project's filters whatever was not chosen here, and joins their lists of sites.
    pub fn add(&mut self, saved: Scope) {
        if self.focus == Focus::default() {
            self.focus = saved.focus;
        }
        if self.within == Within::default() && self.collections.is_empty() {
            (self.within, self.collections) = (saved.within, saved.collections);
        }
        self.recency = self.recency.or(saved.recency);
        (self.after, self.before) = (self.after.or(saved.after), self.before.or(saved.before));
        self.include_domains.extend(saved.include_domains);
        self.exclude_domains.extend(saved.exclude_domains);
    }
}

impl Focus {
    pub const ALL: [Self; 4] = [Self::Web, Self::News, Self::Papers, Self::Discussions];

    pub fn name(self) -> &'static str {
        match self {
            Self::Web => "web",
            Self::News => "news",
            Self::Papers => "papers",
            Self::Discussions => "discussions",
        }
    }
}

impl Length {
    pub fn name(self) -> &'static str {
        match self {
            Self::Short => "short",
            Self::Normal => "normal",
            Self::Detailed => "detailed",
        }
    }
}

impl Recency {
    pub fn name(self) -> &'static str {
        match self {
            Self::Day => "day",
            Self::Week => "week",
            Self::Month => "month",
            Self::Year => "year",
        }
    }

    /// The first day that still counts as recent.
    pub fn since(self, today: Date) -> Date {
        let days = match self {
            Self::Day => 1,
            Self::Week => 7,
            Self::Month => 31,
            Self::Year => 366,
        };
        today.saturating_sub(jiff::Span::new().days(days))
    }
}

/// One side of a comparison, or one of several questions that were asked at once.
#[derive(Debug, PartialEq)]
pub struct SubQuestion {
    /// It stands alone, and can be searched for.
    pub question: String,
    /// For a side, the words that name it.
    pub side: Option<String>,
}
