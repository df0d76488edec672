//! Presentation MathML as TeX. MathJax's drawings name their parts after MathML's, so they are read too.

use scraper::{ElementRef, Node};
use unicode_normalization::UnicodeNormalization;

use super::super::{hidden, nodes::classes};
use crate::text;

/// Deeper parts are given as their bare symbols, which bounds the recursion.
pub const MAX_NESTING: usize = 48;
const TOKENS: [&str; 5] = ["mi", "mn", "mo", "mtext", "ms"];
const DRAWN_LAYOUTS: &str =
    "math mrow mstyle texatom TeXAtom mfrac msqrt mroot msub msup msubsup munder mover munderover mtable mtr mtd";
const FUNCTIONS: &str = "sin cos tan cot sec csc sinh cosh tanh arcsin arccos arctan log ln exp lim max min det gcd";

/// Its name in MathML.
pub fn name<'a>(element: ElementRef<'a>) -> &'a str {
    let name = element.value().name();
    let drawn = if name == "g" { element.attr("data-mml-node") } else { name.strip_prefix("mjx-") };
    drawn.or_else(|| Some(name.split_once(':')?.1)).unwrap_or(name)
}

pub fn tex(math: ElementRef) -> String {
    convert(math, 0)
}

fn convert(element: ElementRef, depth: usize) -> String {
    let name = name(element);
    if matches!(name, "annotation" | "annotation-xml" | "mphantom") || hidden::is_hidden_inline(element) {
        return String::new();
    }
    if depth > MAX_NESTING {
        return escaped(&element.text().collect::<Vec<_>>().join(" "));
    }
    if TOKENS.contains(&name) || element.child_elements().next().is_none() {
        return token(name, &symbols(element));
    }
    let children = parts(element);
    let parts: Vec<String> = children.iter().map(|part| convert(*part, depth + 1)).collect();
    match (name, parts.as_slice()) {
        ("mfrac", [top, bottom]) if element.attr("linethickness").is_some_and(is_zero) => {
            format!("{{{top} \\atop {bottom}}}")
        }
        ("mfrac", [top, bottom]) => format!("\\frac{{{top}}}{{{bottom}}}"),
        ("msqrt", _) => format!("\\sqrt{{{}}}", joined(&parts)),
        ("mroot", [base, index]) => format!("\\sqrt[{index}]{{{base}}}"),
        ("mover", [base, mark]) if accent(mark).is_some() => format!("{}{{{base}}}", accent(mark).unwrap_or_default()),
        ("msup" | "mover", [base, over]) => format!("{}^{{{over}}}", grouped(base)),
        ("msub" | "munder", [base, under]) => format!("{}_{{{under}}}", grouped(base)),
        ("msubsup" | "munderover", [base, under, over]) => format!("{}_{{{under}}}^{{{over}}}", grouped(base)),
        ("mmultiscripts", [base, scripts @ ..]) => {
            let divider = children.iter().skip(1).position(|child| self::name(*child) == "mprescripts");
            let (after, before) = divider.map_or((scripts, &[][..]), |at| (&scripts[..at], &scripts[at + 1..]));
            format!("{}{}{}", paired(before), grouped(base), paired(after))
        }
        ("mfenced", _) => {
            let given = |name, usual| escaped(element.attr(name).unwrap_or(usual));
            let separator: String = element.attr("separators").unwrap_or(",").trim().chars().take(1).collect();
            given("open", "(") + &parts.join(&escaped(&separator)) + &given("close", ")")
        }
        ("mtable", _) => format!("\\begin{{matrix}}{}\\end{{matrix}}", parts.join(" \\\\ ")),
        ("mtr" | "mlabeledtr", _) => parts.join(" & "),
        ("semantics" | "maction", [shown, ..]) => shown.clone(),
        _ => joined(&parts),
    }
}

