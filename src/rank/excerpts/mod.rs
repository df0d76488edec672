//! Chooses the one to three excerpts that answer a question without a chat model.

mod extent;
mod openings;
mod spans;
mod steps;

use std::ops::Range;

use self::{openings::Opening, spans::Spans};
use super::{
    RankedPart, Ranking, Relevance,
    query::Held,
    reading::highest,
    relevance,
    shape::{self, Role},
};
use crate::{
    domain::{Document, Evidence, Length, Line, Quotation},
    fitted::{Effort, Judge, Task},
    models::Models,
    text::{self, quoting, terms},
};

const MOST_EXCERPTS: usize = 3;
/// An excerpt with less than this share of new terms repeats the answer.
const LEAST_NEWS: f32 = 0.4;
/// A part is better answered from the page that answers the others.
const SAME_PAGE: f32 = 2.0;
/// Of the best excerpt's chance. A part's excerpt below this would be a stray one.
const LEAST_FOR_A_PART: f32 = 0.1;
/// A page's excerpts stand in its order, so a further one from higher up would keep the reader from a likelier one.
const AHEAD_OF_THE_BEST: f32 = 0.4;
const OVERVIEW_WORDS: usize = 6;

pub struct Choice {
    /// In the order in which they are to be read.
    pub quotations: Vec<Quotation>,
    /// That they should be given as an answer.
    pub chance: f32,
}

pub struct Chooser<'a> {
    pub models: &'a Models,
    pub judge: Judge<'a>,
    pub effort: Effort,
    pub found: &'a [Evidence],
    pub length: Length,
    /// Words that need not be quoted again.
    pub said: &'a str,
}

