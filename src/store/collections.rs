//! Collections, and who may see them.

use sqlx::{AssertSqlSafe, Row, any::AnyRow, query, query_as, query_scalar};

use super::{Store, Stored, json};
use crate::domain::{Collection, Totals, User};

/// Whether the user with this id may see the collection `c`.
pub(super) fn is_open_to(user: &str) -> String {
    format!(
        "(c.owner = {user} OR EXISTS (SELECT 1 FROM grants WHERE collection = c.id \
         AND (grantee IN ('everyone', 'user:' || {user}) \
         OR grantee IN (SELECT 'group:' || team FROM memberships WHERE member = {user}))))"
    )
}

impl Store {
    /// Those that the user may search, with the attachments of one thread.
    pub async fn collections(&self, user: &User, thread: &str) -> Stored<Vec<Collection>> {
        self.collections_where(user, "(thread IS NULL OR thread = $2)", thread).await
    }

    pub async fn collection(&self, user: &User, id: &str) -> Stored<Option<Collection>> {
        Ok(self.collections_where(user, "id = $2", id).await?.pop())
    }

    async fn collections_where(&self, user: &User, condition: &'static str, value: &str) -> Stored<Vec<Collection>> {
        let select = format!(
            "SELECT c.*, (SELECT name FROM users WHERE id = c.owner AND id <> $1) AS shared_by, \
             (SELECT COUNT(*) FROM grants WHERE collection = c.id) AS grantees \
             FROM collections c WHERE {condition} AND {} ORDER BY lower(name), id",
            is_open_to("$1")
        );
        let rows = query(AssertSqlSafe(select)).bind(&*user.id).bind(value).fetch_all(&self.pool).await?;
        // Where the server keeps its files is its owner's business.
        let seen = |own: Collection| {
            if own.owner == user.id { own } else { Collection { folder: None, problem: None, ..own } }
        };
        rows.iter()
            .map(|row| {
                let (shared_by, grantees): (_, i64) = (row.try_get("shared_by")?, row.try_get("grantees")?);
                Ok(Collection { shared_by, is_shared: grantees > 0, ..seen(collection(row)?) })
            })
            .collect()
    }

    pub async fn refresh(&self, known: &mut Collection) -> Stored<()> {
        if let Some(row) =
            query("SELECT * FROM collections WHERE id = $1").bind(&*known.id).fetch_optional(&self.pool).await?
        {
            *known = collection(&row)?;
        }
        Ok(())
    }

    pub async fn folders(&self) -> Stored<Vec<Collection>> {
        query("SELECT * FROM collections WHERE folder IS NOT NULL")
            .fetch_all(&self.pool)
            .await?
            .iter()
            .map(collection)
            .collect()
    }

