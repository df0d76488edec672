//! Threads: reading, renaming, pinning, moving, sharing and deleting.

use std::time::Duration;

use sqlx::{AssertSqlSafe, query, query_as, query_scalar};

use super::{Store, Stored, Turns, ago, history::is_in_project, new_id, now, searchable, time, title_for};
use crate::domain::{CollectionId, Question, Share, Thread, User};

/// Deleting goes in batches, so that it does not keep answers from being saved.
const BATCH: i64 = 100;

impl Store {
    pub async fn thread(&self, user: &User, id: &str) -> Stored<Option<Thread>> {
        let select = query_as(
            "SELECT title, share, shared, COALESCE(shared_title, title), project, pinned FROM threads \
             WHERE id = $1 AND owner = $2",
        );
        let found: Option<(_, Option<String>, _, _, Option<String>, i64)> =
            select.bind(id).bind(&*user.id).fetch_optional(&self.pool).await?;
        let Some((title, token, shared, shared_title, project, pinned)) = found else { return Ok(None) };
        Ok(Some(Thread {
            id: id.to_owned().into(),
            title,
            share: token.zip(shared).map(|(token, until)| Share { token, until: time(until), title: shared_title }),
            project: project.map(Into::into),
            is_pinned: pinned != 0,
            asked_by: None,
            turns: self.turns_until(id, i64::MAX, Turns::All).await?,
        }))
    }

    /// The thread as it was when it was shared, unless its owner is disabled.
    pub async fn shared_thread(&self, token: &str, which: Turns<'_>) -> Stored<Option<Thread>> {
        let select = query_as(
            "SELECT id, shared_title, shared FROM threads WHERE share = $1 AND owner NOT IN (SELECT id FROM users WHERE disabled <> 0)",
        );
        let found: Option<(String, String, i64)> = select.bind(token).fetch_optional(&self.pool).await?;
        let Some((id, title, until)) = found else { return Ok(None) };
        Ok(Some(Thread {
            turns: self.turns_until(&id, until, which).await?,
            id: id.into(),
            title,
            ..Thread::default()
        }))
    }

    /// Anyone's thread in a project that the user may see.
    pub async fn thread_in_project(
        &self,
        user: &User,
        project: &str,
        id: &str,
        which: Turns<'_>,
    ) -> Stored<Option<Thread>> {
        let select = query_as(AssertSqlSafe(format!(
            "SELECT title, (SELECT name FROM users WHERE id = t.owner AND id <> $1) FROM threads t WHERE id = $3 AND {}",
            is_in_project("$2")
        )));
        let found = select.bind(&*user.id).bind(project).bind(id).fetch_optional(&self.pool).await?;
        let Some((title, asked_by)) = found else { return Ok(None) };
        let turns = self.turns_until(id, i64::MAX, which).await?;
        Ok(Some(Thread { id: id.to_owned().into(), title, asked_by, turns, ..Thread::default() }))
    }

    /// That in which the user may read the thread, whoever's it is.
    pub async fn project_showing(&self, user: &User, id: &str) -> Stored<Option<CollectionId>> {
        let select = format!("SELECT project FROM threads t WHERE id = $2 AND {}", is_in_project("t.project"));
        let found: Option<String> =
            query_scalar(AssertSqlSafe(select)).bind(&*user.id).bind(id).fetch_optional(&self.pool).await?;
        Ok(found.map(Into::into))
    }

    pub async fn project_of(&self, user: &User, id: &str) -> Stored<Option<CollectionId>> {
        let select = query_scalar("SELECT project FROM threads WHERE id = $1 AND owner = $2 AND project IS NOT NULL");
        let found: Option<String> = select.bind(id).bind(&*user.id).fetch_optional(&self.pool).await?;
        Ok(found.map(Into::into))
    }

