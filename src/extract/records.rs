//! JSON, JSON Lines and XML data, as one paragraph a record. Keys keep their order, and numbers their digits.

use std::{mem, sync::LazyLock};

use regex::Regex;
use roxmltree::Node;
use serde::de::IgnoredAny;

use super::{
    ExtractError, code, decode, office,
    xml::{self, Element},
};
use crate::{
    domain::{BlockKind, Page, Place},
    text,
};

const RECORD_BYTES: usize = 1000;
/// Paths are repeated for each value, so only their ends are kept.
const MAX_PATH_BYTES: usize = 120;
const MAX_NAME_CHARS: usize = 60;

enum Value {
    Text(String),
    List(Vec<Value>),
    Record(Vec<Field>),
}

struct Field {
    key: String,
    line: u32,
    value: Value,
}

pub fn json(source: &str) -> Result<Page, ExtractError> {
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|[{}\[\]]|[^\s,:{}\[\]"]+"#).expect("a valid pattern"));
    // With comments, or cut off, it is still readable as it stands.
    if serde_json::Deserializer::from_str(source).into_iter::<IgnoredAny>().any(|value| value.is_err()) {
        return Ok(code::read(source));
    }
    let mut tokens = TOKEN.find_iter(source).scan((0, 1), |(counted, line), token| {
        *line += source[mem::replace(counted, token.start())..token.start()].matches('\n').count() as u32;
        Some((*line, token.as_str()))
    });
    let mut page = Page::default();
    while let Some((line, first)) = tokens.next() {
        write(&mut page, "", line, &json_value(first, &mut tokens, 0)?);
    }
    Ok(page)
}

fn json_value<'a>(
    first: &str,
    rest: &mut impl Iterator<Item = (u32, &'a str)>,
    depth: usize,
) -> Result<Value, ExtractError> {
    let unquoted = |token: &str| serde_json::from_str(token).unwrap_or_else(|_| token.to_owned());
    Ok(match first {
        _ if depth > xml::MAX_DEPTH => return Err(ExtractError::TooDeep),
        "[" => {
            let mut items = Vec::new();
            while let Some((_, token)) = rest.next().filter(|(_, token)| *token != "]") {
                items.push(json_value(token, rest, depth + 1)?);
            }
            Value::List(items)
        }
        "{" => {
            let mut fields = Vec::new();
            while let Some((line, key)) = rest.next().filter(|(_, token)| *token != "}") {
                let (_, token) = rest.next().unwrap_or_default();
                fields.push(Field { key: unquoted(key), line, value: json_value(token, rest, depth + 1)? });
            }
            Value::Record(fields)
        }
        _ => Value::Text(unquoted(first)),
    })
}

pub fn xml(source: &str) -> Result<Page, ExtractError> {
    let document = xml::parse(source.trim_start())?;
    let root = document.root_element();
    let namespace = root.tag_name().namespace().unwrap_or_default();
    if namespace.contains("opendocument") {
        return office::open::read(root);
    }
    if namespace.contains("microsoft") && ["wordDocument", "Workbook", "package"].contains(&root.name()) {
        return Err(office::unsupported("an Office file saved as XML", ".docx or .xlsx"));
    }
    let (breaks, mut page) = (source.match_indices('\n').map(|(at, _)| at).collect::<Vec<_>>(), Page::default());
    let skipped = source.len() - source.trim_start().len();
    let line_of = |node: Node| breaks.partition_point(|at| *at < skipped + node.range().start) as u32 + 1;
    write(&mut page, "", line_of(root), &xml_value(root, &line_of));
    Ok(page)
}

fn xml_value(node: Node, line_of: &impl Fn(Node) -> u32) -> Value {
    let field = |key: &str, value| Field { key: key.to_owned(), line: line_of(node), value };
    let mut fields: Vec<Field> =
        node.attributes().map(|it| field(it.name(), Value::Text(it.value().to_owned()))).collect();
    if node.children().any(|child| child.is_text() && !child.words().trim().is_empty()) {
        fields.push(field("", Value::Text(prose(node))));
        return Value::Record(fields);
    }
    for child in node.children().filter(Node::is_element) {
        let is_like = |other: Option<Node>| other.is_some_and(|other| other.name() == child.name());
        let mut value = xml_value(child, line_of);
        if is_like(child.prev_sibling_element()) || is_like(child.next_sibling_element()) {
            value = Value::List(vec![value]);
        }
        fields.push(Field { key: child.name().to_owned(), line: line_of(child), value });
    }
    Value::Record(fields)
}

fn prose(node: Node) -> String {
    let piece = |child: Node| match child.name() {
        "" => child.words(),
        "sup" | "superscript" => text::superscript(&child.words()),
        "sub" | "subscript" => text::subscript(&child.words()),
        // Nothing says that other tags do not part two figures.
        _ => format!(" {} ", prose(child)),
    };
    node.children().map(piece).collect()
}

fn joined(path: &str, key: &str) -> String {
    let path = if path.is_empty() || key.is_empty() { format!("{path}{key}") } else { format!("{path}.{key}") };
    text::one_line(&path[path.floor_char_boundary(path.len().saturating_sub(MAX_PATH_BYTES))..])
}

/// A value on one line, unless it holds records.
fn flat(value: &Value) -> Option<String> {
    match value {
        Value::Text(words) => Some(text::one_line(&decode::without_base64(words))),
        Value::List(items) => {
            let item = |item: &Value| if matches!(item, Value::Text(_)) { flat(item) } else { None };
            Some(items.iter().map(item).collect::<Option<Vec<_>>>()?.join(", "))
        }
        Value::Record(_) => None,
    }
}

/// Flattens the records inside a record, and sets its lists of records aside.
fn gather<'a>(path: &str, fields: &'a [Field], pairs: &mut Vec<(u32, String)>, lists: &mut Vec<(String, &'a Field)>) {
    for field in fields {
        let path = joined(path, &field.key);
        match (&field.value, flat(&field.value)) {
            (Value::Record(inner), _) => gather(&path, inner, pairs, lists),
            (_, None) => lists.push((path, field)),
            (_, Some(words)) if words.is_empty() => {}
            (_, Some(words)) if path.is_empty() => pairs.push((field.line, words)),
            (_, Some(words)) => pairs.push((field.line, format!("{path}: {words}"))),
        }
    }
}

fn write(page: &mut Page, path: &str, line: u32, value: &Value) {
    let (mut pairs, mut lists) = (Vec::new(), Vec::new());
    match (value, flat(value)) {
        (Value::Record(fields), _) => gather("", fields, &mut pairs, &mut lists),
        (Value::List(items), None) => items.iter().for_each(|item| write(page, path, line, item)),
        (_, words) => pairs.extend(words.map(|words| (line, words))),
    }
    let mut paragraphs: Vec<(u32, String)> = Vec::new();
    for (line, pair) in &pairs {
        match paragraphs.last_mut().filter(|(_, open)| open.len() + pair.len() < RECORD_BYTES) {
            Some((_, open)) => open.extend(["; ", pair]),
            None if path.is_empty() => paragraphs.push((*line, pair.clone())),
            None => paragraphs.push((*line, format!("{path} – {pair}"))),
        }
    }
    for (line, words) in paragraphs {
        page.begin(Place::Line(line));
        page.push(BlockKind::Paragraph, &words, None);
    }
    // A record's first field usually names it, and the records under it need that name.
    let owner = pairs.first().filter(|(_, pair)| pair.chars().count() <= MAX_NAME_CHARS);
    for (key, field) in lists {
        let key = owner.map_or_else(|| key.clone(), |(_, name)| format!("{key} ({name})"));
        write(page, &joined(path, &key), field.line, &field.value);
    }
}

#[cfg(test)]
mod tests {
    use crate::extract::{ExtractError, place_of, read_named};

    #[test]
    fn records_keep_their_order_digits_and_lines() {
        let first = r#"{"port": "Caf\u00e9", "fee": 1.10, "boats": [{"id": 12345678901234567890123}]}"#;
        let page =
            read_named("a.jsonl", format!("{first}\n{{\"logo\": {{\"png\": \"{}\"}}}}", "aB3".repeat(99))).unwrap();
        let text =
            "port: Café; fee: 1.10\n\nboats (port: Café) – id: 12345678901234567890123\n\nlogo.png: [encoded data]";
        assert_eq!((page.text.as_str(), place_of(&page, "logo").as_str()), (text, "line 2"));
        assert_eq!(read_named("a.json", "[".repeat(500) + &"]".repeat(500)), Err(ExtractError::TooDeep));
    }

    #[test]
    fn figures_in_xml_stay_apart() {
        assert_eq!(read_named("a.xml", "<port><in>12</in><out>34</out></port>").unwrap().text, "in: 12; out: 34");
    }
}
