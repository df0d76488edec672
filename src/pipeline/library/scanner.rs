//! Recognises the text in scans and pictures, in parsers of its own, so that no page waits behind one.

use std::time::Duration;

use super::ReadError;
use crate::{
    config::FetchSettings,
    domain::{Page, Scans},
    extract::{ExtractError, Extractor, Label, ocr::Recogniser},
};

const LONGEST: Duration = Duration::from_secs(60 * 60);
/// For the worker to stop Tesseract itself, which killing the worker would not.
const GRACE: Duration = Duration::from_secs(5);
/// One for the background, and one for someone who waits.
const AT_ONCE: usize = 2;

pub struct Scanner {
    extractor: Extractor,
    recogniser: Recogniser,
}

impl Scanner {
    /// None if Tesseract is not there.
    pub fn new(settings: &FetchSettings) -> Option<Self> {
        let recogniser = Recogniser {
            program: which::which(&settings.tesseract).ok()?,
            languages: settings.ocr_languages.clone(),
            data: std::env::var_os("TESSDATA_PREFIX").map(Into::into),
            patience: LONGEST,
        };
        Some(Self { extractor: Extractor::of_size(AT_ONCE, LONGEST + settings.parse_timeout), recogniser })
    }

    pub async fn read(&self, name: &str, bytes: &[u8], patience: Option<Duration>) -> Result<Page, ReadError> {
        let patience = patience.unwrap_or(LONGEST);
        let recogniser = Some(Recogniser { patience, ..self.recogniser.clone() });
        let label = Label { name: name.to_owned(), recogniser, ..Label::default() };
        Ok(tokio::time::timeout(patience + GRACE, self.extractor.extract(&label, bytes))
            .await
            .map_err(|_| ReadError::SlowScan)??)
    }

    /// For `ibid doctor`.
    pub async fn examine(&self) -> Result<String, String> {
        let Recogniser { program, languages, .. } = &self.recogniser;
        let listing = tokio::process::Command::new(program).arg("--list-langs").kill_on_drop(true).output();
        let listed = tokio::time::timeout(Duration::from_secs(20), listing).await.ok().and_then(Result::ok);
        let listed = listed.ok_or_else(|| format!("{} does not run. Check IBID_TESSERACT.", program.display()))?.stdout;
        match languages.split('+').find(|wanted| String::from_utf8_lossy(&listed).lines().all(|line| line != *wanted)) {
            Some(lacking) => Err(format!(
                "Tesseract lacks “{lacking}”. Install tesseract-ocr-{lacking}, or change IBID_OCR_LANGUAGES."
            )),
            None => Ok(format!("{} reads {languages}", program.display())),
        }
    }
}

/// Whether recognition could add to what was read.
pub fn has_scans(read: Result<&Page, &ReadError>) -> bool {
    match read {
        Ok(page) => page.scans == Scans::Unread,
        Err(error) => matches!(error, ReadError::Extract(ExtractError::ScannedPdf | ExtractError::Image)),
    }
}