/// In MathML's order, which a drawing does not keep.
fn parts<'a>(element: ElementRef<'a>) -> Vec<ElementRef<'a>> {
    let is_svg = element.value().name() == "g";
    if !is_svg && !element.value().name().starts_with("mjx-") {
        return element.child_elements().collect();
    }
    let (mut parts, mut pending) = (Vec::new(), element.child_elements().collect::<Vec<_>>());
    pending.reverse();
    while let Some(inner) = pending.pop() {
        if TOKENS.contains(&name(inner)) || DRAWN_LAYOUTS.split(' ').any(|layout| layout == name(inner)) {
            parts.push(inner);
        } else {
            pending.extend(inner.children().rev().filter_map(ElementRef::wrap));
        }
    }
    let kind = name(element);
    if matches!(kind, "msqrt" | "mroot") {
        parts.retain(|part| name(*part) != "mo" || !matches!(symbols(*part).as_str(), "√" | ""));
    }
    let is_stacked = !is_svg && element.child_elements().next().is_some_and(|first| name(first) == "over");
    match (kind, parts.len()) {
        ("mover" | "munderover", 2..) if is_stacked => parts.rotate_left(1),
        ("munderover", 3) if !is_svg => parts.swap(1, 2),
        ("msubsup", 3) => parts.swap(1, 2),
        ("mroot", 2) if !is_svg => parts.swap(0, 1),
        _ => {}
    }
    parts
}

/// A drawing has no text, but gives each glyph's code.
fn symbols(token: ElementRef) -> String {
    let mut symbols = String::new();
    for node in token.descendants() {
        match (node.value(), ElementRef::wrap(node)) {
            (Node::Text(text), _) => symbols.push_str(text),
            (_, Some(glyph)) if !glyph.has_children() => {
                let code =
                    glyph.attr("data-c").or_else(|| classes(glyph).find_map(|class| class.strip_prefix("mjx-c")));
                symbols.extend(code.and_then(|code| char::from_u32(u32::from_str_radix(code, 16).ok()?)));
            }
            _ => {}
        }
    }
    text::one_line(&symbols)
}

fn token(name: &str, symbols: &str) -> String {
    let is_word = symbols.chars().count() > 1 && symbols.chars().all(|c| c.is_ascii_alphabetic());
    match name {
        "mspace" => "\\,".to_owned(),
        "mtext" | "ms" if !symbols.is_empty() => format!("\\text{{ {} }}", escaped(symbols)),
        _ if FUNCTIONS.split(' ').any(|function| function == symbols) => format!("\\{symbols}"),
        _ if is_word => format!("\\mathrm{{{symbols}}}"),
        _ => escaped(symbols),
    }
}

pub fn escaped(symbols: &str) -> String {
    let mut tex = String::new();
    for c in symbols.chars() {
        match c {
            '{' | '}' | '%' | '#' | '&' | '$' | '_' => tex.extend(['\\', c]),
            '\\' => tex.push_str("\\backslash "),
            '−' => tex.push('-'),
            // Invisible operators.
            '\u{2061}'..='\u{2064}' | '\u{200b}' => {}
            // Italic letters, which are TeX's ordinary ones.
            'ℎ' | '𝐴'..='𝑧' | '𝛢'..='𝜛' => tex.extend(c.nfkc()),
            _ => tex.push(c),
        }
    }
    tex
}

/// Neither two numbers nor a command and a letter may run together.
fn joined(parts: &[String]) -> String {
    let (mut tex, mut previous) = (String::new(), "");
    for part in parts.iter().filter(|part| !part.is_empty()) {
        if previous.ends_with(|c: char| c.is_ascii_digit()) && part.starts_with(|c: char| c.is_ascii_digit()) {
            tex.push_str("\\,");
        } else if previous.contains('\\') && previous.ends_with(char::is_alphabetic) {
            tex.push(' ');
        }
        tex.push_str(part);
        previous = part;
    }
    tex
}

fn grouped(base: &str) -> String {
    let is_atom = base.chars().count() == 1 || (!base.is_empty() && base.chars().all(|c| c.is_ascii_digit()));
    if is_atom { base.to_owned() } else { format!("{{{base}}}") }
}

fn paired(scripts: &[String]) -> String {
    scripts.chunks_exact(2).map(|pair| ["{}_{", &pair[0], "}^{", &pair[1], "}"].concat()).collect()
}

fn is_zero(length: &str) -> bool {
    length.trim_end_matches(char::is_alphabetic).parse() == Ok(0.0)
}

fn accent(mark: &str) -> Option<&'static str> {
    Some(match mark {
        "^" | "ˆ" | "\u{302}" => "\\hat",
        "¯" | "‾" | "―" | "\\_" | "\u{304}" | "\u{305}" => "\\overline",
        "→" | "\u{20d7}" => "\\vec",
        "~" | "˜" | "\u{303}" => "\\tilde",
        "˙" | "\u{307}" => "\\dot",
        "¨" | "\u{308}" => "\\ddot",
        _ => return None,
    })
}
