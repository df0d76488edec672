//! Decides where an excerpt stops. Fitted weights judge prose, and the page's structure decides the rest:
//! a lead-in brings what it promises, and a list stays together.

use std::ops::Range;

use super::{Chooser, Line, openings, spans::Spans, steps::Steps};
use crate::{
    domain::{BlockKind, Document},
    fitted::{self, Features, Task},
    rank::{
        Ranking,
        shape::{self, Role},
    },
    text::{self, quoting, sentences, terms},
};

/// Steps and lists may run this far past the length asked for.
const LIST_FACTOR: usize = 2;
const MOST_ROWS: usize = 10;
const MOST_HEADING_WORDS: usize = 24;

impl Chooser<'_> {
    pub(super) fn excerpt(&self, ranking: &Ranking, spans: &Spans, evidence: usize, opening: usize) -> Vec<Line> {
        let (document, most_words) = (&*self.found[evidence].document, self.most_words());
        let start = start(document, opening, ranking.query.kinds.steps > 0.5);
        let (mut lines, mut next) = (Vec::new(), start);
        while next < document.units.len() {
            let words = super::word_count(document, &lines);
            let is_promised = next > start && Role::of(document, next - 1) == Role::LeadIn;
            let is_owed = next <= opening
                || is_promised
                || (Role::of(document, next) == Role::Code
                    && !shape::opens_block(document, next)
                    && words < most_words);
            let is_wanted = || {
                words + shape::word_count(document, next..next + 1) <= most_words
                    && !self.has_said(evidence, next)
                    && !names_another_term(document, next)
                    && self.continues(ranking, spans, evidence, start..next) >= self.continuing_threshold()
            };
            if next > start && (shape::heading_above(document, next).is_some() || !(is_owed || is_wanted())) {
                break;
            }
            let room = (LIST_FACTOR * most_words).saturating_sub(words).max(most_words / 2);
            match together(document, next, next > start, room) {
                Some((group, end)) => (lines, next) = ([lines, group].concat(), end),
                None => (lines, next) = ([lines, vec![Line::Unit(next)]].concat(), next + 1),
            }
        }
        while lines.len() > 1
            && matches!(lines.last(), Some(&Line::Unit(last)) if Role::of(document, last).points_ahead() && !is_item(document, last))
        {
            lines.pop();
        }
        let above = line_above(document, start)
            .filter(|&above| self.is_headed(ranking, evidence, above, start..next) >= self.judge.thresholds().headed);
        let term = shape::term_above(document, start).map(Line::Label);
        term.or(above).into_iter().chain(lines).collect()
    }

    /// Records the judgements that would have given this very excerpt, for the fitting tool.
    pub fn retrace(&self, ranking: &Ranking, spans: &Spans, evidence: usize, units: Range<usize>) {
        let document = &self.found[evidence].document;
        let nexts = (units.start + 1..=units.end)
            .take_while(|&next| next < document.units.len() && shape::heading_above(document, next).is_none());
        for next in nexts.filter(|&next| Role::of(document, next - 1) != Role::LeadIn) {
            self.continues(ranking, spans, evidence, units.start..next);
        }
        if let Some(above) = line_above(document, units.start) {
            self.is_headed(ranking, evidence, above, units);
        }
    }

    /// The chance that the unit after `said` belongs to the answer too.
    fn continues(&self, ranking: &Ranking, spans: &Spans, evidence: usize, said: Range<usize>) -> f32 {
        let (query, document, next) = (&ranking.query, &*self.found[evidence].document, said.end);
        let (so_far, words) = (shape::text(document, said.clone()), quoting::statement_of(document, next));
        let above = query.held_by(openings::context(&self.found[evidence], said.start).unwrap_or_default());
        let (held, gained, own) = (query.held_by(so_far), query.held_by(&words), terms::term_set(&words));
        let (last, count) = (Role::of(document, next - 1), text::word_count(so_far) as f32);
        let has_figure =
            |text: &str| terms::words(text).any(|word| word.contains(char::is_numeric) && query.held_by(word) == 0);
        let block = document.units[next].block;
        let rest = document.units[next..].iter().take(20).take_while(|unit| unit.block == block).count();
        let after = Some(next + 1).filter(|&after| after < document.units.len());
        let mut features = Features::default();
        features.add(query.kinds.named());
        features.add([
            ("words_so_far", count.ln_1p()),
            ("words_so_far_if_fact", count.ln_1p() * query.kinds.fact),
            ("units_so_far", (said.len() as f32).ln()),
            ("share_so_far", query.share(held | above)),
            ("rare_share_so_far", query.rare_share(held | above)),
            ("share", query.share(gained)),
            ("rare_share", query.rare_share(gained)),
            ("gained_share", query.rare_share(gained & !held)),
            ("gained_share_if_comparison", query.rare_share(gained & !held) * query.kinds.comparison),
            ("cohesion", terms::coverage(&own, &terms::term_set(so_far))),
            ("only_echoes_so_far", query.echo(&terms::hashed_terms(so_far))),
            ("rest_of_block", (rest as f32).ln()),
            ("figure_so_far_if_fact", f32::from(has_figure(so_far)) * query.kinds.fact),
            ("first_figure_if_fact", f32::from(has_figure(&words) && !has_figure(so_far)) * query.kinds.fact),
        ]);
        let (span_so_far, best) = (spans.best_in(evidence, said.clone()), spans.best());
        features.add([
            ("span_so_far", span_so_far),
            ("span_so_far_below_best", span_so_far - best),
            ("span_below_best", spans.best_in(evidence, next..next + 1) - best),
            ("span_gained", spans.best_in(evidence, said.start..next + 1) - span_so_far),
            ("span_gained_ahead", spans.best_in(evidence, said.start..next + 2) - span_so_far),
        ]);
        features.flag([
            ("has_spans", spans.are_known()),
            ("opens_block", shape::opens_block(document, next)),
            ("after_item", last == Role::Item),
            ("after_code", last == Role::Code),
            ("after_row", last == Role::Row),
            ("after_pointer", last.points_ahead()),
            ("has_code", said.clone().any(|unit| Role::of(document, unit) == Role::Code)),
            ("leads_to_code", after.is_some_and(|after| Role::of(document, after) == Role::Code)),
            ("leans_back", sentences::leans_back(&words)),
            ("is_foreign", !query.is_english),
        ]);
        shape::describe(document, next..next + 1, &mut features);
        features.cue(shape::cues(&words, query.kinds).into_iter().filter(|cue| cue.starts_with('^')));
        features.cue(terms::words(document.unit_text(next - 1)).map(|word| format!("after {}", terms::folded(word))));
        fitted::chance(self.judge.log_odds(Task::Continues, evidence, said.start..next + 1, &features))
    }

    /// The chance that the excerpt makes no sense without the line above it.
    fn is_headed(&self, ranking: &Ranking, evidence: usize, above: Line, units: Range<usize>) -> f32 {
        let (query, document) = (&ranking.query, &*self.found[evidence].document);
        let (heading, body) = (above.text(document), shape::text(document, units.clone()));
        let (own, said) = (terms::term_set(heading), terms::term_set(body));
        let mut features = Features::default();
        features.add(query.kinds.named());
        features.add([
            ("heading_length", (text::word_count(heading) as f32).ln_1p()),
            ("heading_in_excerpt", terms::coverage(&own, &said)),
            ("heading_in_first_sentence", terms::coverage(&own, &terms::term_set(document.unit_text(units.start)))),
            ("heading_in_question", terms::coverage(&own, &query.wanted)),
            ("heading_adds", query.share(query.held_by(heading) & !query.held_by(body))),
            ("share", query.share(query.held_by(body))),
        ]);
        features.flag([
            ("asks", heading.ends_with('?')),
            ("is_label", matches!(above, Line::Label(_))),
            ("is_title", self.found[evidence].metadata.title.contains(heading)),
            ("has_figure", heading.contains(char::is_numeric)),
            ("leans_back", sentences::leans_back(body)),
        ]);
        shape::describe(document, units.start..units.start + 1, &mut features);
        features.cue(terms::words(body).next().map(|first| format!("^{}", terms::folded(first))));
        fitted::chance(self.judge.log_odds(Task::Headed, evidence, units, &features))
    }
}

