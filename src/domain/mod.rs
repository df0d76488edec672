//! The vocabulary that every layer shares, the browser included.

mod answer;
#[cfg(feature = "ssr")]
mod collection;
mod event;
pub mod formula;
#[cfg(feature = "ssr")]
mod hit;
mod id;
#[cfg(feature = "ssr")]
pub mod links;
mod notice;
#[cfg(feature = "ssr")]
mod page;
#[cfg(feature = "ssr")]
mod passage;
#[cfg(feature = "ssr")]
pub mod privacy;
#[cfg(feature = "ssr")]
mod question;
#[cfg(feature = "ssr")]
mod quotation;
mod sentence;
mod source;
#[cfg(feature = "ssr")]
mod thread;
#[cfg(feature = "ssr")]
mod user;
#[cfg(feature = "ssr")]
mod watch;

pub use answer::{Answer, Kind, PageRead, Progress, Search, Skip, Status, Step, StepState};
pub use event::Event;
pub use id::{AnswerId, ThreadId};
pub use notice::{Notice, Problem};
pub use sentence::{Part, Sentence, Verdict};
pub use source::{Origin, Quote, Source};
#[cfg(feature = "ssr")]
pub use {
    answer::{Stage, Usage, Video},
    collection::{Collection, DocumentSummary, Totals},
    event::Settled,
    hit::{Hit, TextForm},
    id::{CollectionId, Id, PRIVATE, UserId},
    notice::NoticeCode,
    page::{Block, BlockKind, Metadata, Page, Place, Scans},
    passage::{Document, Evidence, Excerpt, Missing, Passage, Unit},
    question::{Focus, Length, Mode, Question, Recency, Scope, SubQuestion, Within},
    quotation::{Line, Quotation},
    sentence::{Cell, Draft},
    source::Reference,
    thread::{Matched, Share, Thread, ThreadSummary, Turn},
    user::{Account, Preferences, Spending, User},
    watch::{Change, Period, Rechecked, Standing, Watch},
};
