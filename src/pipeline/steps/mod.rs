//! The steps that modes are made of, as methods of `Asking`.
//! Retrieving is `find`, `gather` and `cover_each_part`. Writing is `compose`, which uses `quote`, or a model and `check`.

mod check;
pub mod documents;
pub mod find;
mod gather;
mod judge;
mod parts;
mod quote;
mod waiting;
pub mod write;
