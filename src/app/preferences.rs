//! Each person's standing instructions and saved sets of controls.

use std::sync::Arc;

use super::{
    Collections, Parts, Refused,
    input::{name, scope, typed},
};
use crate::{
    domain::{SavedSet, Scope, User},
    store::Store,
};

const MAX_INSTRUCTION_CHARS: usize = 2000;
const MAX_SAVED_SETS: usize = 100;

pub struct Preferences {
    store: Store,
    collections: Arc<Collections>,
}

impl Preferences {
    pub(super) fn new(parts: &Parts, collections: &Arc<Collections>) -> Self {
        Self { store: parts.stores.main.clone(), collections: collections.clone() }
    }

    pub async fn saved_sets(&self, user: &User) -> Result<Vec<SavedSet>, Refused> {
        Ok(self.store.saved_sets(user).await?)
    }

    pub async fn delete_set(&self, user: &User, name: &str) -> Result<(), Refused> {
        Ok(self.store.delete_set(user, name).await?)
    }

    pub async fn instructions(&self, user: &User) -> Result<String, Refused> {
        Ok(self.store.instructions(user).await?)
    }

    pub async fn saved_set(&self, user: &User, name: &str) -> Result<Scope, Refused> {
        let found = self.store.saved_sets(user).await?.into_iter().find(|set| set.name == name);
        let unknown = || Refused::invalid("unknown_set", "No set is saved under that name. Choose another, or none.");
        Ok(found.ok_or_else(unknown)?.scope)
    }

    /// Gives its name as it is stored. It takes the place of the sets that `replaced` names, and of no other.
    pub async fn save_set(&self, user: &User, set: SavedSet, replaced: &[&str]) -> Result<String, Refused> {
        let mut set = SavedSet { name: name(&set.name)?, scope: scope(set.scope)? };
        self.collections.resolve(user, &mut set.scope).await?;
        let (replaced, kept): (Vec<_>, Vec<_>) = self
            .store
            .saved_sets(user)
            .await?
            .into_iter()
            .partition(|old| replaced.iter().any(|typed| name(typed).is_ok_and(|it| it == old.name)));
        if kept.iter().any(|other| other.name == set.name) {
            let message = "You have a set of that name. Save again to replace it, or choose another name.";
            return Err(Refused::invalid("name_taken", message));
        }
        if kept.len() >= MAX_SAVED_SETS {
            let message = format!("At most {MAX_SAVED_SETS} sets can be saved. Delete one under Settings.");
            return Err(Refused::invalid("too_many_sets", message));
        }
        self.store.save_set(user, &set).await?;
        for renamed in replaced.iter().filter(|old| old.name != set.name) {
            self.store.delete_set(user, &renamed.name).await?;
        }
        Ok(set.name)
    }

    pub async fn set_instructions(&self, user: &User, instructions: &str) -> Result<(), Refused> {
        let instructions = typed(instructions);
        if instructions.chars().count() > MAX_INSTRUCTION_CHARS {
            let message = format!("The instructions are too long. Shorten them to {MAX_INSTRUCTION_CHARS} characters.");
            return Err(Refused::invalid("instructions_too_long", message));
        }
        Ok(self.store.set_instructions(user, &instructions).await?)
    }
}
