//! What others see of a thread, by a share link or in a project. Every field is named here, so a new one does not
//! compile until it is decided on.

use std::collections::HashSet;

use crate::{
    domain::{
        Answer, Kind, NoticeCode, Question, Scope, Search, Sentence, Source, Status, Thread, Turn, links,
        privacy::Reach,
    },
    models::chat::Picture,
    store::title_for,
    text::terms::hashed_terms,
};

/// One version of each finished turn, with no trace of the documents that its readers may not see.
pub struct SharedThread(Thread);

impl From<SharedThread> for Thread {
    fn from(shared: SharedThread) -> Self {
        shared.0
    }
}

/// They may see the web, and the files of a project.
#[derive(Clone, Copy)]
pub struct Readers<'a> {
    pub project: Option<&'a str>,
    /// The encoded paths of files that it no longer has.
    pub removed: &'a [&'a str],
}

impl Readers<'_> {
    pub const OF_A_LINK: Self = Self { project: None, removed: &[] };

    /// The finished turns that are left out for them.
    pub fn withheld(self, thread: &Thread) -> Vec<&Turn> {
        if thread.turns.iter().all(|turn| turn.question.reach().min(turn.answer.reach()) == Reach::Anyone) {
            return Vec::new();
        }
        let SharedThread(shared) = self.shown(thread);
        let is_shown = |turn: &Turn| shared.turns.iter().any(|shown| shown.answer.id == turn.answer.id);
        thread.best_versions().filter(|turn| turn.answer.status != Status::Running && !is_shown(turn)).collect()
    }

    fn may_see(self, source: &Source) -> bool {
        source.origin.reach() == Reach::Anyone || self.has_file(&source.url)
    }

    fn has_file(self, url: &str) -> bool {
        links::document_at(url).is_some_and(|(id, path)| Some(id) == self.project && !self.removed.contains(&path))
    }

    fn are_only_theirs(self, collections: &[String]) -> bool {
        !collections.is_empty() && collections.iter().all(|id| Some(id.as_str()) == self.project)
    }

    /// Research within documents makes its later searches of their words, even if it quotes none.
    fn may_read(self, turn: &Turn) -> bool {
        let Question { scope, project, .. } = &turn.question;
        let is_for_their_files = match project {
            Some(project) if scope.collections.is_empty() => Some(&*project.id) == self.project,
            _ => self.are_only_theirs(&scope.collections),
        };
        // A thread's attachments are searched too.
        let is_for_their_files = is_for_their_files && turn.answer.read.iter().all(|page| self.has_file(&page.url));
        (turn.question.reach() == Reach::Anyone || is_for_their_files) && !draws_on_documents(self, turn)
    }
}

/// A document that was merely considered does not count, if nothing in the answer can have come from it.
fn draws_on_documents(readers: Readers, Turn { question, answer, .. }: &Turn) -> bool {
    let (own, public): (Vec<&Source>, Vec<_>) = answer.sources.iter().partition(|it| !readers.may_see(it));
    // Only a question's answer lists all that its writer was given, and no words list what a picture shows.
    let is_unlisted = |source: &&Source| answer.kind != Kind::Question || Picture::kind(&source.site).is_some();
    if answer.recalled.as_ref().is_some_and(|from| !readers.are_only_theirs(from)) || own.iter().any(is_unlisted) {
        return true;
    }
    if own.is_empty() {
        return false;
    }
    let mut used =
        answer.sentences.iter().flat_map(|it| it.each_quote().map(|quote| &quote.source).chain(&it.citations));
    if used.any(|n| own.iter().any(|source| source.n == *n)) {
        return true;
    }
    if answer.model.is_none() && answer.status == Status::Answered {
        return false;
    }
    let is_sourceless = |it: &Sentence| it.verdict.is_flag() || (it.is_undecided() && it.citations.is_empty());
    let known = terms_of(public).chain(hashed_terms(&question.text)).collect();
    let secret = &terms_of(own).collect::<HashSet<_>>() - &known;
    answer.sentences.iter().any(is_sourceless)
        || hashed_terms(&answer.plain_text()).iter().any(|it| secret.contains(it))
}

/// Of all that a writer was given of them.
fn terms_of<'a>(sources: impl IntoIterator<Item = &'a Source>) -> impl Iterator<Item = u32> {
    let texts =
        sources.into_iter().flat_map(|it| it.passages.iter().map(|quote| &quote.text).chain([&it.title, &it.site]));
    texts.flat_map(|text| hashed_terms(text))
}

