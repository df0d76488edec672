//! What ibid keeps. The SQL is portable, and whatever belongs to someone is read and changed by owner.

mod answers;
mod collections;
mod documents;
mod index;
mod pages;
mod preferences;
mod threads;

use std::{path::Path, sync::Arc, time::Duration};

use jiff::Timestamp;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use serde::Serialize;
use sqlx::{
    AnyConnection, AnyPool, AssertSqlSafe, Connection, SqlSafeStr,
    any::AnyPoolOptions,
    migrate::{MigrateError, Migration, MigrationType, Migrator},
};

pub use answers::{Opening, Wish, title_for};
pub use documents::{File, stamp};
pub use index::{Matches, Place, Probe, quantised};

use crate::text::terms;

/// A released migration never changes: the database records its checksum.
const MIGRATIONS: [(&str, &str); 2] = [
    ("history", include_str!("migrations/1_history.sql")),
    ("collections", include_str!("migrations/2_collections.sql")),
];
const FILE: &str = "ibid.db";
const PATIENCE: Duration = Duration::from_secs(10);
/// With a write-ahead log, a killed program loses nothing, and a power cut only the last moments.
const FILE_PRAGMAS: &str = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON";
/// 128 MB.
const MEMORY_PRAGMAS: &str = "PRAGMA temp_store = MEMORY; PRAGMA max_page_count = 32768";

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(
        "The database was written by a newer version of ibid. Upgrade ibid, or set IBID_DATA_DIR to another folder."
    )]
    Newer,
    #[error("The database failed: {0}. Check that IBID_DATA_DIR can be written and has room.")]
    Failed(String),
}

macro_rules! fails_with {
    ($($cause:ty),*) => {$(
        impl From<$cause> for StoreError {
            fn from(cause: $cause) -> Self {
                Self::Failed(cause.to_string())
            }
        }
    )*};
}
fails_with!(sqlx::Error, serde_json::Error, postcard::Error, std::io::Error, tokio::task::JoinError);

pub type Stored<T> = Result<T, StoreError>;

#[derive(Clone)]
pub struct Store {
    pool: AnyPool,
    index: index::Index,
    /// A database in memory lasts only while some connection to it is open.
    _keeper: Option<Arc<tokio::sync::Mutex<AnyConnection>>>,
}

impl Store {
    pub async fn in_folder(folder: &Path) -> Stored<Self> {
        let mut builder = std::fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        let unusable = |error| StoreError::Failed(format!("{}: {error}", folder.display()));
        builder.recursive(true).create(folder).map_err(unusable)?;
        let file = folder.join(FILE);
        let path = percent_encode(file.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
        Self::open(&format!("sqlite:{path}?mode=rwc"), FILE_PRAGMAS).await
    }

    pub async fn in_memory() -> Stored<Self> {
        let url = format!("sqlite:%2F{}?mode=rwc&vfs=memdb", new_id());
        sqlx::any::install_default_drivers();
        let keeper = AnyConnection::connect(&url).await?;
        Ok(Self { _keeper: Some(Arc::new(keeper.into())), ..Self::open(&url, MEMORY_PRAGMAS).await? })
    }

    async fn open(url: &str, on_connect: &'static str) -> Stored<Self> {
        sqlx::any::install_default_drivers();
        let pool = AnyPoolOptions::new()
            .max_connections(4)
            .acquire_timeout(PATIENCE)
            .after_connect(move |connection, _| {
                Box::pin(async move { sqlx::raw_sql(on_connect).execute(connection).await.map(drop) })
            })
            .connect(url)
            .await?;
        let migrations = MIGRATIONS.iter().zip(1..).map(|((name, sql), version)| {
            // A checkout with other line ends must give the same checksum.
            let sql = AssertSqlSafe(sql.replace('\r', "")).into_sql_str();
            Migration::new(version, (*name).into(), MigrationType::Simple, sql, false)
        });
        match Migrator::with_migrations(migrations.collect()).run(&pool).await {
            Ok(()) => Ok(Self { pool, index: index::Index::default(), _keeper: None }),
            Err(MigrateError::VersionMissing(_)) => Err(StoreError::Newer),
            Err(error) => Err(StoreError::Failed(error.to_string())),
        }
    }

    /// Folds the write-ahead log into the database's file.
    pub async fn close(&self) {
        let _ = tokio::time::timeout(PATIENCE, self.pool.close()).await;
    }
}

/// 122 random bits, so it also serves as a secret.
pub fn new_id() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}

fn now() -> i64 {
    Timestamp::now().as_microsecond()
}

fn ago(time: Duration) -> i64 {
    now().saturating_sub(time.as_micros().try_into().unwrap_or(i64::MAX))
}

fn time(microseconds: i64) -> Timestamp {
    Timestamp::from_microsecond(microseconds).unwrap_or_default()
}

fn json(value: &impl Serialize) -> Stored<String> {
    Ok(serde_json::to_string(value)?)
}

/// Letters and digits only, so that none is a wildcard, without case or accents.
fn searchable(text: &str) -> String {
    let words = terms::words(text).map(|word| terms::folded(word).replace(['%', '_', '\\'], ""));
    words.collect::<Vec<_>>().join(" ")
}
