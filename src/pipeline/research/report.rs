//! Joins sections into one answer. Each is written and checked as a quick answer is, with sources and sentences
//! numbered from the start, and its events are renumbered here.

use std::{collections::HashSet, sync::Arc};

use futures::future::BoxFuture;
use parking_lot::Mutex;

use crate::{
    domain::{Document, Event, Part, Progress, Sentence, Source},
    pipeline::Listener,
    text::{self, markdown::escaped, tokens},
};

pub struct Report<'a> {
    pub outer: &'a dyn Listener,
    most_tokens: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    sources: Vec<Source>,
    /// The report's number for each of the open section's sources.
    numbers: Vec<usize>,
    /// Those that have settled.
    sentences: Vec<Sentence>,
    /// The id of the open section's first sentence.
    first: usize,
    /// The addresses that have been read or skipped.
    pages: HashSet<String>,
    notices: HashSet<String>,
    model: Option<String>,
    tokens: usize,
}

impl<'a> Report<'a> {
    pub fn to(outer: &'a dyn Listener, most_tokens: usize) -> Self {
        Self { outer, most_tokens, state: Mutex::default() }
    }

    pub fn pages_read(&self) -> usize {
        self.state.lock().pages.iter().filter(|url| url.starts_with("http")).count()
    }

    pub fn spent(&self) -> usize {
        self.state.lock().tokens
    }

    pub fn spend(&self, tokens: usize) {
        self.state.lock().tokens += tokens;
    }

    pub fn has_noticed(&self, code: &str) -> bool {
        self.state.lock().notices.contains(code)
    }

    pub fn sentences(&self) -> Vec<Sentence> {
        self.state.lock().sentences.clone()
    }

    pub fn said(&self) -> String {
        self.state.lock().sentences.iter().map(|sentence| sentence.text.as_str()).collect::<Vec<_>>().join(" ")
    }

    pub fn begin_section(&self, heading: Option<&str>) {
        if let Some(heading) = heading {
            let written: String = self.state.lock().sentences.iter().map(Sentence::markdown).collect();
            // A section that was cut short may have left a block of code open.
            let fence =
                if written.lines().filter(|line| line.starts_with("```")).count() % 2 == 1 { "\n```" } else { "" };
            let gap = if written.is_empty() { "" } else { "\n\n" };
            self.say(vec![Part::Text(format!("{fence}{gap}## {}\n\n", escaped(&text::one_line(heading))))]);
        }
        let state = &mut *self.state.lock();
        state.first = state.sentences.len();
    }

    /// A sentence of ibid's own, with the report's numbers. It claims nothing, so it is not checked.
    pub fn say(&self, parts: Vec<Part>) {
        let mut state = self.state.lock();
        let id = state.sentences.len();
        parts.iter().for_each(|part| self.outer.emit(Event::of_part(id, part)));
        let words: String = parts.iter().filter(|part| matches!(part, Part::Text(_))).map(Part::markdown).collect();
        let text = text::markdown::unescaped(words.trim_start_matches(['\n', '#', '-', ' ', '`']).trim_end());
        let quotes = state.sentences.iter().flat_map(|sentence| sentence.quotes.iter().chain(&sentence.conflict));
        let is_quoted = |words: &str| text.contains(text::shortened(words, 100).trim_end_matches('…'));
        let citations = Part::citations(&parts);
        let quotes =
            quotes.filter(|quote| citations.contains(&quote.source) && is_quoted(&quote.text)).cloned().collect();
        let sentence = Sentence { id, text, citations, quotes, parts, ..Sentence::default() };
        state.sentences.push(sentence.clone());
        self.outer.emit(Event::Sentence(Box::new(sentence)));
    }
}

impl State {
    /// A source keeps its number when a later section uses it too.
    fn add_sources(&mut self, sources: Vec<Source>) {
        self.numbers.clear();
        for mut source in sources {
            let known = self.sources.iter().position(|known| known.url == source.url && known.hash == source.hash);
            let (n, passages) = (1 + known.unwrap_or(self.sources.len()), std::mem::take(&mut source.passages));
            self.sources.extend(known.is_none().then_some(Source { n, ..source }));
            let own = &mut self.sources[n - 1].passages;
            for mut passage in passages {
                passage.source = n;
                own.extend(Some(passage).filter(|passage| own.iter().all(|known| known.span != passage.span)));
            }
            self.numbers.push(n);
        }
    }

    fn renumbered(&self, mut sentence: Sentence) -> Sentence {
        sentence.id += self.first;
        let cited = sentence.parts.iter_mut().filter_map(|part| if let Part::Cite(n) = part { Some(n) } else { None });
        let in_cells = sentence.cells.iter_mut().flat_map(|cell| &mut cell.quote);
        let quoted =
            sentence.quotes.iter_mut().chain(&mut sentence.conflict).chain(in_cells).map(|quote| &mut quote.source);
        cited.chain(quoted).chain(&mut sentence.citations).for_each(|n| *n = self.numbers[*n - 1]);
        sentence
    }
}

impl Listener for Report<'_> {
    fn emit(&self, event: Event) {
        let mut state = self.state.lock();
        self.outer.emit(match event {
            Event::Sources { sources } => {
                state.add_sources(sources);
                Event::Sources { sources: state.sources.clone() }
            }
            Event::Text { sentence, text, cite } => Event::of_part(
                state.first + sentence,
                &cite.map_or(Part::Text(text), |n| Part::Cite(state.numbers[n - 1])),
            ),
            Event::Sentence(sentence) => {
                let sentence = state.renumbered(*sentence);
                state.tokens += tokens::estimate(&sentence.text);
                state.sentences.push(sentence.clone());
                Event::Sentence(Box::new(sentence))
            }
            Event::Verdict(sentence) => {
                let sentence = state.renumbered(*sentence);
                state
                    .sentences
                    .iter_mut()
                    .filter(|known| known.id == sentence.id)
                    .for_each(|known| known.clone_from(&sentence));
                Event::Verdict(Box::new(sentence))
            }
            // Only the open section was thinking, so the earlier ones are given again.
            Event::Reset => {
                let first = state.first;
                state.sentences.truncate(first);
                self.outer.emit(Event::Reset);
                for sentence in &state.sentences {
                    sentence.parts.iter().for_each(|part| self.outer.emit(Event::of_part(sentence.id, part)));
                    self.outer.emit(Event::Sentence(Box::new(sentence.clone())));
                }
                return;
            }
            // The report is the model's if it wrote any section.
            Event::Progress(Progress::Writing { model }) => {
                if model.is_some() || state.sentences.is_empty() {
                    state.model = model;
                }
                Event::Progress(Progress::Writing { model: state.model.clone() })
            }
            Event::Read { mut pages } => {
                pages.retain(|page| state.pages.insert(page.url.clone()));
                Event::Read { pages }
            }
            Event::Skipped(skip) if !state.pages.insert(skip.url.clone()) => return,
            Event::Notice(notice) if notice.code == "not_in_sources" || !state.notices.insert(notice.code.clone()) => {
                return;
            }
            event => event,
        });
    }

    fn can_spare(&self, tokens: usize) -> bool {
        let spent = &mut self.state.lock().tokens;
        (*spent + tokens <= self.most_tokens).then(|| *spent += tokens).is_some()
    }

    fn keep(&self, document: Arc<Document>) {
        self.outer.keep(document);
    }

    fn hurried(&self) -> BoxFuture<'_, ()> {
        self.outer.hurried()
    }
}
