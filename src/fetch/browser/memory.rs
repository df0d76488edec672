//! Watches the memory of all of a browser's processes. V8's heap limit misses typed arrays and the document,
//! and a limit on address space would not let Chromium start, as it reserves terabytes.

use std::time::Duration;
use std::{fs, io};

use super::{BrowserError, MEGABYTE};

pub const MAX_MEMORY_BYTES: usize = 1024 * MEGABYTE;
const LOOK_EVERY: Duration = Duration::from_millis(100);
/// Mapped files are left out: they are mostly the program, which every process shares.
const COUNTED_FIELDS: [&str; 3] = ["RssAnon:", "RssShmem:", "VmSwap:"];

/// Ends only when the process group holds too much, or cannot be measured.
pub async fn watch(group: u32) -> BrowserError {
    loop {
        tokio::time::sleep(LOOK_EVERY).await;
        match tokio::task::spawn_blocking(move || bytes_held(group)).await {
            Ok(Ok(bytes)) if bytes <= MAX_MEMORY_BYTES => {}
            Ok(Ok(_)) => return BrowserError::OutOfMemory,
            _ => return BrowserError::Unsupported,
        }
    }
}

fn bytes_held(group: u32) -> io::Result<usize> {
    let processes = fs::read_dir("/proc")?.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    Ok(processes.filter(|&process| group_of(process) == Some(group)).filter_map(bytes_of).sum())
}

fn group_of(process: u32) -> Option<u32> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    // After the name, which may hold anything, come the state, the parent and the group.
    stat.rsplit_once(')')?.1.split_whitespace().nth(2)?.parse().ok()
}

fn bytes_of(process: u32) -> Option<usize> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let values = status.lines().filter_map(|line| COUNTED_FIELDS.iter().find_map(|field| line.strip_prefix(field)));
    let kilobytes = values.filter_map(|value| value.split_whitespace().next()?.parse::<usize>().ok());
    Some(kilobytes.sum::<usize>() * 1024)
}