fn names_another_term(document: &Document, unit: usize) -> bool {
    unit + 1 < document.units.len() && shape::term_above(document, unit + 1) == Some(unit)
}

fn is_item(document: &Document, unit: usize) -> bool {
    matches!(document.unit_kind(unit), BlockKind::Item { .. })
}

/// The heading, label or question directly above the unit.
fn line_above(document: &Document, unit: usize) -> Option<Line> {
    let is_label = |&before: &usize| matches!(Role::of(document, before), Role::Label | Role::Question);
    let above = shape::heading_above(document, unit)
        .map(Line::Heading)
        .or_else(|| unit.checked_sub(1).filter(is_label).map(Line::Label));
    above.filter(|above| text::word_count(above.text(document)) <= MOST_HEADING_WORDS)
}

/// A command is no use, or worse, without what it is for; nor is a step without those before it.
fn start(document: &Document, opening: usize, wants_steps: bool) -> usize {
    let is_step = |unit: usize| matches!(document.unit_kind(unit), BlockKind::Item { number: Some(_), .. });
    let mut start = opening;
    if wants_steps && is_step(opening) {
        let steps = Steps::holding(document, document.units[opening].block);
        start = steps.map_or(opening, |steps| steps.units(document).start.min(opening));
    }
    let is_introduced =
        start > 0 && shape::heading_above(document, start).is_none() && Role::of(document, start - 1) == Role::LeadIn;
    start
        - usize::from(
            is_introduced
                && (Role::of(document, start) == Role::Code
                    || (is_item(document, start) && !is_item(document, start - 1))),
        )
}

