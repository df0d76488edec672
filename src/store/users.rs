//! Accounts, their groups, and the secrets by which they are known.

use std::time::Duration;

use jiff::Timestamp;
use sha2::{Digest, Sha256};
use sqlx::{AssertSqlSafe, query, query_as, query_scalar};

use super::{Store, Stored, new_id, now, time};
use crate::domain::{Account, User};

type Row = (String, String, Option<String>, i64, i64);

const ACCOUNTS: &str = "SELECT u.id, u.name, u.password, u.admin, u.disabled FROM users u";
const END_SESSIONS: &str = "DELETE FROM credentials WHERE member = $1 AND name IS NULL";
const OWNED: [&str; 5] = ["threads", "collections", "preferences", "spending", "feeds"];

/// A secret has 244 random bits, so a plain hash is as good as a slow one.
fn hashed(secret: &str) -> String {
    hex::encode(Sha256::digest(secret))
}

impl Store {
    async fn accounts_where(&self, condition: &'static str, value: &str) -> Stored<Vec<Account>> {
        let rows: Vec<Row> =
            query_as(AssertSqlSafe(format!("{ACCOUNTS} {condition}"))).bind(value).fetch_all(&self.pool).await?;
        let account = |(id, name, password, admin, disabled): Row| Account {
            user: User { id: id.into(), name, is_admin: admin != 0 },
            password,
            is_disabled: disabled != 0,
        };
        Ok(rows.into_iter().map(account).collect())
    }

    pub async fn accounts(&self) -> Stored<Vec<Account>> {
        self.accounts_where("WHERE u.id <> $1 ORDER BY u.name", "").await
    }

    pub async fn account_named(&self, name: &str) -> Stored<Option<Account>> {
        Ok(self.accounts_where("WHERE u.name = $1", name).await?.pop())
    }

    pub async fn account_with_id(&self, id: &str) -> Stored<Option<Account>> {
        Ok(self.accounts_where("WHERE u.id = $1", id).await?.pop())
    }

    pub async fn account_of(&self, subject: &str) -> Stored<Option<Account>> {
        Ok(self.accounts_where("WHERE u.subject = $1", subject).await?.pop())
    }

    pub async fn first_admin(&self) -> Stored<Option<User>> {
        let first = self.accounts_where("WHERE u.admin = 1 AND u.id <> $1 ORDER BY u.created LIMIT 1", "").await?.pop();
        Ok(first.map(|account| account.user))
    }

    /// False if the name or the subject is taken.
    pub async fn add_account(&self, name: &str, subject: Option<&str>, password: Option<&str>) -> Stored<bool> {
        // Someone who deletes their account and is vouched for again must not get fresh quotas.
        let id = subject.map_or_else(new_id, |subject| hashed(subject)[..32].to_owned());
        let insert = query(
            "INSERT INTO users (id, name, subject, password, admin, created) VALUES ($1, $2, $3, $4, 0, $5) ON CONFLICT DO NOTHING",
        );
        Ok(insert
            .bind(id)
            .bind(name)
            .bind(subject)
            .bind(password)
            .bind(now())
            .execute(&self.pool)
            .await?
            .rows_affected()
            > 0)
    }

    /// Gives the account of that name to the subject, unless the same provider knows it as someone else's.
    pub async fn link(&self, name: &str, subject: &str) -> Stored<()> {
        let provider = subject.split_inclusive(' ').next().unwrap_or_default();
        let update = query(
            "UPDATE users SET subject = $2 WHERE name = $1 AND substr(COALESCE(subject, ''), 1, length($3)) <> $3",
        );
        update.bind(name).bind(subject).bind(provider).execute(&self.pool).await?;
        Ok(())
    }

    /// False if that would leave no administrator who can sign in.
    pub async fn set_standing(&self, id: &str, is_admin: bool, is_disabled: bool) -> Stored<bool> {
        let update = query(
            "UPDATE users SET admin = $2, disabled = $3 WHERE id = $1 AND ($2 > $3 OR admin <= disabled \
             OR EXISTS (SELECT 1 FROM users WHERE id <> $1 AND admin > disabled))",
        );
        if update
            .bind(id)
            .bind(i64::from(is_admin))
            .bind(i64::from(is_disabled))
            .execute(&self.pool)
            .await?
            .rows_affected()
            == 0
        {
            return Ok(false);
        }
        if is_disabled {
            query(END_SESSIONS).bind(id).execute(&self.pool).await?;
        }
        self.give_unowned_to_first_admin().await.map(|()| true)
    }

