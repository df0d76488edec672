//! Checks each sentence against its sources, mends its citations, and narrows them to the supporting words.

mod claim;
mod figures;
mod judge;
mod names;
mod premise;
mod standalone;

use std::ops::Range;

pub use claim::Context;
pub use standalone::{Check, check, fitting_row};

use self::{judge::Judgement, premise::Statement};
use crate::{
    domain::{Draft, Evidence, Part, Quote, Sentence, Verdict},
    models::{ModelError, Models},
    text::{self, language::Language, quoting, terms},
};

const MOST_SENTENCES: usize = 300;
/// Each further source that is tried is a further chance of a false "supported", so few are, and they must score higher.
const REPAIR_TRIES: usize = 2;
const CONFLICT_TRIES: usize = 5;
const REPAIR_COVERAGE: f32 = 0.5;
const REPAIR_SCORE: f32 = 0.6;
/// A cited source that adds nothing to the evidence stays cited only if it says most of the sentence too.
const ALSO_SAYS: f32 = 0.5;

/// What the writer was given of one source.
struct Given<'a> {
    evidence: &'a Evidence,
    /// Each with its unit. The first, which has none, is the title.
    statements: Vec<(Statement, Option<usize>)>,
}

pub struct Checker<'a> {
    models: &'a Models,
    sources: Vec<Given<'a>>,
}

/// A judgement, with the source and unit of each statement in its evidence.
struct Finding {
    judgement: Judgement,
    places: Vec<(usize, Option<usize>)>,
}

impl<'a> Checker<'a> {
    pub fn new(models: &'a Models, sources: &'a [Evidence]) -> Self {
        Self { models, sources: sources.iter().map(Given::of).collect() }
    }

    /// The sentence is settled whatever happens. An error says why it is unchecked.
    pub async fn settle(
        &self,
        draft: Draft,
        claim: Option<String>,
        language: Language,
    ) -> (Sentence, Option<ModelError>) {
        let citations = Part::citations(&draft.parts);
        let quotes = citations.iter().filter_map(|&n| self.closest_quote(n, &draft.text)).collect();
        let mut sentence =
            Sentence { id: draft.id, text: draft.text, citations, quotes, parts: draft.parts, ..Sentence::default() };
        let Some(claim) = claim else { return (sentence, None) };
        if sentence.id >= MOST_SENTENCES {
            sentence.reason = Some(format!("Only the first {MOST_SENTENCES} sentences are checked."));
            return (sentence, None);
        }
        let is_english = |n: &usize| self.sources[n - 1].evidence.document.is_english;
        let has_english_source = if sentence.citations.is_empty() {
            (1..=self.sources.len()).any(|n| is_english(&n))
        } else {
            sentence.citations.iter().any(is_english)
        };
        if !(language.is_english() && has_english_source && Language::of(&claim).is_english()) {
            sentence.reason = Some(judge::ENGLISH_ONLY.to_owned());
            return (sentence, None);
        }
        let error = self.check(&mut sentence, &claim).await.err();
        if error.is_some() && sentence.verdict == Verdict::Unchecked {
            sentence.reason = Some("The checker's model is not available.".to_owned());
        }
        (sentence, error)
    }

