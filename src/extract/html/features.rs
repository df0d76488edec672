//! Describes each block by numbers, for the fitted trees that choose the main content.
//! Any change here needs the trees fitted again: see docs/extraction.md.

use std::collections::{HashMap, HashSet};

use super::{
    hints::HINTS,
    metadata::Described,
    outline::{Outline, TextBlock},
};
use crate::{
    domain::BlockKind,
    text::{self, sentences::is_terminator, terms},
};

const ANCESTORS: usize = 4;
const PAGE_TYPES: [&str; 5] = ["article", "product", "forum", "list", "faq"];
const STOCK_PHRASES: [&str; 4] = [
    "cookie cookies privacy rights reserved copyright terms policy consent",
    "subscribe newsletter sign email inbox login account register",
    "share facebook twitter linkedin instagram follow click read related comments reply posted",
    "we our us you your",
];

/// Sums over some blocks.
#[derive(Clone, Copy, Default)]
struct Mass {
    bytes: f32,
    linked: f32,
    /// Unlinked bytes of blocks that read as sentences.
    prose: f32,
    blocks: f32,
}

impl Mass {
    fn of(block: &TextBlock) -> Self {
        let bytes = block.text.len() as f32;
        let linked = (block.marks.linked_bytes as f32).min(bytes);
        let is_prose = bytes > 80.0 && block.text.contains(is_terminator);
        Self { bytes, linked, prose: if is_prose { bytes - linked } else { 0.0 }, blocks: 1.0 }
    }

    fn add(&mut self, other: Self) {
        *self = Self {
            bytes: self.bytes + other.bytes,
            linked: self.linked + other.linked,
            prose: self.prose + other.prose,
            blocks: self.blocks + other.blocks,
        };
    }

    fn describe(self, page: Self) -> [f32; 5] {
        [
            ratio(self.bytes, page.bytes),
            ratio(self.prose, page.prose),
            ratio(self.linked, self.bytes),
            ratio(self.bytes, self.blocks),
            self.blocks,
        ]
    }
}

fn ratio(part: f32, whole: f32) -> f32 {
    part / whole.max(1.0)
}

/// What is worked out once for the whole page.
struct Survey<'a> {
    outline: &'a Outline,
    masses: Vec<Mass>,
    containers: Vec<Mass>,
    paths: HashMap<u64, Mass>,
    /// For each container and hint, the page's share of text in the nearest container with that hint, or 2.
    hinted: Vec<[f32; HINTS.len()]>,
    /// The container with the most prose directly in it, and those around it.
    core: HashSet<usize>,
    headline: HashSet<usize>,
    headline_at: usize,
}

impl<'a> Survey<'a> {
    fn of(outline: &'a Outline, title: &HashSet<u32>) -> Self {
        let masses: Vec<Mass> = outline.blocks.iter().map(Mass::of).collect();
        let mut containers = vec![Mass::default(); outline.containers.len()];
        let mut direct_prose = vec![0.0_f32; containers.len()];
        let mut paths: HashMap<u64, Mass> = HashMap::new();
        for (block, mass) in outline.blocks.iter().zip(&masses) {
            containers[block.container].add(*mass);
            paths.entry(outline.containers[block.container].path).or_default().add(*mass);
            for (container, weight) in outline.around(block.container).skip(1).zip([1.0, 0.6, 0.3]) {
                direct_prose[container] += mass.prose * weight;
            }
        }
        for index in (1..containers.len()).rev() {
            let mass = containers[index];
            containers[outline.containers[index].parent].add(mass);
        }
        let mut hinted = vec![[2.0; HINTS.len()]; containers.len()];
        for (index, container) in outline.containers.iter().enumerate().skip(1) {
            let share = ratio(containers[index].bytes, containers[0].bytes);
            hinted[index] = std::array::from_fn(|bit| {
                if container.hints >> bit & 1 == 1 { share } else { hinted[container.parent][bit] }
            });
        }
        let core = (0..containers.len()).max_by(|&a, &b| direct_prose[a].total_cmp(&direct_prose[b])).unwrap_or(0);
        let likeness = |block: &TextBlock| match block.kind {
            BlockKind::Heading(level @ 1..=2) => {
                terms::coverage(title, &terms::term_set(&block.text)) + f32::from(2 - level) * 0.6
            }
            _ => 0.0,
        };
        let headline_at = outline
            .blocks
            .iter()
            .map(likeness)
            .enumerate()
            .rev()
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map_or(0, |(at, _)| at);
        let headline = outline.around(outline.blocks.get(headline_at).map_or(0, |block| block.container)).collect();
        Self { outline, masses, containers, paths, hinted, core: outline.around(core).collect(), headline, headline_at }
    }

    /// The containers around a block, leaving out wrappers that add no text.
    fn ancestors(&self, block: &TextBlock) -> Vec<usize> {
        let mut blocks = 1.0;
        let grows = |&container: &usize| {
            std::mem::replace(&mut blocks, self.containers[container].blocks) < self.containers[container].blocks
        };
        self.outline.around(block.container).filter(grows).chain(std::iter::repeat(0)).take(ANCESTORS).collect()
    }

