//! Answers by quotation, or says that nothing can be quoted as an answer.

use crate::{
    domain::{Evidence, Excerpt, Line, Quotation},
    fitted::Judge,
    pipeline::{Asking, Findings, steps::write::Composed},
    rank::excerpts::Chooser,
    text::quoting,
    verify::Checker,
    write::quotes,
};

impl Asking<'_> {
    pub(in crate::pipeline) async fn quote(&self, findings: &Findings, is_relevant: bool) -> Composed {
        self.output.writing(None);
        let (models, judge) = (&self.pipeline.models, Judge::default());
        let chooser = Chooser {
            models,
            judge,
            effort: judge.efforts().quoting,
            found: &findings.evidence,
            length: self.brief.length,
            said: self.brief.said,
        };
        let choice = chooser.choose(&findings.ranking, &findings.parts).await;
        if choice.quotations.is_empty() || (choice.chance < judge.thresholds().answer && !is_relevant) {
            return if choice.chance >= judge.thresholds().unsure { Composed::Unsure } else { Composed::Nothing };
        }
        let sources = quoted_first(&choice.quotations, &findings.evidence, findings.packed(self.evidence_budget()));
        self.output.sources(&sources);
        let checker = Checker::new(models, &sources);
        for (id, quotation) in choice.quotations.iter().enumerate() {
            let evidence = &findings.evidence[quotation.evidence];
            let n = 1 + sources.iter().take_while(|source| !source.is_same_as(evidence)).count();
            let mut sentence = quotes::sentence(id, quotation, evidence, n);
            let opening =
                quotation.lines.iter().find_map(|line| if let Line::Unit(unit) = line { Some(*unit) } else { None });
            if let Some(opening) = opening.filter(|_| self.brief.language.is_english()) {
                // A quotation stands without the checker's model; only a conflict goes unseen.
                let claim = quoting::statement_of(&evidence.document, opening);
                let _ = checker.find_conflict(&mut sentence, &claim, (n, opening)).await;
            }
            sentence.parts.iter().for_each(|part| self.output.part(id, part));
            self.output.settled(sentence);
        }
        Composed::Answer
    }
}

/// The quoted pages are sources whatever the budget, and take the first numbers.
fn quoted_first(quotations: &[Quotation], found: &[Evidence], mut sources: Vec<Evidence>) -> Vec<Evidence> {
    for quotation in quotations.iter().rev() {
        let evidence = &found[quotation.evidence];
        let source = match sources.iter().position(|source| source.is_same_as(evidence)) {
            Some(place) => sources.remove(place),
            None => {
                let excerpt = |units| Excerpt { units, heading: None, score: quotation.chance };
                Evidence {
                    excerpts: quotation.runs(&evidence.document).into_iter().map(excerpt).collect(),
                    ..evidence.clone()
                }
            }
        };
        sources.insert(0, source);
    }
    sources
}
