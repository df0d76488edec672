//! Lists the documents in a folder.

use std::{
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

use walkdir::WalkDir;

use crate::store;

const EXTENSIONS: [&str; 13] =
    ["pdf", "docx", "doc", "html", "htm", "xhtml", "md", "markdown", "mdx", "txt", "text", "csv", "tsv"];
const MAX_FILES: usize = 100_000;

#[derive(Hash)]
pub struct Listing {
    /// Each file's time of change, its path in the folder, and its stamp.
    pub files: Vec<(u128, String, String)>,
    /// Subfolders that could not be read. What is known of them is kept.
    pub closed: Vec<PathBuf>,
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
    let files = entries.filter(|entry| entry.file_type().is_file()).filter_map(|entry| {
        EXTENSIONS.iter().find(|known| entry.path().extension().is_some_and(|own| own.eq_ignore_ascii_case(known)))?;
        let parts = entry.path().strip_prefix(root).ok()?.iter().map(|part| part.to_string_lossy());
        let about = entry.metadata().ok()?;
        let changed = about.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
        Some((changed, parts.collect::<Vec<_>>().join("/"), store::stamp(format_args!("{} {changed}", about.len()))))
    });
    let files: Vec<_> = files.take(MAX_FILES + 1).collect();
    if files.len() > MAX_FILES {
        return Err(format!("The folder {} has over {MAX_FILES} documents. Name a smaller one.", root.display()));
    }
    Ok(Listing { files, closed })
}
