//! Where a text may go. A search takes only `SearchWords`, and a chat model only a prompt with enough `Reach`.

use std::ops::Deref;

use super::{Answer, Collection, Evidence, Origin, Question, Within};

/// Each includes those before it. What is made from several texts has the least of their reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// A model on the operator's own network, reached through no proxy.
    OwnNetwork,
    AnyModel,
    /// Search providers, and the readers of a share link.
    Anyone,
}

impl Reach {
    pub fn of(evidence: &[Evidence]) -> Self {
        evidence.iter().map(|evidence| evidence.reach).fold(Self::Anyone, Self::min)
    }
}

impl Origin {
    /// A document stays at home until its collection says otherwise.
    pub fn reach(self) -> Reach {
        if self == Self::Document { Reach::OwnNetwork } else { Reach::Anyone }
    }
}

impl Collection {
    pub fn reach(&self) -> Reach {
        if self.local_only { Reach::OwnNetwork } else { Reach::AnyModel }
    }
}

impl Answer {
    pub fn reach(&self) -> Reach {
        let recalled = if self.recalled.is_some() { Origin::Document.reach() } else { Reach::Anyone };
        self.sources.iter().map(|source| source.origin.reach()).fold(recalled, Reach::min)
    }
}

impl Question {
    pub fn reach(&self) -> Reach {
        if self.scope.within == Within::Documents { Reach::AnyModel } else { Reach::Anyone }
    }

    pub fn words(&self) -> Words {
        Words { text: self.text.clone(), reach: self.reach() }
    }
}

/// A question's words, or words that were made from them. They can only lose reach.
#[derive(Clone, Debug)]
pub struct Words {
    text: String,
    reach: Reach,
}

impl Words {
    /// Other words, made from these and from texts of that reach.
    pub fn reworded(&self, text: impl Into<String>, from: Reach) -> Self {
        Self { text: text.into(), reach: self.reach.min(from) }
    }

    pub fn reach(&self) -> Reach {
        self.reach
    }

    pub fn for_search(&self) -> Option<SearchWords<'_>> {
        (self.reach == Reach::Anyone).then_some(SearchWords(&self.text))
    }
}

impl Deref for Words {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

/// Words that a search provider may be sent.
pub struct SearchWords<'a>(&'a str);

impl SearchWords<'_> {
    /// Words that stand in the program, and so are nobody's.
    pub fn fixed(text: &'static str) -> Self {
        Self(text)
    }

    pub fn as_str(&self) -> &str {
        self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_never_regain_reach() {
        let mut question = Question::default();
        assert!(question.words().reworded("tides", Reach::Anyone).for_search().is_some());
        assert!(
            question.words().reworded("tides", Reach::AnyModel).reworded("tides", Reach::Anyone).for_search().is_none()
        );
        question.scope.within = Within::Documents;
        assert!(question.words().reworded("tides", Reach::Anyone).for_search().is_none());
    }
}
