//! Finds a page's numbered steps, whether they are a list, headings or paragraphs, and quotes them together.

use std::{collections::HashMap, ops::Range, sync::LazyLock};

use regex::Regex;

use super::{Chooser, Line, Quotation, openings::Opening};
use crate::{
    domain::{BlockKind, Document},
    fitted::{self, Features, Task},
    models::EmbedderKind,
    rank::{
        Ranking, Scored, Stage,
        reading::highest,
        shape::{self, Role},
    },
    text,
};

const PAGES: usize = 3;
const MOST_READ: usize = 3;
const READ_CHARS: usize = 320;
/// Below this chance that steps or advice are wanted, none are read.
const WANTED: f32 = 0.15;
/// How far below their introduction steps may begin, in units.
const INTRODUCTION: usize = 6;

/// As in "2. Rinse", "Step 2: Rinse" and "#2 Rinse", but not "2.1 Rinsing".
static ORDINAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:\p{L}+ #?(\d{1,2})\s*[.:)–—-]\s|#?(\d{1,2})\s*[.:)–—-]\s|#(\d{1,2})\s)").expect("a valid pattern")
});

pub struct Steps {
    /// The blocks that bear the numbers from 1 on.
    markers: Vec<usize>,
}

fn ordinal(document: &Document, block: usize) -> Option<(usize, (bool, u8))> {
    let written =
        || ORDINAL.captures(document.block_text(block))?.iter().skip(1).flatten().next()?.as_str().parse().ok();
    match document.page.blocks[block].kind {
        BlockKind::Item { depth, number } => Some((number? as usize, (true, depth))),
        BlockKind::Heading(level) => Some((written()?, (false, level))),
        BlockKind::Paragraph => Some((written()?, (false, 0))),
        _ => None,
    }
}

impl Steps {
    fn all_of(document: &Document) -> Vec<Self> {
        let (mut all, mut open): (Vec<Self>, HashMap<_, usize>) = Default::default();
        for (block, (number, style)) in
            (0..document.page.blocks.len()).filter_map(|block| Some((block, ordinal(document, block)?)))
        {
            match open.get(&style) {
                Some(&run) if all[run].markers.len() + 1 == number => all[run].markers.push(block),
                _ if number == 1 => {
                    open.insert(style, all.len());
                    all.push(Self { markers: vec![block] });
                }
                _ => drop(open.remove(&style)),
            }
        }
        all.retain(|steps| steps.markers.len() > 1 && !steps.units(document).is_empty());
        all
    }

    pub fn holding(document: &Document, block: usize) -> Option<Self> {
        Self::all_of(document).into_iter().find(|steps| steps.markers.contains(&block))
    }

    pub fn units(&self, document: &Document) -> Range<usize> {
        let first_from = |block: usize| document.first_unit_from(block);
        let last = self.markers[self.markers.len() - 1];
        let (blocks, kind) = (&document.page.blocks, document.page.blocks[last].kind);
        let belongs = |&block: &usize| match (kind, blocks[block].kind) {
            (BlockKind::Heading(level), BlockKind::Heading(other)) => other > level,
            (BlockKind::Heading(_), _) => true,
            (_, BlockKind::Heading(_)) => false,
            (BlockKind::Item { depth, .. }, BlockKind::Item { depth: other, .. }) => other > depth,
            (BlockKind::Paragraph, _) if block == last + 1 => Role::of(document, first_from(block) - 1).points_ahead(),
            (_, other) => other == BlockKind::Code,
        };
        first_from(self.markers[0])
            ..first_from((last + 1..blocks.len()).find(|block| !belongs(block)).unwrap_or(blocks.len()))
    }

    /// Whole if they fit, else each with its first sentence and its command, else each by its name alone.
    pub fn lines(&self, document: &Document, room: usize) -> Vec<Line> {
        let (all, mut versions) = (self.units(document), [Vec::new(), Vec::new(), Vec::new()]);
        let first_from = |block: usize| document.first_unit_from(block);
        for (index, &marker) in self.markers.iter().enumerate() {
            let mut units = first_from(marker)..self.markers.get(index + 1).map_or(all.end, |&next| first_from(next));
            let is_heading = matches!(document.page.blocks[marker].kind, BlockKind::Heading(_));
            let is_own_unit = document.units.get(units.start).is_some_and(|unit| unit.block == marker);
            let name = match is_own_unit.then(|| units.next()).flatten() {
                Some(unit) if is_heading || Role::of(document, unit) == Role::Label => Line::Label(unit),
                Some(unit) => Line::Unit(unit),
                None => Line::Heading(marker),
            };
            let is_bare = !matches!(name, Line::Unit(unit) if shape::word_count(document, unit..unit + 1) > 6);
            let sentence =
                units.clone().find(|&unit| is_bare && matches!(Role::of(document, unit), Role::Statement | Role::Item));
            let command = units.clone().find(|&unit| Role::of(document, unit) == Role::Code);
            let mut brief: Vec<usize> = sentence.into_iter().chain(command).collect();
            brief.sort_unstable();
            versions.iter_mut().for_each(|version| version.push(name));
            versions[0].extend(units.map(Line::Unit));
            versions[1].extend(brief.into_iter().map(Line::Unit));
        }
        super::fullest_within(document, versions, room)
    }

