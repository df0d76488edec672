//! Keeps the index in step with the folders, and embeds what is pending. All progress is in the store, so both go on
//! from where they were after a kill.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{Arc, atomic::Ordering},
    time::{Duration, Instant, UNIX_EPOCH},
};

use futures::{StreamExt, TryStreamExt};
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use super::{App, Refused, collections::folder_at};
use crate::{
    config,
    domain::{Collection, Document, User},
    store::{self, File, Store, Stored},
    text::{quoting, terms},
};

const EXTENSIONS: [&str; 13] =
    ["pdf", "docx", "doc", "html", "htm", "xhtml", "md", "markdown", "mdx", "txt", "text", "csv", "tsv"];
const MAX_FILES: usize = 100_000;
/// Polling also sees changes on network drives and in containers' volumes, which send no events.
const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// Listing a large folder takes at most this share of a core.
const POLL_SHARE: u32 = 20;
/// Passages embedded between two saves, or a tenth of a longer document.
const SLICE: usize = 100;
const READING_TURN: Duration = Duration::from_secs(3);
const RETRY_AFTER: Duration = Duration::from_secs(30);

/// The collection that `IBID_DOCS` names.
pub(super) fn from_setting(path: &Path) -> Result<Collection, String> {
    let folder =
        folder_at(path).map_err(|_| format!("IBID_DOCS must name a folder, and {} is not one", path.display()))?;
    Ok(Collection {
        id: format!("{}{}", Collection::FROM_SETTING, hex::encode(&Sha256::digest(&folder)[..6])),
        owner: User::local().id,
        name: Path::new(&folder).file_name().map_or(folder.clone(), |name| name.to_string_lossy().into_owned()),
        folder: Some(folder),
        ..Collection::default()
    })
}

impl App {
    pub(super) fn with_embedder(&self, read: Result<Arc<Document>, String>) -> Result<(Arc<Document>, &str), String> {
        read.map(|document| (self.pipeline.models.embedder_name(document.is_english), document))
            .map(|(name, document)| (document, name))
    }

    /// It never returns.
    pub async fn keep_indexing(&self) {
        let watching = async {
            let mut listings = HashMap::new();
            loop {
                let pause = self.read_some(&mut listings).await.inspect_err(|error| tracing::warn!("{error}"));
                tokio::time::sleep(pause.map_or(RETRY_AFTER, Option::unwrap_or_default)).await;
            }
        };
        let embedding = async {
            loop {
                let pause = self
                    .embed_pending()
                    .await
                    .inspect_err(|error| tracing::warn!("{error}"))
                    .map_or(RETRY_AFTER, |()| POLL_INTERVAL);
                let _ = tokio::time::timeout(pause, self.has_pending.notified()).await;
            }
        };
        tokio::join!(watching, embedding);
    }

    /// Reads all that is new or changed.
    pub async fn read_changes(&self) -> Stored<()> {
        let mut listings = HashMap::new();
        while self.read_some(&mut listings).await?.is_none() {}
        Ok(())
    }

    /// Gives the time until the folders should be listed again, or None if there is more to read now.
    /// `listings` has a hash of each folder's files as they were when it was last mirrored whole.
    async fn read_some(&self, listings: &mut HashMap<String, u64>) -> Stored<Option<Duration>> {
        if !self.has_read_folders.load(Ordering::Relaxed) {
            let models = &self.pipeline.models;
            self.store.expect_embedders(models.embedder_name(true), models.embedder_name(false)).await?;
            for (collection, path) in self.store.outdated_uploads().await? {
                let bytes = self.store.upload(&collection, &path).await?.unwrap_or_default();
                let read = self.pipeline.library.read_bytes(&path, &bytes).await.map_err(|error| error.to_string());
                self.put_upload(&collection, &path, &bytes, read).await?;
            }
        }
        let (mut listing_time, mut earlier) = (Duration::ZERO, std::mem::take(listings));
        let mut is_done = true;
        for collection in self.store.folders().await?.into_iter().filter(|each| self.is_in_use(each)) {
            let (started, root) = (Instant::now(), PathBuf::from(collection.folder.clone().unwrap_or_default()));
            let listing = root.clone();
            let files = tokio::task::spawn_blocking(move || files(&listing)).await?;
            listing_time += started.elapsed();
            if files.as_ref().err() != collection.problem.as_ref() {
                self.store.set_problem(&collection.id, files.as_ref().err().map(String::as_str)).await?;
            }
            match files {
                Ok(listing) => {
                    let hash = terms::hash(&listing);
                    if earlier.remove(&collection.id) == Some(hash)
                        || self.mirror_folder(&collection.id, &root, listing).await?
                    {
                        listings.insert(collection.id, hash);
                    } else {
                        is_done = false;
                    }
                }
                // A drive that is away for a while must not cost its index.
                Err(problem) if collection.problem.is_none() => tracing::warn!("{problem}"),
                Err(_) => {}
            }
        }
        self.has_read_folders.fetch_or(is_done, Ordering::Relaxed);
        Ok(is_done.then(|| POLL_INTERVAL.max(listing_time * POLL_SHARE)))
    }