    async fn check(&self, sentence: &mut Sentence, claim: &str) -> Result<(), ModelError> {
        let cited = sentence.citations.clone();
        let mut finding = self.judge(claim, &cited).await?;
        let others = self.by_coverage(claim, &cited);
        if finding.judgement.verdict != Verdict::Supported {
            for &(n, _) in others.iter().take(REPAIR_TRIES).filter(|(_, coverage)| *coverage >= REPAIR_COVERAGE) {
                let repair = self.judge(claim, &[n]).await?;
                if repair.judgement.score >= REPAIR_SCORE {
                    finding = repair;
                    break;
                }
            }
        }
        (sentence.verdict, sentence.reason) = (finding.judgement.verdict, finding.judgement.reason.clone());
        if sentence.verdict != Verdict::Supported {
            if cited.is_empty() {
                (sentence.verdict, sentence.reason) =
                    (Verdict::Uncited, Some("It cites nothing, and no source appears to say it.".to_owned()));
                sentence.quotes.extend(others.first().and_then(|&(n, _)| self.closest_quote(n, claim)));
            }
            return Ok(());
        }
        let claimed = terms::term_set(claim);
        let also_says = |n: &usize| {
            self.sources[n - 1]
                .closest(claim)
                .is_some_and(|(statement, _)| terms::coverage(&claimed, &statement.terms) >= ALSO_SAYS)
        };
        let is_repaired = !finding.places.iter().any(|(n, _)| cited.contains(n));
        let stays = |n: &usize| finding.places.iter().any(|(source, _)| source == n) || also_says(n);
        let citations: Vec<usize> =
            if is_repaired { vec![finding.places[0].0] } else { cited.iter().copied().filter(stays).collect() };
        sentence.quotes = citations
            .iter()
            .filter_map(|&n| self.supporting_quote(n, &finding).or_else(|| self.closest_quote(n, claim)))
            .collect();
        recite(sentence, citations);

        self.find_conflict(sentence, claim, finding.places[0].0).await
    }

    /// Looks for a source other than `supporting` that says otherwise.
    pub async fn find_conflict(
        &self,
        sentence: &mut Sentence,
        claim: &str,
        supporting: usize,
    ) -> Result<(), ModelError> {
        for (n, _) in self.by_coverage(claim, &[supporting]).into_iter().take(CONFLICT_TRIES) {
            if let Some((statement, unit)) = self.sources[n - 1].closest(claim)
                && judge::conflicts(self.models, claim, statement).await?
            {
                sentence.conflict = Some(quoting::quote(self.sources[n - 1].evidence, n, unit..unit + 1));
                // It may even have been cited for the sentence.
                let agreeing: Vec<usize> = sentence.citations.iter().copied().filter(|&cited| cited != n).collect();
                sentence.quotes.retain(|quote| quote.source != n);
                recite(sentence, agreeing);
                break;
            }
        }
        Ok(())
    }

    async fn judge(&self, claim: &str, numbers: &[usize]) -> Result<Finding, ModelError> {
        let pool = numbers
            .iter()
            .flat_map(|&n| self.sources[n - 1].statements.iter().map(move |(statement, unit)| (statement, (n, *unit))));
        let (statements, places): (Vec<&Statement>, Vec<_>) = pool.unzip();
        let mut judgement = judge::judge(self.models, claim, &statements).await?;
        if judgement.verdict == Verdict::Supported
            && let Some(name) = self.name_never_mentioned(claim, numbers, &statements)
        {
            judgement.overrule(judge::unnamed(&name));
        }
        Ok(Finding { places: judgement.evidence.iter().map(|&index| places[index]).collect(), judgement })
    }

    /// An excerpt often leaves out a name that its page gives. A name that is nowhere on the page came from elsewhere.
    fn name_never_mentioned(&self, claim: &str, numbers: &[usize], statements: &[&Statement]) -> Option<String> {
        const PAGE_CHARS: usize = 60_000;
        let given = statements.iter().map(|statement| statement.text.as_str()).collect::<Vec<_>>().join(" ");
        let mut missing = judge::missing_names(claim, &given);
        for evidence in numbers.iter().map(|n| self.sources[n - 1].evidence) {
            if !missing.is_empty() {
                let (page, own) = (&evidence.document.page, &evidence.document.page.metadata);
                let credits =
                    [&own.author, &own.site, &evidence.metadata.site].into_iter().flatten().map(String::as_str);
                let whole = credits.chain([text::first_chars(&page.text, PAGE_CHARS)]).collect::<Vec<_>>().join(" ");
                let mentions = names::Mentions::of(&whole, claim);
                missing.retain(|name| !mentions.has(name));
            }
        }
        missing.into_iter().next()
    }

