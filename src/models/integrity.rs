//! Whether a file is still what was downloaded or made. Hashing every model would slow each start, so a record beside
//! the file holds its SHA-256 with its size and time of change, and it is hashed again only when those differ.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Write},
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::UNIX_EPOCH,
};

use sha2::{Digest, Sha256};

static IS_THOROUGH: AtomicBool = AtomicBool::new(false);

/// From now on this process hashes every file, which also finds damage that a disk did by itself.
pub fn be_thorough() {
    IS_THOROUGH.store(true, Relaxed);
}

fn record_of(path: &Path) -> PathBuf {
    path.with_added_extension("sha256")
}

fn state_of(path: &Path) -> io::Result<String> {
    let about = path.metadata()?;
    Ok(format!("{} {}", about.len(), about.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos()))
}

pub fn hash_of(path: &Path) -> io::Result<String> {
    let (mut file, mut digest) = (BufReader::with_capacity(1 << 18, File::open(path)?), Sha256::new());
    while let bytes @ [_, ..] = file.fill_buf()? {
        digest.update(bytes);
        let length = bytes.len();
        file.consume(length);
    }
    Ok(hex::encode(digest.finalize()))
}

pub fn record(path: &Path, hash: &str) -> io::Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    writeln!(draft, "{hash} {}", state_of(path)?)?;
    draft.as_file().set_permissions(path.metadata()?.permissions())?;
    draft.persist(record_of(path)).map(drop).map_err(|failure| failure.error)
}

pub fn has_record(path: &Path) -> bool {
    record_of(path).is_file()
}

/// One with neither a pinned hash nor a record was put there by hand, and is taken as it is.
pub fn is_whole(path: &Path, pinned: Option<&str>) -> bool {
    let Ok(state) = state_of(path) else { return false };
    let written = fs::read_to_string(record_of(path)).unwrap_or_default();
    let recorded = written.trim_end().split_once(' ');
    let Some(expected) = pinned.or(recorded.map(|(hash, _)| hash)) else { return true };
    let is_unchanged = recorded == Some((expected, &state));
    if is_unchanged && !IS_THOROUGH.load(Relaxed) {
        return true;
    }
    let is_whole = hash_of(path).is_ok_and(|hash| hash == expected);
    // A folder that cannot be written is hashed at each start.
    match (is_whole, is_unchanged) {
        (true, false) => drop(record(path, expected)),
        (false, true) => drop(fs::write(record_of(path), format!("{expected} damaged\n"))),
        _ => {}
    }
    is_whole
}
