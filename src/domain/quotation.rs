//! An excerpt of one page that stands as an answer, or as part of one.

use std::ops::Range;

use super::Document;

#[derive(Clone, Debug, PartialEq)]
pub struct Quotation {
    /// Its page's place among all that were read.
    pub evidence: usize,
    /// In the page's own order.
    pub lines: Vec<Line>,
    /// That it answers.
    pub chance: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line {
    /// A block that heads what follows.
    Heading(usize),
    /// A unit that does so, such as a question on a list of them.
    Label(usize),
    Unit(usize),
    /// Shows that a list or a table goes on.
    More,
}

impl Line {
    pub fn text(self, document: &Document) -> &str {
        match self {
            Self::Heading(block) => document.block_text(block),
            Self::Label(unit) | Self::Unit(unit) => document.unit_text(unit),
            Self::More => "…",
        }
    }

    /// The unit that it is, or for a heading the first under it.
    pub fn unit(self, document: &Document) -> Option<usize> {
        match self {
            Self::Heading(block) => Some(document.first_unit_from(block).min(document.units.len() - 1)),
            Self::Label(unit) | Self::Unit(unit) => Some(unit),
            Self::More => None,
        }
    }
}

impl Quotation {
    /// The units that it stands on. A heading counts only where nothing under it is quoted.
    fn quoted_units(&self, document: &Document) -> Vec<usize> {
        let is_bare = |at: usize| {
            !matches!(
                (self.lines[at], self.lines.get(at + 1)),
                (Line::Heading(_), Some(Line::Unit(_) | Line::Label(_)))
            )
        };
        let bare = (0..self.lines.len()).filter(|&at| is_bare(at));
        let mut units: Vec<usize> = bare.filter_map(|at| self.lines[at].unit(document)).collect();
        units.dedup();
        units
    }

    /// From its first unit to its last.
    pub fn units(&self, document: &Document) -> Range<usize> {
        let units = self.quoted_units(document);
        units.first().zip(units.last()).map_or(0..0, |(&first, &last)| first..last + 1)
    }

    /// The stretches that it quotes without a gap.
    pub fn runs(&self, document: &Document) -> Vec<Range<usize>> {
        self.quoted_units(document).chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..run[run.len() - 1] + 1).collect()
    }

    /// Takes in another that overlaps it.
    pub fn join(&mut self, other: &Self, document: &Document) {
        let (first, second) =
            if other.units(document).start < self.units(document).start { (other, &*self) } else { (&*self, other) };
        let later = second.lines.iter().filter(|line| line.unit(document) >= Some(first.units(document).end));
        self.lines = first.lines.iter().chain(later).copied().collect();
    }
}
