//! Lists the documents in a folder.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::LazyLock,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use regex::Regex;
use walkdir::WalkDir;

use crate::{extract, store};

/// Files of kinds that are not read are only named, and only so many.
const MAX_OTHER_FILES: usize = 10_000;
const MAX_FILES: usize = 100_000;
/// Some file systems round their times, and a network drive has a clock of its own.
const CLOCK_SLACK: Duration = Duration::from_secs(5);

#[derive(Hash)]
pub struct Listing {
    /// Each file's time of change, its path in the folder, and its stamp.
    pub files: Vec<(u128, String, String)>,
    /// Subfolders that could not be read. What is known of them is kept.
    pub closed: Vec<PathBuf>,
    /// Folders with nothing in them.
    pub empty: BTreeMap<PathBuf, Times>,
}

#[derive(Clone, Copy, Hash)]
pub struct Times {
    made: Option<SystemTime>,
    changed: Option<SystemTime>,
}

impl Times {
    /// Whether this empty folder is the one that held a file at that time. Deleting the file would have changed it.
    /// A drive's mount point was last changed long before, or was made since.
    pub fn was_emptied_since(self, held: SystemTime) -> bool {
        self.made.is_none_or(|made| made <= held) && self.changed.is_some_and(|changed| changed + CLOCK_SLACK >= held)
    }
}

/// A folder may be shared, or go to a hosted model, without anyone thinking of its configuration.
pub fn may_hold_keys(path: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        let (words, kinds) = (
            "credential|secret|password|token|[^a-z]keys?\\b|service.?account",
            "json|ya?ml|toml|ini|cfg|conf|xml|properties",
        );
        Regex::new(&format!(r"(?i)({words})[^/]*\.({kinds})$|\.(env|tfvars)$")).expect("a valid pattern")
    });
    NAME.is_match(path)
}

/// Links are not followed, so nothing outside the folder is listed.
pub fn files(root: &Path) -> Result<Listing, String> {
    let unreadable = |error| format!("The folder {} cannot be read ({error}). Its index is kept.", root.display());
    std::fs::read_dir(root).map_err(unreadable)?;
    // Word keeps a lock file beside each open document.
    let is_hidden = |name: &[u8]| name.starts_with(b".") || name.starts_with(b"~$");
    let entries = WalkDir::new(root).sort_by_file_name().into_iter();
    let entries = entries.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.file_name().as_encoded_bytes()));
    let mut closed = Vec::new();
    let entries =
        entries.filter_map(|entry| entry.inspect_err(|error| closed.extend(error.path().map(Path::to_owned))).ok());
    let mut empty = BTreeMap::new();
    let entries = entries.inspect(|entry| {
        entry.path().parent().into_iter().for_each(|parent| _ = empty.remove(parent));
        if let Some(about) = entry.file_type().is_dir().then(|| entry.metadata().ok()).flatten() {
            empty.insert(entry.path().to_owned(), Times { made: about.created().ok(), changed: about.modified().ok() });
        }
    });
    let mut others = 0;
    let files = entries.filter(|entry| entry.file_type().is_file()).filter_map(|entry| {
        let is_known = extract::is_known(&entry.file_name().to_string_lossy());
        others += usize::from(!is_known);
        (is_known || others <= MAX_OTHER_FILES).then_some(())?;
        let parts = entry.path().strip_prefix(root).ok()?.iter().map(|part| part.to_string_lossy());
        let about = entry.metadata().ok()?;
        let changed = about.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
        Some((changed, parts.collect::<Vec<_>>().join("/"), store::stamp(format_args!("{} {changed}", about.len()))))
    });
    let files: Vec<_> = files.take(MAX_FILES + MAX_OTHER_FILES + 1).collect();
    if files.len() - others.min(MAX_OTHER_FILES) > MAX_FILES {
        return Err(format!("The folder {} has over {MAX_FILES} documents. Name a smaller one.", root.display()));
    }
    Ok(Listing { files, closed, empty })
}
