//! Finds TeX in a model's Markdown, in the four ways that models delimit it. Prices and code are not TeX.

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
            || markdown[end..].starts_with(|c: char| c.is_ascii_alphanumeric()));
    let is_escaped_bracket = opening == "\\[" && tex.chars().all(char::is_alphanumeric);
    let is_tex = !(is_price || is_escaped_bracket || tex.trim().is_empty() || tex.contains('`'));
    is_tex.then(|| Formula { span: start..end, tex: tex.trim().to_owned(), is_block })
}

#[cfg(test)]
mod tests {
    use super::formulas;

    #[test]
    fn tex_is_told_from_prices_and_code() {
        let found = |text: &str| formulas(text).into_iter().map(|formula| formula.tex).collect::<Vec<_>>();
        assert_eq!(found("So $a_1$, \\( b \\),\n$$\nc\n$$ and \\[d^2\\]."), ["a_1", "b", "c", "d^2"]);
        for text in ["From $5 to $10.", "$5-$10", "`$a$` and `\\(b\\)`", "\\$a$", "US$5 or A$7", "\\[1\\]"] {
            assert_eq!(found(text), [""; 0], "{text}");
        }
    }
}
