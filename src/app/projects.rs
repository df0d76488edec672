//! The threads in a project: moving them, reading other people's, and exporting them all.

use std::{
    collections::HashSet,
    fs::File,
    io::{Seek, Write},
    sync::Arc,
};

use percent_encoding::percent_decode_str;
use serde_json::json;
use tokio::task::block_in_place;

use super::{
    Among, Collections, Listing, Parts, Quotas, Readers, Refused, Stores, Turns,
    archive::{self, Archive},
};
use crate::{
    config::Settings,
    cpu,
    domain::{Collection, CollectionId, Id, Thread, ThreadId, ThreadSummary, User, links},
    export::{self, Format},
    store::Stored,
};

/// One bibliography needs them all in memory.
const MAX_EXPORTED_ANSWERS: usize = 10_000;
const UNTITLED: &str = "A thread with no answer to show";

#[derive(Clone, Copy, PartialEq)]
pub enum Export {
    /// With the files, the evidence, and the threads in every other format.
    Whole,
    Threads(Format),
}

impl Export {
    /// Each with its extension, its name and its media type.
    pub fn all() -> impl Iterator<Item = (Self, &'static str, &'static str, &'static str)> {
        let formats = Format::ALL.into_iter().filter(|(format, ..)| *format != Format::Json);
        [(Self::Whole, "zip", "Everything, with the uploads", "application/zip")]
            .into_iter()
            .chain(formats.map(|(format, extension, name, kind)| (Self::Threads(format), extension, name, kind)))
    }

    /// With its media type.
    pub fn named(extension: &str) -> Result<(Self, &'static str), Refused> {
        let found = Self::all().find(|(_, known, ..)| known.eq_ignore_ascii_case(extension));
        let unknown =
            || Refused::invalid("invalid_request", "A project is exported as zip, docx, md, bib or ris. Choose one.");
        found.map(|(export, .., media_type)| (export, media_type)).ok_or_else(unknown)
    }
}

pub struct Projects {
    settings: Arc<Settings>,
    stores: Arc<Stores>,
    quotas: Arc<Quotas>,
    collections: Arc<Collections>,
}

impl Projects {
    pub(super) fn new(parts: &Parts, collections: &Arc<Collections>) -> Self {
        let Parts { settings, stores, quotas, .. } = parts.clone();
        Self { settings, stores, quotas, collections: collections.clone() }
    }

    /// `into` is a name or an id. With none, the thread leaves its project.
    pub async fn move_thread(&self, user: &User, thread: &ThreadId, into: Option<&str>) -> Result<(), Refused> {
        let project = match into {
            Some(_) if thread.is_private() => {
                return Err(Refused::invalid(
                    "invalid_request",
                    "A private thread is not kept. Ask again in the project.",
                ));
            }
            Some(name) => Some(self.collections.project_named(user, name).await?.id),
            None => None,
        };
        let is_moved = self.stores.of(thread).await?.move_thread(user, thread, project.as_deref()).await?;
        is_moved.then_some(()).ok_or(Refused::NotFound("thread"))
    }

    /// It stays in its owner's history.
    pub async fn take_out(&self, user: &User, project: &CollectionId, thread: &ThreadId) -> Result<(), Refused> {
        if self.stores.main.take_out(user, project, thread).await? {
            return Ok(());
        }
        self.thread(user, project, thread, Turns::First).await?;
        Err(Refused::Forbidden("Only the thread's owner or the project's can take it out. Ask them."))
    }

    /// Everyone's, the latest first.
    pub async fn threads(
        &self,
        user: &User,
        project: &CollectionId,
        before: Option<i64>,
        count: usize,
    ) -> Result<Vec<ThreadSummary>, Refused> {
        self.collections.get(user, project).await?;
        let listing = Listing { among: Among::Project(project), before, count, search: "" };
        let mut threads = self.stores.main.threads(user, listing).await?;
        // A title may be a first question that is left out.
        for summary in threads.iter_mut().filter(|summary| summary.asked_by.is_some()) {
            let mut shown = self.shown(user, project, &summary.id, Turns::First).await?;
            if shown.as_ref().is_some_and(|shown| shown.title != summary.title) {
                shown = self.shown(user, project, &summary.id, Turns::All).await?;
            }
            summary.title = shown.map_or_else(|| UNTITLED.to_owned(), |shown| shown.title);
        }
        Ok(threads)
    }

