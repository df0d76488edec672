//! Making, changing and sharing collections, and choosing which of them a question may search.

use std::path::Path;

use super::{App, Refused, accounts::folded_name, input};
use crate::{
    domain::{Collection, Notice, Question, Scope, Thread, User, Within},
    pipeline::Shelf,
    store, text,
};

const MAX_COLLECTIONS: usize = 200;
const MAX_GRANTS: usize = 200;

#[derive(Default)]
pub struct NewCollection {
    pub name: String,
    pub folder: Option<String>,
    pub local_only: bool,
}

impl App {
    pub async fn collections(&self, user: &User) -> Result<Vec<Collection>, Refused> {
        let mut collections = self.store.collections(user, "").await?;
        collections.retain(|collection| self.is_in_use(collection));
        Ok(collections)
    }

    /// Another process with the same data folder may have another `IBID_DOCS`.
    pub(super) fn is_in_use(&self, collection: &Collection) -> bool {
        !collection.is_from_setting() || self.docs.as_ref().is_some_and(|docs| docs.id == collection.id)
    }

    /// One that the user may search.
    pub async fn collection(&self, user: &User, id: &str) -> Result<Collection, Refused> {
        let found = self.store_of(id).await?.collection(user, id).await?;
        found.filter(|collection| self.is_in_use(collection)).ok_or(Refused::NotFound("collection"))
    }

    pub async fn collection_named(&self, user: &User, name_or_id: &str) -> Result<Collection, Refused> {
        let is_it = |each: &Collection| each.id == name_or_id || each.name.to_lowercase() == name_or_id.to_lowercase();
        let mut found: Vec<Collection> = self.collections(user).await?.into_iter().filter(is_it).collect();
        // The user's own comes before another's of the same name.
        found.sort_by_key(|each| each.owner != user.id);
        if found.len() > 1 && found[0].owner != user.id {
            return Err(Refused::invalid("unknown_collection", "Several collections have that name. Give its id."));
        }
        found.into_iter().next().ok_or(Refused::NotFound("collection"))
    }

    /// One that the user may change.
    async fn own_collection(&self, user: &User, id: &str) -> Result<Collection, Refused> {
        let collection = self.collection(user, id).await?;
        if collection.owner != user.id {
            return Err(Refused::Forbidden("Only this collection's owner can change it. Ask them."));
        }
        Ok(collection)
    }

    pub(super) async fn uploadable(&self, user: &User, id: &str) -> Result<Collection, Refused> {
        let collection = self.own_collection(user, id).await?;
        if collection.folder.is_some() {
            return Err(Refused::invalid(
                "folder_collection",
                "This collection mirrors a folder. Change the files there.",
            ));
        }
        Ok(collection)
    }

    async fn free_name(&self, user: &User, name: &str, id: &str) -> Result<String, Refused> {
        let name = input::name(name)?;
        if self.collection_named(user, &name).await.is_ok_and(|other| other.id != id && other.owner == user.id) {
            return Err(Refused::invalid("name_taken", "You have a collection of that name. Choose another."));
        }
        Ok(name)
    }

