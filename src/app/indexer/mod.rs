//! Keeps the index in step with the folders, and embeds what is pending. All progress is in the store, so both go on
//! from where they were after a kill.

mod listing;
mod scans;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use futures::{StreamExt, TryStreamExt};
use sha2::{Digest, Sha256};
use tokio::sync::Notify;

use self::listing::{Listing, files};
pub(super) use self::scans::Reading;
use super::{Parts, Refused, Stores, collections::folder_at};
use crate::{
    config,
    domain::{Collection, CollectionId, Document, User},
    extract,
    models::EmbedderKind,
    pipeline::{Library, Pipeline, ReadError},
    store::{self, File, Store, Stored},
    text::{quoting, terms},
};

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
        id: format!("{}{}", Collection::FROM_SETTING, hex::encode(&Sha256::digest(&folder)[..6])).into(),
        owner: User::local().id,
        name: Path::new(&folder).file_name().map_or(folder.clone(), |name| name.to_string_lossy().into_owned()),
        folder: Some(folder),
        ..Collection::default()
    })
}

struct Mirrored {
    /// False if its turn ended first.
    is_whole: bool,
    problem: Option<String>,
}

pub struct Indexer {
    stores: Arc<Stores>,
    pipeline: Arc<Pipeline>,
    /// The collection that `IBID_DOCS` names.
    docs: Option<Collection>,
    has_read_folders: AtomicBool,
    has_caught_up: AtomicBool,
    has_pending: Notify,
    has_scans: Notify,
    /// Ends the stamp of a file that this process failed to read.
    failure_mark: String,
}

impl Indexer {
    pub(super) fn new(parts: &Parts, docs: Option<Collection>) -> Self {
        Self {
            stores: parts.stores.clone(),
            pipeline: parts.pipeline.clone(),
            docs,
            has_read_folders: AtomicBool::new(false),
            has_caught_up: AtomicBool::new(false),
            has_pending: Notify::new(),
            has_scans: Notify::new(),
            failure_mark: store::new_id(),
        }
    }

    /// Whether `IBID_DOCS` has been indexed once. Later changes are indexed while questions go on being answered.
    pub(super) async fn has_caught_up(&self) -> Stored<bool> {
        let Some(docs) = self.docs.as_ref().filter(|_| !self.has_caught_up.load(Ordering::Relaxed)) else {
            return Ok(true);
        };
        let is_done =
            self.has_read_folders.load(Ordering::Relaxed) && self.stores.main.pending_in(&[&docs.id]).await? == 0;
        self.has_caught_up.fetch_or(is_done, Ordering::Relaxed);
        Ok(is_done)
    }

    /// Another process with the same data folder may have another `IBID_DOCS`.
    pub(super) fn is_in_use(&self, collection: &Collection) -> bool {
        !collection.is_from_setting() || self.docs.as_ref().is_some_and(|docs| docs.id == collection.id)
    }

    pub(super) async fn put_upload(
        &self,
        collection: &CollectionId,
        path: &str,
        bytes: &[u8],
        reading: Reading,
    ) -> Stored<()> {
        let upload = Some(bytes).filter(|bytes| !bytes.is_empty());
        self.put(self.stores.of(collection).await?, (collection, path), store::stamp(store::new_id()), upload, reading)
            .await
    }

    async fn put(
        &self,
        store: &Store,
        (collection, path): (&str, &str),
        stamp: String,
        upload: Option<&[u8]>,
        Reading { read, has_scans }: Reading,
    ) -> Stored<()> {
        let stamp = if has_scans { stamp + scans::MARK } else { stamp };
        store.put(File { collection, path, stamp, upload, read: self.with_embedder(read) }).await?;
        self.has_pending.notify_one();
        if has_scans {
            self.has_scans.notify_one();
        }
        Ok(())
    }

    fn with_embedder(&self, read: Result<Arc<Document>, String>) -> Result<(Arc<Document>, &str), String> {
        read.map(|document| (self.pipeline.models.embedder_name(EmbedderKind::for_text(document.is_english)), document))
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
        let recognising = async {
            loop {
                let _ = self.recognise_scans().await.inspect_err(|error| tracing::warn!("{error}"));
                let _ = tokio::time::timeout(RETRY_AFTER, self.has_scans.notified()).await;
            }
        };
        tokio::join!(watching, embedding, recognising);
    }

    /// Reads all that is new or changed.
    pub async fn read_changes(&self) -> Stored<()> {
        let mut listings = HashMap::new();
        while self.read_some(&mut listings).await?.is_none() {}
        Ok(())
    }

    /// Gives the time until the folders should be listed again, or None if there is more to read now.
    /// `listings` has a hash of each folder's files as they were when it was last mirrored whole.
    async fn read_some(&self, listings: &mut HashMap<CollectionId, u64>) -> Stored<Option<Duration>> {
        if !self.has_read_folders.load(Ordering::Relaxed) {
            let models = &self.pipeline.models;
            self.stores
                .main
                .expect_embedders(
                    models.embedder_name(EmbedderKind::English),
                    models.embedder_name(EmbedderKind::Multilingual),
                )
                .await?;
            for (collection, path) in self.stores.main.outdated_uploads().await? {
                let bytes = self.stores.main.upload(&collection, &path).await?.unwrap_or_default();
                let read = self.reading(self.pipeline.library.read_bytes(&path, &bytes).await);
                self.put_upload(&collection.into(), &path, &bytes, read).await?;
            }
        }
        let (mut listing_time, mut earlier) = (Duration::ZERO, std::mem::take(listings));
        let mut is_done = true;
        for collection in self.stores.main.folders().await?.into_iter().filter(|each| self.is_in_use(each)) {
            let (started, root) = (Instant::now(), PathBuf::from(collection.folder.clone().unwrap_or_default()));
            let listing = root.clone();
            let files = tokio::task::spawn_blocking(move || files(&listing)).await?;
            listing_time += started.elapsed();
            let problem = match files {
                // A drive that is away for a while must not cost its index.
                Err(problem) => Some(problem),
                Ok(listing) => {
                    let hash = terms::hash(&listing);
                    let Mirrored { is_whole, problem } = match earlier.remove(&collection.id) {
                        Some(known) if known == hash => {
                            Mirrored { is_whole: true, problem: collection.problem.clone() }
                        }
                        _ => self.mirror_folder(&collection.id, &root, listing).await?,
                    };
                    listings.extend(is_whole.then(|| (collection.id.clone(), hash)));
                    is_done &= is_whole;
                    problem
                }
            };
            if problem != collection.problem {
                problem.iter().for_each(|problem| tracing::warn!("{problem}"));
                self.stores.main.set_problem(&collection.id, problem.as_deref()).await?;
            }
        }
        self.has_read_folders.fetch_or(is_done, Ordering::Relaxed);
        Ok(is_done.then(|| POLL_INTERVAL.max(listing_time * POLL_SHARE)))
    }