    /// False if its turn ended first. The newest files come first, so a change does not wait for a large import.
    async fn mirror_folder(
        &self,
        collection: &str,
        root: &Path,
        Listing { mut files, closed }: Listing,
    ) -> Stored<bool> {
        let mut known = self.store.stamps(collection).await?;
        files.retain(|(_, path, stamp)| {
            known.remove(path).is_none_or(|known| known.trim_end_matches(&self.failure_mark) != stamp)
        });
        for gone in known.keys().filter(|path| !closed.iter().any(|folder| root.join(path).starts_with(folder))) {
            self.store.remove(collection, gone).await?;
        }
        if files.is_empty() {
            return Ok(true);
        }
        files.sort_by_key(|(changed, ..)| std::cmp::Reverse(*changed));
        self.pipeline.give_way().await;
        let (started, count) = (Instant::now(), files.len());
        let in_turn = futures::stream::iter(files).take_while(|_| std::future::ready(started.elapsed() < READING_TURN));
        let reads = in_turn.map(|(_, path, stamp)| self.read_into(collection, root, path, stamp));
        // Half the parsers stay free for questions.
        let read: Vec<()> = reads.buffer_unordered(config::cores().div_ceil(2).min(6)).try_collect().await?;
        Ok(read.len() == count)
    }

    async fn read_into(&self, collection: &str, root: &Path, path: String, stamp: String) -> Stored<()> {
        let library = &self.pipeline.library;
        let read = async { library.read_bytes(&path, &library.file_within(root, &path).await?).await }.await;
        // A cause that may pass is tried again after a restart.
        let may_pass = read.as_ref().is_err_and(|error| error.may_pass());
        let stamp = if may_pass { format!("{stamp}{}", self.failure_mark) } else { stamp };
        let read = read
            .map_err(|error| error.to_string())
            .inspect_err(|cause| tracing::warn!("skipped the document {path:?}: {cause}"));
        self.store.put(File { collection, path: &path, stamp, upload: None, read: self.with_embedder(read) }).await?;
        self.has_pending.notify_one();
        Ok(())
    }

    /// Until nothing is pending.
    pub async fn embed_pending(&self) -> Result<(), Refused> {
        loop {
            let (mut has_worked, mut failure) = (false, None);
            for store in self.private.get().into_iter().chain([&self.store]) {
                // One language's missing model must not hold up the other's documents.
                for english in [true, false] {
                    match self.embed_slice(store, english).await {
                        Ok(worked) => has_worked |= worked,
                        Err(error) => failure = Some(error),
                    }
                }
            }
            if !has_worked {
                return failure.map_or(Ok(()), Err);
            }
        }
    }

    /// False if there was nothing to do.
    async fn embed_slice(&self, store: &Store, english: bool) -> Result<bool, Refused> {
        let (models, embedder) = (&self.pipeline.models, self.pipeline.models.embedder_name(english));
        let Some(mut pending) = store.next_pending(english, embedder).await? else { return Ok(false) };
        let Some(document) = store.content(&pending.id, &pending.stamp).await? else { return Ok(true) };
        let slice = SLICE.max(pending.entries.len() / 10);
        let numbers: Vec<usize> = (0..pending.entries.len())
            .filter(|&number| pending.entries[number].vector.is_empty())
            .take(slice)
            .collect();
        let texts = numbers.iter().map(|&number| quoting::passage_text(&document, number)).collect();
        for (number, embedding) in numbers.into_iter().zip(models.embed_for_index(english, texts).await?) {
            pending.entries[number].vector = store::quantised(&embedding);
        }
        store.keep_vectors(&pending, embedder).await?;
        Ok(true)
    }

    /// For a server: drops the index of a folder that `IBID_DOCS` no longer names. Its bar and its sharing stay.
    pub async fn drop_unused_folders(&self) -> Stored<()> {
        for unused in self.store.folders().await?.into_iter().filter(|each| !self.is_in_use(each)) {
            self.store.empty_collection(&unused.id).await?;
        }
        Ok(())
    }
}

#[derive(Hash)]
struct Listing {
    /// Each file's time of change, its path in the folder, and its stamp.
    files: Vec<(u128, String, String)>,
    /// Subfolders that could not be read. What is known of them is kept.
    closed: Vec<PathBuf>,
}

/// Links are not followed, so nothing outside the folder is listed.
fn files(root: &Path) -> Result<Listing, String> {
    let unreadable = |error| format!("The folder {} cannot be read ({error}). Its index is kept.", root.display());
    std::fs::read_dir(root).map_err(unreadable)?;
    // Word keeps a lock file beside each open document.
    let is_hidden = |name: &[u8]| name.starts_with(b".") || name.starts_with(b"~$");
    let entries = WalkDir::new(root).sort_by_file_name().into_iter();
    let entries = entries.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.file_name().as_encoded_bytes()));
    let mut closed = Vec::new();
    let entries =
        entries.filter_map(|entry| entry.inspect_err(|error| closed.extend(error.path().map(Path::to_owned))).ok());
    let files = entries.filter(|entry| entry.file_type().is_file()).filter_map(|entry| {
        EXTENSIONS.iter().find(|known| entry.path().extension().is_some_and(|own| own.eq_ignore_ascii_case(known)))?;
        let parts = entry.path().strip_prefix(root).ok()?.iter().map(|part| part.to_string_lossy());
        let about = entry.metadata().ok()?;
        let changed = about.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
        Some((changed, parts.collect::<Vec<_>>().join("/"), store::stamp(format_args!("{} {changed}", about.len()))))
    });
    let files: Vec<_> = files.take(MAX_FILES + 1).collect();
    if files.len() > MAX_FILES {
        return Err(format!("The folder {} has over {MAX_FILES} documents. Name a smaller one.", root.display()));
    }
    Ok(Listing { files, closed })
}
