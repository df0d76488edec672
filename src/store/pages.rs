//! Sources as they were read. They belong to a thread, and go when it does.

use std::sync::Arc;

use sqlx::{query, query_scalar};
use tokio::task::spawn_blocking;

use super::{Store, Stored, json};
use crate::domain::{Document, Page, User};

const PACKING_LEVEL: i32 = 1;

impl Store {
    pub async fn keep_pages(&self, thread: &str, documents: Vec<Arc<Document>>) -> Stored<()> {
        if documents.is_empty() {
            return Ok(());
        }
        let pack = |document: Arc<Document>| -> Stored<_> {
            Ok((document.page.hash(), zstd::bulk::compress(json(&document.page)?.as_bytes(), PACKING_LEVEL)?))
        };
        let packed = spawn_blocking(move || documents.into_iter().map(pack).collect::<Stored<Vec<_>>>()).await??;
        let mut transaction = self.pool.begin().await?;
        for (hash, page) in packed {
            // The thread may have been deleted meanwhile.
            let insert = query(
                "INSERT INTO pages (thread, hash, page) SELECT id, $2, $3 FROM threads WHERE id = $1 \
                 ON CONFLICT DO NOTHING",
            );
            insert.bind(thread).bind(hash).bind(page).execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }

    pub async fn page(&self, thread: &str, hash: &str) -> Stored<Option<Page>> {
        let select = query_scalar("SELECT page FROM pages WHERE thread = $1 AND hash = $2");
        let packed: Option<Vec<u8>> = select.bind(thread).bind(hash).fetch_optional(&self.pool).await?;
        unpacked(packed).await
    }

    /// From any of the user's threads.
    pub async fn page_read_by(&self, user: &User, hash: &str) -> Stored<Option<Page>> {
        let select =
            query_scalar("SELECT page FROM threads JOIN pages ON thread = id AND hash = $2 WHERE owner = $1 LIMIT 1");
        unpacked(select.bind(&*user.id).bind(hash).fetch_optional(&self.pool).await?).await
    }
}

async fn unpacked(packed: Option<Vec<u8>>) -> Stored<Option<Page>> {
    let Some(packed) = packed else { return Ok(None) };
    spawn_blocking(move || Ok(serde_json::from_slice(&zstd::decode_all(&packed[..])?)?)).await?
}