    pub async fn add_collection(&self, user: &User, new: NewCollection) -> Result<Collection, Refused> {
        let name = self.free_name(user, &new.name, "").await?;
        if self.collections(user).await?.iter().filter(|each| each.owner == user.id).count() >= MAX_COLLECTIONS {
            let message = format!("You can have at most {MAX_COLLECTIONS} collections. Delete one first.");
            return Err(Refused::invalid("too_many_collections", message));
        }
        let folder = match new.folder.as_deref().map(str::trim).filter(|folder| !folder.is_empty()) {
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
        let collection = Collection {
            id: store::new_id(),
            owner: user.id.clone(),
            name,
            folder,
            local_only: new.local_only,
            ..Collection::default()
        };
        self.store.add_collection(&collection).await?;
        Ok(collection)
    }

    pub async fn change_collection(
        &self,
        user: &User,
        id: &str,
        name: Option<&str>,
        local_only: Option<bool>,
    ) -> Result<Collection, Refused> {
        let old = self.own_collection(user, id).await?;
        let name = match name.filter(|name| *name != old.name) {
            Some(name) => self.free_name(user, name, id).await?,
            None => old.name.clone(),
        };
        let local_only = local_only.unwrap_or(old.local_only);
        self.store_of(id).await?.change_collection(id, &name, local_only).await?;
        Ok(Collection { name, local_only, ..old })
    }

    /// Replaces the list of who else may search it. Each is `everyone`, `group:NAME`, or a user's name.
    pub async fn share_collection(&self, user: &User, id: &str, with: &[String]) -> Result<(), Refused> {
        if self.own_collection(user, id).await?.thread.is_some() || with.len() > MAX_GRANTS {
            let message = format!(
                "A thread's files cannot be shared, and a collection with at most {MAX_GRANTS} names. Use a group."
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
                    self.account_named(named.trim_start_matches("user:")).await.map_err(|_| unknown())?.user.id
                ),
            });
        }
        Ok(self.store.set_grants(id, &grantees).await?)
    }

    pub async fn delete_collection(&self, user: &User, id: &str) -> Result<(), Refused> {
        if self.own_collection(user, id).await?.is_from_setting() {
            return Err(Refused::invalid(
                "folder_collection",
                "IBID_DOCS names this collection. Unset it, and restart ibid.",
            ));
        }
        Ok(self.store_of(id).await?.delete_collection(id).await?)
    }

    pub async fn remove_document(&self, user: &User, id: &str, path: &str) -> Result<(), Refused> {
        self.uploadable(user, id).await?;
        self.store_of(id).await?.remove(id, path).await?.then_some(()).ok_or(Refused::NotFound("document"))
    }

    /// Turns the names of collections into their ids.
    pub(super) async fn resolve_collections(&self, user: &User, scope: &mut Scope) -> Result<(), Refused> {
        if scope.collections.len() > MAX_COLLECTIONS {
            return Err(Refused::invalid("invalid_request", format!("Name at most {MAX_COLLECTIONS} collections.")));
        }
        for named in &mut scope.collections {
            let unknown = || {
                Refused::invalid(
                    "unknown_collection",
                    format!("You have no collection {:?}. Choose another.", text::shortened(named, 80)),
                )
            };
            *named = self
                .collection_named(user, named)
                .await
                .map_err(|refused| if matches!(refused, Refused::NotFound(_)) { unknown() } else { refused })?
                .id;
        }
        Ok(())
    }

    /// What this question may search. It falls back on quotations if all of that is barred from its model.
    pub(super) async fn shelves(
        &self,
        user: &User,
        thread: &str,
        question: &mut Question,
        is_for_an_agent: bool,
    ) -> Result<(Vec<Shelf>, Option<Notice>), Refused> {
        let (scope, mut shelves) = (&question.scope, Vec::new());
        // Someone who names sites wants those sites only.
        let wants_all =
            scope.within == Within::Documents || (scope.within == Within::Both && scope.include_domains.is_empty());
        let is_wanted = |each: &Collection| match &scope.collections[..] {
            _ if each.thread.is_some() => scope.within != Within::Web,
            [] => wants_all,
            named => named.contains(&each.id) && scope.within != Within::Web,
        };
        let private =
            if Thread::is_private(thread) && !self.store.is_shared { Some(self.store_of(thread).await?) } else { None };
        for store in [Some(&self.store), private].into_iter().flatten() {
            let mut collections = store.collections(user, thread).await?;
            collections.retain(|each| self.is_in_use(each) && is_wanted(each));
            shelves.push(Shelf { store: store.clone(), collections });
        }
        let all = || shelves.iter().flat_map(|shelf| &shelf.collections);
        let barred: Vec<&str> = all().filter(|each| each.local_only).map(|each| each.name.as_str()).collect();
        let mut notice = None;
        if !barred.is_empty()
            && (is_for_an_agent || self.pipeline.chat_for(question).is_some_and(|chat| chat.is_hosted()))
        {
            let bar = format!("{} may not go to a hosted model", barred.join(", "));
            if !is_for_an_agent && scope.within == Within::Documents && all().all(|each| each.local_only) {
                notice = Some(format!("{bar}, so this answer quotes instead."));
                question.model = Some(Question::NO_MODEL.to_owned());
            } else {
                let advice = if is_for_an_agent { "Ask in ibid itself" } else { "Choose no model" };
                notice = Some(format!("{bar}, and was not searched. {advice} to quote from it."));
                shelves.iter_mut().for_each(|shelf| shelf.collections.retain(|each| !each.local_only));
            }
        }
        shelves.retain(|shelf| !shelf.collections.is_empty());
        Ok((shelves, notice.map(|message| Notice::new("collection_barred", message))))
    }
}

/// The folder's real path.
pub(super) fn folder_at(typed: &Path) -> Result<String, String> {
    let home = typed.strip_prefix("~").ok().zip(dirs::home_dir()).map(|(rest, home)| home.join(rest));
    let real = home.as_deref().unwrap_or(typed).canonicalize().ok().filter(|real| real.is_dir());
    real.and_then(|real| real.into_os_string().into_string().ok())
        .ok_or_else(|| format!("There is no folder {} on the server. Check its spelling.", typed.display()))
}
