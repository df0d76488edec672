//! Formulas as MathML, which browsers lay out by themselves.

use leptos::prelude::*;
use math_core::{LatexToMathML, MathDisplay};

use crate::domain::formula::{self, Formula};

/// Each may nest, and the converter recurses.
const MAX_NESTERS: usize = 200;
const ELEMENTS: &str = "math mi mn mo ms mtext mspace mrow mfrac msqrt mroot mstyle mpadded mphantom msub msup msubsup \
    munder mover munderover mmultiscripts mprescripts mtable mtr mtd menclose";
const ATTRIBUTES: &str = "display displaystyle scriptlevel mathvariant accent accentunder stretchy symmetric largeop \
    movablelimits form lspace rspace minsize maxsize linethickness width height depth columnspan notation";

pub fn formula(formula: &Formula) -> AnyView {
    let class = if formula.is_block { "formula block" } else { "formula" };
    match mathml(formula) {
        Some(mathml) => view! { <span class=class inner_html=mathml></span> }.into_any(),
        None => view! { <code class=class>{formula.tex.clone()}</code> }.into_any(),
    }
}

/// A source's words, with their formulas set.
pub fn source_text(text: &str) -> AnyView {
    let (mut pieces, mut at) = (Vec::new(), 0);
    for found in formula::in_source(text) {
        pieces.extend([text[at..found.span.start].to_owned().into_any(), formula(&found)]);
        at = found.span.end;
    }
    if pieces.is_empty() { text.to_owned().into_any() } else { (pieces, text[at..].to_owned()).into_any() }
}

fn mathml(formula: &Formula) -> Option<String> {
    if formula.tex.matches(['\\', '{']).count() > MAX_NESTERS {
        return None;
    }
    let display = if formula.is_block { MathDisplay::Block } else { MathDisplay::Inline };
    Some(only_mathml(&LatexToMathML::default().convert_with_local_state(&formula.tex, display).ok()?.mathml))
}

/// The converter lets some of a formula's own text through as markup, so each tag is written anew from closed lists.
fn only_mathml(converted: &str) -> String {
    let mut safe = String::new();
    for piece in converted.split('<').skip(1) {
        match piece.split_once('>').and_then(|(inside, text)| Some((tag(inside)?, text))) {
            Some((tag, text)) => safe.extend([&tag, text]),
            None => safe.extend(["&lt;", piece]),
        }
    }
    safe
}

fn tag(inside: &str) -> Option<String> {
    let (name, attributes) = inside.trim_end_matches('/').split_once(' ').unwrap_or((inside.trim_end_matches('/'), ""));
    if name.trim_start_matches('/') == "span" {
        return Some(String::new());
    }
    ELEMENTS.split(' ').find(|known| *known == name.strip_prefix('/').unwrap_or(name))?;
    let (mut tag, mut parts) = (format!("<{name}"), attributes.split('"'));
    while let Some((key, value)) = parts.next().zip(parts.next()) {
        match key.trim().trim_end_matches('=') {
            // The Content-Security-Policy allows no inline style, so the style sheet reads this instead.
            "style" => tag += &format!(" data-style=\"{value}\""),
            key if ATTRIBUTES.split(' ').any(|known| known == key) => tag += &format!(" {key}=\"{value}\""),
            _ => {}
        }
    }
    Some(tag + if inside.ends_with('/') { "/>" } else { ">" })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn converted(tex: &str) -> Option<String> {
        mathml(&Formula { span: 0..0, tex: tex.to_owned(), is_block: false })
    }

    #[test]
    fn a_formula_can_hold_no_markup() {
        assert!(converted("\\frac{a}{b} < 1").unwrap().contains("<mfrac>"));
        for tex in
            ["\\text{<b>x</b>}", "<b>", "\\operatorname{<b>}", "\\text{\\textless b\\textgreater}", "\\text{\\lt b}"]
        {
            assert!(!converted(tex).unwrap_or_default().contains("<b"), "{tex}");
        }
        let hostile = r#"<mi onclick="x" width="1" id=y>a<img src=x></mi>"#;
        assert_eq!(only_mathml(hostile), r#"<mi width="1">a&lt;img src=x></mi>"#);
    }

    #[test]
    fn the_deepest_nesting_that_is_allowed_fits_the_stack() {
        assert!(converted(&("\\sqrt".repeat(MAX_NESTERS) + " x")).is_some());
        assert!(converted(&("{".repeat(MAX_NESTERS) + "x" + &"}".repeat(MAX_NESTERS))).is_some());
        assert_eq!(converted(&"\\sqrt".repeat(MAX_NESTERS + 1)), None);
    }
}