    /// Does nothing if there is one with its id, or for its thread.
    pub async fn add_collection(&self, new: &Collection) -> Stored<()> {
        let insert = query(
            "INSERT INTO collections (id, owner, name, folder, thread, local_only, instructions, filters, apart) \
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT DO NOTHING",
        );
        let insert =
            insert.bind(&*new.id).bind(&*new.owner).bind(&new.name).bind(&new.folder).bind(new.thread.as_deref());
        let insert = insert.bind(i64::from(new.local_only)).bind(&new.instructions).bind(json(&new.filters)?);
        insert.bind(i64::from(new.apart)).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn change_collection(&self, changed: &Collection) -> Stored<()> {
        let update = query(
            "UPDATE collections SET name = $2, local_only = $3, instructions = $4, filters = $5, apart = $6 WHERE id = $1",
        );
        let update = update.bind(&*changed.id).bind(&changed.name).bind(i64::from(changed.local_only));
        let update = update.bind(&changed.instructions).bind(json(&changed.filters)?).bind(i64::from(changed.apart));
        update.execute(&self.pool).await?;
        Ok(())
    }

    /// Each as `everyone`, `user:NAME` or `group:NAME`.
    pub async fn grants(&self, id: &str) -> Stored<Vec<String>> {
        let select = query_scalar(
            "SELECT COALESCE('user:' || u.name, grantee) FROM grants LEFT JOIN users u ON grantee = 'user:' || u.id \
             WHERE collection = $1 ORDER BY 1",
        );
        Ok(select.bind(id).fetch_all(&self.pool).await?)
    }

    /// The groups that it is shared with and that nobody is in.
    pub async fn empty_groups(&self, id: &str) -> Stored<Vec<String>> {
        let select = query_scalar(
            "SELECT grantee FROM grants WHERE collection = $1 AND grantee LIKE 'group:%' \
             AND grantee NOT IN (SELECT 'group:' || team FROM memberships) ORDER BY grantee",
        );
        Ok(select.bind(id).fetch_all(&self.pool).await?)
    }

    /// Here a user is `user:ID`.
    pub async fn set_grants(&self, id: &str, grantees: &[String]) -> Stored<()> {
        let mut transaction = self.pool.begin().await?;
        query("DELETE FROM grants WHERE collection = $1").bind(id).execute(&mut *transaction).await?;
        for grantee in grantees {
            let insert = query("INSERT INTO grants (collection, grantee) VALUES ($1, $2) ON CONFLICT DO NOTHING");
            insert.bind(id).bind(grantee).execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }

    pub async fn set_problem(&self, id: &str, problem: Option<&str>) -> Stored<()> {
        query("UPDATE collections SET problem = $2 WHERE id = $1").bind(id).bind(problem).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn delete_collection(&self, id: &str) -> Stored<()> {
        self.empty_collection(id).await?;
        for statement in
            ["DELETE FROM collections WHERE id = $1", "UPDATE threads SET project = NULL WHERE project = $1"]
        {
            query(statement).bind(id).execute(&self.pool).await?;
        }
        Ok(())
    }

    pub async fn empty_collection(&self, id: &str) -> Stored<()> {
        // In batches, so that a large one does not keep answers from being saved.
        let delete = "DELETE FROM documents WHERE id IN (SELECT id FROM documents WHERE collection = $1 LIMIT 100)";
        while query(delete).bind(id).execute(&self.pool).await?.rows_affected() > 0 {}
        let update = query("UPDATE collections SET version = version + 1, removed = version + 1 WHERE id = $1");
        update.bind(id).execute(&self.pool).await?;
        self.index.forget(id);
        Ok(())
    }

    pub async fn totals(&self, collection: &str) -> Stored<Totals> {
        let select = query_as(
            "SELECT COUNT(*), COUNT(error), CAST(COALESCE(SUM(passages), 0) AS BIGINT), \
             CAST(COALESCE(SUM(pending), 0) AS BIGINT) FROM documents WHERE collection = $1",
        );
        let counts: (i64, i64, i64, i64) = select.bind(collection).fetch_one(&self.pool).await?;
        let [all, unreadable, passages, pending] = <[i64; 4]>::from(counts).map(|count| count as usize);
        Ok(Totals { documents: all - unreadable, unreadable, passages, pending })
    }
}

fn collection(row: &AnyRow) -> Stored<Collection> {
    Ok(Collection {
        id: row.try_get::<String, _>("id")?.into(),
        owner: row.try_get::<String, _>("owner")?.into(),
        name: row.try_get("name")?,
        shared_by: None,
        is_shared: false,
        folder: row.try_get("folder")?,
        thread: row.try_get::<Option<String>, _>("thread")?.map(Into::into),
        local_only: row.try_get::<i64, _>("local_only")? != 0,
        instructions: row.try_get("instructions")?,
        filters: serde_json::from_str(&row.try_get::<String, _>("filters")?)?,
        apart: row.try_get::<i64, _>("apart")? != 0,
        problem: row.try_get("problem")?,
        is_multilingual: row.try_get::<i64, _>("multilingual")? != 0,
        version: row.try_get("version")?,
        removed: row.try_get("removed")?,
    })
}
