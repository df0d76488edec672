//! Threads: listing, searching, renaming, sharing and deleting.

use std::time::Duration;

use sqlx::{AssertSqlSafe, query, query_as};

use super::{Store, Stored, ago, new_id, now, searchable, time, title_for};
use crate::{
    domain::{Question, Share, Thread, ThreadSummary, User},
    text,
};

const SEARCHED_WORDS: usize = 12;
/// A word this long also finds those that begin with it.
const STEM_CHARS: usize = 4;
/// Deleting goes in batches, so that it does not keep answers from being saved.
const BATCH: i64 = 100;

impl Store {
    pub async fn thread(&self, user: &User, id: &str) -> Stored<Option<Thread>> {
        let select = query_as(
            "SELECT title, share, shared, COALESCE(shared_title, title) FROM threads WHERE id = $1 AND owner = $2",
        );
        let found: Option<(String, Option<String>, Option<i64>, String)> =
            select.bind(id).bind(&*user.id).fetch_optional(&self.pool).await?;
        let Some((title, token, shared, shared_title)) = found else { return Ok(None) };
        let share = token.zip(shared).map(|(token, until)| Share { token, until: time(until), title: shared_title });
        Ok(Some(Thread { id: id.to_owned().into(), title, share, turns: self.turns_until(id, i64::MAX).await? }))
    }

    /// The thread as it was when it was shared, unless its owner is disabled.
    pub async fn shared_thread(&self, token: &str) -> Stored<Option<Thread>> {
        let select = query_as(
            "SELECT id, shared_title, shared FROM threads WHERE share = $1 AND owner NOT IN (SELECT id FROM users WHERE disabled <> 0)",
        );
        let found: Option<(String, String, i64)> = select.bind(token).fetch_optional(&self.pool).await?;
        let Some((id, title, until)) = found else { return Ok(None) };
        Ok(Some(Thread { turns: self.turns_until(&id, until).await?, id: id.into(), title, share: None }))
    }

    /// The latest threads that were last added to before `before`, and hold every word of `search`.
    pub async fn threads(&self, user: &User, search: &str, before: i64, count: usize) -> Stored<Vec<ThreadSummary>> {
        let wanted = patterns(search);
        let holds = wanted.iter().zip(4..).map(|((is_as_typed, _), n)| {
            let [of_thread, of_answer] = match is_as_typed {
                true => ["lower(t.title)", "lower(COALESCE(answer, question))"],
                false => ["' ' || t.words || ' '", "' ' || words || ' '"],
            };
            format!(" AND ({of_thread} LIKE ${n} OR EXISTS (SELECT 1 FROM answers WHERE thread = t.id AND {of_answer} LIKE ${n}))")
        });
        let select = query_as(AssertSqlSafe(format!(
            "SELECT id, title, updated, share, (SELECT COUNT(DISTINCT position) FROM answers WHERE thread = t.id) \
             FROM threads t WHERE owner = $1 AND id NOT LIKE 'p%' AND updated < $2{} ORDER BY updated DESC LIMIT $3",
            holds.collect::<String>()
        )));
        let select = select.bind(&*user.id).bind(before).bind(count as i64);
        let select = wanted.iter().fold(select, |select, (_, pattern)| select.bind(pattern));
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
        let update = update.bind(id).bind(&*user.id).bind(title).bind(searchable(title));
        Ok(update.execute(&self.pool).await?.rows_affected() > 0)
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

/// For `LIKE`, each with whether it is for the text as it was typed rather than for its folded words.
fn patterns(search: &str) -> Vec<(bool, String)> {
    let folded = searchable(search);
    let words = folded.split_whitespace().take(SEARCHED_WORDS).map(|word| match word {
        _ if word.starts_with(text::is_unspaced) => format!("%{word}%"),
        _ if word.chars().count() >= STEM_CHARS && !word.ends_with(char::is_numeric) => format!("% {word}%"),
        _ => format!("% {word} %"),
    });
    // Folding drops the signs that tell C++ from C#.
    let signed = search.split(|c: char| !(c.is_ascii_alphanumeric() || matches!(c, '+' | '#')));
    let signed = signed.filter(|word| word.ends_with(['+', '#'])).take(SEARCHED_WORDS);
    words.map(|word| (false, word)).chain(signed.map(|word| (true, format!("%{}%", word.to_lowercase())))).collect()
}
