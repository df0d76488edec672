//! Finds TeX in a source's text, and in a model's Markdown in the four ways that models delimit it. Prices and code are
//! not TeX.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

pub const MAX_BYTES: usize = 2000;

#[derive(Clone, Debug, PartialEq)]
pub struct Formula {
    /// With its delimiters.
    pub span: Range<usize>,
    pub tex: String,
    pub is_block: bool,
}

pub fn code_spans(markdown: &str) -> Vec<Range<usize>> {
    let events = Parser::new(markdown).into_offset_iter();
    let code = events.filter(|(event, _)| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_))));
    code.map(|(_, span)| span).collect()
}

pub fn formulas(markdown: &str) -> Vec<Formula> {
    if !markdown.contains(['$', '\\']) {
        return Vec::new();
    }
    let (mut code, mut found, mut at) = (code_spans(markdown).into_iter().peekable(), Vec::new(), 0);
    while let Some(start) = markdown[at..].find(['$', '\\']).map(|offset| at + offset) {
        while code.next_if(|span| span.end <= start).is_some() {}
        let formula = opening_at(markdown, start);
        at = match (code.peek(), formula) {
            (Some(span), _) if span.start <= start => span.end,
            (_, Some(formula)) => {
                let end = formula.span.end;
                found.push(formula);
                end
            }
            _ if markdown[start..].starts_with("\\$") => start + 2,
            _ => start + 1,
        };
    }
    found
}

/// In a page's cleaned text. A manual's `\(ab*\)` is a pattern, whose backslashes must stay.
pub fn in_source(text: &str) -> Vec<Formula> {
    let mut found = marked(text, &["\\(", "\\["]);
    let (mut seen, mut in_code) = (0, false);
    found.retain(|Formula { tex, span, .. }| {
        in_code ^= text[seen..span.start].matches('`').count() % 2 == 1;
        seen = span.start;
        // Patterns stand hard against their quotes and slashes.
        if in_code || text[..span.start].ends_with(['/', '\'', '"', '^', '*']) {
            return false;
        }
        let has_command = tex
            .split('\\')
            .skip(1)
            .any(|name| name.len() > 1 && name.bytes().take(2).all(|byte| byte.is_ascii_alphabetic()));
        has_command
            || tex.contains(['{', '='])
            || (tex.contains(|c| "+-−<>^_/(,".contains(c)) && !tex.contains(['[', '*', '\\']))
    });
    found
}

/// In an answer. Quotations have all their own backslashes and brackets escaped, and their dollars are no delimiters.
pub fn in_answer(markdown: &str, is_written: bool) -> Vec<Formula> {
    if is_written {
        return formulas(markdown);
    }
    let mut found = marked(markdown, &["\\("]);
    let code = if found.is_empty() { Vec::new() } else { code_spans(markdown) };
    found.retain(|formula| code.iter().all(|span| !span.contains(&formula.span.start)));
    found
}

fn marked(text: &str, openings: &[&str]) -> Vec<Formula> {
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(start) = text[at..].find('\\').map(|offset| at + offset) {
        let rest = &text[start..];
        let formula =
            openings.iter().any(|opening| rest.starts_with(opening)).then(|| opening_at(text, start)).flatten();
        at = formula.as_ref().map_or(start + 1 + usize::from(rest.starts_with("\\\\")), |formula| formula.span.end);
        found.extend(formula);
    }
    found
}

fn opening_at(markdown: &str, start: usize) -> Option<Formula> {
    let delimiters = [("$$", "$$", true), ("\\[", "\\]", true), ("\\(", "\\)", false), ("$", "$", false)];
    let (opening, closing, is_block) =
        delimiters.into_iter().find(|(opening, ..)| markdown[start..].starts_with(opening))?;
    let inside = &markdown[start + opening.len()..];
    let (tex, _) = inside[..inside.floor_char_boundary(MAX_BYTES)].split_once(closing)?;
    let end = start + opening.len() + tex.len() + closing.len();
    let is_price = opening == "$"
        && (tex.trim() != tex
            || tex.contains('\n')
            // "US$5" and "5$", but not "H$_2$O".
            || (markdown[..start].ends_with(|c: char| c.is_ascii_alphanumeric()) && !tex.starts_with(['_', '^', '\\']))
            || (tex.starts_with(char::is_numeric) && tex.contains(' ') && !tex.contains(['\\', '^', '_', '=', '+', '<', '>']))
            || markdown[end..].starts_with(|c: char| c.is_ascii_alphanumeric()));
    let is_escaped_bracket = opening == "\\[" && tex.chars().all(char::is_alphanumeric);
    let is_tex = !(is_price || is_escaped_bracket || tex.trim().is_empty() || tex.contains('`'));
    is_tex.then(|| Formula { span: start..end, tex: tex.trim().to_owned(), is_block })
}

#[cfg(test)]
mod tests {
    use super::{formulas, in_answer, in_source};

    #[test]
    fn a_source_has_formulas_only_where_its_reader_put_them() {
        assert_eq!(in_source(r"So \(x^2\) and \[\frac{3}{8}\].").len(), 2);
        assert_eq!(in_source(r"Match \(ab*\) or \([a-z]+\) for $x_1$, `\(a-b\)` or s/\(c-d\)/x/."), []);
        assert_eq!(in_answer(r"\(x^2\) but not \\(a\\), \[b^2\], $c$ or `\(d\)`", false).len(), 1);
    }

    #[test]
    fn tex_is_told_from_prices_and_code() {
        let found = |text: &str| formulas(text).into_iter().map(|formula| formula.tex).collect::<Vec<_>>();
        assert_eq!(found("So $a_1$, \\( b \\),\n$$\nc\n$$ and \\[d^2\\]."), ["a_1", "b", "c", "d^2"]);
        for text in [
            "From $5 to $10.",
            "$5-$10",
            "`$a$` and `\\(b\\)`",
            "\\$a$",
            "US$5 or A$7",
            "US$5 (R$ 25)",
            "5$/6$",
            "$5 or 25$",
            "\\[1\\]",
        ] {
            assert_eq!(found(text), [""; 0], "{text}");
        }
    }
}