    /// Ends all the user's sessions.
    pub async fn set_password(&self, id: &str, password: &str) -> Stored<()> {
        let mut transaction = self.pool.begin().await?;
        query("UPDATE users SET password = $2 WHERE id = $1")
            .bind(id)
            .bind(password)
            .execute(&mut *transaction)
            .await?;
        query(END_SESSIONS).bind(id).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    pub async fn groups(&self, id: &str) -> Stored<Vec<String>> {
        Ok(query_scalar("SELECT team FROM memberships WHERE member = $1 ORDER BY team")
            .bind(id)
            .fetch_all(&self.pool)
            .await?)
    }

    pub async fn set_groups(&self, id: &str, groups: &[String]) -> Stored<()> {
        let mut transaction = self.pool.begin().await?;
        query("DELETE FROM memberships WHERE member = $1").bind(id).execute(&mut *transaction).await?;
        for group in groups {
            let insert = query("INSERT INTO memberships (member, team) VALUES ($1, $2) ON CONFLICT DO NOTHING");
            insert.bind(id).bind(group).execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }

    /// What was stored before there was sign-in. Where both have a setting, the administrator's own stays.
    pub async fn give_unowned_to_first_admin(&self) -> Stored<()> {
        let Some(admin) = self.first_admin().await? else { return Ok(()) };
        for (table, same) in OWNED.into_iter().zip(["id = t.id", "id = t.id", "1 = 1", "day = t.day", "1 = 1"]) {
            let update = format!(
                "UPDATE {table} AS t SET owner = $1 WHERE owner = $2 AND NOT EXISTS (SELECT 1 FROM {table} WHERE owner = $1 AND {same})"
            );
            query(AssertSqlSafe(update)).bind(&*admin.id).bind(&*User::local().id).execute(&self.pool).await?;
        }
        Ok(())
    }

    /// Everything that the user has stored. The collection of `IBID_DOCS` is the server's, and stays.
    pub async fn delete_data(&self, user: &User) -> Stored<()> {
        let owned = query_scalar("SELECT id FROM collections WHERE owner = $1 AND id NOT LIKE 'docs%'").bind(&*user.id);
        for collection in owned.fetch_all(&self.pool).await? as Vec<String> {
            self.delete_collection(&collection).await?;
        }
        let batch = "DELETE FROM threads WHERE id IN (SELECT id FROM threads WHERE owner = $1 LIMIT 100)";
        while query(batch).bind(&*user.id).execute(&self.pool).await?.rows_affected() > 0 {}
        for delete in [
            "DELETE FROM preferences WHERE owner = $1",
            "DELETE FROM feeds WHERE owner = $1",
            "DELETE FROM credentials WHERE member = $1 AND name IS NOT NULL",
        ] {
            query(delete).bind(&*user.id).execute(&self.pool).await?;
        }
        self.forget_past_spending(user).await
    }

    pub async fn delete_account(&self, user: &User) -> Stored<()> {
        self.delete_data(user).await?;
        for statement in [
            "DELETE FROM users WHERE id = $1",
            "DELETE FROM grants WHERE grantee = 'user:' || $1",
            "UPDATE collections SET owner = 'local' WHERE owner = $1",
        ] {
            query(statement).bind(&*user.id).execute(&self.pool).await?;
        }
        self.give_unowned_to_first_admin().await
    }

    /// A session if it has a lifetime, and a token if it has a name. Gives the secret, which is not kept.
    pub async fn issue(&self, user: &User, name: Option<&str>, lifetime: Option<Duration>) -> Stored<String> {
        let (secret, expires) = (
            format!("ibid_{}{}", new_id(), new_id()),
            lifetime.map(|time| now().saturating_add(time.as_micros() as i64)),
        );
        let insert =
            query("INSERT INTO credentials (hash, member, name, created, expires) VALUES ($1, $2, $3, $4, $5)");
        insert.bind(hashed(&secret)).bind(&*user.id).bind(name).bind(now()).bind(expires).execute(&self.pool).await?;
        Ok(secret)
    }

    pub async fn holder_of(&self, secret: &str) -> Stored<Option<User>> {
        let select = query_as(
            "SELECT u.id, u.name, u.admin FROM credentials c JOIN users u ON u.id = c.member \
             WHERE c.hash = $1 AND u.disabled = 0 AND (c.expires IS NULL OR c.expires > $2)",
        );
        let row: Option<(String, String, i64)> =
            select.bind(hashed(secret)).bind(now()).fetch_optional(&self.pool).await?;
        Ok(row.map(|(id, name, admin)| User { id: id.into(), name, is_admin: admin != 0 }))
    }

    pub async fn end_session(&self, secret: &str) -> Stored<()> {
        query("DELETE FROM credentials WHERE hash = $1").bind(hashed(secret)).execute(&self.pool).await?;
        Ok(())
    }

    /// Each one's name, and when it was made.
    pub async fn tokens(&self, user: &User) -> Stored<Vec<(String, Timestamp)>> {
        let select =
            query_as("SELECT name, created FROM credentials WHERE member = $1 AND name IS NOT NULL ORDER BY created");
        let rows: Vec<(String, i64)> = select.bind(&*user.id).fetch_all(&self.pool).await?;
        Ok(rows.into_iter().map(|(name, created)| (name, time(created))).collect())
    }

    /// False if the user has no token of that name.
    pub async fn revoke(&self, user: &User, name: &str) -> Stored<bool> {
        let delete = query("DELETE FROM credentials WHERE member = $1 AND name = $2").bind(&*user.id).bind(name);
        Ok(delete.execute(&self.pool).await?.rows_affected() > 0)
    }

    pub async fn expire_credentials(&self) -> Stored<()> {
        for delete in ["DELETE FROM credentials WHERE expires < $1", "DELETE FROM counters WHERE expires < $1"] {
            query(delete).bind(now()).execute(&self.pool).await?;
        }
        Ok(())
    }
}
