//! What a person asks, and how they narrow it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Question {
    pub text: String,
    pub focus: Focus,
    pub recency: Option<Recency>,
    pub include_domains: Vec<String>,
    pub exclude_domains: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Focus {
    #[default]
    Web,
    News,
    Papers,
    Discussions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Recency {
    Day,
    Week,
    Month,
    Year,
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
    pub fn since(self, today: jiff::civil::Date) -> jiff::civil::Date {
        let days = match self {
            Self::Day => 1,
            Self::Week => 7,
            Self::Month => 31,
            Self::Year => 366,
        };
        today.saturating_sub(jiff::Span::new().days(days))
    }
}
