//! The answer as the steps write it. It is made of sections, of which a quick answer has one.
//! A step numbers its sources and sentences from the start, and here they get the whole answer's numbers.

use std::{collections::HashSet, sync::Arc};

use futures::future::BoxFuture;
use parking_lot::Mutex;

use super::Listener;
use crate::{
    domain::{
        Answer, Document, Event, Evidence, Excerpt, Notice, NoticeCode, PageRead, Part, Progress, Quote, Sentence,
        Skip, Source,
    },
    text::{self, markdown::escaped, quoting},
};

pub struct Output<'a> {
    pub listener: &'a dyn Listener,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    answer: Answer,
    /// The sources and the count of sentences before the open section.
    earlier_sources: Vec<Source>,
    first: usize,
    /// The answer's number for each of the open section's sources.
    numbers: Vec<usize>,
    /// Once progress is counted for the whole, that of its many small steps is not shown.
    is_counting: bool,
}

impl<'a> Output<'a> {
    pub fn to(listener: &'a dyn Listener) -> Self {
        Self { listener, state: Mutex::default() }
    }

    /// For events that hold no numbers.
    pub fn emit(&self, event: Event) {
        self.send(&mut self.state.lock(), event);
    }

    fn send(&self, state: &mut State, event: Event) {
        state.answer.apply(&event);
        self.listener.emit(event);
    }

    pub fn progress(&self, progress: Progress) {
        let (state, is_a_count) = (&mut *self.state.lock(), progress.counts_the_whole());
        state.is_counting |= is_a_count;
        if is_a_count || !state.is_counting {
            self.listener.emit(Event::Progress(progress));
        }
    }

    /// The answer is the model's if it wrote any section.
    pub fn writing(&self, model: Option<&str>) {
        let state = &mut *self.state.lock();
        let model = model.map(str::to_owned).or(state.answer.model.clone().filter(|_| state.first > 0));
        self.send(state, Event::Progress(Progress::Writing { model }));
    }

    pub fn notice(&self, code: NoticeCode, message: impl ToString) {
        self.add_notice(Notice::new(code, message));
    }

    /// Each is given once.
    pub fn add_notice(&self, notice: impl Into<Notice>) {
        let (notice, state) = (notice.into(), &mut *self.state.lock());
        if !state.answer.notices.contains(&notice) {
            self.send(state, Event::Notice(notice));
        }
    }

    pub fn has_noticed(&self, code: &NoticeCode) -> bool {
        self.state.lock().answer.notices.iter().any(|notice| notice.code == *code)
    }

    pub fn read(&self, mut pages: Vec<PageRead>) {
        let state = &mut *self.state.lock();
        pages.retain(|page| state.answer.read.iter().all(|known| known.url != page.url));
        self.send(state, Event::Read { pages });
    }

    pub fn skipped(&self, skip: Skip) {
        let state = &mut *self.state.lock();
        let Answer { read, skipped, .. } = &state.answer;
        if !read.iter().map(|page| &page.url).chain(skipped.iter().map(|page| &page.url)).any(|url| *url == skip.url) {
            self.send(state, Event::Skipped(skip));
        }
    }

    /// On the web, whether they could be read or not.
    pub fn pages_tried(&self) -> usize {
        let Answer { read, skipped, .. } = &self.state.lock().answer;
        let urls = read.iter().map(|page| &page.url).chain(skipped.iter().map(|page| &page.url));
        urls.filter(|url| url.starts_with("http")).collect::<HashSet<_>>().len()
    }

    /// Replaces the open section's sources. One that an earlier section used keeps its number.
    pub fn sources(&self, evidence: &[Evidence]) {
        evidence.iter().for_each(|evidence| self.listener.keep(evidence.document.clone()));
        self.list(evidence.iter().map(source));
    }

    fn list(&self, own: impl Iterator<Item = Source>) {
        let state = &mut *self.state.lock();
        let mut sources = state.earlier_sources.clone();
        state.numbers.clear();
        for mut new in own {
            let known = sources.iter().position(|known| known.url == new.url && known.hash == new.hash);
            let (n, passages) = (1 + known.unwrap_or(sources.len()), std::mem::take(&mut new.passages));
            sources.extend(known.is_none().then_some(Source { n, ..new }));
            let own = &mut sources[n - 1].passages;
            for passage in passages.into_iter().map(|passage| Quote { source: n, ..passage }) {
                own.extend(Some(passage).filter(|passage| own.iter().all(|known| known.span != passage.span)));
            }
            state.numbers.push(n);
        }
        self.send(state, Event::Sources { sources });
    }

