//! Shares a model's window among texts that are to be read whole.

use std::ops::Range;

use super::prompt;
use crate::{
    domain::{Evidence, Excerpt},
    text::{self, quoting, tokens},
};

/// Each is a call to the model.
const MOST_PARTS: usize = 32;
/// Less says nothing of a part.
const LEAST_NOTE_TOKENS: usize = 60;

/// How one text reaches the model. Ranges are of its passages.
#[derive(Debug, PartialEq)]
pub enum Portion {
    Verbatim(Range<usize>),
    /// Notes are taken on each part, of at most so many tokens.
    Noted(Vec<Range<usize>>, usize),
}

impl Portion {
    /// The first passage that is left out.
    pub fn end(&self) -> usize {
        match self {
            Self::Verbatim(passages) => passages.end,
            Self::Noted(parts, _) => parts.last().map_or(0, |last| last.end),
        }
    }
}

/// `room` is the tokens that source text may take of one prompt.
pub fn of(texts: &[Evidence], room: usize) -> Vec<Portion> {
    let costs: Vec<Vec<usize>> = texts.iter().map(costs).collect();
    let labels: usize = texts.iter().map(prompt::label_tokens).sum();
    let sizes: Vec<usize> = costs.iter().map(|costs| costs.iter().sum()).collect();
    let shares = fair_shares(&sizes, room.saturating_sub(labels));
    let mut parts: Vec<Vec<Range<usize>>> = costs.iter().map(|costs| runs(costs, room)).collect();
    let wanted =
        |at: usize| if shares[at] == sizes[at] { 0 } else { parts[at].len().min(shares[at] / LEAST_NOTE_TOKENS) };
    let counts = fair_shares(&(0..texts.len()).map(wanted).collect::<Vec<_>>(), MOST_PARTS);
    let portion = |at: usize| match counts[at] {
        0 => Portion::Verbatim(
            runs(&costs[at], shares[at])
                .into_iter()
                .find(|run| costs[at][run.start] <= shares[at] && run.start == 0)
                .unwrap_or_default(),
        ),
        count => Portion::Noted(parts[at].drain(..count).collect(), shares[at] / count),
    };
    (0..texts.len()).map(portion).collect()
}

fn costs(text: &Evidence) -> Vec<usize> {
    let (document, mut heading) = (&text.document, None);
    let cost = |passage: &crate::domain::Passage| {
        let is_new_section = std::mem::replace(&mut heading, passage.heading) != passage.heading;
        let heading = text.heading_text(heading).filter(|_| is_new_section).map_or(0, |it| 2 + tokens::estimate(it));
        1 + heading + tokens::estimate(&quoting::markdown_of(document, passage.units.clone()))
    };
    document.passages.iter().map(cost).collect()
}

/// Equal shares, but what one does not want goes to the others.
fn fair_shares(wants: &[usize], mut total: usize) -> Vec<usize> {
    let (mut order, mut shares) = (Vec::from_iter(0..wants.len()), vec![0; wants.len()]);
    order.sort_by_key(|&at| wants[at]);
    for (served, &at) in order.iter().enumerate() {
        shares[at] = wants[at].min(total / (wants.len() - served));
        total -= shares[at];
    }
    shares
}

/// Runs of passages that cost at most `room` each, unless one passage does.
fn runs(costs: &[usize], room: usize) -> Vec<Range<usize>> {
    let (mut runs, mut spent): (Vec<Range<usize>>, _) = (Vec::new(), 0);
    for (at, cost) in costs.iter().enumerate() {
        spent += cost;
        match runs.last_mut().filter(|_| spent <= room) {
            Some(open) => open.end = at + 1,
            None => {
                runs.push(at..at + 1);
                spent = *cost;
            }
        }
    }
    runs
}

/// The text, with those passages as its excerpts.
pub fn excerpted(text: &Evidence, passages: Range<usize>) -> Evidence {
    let excerpts = text.document.passages[passages].iter();
    let excerpts =
        excerpts.map(|passage| Excerpt { units: passage.units.clone(), heading: passage.heading, score: 1.0 });
    Evidence { excerpts: excerpts.collect(), ..text.clone() }
}

pub fn name(text: &Evidence) -> String {
    format!("“{}”", text::shortened(&text.metadata.title, 80))
}

/// Names the text from this passage on, as a reader would find it.
pub fn named_rest(text: &Evidence, from: usize) -> Option<String> {
    let (document, name) = (&text.document, name(text));
    let passage = document.passages.get(from)?;
    let unit = &document.units[passage.units.start];
    let share = 100 - 100 * unit.span.start / document.page.text.len();
    Some(match (document.page.blocks[unit.block].pdf_page, text.heading_text(passage.heading)) {
        _ if from == 0 => format!("all of {name}"),
        (Some(page), _) => format!("{name} from page {page} on ({share}% of it)"),
        (None, Some(heading)) => format!("{name} from within “{heading}” on ({share}% of it)"),
        (None, None) => format!("the last {share}% of {name}"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rank::samples::found;

    fn text(paragraphs: usize) -> String {
        (0..paragraphs).map(|n| format!("The ledger of week {n} lists rope, tar and sailcloth.\n\n")).collect()
    }

    #[test]
    fn a_short_text_stays_whole_beside_long_ones_that_share_the_rest() {
        let texts = found(&[&text(900), &text(5), &text(400)]);
        let portions = of(&texts, 2000);
        let tokens = |portion: &Portion| if let Portion::Noted(parts, each) = portion { parts.len() * each } else { 0 };
        assert!(
            matches!(portions[1], Portion::Verbatim(_)) && tokens(&portions[0]).abs_diff(tokens(&portions[2])) < 20
        );
        assert!(portions.iter().zip(&texts).all(|(portion, text)| named_rest(text, portion.end()).is_none()));
    }

    #[test]
    fn every_plan_fits_and_reads_each_text_from_its_start_without_a_gap() {
        let (mut random, texts) = (fastrand::Rng::with_seed(7), found(&[&text(3), &text(60), &text(700), &text(200)]));
        for _ in 0..40 {
            let (room, texts) = (random.usize(100..4000), &texts[random.usize(..4)..]);
            let (mut spent, mut calls) = (0, 0);
            for (portion, text) in of(texts, room).into_iter().zip(texts) {
                match portion {
                    Portion::Verbatim(run) => spent += tokens::estimate(&prompt::body(&excerpted(text, run))),
                    Portion::Noted(parts, each) => {
                        assert!(parts[0].start == 0 && parts.windows(2).all(|pair| pair[0].end == pair[1].start));
                        (spent, calls) = (spent + parts.len() * each, calls + parts.len());
                    }
                }
            }
            assert!(spent <= room && calls <= MOST_PARTS, "{room}");
        }
    }
}
