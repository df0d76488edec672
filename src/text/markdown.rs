//! Keeps text from turning into Markdown of its own.

use crate::domain::formula;

pub fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    let after_number = text.find(|c: char| !c.is_ascii_digit());
    for (at, c) in text.char_indices() {
        let rest = &text[at + c.len_utf8()..];
        let opens_block = (at == 0 && matches!(c, '#' | '>' | '-' | '+' | '|'))
            || (Some(at) == after_number && matches!(c, '.' | ')') && rest.starts_with(' '));
        let is_inside_word =
            c == '_' && escaped.ends_with(char::is_alphanumeric) && rest.starts_with(char::is_alphanumeric);
        let opens_entity = c == '&' && rest.split(' ').next().is_some_and(|word| word.contains(';'));
        if opens_block || opens_entity || (matches!(c, '\\' | '*' | '_' | '`' | '[' | '<' | '~') && !is_inside_word) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// One line of a source, with its code and its formulas as they are.
pub fn quoted(line: &str) -> String {
    let (mut markdown, mut at) = (String::new(), 0);
    for formula in formula::in_source(line) {
        // A bar would end a table's cell.
        let tex = formula.tex.replace("\\|", "\\Vert ").replace('|', "\\vert ");
        markdown += &format!("{}\\({tex}\\)", escaped_around_code(&line[at..formula.span.start]));
        at = formula.span.end;
    }
    markdown + &escaped_around_code(&line[at..])
}

/// A pair of single backticks marks code.
fn escaped_around_code(line: &str) -> String {
    let pieces: Vec<&str> = line.split('`').collect();
    if pieces.len().is_multiple_of(2) || line.contains("``") {
        return escaped(line);
    }
    let pieces = pieces.into_iter().enumerate();
    pieces.map(|(at, piece)| if at % 2 == 0 { escaped(piece) } else { format!("`{piece}`") }).collect()
}

pub fn fenced(code: &str) -> String {
    let fence = "`".repeat(3.max(1 + code.split(|c| c != '`').map(str::len).max().unwrap_or(0)));
    format!("{fence}\n{code}\n{fence}\n")
}

pub fn unescaped(markdown: &str) -> String {
    let plain = |markdown: &str| {
        let mut chars = markdown.chars();
        std::iter::from_fn(|| chars.next().and_then(|c| if c == '\\' { chars.next() } else { Some(c) }))
            .collect::<String>()
    };
    let (mut text, mut at) = (String::new(), 0);
    for formula in formula::in_answer(markdown, false) {
        text += &(plain(&markdown[at..formula.span.start]) + &markdown[formula.span.clone()]);
        at = formula.span.end;
    }
    text + &plain(&markdown[at..])
}
