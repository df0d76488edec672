//! The folder of downloaded files. A file appears there whole and verified, and one that is damaged later is replaced.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Write},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use reqwest::StatusCode;
use sha2::{Digest, Sha256};
use tokio::task::block_in_place;

use super::integrity;
use crate::net;

const SILENCE: Duration = Duration::from_secs(30);
const LOCK_PATIENCE: Duration = Duration::from_secs(30 * 60);
const MAX_FILE_BYTES: u64 = 4 << 30;

#[derive(Debug, thiserror::Error)]
pub enum DownloadError {
    #[error("the hub has no {0}")]
    Missing(String),
    #[error("{0} does not match its pinned SHA-256")]
    Altered(String),
    #[error("{0} is over 4 GB")]
    TooLarge(String),
    #[error("{}", net::cause(.0))]
    Network(#[from] reqwest::Error),
    #[error("{0}")]
    Disk(#[from] io::Error),
}

pub struct ModelFolder {
    folder: PathBuf,
    bars: MultiProgress,
}

impl ModelFolder {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, bars: MultiProgress::new() }
    }

    pub fn path(&self) -> &Path {
        &self.folder
    }

    pub async fn fetch(
        &self,
        model: &str,
        revision: &str,
        file: &str,
        sha256: Option<&str>,
    ) -> Result<(), DownloadError> {
        let path = self.folder.join(model).join(file);
        let Some(claim) = Claim::on(&path, sha256).await? else { return Ok(()) };
        let hub = std::env::var("HF_ENDPOINT")
            .ok()
            .filter(|hub| !hub.is_empty())
            .unwrap_or_else(|| "https://huggingface.co".to_owned());
        let url = format!("{}/{model}/resolve/{revision}/{file}", hub.trim_end_matches('/'));
        let response = net::builder().read_timeout(SILENCE).build()?.get(url).send().await?;
        if response.status() == StatusCode::NOT_FOUND {
            return Err(DownloadError::Missing(file.to_owned()));
        }
        let mut response = response.error_for_status()?;
        let bar = self.bar(&format!("{model}/{file}"), response.content_length());
        let (mut partial, mut digest) = (File::create(&claim.partial)?, Sha256::new());
        while let Some(chunk) = response.chunk().await? {
            partial.write_all(&chunk)?;
            digest.update(&chunk);
            bar.inc(chunk.len() as u64);
            if bar.position() > MAX_FILE_BYTES {
                return Err(DownloadError::TooLarge(file.to_owned()));
            }
        }
        let hash = hex::encode(digest.finalize());
        if sha256.is_some_and(|expected| hash != expected) {
            return Err(DownloadError::Altered(file.to_owned()));
        }
        Ok(claim.publish(partial, &hash)?)
    }

    pub fn bar(&self, what: &str, bytes: Option<u64>) -> ProgressBar {
        if self.bars.is_hidden() {
            tracing::info!("downloading {what}");
        }
        let template = if bytes.is_some() {
            "{bar:24} {bytes:>10} of {total_bytes:<10} {wide_msg}"
        } else {
            "{spinner} {wide_msg}"
        };
        let style = ProgressStyle::with_template(template).expect("a valid template");
        let bar = self.bars.add(ProgressBar::new(bytes.unwrap_or(0)).with_style(style).with_message(what.to_owned()));
        bar.enable_steady_tick(Duration::from_millis(150));
        bar
    }
}

/// The sole right, among processes, to make a file. The system lifts it if its holder is killed.
pub struct Claim {
    path: PathBuf,
    pub partial: PathBuf,
    _lock: File,
}

impl Claim {
    /// None if the file is there whole, or once another process has made it.
    pub async fn on(path: &Path, sha256: Option<&str>) -> io::Result<Option<Self>> {
        let is_whole = || block_in_place(|| integrity::is_whole(path, sha256));
        if is_whole() {
            return Ok(None);
        }
        if path.is_file() {
            tracing::warn!("{} is damaged, and is being fetched again", path.display());
        }
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        let (lock, started) = (File::create(path.with_added_extension("lock"))?, Instant::now());
        loop {
            match lock.try_lock() {
                Ok(()) => break,
                Err(TryLockError::WouldBlock) if started.elapsed() < LOCK_PATIENCE => {
                    tokio::time::sleep(Duration::from_millis(100)).await
                }
                Err(error) => return Err(error.into()),
            }
        }
        Ok((!is_whole()).then(|| Self {
            path: path.to_owned(),
            partial: path.with_added_extension("part"),
            _lock: lock,
        }))
    }

    pub fn publish(self, partial: File, hash: &str) -> io::Result<()> {
        block_in_place(|| partial.sync_all())?;
        drop(partial);
        fs::rename(&self.partial, &self.path)?;
        integrity::record(&self.path, hash)
    }
}
