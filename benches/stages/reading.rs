//! From a page's HTML to a checked sentence.

use std::sync::{
    LazyLock,
    atomic::{AtomicUsize, Ordering},
};

use divan::Bencher;
use fastrand::Rng;

use crate::{
    chunk::chunk as chunked,
    domain::{Draft, Evidence, Part},
    extract::html,
    fitted::Judge,
    rank::{self, Ranker, copies},
    samples::{self, MODELS, PARAGRAPHS, QUESTION, RUNTIME},
    text::language::Language,
    verify::{Checker, Claim},
    write::{ReplyReader, prompt},
};

#[divan::bench(args = [PARAGRAPHS, 10 * PARAGRAPHS])]
fn extract(bencher: Bencher, paragraphs: usize) {
    let page = samples::page(&mut Rng::with_seed(1), paragraphs);
    bencher.bench(|| html::main_content(&page));
}

#[divan::bench(args = [PARAGRAPHS, 10 * PARAGRAPHS])]
fn chunk(bencher: Bencher, paragraphs: usize) {
    let page = html::main_content(&samples::page(&mut Rng::with_seed(1), paragraphs)).unwrap();
    bencher.with_inputs(|| page.clone()).bench_values(chunked);
}

/// Each round has new pages, so that no embedding is cached.
#[divan::bench(args = [10, 100], sample_count = 10)]
fn rank(bencher: Bencher, results: usize) {
    let mut random = Rng::with_seed(results as u64);
    LazyLock::force(&MODELS);
    bencher
        .with_inputs(|| samples::results(&mut random, results))
        .bench_local_values(|found| evidence(&copies::merge(QUESTION, found)));
}

fn evidence(found: &[Evidence]) -> Vec<Evidence> {
    let judge = Judge::default();
    let ranker = Ranker { models: &MODELS, judge, language: Language::ENGLISH, effort: judge.efforts().chat_model };
    let ranking = RUNTIME.block_on(ranker.rank(QUESTION, found));
    rank::pack(&ranking, &[], found, judge.thresholds(), 2000, prompt::label_tokens)
}

#[divan::bench(args = [5, 50])]
fn read_a_reply(bencher: Bencher, sentences: usize) {
    let mut random = Rng::with_seed(1);
    let reply: String = (0..sentences).map(|_| samples::sentence(&mut random) + " [1] ").collect();
    bencher.bench(|| {
        let mut reader = ReplyReader::new(5);
        reply.split_inclusive(' ').map(|token| reader.push(token).len()).sum::<usize>()
    });
}

#[divan::bench(sample_count = 20)]
fn check_a_sentence(bencher: Bencher) {
    let (models, sources) = (&*MODELS, evidence(&samples::results(&mut Rng::with_seed(1), 10)));
    let text = sources[0].document.unit_text(sources[0].excerpts[0].units.start).replacen("The", "This", 1);
    let draft =
        Draft { parts: vec![Part::Text(text.clone()), Part::Cite(1)], text, is_prose: true, ..Draft::default() };
    let checker = Checker::new(models, &sources);
    // The models' readings are remembered, so each round has a claim of its own.
    let rounds = AtomicUsize::new(0);
    bencher.bench(|| {
        let text = format!("{}{}", draft.text, ".".repeat(rounds.fetch_add(1, Ordering::Relaxed)));
        let claim = Claim { text, words: String::new(), column: None, states: 1.0 };
        RUNTIME.block_on(checker.settle(draft.clone(), vec![claim], Language::ENGLISH)).sentence
    });
}
