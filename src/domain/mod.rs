//! The vocabulary that every layer shares, the browser included.

mod answer;
mod event;
#[cfg(feature = "ssr")]
mod hit;
#[cfg(feature = "ssr")]
mod page;
#[cfg(feature = "ssr")]
mod passage;
#[cfg(feature = "ssr")]
mod question;
mod sentence;
mod source;

pub use answer::{Answer, Notice, Progress, Search, Skip, Status};
pub use event::Event;
pub use sentence::{Part, Sentence};
pub use source::{Origin, Quote, Source};
#[cfg(feature = "ssr")]
pub use {
    answer::Problem,
    event::Settled,
    hit::Hit,
    page::{Block, BlockKind, Metadata, Page},
    passage::{Document, Evidence, Excerpt, Passage, Unit},
    question::{Focus, Question, Recency},
    sentence::{Draft, Verdict},
};
