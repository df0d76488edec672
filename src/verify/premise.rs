//! Picks the sentences of the sources that a claim is judged against, by their words and their meaning.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{
    figures::{self, Figure},
    source::Source,
};
use crate::{
    domain::BlockKind,
    models::{self, Embedding, ModelError, Models},
    text::{self, quoting, sentences, terms},
};

const PASSAGES: usize = 10;
const STATEMENTS: usize = 20;
/// Where one sentence has nearly all of a claim's words, meaning has little to add.
const PLAIN_COVERAGE: f32 = 0.85;
const PLAIN_STATEMENTS: usize = 3;
const TIGHT_STATEMENTS: usize = 4;
const TIGHT_WORDS: usize = 85;
const WIDE_WORDS: usize = 160;
const LABEL_CHARS: usize = 90;
const LIST_ITEMS: usize = 20;
/// What these count for, where holding all of a claim's words counts for 1.
const MEANING: f32 = 0.6;
const SHARED_WORDS: f32 = 0.15;
const NEIGHBOUR: f32 = 0.1;
const FIGURE: f32 = 0.15;

/// A source's place among those searched, and a unit of it.
pub type Position = (usize, usize);

/// One sentence, row or piece of code of a source.
pub struct Statement {
    pub place: Position,
    pub text: String,
    pub terms: HashSet<u32>,
    figures: Vec<Figure>,
}

/// The statements that are nearest to a claim in words, the nearest first.
pub struct Shortlist<'a> {
    pub sources: Vec<&'a Source<'a>>,
    pub statements: Vec<Statement>,
    /// For the claim's terms. Rare ones weigh more, and those that no source has weigh most.
    weights: HashMap<u32, f32>,
    embeddings: Vec<Embedding>,
}

pub struct Premise {
    /// The closest first.
    pub places: Vec<Position>,
    pub text: String,
    /// In the shortlist.
    pub closest: usize,
    /// Each statement's cosine with the claim.
    pub closeness: Vec<f32>,
}

impl<'a> Shortlist<'a> {
    /// None if the sources have no text.
    pub fn of(claim: &str, sources: Vec<&'a Source<'a>>) -> Option<Self> {
        let (claimed, mut passages) = (terms::term_set(claim), Vec::new());
        for (index, source) in sources.iter().enumerate() {
            let shared = source.document.passages.iter().zip(source.shared_terms(&claimed));
            passages.extend(shared.map(|(passage, shared)| (index, passage.units.clone(), shared)));
        }
        let weight = |term: &u32| {
            let holders = passages.iter().filter(|(.., shared)| shared.contains(term)).count();
            (*term, 1.0 + 2.0 / (holders.max(1) as f32).sqrt())
        };
        let weights = claimed.iter().map(weight).collect();
        let mut list = Self { sources, statements: Vec::new(), weights, embeddings: Vec::new() };
        let mut passages: Vec<_> = passages
            .into_iter()
            .map(|(source, units, shared)| (list.share(&claimed, &shared), source, units))
            .collect();
        passages.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut scored = Vec::new();
        for (around, source, units) in passages.into_iter().take(PASSAGES) {
            for statement in units.map(|unit| list.statement((source, unit))) {
                scored.push((list.share(&claimed, &statement.terms) + around / 2.0, statement));
            }
        }
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut seen = HashSet::new();
        scored.retain(|(_, statement)| seen.insert(statement.text.clone()));
        let is_plain = list.share(&claimed, &scored.first()?.1.terms) >= PLAIN_COVERAGE;
        let count = if is_plain { PLAIN_STATEMENTS } else { STATEMENTS };
        list.statements = scored.into_iter().take(count).map(|(_, statement)| statement).collect();
        Some(list)
    }

    fn statement(&self, place: Position) -> Statement {
        let text = self.words_at(place);
        Statement { place, terms: terms::term_set(&text), figures: figures::all(&text), text }
    }

    fn words_at(&self, (source, unit): Position) -> String {
        text::one_line(&quoting::statement_of(self.sources[source].document, unit))
    }

    /// The share of `wanted` that `present` holds, by weight.
    pub fn share(&self, wanted: &HashSet<u32>, present: &HashSet<u32>) -> f32 {
        // In whole numbers, so that the sum does not depend on a set's order.
        let weight = |term: &u32| (100.0 * self.weights.get(term).unwrap_or(&1.0)) as u32;
        wanted.intersection(present).map(weight).sum::<u32>() as f32
            / wanted.iter().map(weight).sum::<u32>().max(1) as f32
    }

    pub async fn embed(&mut self, models: &Models) -> Result<(), ModelError> {
        let texts = self.statements.iter().map(|statement| statement.text.clone());
        self.embeddings = models.embed_for_checking(texts.collect()).await?;
        Ok(())
    }

