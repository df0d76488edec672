//! Cuts a long sentence into the clauses that can each be true or false.

use std::sync::LazyLock;

use regex::Regex;

use crate::text;

const LONG_WORDS: usize = 12;
const CLAUSE_WORDS: usize = 4;
const MOST_CLAUSES: usize = 4;

static JOINT: LazyLock<Regex> = LazyLock::new(|| {
    let after_comma = r", (?:(?:and|but|so|while|whereas|though|although|as|with|yet|then) |(which|who) |(\w+ing) )";
    Regex::new(&format!(r"{after_comma}|,? (?:because|since|but|so that) |; |\s?—\s?| – ")).expect("a valid pattern")
});

#[derive(Debug, PartialEq)]
pub struct Clause {
    /// As they stand in the sentence.
    pub words: String,
    /// With a subject, where it had a relative pronoun.
    pub claim: String,
}

/// Without a short label such as "Cost:", which is the writer's own word for what follows.
pub fn unlabelled(sentence: &str) -> &str {
    let is_label =
        |(label, rest): &(&str, &str)| text::word_count(label) <= CLAUSE_WORDS && text::word_count(rest) > CLAUSE_WORDS;
    sentence.split_once(": ").filter(is_label).map_or(sentence, |(_, rest)| rest)
}

/// Empty for a sentence that is short, or all of a piece.
pub fn of(sentence: &str) -> Vec<Clause> {
    let (mut clauses, mut start, mut is_relative) = (Vec::new(), 0, false);
    let clause = |words: &str, is_relative: bool| {
        let claim =
            words.split_once(' ').filter(|_| is_relative).map_or(words.to_owned(), |(_, rest)| format!("It {rest}"));
        Clause { words: words.trim_end_matches('.').to_owned(), claim }
    };
    for joint in JOINT.captures_iter(sentence).filter(|_| text::word_count(sentence) >= LONG_WORDS) {
        let (whole, kept) = (joint.get_match(), joint.get(1).or(joint.get(2)));
        let next = kept.map_or(whole.end(), |word| word.start());
        let (before, after) = (&sentence[start..whole.start()], &sentence[next..]);
        let is_bracketed = before.matches('(').count() > before.matches(')').count();
        if !is_bracketed && text::word_count(before).min(text::word_count(after)) >= CLAUSE_WORDS {
            clauses.push(clause(before, is_relative));
            (start, is_relative) = (next, joint.get(1).is_some());
        }
        if clauses.len() + 1 == MOST_CLAUSES {
            break;
        }
    }
    if start > 0 {
        clauses.push(clause(&sentence[start..], is_relative));
    }
    clauses
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_long_sentence_is_cut_at_its_joints() {
        let claims = |sentence| super::of(sentence).into_iter().map(|clause| clause.claim).collect::<Vec<_>>();
        assert_eq!(
            claims("The bridge shut in May, which cut the town in two, because its deck had rusted through."),
            ["The bridge shut in May", "It cut the town in two", "its deck had rusted through."]
        );
        assert!(claims("The bridge shut, but it opened again.").is_empty());
        assert!(claims("The old bridge over the river carries cars, trams, buses, and lorries.").is_empty());
    }
}
