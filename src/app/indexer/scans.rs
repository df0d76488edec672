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

    /// Those that wait now. While Tesseract cannot work, they go on waiting.
    pub async fn recognise_scans(&self) -> Stored<()> {
        let (store, library) = (&self.stores.main, &self.pipeline.library);
        let Some(scanner) = &library.scanner else { return Ok(()) };
        let (folders, mut waiting) = (store.folders().await?, store.stamped(MARK).await?);
        waiting.retain(|(id, ..)| folders.iter().all(|each| *each.id != **id || self.is_in_use(each)));
        if waiting.is_empty() || scanner.examine().await.inspect_err(|cause| tracing::warn!("{cause}")).is_err() {
            return Ok(());
        }
        for (collection, path, stamp) in &waiting {
            let root = folders.iter().find(|each| *each.id == **collection).and_then(|each| each.folder.as_ref());
            self.pipeline.give_way().await;
            if !store.has_stamp(collection, path, stamp).await? {
                continue;
            }
            let bytes = match root {
                Some(root) => library.file_within(Path::new(root), path).await.ok(),
                None => store.upload(collection, path).await?,
            };
            // Its drive may be away for a while.
            let Some(bytes) = bytes else { continue };
            let read = library.read_with_scans(path, &bytes, None).await.map_err(|error| error.to_string());
            // It may have been changed or deleted meanwhile.
            if store.has_stamp(collection, path, stamp).await? {
                let (stamp, upload) = (stamp.trim_end_matches(MARK).to_owned(), root.is_none().then_some(&*bytes));
                store.put(File { collection, path, stamp, upload, read: self.with_embedder(read) }).await?;
                self.has_pending.notify_one();
            }
        }
        Ok(())
    }
}
