//! What ibid says in place of an answer.

use crate::{domain::Missing, text::markdown::escaped};

pub const UNSURE: &str = "These may be relevant, but none clearly answers the question.";

pub fn with_what_is_missing(opening: &str, missing: &Missing) -> String {
    let (lacking, words) = match missing {
        Missing::Nothing => return opening.to_owned(),
        Missing::FromEveryPage(words) => ("Nothing that was read mentions", words),
        Missing::FromTheClosestPassage(words) => ("The closest passage does not mention", words),
    };
    let words: Vec<String> = words.iter().map(|word| format!("“{}”", escaped(word))).collect();
    format!("{opening} {lacking} {}.", words.join(" or "))
}
