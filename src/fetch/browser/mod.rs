//! Reads pages that need scripts, in a sandboxed headless Chromium that has no network of its own:
//! whatever a page loads comes from the caller. Each page gets a new browser, which ends with it.

mod error;
mod memory;
mod process;
mod protocol;
mod requests;
mod tab;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};
use url::Url;

pub use error::BrowserError;
use process::Chromium;
use protocol::Protocol;
use requests::Traffic;
pub use requests::{Request, Response};

const MAX_BROWSERS: usize = 2;
/// The last fifth of the time is kept for copying out a page that never came to rest.
const COPYING_SHARE: u32 = 5;
const MEGABYTE: usize = 1 << 20;

/// A page as its scripts left it.
#[derive(Debug, Clone)]
pub struct Rendered {
    /// Where redirects and scripts led. Always http or https.
    pub url: Url,
    pub html: String,
}

#[derive(Debug)]
pub struct Browser {
    program: PathBuf,
    patience: Duration,
    turns: Semaphore,
}

impl Browser {
    /// `program` is a path, or a name on `PATH`. `patience` bounds a whole render, with its wait for a turn.
    pub fn new(program: PathBuf, patience: Duration) -> Self {
        Self { program, patience, turns: Semaphore::new(MAX_BROWSERS) }
    }

    /// Runs the page at `url`. `fetch` answers each request, the page's own too, or fails it with `None`.
    pub async fn render<F, Fut>(&self, url: &Url, fetch: F) -> Result<Rendered, BrowserError>
    where
        F: Fn(Request) -> Fut + Send + Sync,
        Fut: Future<Output = Option<Response>> + Send,
    {
        if !is_web(url) {
            return Err(BrowserError::NotWeb);
        }
        let deadline = Instant::now() + self.patience;
        let copy_at = deadline - self.patience / COPYING_SHARE;
        let Ok(Ok(_turn)) = timeout_at(copy_at, self.turns.acquire()).await else {
            return Err(BrowserError::Busy);
        };

        let (mut chromium, pipes) = Chromium::start(&self.program)?;
        let (protocol, wire) = Protocol::over(pipes.commands, pipes.messages);
        let traffic = Traffic::default();
        let group = chromium.group();
        let rendering = async {
            let outcome = tokio::select! {
                outcome = tab::read(&protocol, &traffic, url, copy_at) => outcome,
                error = requests::serve(&protocol, wire, &traffic, &fetch) => Err(error),
                error = memory::watch(group) => Err(error),
            };
            match outcome {
                Err(BrowserError::Crashed) if !protocol.has_answered() => Err(chromium.why_it_did_not_start().await),
                outcome => outcome,
            }
        };
        timeout_at(deadline, rendering).await.unwrap_or(Err(BrowserError::TimedOut))
    }

    /// Renders a small scripted page, without the network, and says which browser did it.
    pub async fn examine(&self) -> Result<String, BrowserError> {
        const PAGE: &str = r"<body><script>
            document.body.append('Version ' + navigator.userAgent.match(/Chrome\/(\d+)/)[1] + ';')
        </script>";
        let url = Url::parse("https://doctor.invalid/").map_err(|_| BrowserError::NotWeb)?;
        let headers = vec![("content-type".to_owned(), "text/html".to_owned())];
        let page = Response { status: 200, headers, body: PAGE.into() };
        let html = self.render(&url, |_| std::future::ready(Some(page.clone()))).await?.html;
        let written = html.split_once("</script>Version ").and_then(|(_, rest)| rest.split_once(';'));
        let (version, _) = written.ok_or(BrowserError::ScriptsOff)?;
        Ok(format!("Chromium {version} ran a page's script"))
    }
}

fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}
