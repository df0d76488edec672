//! `ibid backup`, `ibid restore` and `ibid move-to-postgres`. A backup is a SQLite database, whichever kind it came from.

use std::{path::Path, process::ExitCode};

use super::{Failure, Outcome};
use crate::{config::ServerSettings, store::Store};

pub async fn backup(settings: &ServerSettings, file: &Path) -> Outcome {
    if file.exists() {
        return Err(Failure::Usage(format!("{} exists. Name a new file", file.display())));
    }
    let source =
        if settings.database_url.is_some() { Store::open(settings).await? } else { existing(settings).await? };
    // It gets its name only once it is whole, and is readable by its owner alone.
    let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let draft = tempfile::NamedTempFile::new_in(folder)
        .map_err(|error| Failure::Usage(format!("{}: {error}", folder.display())))?;
    let copy = Store::in_lone_file(draft.path()).await?;
    let copied = source.copy_to(&copy).await;
    copy.close().await;
    copied?;
    draft.as_file().sync_all()?;
    draft.persist_noclobber(file).map_err(|failure| failure.error)?;
    println!("Backed up to {}", file.display());
    Ok(ExitCode::SUCCESS)
}

pub async fn restore(settings: &ServerSettings, file: &Path) -> Outcome {
    let unusable =
        |cause: String| Failure::Usage(format!("{} is not a backup that can be read: {cause}", file.display()));
    // An older backup is brought up to date on opening, so that is done to a copy.
    let scratch = tempfile::tempdir()?;
    let copy = scratch.path().join("backup");
    std::io::copy(
        &mut std::fs::File::open(file).map_err(|error| unusable(error.to_string()))?,
        &mut std::fs::File::create(&copy)?,
    )?;
    if !Store::is_in(&copy).await {
        return Err(unusable("it is not a database of ibid's. Name a file that `ibid backup` wrote".to_owned()));
    }
    fill(settings, &Store::in_file(&copy).await?).await
}

pub async fn move_to_postgres(settings: &ServerSettings) -> Outcome {
    if settings.database_url.is_none() {
        return Err(Failure::Usage("set IBID_DATABASE_URL to the PostgreSQL database to move to".to_owned()));
    }
    fill(settings, &existing(settings).await?).await
}

async fn existing(settings: &ServerSettings) -> Result<Store, Failure> {
    let file = Store::file_in(&settings.data_folder());
    if !file.is_file() {
        return Err(Failure::Usage(format!("there is no database at {}. Check IBID_DATA_DIR", file.display())));
    }
    Ok(Store::in_file(&file).await?)
}

async fn fill(settings: &ServerSettings, source: &Store) -> Outcome {
    let target = Store::open(settings).await?;
    source.copy_to(&target).await?;
    target.close().await;
    println!("Everything was copied, and the original was kept.");
    Ok(ExitCode::SUCCESS)
}
