//! Fetches, cleans and chunks a page or a file. Pages are cached, with one load for all who want the same one.

use std::{collections::HashSet, path::Path, sync::Arc};

use moka::future::Cache;
use parking_lot::Mutex;
use tokio::{io::AsyncReadExt, sync::Semaphore};
use url::Url;

use crate::{
    chunk,
    config::FetchSettings,
    domain::{Document, Hit, Page},
    extract::{self, ExtractError, Extractor, Label},
    fetch::{FetchError, Fetcher, Freshness, Icon, Icons},
};

/// Pages in flight for all questions together, late ones included.
const MAX_READS: usize = 400;

#[derive(Clone, Debug, thiserror::Error)]
pub enum ReadError {
    #[error(transparent)]
    Fetch(#[from] FetchError),
    #[error(transparent)]
    Extract(#[from] ExtractError),
    #[error("a challenge, consent or error page instead of the content")]
    Wall,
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
    icons: Icons,
    extractor: Extractor,
    cache: Cache<Url, (Read, Freshness)>,
    parsing: Mutex<HashSet<Url>>,
    permits: Semaphore,
    settings: FetchSettings,
}

impl Library {
    pub fn new(settings: &FetchSettings) -> Result<Self, String> {
        let weigh = |_: &Url, (read, _): &(Read, Freshness)| read.document.bytes().try_into().unwrap_or(u32::MAX);
        Ok(Self {
            fetcher: Fetcher::new(settings)?,
            icons: Icons::default(),
            extractor: Extractor::new(settings.parse_timeout),
            // The page just read is the likeliest to be wanted again.
            cache: Cache::builder()
                .max_capacity(settings.page_cache_bytes as u64)
                .weigher(weigh)
                .eviction_policy(moka::policy::EvictionPolicy::lru())
                .build(),
            parsing: Mutex::default(),
            permits: Semaphore::new(MAX_READS),
            settings: settings.clone(),
        })
    }

    /// Runs apart from its caller, so a page that comes too late for one question is there for the next.
    pub fn start(self: &Arc<Self>, hit: &Hit) -> impl Future<Output = Result<Read, ReadError>> + use<> {
        let (library, url, text) = (self.clone(), hit.url.clone(), hit.text.clone());
        let reading = tokio::spawn(async move {
            match text.filter(|text| text.len() <= library.settings.max_page_bytes) {
                Some(text) => library.read_sent(url, &text).await,
                None => library.read(&url).await,
            }
        });
        async { reading.await.unwrap_or(Err(ExtractError::Crashed.into())) }
    }

    /// The icon of the site that a page is on, if it has one that a browser can show safely.
    pub async fn icon(&self, page: &Url) -> Option<Icon> {
        self.icons.of(&self.fetcher, page).await
    }

    pub fn is_parsing(&self, url: &Url) -> bool {
        self.parsing.lock().contains(url)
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

    async fn load(&self, url: &Url, known: Option<(Read, Freshness)>) -> Result<(Read, Freshness), ReadError> {
        let fetching = async {
            let permit = self.permits.acquire().await;
            self.fetcher
                .fetch(url, known.as_ref().map(|(read, freshness)| (&read.url, freshness)))
                .await
                .map(|download| (permit, download))
        };
        let (_permit, download) =
            tokio::time::timeout(self.settings.page_timeout, fetching).await.map_err(|_| FetchError::Timeout)??;
        let document = match (download.body, known) {
            (Some(body), _) => {
                self.parsing.lock().insert(url.clone());
                scopeguard::defer! { self.parsing.lock().remove(url); }
                let label = Label { content_type: download.content_type, name: download.url.path().to_owned() };
                chunked(unwalled(self.extractor.extract(&label, &body).await?)?).await?
            }
            (None, known) => known.ok_or(ExtractError::Empty)?.0.document,
        };
        Ok((Read::now(download.url, document), download.freshness))
    }

    async fn read_sent(&self, url: Url, markdown: &str) -> Result<Read, ReadError> {
        let label = Label { content_type: Some("text/markdown; charset=utf-8".to_owned()), name: String::new() };
        Ok(Read::now(url, chunked(unwalled(self.extractor.extract(&label, markdown.as_bytes()).await?)?).await?))
    }

    pub async fn read_file(&self, path: &Path) -> Result<Arc<Document>, ReadError> {
        self.read_bytes(&path.file_name().unwrap_or_default().to_string_lossy(), &self.file(path).await?).await
    }

    pub async fn read_bytes(&self, name: &str, bytes: &[u8]) -> Result<Arc<Document>, ReadError> {
        let limit = self.settings.size_limit(bytes);
        if bytes.len() > limit {
            return Err(FetchError::TooLarge(limit).into());
        }
        chunked(self.extractor.extract(&Label { content_type: None, name: name.to_owned() }, bytes).await?).await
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
