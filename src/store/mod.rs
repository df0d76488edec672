//! What ibid keeps. The SQL is portable, and whatever belongs to someone is read and changed by owner.

mod answers;
mod collections;
mod copy;
mod documents;
mod history;
mod index;
mod joining;
mod pages;
mod pool;
mod postgres;
mod preferences;
mod setup;
mod spending;
mod threads;
mod users;
mod watches;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use jiff::Timestamp;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use serde::Serialize;
use sqlx::{
    AnyConnection, AssertSqlSafe, Connection, SqlSafeStr,
    migrate::{MigrateError, Migration, MigrationType, Migrator},
};

pub use answers::{Interruption, Opening, Turns, title_for};
pub use copy::Keys;
pub use documents::{File, stamp};
pub use history::{Among, Listing};
pub use index::{DocumentRef, Matches, Probe, quantised};
pub use spending::{rest_of_today, today};
pub use watches::Claim;

use self::pool::Pool;
use crate::{config::ServerSettings, text::sought::searchable};

/// Each one's name, its SQL, and more SQL for PostgreSQL alone. A released one never changes: its checksum is recorded.
const MIGRATIONS: [[&str; 3]; 7] = [
    ["history", include_str!("migrations/1_history.sql"), ""],
    ["collections", include_str!("migrations/2_collections.sql"), ""],
    ["people", include_str!("migrations/3_people.sql"), include_str!("migrations/3_people.postgres.sql")],
    ["shared title", include_str!("migrations/4_shared_title.sql"), ""],
    ["setup", include_str!("migrations/5_setup.sql"), ""],
    ["watches", include_str!("migrations/6_watches.sql"), ""],
    ["projects", include_str!("migrations/7_projects.sql"), ""],
];
const FILE: &str = "ibid.db";
const PATIENCE: Duration = Duration::from_secs(10);
/// With a write-ahead log, a killed program loses nothing, and a power cut only the last moments.
const FILE_PRAGMAS: &str = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON";
/// 128 MB.
const MEMORY_PRAGMAS: &str = "PRAGMA temp_store = MEMORY; PRAGMA max_page_count = 32768";
const CREATE_EXTENSION: &str = "CREATE EXTENSION IF NOT EXISTS vector;";
/// The number is "ibid" in ASCII.
const MIGRATION_LOCK: &str = "SELECT pg_advisory_xact_lock(1768057188)::text";

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(
        "The database was written by a newer version of ibid. Upgrade ibid, or set IBID_DATA_DIR to another folder."
    )]
    Newer,
    #[error(
        "The database to copy into is in use, and was left as it is. Name an empty one, or an empty IBID_DATA_DIR."
    )]
    InUse,
    #[error(
        "The database's pooler refused the connection. Add `extra_float_digits` to PgBouncer's `ignore_startup_parameters`, or point IBID_DATABASE_URL at PostgreSQL itself."
    )]
    Pooler,
    #[error("The request holds a null character. Remove it.")]
    Null,
    #[error(
        "The database failed: {0}. Check IBID_DATABASE_URL if it is set, or else that IBID_DATA_DIR can be written and has room."
    )]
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
fails_with!(serde_json::Error, postcard::Error, std::io::Error, tokio::task::JoinError);

impl From<sqlx::Error> for StoreError {
    fn from(cause: sqlx::Error) -> Self {
        let is_null = cause.as_database_error().is_some_and(|error| error.code().as_deref() == Some("22021"));
        if is_null { Self::Null } else { Self::Failed(cause.to_string()) }
    }
}

impl From<MigrateError> for StoreError {
    fn from(cause: MigrateError) -> Self {
        if matches!(cause, MigrateError::VersionMissing(_)) { Self::Newer } else { Self::Failed(cause.to_string()) }
    }
}

pub type Stored<T> = Result<T, StoreError>;

#[derive(Clone, Copy, PartialEq)]
pub enum Database {
    Sqlite,
    /// Other replicas may be using it.
    Postgres,
}

#[derive(Clone)]
pub struct Store {
    pool: Pool,
    pub database: Database,
    index: index::Index,
    /// A database in memory lasts only while some connection to it is open.
    _keeper: Option<Arc<tokio::sync::Mutex<AnyConnection>>>,
}

impl Store {
    pub async fn open(settings: &ServerSettings) -> Stored<Self> {
        match settings.database_url.as_ref().map(|url| url.reveal()) {
            Some(url) if url.starts_with("postgres") => Self::in_postgres(url).await,
            Some(_) => Err(StoreError::Failed("its address must start with postgres://".to_owned())),
            None => Self::in_folder(&settings.data_folder()).await,
        }
    }

