//! Answers questions from saved pages with any weights, and reports each judgement that was made on the way.
//! Parsed pages and the models' outputs are kept on disk, so that a second run costs ibid's own code alone.

use std::{
    collections::{BTreeMap, HashMap},
    error::Error,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use futures::StreamExt;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{
    config::Settings,
    domain::{BlockKind, Document, Evidence, Length, Origin, Quotation},
    fitted::{Effort, Judge, Row, Task, Weights},
    models::{Card, EmbedderKind, Memo, Models},
    rank::{self, Ranker, copies, excerpts::Chooser},
    text::language::Language,
    write::{parts, prompt, quotes},
};

type Failure = Box<dyn Error + Send + Sync>;

#[derive(Deserialize)]
struct Example {
    question: String,
    /// HTML files, in the order of the search's results.
    pages: Vec<PathBuf>,
    weights: PathBuf,
    mode: Mode,
    budget: usize,
    /// Whether the judgements are wanted, and not just the outcome.
    rows: bool,
    /// Labelled excerpts, each as the hash of its first unit and its count of units.
    excerpts: Vec<(String, usize)>,
}

/// Who the ranking is for, or which models it lacks.
#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Mode {
    Person,
    ChatModel,
    WithoutReader,
    WithoutReranker,
    WithoutModels,
}

#[derive(Default, Serialize)]
struct Outcome {
    /// As they are numbered in `rows`.
    pages: Vec<String>,
    /// For each page that no earlier line has had, its title and units.
    texts: HashMap<String, (String, Vec<UnitText>)>,
    /// The best passages and openings, as page, first unit and the unit after the last.
    passages: Vec<[usize; 3]>,
    excerpts: Vec<Vec<[usize; 3]>>,
    answer: String,
    quotable: f32,
    answerable: f32,
    evidence: String,
    parts: Vec<String>,
    cards: Vec<Card>,
    rows: BTreeMap<Task, Table>,
}

/// Its words, its kind, and the headings directly above it.
type UnitText = (String, BlockKind, Vec<String>);

#[derive(Default, Serialize)]
struct Table {
    names: Vec<&'static str>,
    places: Vec<[usize; 3]>,
    values: Vec<Vec<f32>>,
    cues: Vec<Vec<String>>,
}

struct Bench {
    models: Models,
    documents: Mutex<HashMap<PathBuf, Arc<Document>>>,
    weights: Mutex<HashMap<PathBuf, Arc<Weights>>>,
}

pub async fn run(settings: &Settings, memo: &Path) -> Result<(), Failure> {
    let mut models = Models::new(&settings.models);
    models.memo = Memo::load(memo);
    models.fetch_all().await?;
    let bench = Arc::new(Bench { models, documents: Mutex::default(), weights: Mutex::default() });
    let lines = futures::stream::iter(io::stdin().lines()).map(|line| {
        let bench = bench.clone();
        tokio::spawn(async move {
            Ok::<_, Failure>(serde_json::to_string(&bench.answer(serde_json::from_str(&line?)?).await?)?)
        })
    });
    let mut lines = lines.buffered(2 * crate::config::cores());
    while let Some(line) = lines.next().await {
        writeln!(io::stdout(), "{}", line??)?;
    }
    Ok(bench.models.memo.save(memo)?)
}

