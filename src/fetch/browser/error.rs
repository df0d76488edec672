//! Why a page was not rendered, and what to do about it.

use std::path::PathBuf;

use super::MEGABYTE;
use super::memory::MAX_MEMORY_BYTES;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum BrowserError {
    #[error("{} was not found; install Chromium (on Debian: apt install chromium chromium-sandbox)", .0.display())]
    Missing(PathBuf),
    #[error("ibid can bound a browser only on Linux, with /proc; save the page from your browser and add the file")]
    Unsupported,
    #[error(
        "Chromium's sandbox could not start ({0}); install chromium-sandbox, or allow user namespaces \
         (in a container, by its seccomp profile)"
    )]
    NoSandbox(String),
    #[error(
        "Chromium did not start ({0}); check that it runs, and if ibid runs as root, \
         that the user nobody can reach it and the temporary folder"
    )]
    NotStarted(String),
    #[error("Chromium ran no script; check that no policy in /etc/chromium turns JavaScript off")]
    ScriptsOff,
    #[error("Chromium refused {method} ({reason}); install a current version")]
    Refused { method: &'static str, reason: String },
    #[error("the browser was busy with other pages; try again")]
    Busy,
    #[error("the browser opens only http and https addresses; give one of those")]
    NotWeb,
    #[error("the browser could not load the page ({0}); check its address")]
    NotLoaded(String),
    #[error("the page did not finish in time; try again, or save it from your browser and add the file")]
    TimedOut,
    #[error(
        "the page took over {} MB of memory; save it from your browser and add the file",
        MAX_MEMORY_BYTES / MEGABYTE
    )]
    OutOfMemory,
    #[error("the page made over {} MB of data; save the part you need and add the file", .limit_bytes / MEGABYTE)]
    TooLarge { limit_bytes: usize },
    #[error("the page crashed the browser, perhaps for lack of memory; save it from your browser and add the file")]
    Crashed,
}
