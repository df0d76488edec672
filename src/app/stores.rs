//! The database, and the one in memory that holds private threads. Only the services can reach them.

use tokio::sync::OnceCell;

use crate::{
    domain::Id,
    store::{Database, Store, Stored},
};

pub struct Stores {
    pub main: Store,
    memory: OnceCell<Store>,
}

impl Stores {
    pub fn new(main: Store) -> Self {
        Self { main, memory: OnceCell::new() }
    }

    /// Of a thread, an answer or a collection.
    pub async fn of(&self, id: &impl Id) -> Stored<&Store> {
        if self.is_in_memory(id) { self.memory.get_or_try_init(Store::in_memory).await } else { Ok(&self.main) }
    }

    /// What is private is, unless replicas must share it.
    pub fn is_in_memory(&self, id: &impl Id) -> bool {
        id.is_private() && self.main.database == Database::Sqlite
    }

    /// None until something private has been asked.
    pub fn in_memory(&self) -> Option<&Store> {
        self.memory.get()
    }
}