    pub fn file_in(folder: &Path) -> PathBuf {
        folder.join(FILE)
    }

    /// Whether the file is a database that some version of ibid wrote.
    pub async fn is_in(file: &Path) -> bool {
        sqlx::any::install_default_drivers();
        let Ok(mut connection) = AnyConnection::connect(&url_of(file)).await else { return false };
        sqlx::query("SELECT COUNT(*) FROM events").fetch_one(&mut connection).await.is_ok()
    }

    async fn in_folder(folder: &Path) -> Stored<Self> {
        let mut builder = std::fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        let unusable = |error| StoreError::Failed(format!("{}: {error}", folder.display()));
        builder.recursive(true).create(folder).map_err(unusable)?;
        Self::in_file(&Self::file_in(folder)).await
    }

    pub async fn in_file(file: &Path) -> Stored<Self> {
        Self::connect(&url_of(file), FILE_PRAGMAS).await
    }

    /// With no write-ahead log, so that whatever has been committed is in the one file.
    pub async fn in_lone_file(file: &Path) -> Stored<Self> {
        Self::connect(&url_of(file), "PRAGMA journal_mode = DELETE").await
    }

    pub async fn in_memory() -> Stored<Self> {
        let url = format!("sqlite:%2F{}?mode=rwc&vfs=memdb", new_id());
        sqlx::any::install_default_drivers();
        let keeper = AnyConnection::connect(&url).await?;
        Ok(Self { _keeper: Some(Arc::new(keeper.into())), ..Self::connect(&url, MEMORY_PRAGMAS).await? })
    }

    async fn connect(url: &str, pragmas: &str) -> Stored<Self> {
        let pool = Pool::sqlite(url, pragmas).await?;
        Self::migrator(Database::Sqlite, false).run(pool.connections()).await?;
        Ok(Self { pool, database: Database::Sqlite, index: index::Index::default(), _keeper: None })
    }

    async fn in_postgres(url: &str) -> Stored<Self> {
        let pool = Pool::postgres(url).await?;
        // sqlx's own lock is a session's, which a pooler would leave with a connection that others then use.
        let mut transaction = pool.begin().await?;
        sqlx::raw_sql(MIGRATION_LOCK).execute(&mut *transaction).await?;
        let installed = sqlx::raw_sql("SELECT 1 FROM pg_extension WHERE extname = 'vector'");
        let has_pgvector = !installed.fetch_all(&mut *transaction).await?.is_empty();
        Self::migrator(Database::Postgres, has_pgvector).set_locking(false).run(&mut transaction).await?;
        transaction.commit().await?;
        Ok(Self { pool, database: Database::Postgres, index: index::Index::default(), _keeper: None })
    }

    fn migrator(database: Database, has_pgvector: bool) -> Migrator {
        let migrations = MIGRATIONS.iter().zip(1..).map(|([name, sql, for_postgres], version)| {
            let sql = if database == Database::Postgres {
                sql.replace(" BLOB ", " BYTEA ").replace("lower(hex(randomblob(16)))", "md5(random()::text)")
                    + for_postgres
            } else {
                (*sql).to_owned()
            };
            // A checkout with other line ends must give the same checksum.
            let sql = AssertSqlSafe(sql.replace('\r', "")).into_sql_str();
            let mut migration = Migration::new(version, (*name).into(), MigrationType::Simple, sql, false);
            if has_pgvector {
                // Azure refuses the statement to most roles, even with nothing to do. The checksum stays as released.
                migration.sql = AssertSqlSafe(migration.sql.as_str().replace(CREATE_EXTENSION, "")).into_sql_str();
            }
            migration
        });
        Migrator::with_migrations(migrations.collect())
    }

    /// Empties the write-ahead log, in which deleted rows would stay readable.
    pub async fn scrub(&self) -> Stored<()> {
        if self.database == Database::Sqlite {
            sqlx::raw_sql("PRAGMA wal_checkpoint(TRUNCATE)").execute(&self.pool).await?;
        }
        Ok(())
    }

    /// Folds the write-ahead log into the database's file.
    pub async fn close(&self) {
        let _ = tokio::time::timeout(PATIENCE, self.pool.close()).await;
    }
}

fn url_of(file: &Path) -> String {
    format!("sqlite:{}?mode=rwc", percent_encode(file.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC))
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
