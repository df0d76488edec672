//! Fetches, cleans and chunks a page or a file. Pages are cached, with one load for all who want the same one.

mod scanner;

use std::{collections::HashSet, path::Path, sync::Arc, time::Duration};

use moka::future::Cache;
use parking_lot::Mutex;
use tokio::{io::AsyncReadExt, sync::Semaphore};
use url::Url;

use self::scanner::Scanner;
use crate::{
    chunk,
    config::FetchSettings,
    domain::{Document, Hit, Page, TextForm},
    extract::{self, ExtractError, Extractor, Label},
    fetch::{Browser, BrowserError, Download, FetchError, Fetcher, Freshness, Image, Images},
};

/// Pages in flight for all questions together, late ones included.
const MAX_READS: usize = 400;
/// Pages in a row that only send the reader on.
const MAX_MOVES: usize = 3;

#[derive(Clone, Debug, thiserror::Error)]
pub enum ReadError {
    #[error(transparent)]
    Fetch(#[from] FetchError),
    #[error(transparent)]
    Extract(#[from] ExtractError),
    #[error("a challenge, consent or error page instead of the content")]
    Wall,
    #[error("no readable text; if it needs scripts, install Chromium and set IBID_BROWSER=chromium")]
    NeedsScripts,
    #[error(transparent)]
    Browser(#[from] BrowserError),
    #[error("a scan; save it and attach it to have its text recognised, which takes Tesseract")]
    ScanOnTheWeb,
    #[error("a scan that takes too long to recognise here; add it to a collection, or split it if it is in one")]
    SlowScan,
    #[error(
        "its name suggests that it holds keys, so it is not read from a folder; rename or upload it to have it read"
    )]
    Keys,
    #[error("not a kind of file that is read from a folder; if it is text, end its name in .txt")]
    OtherKind,
    #[error("{0}")]
    File(String),
}

impl From<std::io::Error> for ReadError {
    fn from(error: std::io::Error) -> Self {
        Self::File(error.to_string())
    }
}

impl ReadError {
    /// Whether the same file might be read another time, or with other settings.
    pub fn may_pass(&self) -> bool {
        matches!(self, Self::File(_) | Self::Fetch(_) | Self::Extract(ExtractError::Slow | ExtractError::NoWorker(_)))
    }

    pub fn is_forbidden(&self) -> bool {
        matches!(self, Self::Fetch(error) if error.is_forbidden())
    }
}

#[derive(Clone)]
pub struct Read {
    /// After redirects.
    pub url: Url,
    pub document: Arc<Document>,
    pub fetched: jiff::Timestamp,
}

impl Read {
    pub fn now(url: Url, document: Arc<Document>) -> Self {
        Self { url, document, fetched: jiff::Timestamp::now() }
    }
}

pub struct Library {
    fetcher: Fetcher,
    images: Images,
    extractor: Extractor,
    pub scanner: Option<Scanner>,
    pub browser: Option<Browser>,
    cache: Cache<Url, (Read, Freshness)>,
    parsing: Mutex<HashSet<Url>>,
    rendering: Mutex<HashSet<Url>>,
    permits: Semaphore,
    settings: FetchSettings,
}

impl Library {
    pub fn new(settings: &FetchSettings) -> Result<Self, String> {
        let weigh = |_: &Url, (read, _): &(Read, Freshness)| read.document.bytes().try_into().unwrap_or(u32::MAX);
        Ok(Self {
            fetcher: Fetcher::new(settings)?,
            images: Images::default(),
            extractor: Extractor::new(settings.parse_timeout),
            scanner: Scanner::new(settings),
            browser: settings.browser.as_ref().map(|name| Browser::new(name.clone(), settings.browser_timeout)),
            // The page just read is the likeliest to be wanted again.
            cache: Cache::builder()
                .max_capacity(settings.page_cache_bytes as u64)
                .weigher(weigh)
                .eviction_policy(moka::policy::EvictionPolicy::lru())
                .build(),
            parsing: Mutex::default(),
            rendering: Mutex::default(),
            permits: Semaphore::new(MAX_READS),
            settings: settings.clone(),
        })
    }