impl Bench {
    async fn answer(&self, example: Example) -> Result<Outcome, Failure> {
        let (mut outcome, mut found) = (Outcome::default(), Vec::new());
        for (rank, path) in example.pages.iter().enumerate() {
            let (document, name) = (self.document(path, &mut outcome)?, path.display().to_string());
            found
                .push(Evidence { rank, ..Evidence::new(name, Origin::Page, document.page.metadata.clone(), document) });
        }
        let (found, weights, rows) =
            (copies::merge(&example.question, found), self.weights(&example.weights)?, Mutex::default());
        let (models, silent) = (&self.models, Judge::default().using(&weights));
        let judge = if example.rows { silent.recording(&rows) } else { silent };
        let effort = match example.mode {
            Mode::Person => judge.efforts().quoting,
            Mode::ChatModel => judge.efforts().chat_model,
            Mode::WithoutReader => Effort { read: 0, ..judge.efforts().quoting },
            Mode::WithoutReranker => Effort { reranked: 0, ..judge.efforts().quoting },
            Mode::WithoutModels => Effort { embedded: 0, reranked: 0, ..judge.efforts().quoting },
        };
        let ranker = Ranker { models, judge, language: Language::of(&example.question), effort };
        let ranking = ranker.rank(&example.question, &found).await;
        let parts = parts::of(ranking.respelt.as_deref().unwrap_or(&example.question), silent);
        let ranked_parts = Ranker { judge: silent, ..ranker }.rank_parts(&parts, &found).await;
        if example.mode != Mode::ChatModel {
            let chooser = Chooser { models, judge, effort, found: &found, length: Length::Normal, said: "" };
            let choice = chooser.choose(&ranking, &ranked_parts).await;
            // Only labelled excerpts teach where one should stop.
            rows.lock().retain(|row| !matches!(row.task, Task::Continues | Task::Headed));
            let spans = chooser.spans(&ranking, effort.read).await;
            for (evidence, units) in labelled(&example.excerpts, &found) {
                chooser.retrace(&ranking, &spans, evidence, units);
            }
            outcome.quotable = choice.chance;
            outcome.note_answer(&choice.quotations, &found);
        }
        let sources =
            rank::pack(&ranking, &ranked_parts, &found, judge.thresholds(), example.budget, prompt::label_tokens);
        outcome.evidence = prompt::sources(&sources);
        outcome.answerable = ranking.answerable;
        outcome.passages = ranking
            .passages
            .iter()
            .take(20)
            .map(|scored| place(scored.evidence, scored.units(&found[scored.evidence])))
            .collect();
        outcome.pages = found.iter().map(|evidence| evidence.url.clone()).collect();
        outcome.parts = parts.into_iter().map(|part| part.question).collect();
        outcome.cards = vec![
            models.embedder_card(EmbedderKind::English).await?,
            models.embedder_card(EmbedderKind::Multilingual).await?,
            models.reranker_card().await?,
        ];
        rows.into_inner().into_iter().for_each(|row| outcome.note_row(row));
        Ok(outcome)
    }

    fn document(&self, path: &Path, outcome: &mut Outcome) -> Result<Arc<Document>, Failure> {
        if let Some(known) = self.documents.lock().get(path) {
            return Ok(known.clone());
        }
        let document = super::saved_page(path)?;
        let unit_text = |unit: usize| {
            let above =
                unit.checked_sub(1).map_or(0, |before| document.units[before].block + 1)..document.units[unit].block;
            let headings = above.filter(|&block| matches!(document.page.blocks[block].kind, BlockKind::Heading(_)));
            (
                document.unit_text(unit).to_owned(),
                document.unit_kind(unit),
                headings.map(|block| document.block_text(block).to_owned()).collect(),
            )
        };
        let texts = (document.page.metadata.title.clone(), (0..document.units.len()).map(unit_text).collect());
        outcome.texts.insert(path.display().to_string(), texts);
        self.documents.lock().insert(path.to_owned(), document.clone());
        Ok(document)
    }

    fn weights(&self, path: &Path) -> Result<Arc<Weights>, Failure> {
        let mut known = self.weights.lock();
        if !known.contains_key(path) {
            known.insert(path.to_owned(), Arc::new(serde_json::from_slice(&std::fs::read(path)?)?));
        }
        Ok(known[path].clone())
    }
}

impl Outcome {
    fn note_answer(&mut self, quotations: &[Quotation], found: &[Evidence]) {
        for (id, quotation) in quotations.iter().enumerate() {
            let evidence = &found[quotation.evidence];
            self.answer += &quotes::sentence(id, quotation, evidence, quotation.evidence + 1).markdown();
            self.excerpts.push(
                quotation.runs(&evidence.document).into_iter().map(|units| place(quotation.evidence, units)).collect(),
            );
        }
    }

    fn note_row(&mut self, Row { task, evidence, units, features }: Row) {
        let table = self.rows.entry(task).or_default();
        let (names, values) = features.values.into_iter().unzip();
        table.names = names;
        table.places.push(place(evidence, units));
        table.values.push(values);
        table.cues.push(features.cues);
    }
}

fn place(evidence: usize, units: std::ops::Range<usize>) -> [usize; 3] {
    [evidence, units.start, units.end]
}

/// Labels name a unit by a hash of its words, so that they hold none of a page's text and outlast changes to chunking.
fn labelled(excerpts: &[(String, usize)], found: &[Evidence]) -> Vec<(usize, std::ops::Range<usize>)> {
    let (mut wanted, mut places): (HashMap<&str, usize>, _) =
        (excerpts.iter().map(|(hash, count)| (&**hash, *count)).collect(), Vec::new());
    for (index, Evidence { document, .. }) in found.iter().enumerate() {
        for unit in 0..if wanted.is_empty() { 0 } else { document.units.len() } {
            if let Some(count) = wanted.remove(&*hex::encode(&Sha256::digest(document.unit_text(unit))[..4])) {
                places.push((index, unit..document.units.len().min(unit + count)));
            }
        }
    }
    places
}