    pub async fn showing(&self, user: &User, thread: &ThreadId) -> Result<Option<CollectionId>, Refused> {
        Ok(self.stores.main.project_showing(user, thread).await?)
    }

    /// As the project's other people see it.
    pub async fn thread(
        &self,
        user: &User,
        project: &CollectionId,
        id: &ThreadId,
        which: Turns<'_>,
    ) -> Result<Thread, Refused> {
        self.collections.get(user, project).await?;
        let thread = self.shown(user, project, id, which).await?.ok_or(Refused::NotFound("thread"))?;
        Ok(thread.rebased(&self.settings.server.base_path))
    }

    async fn shown(&self, user: &User, project: &str, id: &str, which: Turns<'_>) -> Stored<Option<Thread>> {
        let store = &self.stores.main;
        let Some(thread) = cpu::apart(store.thread_in_project(user, project, id, which)).await? else {
            return Ok(None);
        };
        let sources = thread.turns.iter().flat_map(|turn| &turn.answer.sources);
        let files: HashSet<_> = sources.filter_map(|source| links::document_at(&source.url)).collect();
        let mut removed = Vec::new();
        for (_, path) in files.into_iter().filter(|(collection, _)| *collection == project) {
            if store.document_at(project, &percent_decode_str(path).decode_utf8_lossy()).await?.is_none() {
                removed.push(path);
            }
        }
        let mut shown =
            Thread::from(block_in_place(|| Readers { project: Some(project), removed: &removed }.shown(&thread)));
        if shown.title.is_empty() {
            UNTITLED.clone_into(&mut shown.title);
        }
        Ok(Some(shown))
    }

    /// A file that has no name, and so is gone once it is closed. `url` is the server's address.
    pub async fn export(&self, user: &User, project: &Collection, export: Export, url: &str) -> Result<File, Refused> {
        let listed = self.threads(user, &project.id, None, MAX_EXPORTED_ANSWERS + 1).await?;
        if listed.iter().map(|thread| thread.questions).sum::<usize>() > MAX_EXPORTED_ANSWERS {
            let message = format!(
                "At most {MAX_EXPORTED_ANSWERS} answers are exported at once. Move some threads to another project."
            );
            return Err(Refused::invalid("project_too_large", message));
        }
        self.quotas.pace_small_job(user).await?;
        let (_permit, store) = (archive::export_permit()?, &self.stores.main);
        let (mut archive, mut threads) = (Archive::new()?, Vec::new());
        for summary in listed.iter().rev() {
            let thread = match summary.asked_by {
                None => cpu::apart(store.thread(user, &summary.id)).await?,
                Some(_) => self.shown(user, &project.id, &summary.id, Turns::All).await?,
            };
            let Some(thread) = thread.map(|thread| thread.rebased(url)) else { continue };
            if export == Export::Whole {
                archive.add_thread(&thread)?;
            }
            // What was read for another's answer may be a file's former text, which is not the reader's to see.
            if export == Export::Whole && summary.asked_by.is_none() {
                archive.add_pages(store, &thread).await?;
                let folder = format!("threads/{}/files", thread.id);
                archive.add_uploads(store, &Collection::of_attachments(&thread.id), &folder).await?;
            }
            threads.push(export::for_reading(thread));
        }
        let written = |format: Format| block_in_place(|| format.write_project(project, &threads));
        if let Export::Threads(format) = export {
            return Ok(in_a_file(&written(format))?);
        }
        for (name, format) in [
            ("project.docx", Format::Word),
            ("project.md", Format::Markdown),
            ("bibliography.bib", Format::BibTex),
            ("bibliography.ris", Format::Ris),
        ] {
            archive.add(name, written(format))?;
        }
        archive.add("project.json", format!("{:#}\n", json!({"project": project, "threads": listed})))?;
        archive.add_uploads(store, &project.id, "files").await?;
        Ok(archive.finish()?)
    }
}

fn in_a_file(bytes: &[u8]) -> Stored<File> {
    let mut file = tempfile::tempfile()?;
    block_in_place(|| file.write_all(bytes))?;
    file.rewind()?;
    Ok(file)
}