    /// Makes what was written aside the open section.
    pub fn adopt(&self, section: &Answer) {
        let model = section.model.clone().or(self.state.lock().answer.model.clone());
        self.writing(model.as_deref());
        self.list(section.sources.iter().cloned());
        for sentence in &section.sentences {
            sentence.parts.iter().for_each(|part| self.part(sentence.id, part));
            self.settled(sentence.clone());
        }
    }

    pub fn answer(&self) -> Answer {
        self.state.lock().answer.clone()
    }

    pub fn part(&self, sentence: usize, part: &Part) {
        let state = &mut *self.state.lock();
        let part = if let Part::Cite(n) = part { &Part::Cite(state.numbers[n - 1]) } else { part };
        self.send(state, Event::of_part(state.first + sentence, part));
    }

    pub fn settled(&self, sentence: Sentence) {
        let state = &mut *self.state.lock();
        self.send(state, Event::Sentence(Box::new(state.renumbered(sentence))));
    }

    /// A settled sentence, with another mark.
    pub fn judged(&self, sentence: Sentence) {
        let state = &mut *self.state.lock();
        self.send(state, Event::Verdict(Box::new(state.renumbered(sentence))));
    }

    /// Takes back the open section's text. Readers can only drop all text, so the earlier sections are given again.
    pub fn reset(&self) {
        let state = &mut *self.state.lock();
        let earlier = state.answer.sentences[..state.first].to_vec();
        self.send(state, Event::Reset);
        earlier.into_iter().for_each(|sentence| self.send_whole(state, sentence));
    }

    /// A sentence that is already settled, with the answer's numbers.
    pub fn whole(&self, sentence: Sentence) {
        self.send_whole(&mut self.state.lock(), sentence);
    }

    fn send_whole(&self, state: &mut State, sentence: Sentence) {
        sentence.parts.iter().for_each(|part| self.send(state, Event::of_part(sentence.id, part)));
        self.send(state, Event::Sentence(Box::new(sentence)));
    }

    pub fn sentences(&self) -> Vec<Sentence> {
        self.state.lock().answer.sentences.clone()
    }

    pub fn said(&self) -> String {
        self.state.lock().answer.plain_text()
    }

    pub fn begin_section(&self, heading: Option<&str>) {
        if let Some(heading) = heading {
            let written = self.state.lock().answer.text.clone();
            // A section that was cut short may have left a block of code open.
            let fence =
                if written.lines().filter(|line| line.starts_with("```")).count() % 2 == 1 { "\n```" } else { "" };
            let gap = if written.is_empty() { "" } else { "\n\n" };
            self.say(vec![Part::Text(format!("{fence}{gap}## {}\n\n", escaped(&text::one_line(heading))))]);
        }
        let state = &mut *self.state.lock();
        (state.first, state.earlier_sources) = (state.answer.sentences.len(), state.answer.sources.clone());
    }

    /// A sentence of ibid's own, with the answer's numbers. It claims nothing, so it is not checked.
    pub fn say(&self, parts: Vec<Part>) {
        let state = &mut *self.state.lock();
        let id = state.answer.sentences.len();
        let words: String = parts.iter().filter(|part| matches!(part, Part::Text(_))).map(Part::markdown).collect();
        let text = text::markdown::unescaped(words.trim_start_matches(['\n', '#', '-', ' ', '`']).trim_end());
        let quotes =
            state.answer.sentences.iter().flat_map(|sentence| sentence.quotes.iter().chain(&sentence.conflict));
        let is_quoted = |words: &str| text.contains(text::shortened(words, 100).trim_end_matches('…'));
        let citations = Part::citations(&parts);
        let quotes =
            quotes.filter(|quote| citations.contains(&quote.source) && is_quoted(&quote.text)).cloned().collect();
        let sentence = Sentence { id, text, citations, quotes, parts, ..Sentence::default() };
        self.send_whole(state, sentence);
    }
}

