//! What a user has chosen under Settings.

use sqlx::{query, query_as};

use super::{Store, Stored};
use crate::domain::{Preferences, User};

impl Store {
    pub async fn preferences(&self, user: &User) -> Stored<Preferences> {
        let select = query_as("SELECT instructions, pictures FROM preferences WHERE owner = $1");
        let found: Option<(String, i64)> = select.bind(&*user.id).fetch_optional(&self.pool).await?;
        let (instructions, pictures) = found.unwrap_or((String::new(), 1));
        Ok(Preferences { instructions, shows_pictures: pictures != 0 })
    }

    pub async fn set_preferences(&self, user: &User, chosen: &Preferences) -> Stored<()> {
        let upsert = query(
            "INSERT INTO preferences (owner, instructions, pictures) VALUES ($1, $2, $3) \
             ON CONFLICT (owner) DO UPDATE SET instructions = excluded.instructions, pictures = excluded.pictures",
        );
        let upsert = upsert.bind(&*user.id).bind(&chosen.instructions).bind(i64::from(chosen.shows_pictures));
        upsert.execute(&self.pool).await?;
        Ok(())
    }
}
