//! The first stage and what follows from it, which need no model.

use clap::{Args, Command, FromArgMatches};

use super::{samples::found, *};
use crate::{config::ModelSettings, text::quoting};

const QUESTION: &str = "Who designed the Elm Bridge?";
const ANSWER: &str =
    "# Elm Bridge\n\nThe Elm Bridge was designed by the engineer Ada Finch, who also built its toll house.";
const MENTION: &str =
    "# Walks\n\nThe path passes a bakery and a bridge, and then climbs through the woods to the church.";
const OTHER: &str =
    "# Bread\n\nKnead the dough for ten minutes, and leave it to rise in a warm place until it doubles.";

async fn ranked(question: &str, found: &[Evidence]) -> Ranking {
    let defaults = ModelSettings::augment_args(Command::new("test")).get_matches_from(["test"]);
    let (models, judge) = (Models::new(&ModelSettings::from_arg_matches(&defaults).unwrap()), Judge::default());
    let effort = Effort { embedded: 0, ..judge.efforts().quoting };
    Ranker { models: &models, judge, language: Language::of(QUESTION), effort }.rank(question, found).await
}

#[tokio::test]
async fn the_answer_goes_ahead_of_a_mention_whatever_the_order_of_the_results() {
    let ranking = ranked(QUESTION, &found(&[OTHER, MENTION, ANSWER])).await;
    assert_eq!(ranking.passages[0].evidence, 2);
    assert!(ranking.passages.is_sorted_by(|a, b| a.chance() >= b.chance()));
    assert!(ranking.relevance > Relevance::OffTopic);
}

#[tokio::test]
async fn pages_on_another_subject_are_no_answer_and_the_missing_words_are_named() {
    let ranking = ranked(QUESTION, &found(&[OTHER])).await;
    assert!(ranking.relevance < Relevance::Fair);
    assert!(matches!(ranking.missing, Missing::FromEveryPage(words) if words.iter().any(|word| word.contains("Elm"))));
}

#[tokio::test]
async fn joined_rankings_keep_each_ones_best_among_the_first() {
    let pages = found(&[ANSWER, MENTION, OTHER]);
    let (bridge, bread) = (ranked(QUESTION, &pages).await, ranked("Leave the dough to rise where?", &pages).await);
    let joined = Ranking::joined([(&bridge, 0), (&bread, 0)]).unwrap();
    assert_eq!(joined.passages[..2].iter().map(|scored| scored.evidence).collect::<HashSet<_>>(), [0, 2].into());
}

#[tokio::test]
async fn a_small_budget_holds_the_answer_and_nothing_else() {
    let pages = found(&[MENTION, ANSWER, OTHER]);
    let packed = pack(&ranked(QUESTION, &pages).await, &[], &pages, Judge::default().thresholds(), 45, |_| 5);
    let [source] = &packed[..] else { panic!("{} sources fit", packed.len()) };
    assert!(quoting::text_of(&source.document, source.excerpts[0].units.clone()).contains("Ada Finch"));
}

#[test]
fn copies_of_a_story_are_one_source_unless_they_differ_on_the_question() {
    let story: String = (0..30).map(|n| format!("Pier {n} of the crossing took {} weeks to build. ", n + 40)).collect();
    let added = format!("{story}\n\nThe Elm Bridge was designed by Ada Finch.");
    let changed = added.replace("Ada Finch", "Bo Marsh");
    let merged = copies::merge(QUESTION, found(&[&added, &added, &changed]));
    assert_eq!(merged.iter().map(|source| source.copies.len()).collect::<Vec<_>>(), [1, 0]);
}
