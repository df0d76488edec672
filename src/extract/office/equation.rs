//! Equations of Word and PowerPoint (OMML), as TeX.

use roxmltree::Node;

use crate::{extract::xml::Element, text};

const FUNCTIONS: &str =
    "sin cos tan cot sec csc arcsin arccos arctan sinh cosh tanh coth log ln lg exp lim max min sup inf det gcd";

/// As it stands in a page's text.
pub fn written(math: Node, is_displayed: bool) -> String {
    let tex = text::one_line(&inside(math));
    let figure = tex.trim_start_matches(['-', '−']);
    let is_number = figure.chars().all(|c| c.is_ascii_digit() || matches!(c, '.' | ','));
    match (is_number || tex.chars().count() == 1, is_displayed) {
        (true, _) => tex,
        (false, true) => format!("\\[{tex}\\]"),
        (false, false) => format!("\\({tex}\\)"),
    }
}

fn inside(node: Node) -> String {
    node.children().map(tex).collect()
}

fn tex(node: Node) -> String {
    let part = |name| node.child(name).map(inside).unwrap_or_default();
    let parts = |node: Node, gap: &str| node.each("e").map(inside).collect::<Vec<_>>().join(gap);
    let script = |mark: char, name| {
        Some(part(name)).filter(|it| !it.trim().is_empty()).map(|it| format!("{mark}{{{it}}}")).unwrap_or_default()
    };
    let base =
        || Some(part("e")).map(|it| if it.chars().count() == 1 { it } else { format!("{{{it}}}") }).unwrap_or_default();
    match node.name() {
        "r" => run(node),
        "f" if node.val("fPr/type") == Some("noBar") => {
            format!("\\genfrac{{}}{{}}{{0pt}}{{}}{{{}}}{{{}}}", part("num"), part("den"))
        }
        "f" => format!("\\frac{{{}}}{{{}}}", part("num"), part("den")),
        "sSup" | "sSub" | "sSubSup" => base() + &script('_', "sub") + &script('^', "sup"),
        "sPre" => format!("{{}}{}{}{}", script('_', "sub"), script('^', "sup"), base()),
        "rad" => match part("deg") {
            degree if degree.is_empty() || node.switch("radPr/degHide") == Some(true) => {
                format!("\\sqrt{{{}}}", part("e"))
            }
            degree => format!("\\sqrt[{degree}]{{{}}}", part("e")),
        },
        "nary" => format!(
            "{}{}{} {}",
            operator(node.val("naryPr/chr").unwrap_or("∫")),
            script('_', "sub"),
            script('^', "sup"),
            part("e")
        ),
        "d" => {
            let (open, close) = (node.val("dPr/begChr").unwrap_or("("), node.val("dPr/endChr").unwrap_or(")"));
            let gap = escaped(node.val("dPr/sepChr").unwrap_or("|"));
            format!("\\left{}{}\\right{}", fence(open), parts(node, &gap), fence(close))
        }
        "m" => {
            let rows: Vec<String> = node.each("mr").map(|row| parts(row, " & ")).collect();
            format!("\\begin{{matrix}}{}\\end{{matrix}}", rows.join(" \\\\ "))
        }
        "eqArr" if node.each("e").count() == 1 => part("e"),
        "eqArr" => format!("\\begin{{aligned}}{}\\end{{aligned}}", parts(node, " \\\\ ").replace("\\&", "&")),
        "func" => format!("{} {}", part("fName"), part("e")),
        "limLow" => format!("\\underset{{{}}}{{{}}}", part("lim"), part("e")),
        "limUpp" => format!("\\overset{{{}}}{{{}}}", part("lim"), part("e")),
        "acc" => format!("\\{}{{{}}}", accent(node.val("accPr/chr").unwrap_or_default()), part("e")),
        "bar" if node.val("barPr/pos") == Some("top") => format!("\\overline{{{}}}", part("e")),
        "bar" => format!("\\underline{{{}}}", part("e")),
        "groupChr" => match (node.val("groupChrPr/chr").unwrap_or("⏟"), node.val("groupChrPr/pos")) {
            ("⏟", _) => format!("\\underbrace{{{}}}", part("e")),
            ("⏞", _) => format!("\\overbrace{{{}}}", part("e")),
            (sign, Some("top")) => format!("\\overset{{{}}}{{{}}}", escaped(sign), part("e")),
            (sign, _) => format!("\\underset{{{}}}{{{}}}", escaped(sign), part("e")),
        },
        "phant" if node.switch("phantPr/show") == Some(false) => String::new(),
        name if name.ends_with("Pr") || name == "del" || name == "moveFrom" => String::new(),
        _ => inside(node),
    }
}

fn run(node: Node) -> String {
    if node.child("del").is_some() {
        return String::new();
    }
    let words: String = node.all("t").map(Element::words).collect();
    let is_upright = node.val("rPr/sty") == Some("p") && words.chars().filter(char::is_ascii_alphabetic).count() > 1;
    match node.val("rPr/scr") {
        _ if FUNCTIONS.split(' ').any(|name| name == words) => format!("\\{words} "),
        Some("double-struck") => format!("\\mathbb{{{}}}", escaped(&words)),
        Some("script") => format!("\\mathcal{{{}}}", escaped(&words)),
        Some("fraktur") => format!("\\mathfrak{{{}}}", escaped(&words)),
        _ if node.switch("rPr/nor") == Some(true) => format!("\\text{{{}}}", escaped(&words)),
        _ if is_upright => format!("\\mathrm{{{}}}", escaped(&words).replace(' ', "\\ ")),
        _ => escaped(&words),
    }
}

fn escaped(words: &str) -> String {
    let sign = |c: char| match c {
        '{' | '}' | '%' | '#' | '&' | '$' | '_' => format!("\\{c}"),
        '\\' => "\\backslash ".to_owned(),
        '\u{200b}' | '\u{2061}'..='\u{2064}' => String::new(),
        _ => c.to_string(),
    };
    words.chars().map(sign).collect()
}

fn operator(sign: &str) -> &str {
    match sign {
        "∑" => "\\sum",
        "∏" => "\\prod",
        "∫" => "\\int",
        "∬" => "\\iint",
        "∭" => "\\iiint",
        "∮" => "\\oint",
        "⋃" => "\\bigcup",
        "⋂" => "\\bigcap",
        _ => sign,
    }
}

fn fence(sign: &str) -> &str {
    match sign {
        "" => ". ",
        "{" => "\\{",
        "}" => "\\}",
        "‖" => "\\|",
        "⟨" | "\u{2329}" | "\u{3008}" => "\\langle ",
        "⟩" | "\u{232a}" | "\u{3009}" => "\\rangle ",
        _ => sign,
    }
}

fn accent(mark: &str) -> &'static str {
    match mark {
        "\u{300}" => "grave",
        "\u{301}" => "acute",
        "\u{303}" | "~" => "tilde",
        "\u{304}" | "\u{305}" | "¯" => "bar",
        "\u{306}" => "breve",
        "\u{307}" => "dot",
        "\u{308}" => "ddot",
        "\u{20db}" => "dddot",
        "\u{30c}" => "check",
        "\u{20d6}" => "overleftarrow",
        "\u{20e1}" => "overleftrightarrow",
        "\u{20d7}" | "\u{20d1}" | "→" => "vec",
        _ => "hat",
    }
}
