//! Searches collections by keywords and by meaning. Their entries are held in memory, kept up to date from the
//! database, and scanned whole: that is exact, and takes a few milliseconds for 100,000 passages.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use futures::TryStreamExt;
use moka::{policy::EvictionPolicy, sync::Cache};
use serde::{Deserialize, Serialize};
use sqlx::{query_as, query_scalar};

use super::{Database, Store, Stored, stamp};
use crate::{
    domain::{Collection, Document},
    text::{bm25, quoting, terms},
};

const ENTRY_BYTES: u64 = 1 << 30;
const NAME_TERMS: usize = 12;
const CONTENT_BYTES: u64 = 32 << 20;
/// A unit vector's parts seldom pass a half, so that is where a byte ends.
const SCALE: f32 = 254.0;

/// One passage.
#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    /// Of the text that is embedded.
    hash: u64,
    pub(super) terms: Box<[u32]>,
    /// Empty until it has been embedded.
    pub vector: Box<[i8]>,
}

impl Entry {
    pub(super) fn all_of(document: &Document, path: &str, old: Vec<Self>) -> Vec<Self> {
        let known: HashMap<u64, Box<[i8]>> = old.into_iter().map(|entry| (entry.hash, entry.vector)).collect();
        // From the file's own name outwards, and without its extension.
        let names = path.rsplit_once('.').map_or(path, |(stem, _)| stem).rsplit('/').flat_map(terms::hashed_terms);
        let title = terms::hashed_terms(&document.page.metadata.title).into_iter().take(NAME_TERMS);
        let about: Vec<u32> = title.chain(names.take(NAME_TERMS)).collect();
        let entries = document.passages.iter().enumerate().map(|(number, passage)| {
            let hash = terms::hash(quoting::passage_text(document, number));
            let terms = passage.terms.iter().chain(&about).copied().collect();
            Self { hash, terms, vector: known.get(&hash).cloned().unwrap_or_default() }
        });
        entries.collect()
    }
}

pub fn quantised(embedding: &[f32]) -> Box<[i8]> {
    embedding.iter().map(|part| (part * SCALE).round() as i8).collect()
}

/// What to look for.
#[derive(Clone, Default)]
pub struct Probe {
    pub terms: Vec<u32>,
    /// The question's vector from each embedder, by its name.
    pub vectors: Vec<(String, Box<[i8]>)>,
    pub count: usize,
}

#[derive(Clone)]
pub struct Found {
    pub document: Arc<DocumentRef>,
    pub passage: usize,
    /// BM25, or a cosine.
    pub score: f32,
}

pub struct DocumentRef {
    pub id: String,
    pub collection: String,
    pub path: String,
    pub stamp: String,
}

/// Each best first.
#[derive(Default)]
pub struct Matches {
    pub by_words: Vec<Found>,
    pub by_meaning: Vec<Found>,
}

struct Indexed {
    place: Arc<DocumentRef>,
    embedder: String,
    entries: Vec<Entry>,
}

#[derive(Clone, Default)]
struct Loaded {
    version: i64,
    documents: HashMap<String, Arc<Indexed>>,
}

#[derive(Clone)]
pub(super) struct Index {
    loaded: Cache<String, Arc<Loaded>>,
    /// So that questions which arrive together load a collection once.
    loading: Arc<tokio::sync::Mutex<()>>,
    pub contents: Cache<(String, String), Arc<Document>>,
}

impl Default for Index {
    fn default() -> Self {
        let passages =
            |loaded: &Loaded| loaded.documents.values().map(|indexed| 1 + indexed.entries.len()).sum::<usize>();
        Self {
            loaded: Cache::builder()
                .max_capacity(ENTRY_BYTES >> 10)
                .weigher(move |_, loaded: &Arc<Loaded>| (1 + passages(loaded) * 2 / 3) as u32)
                .eviction_policy(EvictionPolicy::lru())
                .build(),
            loading: Arc::default(),
            contents: Cache::builder()
                .max_capacity(CONTENT_BYTES)
                .weigher(|_, document: &Arc<Document>| document.bytes().try_into().unwrap_or(u32::MAX))
                .eviction_policy(EvictionPolicy::lru())
                .build(),
        }
    }
}

impl Index {
    pub fn forget(&self, collection: &str) {
        self.loaded.invalidate(collection);
    }
}

