//! Chooses the collections that a question may search.

use super::{Collections, Refused};
use crate::{
    domain::{Collection, Notice, NoticeCode, Question, ThreadId, User, Within, privacy::Reach},
    pipeline::Shelf,
};

impl Collections {
    /// What this question may search. It falls back on quotations if all of that is barred from its model.
    pub(in crate::app) async fn shelves(
        &self,
        user: &User,
        thread: &ThreadId,
        question: &mut Question,
        is_for_an_agent: bool,
    ) -> Result<(Vec<Shelf>, Option<Notice>), Refused> {
        let (scope, mut shelves) = (&question.scope, Vec::new());
        // Someone who names sites wants those sites only.
        let wants_all =
            scope.within == Within::Documents || (scope.within == Within::Both && scope.include_domains.is_empty());
        let is_wanted = |each: &Collection| match &scope.collections[..] {
            _ if each.thread.is_some() => scope.within != Within::Web,
            [] => wants_all,
            named => named.iter().any(|id| **id == *each.id) && scope.within != Within::Web,
        };
        let private = if self.stores.is_in_memory(thread) { Some(self.stores.of(thread).await?) } else { None };
        for store in [Some(&self.stores.main), private].into_iter().flatten() {
            let mut collections = store.collections(user, thread).await?;
            collections.retain(|each| self.indexer.is_in_use(each) && is_wanted(each));
            shelves.push(Shelf { store: store.clone(), collections });
        }
        let all = || shelves.iter().flat_map(|shelf| &shelf.collections);
        let needed = if is_for_an_agent {
            Some(Reach::AnyModel)
        } else {
            self.pipeline.chat_for(question).map(|chat| chat.needs())
        };
        let is_barred = |each: &Collection| needed.is_some_and(|needed| each.reach() < needed);
        let barred: Vec<&str> = all().filter(|each| is_barred(each)).map(|each| each.name.as_str()).collect();
        let mut notice = None;
        if !barred.is_empty() {
            let bar = format!("{} may not go to a hosted model", barred.join(", "));
            if !is_for_an_agent && scope.within == Within::Documents && all().all(is_barred) {
                notice = Some(format!("{bar}, so this answer quotes instead."));
                question.model = Some(Question::NO_MODEL.to_owned());
            } else {
                let advice = if is_for_an_agent { "Ask in ibid itself" } else { "Choose no model" };
                notice = Some(format!("{bar}, and was not searched. {advice} to quote from it."));
                shelves.iter_mut().for_each(|shelf| shelf.collections.retain(|each| !is_barred(each)));
            }
        }
        shelves.retain(|shelf| !shelf.collections.is_empty());
        Ok((shelves, notice.map(|message| Notice::new(NoticeCode::CollectionBarred, message))))
    }
}
