//! The documents of a collection. Each is searchable by keywords once it is put, and by meaning as it is embedded.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use sqlx::{Any, Transaction, query, query_as, query_scalar};
use tokio::task::spawn_blocking;

use super::{Database, Store, Stored, index::Entry, new_id, now};
use crate::{
    domain::{Document, DocumentSummary},
    models::EmbedderKind,
};

/// Opens every stamp. Change it with `Document`, `Entry`, chunking or terms, and all files are read again.
const FORMAT: &str = "3 ";

pub struct File<'a> {
    pub collection: &'a str,
    pub path: &'a str,
    /// From `stamp`.
    pub stamp: String,
    /// The bytes of an upload. A folder keeps its own.
    pub upload: Option<&'a [u8]>,
    /// With the name of the embedder for its language, or else why it cannot be read.
    pub read: Result<(Arc<Document>, &'a str), String>,
}

/// A document with passages yet to be embedded.
pub struct Pending {
    pub id: String,
    collection: String,
    version: i64,
    pub stamp: String,
    pub entries: Vec<Entry>,
}

/// `mark` is whatever changes when the file does.
pub fn stamp(mark: impl std::fmt::Display) -> String {
    format!("{FORMAT}{mark}")
}

impl Store {
    /// Passages that a changed file still has keep their vectors, also from an earlier `FORMAT` with the same `Entry`.
    pub async fn put(&self, File { collection, path, stamp, upload, read }: File<'_>) -> Stored<()> {
        let (document, embedder) = read.clone().unwrap_or_default();
        let old = query_scalar(
            "SELECT entries FROM entries JOIN documents d ON d.id = document \
             WHERE collection = $1 AND path = $2 AND embedder = $3",
        );
        let old: Option<Vec<u8>> = old.bind(collection).bind(path).bind(embedder).fetch_optional(&self.pool).await?;
        let is_english = document.is_english || read.is_err();
        let name = path.to_owned();
        let packing = move || -> Stored<_> {
            let old: Vec<Entry> = old.and_then(|old| postcard::from_bytes(&old).ok()).unwrap_or_default();
            Ok((Entry::all_of(&document, &name, old), zstd::bulk::compress(&postcard::to_stdvec(&*document)?, 1)?))
        };
        let (entries, content) = spawn_blocking(packing).await??;

        let mut transaction = self.pool.begin().await?;
        let Some(version) = next_version(&mut transaction, collection).await? else { return Ok(()) };
        if !is_english {
            query("UPDATE collections SET multilingual = 1 WHERE id = $1")
                .bind(collection)
                .execute(&mut *transaction)
                .await?;
        }
        let upsert = query_scalar(
            "INSERT INTO documents (id, collection, path, stamp, added, version, bytes, english, embedder, passages, pending, error) \
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, 0, $11) ON CONFLICT (collection, path) DO UPDATE SET \
             stamp = $4, added = $5, bytes = $7, english = $8, embedder = $9, passages = $10, error = $11 RETURNING id",
        );
        let upsert = upsert.bind(new_id()).bind(collection).bind(path).bind(stamp).bind(now()).bind(version);
        let upsert = upsert.bind(upload.map_or(0, <[u8]>::len) as i64).bind(i64::from(is_english)).bind(embedder);
        let id: String = upsert.bind(entries.len() as i64).bind(read.err()).fetch_one(&mut *transaction).await?;
        self.write_entries(&mut transaction, &id, version, &entries).await?;
        query("INSERT INTO contents (document, content) VALUES ($1, $2) ON CONFLICT (document) DO UPDATE SET content = $2")
            .bind(&id)
            .bind(content)
            .execute(&mut *transaction)
            .await?;
        if let Some(bytes) = upload {
            let upsert = query(
                "INSERT INTO uploads (document, file) VALUES ($1, $2) ON CONFLICT (document) DO UPDATE SET file = $2",
            );
            upsert.bind(&id).bind(bytes).execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }

    async fn write_entries(
        &self,
        transaction: &mut Transaction<'_, Any>,
        id: &str,
        version: i64,
        entries: &[Entry],
    ) -> Stored<()> {
        let pending = entries.iter().filter(|entry| entry.vector.is_empty()).count() as i64;
        let update = query("UPDATE documents SET version = $2, pending = $3 WHERE id = $1");
        update.bind(id).bind(version).bind(pending).execute(&mut **transaction).await?;
        let upsert = query(
            "INSERT INTO entries (document, entries) VALUES ($1, $2) ON CONFLICT (document) DO UPDATE SET entries = $2",
        );
        upsert.bind(id).bind(postcard::to_stdvec(entries)?).execute(&mut **transaction).await?;
        if self.database == Database::Postgres {
            super::postgres::write_passages(transaction, id, entries).await?;
        }
        Ok(())
    }

    /// False if there is no such document.
    pub async fn remove(&self, collection: &str, path: &str) -> Stored<bool> {
        let mut transaction = self.pool.begin().await?;
        let update = query("UPDATE collections SET version = version + 1, removed = version + 1 WHERE id = $1");
        update.bind(collection).execute(&mut *transaction).await?;
        let delete = query("DELETE FROM documents WHERE collection = $1 AND path = $2").bind(collection).bind(path);
        let was_there = delete.execute(&mut *transaction).await?.rows_affected() > 0;
        transaction.commit().await?;
        Ok(was_there)
    }

    /// By path, each with the time at which it was read.
    pub async fn stamps(&self, collection: &str) -> Stored<HashMap<String, (String, SystemTime)>> {
        let select = query_as("SELECT path, stamp, added FROM documents WHERE collection = $1");
        let rows: Vec<(String, String, i64)> = select.bind(collection).fetch_all(&self.pool).await?;
        Ok(rows
            .into_iter()
            .map(|(path, stamp, added)| (path, (stamp, UNIX_EPOCH + Duration::from_micros(added as u64))))
            .collect())
    }

    /// Those that cannot be read come first.
    pub async fn documents(&self, collection: &str, skip: usize, count: usize) -> Stored<Vec<DocumentSummary>> {
        let select = query_as(
            "SELECT path, passages, pending, error FROM documents WHERE collection = $1 \
             ORDER BY CASE WHEN error IS NULL THEN 1 ELSE 0 END, path LIMIT $2 OFFSET $3",
        );
        let select = select.bind(collection).bind(count as i64).bind(i64::try_from(skip).unwrap_or(i64::MAX));
        let rows: Vec<(String, i64, i64, Option<String>)> = select.fetch_all(&self.pool).await?;
        let summary = |(path, passages, pending, error): (_, i64, i64, _)| DocumentSummary {
            path,
            passages: passages as usize,
            pending: pending as usize,
            error,
        };
        Ok(rows.into_iter().map(summary).collect())
    }

    /// The id and the stamp of a readable document.
    pub async fn document_at(&self, collection: &str, path: &str) -> Stored<Option<(String, String)>> {
        let select = query_as("SELECT id, stamp FROM documents WHERE collection = $1 AND path = $2 AND error IS NULL");
        Ok(select.bind(collection).bind(path).fetch_optional(&self.pool).await?)
    }

    /// None if it has changed since it had this stamp.
    pub async fn content(&self, id: &str, stamp: &str) -> Stored<Option<Arc<Document>>> {
        let key = (id.to_owned(), stamp.to_owned());
        if let Some(known) = crate::metrics::looked_up("documents", self.index.contents.get(&key)) {
            return Ok(Some(known));
        }
        let select = query_scalar(
            "SELECT content FROM contents JOIN documents d ON d.id = document WHERE d.id = $1 AND stamp = $2",
        );
        let packed: Option<Vec<u8>> = select.bind(id).bind(stamp).fetch_optional(&self.pool).await?;
        let Some(packed) = packed.filter(|_| stamp.starts_with(FORMAT)) else { return Ok(None) };
        let unpacking = move || -> Stored<Document> { Ok(postcard::from_bytes(&zstd::decode_all(&packed[..])?)?) };
        let document = Arc::new(spawn_blocking(unpacking).await??);
        self.index.contents.insert(key, document.clone());
        Ok(Some(document))
    }

    pub async fn upload(&self, collection: &str, path: &str) -> Stored<Option<Vec<u8>>> {
        let select = query_scalar(
            "SELECT file FROM uploads JOIN documents d ON d.id = document WHERE collection = $1 AND path = $2",
        );
        Ok(select.bind(collection).bind(path).fetch_optional(&self.pool).await?)
    }

    pub async fn uploaded_bytes(&self, owner: &str) -> Stored<usize> {
        let select = query_scalar(
            "SELECT CAST(COALESCE(SUM(bytes), 0) AS BIGINT) FROM documents JOIN collections c ON c.id = collection WHERE owner = $1",
        );
        let bytes: i64 = select.bind(owner).fetch_one(&self.pool).await?;
        Ok(bytes as usize)
    }

    /// The collection and path of each upload that was indexed in another format.
    pub async fn outdated_uploads(&self) -> Stored<Vec<(String, String)>> {
        let select = query_as("SELECT collection, path FROM documents WHERE bytes > 0 AND stamp NOT LIKE $1");
        Ok(select.bind(stamp('%')).fetch_all(&self.pool).await?)
    }

    /// The collection, path and stamp of each document whose stamp ends so, latest first.
    pub async fn stamped(&self, end: &str) -> Stored<Vec<(String, String, String)>> {
        let select = query_as("SELECT collection, path, stamp FROM documents WHERE stamp LIKE $1 ORDER BY added DESC");
        Ok(select.bind(stamp('%') + end).fetch_all(&self.pool).await?)
    }

    pub async fn has_stamp(&self, collection: &str, path: &str, stamp: &str) -> Stored<bool> {
        let select = query("SELECT id FROM documents WHERE collection = $1 AND path = $2 AND stamp = $3");
        Ok(select.bind(collection).bind(path).bind(stamp).fetch_optional(&self.pool).await?.is_some())
    }

    /// Marks for embedding the documents whose vectors are from another embedder.
    pub async fn expect_embedders(&self, english: &str, others: &str) -> Stored<()> {
        let update = query(
            "UPDATE documents SET pending = passages WHERE embedder <> CASE WHEN english = 1 THEN $1 ELSE $2 END",
        );
        update.bind(english).bind(others).execute(&self.pool).await?;
        Ok(())
    }

    /// The latest to be added, so that a new file does not wait for a backlog. Vectors of other embedders are dropped.
    pub async fn next_pending(&self, kind: EmbedderKind, embedder: &str) -> Stored<Option<Pending>> {
        let select = query_as(
            "SELECT id, collection, version, stamp, embedder, entries FROM (SELECT * FROM (SELECT * FROM documents \
             WHERE pending > 0 AND english = $1 AND stamp LIKE $2 ORDER BY added DESC LIMIT $3) newest \
             ORDER BY random() LIMIT 1) d JOIN entries ON d.id = document",
        );
        // Replicas draw from several, so that they seldom embed the same one.
        let select = select
            .bind(i64::from(kind == EmbedderKind::English))
            .bind(stamp('%'))
            .bind(if self.database == Database::Postgres { 8_i64 } else { 1 });
        let row: Option<(String, String, i64, String, String, Vec<u8>)> = select.fetch_optional(&self.pool).await?;
        let Some((id, collection, version, stamp, made_by, entries)) = row else { return Ok(None) };
        let mut entries: Vec<Entry> = postcard::from_bytes(&entries)?;
        entries.iter_mut().filter(|_| made_by != embedder).for_each(|entry| entry.vector = Box::default());
        Ok(Some(Pending { id, collection, version, stamp, entries }))
    }

    /// Does nothing if the document has changed meanwhile.
    pub async fn keep_vectors(&self, pending: &Pending, embedder: &str) -> Stored<()> {
        let mut transaction = self.pool.begin().await?;
        let Some(version) = next_version(&mut transaction, &pending.collection).await? else { return Ok(()) };
        let update = query("UPDATE documents SET embedder = $3 WHERE id = $1 AND version = $2");
        if update
            .bind(&pending.id)
            .bind(pending.version)
            .bind(embedder)
            .execute(&mut *transaction)
            .await?
            .rows_affected()
            > 0
        {
            self.write_entries(&mut transaction, &pending.id, version, &pending.entries).await?;
        }
        Ok(transaction.commit().await?)
    }

    /// The number of these collections' documents that cannot yet be found by meaning.
    pub async fn pending_in(&self, collections: &[&str]) -> Stored<usize> {
        let select = query_as("SELECT collection, COUNT(*) FROM documents WHERE pending > 0 GROUP BY collection");
        let counts: Vec<(String, i64)> = select.fetch_all(&self.pool).await?;
        Ok(counts.iter().filter(|(id, _)| collections.contains(&id.as_str())).map(|(_, count)| *count as usize).sum())
    }
}

/// None if the collection has been deleted.
async fn next_version(transaction: &mut Transaction<'_, Any>, collection: &str) -> Stored<Option<i64>> {
    let update = query_scalar("UPDATE collections SET version = version + 1 WHERE id = $1 RETURNING version");
    Ok(update.bind(collection).fetch_optional(&mut **transaction).await?)
}