    /// How far up a block must go to meet `line`, and how much of the page is under that meeting point.
    fn distance(&self, block: &TextBlock, line: &HashSet<usize>) -> [f32; 3] {
        let (steps, met) = self
            .outline
            .around(block.container)
            .enumerate()
            .find(|(_, container)| line.contains(container))
            .unwrap_or_default();
        [
            steps as f32,
            (line.len() - self.outline.containers[met].depth) as f32,
            ratio(self.containers[met].bytes, self.containers[0].bytes),
        ]
    }
}

pub fn of(outline: &Outline, described: &Described) -> Vec<Vec<f32>> {
    let (title, description) = (terms::term_set(&described.metadata.title), terms::term_set(&described.description));
    let survey = Survey::of(outline, &title);
    let page = survey.containers[0];
    let mut copies: HashMap<&str, (f32, usize)> = HashMap::new();
    for (index, block) in outline.blocks.iter().enumerate() {
        copies.entry(&block.text).or_insert((0.0, index)).0 += 1.0;
    }
    let mut rows = Vec::new();
    let (mut before, mut section, mut section_wording) = (Mass::default(), 0, [0.0; STOCK_PHRASES.len()]);
    for (index, block) in outline.blocks.iter().enumerate() {
        let (container, ancestors) = (&outline.containers[block.container], survey.ancestors(block));
        let (opening, (count, first)) = (text::first_chars(&block.text, 400), copies[block.text.as_str()]);
        let (found, stock) = (terms::term_set(opening), stock_phrases(opening));
        if matches!(block.kind, BlockKind::Heading(_)) {
            (section, section_wording) = (index, stock);
        }
        let mut row = wording(block, opening);
        row.extend(stock.into_iter().chain(section_wording));
        row.extend([
            terms::coverage(&title, &found),
            terms::coverage(&found, &title),
            terms::coverage(&description, &found),
        ]);
        row.extend([count, f32::from(first < index), f32::from(container.is_paragraph), container.depth as f32]);
        row.extend([
            ratio(before.bytes, page.bytes),
            ratio(before.prose, page.prose),
            ratio(index as f32, page.blocks),
        ]);
        row.extend([index as f32 - survey.headline_at as f32, (index - section) as f32]);
        row.extend(survey.distance(block, &survey.core).into_iter().chain(survey.distance(block, &survey.headline)));
        row.extend(ancestors.iter().flat_map(|&ancestor| survey.containers[ancestor].describe(page)));
        row.extend(survey.paths[&container.path].describe(page));
        row.extend(
            (0..HINTS.len())
                .map(|bit| if block.marks.hints >> bit & 1 == 1 { 0.0 } else { survey.hinted[block.container][bit] }),
        );
        for neighbour in [index.wrapping_sub(1), index + 1] {
            let mass = survey.masses.get(neighbour).copied().unwrap_or_default();
            row.extend([mass.bytes, ratio(mass.linked, mass.bytes)]);
        }
        row.extend([page.bytes, ratio(page.prose, page.bytes), ratio(page.linked, page.bytes)]);
        row.extend(PAGE_TYPES.map(|name| f32::from(described.types.contains(name))));
        rows.push(row);
        before.add(survey.masses[index]);
    }
    rows
}

fn wording(block: &TextBlock, opening: &str) -> Vec<f32> {
    let (bytes, chars) = (block.text.len() as f32, opening.chars().count() as f32);
    let share = |test: fn(&char) -> bool| ratio(opening.chars().filter(test).count() as f32, chars);
    let kind = match block.kind {
        BlockKind::Heading(level) => f32::from(level),
        BlockKind::Paragraph => 7.0,
        BlockKind::Item { number, .. } => 8.0 + f32::from(number.is_some()),
        BlockKind::TableHeader | BlockKind::Row => 10.0,
        BlockKind::Code => 11.0,
    };
    vec![
        kind,
        bytes,
        ratio(block.marks.linked_bytes as f32, bytes),
        ratio(block.marks.bold_bytes as f32, bytes),
        block.marks.links as f32,
        share(|c| c.is_uppercase()),
        share(|c| c.is_numeric()),
        share(|c| matches!(c, ',' | '，' | '،')),
        share(|c| matches!(c, '$' | '€' | '£' | '%')),
        share(|c| matches!(c, '|' | '©' | '»' | '›' | '·' | '→' | '@' | '/')),
        block.text.matches(is_terminator).count() as f32,
        f32::from(block.text.ends_with(is_terminator)),
        f32::from(block.text.ends_with(['?', ':'])),
        f32::from(block.text.ends_with("...") || block.text.trim_end_matches(']').ends_with('…')),
    ]
}

fn stock_phrases(text: &str) -> [f32; STOCK_PHRASES.len()] {
    static KINDS: std::sync::LazyLock<HashMap<&str, usize>> = std::sync::LazyLock::new(|| {
        STOCK_PHRASES
            .iter()
            .enumerate()
            .flat_map(|(kind, words)| words.split(' ').map(move |word| (word, kind)))
            .collect()
    });
    let (mut counts, mut words) = ([0.0; STOCK_PHRASES.len()], 0.0);
    for word in terms::words(&text.to_lowercase()) {
        words += 1.0;
        if let Some(&kind) = KINDS.get(word) {
            counts[kind] += 1.0;
        }
    }
    counts.map(|count| ratio(count, words))
}