    /// A few statements, of which each adds the most of what the earlier ones left unsaid.
    pub async fn tight(&self, models: &Models, claim: &str) -> Result<Premise, ModelError> {
        let meaning = models.embed_for_checking(vec![claim.to_owned()]).await?;
        let closeness: Vec<f32> = self.embeddings.iter().map(|other| models::cosine(&meaning[0], other)).collect();
        let (claimed, mut unsaid_figures) = (terms::term_set(claim), figures::asserted(claim));
        let (mut chosen, mut said, mut words) = (Vec::<usize>::new(), HashSet::new(), 0);
        while chosen.len() < TIGHT_STATEMENTS {
            let places: Vec<Position> = chosen.iter().map(|&index| self.statements[index].place).collect();
            let offers = self.statements.iter().enumerate().filter_map(|(index, statement)| {
                let figures = unsaid_figures.iter().filter(|figure| figure.is_among(&statement.figures)).count();
                let gain = self.share(&claimed, &(&statement.terms - &said)) + FIGURE * figures as f32;
                let fits = gain > 0.0 && words + text::word_count(&statement.text) <= TIGHT_WORDS;
                let worth = gain + self.appeal(statement, &claimed, closeness[index], &places);
                (chosen.is_empty() || fits).then_some((index, worth))
            });
            let Some((best, _)) = offers.rev().max_by(|a, b| a.1.total_cmp(&b.1)) else { break };
            let statement = &self.statements[best];
            unsaid_figures.retain(|figure| !figure.is_among(&statement.figures));
            said.extend(&statement.terms);
            words += text::word_count(&statement.text);
            chosen.push(best);
        }
        let places: Vec<Position> = chosen.iter().map(|&index| self.statements[index].place).collect();
        let text = self.text_of(places.iter().copied().chain(self.leaned_on(places[0])));
        Ok(Premise { places, text, closest: chosen[0], closeness })
    }

    fn appeal(&self, statement: &Statement, claimed: &HashSet<u32>, closeness: f32, chosen: &[Position]) -> f32 {
        let (source, unit) = statement.place;
        let is_neighbour = chosen.iter().any(|other| other.0 == source && other.1.abs_diff(unit) == 1);
        MEANING * closeness + SHARED_WORDS * self.share(claimed, &statement.terms) + NEIGHBOUR * f32::from(is_neighbour)
    }

    /// The tight premise with what it leans on, what is next in meaning, and its neighbours.
    pub fn wide(&self, claim: &str, tight: &Premise) -> String {
        let (claimed, (source, unit)) = (terms::term_set(claim), tight.places[0]);
        let appeal =
            |index: usize| self.appeal(&self.statements[index], &claimed, tight.closeness[index], &tight.places);
        let mut others: Vec<usize> =
            (0..self.statements.len()).filter(|&index| !tight.places.contains(&self.statements[index].place)).collect();
        others.sort_by(|&a, &b| appeal(b).total_cmp(&appeal(a)));
        let mut others = others.into_iter().map(|index| self.statements[index].place);
        let mut offers: Vec<Position> = tight.places.iter().filter_map(|&place| self.leaned_on(place)).collect();
        offers.extend(others.by_ref().take(2));
        let beside = [unit.wrapping_sub(1), unit + 1].into_iter();
        offers
            .extend(beside.filter(|&unit| unit < self.sources[source].document.units.len()).map(|unit| (source, unit)));
        offers.extend(others.take(3));
        let length = |place: Position| text::word_count(&self.words_at(place));
        let (mut places, mut words) = (tight.places.clone(), tight.places.iter().copied().map(length).sum::<usize>());
        for place in offers {
            if !places.contains(&place) && words + length(place) <= WIDE_WORDS {
                words += length(place);
                places.push(place);
            }
        }
        self.text_of(places)
    }

    /// The sentence that a pronoun points at, or the line that introduces a list or some code.
    fn leaned_on(&self, (source, unit): Position) -> Option<Position> {
        let document = self.sources[source].document;
        let is_listed = |unit: &usize| matches!(document.unit_kind(*unit), BlockKind::Item { .. } | BlockKind::Code);
        let before = if sentences::leans_back(document.unit_text(unit)) {
            unit.checked_sub(1)
        } else {
            let above = (0..=unit).rev().take(LIST_ITEMS).find(|unit| !is_listed(unit));
            above.filter(|&above| above < unit && document.unit_text(above).ends_with(':'))
        };
        before.map(|before| (source, before))
    }

    /// In the sources' order, each under its title and heading.
    fn text_of(&self, places: impl IntoIterator<Item = Position>) -> String {
        let (mut lines, mut labels) = (Vec::new(), HashSet::new());
        for place in BTreeSet::from_iter(places) {
            let Source { document, title, .. } = self.sources[place.0];
            let heading = document.passages[document.passage_of(place.1)].heading;
            let heading = heading.map(|block| document.block_text(block)).map(|heading| heading.trim_end_matches('¶'));
            let heading = heading.filter(|heading| !title.contains(heading));
            let new = [*title].into_iter().chain(heading).filter(|label| !label.is_empty() && labels.insert(*label));
            lines.extend(new.map(|label| text::shortened(label, LABEL_CHARS)));
            lines.push(self.words_at(place));
        }
        let ended = |line: String| if line.ends_with(char::is_alphanumeric) { line + "." } else { line };
        lines.into_iter().map(ended).collect::<Vec<_>>().join(" ")
    }
}
