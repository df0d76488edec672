//! Rate limits and usage. They are counted in the store, so that they hold across replicas.

use std::{collections::HashMap, time::Duration};

use sqlx::{Any, any::AnyArguments, query, query::QueryAs, query_as};

use super::{Store, Stored, now};
use crate::domain::{Spending, User, UserId};

const DAY: i64 = 86_400_000_000;

/// Days since 1970, in UTC.
pub fn today() -> i64 {
    now() / DAY
}

pub fn rest_of_today() -> Duration {
    Duration::from_micros((DAY - now() % DAY) as u64)
}

impl Store {
    /// Counts one more in a window that opens with the first. Past `most`, gives the time until it closes.
    pub async fn tally(&self, name: &str, most: usize, window: Duration) -> Stored<Option<Duration>> {
        let upsert = query_as(
            "INSERT INTO counters AS c (name, tally, expires) VALUES ($1, 1, $3) ON CONFLICT (name) DO UPDATE SET \
             tally = CASE WHEN c.expires < $2 THEN 1 ELSE c.tally + 1 END, \
             expires = CASE WHEN c.expires < $2 THEN $3 ELSE c.expires END RETURNING tally, expires",
        );
        let now = now();
        let (tally, expires) =
            self.committed(upsert.bind(name).bind(now).bind(now + window.as_micros() as i64)).await?;
        Ok((tally as usize > most).then(|| Duration::from_micros((expires - now).max(0) as u64)))
    }

    /// SQLite commits after it has given the row, so only reading on to the end shows a full disk.
    async fn committed(&self, upsert: QueryAs<'_, Any, (i64, i64), AnyArguments>) -> Stored<(i64, i64)> {
        Ok(upsert.fetch_all(&self.pool).await?.pop().ok_or(sqlx::Error::RowNotFound)?)
    }

    pub async fn take_back(&self, name: &str) -> Stored<()> {
        query("UPDATE counters SET tally = tally - 1 WHERE name = $1").bind(name).execute(&self.pool).await?;
        Ok(())
    }

    /// Clears every count whose name starts so.
    pub async fn clear_tallies(&self, start: &str) -> Stored<()> {
        query("DELETE FROM counters WHERE substr(name, 1, length($1)) = $1").bind(start).execute(&self.pool).await?;
        Ok(())
    }

    /// Adds to a day's, and gives the new totals.
    pub async fn spend(&self, user: &UserId, day: i64, questions: i64, tokens: usize) -> Stored<Spending> {
        let upsert = query_as(
            "INSERT INTO spending AS s (owner, day, questions, tokens) VALUES ($1, $2, $3, $4) ON CONFLICT (owner, day) \
             DO UPDATE SET questions = s.questions + $3, tokens = s.tokens + $4 RETURNING questions, tokens",
        );
        let (questions, tokens) =
            self.committed(upsert.bind(&**user).bind(day).bind(questions).bind(tokens as i64)).await?;
        Ok(Spending { questions: questions.max(0) as usize, tokens: tokens as usize })
    }

    /// Today's stays, because a quota rests on it.
    pub(super) async fn forget_past_spending(&self, user: &User) -> Stored<()> {
        query("DELETE FROM spending WHERE owner = $1 AND day < $2")
            .bind(&*user.id)
            .bind(today())
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// By owner, over this many days up to today.
    pub async fn spending(&self, days: i64) -> Stored<HashMap<UserId, Spending>> {
        let select = query_as(
            "SELECT owner, CAST(SUM(questions) AS BIGINT), CAST(SUM(tokens) AS BIGINT) FROM spending WHERE day > $1 GROUP BY owner",
        );
        let rows: Vec<(String, i64, i64)> = select.bind(today() - days).fetch_all(&self.pool).await?;
        let by_owner = |(owner, questions, tokens): (String, i64, i64)| {
            (owner.into(), Spending { questions: questions.max(0) as usize, tokens: tokens as usize })
        };
        Ok(rows.into_iter().map(by_owner).collect())
    }
}
