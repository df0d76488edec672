//! All of one person's data, as an archive or gone.

use std::{fs::File, sync::Arc};

use serde_json::json;

use super::{
    Collections, Listing, Parts, Quotas, Refused, Stores,
    accounts::ONLY_ADMIN,
    archive::{self, Archive},
};
use crate::{
    cpu,
    domain::{Collection, Scope, ThreadId, User},
    store::Stored,
};

const BATCH: usize = 100;

pub struct PersonalData {
    stores: Arc<Stores>,
    quotas: Arc<Quotas>,
    collections: Arc<Collections>,
}

impl PersonalData {
    pub(super) fn new(parts: &Parts, collections: &Arc<Collections>) -> Self {
        let Parts { stores, quotas, .. } = parts.clone();
        Self { stores, quotas, collections: collections.clone() }
    }

    /// `url` is the server's address.
    pub async fn archive(&self, user: &User, url: &str) -> Result<File, Refused> {
        self.quotas.pace_small_job(user).await?;
        let (_permit, mut archive, store) = (archive::export_permit()?, Archive::new()?, &self.stores.main);
        let (projects, preferences) = (self.collections.projects(user).await?, store.preferences(user).await?);
        let own = || projects.iter().filter(|each| each.owner == user.id);
        let sets = own().filter(|each| each.filters != Scope::default());
        let about = json!({
            "name": user.name,
            "groups": store.groups(&user.id).await?,
            "tokens": store.tokens(user).await?,
            "instructions": preferences.instructions,
            "pictures": preferences.shows_pictures,
            "saved_sets": sets.map(|set| json!({"name": set.name, "controls": set.filters})).collect::<Vec<_>>(),
            "watches": store.watches(user).await?,
            "collections": projects,
        });
        archive.add("account.json", format!("{about:#}"))?;
        let mut listing = Listing { count: BATCH, ..Listing::default() };
        while let threads @ [.., last] = &store.threads(user, listing).await?[..] {
            listing.before = Some(last.updated.as_microsecond());
            for summary in threads {
                cpu::apart(self.archive_thread(&mut archive, user, &summary.id, url)).await?;
            }
        }
        for project in own() {
            archive.add_uploads(store, &project.id, &format!("files/{}", project.id)).await?;
        }
        Ok(archive.finish()?)
    }

    async fn archive_thread(&self, archive: &mut Archive, user: &User, id: &ThreadId, url: &str) -> Stored<()> {
        let store = &self.stores.main;
        let Some(thread) = store.thread(user, id).await? else { return Ok(()) };
        let (thread, attachments) = (thread.rebased(url), Collection::of_attachments(id));
        archive.add_thread(&thread)?;
        archive.add_pages(store, &thread).await?;
        archive.add_uploads(store, &attachments, &format!("files/{attachments}")).await
    }

    /// With `is_leaving`, the account too.
    pub async fn erase(&self, user: &User, is_leaving: bool) -> Result<(), Refused> {
        // Disabling is refused for the last administrator, and keeps anything new from being stored meanwhile.
        if is_leaving && !self.stores.main.set_standing(&user.id, user.is_admin, true).await? {
            return Err(ONLY_ADMIN);
        }
        if let Some(private) = self.stores.in_memory() {
            private.delete_data(user).await?;
        }
        if is_leaving {
            self.stores.main.delete_account(user).await
        } else {
            self.stores.main.delete_data(user).await
        }?;
        Ok(self.stores.main.scrub().await?)
    }
}
