//! A small pool of reusable child processes. A thread cannot be stopped, and a stack overflow ends its
//! whole process, so this is what makes a parser's fault cost one page only.

use std::{io, path::PathBuf, process::Stdio, time::Duration};

use parking_lot::Mutex;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    process::{Child, ChildStdin, ChildStdout, Command},
    sync::Semaphore,
};

use super::{ExtractError, Label, worker};
use crate::{config, domain::Page};

/// A worker is replaced after an input this large, to give its memory back.
const RETIRE_AFTER_BYTES: usize = 2 << 20;
const MAX_REPLY_BYTES: u32 = 256 << 20;

pub struct Extractor {
    idle: Mutex<Vec<Worker>>,
    permits: Semaphore,
    timeout: Duration,
}

impl Extractor {
    pub fn new(timeout: Duration) -> Self {
        // More than the cores of a small machine, so that a slow parse does not hold up the rest.
        Self::of_size(config::cores().clamp(4, 12), timeout)
    }

    pub fn of_size(workers: usize, timeout: Duration) -> Self {
        Self { idle: Mutex::default(), permits: Semaphore::new(workers), timeout }
    }

    pub async fn extract(&self, label: &Label, bytes: &[u8]) -> Result<Page, ExtractError> {
        let _permit = self.permits.acquire().await;
        // If this future is dropped, so is the worker, which kills it.
        let mut worker = self.worker().map_err(|error| ExtractError::NoWorker(error.to_string()))?;
        let exchange = tokio::time::timeout(self.timeout, worker.exchange(label, bytes)).await;
        let parsed = exchange.map_err(|_| ExtractError::Slow)?.map_err(|_| ExtractError::Crashed)?;
        if bytes.len() < RETIRE_AFTER_BYTES {
            self.idle.lock().push(worker);
        }
        parsed
    }

    fn worker(&self) -> io::Result<Worker> {
        while let Some(mut worker) = self.idle.lock().pop() {
            if matches!(worker.process.try_wait(), Ok(None)) {
                return Ok(worker);
            }
        }
        // On Linux this stays the running program even after an upgrade has replaced its file.
        let program =
            if cfg!(target_os = "linux") { PathBuf::from("/proc/self/exe") } else { std::env::current_exe()? };
        let mut process = Command::new(program)
            .args([worker::ARGUMENT, &self.timeout.as_secs().to_string()])
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .kill_on_drop(true)
            .spawn()?;
        let (input, output) = process.stdin.take().zip(process.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Worker { process, input, output })
    }
}

struct Worker {
    process: Child,
    input: ChildStdin,
    output: ChildStdout,
}

impl Worker {
    async fn exchange(&mut self, label: &Label, bytes: &[u8]) -> io::Result<Result<Page, ExtractError>> {
        for frame in [&postcard::to_stdvec(label).map_err(io::Error::other)?[..], bytes] {
            self.input.write_u32(frame.len().try_into().map_err(io::Error::other)?).await?;
            self.input.write_all(frame).await?;
        }
        self.input.flush().await?;
        let mut reply = vec![0; self.output.read_u32().await?.min(MAX_REPLY_BYTES) as usize];
        self.output.read_exact(&mut reply).await?;
        postcard::from_bytes(&reply).map_err(io::Error::other)
    }
}