    /// Runs apart from its caller, so a page that comes too late for one question is there for the next.
    pub fn start(self: &Arc<Self>, hit: &Hit) -> impl Future<Output = Result<Read, ReadError>> + use<> {
        let (library, url, text, form) = (self.clone(), hit.url.clone(), hit.text.clone(), hit.form);
        let reading = tokio::spawn(async move {
            match text.filter(|text| text.len() <= library.settings.max_page_bytes) {
                Some(text) => library.read_sent(url, &text, form).await,
                None => library.read(&url).await,
            }
        });
        async { reading.await.unwrap_or(Err(ExtractError::Crashed.into())) }
    }

    /// The icon of the site that a page is on, if it has one that a browser can show safely.
    pub async fn icon(&self, page: &Url) -> Option<Image> {
        self.images.icon(&self.fetcher, page).await
    }

    pub async fn picture(&self, url: Url) -> Option<Image> {
        self.images.picture(&self.fetcher, url).await
    }

    pub fn is_parsing(&self, url: &Url) -> bool {
        self.parsing.lock().contains(url)
    }

    /// How much longer than others this page may take, because its scripts are being run.
    pub fn extra_time(&self, url: &Url) -> Duration {
        if self.rendering.lock().contains(url) { self.settings.browser_timeout } else { Duration::ZERO }
    }

    pub async fn read(&self, url: &Url) -> Result<Read, ReadError> {
        let known = crate::metrics::looked_up("pages", self.cache.get(url).await);
        match &known {
            Some((read, freshness)) if freshness.is_fresh() => return Ok(read.clone()),
            Some(_) => self.cache.invalidate(url).await,
            None => {}
        }
        let (read, freshness) =
            self.cache.try_get_with_by_ref(url, self.load(url, known)).await.map_err(|error| (*error).clone())?;
        if !freshness.may_store {
            self.cache.invalidate(url).await;
        }
        Ok(read)
    }

    /// Whatever the cache holds, and without asking the site whether that would do.
    pub async fn read_afresh(&self, url: &Url) -> Result<Read, ReadError> {
        self.cache.invalidate(url).await;
        let (read, freshness) = self.load(url, None).await?;
        if freshness.may_store {
            self.cache.insert(url.clone(), (read.clone(), freshness)).await;
        }
        Ok(read)
    }

    async fn load(&self, url: &Url, known: Option<(Read, Freshness)>) -> Result<(Read, Freshness), ReadError> {
        let mut next = url.clone();
        for _ in 0..=MAX_MOVES {
            let fetching = async {
                let permit = self.permits.acquire().await;
                let known = known.as_ref().map(|(read, freshness)| (&read.url, freshness));
                self.fetcher.fetch(&next, known).await.map(|download| (permit, download))
            };
            let (_permit, Download { url: reached, content_type, body, freshness }) =
                tokio::time::timeout(self.settings.page_timeout, fetching).await.map_err(|_| FetchError::Timeout)??;
            let Some(body) = body else {
                return Ok((Read::now(reached, known.ok_or(ExtractError::Empty)?.0.document), freshness));
            };
            let is_markup = content_type.as_ref().is_none_or(|name| name.contains("html"));
            let label = Label { content_type, name: reached.path().to_owned(), ..Label::default() };
            let read = match (self.parsed(url, &label, &body).await, &self.browser) {
                (Err(ReadError::Extract(ExtractError::Moved(target))), _) => {
                    next = reached.join(&target).map_err(|_| FetchError::Scheme)?;
                    next.set_fragment(None);
                    continue;
                }
                (Err(ReadError::Extract(ExtractError::Empty) | ReadError::Wall), Some(browser)) if is_markup => {
                    return Ok((self.rendered(browser, url, &reached).await?, freshness.of_what_scripts_made()));
                }
                (Err(ReadError::Extract(ExtractError::Empty)), None) if is_markup => {
                    return Err(ReadError::NeedsScripts);
                }
                (Err(error), _) if scanner::has_scans(Err(&error)) => return Err(ReadError::ScanOnTheWeb),
                (document, _) => Read::now(reached, document?),
            };
            return Ok((read, freshness));
        }
        Err(FetchError::RedirectLoop.into())
    }

    async fn parsed(&self, asked: &Url, label: &Label, body: &[u8]) -> Result<Arc<Document>, ReadError> {
        self.parsing.lock().insert(asked.clone());
        scopeguard::defer! { self.parsing.lock().remove(asked); }
        chunked(unwalled(self.extractor.extract(label, body).await?)?).await
    }

