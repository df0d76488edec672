//! Reads questions with known answers from CSV or JSON Lines, as spreadsheets and scripts save them.

use std::{io::Read, path::Path};

use serde_json::{Map, Value};

use crate::{extract, text};

const MAX_BYTES: u64 = 20 << 20;
const MAX_CASES: usize = 10_000;
const QUESTION_NAMES: [&str; 3] = ["question", "query", "q"];
const ANSWER_NAMES: [&str; 5] = ["answer", "answers", "expected", "expected_answer", "ground_truth"];

pub struct Case {
    /// Where it stands in the file, from 1.
    pub line: usize,
    pub question: String,
    /// Any of these is right. With none, the right thing is to decline.
    pub answers: Vec<String>,
}

type Record = (usize, Map<String, Value>);

pub fn text_in(path: &Path) -> Result<String, String> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| error.to_string())?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err("the file is over the limit of 20 MB; split it".to_owned());
    }
    extract::decode::text(&bytes, None, false)
        .map_err(|_| "this is not a text file; save it as CSV or JSON Lines".to_owned())
}

pub fn read(path: &Path) -> Result<Vec<Case>, String> {
    let source = text_in(path)?;
    let (preamble, data) = without_preamble(&source);
    // Blank lines in its place keep the line numbers in errors true.
    let records = if data.trim_start().starts_with(['{', '[']) {
        json_records(&("\n".repeat(preamble) + data))
    } else {
        csv_records(preamble, data)
    }?;
    match records.len() {
        0 => {
            Err("the file has no questions; it needs the columns `question` and `answer`, and a row for each"
                .to_owned())
        }
        1..=MAX_CASES => records.into_iter().map(case).collect(),
        _ => Err(format!("the file has over {MAX_CASES} questions; split it")),
    }
}

fn is_named(name: &str, names: &[&str]) -> bool {
    names.contains(&name.trim().trim_matches('"').to_lowercase().replace(' ', "_").as_str())
}

/// Titles, comments, Excel's `sep=` line or a code fence may stand above the data. Gives their count of lines too.
fn without_preamble(source: &str) -> (usize, &str) {
    let starts_data = |line: &str| {
        line.trim_start().starts_with(['{', '['])
            || line.split([',', ';', '\t']).any(|name| is_named(name, &QUESTION_NAMES))
    };
    let lines = source.lines().take(50).position(starts_data).unwrap_or(0);
    (lines, source.splitn(lines + 1, '\n').last().unwrap_or_default().trim_end().trim_end_matches("\n```"))
}

fn json_records(source: &str) -> Result<Vec<Record>, String> {
    let mut values = serde_json::Deserializer::from_str(source).into_iter::<Value>();
    let (mut records, mut line, mut counted) = (Vec::new(), 1, 0);
    while let Some(value) = values.next().filter(|_| records.len() <= MAX_CASES) {
        line += source[counted..values.byte_offset()].matches('\n').count();
        counted = values.byte_offset();
        let items = match value.map_err(|error| format!("not valid JSON: {error}"))? {
            Value::Array(items) => items,
            item => vec![item],
        };
        for item in items {
            let Value::Object(fields) = item else {
                return Err(format!("line {line}: each question must be a JSON object"));
            };
            records.push((line, fields));
        }
    }
    Ok(records)
}

fn csv_records(skipped: usize, table: &str) -> Result<Vec<Record>, String> {
    let header = table.lines().next().unwrap_or_default();
    let separator =
        [b'\t', b';', b','].into_iter().max_by_key(|&separator| header.matches(char::from(separator)).count());
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(separator.unwrap_or(b','))
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(table.as_bytes());
    let names = reader.headers().map_err(|error| error.to_string())?.clone();
    let rows = reader.records().filter(|row| !row.as_ref().is_ok_and(|row| row.iter().all(str::is_empty)));
    let records = rows.take(MAX_CASES + 1).map(|row| {
        let row = row.map_err(|error| error.to_string())?;
        let line = skipped + row.position().map_or(0, |position| position.line() as usize);
        if row.iter().skip(names.len()).any(|cell| !cell.is_empty()) {
            return Err(format!(
                "line {line} has more cells than the header; put quotation marks around text that holds the separator"
            ));
        }
        Ok((
            line,
            names
                .iter()
                .zip(row.iter().chain(std::iter::repeat("")))
                .map(|(name, cell)| (name.to_owned(), cell.into()))
                .collect(),
        ))
    });
    records.collect()
}

fn case((line, fields): Record) -> Result<Case, String> {
    let field = |names: &[&str]| {
        let mut named = fields.iter().filter(|(name, _)| is_named(name, names));
        match (named.next(), named.next()) {
            (Some((_, value)), None) => Ok(value),
            (Some((first, _)), Some((second, _))) => {
                Err(format!("line {line} has both `{first}` and `{second}`; keep one"))
            }
            (None, _) => {
                Err(format!("line {line} has no `{}`; the file needs the columns `question` and `answer`", names[0]))
            }
        }
    };
    let question = text::one_line(field(&QUESTION_NAMES)?.as_str().unwrap_or_default());
    Ok(Case { line, question, answers: alternatives(field(&ANSWER_NAMES)?) })
}

fn alternatives(value: &Value) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items.iter().flat_map(alternatives).collect(),
        Value::String(text) => text.split('|').map(text::one_line).filter(|answer| !answer.is_empty()).collect(),
        other => vec![other.to_string()],
    }
}
