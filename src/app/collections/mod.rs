//! Making, changing and sharing collections, which people know as projects.

mod reading;
mod searchable;
mod sets;
mod uploads;

use std::{path::Path, sync::Arc};

pub use reading::Version;
pub(super) use searchable::Asked;
pub(super) use uploads::Purpose;
pub use uploads::{Upload, Uploaded};

use super::{Accounts, Indexer, Parts, Quotas, Refused, Stores, accounts::folded_name, input};
use crate::{
    config::Settings,
    domain::{Collection, CollectionId, DocumentSummary, Scope, ThreadId, Totals, User, links},
    pipeline::Pipeline,
    store, text,
};

const MAX_COLLECTIONS: usize = 300;
const MAX_GRANTS: usize = 200;

/// What is left out stays as it is, or as it starts.
#[derive(Default)]
pub struct Changes {
    pub name: Option<String>,
    pub instructions: Option<String>,
    pub filters: Option<Scope>,
    pub local_only: Option<bool>,
    pub apart: Option<bool>,
}

pub struct Collections {
    settings: Arc<Settings>,
    pipeline: Arc<Pipeline>,
    stores: Arc<Stores>,
    quotas: Arc<Quotas>,
    accounts: Arc<Accounts>,
    indexer: Arc<Indexer>,
}

impl Collections {
    pub(super) fn new(parts: &Parts, accounts: &Arc<Accounts>, indexer: &Arc<Indexer>) -> Self {
        let Parts { settings, pipeline, stores, quotas } = parts.clone();
        Self { settings, pipeline, stores, quotas, accounts: accounts.clone(), indexer: indexer.clone() }
    }

    /// Of a collection that this service gave.
    pub async fn totals(&self, collection: &Collection) -> Result<Totals, Refused> {
        Ok(self.stores.of(&collection.id).await?.totals(&collection.id).await?)
    }

    /// Who else may search it. Only its owner is told.
    pub async fn grantees(&self, user: &User, collection: &Collection) -> Result<Option<Vec<String>>, Refused> {
        Ok(Some(self.stores.main.grants(&collection.id).await?).filter(|_| collection.owner == user.id))
    }

    /// A group may be mistyped, or its first member may not have signed in yet.
    pub async fn empty_groups(&self, user: &User, id: &CollectionId) -> Result<Vec<String>, Refused> {
        self.own_collection(user, id).await?;
        Ok(self.stores.main.empty_groups(id).await?)
    }

    pub async fn documents(
        &self,
        user: &User,
        id: &CollectionId,
        skip: usize,
        count: usize,
    ) -> Result<Vec<DocumentSummary>, Refused> {
        self.get(user, id).await?;
        Ok(self.stores.of(id).await?.documents(id, skip, count).await?)
    }

    /// All that the user may ask in.
    pub async fn projects(&self, user: &User) -> Result<Vec<Collection>, Refused> {
        let mut collections = self.stores.main.collections(user, "").await?;
        collections.retain(|collection| self.indexer.is_in_use(collection));
        Ok(collections)
    }

    /// Those of them that can be searched.
    pub async fn list(&self, user: &User) -> Result<Vec<Collection>, Refused> {
        Ok(self.projects(user).await?.into_iter().filter(Collection::is_searchable).collect())
    }

    /// None also if the thread's project is no longer shared with the user.
    pub async fn project_of(&self, user: &User, thread: &ThreadId) -> Result<Option<Collection>, Refused> {
        let Some(id) = self.stores.of(thread).await?.project_of(user, thread).await? else { return Ok(None) };
        Ok(self.stores.main.collection(user, &id).await?.filter(|project| self.indexer.is_in_use(project)))
    }

    /// One that the user may search.
    pub async fn get(&self, user: &User, id: &CollectionId) -> Result<Collection, Refused> {
        let found = self.stores.of(id).await?.collection(user, id).await?;
        found.filter(|collection| self.indexer.is_in_use(collection)).ok_or(Refused::NotFound("project"))
    }

    /// Among those that can be searched. Of two with one name, the one that was made as a collection.
    pub async fn named(&self, user: &User, name_or_id: &str) -> Result<Collection, Refused> {
        only_one(self.list(user).await?, name_or_id, |each| (each.owner == user.id, !each.apart))?
            .ok_or(Refused::NotFound("project"))
    }

