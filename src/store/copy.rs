//! Copies one store into another, whole and as of one moment. Backing up, restoring and moving are all this.

use futures::TryStreamExt;
use sqlx::{AssertSqlSafe, Row, query, query_as, query_scalar};

use super::{Database, Store, StoreError, Stored, postgres, stamp};

/// Parents come before their children. `#` marks a number and `*` bytes.
const TABLES: [(&str, &str); 21] = [
    ("users", "id name subject password #admin #disabled #created"),
    ("memberships", "member team"),
    ("credentials", "hash member name #created #expires"),
    ("counters", "name #tally #expires"),
    ("spending", "owner #day #questions #tokens"),
    ("preferences", "owner instructions #pictures"),
    ("threads", "id owner title words #updated share #shared shared_title project #pinned"),
    ("answers", "id thread #position #asked #beat #must_stop #suggested words question answer"),
    ("events", "answer #first batch"),
    ("pages", "thread hash *page"),
    (
        "collections",
        "id owner name folder thread #local_only #multilingual #version #removed problem instructions filters #apart",
    ),
    ("grants", "collection grantee"),
    ("documents", "id collection path stamp #added #version #bytes #english embedder #passages #pending error"),
    ("entries", "document *entries"),
    ("contents", "document *content"),
    ("uploads", "document *file"),
    ("watches", "id thread answer question period #due #checked claim problem"),
    ("watch_changes", "watch #found #seen content"),
    ("feeds", "owner token"),
    ("setup", "name version content"),
    (KEYS, "provider address secret"),
];
const KEYS: &str = "provider_keys";

/// What becomes of the providers' keys.
#[derive(PartialEq)]
pub enum Keys {
    Copied,
    LeftOut,
}

impl Store {
    /// `target` must be unused, and is left so if this fails. Private threads are not copied.
    pub async fn copy_to(&self, target: &Store, keys: Keys) -> Stored<()> {
        let isolation = if self.database == Database::Postgres {
            "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
        } else {
            "BEGIN"
        };
        let (mut source, mut copy) = (self.pool.begin_with(isolation).await?, target.pool.begin().await?);
        // A large table takes longer than anything else is allowed to.
        let patience = "SET LOCAL statement_timeout = '24h'; SET LOCAL idle_in_transaction_session_timeout = '24h'";
        for (_, transaction) in [(self, &mut source), (target, &mut copy)]
            .into_iter()
            .filter(|(store, _)| store.database == Database::Postgres)
        {
            sqlx::raw_sql(patience).execute(&mut **transaction).await?;
        }
        for (table, columns) in TABLES.into_iter().filter(|(table, _)| *table != KEYS || keys == Keys::Copied) {
            if query(AssertSqlSafe(format!("SELECT 1 FROM {table} LIMIT 1")))
                .fetch_optional(&mut *copy)
                .await?
                .is_some()
            {
                return Err(StoreError::InUse);
            }
            let names = columns.replace(['#', '*'], "").replace(' ', ", ");
            let places: Vec<String> = (1..=columns.split(' ').count()).map(|n| format!("${n}")).collect();
            let insert = format!("INSERT INTO {table} ({names}) VALUES ({})", places.join(", "));
            let mut rows = query(AssertSqlSafe(format!("SELECT {names} FROM {table} {}", unless_private(table))))
                .fetch(&mut *source);
            while let Some(row) = rows.try_next().await? {
                let mut insert = query(AssertSqlSafe(insert.as_str()));
                for (index, column) in columns.split(' ').enumerate() {
                    insert = match &column[..1] {
                        "#" => insert.bind(row.try_get::<Option<i64>, _>(index)?),
                        "*" => insert.bind(row.try_get::<Vec<u8>, _>(index)?),
                        _ => insert.bind(row.try_get::<Option<String>, _>(index)?),
                    };
                }
                insert.execute(&mut *copy).await?;
            }
        }
        if target.database == Database::Postgres {
            let current = query_scalar("SELECT id FROM documents WHERE stamp LIKE $1").bind(stamp('%'));
            for id in current.fetch_all(&mut *copy).await? as Vec<String> {
                let select = query_as("SELECT entries FROM entries WHERE document = $1").bind(&id);
                let (entries,): (Vec<u8>,) = select.fetch_one(&mut *copy).await?;
                postgres::write_passages(&mut copy, &id, &postcard::from_bytes::<Vec<_>>(&entries)?).await?;
            }
        }
        Ok(copy.commit().await?)
    }
}

fn unless_private(table: &str) -> &'static str {
    match table {
        "threads" | "answers" | "collections" => "WHERE id NOT LIKE 'p%'",
        "pages" => "WHERE thread NOT LIKE 'p%'",
        "events" => "WHERE answer NOT LIKE 'p%'",
        "grants" | "documents" => "WHERE collection NOT LIKE 'p%'",
        "entries" | "contents" | "uploads" => {
            "WHERE document IN (SELECT id FROM documents WHERE collection NOT LIKE 'p%')"
        }
        _ => "",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn every_table_and_column_is_copied() {
        let store = Store::in_memory().await.unwrap();
        let schema = query_as(
            "SELECT m.name, group_concat(c.name, ' ') FROM sqlite_master m, pragma_table_info(m.name) c \
             WHERE m.type = 'table' AND m.name NOT LIKE '%sqlx%' GROUP BY m.name ORDER BY m.name",
        );
        let schema: Vec<(String, String)> = schema.fetch_all(&store.pool).await.unwrap();
        let mut copied = TABLES.map(|(table, columns)| (table.to_owned(), columns.replace(['#', '*'], "")));
        copied.sort();
        assert_eq!(schema, copied);
    }
}