/// The steps, list or table that begins at the unit, within so many words, and the unit after it.
/// A table or a plain list that was not led into may answer by one of its lines.
fn together(document: &Document, first: usize, is_led_into: bool, room: usize) -> Option<(Vec<Line>, usize)> {
    let (kind, block) = (document.unit_kind(first), document.units[first].block);
    let follows_its_kind =
        first > 0 && std::mem::discriminant(&document.unit_kind(first - 1)) == std::mem::discriminant(&kind);
    let run = |holds: &dyn Fn(usize) -> bool| {
        first
            ..(first..document.units.len())
                .find(|&unit| !holds(unit) || (unit > first && shape::heading_above(document, unit).is_some()))
                .unwrap_or(document.units.len())
    };
    match kind {
        BlockKind::Item { number: Some(1), .. } if shape::opens_block(document, first) => {
            let steps = Steps::holding(document, block)?;
            Some((steps.lines(document, room), steps.units(document).end))
        }
        BlockKind::Item { .. }
            if is_led_into
                && (!follows_its_kind || Role::of(document, first - 1) == Role::LeadIn)
                && shape::opens_block(document, first) =>
        {
            let items = run(
                &|unit| matches!((document.unit_kind(unit), kind), (BlockKind::Item { depth, .. }, BlockKind::Item { depth: own, .. }) if depth >= own),
            );
            let whole: Vec<Line> = items.clone().map(Line::Unit).collect();
            let firsts =
                items.clone().filter(|&unit| shape::opens_block(document, unit) && document.unit_kind(unit) == kind);
            Some((super::fullest_within(document, [whole, firsts.map(Line::Unit).collect()], room), items.end))
        }
        BlockKind::Row if is_led_into && !follows_its_kind => {
            let rows = run(&|unit| document.unit_kind(unit) == BlockKind::Row);
            let lines =
                rows.clone().take(MOST_ROWS).map(Line::Unit).chain((rows.len() > MOST_ROWS).then_some(Line::More));
            Some((super::fullest_within(document, [lines.collect()], room), rows.end))
        }
        _ => None,
    }
}
