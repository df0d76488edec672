//! Gives each data folder a PostgreSQL database of its own, and shows what either kind of store holds.

use std::path::Path;

use sha2::{Digest, Sha256};
use sqlx::{AssertSqlSafe, Connection, PgConnection};

pub async fn postgres_for(data: &Path) -> String {
    let server = std::env::var("TEST_POSTGRES_URL").expect("TEST_POSTGRES_URL names a server; `./run test` sets it");
    let name = format!("ibid_{}", hex::encode(&Sha256::digest(data.to_str().unwrap())[..8]));
    let mut connection = PgConnection::connect(&format!("{server}/postgres")).await.unwrap();
    if let Err(error) = sqlx::raw_sql(AssertSqlSafe(format!("CREATE DATABASE {name}"))).execute(&mut connection).await {
        assert!(error.to_string().contains("already exists"), "{error}");
    }
    format!("{server}/{name}")
}

/// SQLite's files whole, or PostgreSQL's rows.
pub async fn stored_text(data: &Path) -> String {
    if !crate::ON_POSTGRES {
        let files =
            std::fs::read_dir(data).unwrap().map(|file| std::fs::read(file.unwrap().path()).unwrap_or_default());
        return String::from_utf8_lossy(&files.flatten().collect::<Vec<u8>>()).into_owned();
    }
    let mut connection = PgConnection::connect(&postgres_for(data).await).await.unwrap();
    let dump = sqlx::query_scalar("SELECT schema_to_xml('public', true, false, '')::text");
    dump.fetch_one(&mut connection).await.unwrap()
}