impl Chooser<'_> {
    pub async fn choose(&self, ranking: &Ranking, parts: &[RankedPart]) -> Choice {
        if ranking.query.text.is_empty() {
            return Choice { quotations: self.overview(ranking), chance: 1.0 };
        }
        let spans = self.spans(ranking, self.effort.read).await;
        let openings = self.openings(ranking, &spans, self.effort).await;
        let mut candidates =
            [self.steps(ranking, &openings).await, self.quotations(ranking, &spans, &openings)].concat();
        candidates.sort_by(|a, b| b.chance.total_cmp(&a.chance));
        let Some(best) = candidates.first().cloned() else { return Choice { quotations: Vec::new(), chance: 0.0 } };
        let mut chosen = self.for_each_part(ranking, parts, &candidates).await;
        if chosen.is_empty() {
            chosen.push(best);
        }
        self.add_further(&mut chosen, &candidates);
        let (mut chance, thresholds) =
            (self.quotable(ranking, parts, &spans, &openings, &chosen), self.judge.thresholds());
        if relevance::matches_plainly(&ranking.signs, thresholds) {
            chance = chance.max(thresholds.answer);
        }
        Choice { quotations: in_reading_order(self.found, chosen), chance }
    }

    fn most_words(&self) -> usize {
        match self.length {
            Length::Short => 45,
            Length::Normal => 90,
            Length::Detailed => 160,
        }
    }

    /// A longer answer takes what is less sure to be needed.
    fn eagerness(&self) -> f32 {
        match self.length {
            Length::Short => 0.6,
            Length::Normal => 1.0,
            Length::Detailed => 4.0,
        }
    }

    fn continuing_threshold(&self) -> f32 {
        self.judge.thresholds().continues / self.eagerness()
    }

    fn has_said(&self, evidence: usize, unit: usize) -> bool {
        !self.said.is_empty() && self.said.contains(&quoting::statement_of(&self.found[evidence].document, unit))
    }

    fn quotations(&self, ranking: &Ranking, spans: &Spans, openings: &[Opening]) -> Vec<Quotation> {
        let quotation = |opening: &Opening| Quotation {
            evidence: opening.evidence,
            lines: self.excerpt(ranking, spans, opening.evidence, opening.unit),
            chance: opening.chance(),
        };
        openings.iter().map(quotation).collect()
    }

    fn text(&self, quotation: &Quotation) -> String {
        quoting::plain_text(&self.found[quotation.evidence].document, &quotation.lines)
    }

    fn units(&self, quotation: &Quotation) -> Range<usize> {
        quotation.units(&self.found[quotation.evidence].document)
    }

    fn overlaps(&self, a: &Quotation, b: &Quotation) -> bool {
        a.evidence == b.evidence && self.units(a).start < self.units(b).end && self.units(b).start < self.units(a).end
    }

    /// A comparison starts from the best excerpt for the whole, and adds the sides that it leaves out.
    async fn for_each_part(&self, whole: &Ranking, parts: &[RankedPart], candidates: &[Quotation]) -> Vec<Quotation> {
        let sides: Vec<&str> = parts.iter().filter_map(|part| part.side.as_deref()).collect();
        let key = |side: &str| {
            whole.query.key(side, &sides.iter().copied().filter(|other| *other != side).collect::<Vec<_>>().join(" "))
        };
        let names = |quotation: &Quotation, key: Held| whole.query.held_by(&self.text(quotation)) & key == key;
        let mut chosen: Vec<Quotation> = candidates.iter().take(usize::from(!sides.is_empty())).cloned().collect();
        chosen.retain(|best| sides.iter().any(|side| names(best, key(side))));
        for part in parts.iter().filter(|part| part.ranking.relevance > Relevance::OffTopic) {
            let key = part.side.as_deref().map(key);
            if chosen.len() == MOST_EXCERPTS
                || key.is_some_and(|key| chosen.iter().any(|quotation| names(quotation, key)))
            {
                continue;
            }
            let effort = self.judge.efforts().part;
            let spans = self.spans(&part.ranking, effort.read.min(self.effort.read)).await;
            let openings = self.openings(&part.ranking, &spans, effort).await;
            let mut own = self.quotations(&part.ranking, &spans, &openings);
            own.extend(candidates.iter().filter(|_| key.is_some()).cloned());
            if let Some(key) = key {
                // A section may name its side only in its heading.
                own.iter_mut()
                    .filter(|quotation| !names(quotation, key))
                    .for_each(|quotation| self.add_heading(quotation));
                own.retain(|quotation| {
                    names(quotation, key) && chosen.iter().all(|other| !self.overlaps(other, quotation))
                });
            }
            let worth = |quotation: &Quotation| {
                quotation.chance
                    * if chosen.iter().any(|other| other.evidence == quotation.evidence) { SAME_PAGE } else { 1.0 }
            };
            let best = own.into_iter().max_by(|a, b| worth(a).total_cmp(&worth(b)));
            let best = best.filter(|best| worth(best) >= LEAST_FOR_A_PART * candidates[0].chance);
            match best.map(|best| (chosen.iter().position(|other| self.overlaps(other, &best)), best)) {
                Some((Some(other), best)) => chosen[other].join(&best, &self.found[best.evidence].document),
                Some((None, best)) => chosen.push(best),
                None => {}
            }
        }
        chosen
    }

    fn add_heading(&self, quotation: &mut Quotation) {
        let document = &self.found[quotation.evidence].document;
        if let Some(&Line::Unit(first)) = quotation.lines.first() {
            let heading = document.passages[document.passage_of(first)].heading.map(Line::Heading);
            quotation.lines.splice(..0, shape::label_above(document, first).map(Line::Label).or(heading));
        }
    }

    /// Another excerpt may give the answer that those before it miss, or add to it. It may also spoil a good one.
    fn add_further(&self, chosen: &mut Vec<Quotation>, candidates: &[Quotation]) {
        let thresholds = self.judge.thresholds();
        for candidate in candidates {
            let unanswered: f32 = chosen.iter().map(|quotation| 1.0 - quotation.chance).product();
            let unspoilt: f32 = chosen.iter().map(|quotation| quotation.chance).product();
            let comes_first = chosen.iter().any(|other| {
                other.evidence == candidate.evidence && self.units(candidate).start < self.units(other).start
            });
            let gain = candidate.chance
                * (unanswered + thresholds.complement)
                * self.eagerness()
                * if comes_first { AHEAD_OF_THE_BEST } else { 1.0 };
            let is_worth_it = gain >= thresholds.further * (1.0 - candidate.chance) * (unspoilt + thresholds.clutter);
            let given = chosen.iter().map(|quotation| self.text(quotation)).collect::<Vec<_>>().join(" ");
            let own = self.text(candidate);
            if chosen.len() < MOST_EXCERPTS
                && is_worth_it
                && text::word_count(&given) + text::word_count(&own) <= 3 * self.most_words() / 2
                && chosen.iter().all(|other| !self.overlaps(other, candidate))
                && 1.0 - terms::coverage(&terms::term_set(&own), &terms::term_set(&given)) >= LEAST_NEWS
            {
                chosen.push(candidate.clone());
            }
        }
    }

    fn quotable(
        &self,
        ranking: &Ranking,
        parts: &[RankedPart],
        spans: &Spans,
        openings: &[Opening],
        chosen: &[Quotation],
    ) -> f32 {
        let (query, mut features) = (&ranking.query, ranking.signs.clone());
        let held_by = |quotation: &Quotation| {
            let evidence = &self.found[quotation.evidence];
            let context = openings::context(evidence, self.units(quotation).start).unwrap_or_default();
            query.held_by(&format!("{} {context} {}", evidence.name(), self.text(quotation)))
        };
        let held = chosen.iter().fold(0, |all, quotation| all | held_by(quotation));
        let (comparable, most) = (1.0 - features.get("crosses_languages"), |name: &str| {
            highest(openings.iter().take(3).map(|opening| opening.features.get(name)))
        });
        features.add([
            ("best_excerpt", highest(chosen.iter().map(|quotation| quotation.chance)).max(1e-4).ln()),
            ("openings", openings.iter().map(Opening::chance).sum::<f32>().max(1e-4).ln()),
            ("most_sentence_score", most("sentence_score")),
            ("most_sentence_share", most("rare_share_with_next")),
            ("most_new_figure", most("new_figure_if_fact")),
            ("excerpts_lack", comparable * (1.0 - query.share(held))),
            ("excerpts_lack_rare", comparable * (1.0 - query.rare_share(held))),
            ("excerpts_lack_exact", comparable * (1.0 - query.exact_share(held))),
            (
                "parts_found",
                parts.iter().filter(|part| part.ranking.relevance >= Relevance::Fair).count() as f32
                    / parts.len().max(1) as f32,
            ),
        ]);
        let quoted = highest(chosen.iter().map(|quotation| spans.best_in(quotation.evidence, self.units(quotation))));
        let if_read = |value: f32| value * f32::from(spans.are_known());
        features.add([
            ("has_spans", if_read(1.0)),
            ("best_span", if_read(spans.best())),
            ("quoted_span", if_read(quoted)),
            ("quoted_span_if_fact", if_read(quoted) * query.kinds.fact),
            ("most_span_support", most("span_support")),
        ]);
        self.judge.chance(Task::Quotable, &features)
    }

    /// With no question to answer, a text's first paragraphs say the most about it.
    fn overview(&self, ranking: &Ranking) -> Vec<Quotation> {
        let (mut chosen, mut words): (Vec<Quotation>, _) = (Vec::new(), 0);
        for is_choosy in [true, false] {
            for scored in &ranking.passages {
                let document = &*self.found[scored.evidence].document;
                let is_prose = |unit: usize| {
                    Role::of(document, unit) == Role::Statement
                        && shape::word_count(document, unit..unit + 1) >= OVERVIEW_WORDS
                };
                let mut firsts =
                    scored.units(&self.found[scored.evidence]).filter(|&unit| shape::opens_block(document, unit));
                let Some(first) =
                    firsts.find(|&unit| !is_choosy || (is_prose(unit) && !self.has_said(scored.evidence, unit)))
                else {
                    continue;
                };
                let paragraph = (first..document.units.len()).take_while(|&unit| {
                    unit == first
                        || (!shape::opens_block(document, unit)
                            && shape::word_count(document, first..unit + 1) <= self.most_words() / 2)
                });
                let lines: Vec<Line> = paragraph.map(Line::Unit).collect();
                words += word_count(document, &lines);
                chosen.push(Quotation { evidence: scored.evidence, lines, chance: 1.0 });
                if chosen.len() == MOST_EXCERPTS || words >= self.most_words() {
                    break;
                }
            }
            if !chosen.is_empty() {
                break;
            }
        }
        in_reading_order(self.found, chosen)
    }
}

/// Pages stand in the order of their first excerpts, and each page's excerpts in its own order.
fn in_reading_order(found: &[Evidence], mut chosen: Vec<Quotation>) -> Vec<Quotation> {
    let pages: Vec<usize> = chosen.iter().map(|quotation| quotation.evidence).collect();
    chosen.sort_by_key(|quotation| {
        (
            pages.iter().position(|&page| page == quotation.evidence),
            quotation.units(&found[quotation.evidence].document).start,
        )
    });
    chosen
}

fn word_count(document: &Document, lines: &[Line]) -> usize {
    lines.iter().map(|line| text::word_count(line.text(document))).sum()
}

/// The first version that has at most so many words, or else as much of the last as does.
fn fullest_within(document: &Document, versions: impl IntoIterator<Item = Vec<Line>>, room: usize) -> Vec<Line> {
    let mut last = Vec::new();
    for version in versions {
        if word_count(document, &version) <= room {
            return version;
        }
        last = version;
    }
    let (mut kept, mut words) = (Vec::new(), 0);
    for line in last {
        words += text::word_count(line.text(document));
        if words > room && !kept.is_empty() {
            kept.push(Line::More);
            break;
        }
        kept.push(line);
    }
    kept
}
