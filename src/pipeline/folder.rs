//! The folder of the user's own documents, read and indexed in the background at start-up.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use futures::{
    FutureExt, StreamExt,
    future::{BoxFuture, Shared},
};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use url::Url;
use walkdir::WalkDir;

use super::Library;
use crate::{
    config,
    domain::{Document, Evidence, Metadata, Origin, Problem},
    search::documents::{DocumentIndex, Indexed},
};

const EXTENSIONS: [&str; 7] = ["html", "htm", "xhtml", "md", "markdown", "txt", "pdf"];
const MAX_FILES: usize = 100_000;
const MAX_MEMORY_BYTES: usize = 1 << 30;
const PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub struct Folder {
    url: String,
    index: Shared<BoxFuture<'static, Result<Arc<DocumentIndex>, String>>>,
}

impl Folder {
    pub(super) fn open(path: &Path, url: Option<String>, library: Arc<Library>) -> Result<Self, String> {
        let wrong = || format!("IBID_DOCS must name a folder, and {} is not one", path.display());
        let root = path.canonicalize().ok().filter(|root| root.is_dir()).ok_or_else(wrong)?;
        let url = url.or_else(|| Url::from_directory_path(&root).ok().map(String::from)).ok_or_else(wrong)?;
        let index = index(root, library).boxed().shared();
        tokio::spawn(index.clone());
        Ok(Self { url, index })
    }

    /// The number of documents, once they are all indexed.
    pub async fn indexed(&self) -> Result<usize, Problem> {
        Ok(self.index(Duration::MAX).await?.len())
    }

    pub async fn document(&self, path: &str, patience: Duration) -> Result<Option<Arc<Document>>, Problem> {
        Ok(self.index(patience).await?.get(path).map(|indexed| indexed.document.clone()))
    }

    async fn index(&self, patience: Duration) -> Result<Arc<DocumentIndex>, Problem> {
        let waited = tokio::time::timeout(patience, self.index.clone()).await;
        waited
            .map_err(|_| {
                Problem::new("documents_indexing", "Your documents are still being indexed. Ask again in a minute.")
            })?
            .map_err(failed)
    }

    pub(super) async fn search(
        &self,
        question: &str,
        count: usize,
        patience: Duration,
    ) -> Result<Vec<Evidence>, Problem> {
        let index = self.index(patience).await?;
        let found = index.search(question, count).map_err(failed)?.into_iter().enumerate().map(
            |(rank, Indexed { path, document })| {
                let own = document.page.metadata.clone();
                Evidence {
                    url: format!("{}{}", self.url, utf8_percent_encode(path, PATH)),
                    origin: Origin::Document,
                    metadata: Metadata {
                        title: if own.title.is_empty() { path.clone() } else { own.title },
                        site: Some(path.clone()),
                        ..own
                    },
                    document: document.clone(),
                    fetched: jiff::Timestamp::now(),
                    rank,
                    copies: Vec::new(),
                    excerpts: Vec::new(),
                }
            },
        );
        Ok(found.collect())
    }
}

fn failed(cause: impl std::fmt::Display) -> Problem {
    Problem::new("documents_failed", format!("Your documents could not be searched: {cause}. Check IBID_DOCS."))
}

async fn index(root: PathBuf, library: Arc<Library>) -> Result<Arc<DocumentIndex>, String> {
    let files = tokio::task::spawn_blocking(move || files(&root)).await.map_err(|error| error.to_string())?;
    if files.len() > MAX_FILES {
        return Err(format!("the folder has over {MAX_FILES} documents"));
    }
    let reads = futures::stream::iter(files).map(|(path, file)| {
        let library = library.clone();
        async move { (path, library.read_file(&file).await) }
    });
    let mut reads = reads.buffer_unordered(config::cores());
    let (mut documents, mut bytes) = (Vec::new(), 0);
    while let Some((path, read)) = reads.next().await {
        match read {
            Ok(document) => {
                bytes += document.bytes();
                documents.push(Indexed { path, document });
            }
            Err(error) => tracing::warn!("skipped the document {path:?}: {error}"),
        }
        if bytes > MAX_MEMORY_BYTES {
            return Err("their text takes over 1 GB of memory".to_owned());
        }
    }
    tracing::info!("read {} documents", documents.len());
    let index =
        tokio::task::spawn_blocking(|| DocumentIndex::build(documents)).await.map_err(|error| error.to_string())?;
    index.map(Arc::new).map_err(|error| error.to_string())
}

/// Each file's name in the index, and its path. Links are not followed, so nothing outside the folder is read.
fn files(root: &Path) -> Vec<(String, PathBuf)> {
    let entries = WalkDir::new(root)
        .into_iter()
        .filter_entry(|entry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let files = entries
        .filter_map(|entry| entry.inspect_err(|error| tracing::warn!("skipped a document: {error}")).ok())
        .filter(|entry| {
            entry.file_type().is_file()
                && entry
                    .path()
                    .extension()
                    .is_some_and(|extension| EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)))
        });
    let name = |path: &Path| {
        path.strip_prefix(root).unwrap_or(path).iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
    };
    files.take(MAX_FILES + 1).map(|entry| (name(entry.path()), entry.into_path())).collect()
}