    /// Of two with one name, the user's own.
    pub async fn project_named(&self, user: &User, name_or_id: &str) -> Result<Collection, Refused> {
        let unknown = || {
            let cause = match is_an_id(name_or_id) {
                true => "That project has been deleted, or is no longer shared with you".to_owned(),
                false => format!("You have no project {:?}", text::shortened(name_or_id, 80)),
            };
            Refused::invalid("unknown_project", format!("{cause}. Choose another."))
        };
        only_one(self.projects(user).await?, name_or_id, |each| each.owner == user.id)?.ok_or_else(unknown)
    }

    /// One that the user may change.
    async fn own_collection(&self, user: &User, id: &CollectionId) -> Result<Collection, Refused> {
        let collection = self.get(user, id).await?;
        if collection.owner != user.id {
            return Err(Refused::Forbidden("Only this project's owner can change it. Ask them."));
        }
        Ok(collection)
    }

    async fn uploadable(&self, user: &User, id: &CollectionId) -> Result<Collection, Refused> {
        let collection = self.own_collection(user, id).await?;
        if collection.folder.is_some() {
            return Err(Refused::invalid(
                "folder_collection",
                "This project mirrors a folder. Change the files there.",
            ));
        }
        Ok(collection)
    }

    async fn changed(&self, user: &User, old: &Collection, changes: Changes) -> Result<Collection, Refused> {
        let mut new = Collection {
            name: input::name(changes.name.as_ref().unwrap_or(&old.name))?,
            instructions: input::instructions(changes.instructions.as_ref().unwrap_or(&old.instructions))?,
            local_only: changes.local_only.unwrap_or(old.local_only),
            apart: changes.apart.unwrap_or(old.apart),
            ..old.clone()
        };
        if let Some(filters) = changes.filters {
            new.filters = input::scope(filters)?;
        }
        if new.filters.collections != old.filters.collections {
            self.resolve(user, &mut new.filters).await?;
        }
        // Programs may give one name to both a collection and a saved set.
        let is_rival =
            |other: &Collection| other.owner == user.id && other.id != new.id && (new.apart || other.is_searchable());
        let is_taken = |other: &Collection| is_rival(other) && other.name.to_lowercase() == new.name.to_lowercase();
        if new.name != old.name && self.projects(user).await?.iter().any(is_taken) {
            return Err(Refused::invalid("name_taken", "You have a project of that name. Choose another."));
        }
        Ok(new)
    }

    async fn blank(&self, user: &User) -> Result<Collection, Refused> {
        if self.projects(user).await?.iter().filter(|each| each.owner == user.id).count() >= MAX_COLLECTIONS {
            let message = format!("You can have at most {MAX_COLLECTIONS} projects. Delete one first.");
            return Err(Refused::invalid("too_many_collections", message));
        }
        Ok(Collection { id: store::new_id().into(), owner: user.id.clone(), ..Collection::default() })
    }

    /// With a `folder` it mirrors that, and takes no uploads.
    pub async fn add(&self, user: &User, changes: Changes, folder: Option<&str>) -> Result<Collection, Refused> {
        let collection = self.changed(user, &self.blank(user).await?, changes).await?;
        let folder = match folder.map(str::trim).filter(|folder| !folder.is_empty()) {
            Some(_) if !user.is_admin => {
                return Err(Refused::Forbidden(
                    "Only an administrator can point at a folder. Upload the files instead.",
                ));
            }
            Some(typed) => Some(
                folder_at(Path::new(typed.trim_matches('"')))
                    .map_err(|cause| Refused::invalid("invalid_folder", cause))?,
            ),
            None => None,
        };
        let collection = Collection { folder, ..collection };
        self.stores.main.add_collection(&collection).await?;
        Ok(collection)
    }

    pub async fn change(&self, user: &User, id: &CollectionId, changes: Changes) -> Result<Collection, Refused> {
        let changed = self.changed(user, &self.own_collection(user, id).await?, changes).await?;
        self.stores.of(id).await?.change_collection(&changed).await?;
        Ok(changed)
    }

