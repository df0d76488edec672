//! Giving a document back: as it is, as it was when an answer cited it, or as its file.

use std::{path::Path, sync::Arc};

use super::{Collections, Refused};
use crate::domain::{CollectionId, Document, Page, User};

/// Which text a link to a document leads to.
#[derive(Clone, Copy, PartialEq)]
pub enum Version {
    Current,
    /// The same, in a private thread, which keeps a file's text and not the file.
    TextOnly,
    /// The cited text, of a file that has changed since.
    Replaced,
    /// The cited text, of a file that is gone.
    Removed,
    /// The file's text now, because none of the reader's threads holds the cited one.
    Later,
}

impl Collections {
    /// `hash` is that of the text that was cited.
    pub async fn as_read(
        &self,
        user: &User,
        id: &CollectionId,
        path: &str,
        hash: Option<&str>,
    ) -> Result<(Page, Version), Refused> {
        let current = match self.document(user, id, path).await {
            Err(Refused::NotFound(_)) => None,
            found => Some(found?.page.clone()),
        };
        let mut version = if self.stores.is_in_memory(id) { Version::TextOnly } else { Version::Current };
        if let Some(hash) = hash.filter(|hash| current.as_ref().is_none_or(|page| page.hash() != *hash)) {
            for store in self.stores.in_memory().into_iter().chain([&self.stores.main]) {
                if let Some(cited) = store.page_read_by(user, hash).await? {
                    return Ok((cited, if current.is_some() { Version::Replaced } else { Version::Removed }));
                }
            }
            version = Version::Later;
        }
        Ok((current.ok_or(Refused::NotFound("document"))?, version))
    }

    pub async fn document(&self, user: &User, id: &CollectionId, path: &str) -> Result<Arc<Document>, Refused> {
        self.get(user, id).await?;
        let store = self.stores.of(id).await?;
        let (document, stamp) = store.document_at(id, path).await?.ok_or(Refused::NotFound("document"))?;
        store.content(&document, &stamp).await?.ok_or(Refused::NotFound("document"))
    }

    /// The file itself. From a folder, only one that has been indexed and still lies inside it.
    pub async fn original(&self, user: &User, id: &CollectionId, path: &str) -> Result<Vec<u8>, Refused> {
        let (mut collection, store) = (self.get(user, id).await?, self.stores.of(id).await?);
        // Someone with whom it is shared was not told its folder.
        store.refresh(&mut collection).await?;
        let bytes = match (store.document_at(id, path).await?, collection.folder) {
            (Some(_), Some(folder)) => self.pipeline.library.file_within(Path::new(&folder), path).await.ok(),
            _ => store.upload(id, path).await?,
        };
        bytes.ok_or(Refused::NotFound("document"))
    }
}
