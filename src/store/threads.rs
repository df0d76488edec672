//! Threads: listing, searching, renaming, sharing and deleting.

use std::time::Duration;

use sqlx::{AssertSqlSafe, query, query_as};

use super::{Store, Stored, ago, new_id, now, searchable, time, title_for};
use crate::domain::{Question, Share, Thread, ThreadSummary, User};

const SEARCHED_WORDS: usize = 12;
/// Deleting goes in batches, so that it does not keep answers from being saved.
const BATCH: i64 = 100;

impl Store {
    pub async fn thread(&self, user: &User, id: &str) -> Stored<Option<Thread>> {
        let select = query_as("SELECT title, share, shared FROM threads WHERE id = $1 AND owner = $2");
        let found: Option<(String, Option<String>, Option<i64>)> =
            select.bind(id).bind(&user.id).fetch_optional(&self.pool).await?;
        let Some((title, token, shared)) = found else { return Ok(None) };
        let share = token.zip(shared).map(|(token, until)| Share { token, until: time(until) });
        Ok(Some(Thread { id: id.to_owned().into(), title, share, turns: self.turns_until(id, i64::MAX).await? }))
    }

    /// The thread as it was when it was shared, unless its owner is disabled.
    pub async fn shared_thread(&self, token: &str) -> Stored<Option<Thread>> {
        let select = query_as(
            "SELECT id, title, shared FROM threads WHERE share = $1 AND owner NOT IN (SELECT id FROM users WHERE disabled <> 0)",
        );
        let found: Option<(String, String, i64)> = select.bind(token).fetch_optional(&self.pool).await?;
        let Some((id, title, until)) = found else { return Ok(None) };
        Ok(Some(Thread { turns: self.turns_until(&id, until).await?, id: id.into(), title, share: None }))
    }

    /// The latest threads that were last added to before `before`, and hold every word of `search`.
    pub async fn threads(&self, user: &User, search: &str, before: i64, count: usize) -> Stored<Vec<ThreadSummary>> {
        let search = searchable(search);
        let words: Vec<&str> = search.split_whitespace().take(SEARCHED_WORDS).collect();
        let holds = (4..4 + words.len()).map(|n| {
            format!(
                " AND (t.words LIKE ${n} OR EXISTS (SELECT 1 FROM answers WHERE thread = t.id AND words LIKE ${n}))"
            )
        });
        let select = query_as(AssertSqlSafe(format!(
            "SELECT id, title, updated, share, (SELECT COUNT(DISTINCT position) FROM answers WHERE thread = t.id) \
             FROM threads t WHERE owner = $1 AND id NOT LIKE 'p%' AND updated < $2{} ORDER BY updated DESC LIMIT $3",
            holds.collect::<String>()
        )));
        let select = select.bind(&user.id).bind(before).bind(count as i64);
        let select = words.iter().fold(select, |select, word| select.bind(format!("%{word}%")));
        let rows: Vec<(String, String, i64, Option<String>, i64)> = select.fetch_all(&self.pool).await?;
        let summaries = rows.into_iter().map(|(id, title, updated, share, questions)| ThreadSummary {
            id: id.into(),
            title,
            updated: time(updated),
            is_shared: share.is_some(),
            questions: questions as usize,
        });
        Ok(summaries.collect())
    }

    /// False, here and below, if the user has no such thread.
    pub async fn rename(&self, user: &User, id: &str, title: &str) -> Stored<bool> {
        let update = query("UPDATE threads SET title = $3, words = $4 WHERE id = $1 AND owner = $2");
        let update = update.bind(id).bind(&user.id).bind(title).bind(searchable(title));
        Ok(update.execute(&self.pool).await?.rows_affected() > 0)
    }

    /// A title that nobody chose follows its question. A shared one stays, as the link does not show the new question.
    pub async fn retitle(&self, id: &str, old: &Question, new: &Question) -> Stored<()> {
        let update = query("UPDATE threads SET title = $3, words = $4 WHERE id = $1 AND title = $2 AND share IS NULL");
        let title = title_for(new);
        update.bind(id).bind(title_for(old)).bind(&title).bind(searchable(&title)).execute(&self.pool).await?;
        Ok(())
    }

    /// Makes a link, or extends the present one to the turns since.
    pub async fn share(&self, user: &User, id: &str) -> Stored<bool> {
        let update = query(
            "UPDATE threads SET share = COALESCE(share, $3), shared = $4 WHERE id = $1 AND owner = $2 AND id NOT LIKE 'p%'",
        );
        Ok(update.bind(id).bind(&user.id).bind(new_id()).bind(now()).execute(&self.pool).await?.rows_affected() > 0)
    }

    pub async fn unshare(&self, user: &User, id: &str) -> Stored<bool> {
        let update = query("UPDATE threads SET share = NULL, shared = NULL WHERE id = $1 AND owner = $2");
        Ok(update.bind(id).bind(&user.id).execute(&self.pool).await?.rows_affected() > 0)
    }

    pub async fn delete(&self, user: &User, id: &str) -> Stored<bool> {
        let delete = query("DELETE FROM threads WHERE id = $1 AND owner = $2");
        Ok(delete.bind(id).bind(&user.id).execute(&self.pool).await?.rows_affected() > 0)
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
