//! Joins two accounts of one person.

use sqlx::query;

use super::{Store, Stored};
use crate::domain::User;

/// From `$1` to `$2`.
const MOVES: [&str; 9] = [
    "UPDATE threads SET owner = $2 WHERE owner = $1",
    "UPDATE collections SET owner = $2 WHERE owner = $1",
    "INSERT INTO preferences AS p (owner, instructions, pictures) SELECT $2, instructions, pictures FROM preferences \
     WHERE owner = $1 ON CONFLICT (owner) DO UPDATE SET instructions = trim(p.instructions || ' ' || excluded.instructions)",
    "INSERT INTO spending AS s (owner, day, questions, tokens) SELECT $2, day, questions, tokens FROM spending \
     WHERE owner = $1 ON CONFLICT (owner, day) DO UPDATE SET questions = s.questions + excluded.questions, \
     tokens = s.tokens + excluded.tokens",
    "INSERT INTO grants (collection, grantee) SELECT collection, 'user:' || $2 FROM grants \
     WHERE grantee = 'user:' || $1 ON CONFLICT DO NOTHING",
    "INSERT INTO memberships (member, team) SELECT $2, team FROM memberships WHERE member = $1 ON CONFLICT DO NOTHING",
    "UPDATE credentials SET member = $2 WHERE member = $1 AND name IS NOT NULL",
    // The oldest administrator is the one as whom commands act.
    "UPDATE users SET created = (SELECT MIN(created) FROM users WHERE id IN ($1, $2)), \
     admin = (SELECT MAX(admin - disabled) FROM users WHERE id IN ($1, $2)) WHERE id = $2",
    "UPDATE users SET password = (SELECT password FROM users WHERE id = $1) WHERE id = $2 AND password IS NULL",
];
const DELETES: [&str; 4] = [
    "DELETE FROM preferences WHERE owner = $1",
    "DELETE FROM spending WHERE owner = $1",
    "DELETE FROM grants WHERE grantee = 'user:' || $1",
    "DELETE FROM users WHERE id = $1",
];

impl Store {
    /// `name` is that of the joined account.
    pub async fn join_accounts(&self, from: &User, into: &User, name: &str) -> Stored<()> {
        let mut transaction = self.pool.begin().await?;
        for statement in MOVES {
            query(statement).bind(&*from.id).bind(&*into.id).execute(&mut *transaction).await?;
        }
        for statement in DELETES {
            query(statement).bind(&*from.id).execute(&mut *transaction).await?;
        }
        query("UPDATE users SET name = $2 WHERE id = $1").bind(&*into.id).bind(name).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }
}