impl Readers<'_> {
    pub(super) fn shown(self, thread: &Thread) -> SharedThread {
        let (mut turns, mut shown_words) = (Vec::new(), HashSet::new());
        let hidden: Vec<&Turn> = thread.turns.iter().filter(|turn| !self.may_read(turn)).collect();
        for turn in thread.best_versions().filter(|turn| turn.answer.status != Status::Running && self.may_read(turn)) {
            // A follow-up's search and its model were given the earlier questions, even those that are left out here.
            let hidden = hidden.iter().filter(|other| other.position < turn.position);
            let hidden_words: HashSet<u32> = hidden.flat_map(|other| hashed_terms(&other.question.text)).collect();
            let public = turn.answer.sources.iter().filter(|source| self.may_see(source));
            shown_words.extend(terms_of(public).chain(hashed_terms(&turn.question.text)));
            let tells = |text: &str| {
                hashed_terms(text).into_iter().any(|word| hidden_words.contains(&word) && !shown_words.contains(&word))
            };
            if !tells(&turn.answer.text) {
                turns.push(for_strangers(self, turn.clone(), &tells));
            }
        }
        // A title that nobody chose is the first question, which may be one of those left out.
        let is_chosen = thread.turns.iter().all(|turn| title_for(&turn.question) != thread.title);
        let first = || turns.first().map(|first| title_for(&first.question)).unwrap_or_default();
        let title = if is_chosen { thread.title.clone() } else { first() };
        SharedThread(Thread {
            id: thread.id.clone(),
            title,
            share: None,
            project: None,
            is_pinned: false,
            asked_by: thread.asked_by.clone(),
            turns,
        })
    }
}

fn is_for_strangers(code: &NoticeCode) -> bool {
    use NoticeCode::*;
    match code {
        CheckerUnavailable | CutShort | FallbackModel | ModelUnavailable | NoResults | NotInSources
        | ProviderResting | NeedsModel | OwnLink | OwnWords | PartlyRead | ReadInParts | RankingDegraded | Repaired
        | ResearchBudget | ResearchTokens => true,
        // These may name a document, a collection, or a word from one.
        AttachmentsUnread | CollectionBarred | DocumentsIndexing | NotSaved | Respelt | UnreadableFile | Problem(_) => {
            false
        }
    }
}

/// `tells` says whether a text gives away a question that is left out.
fn for_strangers(
    readers: Readers,
    Turn { position, asked, question, answer, has_suggestions }: Turn,
    tells: &dyn Fn(&str) -> bool,
) -> Turn {
    let is_on_the_web = |url: &String| url.starts_with("http");
    let source =
        |source: Source| Source { copies: source.copies.into_iter().filter(is_on_the_web).collect(), ..source };
    let is_shown = |search: &Search| search.provider != Search::DOCUMENTS && !tells(&search.query);
    // A suggestion may be a heading of one of the documents.
    let may_suggest = answer.reach() == Reach::Anyone;
    let answer = Answer {
        id: answer.id,
        thread: answer.thread,
        question: answer.question,
        kind: answer.kind,
        recalled: None,
        rewritten: answer.rewritten.filter(|rewritten| !tells(rewritten)),
        status: answer.status,
        error: answer.error,
        text: answer.text,
        sentences: answer.sentences,
        sources: answer.sources.into_iter().filter(|it| readers.may_see(it)).map(source).collect(),
        read: answer.read.into_iter().filter(|page| is_on_the_web(&page.url)).collect(),
        skipped: answer.skipped.into_iter().filter(|page| is_on_the_web(&page.url)).collect(),
        notices: answer.notices.into_iter().filter(|it| is_for_strangers(&it.code) && !tells(&it.message)).collect(),
        searches: answer.searches.into_iter().filter(is_shown).collect(),
        plan: answer.plan.into_iter().filter(|step| !tells(&step.question)).collect(),
        model: answer.model,
        check: answer.check,
        related: answer.related.into_iter().filter(|related| may_suggest && !tells(related)).collect(),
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
        force_search: question.force_search,
        plan: question.plan.into_iter().filter(|planned| !tells(planned)).collect(),
        without: question.without.into_iter().filter(is_on_the_web).collect(),
        project: None,
    };
    Turn { position, asked, question, answer, has_suggestions }
}
