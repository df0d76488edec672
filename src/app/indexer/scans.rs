//! Recognises the text of scans and pictures, one file at a time, behind questions. A file that waits for it has a mark
//! at the end of its stamp, so the work outlasts a restart, and begins once Tesseract has been installed.

use std::{path::Path, sync::Arc};

use super::Indexer;
use crate::{
    domain::Document,
    pipeline::{Library, ReadError},
    store::{File, Stored},
};

pub(super) const MARK: &str = " scan";

/// What a file gave, with no recognition yet.
pub struct Reading {
    pub read: Result<Arc<Document>, String>,
    pub has_scans: bool,
}

impl Indexer {
    pub(in crate::app) fn reading(&self, read: Result<Arc<Document>, ReadError>) -> Reading {
        let has_scans = Library::has_scans(&read);
        let is_due = has_scans && self.pipeline.library.scanner.is_some();
        let cause =
            |error: ReadError| if is_due { "its text is still being recognised".to_owned() } else { error.to_string() };
        Reading { read: read.map_err(cause), has_scans }
    }

    /// Until none waits.
    pub async fn recognise_scans(&self) -> Stored<()> {
        let (store, library) = (&self.stores.main, &self.pipeline.library);
        while library.scanner.is_some() {
            let (folders, mut waiting) = (store.folders().await?, store.stamped(MARK).await?);
            waiting.retain(|(id, ..)| folders.iter().all(|each| *each.id != **id || self.is_in_use(each)));
            let Some(file) = waiting.into_iter().next() else { break };
            let (collection, path, stamp) = &file;
            let root = folders.iter().find(|each| *each.id == **collection).and_then(|each| each.folder.as_ref());
            self.pipeline.give_way().await;
            let bytes = match root {
                Some(root) => library.file_within(Path::new(root), path).await,
                None => Ok(store.upload(collection, path).await?.unwrap_or_default()),
            };
            let read = match &bytes {
                Ok(bytes) => library.read_with_scans(path, bytes, None).await,
                Err(error) => Err(error.clone()),
            };
            // A folder's file that failed is tried again after a restart, when Tesseract may have been mended.
            let mark = if read.is_err() && root.is_some() { &*self.failure_mark } else { "" };
            // It may have been changed or deleted meanwhile.
            if store.stamped(MARK).await?.contains(&file) {
                let (stamp, read) =
                    (format!("{}{mark}", stamp.trim_end_matches(MARK)), read.map_err(|error| error.to_string()));
                let upload = bytes.as_deref().ok().filter(|_| root.is_none());
                store.put(File { collection, path, stamp, upload, read: self.with_embedder(read) }).await?;
                self.has_pending.notify_one();
            }
        }
        Ok(())
    }
}
