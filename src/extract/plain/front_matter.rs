//! The properties at the head of a Markdown file, in YAML or TOML. People write both loosely, so no error is possible.

/// Each property's name, and its values on one line.
pub type Properties = Vec<(String, String)>;

/// The properties, and the Markdown after them.
pub fn split(source: &str) -> (Properties, &str) {
    fenced(source).unwrap_or((Vec::new(), source))
}

fn fenced(source: &str) -> Option<(Properties, &str)> {
    let (fence, rest) = source.trim_start().split_once('\n')?;
    let (ends, sign) = match fence.trim_end() {
        "---" => (["---", "..."], ':'),
        "+++" => (["+++"; 2], '='),
        _ => return None,
    };
    let lines = || rest.split_inclusive('\n');
    let count = lines().position(|line| ends.contains(&line.trim_end()))?;
    let (head, body) = rest.split_at(lines().take(count + 1).map(str::len).sum());
    let written: Vec<&str> =
        head.lines().take(count).filter(|line| !line.trim().is_empty() && !line.starts_with('#')).collect();
    // A file may also open with a rule.
    let is_front_matter = written.first().is_some_and(|line| line.contains(sign) || line.starts_with('['));
    is_front_matter.then(|| (properties(&written, sign), body))
}

fn properties(lines: &[&str], sign: char) -> Properties {
    let (mut properties, mut table) = (Properties::new(), String::new());
    for line in lines {
        let is_toml = sign == '=';
        let is_nested = !is_toml && line.starts_with([' ', '\t', '-']);
        match (line.split_once(sign).filter(|_| !is_nested), properties.last_mut()) {
            (None, _) if is_toml && line.starts_with('[') => {
                table = format!("{} ", line.trim().trim_matches(['[', ']']))
            }
            (Some((name, value)), _) => {
                let value = Some(value.trim()).filter(|value| !["|", ">", "|-", ">-"].contains(value));
                properties.push((format!("{table}{}", unquoted(name)), value.unwrap_or_default().to_owned()));
            }
            (None, Some((_, value))) => {
                let is_item = line.trim_start().starts_with("- ") && !value.is_empty() && !value.ends_with(':');
                value.extend([if is_item { ", " } else { " " }, line.trim().trim_start_matches("- ")]);
            }
            (None, None) => {}
        }
    }
    properties.into_iter().map(|(name, value)| (name, plain(&value))).filter(|(_, value)| !value.is_empty()).collect()
}

fn plain(value: &str) -> String {
    match value.trim().strip_prefix('[').and_then(|list| list.strip_suffix(']')).filter(|list| !list.contains('[')) {
        Some(list) => {
            let items = list.split(", ").flat_map(|item| item.split("\",\"")).map(unquoted);
            items.filter(|item| !item.is_empty()).collect::<Vec<_>>().join(", ")
        }
        None => unquoted(value).to_owned(),
    }
}

fn unquoted(value: &str) -> &str {
    value.trim().trim_matches(['"', '\'']).trim()
}
