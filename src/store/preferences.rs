//! A user's standing instructions and saved sets of controls.

use sqlx::{query, query_as, query_scalar};

use super::{Store, Stored, json};
use crate::domain::{SavedSet, User};

impl Store {
    pub async fn instructions(&self, user: &User) -> Stored<String> {
        let select = query_scalar("SELECT text FROM instructions WHERE owner = $1");
        Ok(select.bind(&*user.id).fetch_optional(&self.pool).await?.unwrap_or_default())
    }

    pub async fn set_instructions(&self, user: &User, text: &str) -> Stored<()> {
        let upsert = query(
            "INSERT INTO instructions (owner, text) VALUES ($1, $2) \
             ON CONFLICT (owner) DO UPDATE SET text = excluded.text",
        );
        upsert.bind(&*user.id).bind(text).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn saved_sets(&self, user: &User) -> Stored<Vec<SavedSet>> {
        let select = query_as("SELECT name, scope FROM saved_sets WHERE owner = $1 ORDER BY name");
        let rows: Vec<(String, String)> = select.bind(&*user.id).fetch_all(&self.pool).await?;
        rows.into_iter().map(|(name, scope)| Ok(SavedSet { name, scope: serde_json::from_str(&scope)? })).collect()
    }

    pub async fn save_set(&self, user: &User, set: &SavedSet) -> Stored<()> {
        let upsert = query(
            "INSERT INTO saved_sets (owner, name, scope) VALUES ($1, $2, $3) \
             ON CONFLICT (owner, name) DO UPDATE SET scope = excluded.scope",
        );
        upsert.bind(&*user.id).bind(&set.name).bind(json(&set.scope)?).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn delete_set(&self, user: &User, name: &str) -> Stored<()> {
        let delete = query("DELETE FROM saved_sets WHERE owner = $1 AND name = $2");
        delete.bind(&*user.id).bind(name).execute(&self.pool).await?;
        Ok(())
    }
}