    /// False, here and below, if the user has no such thread.
    pub async fn rename(&self, user: &User, id: &str, title: &str) -> Stored<bool> {
        let update = query("UPDATE threads SET title = $3, words = $4 WHERE id = $1 AND owner = $2");
        let update = update.bind(id).bind(&*user.id).bind(title).bind(searchable(title));
        Ok(update.execute(&self.pool).await?.rows_affected() > 0)
    }

    pub async fn pin(&self, user: &User, id: &str, is_pinned: bool) -> Stored<bool> {
        let update = query("UPDATE threads SET pinned = $3 WHERE id = $1 AND owner = $2");
        Ok(update.bind(id).bind(&*user.id).bind(i64::from(is_pinned)).execute(&self.pool).await?.rows_affected() > 0)
    }

    pub async fn move_thread(&self, user: &User, id: &str, project: Option<&str>) -> Stored<bool> {
        let update = query("UPDATE threads SET project = $3 WHERE id = $1 AND owner = $2");
        Ok(update.bind(id).bind(&*user.id).bind(project).execute(&self.pool).await?.rows_affected() > 0)
    }

    /// The thread's owner may, and so may the project's.
    pub async fn take_out(&self, user: &User, project: &str, id: &str) -> Stored<bool> {
        let update = query(
            "UPDATE threads SET project = NULL WHERE id = $1 AND project = $3 \
             AND (owner = $2 OR EXISTS (SELECT 1 FROM collections WHERE id = $3 AND owner = $2))",
        );
        Ok(update.bind(id).bind(&*user.id).bind(project).execute(&self.pool).await?.rows_affected() > 0)
    }

    /// A title that nobody chose follows its question.
    pub async fn retitle(&self, id: &str, old: &Question, new: &Question) -> Stored<()> {
        let update = query("UPDATE threads SET title = $3, words = $4 WHERE id = $1 AND title = $2");
        let title = title_for(new);
        update.bind(id).bind(title_for(old)).bind(&title).bind(searchable(&title)).execute(&self.pool).await?;
        Ok(())
    }

    /// Makes a link, or extends the present one to the turns since.
    pub async fn share(&self, user: &User, id: &str) -> Stored<bool> {
        let update = query(
            "UPDATE threads SET share = COALESCE(share, $3), shared = $4, shared_title = title WHERE id = $1 AND owner = $2 AND id NOT LIKE 'p%'",
        );
        Ok(update.bind(id).bind(&*user.id).bind(new_id()).bind(now()).execute(&self.pool).await?.rows_affected() > 0)
    }

    pub async fn unshare(&self, user: &User, id: &str) -> Stored<bool> {
        let update =
            query("UPDATE threads SET share = NULL, shared = NULL, shared_title = NULL WHERE id = $1 AND owner = $2");
        Ok(update.bind(id).bind(&*user.id).execute(&self.pool).await?.rows_affected() > 0)
    }

    pub async fn delete(&self, user: &User, id: &str) -> Stored<bool> {
        let delete = query("DELETE FROM threads WHERE id = $1 AND owner = $2");
        Ok(delete.bind(id).bind(&*user.id).execute(&self.pool).await?.rows_affected() > 0)
    }

    /// Deletes the threads whose ids start with `prefix`, and to which nothing has been added for this long.
    pub async fn expire(&self, prefix: &str, age: Duration) -> Stored<()> {
        let delete =
            "DELETE FROM threads WHERE id IN (SELECT id FROM threads WHERE updated < $1 AND id LIKE $3 LIMIT $2)";
        while query(delete)
            .bind(ago(age))
            .bind(BATCH)
            .bind(format!("{prefix}%"))
            .execute(&self.pool)
            .await?
            .rows_affected()
            > 0
        {}
        Ok(())
    }

    pub async fn keep_only_latest(&self, count: i64) -> Stored<()> {
        let delete = "DELETE FROM threads WHERE id NOT IN (SELECT id FROM threads ORDER BY updated DESC LIMIT $1)";
        query(delete).bind(count).execute(&self.pool).await?;
        Ok(())
    }
}