    async fn rendered(&self, browser: &Browser, asked: &Url, url: &Url) -> Result<Read, ReadError> {
        self.rendering.lock().insert(asked.clone());
        scopeguard::defer! { self.rendering.lock().remove(asked); }
        let rendered = browser.render(url, |request| self.fetcher.relay(url, request)).await?;
        let label = Label { content_type: Some("text/html; charset=utf-8".to_owned()), ..Label::default() };
        Ok(Read::now(rendered.url, self.parsed(asked, &label, rendered.html.as_bytes()).await?))
    }

    async fn read_sent(&self, url: Url, text: &str, form: TextForm) -> Result<Read, ReadError> {
        let kind = if form == TextForm::Html { "html" } else { "markdown" };
        let label =
            Label { content_type: Some(format!("text/{kind}; charset=utf-8")), sent: Some(form), ..Label::default() };
        Ok(Read::now(url, chunked(unwalled(self.extractor.extract(&label, text.as_bytes()).await?)?).await?))
    }

    pub async fn read_file(&self, path: &Path) -> Result<Arc<Document>, ReadError> {
        self.read_with_scans(&path.file_name().unwrap_or_default().to_string_lossy(), &self.file(path).await?, None)
            .await
    }

    /// Recognises the text in its pictures too, if Tesseract is there. With no `patience`, that may take an hour.
    pub async fn read_with_scans(
        &self,
        name: &str,
        bytes: &[u8],
        patience: Option<Duration>,
    ) -> Result<Arc<Document>, ReadError> {
        let read = self.read_bytes(name, bytes).await;
        let Some(scanner) = self.scanner.as_ref().filter(|_| Self::has_scans(&read)) else { return read };
        match scanner.read(name, bytes, patience).await {
            Ok(page) => chunked(page).await,
            Err(error) => read.map_err(|_| error),
        }
    }

    pub fn has_scans(read: &Result<Arc<Document>, ReadError>) -> bool {
        scanner::has_scans(read.as_ref().map(|document| &document.page))
    }

    pub async fn read_bytes(&self, name: &str, bytes: &[u8]) -> Result<Arc<Document>, ReadError> {
        chunked(self.extracted(Label { name: name.to_owned(), ..Label::default() }, bytes).await?).await
    }

    /// As Markdown, with the links that it cites.
    pub async fn read_draft(&self, name: &str, bytes: &[u8]) -> Result<String, ReadError> {
        Ok(self.extracted(Label { name: name.to_owned(), keeps_links: true, ..Label::default() }, bytes).await?.text)
    }

    async fn extracted(&self, label: Label, bytes: &[u8]) -> Result<Page, ReadError> {
        let limit = self.settings.size_limit(bytes);
        if bytes.len() > limit {
            return Err(FetchError::TooLarge(limit).into());
        }
        Ok(self.extractor.extract(&label, bytes).await?)
    }

    /// `root` is a real path. A file that has become a link out of it is refused.
    pub async fn file_within(&self, root: &Path, path: &str) -> Result<Vec<u8>, ReadError> {
        let real = tokio::fs::canonicalize(root.join(path)).await?;
        if !(real.starts_with(root) && real.is_file()) {
            return Err(ReadError::File("it is not a file inside the folder".to_owned()));
        }
        self.file(&real).await
    }

    /// Stops just past the largest size that is allowed.
    pub async fn file(&self, path: &Path) -> Result<Vec<u8>, ReadError> {
        let (most, mut bytes) = (self.settings.max_pdf_bytes.max(self.settings.max_page_bytes) as u64, Vec::new());
        tokio::fs::File::open(path).await?.take(most + 1).read_to_end(&mut bytes).await?;
        Ok(bytes)
    }
}

fn unwalled(page: Page) -> Result<Page, ReadError> {
    if extract::is_wall(&page) { Err(ReadError::Wall) } else { Ok(page) }
}

async fn chunked(page: Page) -> Result<Arc<Document>, ReadError> {
    tokio::task::spawn_blocking(|| Arc::new(chunk::chunk(page))).await.map_err(|_| ExtractError::Crashed.into())
}
