//! Reads the text in pictures, through Tesseract.

use std::{
    io::{Read, Write},
    path::PathBuf,
    process::{Command, Stdio},
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};

use super::ExtractError;
use crate::{
    domain::{BlockKind, Page, Scans},
    text,
};

/// An A3 sheet at 400 dots an inch is 31 million, and a telephone's photograph up to 50.
pub const MAX_PIXELS: usize = 52_000_000;
const MAX_OUTPUT_BYTES: u64 = 64 << 20;
/// Out of 100. A line below the first is noise. A word below the second is marked, since a gap could change the sense.
const LEAST_LINE_CONFIDENCE: f32 = 55.0;
const LEAST_WORD_CONFIDENCE: f32 = 25.0;
const ILLEGIBLE: &str = "[illegible]";
/// Tesseract's modes of page segmentation. The second also finds which way is up, and is slower.
const UPRIGHT: &str = "3";
const ANY_WAY_UP: &str = "1";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recogniser {
    pub program: PathBuf,
    /// As Tesseract names them, such as "eng+deu".
    pub languages: String,
    /// `TESSDATA_PREFIX`, since a worker has no environment.
    pub data: Option<PathBuf>,
    /// For a whole file.
    pub patience: Duration,
}

/// Strict, because Tesseract takes whatever is not a picture for a list of files to open.
pub fn is_image(bytes: &[u8]) -> bool {
    let signatures: [&[u8]; 6] = [b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"GIF87a", b"GIF89a"];
    let Some(head) = bytes.get(..18) else { return false };
    signatures.iter().any(|signature| head.starts_with(signature))
        || (head.starts_with(b"RIFF") && &head[8..12] == b"WEBP")
        || matches!(head, [b'B', b'M', .., 12 | 40 | 52 | 56 | 64 | 108 | 124, 0, 0, 0])
}

pub fn read_image(bytes: &[u8], recogniser: &Recogniser) -> Result<Page, ExtractError> {
    let size = imagesize::blob_size(bytes).ok().filter(|_| is_image(bytes));
    let size = size.ok_or_else(|| unrecognised("the picture is damaged"))?;
    check_size(size.width, size.height)?;
    let mut page = Page::default();
    for paragraph in recogniser.paragraphs(bytes, Instant::now() + recogniser.patience)? {
        page.push(BlockKind::Paragraph, &paragraph, None);
    }
    page.scans = Scans::Recognised;
    if page.blocks.is_empty() { Err(nothing_legible()) } else { Ok(page) }
}

pub fn check_size(width: usize, height: usize) -> Result<(), ExtractError> {
    if width.saturating_mul(height) > MAX_PIXELS {
        let millions = MAX_PIXELS / 1_000_000;
        return Err(unrecognised(format!("a picture has over {millions} million pixels; scale it down")));
    }
    Ok(())
}

pub fn nothing_legible() -> ExtractError {
    unrecognised("Tesseract found no legible text in it")
}

fn unrecognised(cause: impl Into<String>) -> ExtractError {
    ExtractError::Unrecognised(cause.into())
}

impl Recogniser {
    /// `shades` has a byte for each pixel, row by row.
    pub fn read_grey(&self, width: usize, shades: &[u8], deadline: Instant) -> Result<Vec<String>, ExtractError> {
        let header = format!("P5\n{width:4} {:4}\n255\n", shades.len() / width.max(1));
        self.paragraphs(&[header.as_bytes(), shades].concat(), deadline)
    }

    fn paragraphs(&self, picture: &[u8], deadline: Instant) -> Result<Vec<String>, ExtractError> {
        let mut words = words_in(&self.run(picture, UPRIGHT, deadline)?);
        if !words.is_empty()
            && confidence(&words) < LEAST_LINE_CONFIDENCE
            && let Ok(turned) = self.run(picture, ANY_WAY_UP, deadline).as_deref().map(words_in)
            && confidence(&turned) > confidence(&words)
        {
            words = turned;
        }
        Ok(words.chunk_by(|a, b| a.paragraph == b.paragraph).map(joined).filter(|it| !it.is_empty()).collect())
    }

    /// Tesseract's table of words.
    fn run(&self, picture: &[u8], mode: &str, deadline: Instant) -> Result<String, ExtractError> {
        let mut child = Command::new(&self.program)
            .args(["stdin", "stdout", "-l", &self.languages, "--psm", mode, "-c", "tessedit_create_tsv=1"])
            .env_clear()
            .env("OMP_THREAD_LIMIT", "1")
            .envs(self.data.iter().map(|folder| ("TESSDATA_PREFIX", folder)))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(|error| unrecognised(format!("{} could not be started ({error})", self.program.display())))?;
        let (input, picture) = (child.stdin.take(), picture.to_vec());
        thread::spawn(move || input.map(|mut input| input.write_all(&picture)));
        let (output, complaints) = (drained(child.stdout.take()), drained(child.stderr.take()));
        let status = loop {
            match child.try_wait() {
                Ok(Some(status)) => break status,
                Ok(None) if Instant::now() < deadline => thread::sleep(Duration::from_millis(10)),
                _ => {
                    let _ = child.kill();
                    let _ = child.wait();
                    let seconds = self.patience.as_secs();
                    return Err(unrecognised(format!("it took over {seconds} seconds; split it into smaller files")));
                }
            }
        };
        let collected = |pipe: mpsc::Receiver<String>| pipe.recv_timeout(Duration::from_secs(2)).unwrap_or_default();
        if !status.success() {
            return Err(unrecognised(format!("Tesseract failed: {}", text::shortened(&collected(complaints), 300))));
        }
        Ok(collected(output))
    }
}

