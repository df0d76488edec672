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

    pub async fn save_set(
        &self,
        user: &User,
        name: &str,
        filters: Scope,
        may_replace: bool,
    ) -> Result<Collection, Refused> {
        let name = input::name(name)?;
        let (changes, old) =
            (Changes { filters: Some(filters), ..Changes::default() }, self.set_named(user, &name).await?);
        match old {
            Some(_) if !may_replace => {
                Err(Refused::invalid("name_taken", "You have a project of that name. Choose another."))
            }
            Some(old) => self.change(user, &old.id, changes).await,
            None => {
                let blank = Collection { name: name.clone(), apart: true, ..self.blank(user).await? };
                let new = self.changed(user, &blank, changes).await?;
                self.stores.main.add_collection(&new).await?;
                Ok(new)
            }
        }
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