    /// Replaces the list of who else may search it. Each is `everyone`, `group:NAME`, or a user's name.
    pub async fn share(&self, user: &User, id: &CollectionId, with: &[String]) -> Result<(), Refused> {
        if self.own_collection(user, id).await?.thread.is_some() || with.len() > MAX_GRANTS {
            let message = format!(
                "A thread's files cannot be shared, and a project with at most {MAX_GRANTS} names. Use a group."
            );
            return Err(Refused::invalid("invalid_request", message));
        }
        let mut grantees = Vec::new();
        for named in with.iter().map(|named| named.trim()).filter(|named| !named.is_empty()) {
            let unknown = || {
                Refused::invalid(
                    "unknown_user",
                    format!(
                        "There is no user {:?}. Check the name; a group is written group:NAME.",
                        text::shortened(named, 80)
                    ),
                )
            };
            grantees.push(match named.to_lowercase().split_once(':') {
                // It then goes into everyone's answers.
                _ if named.eq_ignore_ascii_case("everyone") && !user.is_admin => {
                    return Err(Refused::Forbidden(
                        "Only an administrator can share with everyone. Name users or groups.",
                    ));
                }
                _ if named.eq_ignore_ascii_case("everyone") => "everyone".to_owned(),
                Some(("group", group)) => format!("group:{}", folded_name(group)?),
                _ => format!(
                    "user:{}",
                    self.accounts.named(named.trim_start_matches("user:")).await.map_err(|_| unknown())?.user.id
                ),
            });
        }
        Ok(self.stores.main.set_grants(id, &grantees).await?)
    }

    pub async fn delete(&self, user: &User, id: &CollectionId) -> Result<(), Refused> {
        if self.own_collection(user, id).await?.is_from_setting() {
            return Err(Refused::invalid(
                "folder_collection",
                "IBID_DOCS names this project. Unset it, and restart ibid.",
            ));
        }
        let store = self.stores.of(id).await?;
        store.delete_collection(id).await?;
        Ok(store.scrub().await?)
    }

    pub async fn remove_document(&self, user: &User, id: &CollectionId, path: &str) -> Result<(), Refused> {
        self.uploadable(user, id).await?;
        let store = self.stores.of(id).await?;
        store.remove(id, path).await?.then_some(()).ok_or(Refused::NotFound("document"))?;
        Ok(store.scrub().await?)
    }

    /// Turns the names of collections into their ids.
    pub(super) async fn resolve(&self, user: &User, scope: &mut Scope) -> Result<(), Refused> {
        if scope.collections.len() > MAX_COLLECTIONS {
            return Err(Refused::invalid("invalid_request", format!("Name at most {MAX_COLLECTIONS} projects.")));
        }
        for named in &mut scope.collections {
            let unknown = || {
                let cause = match is_an_id(named) {
                    true => "A project that was chosen has been deleted, or is no longer shared with you".to_owned(),
                    false => format!("You have no project with files named {:?}", text::shortened(named, 80)),
                };
                Refused::invalid("unknown_collection", format!("{cause}. Choose another."))
            };
            *named = self
                .named(user, named)
                .await
                .map_err(|refused| if matches!(refused, Refused::NotFound(_)) { unknown() } else { refused })?
                .id
                .to_string();
        }
        Ok(())
    }
}

fn is_an_id(text: &str) -> bool {
    links::document_at(&links::document_url("", text, "")).is_some()
}

/// The one of that name or id that ranks highest.
fn only_one<R: Ord>(
    mut all: Vec<Collection>,
    name_or_id: &str,
    rank: impl Fn(&Collection) -> R,
) -> Result<Option<Collection>, Refused> {
    let name = text::one_line(&input::typed(name_or_id)).to_lowercase();
    all.retain(|each| *each.id == name || each.name.to_lowercase() == name);
    let highest = all.iter().map(&rank).max();
    all.retain(|each| Some(rank(each)) == highest);
    if all.len() > 1 {
        let ids: Vec<&str> = all.iter().map(|each| &*each.id).collect();
        let message = format!("Several projects have that name. Give the id of one: {}.", ids.join(", "));
        return Err(Refused::invalid("unknown_collection", message));
    }
    Ok(all.pop())
}

/// The folder's real path.
pub(super) fn folder_at(typed: &Path) -> Result<String, String> {
    let home = typed.strip_prefix("~").ok().zip(dirs::home_dir()).map(|(rest, home)| home.join(rest));
    let real = home.as_deref().unwrap_or(typed).canonicalize().ok().filter(|real| real.is_dir());
    real.and_then(|real| real.into_os_string().into_string().ok())
        .ok_or_else(|| format!("There is no folder {} on the server. Check its spelling.", typed.display()))
}
