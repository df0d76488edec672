//! Turns a sentence of an answer into a claim that can be judged alone.

use std::sync::LazyLock;

use regex::Regex;

use crate::{
    domain::{Draft, Part},
    text::{self, quoting, sentences, terms},
};

/// A list item this short says nothing without the line that introduces the list.
const FRAGMENT_WORDS: usize = 6;
const SUBJECT_WORDS: usize = 6;
const VERBS: &str = "is are was were has have had can could will would may might must does do did won became began made took said rose fell led built wrote also";

static ATTRIBUTION: LazyLock<Regex> = LazyLock::new(|| {
    let sources =
        r"(the )?(provided |given |first |second |third )?(sources?|documents?|passages?|search results)( \d+)?";
    let opening = format!(
        r"^(yes|no|in short|in summary|overall|however|additionally|(according to|based on) {sources})[,:]\s+|^{sources} (says?|states?|notes?) that\s+"
    );
    Regex::new(&format!(r"(?i){opening}|,? according to {sources}")).expect("a valid pattern")
});

/// What the sentences so far have set up.
#[derive(Default)]
pub struct Context {
    /// The last singular subject and the last plural one.
    subjects: [Option<String>; 2],
    lead_in: Option<String>,
}

impl Context {
    /// None if the sentence states no fact. Call it for each sentence, in order.
    pub fn claim(&mut self, draft: &Draft) -> Option<String> {
        let own = ATTRIBUTION.replace_all(&draft.text, "").into_owned();
        if !draft.is_prose || own.ends_with([':', '?']) {
            self.lead_in = own.strip_suffix(':').map(str::to_owned);
            self.note_subject(&own);
            return None;
        }
        let claim = match (&draft.table_header, &self.lead_in) {
            (Some(header), _) => quoting::named_cells(header, &own),
            (_, Some(lead_in)) if draft.is_item && text::word_count(&own) < FRAGMENT_WORDS => {
                format!("{lead_in} {own}")
            }
            _ if sentences::leans_back(&own) => self.resolved(own),
            _ => {
                self.note_subject(&own);
                own
            }
        };
        if !draft.is_item {
            self.lead_in = None;
        }
        // "Yes." and a few words that were cut off assert nothing, unless the writer cites a source for them.
        let is_cited = draft.parts.iter().any(|part| matches!(part, Part::Cite(_)));
        let is_bare = ["yes", "no"].contains(&claim.trim_end_matches(['.', '!']).to_lowercase().as_str());
        (!is_bare && terms::term_set(&claim).len() >= if is_cited { 1 } else { 2 }).then_some(claim)
    }

    fn note_subject(&mut self, sentence: &str) {
        match subject_of(sentence) {
            Some(subject) => {
                let is_plural = subject.contains(" and ") || (subject.ends_with('s') && !subject.ends_with("ss"));
                // A name may only look plural, as Paris does, and then "it" has nothing older to mean.
                if is_plural && self.subjects[0].is_some() {
                    self.subjects[1] = Some(subject);
                } else {
                    self.subjects = [Some(subject.clone()), Some(subject)];
                }
            }
            None => self.subjects = [None, None],
        }
    }

    fn resolved(&self, sentence: String) -> String {
        let (pronoun, rest) = sentence.split_once(' ').unwrap_or_default();
        // In "It is unclear whether", the pronoun points at nothing.
        let is_dummy = pronoun == "It"
            && rest.split(' ').take(4).any(|word| ["that", "whether", "to", "if"].contains(&word))
            && rest.starts_with("is ");
        match (pronoun, &self.subjects[usize::from(pronoun.starts_with("The"))]) {
            ("He" | "She" | "It" | "They", Some(subject)) if !is_dummy => format!("{subject} {rest}"),
            ("His" | "Her" | "Its" | "Their", Some(subject)) => format!("{subject}'s {rest}"),
            _ => sentence,
        }
    }
}

/// The words before the first verb, if there are few.
fn subject_of(sentence: &str) -> Option<String> {
    let is_opener = |start: &str| {
        ["In ", "On ", "At ", "After ", "Before ", "Since ", "By ", "During "]
            .iter()
            .any(|word| start.starts_with(word))
    };
    let sentence = sentence.split_once(", ").filter(|(start, _)| is_opener(start)).map_or(sentence, |(_, rest)| rest);
    let words: Vec<&str> = sentence.split(' ').take(SUBJECT_WORDS + 1).collect();
    let ends_subject = |pair: &[&str]| {
        let follows_name = pair[0].starts_with(char::is_uppercase) && !terms::is_stop_word(&pair[0].to_lowercase());
        let is_verb = VERBS.split(' ').any(|verb| verb == pair[1])
            || pair[1].ends_with("ed")
            || (follows_name && pair[1].ends_with('s'));
        pair[0].ends_with(',') || (is_verb && pair[1].starts_with(char::is_lowercase))
    };
    words.windows(2).position(ends_subject).map(|last| words[..=last].join(" ").trim_end_matches(',').to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_claim_stands_alone() {
        let mut context = Context::default();
        for (text, is_item, claim) in [
            ("Yes.", false, None),
            (
                "According to the sources, in 1932, the Elm Bridge opened.",
                false,
                Some("in 1932, the Elm Bridge opened."),
            ),
            ("The Elm Bridge opened in 1932.", false, Some("The Elm Bridge opened in 1932.")),
            ("It is 500 m long.", false, Some("The Elm Bridge is 500 m long.")),
            ("Lorries are banned.", false, Some("Lorries are banned.")),
            ("They are heavy.", false, Some("Lorries are heavy.")),
            ("Its deck is steel.", false, Some("The Elm Bridge's deck is steel.")),
            ("The bridge carries:", false, None),
            ("Trams", true, Some("The bridge carries Trams")),
            ("Would you like to know more?", false, None),
        ] {
            assert_eq!(
                context.claim(&Draft { text: text.into(), is_prose: true, is_item, ..Draft::default() }).as_deref(),
                claim
            );
        }
    }
}
