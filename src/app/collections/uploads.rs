//! Taking files in.

use std::sync::Arc;

use serde::Serialize;

use super::{Collections, Refused};
use crate::{
    domain::{Collection, CollectionId, Document, ThreadId, User},
    text,
};

const MAX_PATH_CHARS: usize = 500;

#[derive(Clone)]
pub struct Upload {
    pub name: String,
    pub bytes: Arc<[u8]>,
}

/// What became of one uploaded file.
#[derive(Serialize, utoipa::ToSchema)]
pub struct Uploaded {
    pub path: String,
    pub error: Option<String>,
}

/// An upload that has been read, and not yet stored.
pub(in crate::app) struct Parsed {
    pub path: String,
    bytes: Arc<[u8]>,
    pub read: Result<Arc<Document>, String>,
}

impl Collections {
    /// A file with the name of an earlier one replaces it, unless it cannot be read.
    pub async fn upload(&self, user: &User, id: &CollectionId, files: Vec<Upload>) -> Result<Vec<Uploaded>, Refused> {
        let collection = self.uploadable(user, id).await?;
        self.shelve(&collection, self.parse(user, files).await?).await
    }

    pub async fn attach(&self, user: &User, thread: &ThreadId, files: Vec<Upload>) -> Result<Vec<Uploaded>, Refused> {
        if self.stores.of(thread).await?.answer_count(user, thread).await? == 0 {
            return Err(Refused::NotFound("thread"));
        }
        self.attach_parsed(user, thread, self.parse(user, files).await?).await
    }

    pub(in crate::app) async fn attach_parsed(
        &self,
        user: &User,
        thread: &ThreadId,
        files: Vec<Parsed>,
    ) -> Result<Vec<Uploaded>, Refused> {
        let (id, name) = (Collection::of_attachments(thread), "Attached files".to_owned());
        let collection =
            Collection { id, owner: user.id.clone(), name, thread: Some(thread.to_owned()), ..Collection::default() };
        self.stores.of(thread).await?.add_collection(&collection).await?;
        self.shelve(&collection, files).await
    }

    /// The paths of a thread's first attachments, and the number of them all.
    pub async fn attached(
        &self,
        user: &User,
        thread: &ThreadId,
        count: usize,
    ) -> Result<(Vec<String>, usize), Refused> {
        let collection = match self.get(user, &Collection::of_attachments(thread)).await {
            Err(Refused::NotFound(_)) => return Ok((Vec::new(), 0)),
            found => found?,
        };
        let first = self.documents(user, &collection.id, 0, count).await?.into_iter().map(|file| file.path);
        Ok((first.collect(), self.totals(&collection).await?.documents))
    }

    pub(in crate::app) async fn parse(&self, user: &User, files: Vec<Upload>) -> Result<Vec<Parsed>, Refused> {
        if files.is_empty() {
            return Ok(Vec::new());
        }
        self.quotas.pace_small_job(user).await?;
        let mut room =
            self.settings.server.upload_bytes.saturating_sub(self.stores.main.uploaded_bytes(&user.id).await?);
        let mut parsed: Vec<Parsed> = Vec::new();
        for Upload { name, bytes } in files {
            let own = path_for(&name);
            let mut paths = [own.clone()].into_iter().chain((2..).map(|number| format!("({number}) {own}")));
            let path = paths.find(|path| parsed.iter().all(|other| other.path != *path)).unwrap_or(own.clone());
            let read = match room.checked_sub(bytes.len()) {
                Some(_) => self.pipeline.library.read_bytes(&path, &bytes).await.map_err(|error| error.to_string()),
                None => Err("your uploads have no room for it; delete some, or raise IBID_UPLOADS_MB".to_owned()),
            };
            room -= if read.is_ok() { bytes.len() } else { 0 };
            parsed.push(Parsed { path, bytes, read });
        }
        Ok(parsed)
    }

    async fn shelve(&self, collection: &Collection, files: Vec<Parsed>) -> Result<Vec<Uploaded>, Refused> {
        let mut outcomes = Vec::new();
        for Parsed { path, bytes, read } in files {
            if read.is_ok() {
                // Private threads share a little memory, so they keep a file's text and not the file.
                let kept = if self.stores.is_in_memory(&collection.id) { &[] } else { &*bytes };
                self.indexer.put_upload(&collection.id, &path, kept, read.clone()).await?;
            }
            outcomes.push(Uploaded { path, error: read.err() });
        }
        Ok(outcomes)
    }
}

/// The name without the folders that some browsers send with it.
fn path_for(name: &str) -> String {
    let name = text::one_line(name.rsplit(['/', '\\']).next().unwrap_or_default());
    let name = &name[name.char_indices().rev().nth(MAX_PATH_CHARS).map_or(0, |(at, _)| at)..];
    if name.trim_matches('.').is_empty() { "unnamed".to_owned() } else { name.to_owned() }
}
