//! A ZIP file that has no name, and so is gone once it is closed.

use std::{
    fs::File,
    io::{Seek, Write},
};

use tokio::sync::{Semaphore, SemaphorePermit};
use zip::{ZipWriter, write::SimpleFileOptions};

use super::Refused;
use crate::{
    domain::Thread,
    export::Format,
    store::{Store, Stored},
};

static EXPORTS: Semaphore = Semaphore::const_new(2);

pub fn export_permit() -> Result<SemaphorePermit<'static>, Refused> {
    EXPORTS.try_acquire().map_err(|_| Refused::Busy("making as many archives"))
}

pub struct Archive(ZipWriter<File>);

impl Archive {
    pub fn new() -> Stored<Self> {
        Ok(Self(ZipWriter::new(tempfile::tempfile()?)))
    }

    pub fn add(&mut self, name: &str, bytes: impl AsRef<[u8]>) -> Stored<()> {
        tokio::task::block_in_place(|| {
            self.0.start_file(name, SimpleFileOptions::default()).map_err(std::io::Error::from)?;
            Ok(self.0.write_all(bytes.as_ref())?)
        })
    }

    pub fn add_thread(&mut self, thread: &Thread) -> Stored<()> {
        self.add(&format!("threads/{}/thread.json", thread.id), Format::Json.write(thread))?;
        self.add(&format!("threads/{}/thread.md", thread.id), Format::Markdown.write(thread))
    }

    /// A thread's sources, as they were read.
    pub async fn add_pages(&mut self, store: &Store, thread: &Thread) -> Stored<()> {
        let mut hashes: Vec<&String> =
            thread.turns.iter().flat_map(|turn| &turn.answer.sources).map(|source| &source.hash).collect();
        hashes.sort();
        hashes.dedup();
        for hash in hashes {
            if let Some(page) = store.page(&thread.id, hash).await? {
                self.add(&format!("threads/{}/pages/{hash}.md", thread.id), page.text)?;
            }
        }
        Ok(())
    }

    pub async fn add_uploads(&mut self, store: &Store, collection: &str, folder: &str) -> Stored<()> {
        for path in store.stamps(collection).await?.into_keys() {
            if let Some(file) = store.upload(collection, &path).await? {
                self.add(&format!("{folder}/{path}"), file)?;
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Stored<File> {
        let mut file = self.0.finish().map_err(std::io::Error::from)?;
        file.rewind()?;
        Ok(file)
    }
}
