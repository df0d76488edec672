//! Saved sets, as programs know them: a set is the filters of the project of its name.

use super::{Changes, Collections, Refused, input};
use crate::{
    domain::{Collection, Scope, User},
    store::Among,
};

impl Collections {
    async fn set_named(&self, user: &User, name: &str) -> Result<Option<Collection>, Refused> {
        let own = self.projects(user).await?.into_iter().filter(|each| each.owner == user.id && each.name == name);
        let is_set = |each: &Collection| each.apart || each.filters != Scope::default();
        Ok(own.filter(is_set).min_by_key(|each| each.filters == Scope::default()))
    }

    pub async fn saved_set(&self, user: &User, name: &str) -> Result<Scope, Refused> {
        let unknown = || {
            Refused::invalid("unknown_set", "No project of yours has filters under that name. Choose another, or none.")
        };
        Ok(self.set_named(user, name).await?.ok_or_else(unknown)?.filters)
    }

    /// It takes the place of the sets that `replaced` names, and of no other.
    pub async fn save_set(
        &self,
        user: &User,
        name: &str,
        filters: Scope,
        replaced: &[&str],
    ) -> Result<Collection, Refused> {
        let name = input::name(name)?;
        let replaced: Vec<String> = replaced.iter().filter_map(|old| input::name(old).ok()).collect();
        let (changes, old) =
            (Changes { filters: Some(filters), ..Changes::default() }, self.set_named(user, &name).await?);
        let saved = match old {
            Some(_) if !replaced.contains(&name) => {
                return Err(Refused::invalid("name_taken", "You have a project of that name. Choose another."));
            }
            Some(old) => self.change(user, &old.id, changes).await?,
            None => {
                let blank = Collection { name: name.clone(), apart: true, ..self.blank(user).await? };
                let new = self.changed(user, &blank, changes).await?;
                self.stores.main.add_collection(&new).await.map(|()| new)?
            }
        };
        for renamed in replaced.iter().filter(|old| **old != name) {
            self.delete_set(user, renamed).await?;
        }
        Ok(saved)
    }

    /// A project that holds anything else only loses its filters.
    pub async fn delete_set(&self, user: &User, name: &str) -> Result<(), Refused> {
        let Some(set) = self.set_named(user, name).await? else { return Ok(()) };
        let listing = crate::store::Listing { among: Among::Project(&set.id), count: 1, ..Default::default() };
        if set.is_searchable()
            || !set.instructions.is_empty()
            || !self.stores.main.threads(user, listing).await?.is_empty()
        {
            return self
                .change(user, &set.id, Changes { filters: Some(Scope::default()), ..Changes::default() })
                .await
                .map(drop);
        }
        self.delete(user, &set.id).await
    }
}