    /// The English sources outside `except`, those that say the most of the claim first.
    fn by_coverage(&self, claim: &str, except: &[usize]) -> Vec<(usize, f32)> {
        let claimed = terms::term_set(claim);
        let others =
            (1..).zip(&self.sources).filter(|(n, given)| !except.contains(n) && given.evidence.document.is_english);
        let mut ranked: Vec<_> = others
            .map(|(n, given)| {
                let neighbours = given
                    .statements
                    .windows(2)
                    .map(|pair| terms::coverage(&claimed, &(&pair[0].0.terms | &pair[1].0.terms)));
                (n, neighbours.fold(0.0, f32::max))
            })
            .collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked
    }

    fn closest_quote(&self, n: usize, claim: &str) -> Option<Quote> {
        let given = &self.sources[n - 1];
        given.closest(claim).map(|(_, unit)| quoting::quote(given.evidence, n, unit..unit + 1))
    }

    /// The closest sentence of the evidence from one source, with those near it that were needed too.
    fn supporting_quote(&self, n: usize, finding: &Finding) -> Option<Quote> {
        const NEAR: usize = 2;
        let units: Vec<usize> =
            finding.places.iter().filter(|(source, _)| *source == n).filter_map(|(_, unit)| *unit).collect();
        let closest = *units.first()?;
        let near = units.into_iter().filter(|unit| unit.abs_diff(closest) <= NEAR);
        let span: Range<usize> =
            near.fold(closest..closest + 1, |span, unit| span.start.min(unit)..span.end.max(unit + 1));
        Some(quoting::quote(self.sources[n - 1].evidence, n, span))
    }
}

impl<'a> Given<'a> {
    fn of(evidence: &'a Evidence) -> Self {
        let mut statements = vec![(Statement::new(&evidence.metadata.title, false), None)];
        let mut excerpts: Vec<_> = evidence.excerpts.iter().collect();
        excerpts.sort_by_key(|excerpt| excerpt.units.start);
        for excerpt in excerpts {
            statements
                .extend(evidence.heading_text(excerpt.heading).map(|heading| (Statement::new(heading, false), None)));
            for unit in excerpt.units.clone() {
                let follows =
                    statements.last().is_some_and(|(_, before)| before.is_none_or(|before| before + 1 == unit));
                statements
                    .push((Statement::new(&quoting::statement_of(&evidence.document, unit), follows), Some(unit)));
            }
        }
        Self { evidence, statements }
    }

    fn closest(&self, claim: &str) -> Option<(&Statement, usize)> {
        let claimed = terms::term_set(claim);
        let quotable = self.statements.iter().filter_map(|(statement, unit)| Some((statement, (*unit)?)));
        quotable.rev().max_by_key(|(statement, _)| statement.terms.intersection(&claimed).count())
    }
}

/// Puts other citations in the place of the sentence's last one, or else before its full stop.
fn recite(sentence: &mut Sentence, citations: Vec<usize>) {
    if citations == sentence.citations {
        return;
    }
    let mut old = std::mem::take(&mut sentence.parts);
    if let [Part::Text(text)] = &old[..] {
        let body = text.trim_end_matches(['|', ' ']).trim_end_matches(['.', '!']);
        old = vec![Part::Text(format!("{body} ")), Part::Cite(0), Part::Text(text[body.len()..].to_owned())];
    }
    let last = old.iter().rposition(|part| matches!(part, Part::Cite(_)));
    for (index, part) in old.into_iter().enumerate() {
        match (part, sentence.parts.last_mut()) {
            (Part::Cite(_), _) if Some(index) == last => {
                sentence.parts.extend(citations.iter().copied().map(Part::Cite))
            }
            (Part::Cite(_), Some(Part::Text(before))) if Some(index + 1) != last => {
                before.truncate(before.trim_end_matches(' ').len())
            }
            (Part::Cite(_), _) => {}
            (text, _) => text.append_to(&mut sentence.parts),
        }
    }
    sentence.citations = citations;
}
