//! What each person has chosen under Settings.

use super::{Parts, Refused, input};
use crate::{
    domain::{self, User},
    store::Store,
};

pub struct Preferences {
    store: Store,
}

impl Preferences {
    pub(super) fn new(parts: &Parts) -> Self {
        Self { store: parts.stores.main.clone() }
    }

    pub async fn of(&self, user: &User) -> Result<domain::Preferences, Refused> {
        Ok(self.store.preferences(user).await?)
    }

    pub async fn set(&self, user: &User, chosen: domain::Preferences) -> Result<(), Refused> {
        let chosen = domain::Preferences { instructions: input::instructions(&chosen.instructions)?, ..chosen };
        Ok(self.store.set_preferences(user, &chosen).await?)
    }
}
