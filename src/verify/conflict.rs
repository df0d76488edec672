//! Whether another source gives the same fact about the same thing, and gives it otherwise.

use std::sync::LazyLock;

use regex::Regex;

use super::{figures, mismatch, premise::Shortlist, source::Source};
use crate::{
    domain::BlockKind,
    models::{ModelError, Models},
    text::terms,
};

/// Of the claim's words in the other statement, and of that one's in the claim.
pub const SAME_FACT: f32 = 0.65;
const SAME_SUBJECT: f32 = 0.5;
const SURE: f32 = 0.95;

/// Two texts that send their readers to different chapters do not disagree.
static CROSS_REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\b(chapter|section|listing|figure|table|page|appendix) \d[\d.-]*").expect("a valid pattern")
});

/// The unit of `other` that disagrees with a claim, which `own` supports at `own_unit`.
pub async fn find(
    models: &Models,
    claim: &str,
    (own, own_unit): (&Source<'_>, usize),
    other: &Source<'_>,
) -> Result<Option<usize>, ModelError> {
    let Some(list) = Shortlist::of(claim, vec![other]) else { return Ok(None) };
    let (statement, claimed) = (&list.statements[0], terms::term_set(claim));
    let sides = [(own, own_unit), (other, statement.place.1)];
    // "The Sun also causes tides" adds to a claim about the Moon.
    let adds = terms::words(&statement.text).any(|word| ["also", "too", "another"].contains(&&*word.to_lowercase()));
    let may_conflict = terms::coverage(&claimed, &statement.terms) >= SAME_FACT
        && terms::coverage(&statement.terms, &claimed) >= SAME_SUBJECT
        && !adds
        && !sides.iter().any(|&(source, unit)| is_code(source, unit))
        && differs_in_one_place(claim, &statement.text, &sides.map(|(source, unit)| subject(source, unit)).join(" "));
    let is_sure = may_conflict && models.entail(&statement.text, claim).await?.contradiction >= SURE;
    Ok(is_sure.then_some(statement.place.1))
}

fn is_code(source: &Source, unit: usize) -> bool {
    let words = source.document.unit_text(unit);
    source.document.unit_kind(unit) == BlockKind::Code || ["`", " --", "()"].iter().any(|mark| words.contains(mark))
}

fn subject(source: &Source, unit: usize) -> String {
    let heading = source.document.passages[source.document.passage_of(unit)].heading;
    format!("{} {}", source.title, heading.map_or("", |block| source.document.block_text(block)))
}

/// With two differences, or with one that stands in a title, the statements are about two things.
fn differs_in_one_place(claim: &str, other: &str, subjects: &str) -> bool {
    let [ours, theirs] = [claim, other].map(|text| CROSS_REFERENCE.replace_all(text, ""));
    let [our_figures, their_figures] =
        [(&ours, &theirs), (&theirs, &ours)].map(|(one, other)| mismatch::missing_figures(one, &figures::all(other)));
    let names = mismatch::missing_names(claim, other);
    let swapped = mismatch::swapped_name(claim, &names, other, other);
    let in_subjects = figures::all(subjects);
    match (&our_figures[..], &their_figures[..], swapped) {
        ([ours], [theirs], None) => {
            let has_one_subject = super::names::opening_word(claim).is_none_or(|word| other.contains(word));
            names.is_empty()
                && has_one_subject
                && ours.is_like(theirs)
                && !ours.is_among(&in_subjects)
                && !theirs.is_among(&in_subjects)
        }
        // A sentence opens with what it is about.
        ([], [], Some(name)) => {
            let names = [names, mismatch::missing_names(other, claim)].concat();
            let is_subject =
                |name: &String| subjects.contains(name) || terms::words(claim).take(2).any(|it| it == name);
            !is_subject(&name) && !names.iter().any(is_subject)
        }
        ([], [], None) => names.is_empty() && mismatch::flips_negation(claim, other),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::differs_in_one_place as differs;

    #[test]
    fn one_difference_is_a_dispute_and_two_are_two_facts() {
        assert!(differs("The bridge opened in 1932.", "The bridge opened in 1935.", "Elm Bridge"));
        assert!(differs("The bridge was designed by Ada Marsh.", "The bridge was designed by Tom Reed.", "Elm Bridge"));
        assert!(!differs("The 2022 cup had 32 teams.", "The 1930 cup had 13 teams.", ""));
        assert!(!differs("Norland won the cup in 2022.", "Ostria won the cup in 1930.", ""));
        assert!(!differs("The final was played in 2022.", "The final was played in 1930.", "The 1930 cup"));
        assert!(!differs("The Elm Bridge is made of steel.", "The Oak Bridge is made of steel.", ""));
    }
}
