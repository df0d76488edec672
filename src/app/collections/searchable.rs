//! Chooses the collections that a question may search.

use super::{Collections, Refused};
use crate::{
    domain::{Collection, Notice, NoticeCode, Question, ThreadId, User, Within, privacy::Reach},
    pipeline::Shelf,
};

pub(in crate::app) struct Asked {
    pub is_for_an_agent: bool,
    pub with_files: bool,
}

impl Collections {
    /// What this question may search. It falls back on quotations if all of that is barred from its model.
    pub(in crate::app) async fn shelves(
        &self,
        user: &User,
        thread: &ThreadId,
        question: &mut Question,
        Asked { is_for_an_agent, with_files }: Asked,
    ) -> Result<(Vec<Shelf>, Vec<Notice>), Refused> {
        let (scope, mut shelves, mut notices) = (&question.scope, Vec::new(), Vec::new());
        let attachments = Collection::of_attachments(thread);
        let has_attachments = self.stores.of(thread).await?.totals(&attachments).await?.documents > 0;
        // Someone who attaches a file to this very question wants it read.
        let wants_attachments = has_attachments && (with_files || scope.within != Within::Web);
        if has_attachments && !wants_attachments {
            let message = "The attached files were not read, because this question is for the web only. Choose With files to use them.";
            notices.push(Notice::new(NoticeCode::AttachmentsUnread, message));
        }
        // Someone who names sites wants those sites only.
        let wants_all =
            scope.within == Within::Documents || (scope.within == Within::Both && scope.include_domains.is_empty());
        let is_wanted = |each: &Collection| match &scope.collections[..] {
            _ if each.thread.is_some() => wants_attachments,
            [] => match &question.project {
                Some(project) => project.id == each.id && scope.within != Within::Web,
                None => wants_all && !each.apart,
            },
            // A project's filters may name others' files besides its own.
            named => {
                let own = question.project.iter().filter(|it| it.chosen.collections.is_empty()).map(|it| &*it.id);
                named.iter().map(String::as_str).chain(own).any(|id| *id == *each.id) && scope.within != Within::Web
            }
        };
        let private = if self.stores.is_in_memory(thread) { Some(self.stores.of(thread).await?) } else { None };
        for store in [Some(&self.stores.main), private].into_iter().flatten() {
            let mut collections = store.collections(user, thread).await?;
            collections.retain(|each| self.indexer.is_in_use(each) && each.is_searchable() && is_wanted(each));
            shelves.push(Shelf { store: store.clone(), collections });
        }
        let all = || shelves.iter().flat_map(|shelf| &shelf.collections);
        let needed = if is_for_an_agent {
            Some(Reach::AnyModel)
        } else {
            self.pipeline.providers().chat_for(question).map(|chat| chat.needs())
        };
        let is_barred = |each: &Collection| needed.is_some_and(|needed| each.reach() < needed);
        let barred: Vec<&str> = all().filter(|each| is_barred(each)).map(|each| each.name.as_str()).collect();
        let mut notice = None;
        if !barred.is_empty() {
            let rule = format!("{} may not go to a hosted model", barred.join(", "));
            if !is_for_an_agent && scope.within == Within::Documents && all().all(is_barred) {
                notice = Some(format!("{rule}, so this answer quotes instead."));
                question.model = Some(Question::NO_MODEL.to_owned());
            } else {
                let advice = if is_for_an_agent { "Ask in ibid itself" } else { "Choose Quotations as the model" };
                notice = Some(format!("{rule}, and was not searched. {advice} to quote from it."));
                shelves.iter_mut().for_each(|shelf| shelf.collections.retain(|each| !is_barred(each)));
            }
        }
        shelves.retain(|shelf| !shelf.collections.is_empty());
        notices.extend(notice.map(|message| Notice::new(NoticeCode::CollectionBarred, message)));
        Ok((shelves, notices))
    }
}
