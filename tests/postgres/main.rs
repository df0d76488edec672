//! The tests of what is stored, once more on PostgreSQL, and those of replicas and hosted servers. `./run test` starts the server.

#[path = "../program/accounts.rs"]
mod accounts;
#[path = "../program/attachments.rs"]
mod attachments;
#[path = "../program/backups.rs"]
mod backups;
#[path = "../program/citations.rs"]
mod citations;
#[path = "../program/controls.rs"]
mod controls;
#[path = "../program/conversation.rs"]
mod conversation;
#[path = "../program/documents.rs"]
mod documents;
#[path = "../program/folders.rs"]
mod folders;
#[path = "../program/forms.rs"]
mod forms;
#[path = "../program/history.rs"]
mod history;
mod hosted;
#[path = "../program/permissions.rs"]
mod permissions;
#[path = "../program/projects.rs"]
mod projects;
mod replicas;
#[path = "../program/scans.rs"]
mod scans;
#[path = "../program/setup.rs"]
mod setup;
#[allow(dead_code, unused_imports)]
#[path = "../program/support/mod.rs"]
mod support;
#[path = "../program/threads.rs"]
mod threads;
#[path = "../program/usage.rs"]
mod usage;
#[path = "../program/watches.rs"]
mod watches;

const ON_POSTGRES: bool = true;