fn drained(pipe: Option<impl Read + Send + 'static>) -> mpsc::Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        pipe?.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes).ok()?;
        sender.send(String::from_utf8_lossy(&bytes).into_owned()).ok()
    });
    receiver
}

struct Word {
    /// The numbers of its page, block and paragraph.
    paragraph: [u32; 3],
    line: u32,
    confidence: f32,
    text: String,
}

fn words_in(table: &str) -> Vec<Word> {
    let word = |row: &str| {
        let cells: Vec<&str> = row.split('\t').collect();
        let ["5", page, block, paragraph, line, .., confidence, text] = cells[..] else { return None };
        Some(Word {
            paragraph: [page.parse().ok()?, block.parse().ok()?, paragraph.parse().ok()?],
            line: line.parse().ok()?,
            confidence: confidence.parse().ok()?,
            text: text::one_line(text),
        })
    };
    table.lines().filter_map(word).filter(|word| !word.text.is_empty()).collect()
}

fn confidence(words: &[Word]) -> f32 {
    words.iter().map(|word| word.confidence).sum::<f32>() / words.len().max(1) as f32
}

fn joined(paragraph: &[Word]) -> String {
    let (mut text, mut legible_letters) = (String::new(), 0);
    for line in paragraph.chunk_by(|a, b| a.line == b.line) {
        if confidence(line) < LEAST_LINE_CONFIDENCE {
            text.extend([" ", ILLEGIBLE]);
            continue;
        }
        for (place, word) in line.iter().enumerate() {
            let next = if word.confidence < LEAST_WORD_CONFIDENCE { ILLEGIBLE } else { &word.text };
            let is_split = place == 0 && text.strip_suffix('-').is_some_and(|stem| stem.ends_with(char::is_alphabetic));
            if is_split && next.starts_with(char::is_lowercase) {
                text.pop();
            } else if !(is_split || (text.ends_with(text::is_unspaced) && next.starts_with(text::is_unspaced))) {
                text.push(' ');
            }
            text.push_str(next);
            legible_letters += word.text.chars().filter(|c| c.is_alphanumeric()).count();
        }
    }
    // Specks and rules come out as a stray letter.
    if legible_letters < 2 { String::new() } else { text.trim().to_owned() }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub const NOTICE: &str = "The slipway closes on 14 March for repairs.";
    const PICTURE: &[u8] = include_bytes!("../../tests/fixtures/scans/notice.png");

    pub fn tesseract() -> Recogniser {
        let path = std::env::var_os("PATH").unwrap();
        let program = std::env::split_paths(&path).map(|folder| folder.join("tesseract")).find(|it| it.exists());
        let program = program.expect("these tests need Tesseract (tesseract-ocr)");
        Recogniser { program, languages: "eng".into(), data: None, patience: Duration::from_secs(120) }
    }

    fn refusal(bytes: &[u8], recogniser: &Recogniser) -> String {
        read_image(bytes, recogniser).unwrap_err().to_string()
    }

    #[test]
    fn a_picture_is_read_and_marked_as_recognised() {
        let page = read_image(PICTURE, &tesseract()).unwrap();
        assert_eq!((page.text.as_str(), page.scans), (NOTICE, Scans::Recognised));
    }

    #[test]
    fn text_is_never_taken_for_a_picture() {
        assert!(!is_image(b"BMW sold more cars this year than last."));
        assert!(refusal(b"tests/fixtures/scans/notice.png\n", &tesseract()).contains("damaged"));
    }

    #[test]
    fn each_failure_gives_its_cause() {
        let mut huge = PICTURE.to_vec();
        huge[16..24].copy_from_slice(&[0, 1, 0, 0, 0, 1, 0, 0]);
        assert!(refusal(&huge, &tesseract()).contains("million pixels"));
        assert!(refusal(PICTURE, &Recogniser { patience: Duration::ZERO, ..tesseract() }).contains("took over"));
        assert!(refusal(PICTURE, &Recogniser { languages: "absent".into(), ..tesseract() }).contains("absent"));
    }

    #[test]
    fn noise_is_dropped_and_a_doubtful_word_is_marked() {
        let table = |words: &[(u32, &str)]| -> String {
            words.iter().map(|(sure, word)| format!("5\t1\t1\t1\t1\t1\t0\t0\t9\t9\t{sure}\t{word}\n")).collect()
        };
        assert_eq!(joined(&words_in(&table(&[(30, "wv"), (41, "ee")]))), "");
        assert_eq!(joined(&words_in(&table(&[(96, "Pay"), (9, "8O"), (95, "pounds")]))), "Pay [illegible] pounds");
    }
}
