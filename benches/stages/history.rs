//! The store, as threads and the history grow.

use divan::Bencher;
use fastrand::Rng;
use tempfile::TempDir;

use crate::{
    domain::{Answer, Question, Sentence, Status, User},
    samples::{self, QUESTION, RUNTIME},
    store::{Listing, Opening, Store, new_id},
};

/// An answer of the usual stored size, some 25 kB.
async fn add(store: &Store, thread: &str, is_new_thread: bool, random: &mut Rng) {
    let (id, question) = (new_id(), Question { text: QUESTION.to_owned(), ..Question::default() });
    store
        .begin(
            &User::local(),
            Opening { id: &id, thread, is_new_thread, project: None, position: None, question: &question },
        )
        .await
        .unwrap();
    let sentence = Sentence { text: samples::sentence(random), ..Sentence::default() };
    let text = (0..5).map(|_| samples::sentence(random)).collect();
    let answer =
        Answer { id: id.into(), text, status: Status::Answered, sentences: vec![sentence; 100], ..Answer::default() };
    store.finish(&answer).await.unwrap();
}

/// With the id of the last thread.
fn filled(threads: usize, turns: usize) -> (TempDir, Store, String) {
    let (folder, mut random, mut thread) = (TempDir::new().unwrap(), Rng::with_seed(1), String::new());
    let store = RUNTIME.block_on(Store::in_file(&Store::file_in(folder.path()))).unwrap();
    for turn in (0..threads).flat_map(|_| 0..turns) {
        if turn == 0 {
            thread = new_id();
        }
        RUNTIME.block_on(add(&store, &thread, turn == 0, &mut random));
    }
    (folder, store, thread)
}

#[divan::bench(args = [1000, 10_000])]
fn save_an_answer(bencher: Bencher, threads: usize) {
    let (_folder, store, _) = filled(threads, 1);
    bencher.bench(|| RUNTIME.block_on(add(&store, &new_id(), true, &mut Rng::with_seed(1))));
}

/// A word that no thread has is the slowest to search for.
#[divan::bench(args = [1000, 10_000], sample_count = 10)]
fn search_the_history(bencher: Bencher, threads: usize) {
    let (_folder, store, _) = filled(threads, 1);
    bencher.bench(|| {
        RUNTIME
            .block_on(store.threads(&User::local(), Listing { search: "absent", count: 40, ..Listing::default() }))
            .unwrap()
    });
}

#[divan::bench(args = [5, 50])]
fn load_a_thread(bencher: Bencher, turns: usize) {
    let (_folder, store, thread) = filled(1, turns);
    bencher.bench(|| RUNTIME.block_on(store.thread(&User::local(), &thread)).unwrap());
}

#[divan::bench(args = [5, 50])]
fn recall_for_a_follow_up(bencher: Bencher, turns: usize) {
    let (_folder, store, thread) = filled(1, turns);
    bencher.bench(|| RUNTIME.block_on(store.turns_before(&User::local(), &thread, i64::MAX, 4)).unwrap());
}