impl Store {
    /// Only these collections are read, and only they count towards a word's rarity.
    pub async fn search(&self, collections: &[Collection], probe: Probe) -> Stored<Matches> {
        if self.database == Database::Postgres {
            return self.search_postgres(collections, &probe).await;
        }
        let mut loaded = Vec::new();
        for collection in collections {
            loaded.push(self.loaded(collection).await?);
        }
        let scan = move || {
            let mut documents: Vec<&Indexed> =
                loaded.iter().flat_map(|loaded| loaded.documents.values()).map(|indexed| &**indexed).collect();
            // Ties then fall the same way each time.
            documents.sort_unstable_by_key(|indexed| &indexed.place.path);
            Matches { by_words: by_words(&documents, &probe), by_meaning: by_meaning(&documents, &probe) }
        };
        Ok(tokio::task::spawn_blocking(scan).await?)
    }

    async fn loaded(&self, collection: &Collection) -> Stored<Arc<Loaded>> {
        let is_current = |loaded: &Arc<Loaded>| loaded.version >= collection.version;
        if let Some(current) = self.index.loaded.get(&*collection.id).filter(is_current) {
            return Ok(current);
        }
        // It goes on past the question's deadline, so that a large one is there for the next question.
        let (store, collection) = (self.clone(), collection.clone());
        tokio::spawn(async move { store.load(&collection).await }).await?
    }

    async fn load(&self, collection: &Collection) -> Stored<Arc<Loaded>> {
        let _turn = self.index.loading.lock().await;
        let mut loaded = Arc::unwrap_or_clone(self.index.loaded.get(&*collection.id).unwrap_or_default());
        if collection.removed > loaded.version {
            let ids = query_scalar("SELECT id FROM documents WHERE collection = $1").bind(&*collection.id);
            let ids: HashSet<String> = ids.fetch_all(&self.pool).await?.into_iter().collect();
            loaded.documents.retain(|id, _| ids.contains(id));
        }
        let changed = query_as::<_, (String, String, String, String, Vec<u8>)>(
            "SELECT id, path, stamp, embedder, entries FROM documents d JOIN entries ON d.id = document \
             WHERE collection = $1 AND version > $2 AND stamp LIKE $3",
        );
        let mut changed = changed.bind(&*collection.id).bind(loaded.version).bind(stamp('%')).fetch(&self.pool);
        while let Some((id, path, stamp, embedder, entries)) = changed.try_next().await? {
            let place = Arc::new(DocumentRef { id: id.clone(), collection: collection.id.to_string(), path, stamp });
            loaded
                .documents
                .insert(id, Arc::new(Indexed { place, embedder, entries: postcard::from_bytes(&entries)? }));
        }
        let loaded = Arc::new(Loaded { version: loaded.version.max(collection.version), ..loaded });
        self.index.loaded.insert(collection.id.to_string(), loaded.clone());
        Ok(loaded)
    }
}

fn by_words(documents: &[&Indexed], probe: &Probe) -> Vec<Found> {
    let passages = || {
        documents.iter().flat_map(|indexed| {
            indexed.entries.iter().enumerate().map(move |(number, entry)| (*indexed, number, entry))
        })
    };
    let scores = bm25::Scores::of(probe.terms.iter().copied(), passages().map(|(.., entry)| &entry.terms[..]));
    let scored = passages().zip(scores.each()).map(|((indexed, number, _), (score, _))| (indexed, number, score));
    best(scored.filter(|(.., score)| *score > 0.0).collect(), probe.count)
}

fn by_meaning(documents: &[&Indexed], probe: &Probe) -> Vec<Found> {
    let mut scored = Vec::new();
    for &indexed in documents {
        let Some((_, asked)) = probe.vectors.iter().find(|(embedder, _)| *embedder == indexed.embedder) else {
            continue;
        };
        for (number, entry) in indexed.entries.iter().enumerate().filter(|(_, entry)| entry.vector.len() == asked.len())
        {
            let product: i32 =
                asked.iter().zip(&entry.vector).map(|(&a, &b)| i32::from(i16::from(a) * i16::from(b))).sum();
            scored.push((indexed, number, product as f32 / (SCALE * SCALE)));
        }
    }
    best(scored, probe.count)
}

fn best(mut scored: Vec<(&Indexed, usize, f32)>, count: usize) -> Vec<Found> {
    if scored.len() > count {
        scored.select_nth_unstable_by(count, |a, b| b.2.total_cmp(&a.2));
        scored.truncate(count);
    }
    scored.sort_by(|a, b| b.2.total_cmp(&a.2));
    scored
        .into_iter()
        .map(|(indexed, passage, score)| Found { document: indexed.place.clone(), passage, score })
        .collect()
}
