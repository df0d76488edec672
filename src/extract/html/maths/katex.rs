//! KaTeX's drawing as TeX, for pages that leave out its MathML. It stacks things from the bottom up.

use scraper::ElementRef;

use super::{
    super::nodes::has_class,
    mathml::{MAX_NESTING, escaped},
};

pub fn tex(drawing: ElementRef) -> String {
    convert(drawing, 0)
}

fn convert(element: ElementRef, depth: usize) -> String {
    if depth > MAX_NESTING {
        return escaped(&element.text().collect::<Vec<_>>().join(" "));
    }
    let is = |class| has_class(element, &[class]);
    let Some(stack) = element.child_elements().find(|child| has_class(*child, &["vlist-t"])) else {
        let part = |child: ego_tree::NodeRef<scraper::Node>| match ElementRef::wrap(child) {
            Some(inner) => convert(inner, depth + 1),
            None => child.value().as_text().map(|text| escaped(text)).unwrap_or_default(),
        };
        return element.children().map(part).collect();
    };
    let list = stack.descendent_elements().find(|inner| has_class(*inner, &["vlist"]));
    let rows = list.into_iter().flat_map(|list| list.child_elements()).map(|row| convert(row, depth + 1));
    let mut rows: Vec<String> = rows.filter(|row| !row.trim().is_empty()).collect();
    match rows.as_slice() {
        [bottom, top] if is("mfrac") => format!("\\frac{{{top}}}{{{bottom}}}"),
        [under, over] if is("msupsub") => format!("_{{{under}}}^{{{over}}}"),
        [under] if is("msupsub") && has_class(stack, &["vlist-t2"]) => format!("_{{{under}}}"),
        [over] if is("msupsub") => format!("^{{{over}}}"),
        [under, base, over] if is("op-limits") => format!("{base}_{{{under}}}^{{{over}}}"),
        [under, base] if is("op-limits") => format!("{base}_{{{under}}}"),
        [base] if is("sqrt") => match element.child_elements().find(|child| has_class(*child, &["root"])) {
            Some(index) => format!("\\sqrt[{}]{{{base}}}", convert(index, depth + 1)),
            None => format!("\\sqrt{{{base}}}"),
        },
        [base, mark] if is("accent") => format!("\\overset{{{mark}}}{{{base}}}"),
        [base] if is("overline") => format!("\\overline{{{base}}}"),
        [] | [_] => rows.pop().unwrap_or_default(),
        _ => format!("\\begin{{matrix}}{}\\end{{matrix}}", rows.join(" \\\\ ")),
    }
}
