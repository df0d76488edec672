//! Keeps text from turning into Markdown of its own.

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

pub fn unescaped(markdown: &str) -> String {
    let mut chars = markdown.chars();
    std::iter::from_fn(|| chars.next().and_then(|c| if c == '\\' { chars.next() } else { Some(c) })).collect()
}
