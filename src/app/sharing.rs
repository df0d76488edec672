//! What the reader of a share link sees. Every field is named here, so a new one does not compile until it is decided on.

use std::collections::HashSet;

use crate::{
    domain::{Answer, NoticeCode, Question, Scope, Search, Source, Status, Thread, Turn},
    store::title_for,
    text::terms::hashed_terms,
};

/// One version of each finished turn, with no trace of the owner's documents.
pub struct SharedThread(Thread);

impl From<SharedThread> for Thread {
    fn from(shared: SharedThread) -> Self {
        shared.0
    }
}

impl SharedThread {
    pub(super) fn of(thread: &Thread) -> Self {
        let (mut turns, mut shown_words) = (Vec::new(), HashSet::new());
        for turn in thread.best_versions().filter(|turn| turn.answer.status != Status::Running && turn.is_public()) {
            // A follow-up's search and its model were given the earlier questions, even those that are left out here.
            let hidden = thread.turns.iter().filter(|other| other.position < turn.position && !other.is_public());
            let hidden_words: HashSet<u32> = hidden.flat_map(|other| hashed_terms(&other.question.text)).collect();
            let sources = turn.answer.sources.iter();
            let read = sources.flat_map(|source| source.passages.iter().map(|it| &it.text).chain([&source.title]));
            shown_words.extend(read.chain([&turn.question.text]).flat_map(|text| hashed_terms(text)));
            let tells = |text: &str| {
                hashed_terms(text).into_iter().any(|word| hidden_words.contains(&word) && !shown_words.contains(&word))
            };
            if !tells(&turn.answer.text) {
                turns.push(for_strangers(turn.clone(), &tells));
            }
        }
        // A title that nobody chose is the first question, which may be one of those left out.
        let is_chosen = thread.turns.iter().all(|turn| title_for(&turn.question) != thread.title);
        let first = || turns.first().map(|first| title_for(&first.question)).unwrap_or_default();
        let title = if is_chosen { thread.title.clone() } else { first() };
        Self(Thread { id: thread.id.clone(), title, share: None, turns })
    }
}

fn is_for_strangers(code: &NoticeCode) -> bool {
    use NoticeCode::*;
    match code {
        CheckerUnavailable | CutShort | ModelUnavailable | NoResults | NotInSources | ProviderResting
        | RankingDegraded | Repaired | ResearchBudget | ResearchTokens => true,
        // These may name a document, a collection, or a word from one.
        CollectionBarred | DocumentsIndexing | NotSaved | Respelt | UnreadableFile | Problem(_) => false,
    }
}

/// `tells` says whether a text gives away a question that is left out.
fn for_strangers(
    Turn { position, asked, question, answer, has_suggestions }: Turn,
    tells: &dyn Fn(&str) -> bool,
) -> Turn {
    let is_on_the_web = |url: &String| url.starts_with("http");
    let source =
        |source: Source| Source { copies: source.copies.into_iter().filter(is_on_the_web).collect(), ..source };
    let is_shown = |search: &Search| search.provider != Search::DOCUMENTS && !tells(&search.query);
    let answer = Answer {
        id: answer.id,
        thread: answer.thread,
        question: answer.question,
        rewritten: answer.rewritten.filter(|rewritten| !tells(rewritten)),
        status: answer.status,
        error: answer.error,
        text: answer.text,
        sentences: answer.sentences,
        sources: answer.sources.into_iter().map(source).collect(),
        read: answer.read.into_iter().filter(|page| is_on_the_web(&page.url)).collect(),
        skipped: answer.skipped.into_iter().filter(|page| is_on_the_web(&page.url)).collect(),
        notices: answer.notices.into_iter().filter(|it| is_for_strangers(&it.code) && !tells(&it.message)).collect(),
        searches: answer.searches.into_iter().filter(is_shown).collect(),
        plan: answer.plan.into_iter().filter(|step| !tells(&step.question)).collect(),
        model: answer.model,
        check: answer.check,
        related: answer.related.into_iter().filter(|related| !tells(related)).collect(),
        timeline: answer.timeline,
        usage: answer.usage,
        progress: None,
    };
    let question = Question {
        text: question.text,
        scope: Scope { collections: Vec::new(), ..question.scope },
        mode: question.mode,
        model: question.model,
        length: question.length,
        without: question.without.into_iter().filter(is_on_the_web).collect(),
    };
    Turn { position, asked, question, answer, has_suggestions }
}