/// Hears a section that is written before its turn. Only its notices and its pages go on at once.
pub struct Aside<'a>(&'a Output<'a>);

impl<'a> Aside<'a> {
    pub fn of(whole: &'a Output<'a>) -> Self {
        Self(whole)
    }
}

impl Listener for Aside<'_> {
    fn emit(&self, event: Event) {
        if let Event::Notice(notice) = event
            && !self.0.has_noticed(&notice.code)
        {
            self.0.add_notice(notice);
        }
    }

    fn keep(&self, document: Arc<Document>) {
        self.0.listener.keep(document);
    }

    fn hurried(&self) -> BoxFuture<'_, ()> {
        self.0.listener.hurried()
    }
}

impl State {
    fn renumbered(&self, mut sentence: Sentence) -> Sentence {
        sentence.id += self.first;
        sentence.renumber(|n| self.numbers[n - 1]);
        sentence
    }
}

fn passage(evidence: &Evidence, excerpt: &Excerpt) -> Quote {
    let score = Some((f64::from(excerpt.score) * 100.0).round() / 100.0);
    Quote { score, ..quoting::quote(evidence, 0, excerpt.units.clone()) }
}

/// Not yet numbered.
fn source(evidence: &Evidence) -> Source {
    Source {
        n: 0,
        url: evidence.url.clone(),
        title: evidence.metadata.title.clone(),
        site: evidence.metadata.site.clone().unwrap_or_default(),
        author: evidence.metadata.author.clone(),
        published: evidence.metadata.published.map(|date| date.to_string()),
        reference: evidence.metadata.reference.clone(),
        origin: evidence.origin,
        image: evidence.metadata.image.clone(),
        fetched: format!("{:.0}", evidence.fetched),
        hash: evidence.hash.clone(),
        passages: evidence.excerpts.iter().map(|excerpt| passage(evidence, excerpt)).collect(),
        copies: evidence.copies.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rank::samples::found;

    #[derive(Default)]
    struct Reader(Mutex<Answer>);

    impl Listener for Reader {
        fn emit(&self, event: Event) {
            self.0.lock().apply(&event);
        }

        fn keep(&self, _: Arc<Document>) {}

        fn hurried(&self) -> BoxFuture<'_, ()> {
            Box::pin(std::future::pending())
        }
    }

    fn write(output: &Output, words: &str, cited: usize) {
        let parts = vec![Part::Text(words.to_owned()), Part::Cite(cited)];
        parts.iter().for_each(|part| output.part(0, part));
        output.settled(Sentence { citations: vec![cited], parts, ..Sentence::default() });
    }

    #[test]
    fn sections_share_one_numbering_and_a_reset_takes_back_the_open_one_alone() {
        let (reader, pages) = (Reader::default(), found(&["One page.", "A second page.", "A third page."]));
        let output = Output::to(&reader);
        output.sources(&pages);
        output.sources(&pages[..2]);
        write(&output, "First ", 2);
        output.begin_section(Some("More"));
        output.sources(&[pages[2].clone(), pages[0].clone()]);
        write(&output, "Hm ", 2);
        output.reset();
        write(&output, "Second ", 1);
        output.begin_section(None);
        write(&output, " Third ", 2);
        let answer = reader.0.lock();
        assert_eq!(answer.text, "First [2]\n\n## More\n\nSecond [3] Third [1]");
        assert_eq!(answer.sources.iter().map(|source| source.n).collect::<Vec<_>>(), [1, 2, 3]);
        assert_eq!(answer.sentences[2].citations, [3]);
    }

    #[test]
    fn a_page_or_a_notice_that_comes_twice_counts_once() {
        let reader = Reader::default();
        let output = Output::to(&reader);
        for _ in 0..2 {
            output.notice(NoticeCode::CutShort, "Cut.");
            output.skipped(Skip { url: "https://a.test/".into(), reason: "gone".into() });
            output.read(vec![PageRead { url: "https://b.test/".into(), passages: 1, reused: false }]);
        }
        let answer = reader.0.lock();
        assert_eq!((answer.notices.len(), answer.skipped.len(), answer.read.len(), output.pages_tried()), (1, 1, 1, 2));
    }
}