    /// What stands over them: their lead-in, or else the nearest heading of another kind.
    fn caption(&self, document: &Document) -> Option<Line> {
        let (first, start) = (self.markers[0], self.units(document).start);
        let lead_in = start
            .checked_sub(1)
            .filter(|&before| document.units[before].block + 1 == first && Role::of(document, before) == Role::LeadIn);
        let heading = || match document.page.blocks[first].kind {
            BlockKind::Heading(_) => shape::outer_heading(document, first),
            _ => document.passages[document.passage_of(start)].heading,
        };
        lead_in.map(Line::Unit).or_else(|| heading().map(Line::Heading))
    }
}

impl Chooser<'_> {
    /// The steps on the best pages, each set with the chance that it is the answer.
    pub(super) async fn steps(&self, ranking: &Ranking, openings: &[Opening]) -> Vec<Quotation> {
        let query = &ranking.query;
        if ranking.stage() < Stage::Reranked || query.kinds.steps + query.kinds.advice < WANTED {
            return Vec::new();
        }
        let mut pages: Vec<usize> = Vec::new();
        for scored in &ranking.passages {
            if pages.len() < PAGES && !pages.contains(&scored.evidence) {
                pages.push(scored.evidence);
            }
        }
        let best = ranking.passages.first().map_or(0.0, |best| best.log_odds);
        let mut candidates = Vec::new();
        for (page, steps) in pages
            .iter()
            .flat_map(|&page| Steps::all_of(&self.found[page].document).into_iter().map(move |steps| (page, steps)))
        {
            let (evidence, units) = (&self.found[page], steps.units(&self.found[page].document));
            let near = units.start.saturating_sub(INTRODUCTION)..units.end;
            let mut on_page = ranking.passages.iter().filter(|scored| scored.evidence == page);
            let nearest = on_page
                .clone()
                .find(|scored| scored.units(evidence).end > near.start && scored.units(evidence).start < near.end);
            if let (Some(nearest), Some(top)) = (nearest, on_page.next())
                && !self.has_said(page, units.start)
            {
                candidates.push((steps, units, nearest, top));
            }
        }
        candidates.sort_by(|a, b| b.2.log_odds.total_cmp(&a.2.log_odds));
        candidates.truncate(MOST_READ);
        let caption = |steps: &Steps, page: usize| {
            let evidence = &self.found[page];
            steps.caption(&evidence.document).map_or(&*evidence.metadata.title, |line| line.text(&evidence.document))
        };
        let outline = |(steps, _, nearest, _): &(Steps, _, &Scored, _)| {
            let names = steps
                .markers
                .iter()
                .take(20)
                .map(|&marker| text::first_chars(self.found[nearest.evidence].document.block_text(marker), 80));
            text::first_chars(
                &format!("{} {}", caption(steps, nearest.evidence), names.collect::<Vec<_>>().join(" ")),
                READ_CHARS,
            )
            .to_owned()
        };
        let captions = candidates
            .iter()
            .map(|(steps, _, nearest, _)| text::first_chars(caption(steps, nearest.evidence), READ_CHARS).to_owned());
        let (Ok(scores), Ok(captions)) = tokio::join!(
            self.models.rerank(&query.text, candidates.iter().map(outline).collect()),
            self.models.closeness(EmbedderKind::English, &query.text, captions.collect())
        ) else {
            return Vec::new();
        };
        let mut quotations = Vec::new();
        for (((steps, units, nearest, top), score), closeness) in candidates.into_iter().zip(scores).zip(captions) {
            let (page, document) = (nearest.evidence, &*self.found[nearest.evidence].document);
            let one_step = highest(
                steps.markers.iter().map(|&marker| query.rare_share(query.held_by(document.block_text(marker)))),
            );
            let mut features = Features::default();
            features.add([
                ("wants_steps", query.kinds.steps),
                ("wants_advice", query.kinds.advice),
                ("outline_score", score),
                ("outline_below_passages", score - ranking.signs.get("most_rerank")),
                ("caption_closeness", closeness),
                ("caption_above_title", closeness - top.features.get("title_closeness")),
                ("caption_share", query.share(query.held_by(caption(&steps, page)))),
                ("one_step_share", one_step),
                ("nearest_below_best", nearest.log_odds - best),
                ("page_below_best", top.log_odds - best),
                ("best_opening", openings.first().map_or(0.0, Opening::chance)),
                ("count", (steps.markers.len() as f32).ln()),
            ]);
            let chance = fitted::chance(self.judge.log_odds(Task::Steps, page, units, &features));
            let lines =
                steps.caption(document).into_iter().chain(steps.lines(document, 3 * self.most_words() / 2)).collect();
            quotations.push(Quotation { evidence: page, lines, chance });
        }
        quotations
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rank::samples::found;

    #[test]
    fn numbered_headings_are_steps_and_shrink_to_the_room_without_losing_one() {
        let found = found(&["## Step 1: Sand\n\nUse fine paper. Go with the grain.\n\n## Step 2: Varnish\n\n\
            Lay on a thin coat. Let it dry overnight.\n\n## 2.1 Brushes\n\nKeep them clean."]);
        let document = &found[0].document;
        let [steps] = &Steps::all_of(document)[..] else { panic!("not exactly one set of steps") };
        let within =
            |room| steps.lines(document, room).iter().map(|line| line.text(document)).collect::<Vec<_>>().join(" ");
        assert!(within(100).ends_with("Let it dry overnight."));
        assert_eq!(within(16), "Step 1: Sand Use fine paper. Step 2: Varnish Lay on a thin coat.");
        assert_eq!(within(8), "Step 1: Sand Step 2: Varnish");
    }
}