    /// The newest files come first, so a change does not wait for a large import.
    async fn mirror_folder(
        &self,
        collection: &str,
        root: &Path,
        Listing { mut files, closed, empty }: Listing,
    ) -> Stored<Mirrored> {
        let mut known = self.stores.main.stamps(collection).await?;
        files.retain(|(_, path, stamp)| {
            known.remove(path).is_none_or(|(known, _)| {
                known.trim_end_matches(&self.failure_mark).trim_end_matches(scans::MARK) != stamp
            })
        });
        let mut problem = None;
        for (gone, (_, read)) in known {
            let path = root.join(&gone);
            match path.ancestors().find_map(|folder| empty.get_key_value(folder)) {
                _ if closed.iter().any(|folder| path.starts_with(folder)) => {}
                Some((folder, times)) if !times.was_emptied_since(read) => {
                    let advice = "Its index is kept until it holds a file again";
                    problem = Some(format!(
                        "The folder {} has given way to an empty one, as when a drive is not mounted. {advice}.",
                        folder.display()
                    ));
                }
                _ => _ = self.stores.main.remove(collection, &gone).await?,
            }
        }
        if files.is_empty() {
            return Ok(Mirrored { is_whole: true, problem });
        }
        files.sort_by_key(|(changed, ..)| std::cmp::Reverse(*changed));
        self.pipeline.give_way().await;
        let (started, count) = (Instant::now(), files.len());
        let in_turn = futures::stream::iter(files).take_while(|_| std::future::ready(started.elapsed() < READING_TURN));
        let reads = in_turn.map(|(_, path, stamp)| self.read_into(collection, root, path, stamp));
        // Half the parsers stay free for questions.
        let read: Vec<()> = reads.buffer_unordered(config::cores().div_ceil(2).min(6)).try_collect().await?;
        Ok(Mirrored { is_whole: read.len() == count, problem })
    }

    async fn read_into(&self, collection: &str, root: &Path, path: String, stamp: String) -> Stored<()> {
        let library = &self.pipeline.library;
        let read = match extract::is_known(&path) {
            true if listing::may_hold_keys(&path) => Err(ReadError::Keys),
            true => async { library.read_bytes(&path, &library.file_within(root, &path).await?).await }.await,
            false => Err(ReadError::OtherKind),
        };
        // A cause that may pass is tried again after a restart.
        let may_pass = read.as_ref().is_err_and(|error| error.may_pass());
        let stamp = if may_pass { format!("{stamp}{}", self.failure_mark) } else { stamp };
        if let Err(cause) = &read
            && !(Library::has_scans(&read) || matches!(cause, ReadError::OtherKind))
        {
            tracing::warn!("skipped the document {path:?}: {cause}");
        }
        self.put(&self.stores.main, (collection, &path), stamp, None, self.reading(read)).await
    }

    /// Until nothing is pending.
    pub async fn embed_pending(&self) -> Result<(), Refused> {
        loop {
            let (mut has_worked, mut failure) = (false, None);
            for store in self.stores.in_memory().into_iter().chain([&self.stores.main]) {
                // One language's missing model must not hold up the other's documents.
                for kind in EmbedderKind::ALL {
                    match self.embed_slice(store, kind).await {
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
    async fn embed_slice(&self, store: &Store, kind: EmbedderKind) -> Result<bool, Refused> {
        let (models, embedder) = (&self.pipeline.models, self.pipeline.models.embedder_name(kind));
        let Some(mut pending) = store.next_pending(kind, embedder).await? else { return Ok(false) };
        let Some(document) = store.content(&pending.id, &pending.stamp).await? else { return Ok(true) };
        let slice = SLICE.max(pending.entries.len() / 10);
        let numbers: Vec<usize> = (0..pending.entries.len())
            .filter(|&number| pending.entries[number].vector.is_empty())
            .take(slice)
            .collect();
        let texts = numbers.iter().map(|&number| quoting::passage_text(&document, number)).collect();
        for (number, embedding) in numbers.into_iter().zip(models.embed_for_index(kind, texts).await?) {
            pending.entries[number].vector = store::quantised(&embedding);
        }
        store.keep_vectors(&pending, embedder).await?;
        Ok(true)
    }

    /// For a server: drops the index of a folder that `IBID_DOCS` no longer names. Its settings stay.
    pub(super) async fn drop_unused_folders(&self) -> Stored<()> {
        for unused in self.stores.main.folders().await?.into_iter().filter(|each| !self.is_in_use(each)) {
            self.stores.main.empty_collection(&unused.id).await?;
        }
        Ok(())
    }
}
