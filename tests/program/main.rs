//! Tests of the real program, with the real local models, against servers of their own on loopback.

mod accounts;
mod answers;
mod api;
mod attachments;
mod backups;
mod chat_faults;
mod checker;
mod citations;
mod commands;
mod controls;
mod documents;
mod evaluation;
mod excerpts;
mod exports;
mod extraction;
mod fetching;
mod fitting;
mod folders;
mod forms;
mod history;
mod judging;
mod languages;
mod model_files;
mod operations;
mod page_faults;
mod permissions;
mod privacy;
mod prompts;
mod providers;
mod research;
mod search_faults;
mod support;
mod threads;
mod usage;

const ON_POSTGRES: bool = false;
