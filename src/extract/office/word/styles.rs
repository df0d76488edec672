//! Word's styles, which hand settings down to those based on them.

use std::{collections::HashMap, iter};

use roxmltree::Node;

use crate::{domain::BlockKind, extract::xml::Element};

/// Also ends a circle of styles.
const MAX_ANCESTORS: usize = 16;

pub struct Styles<'a>(HashMap<&'a str, Node<'a, 'a>>);

impl<'a> Styles<'a> {
    pub fn new(root: Node<'a, 'a>) -> Self {
        Self(root.each("style").filter_map(|style| Some((style.attr("styleId")?, style))).collect())
    }

    /// A style and those that it is based on, nearest first.
    pub fn chain(&self, id: Option<&str>) -> Vec<Node<'a, 'a>> {
        let find = |id: Option<&str>| self.0.get(id?).copied();
        iter::successors(find(id), |style| find(style.val("basedOn"))).take(MAX_ANCESTORS).collect()
    }

    /// The paragraph itself, then its styles.
    pub fn of_paragraph(&self, paragraph: Node<'a, 'a>) -> Vec<Node<'a, 'a>> {
        iter::once(paragraph).chain(self.chain(paragraph.val("pPr/pStyle"))).collect()
    }
}

pub fn kind(chain: &[Node]) -> BlockKind {
    let by_name = |name: &str| match name.to_lowercase().as_str() {
        "title" => Some(1),
        "html preformatted" | "source code" | "code" => Some(0),
        name => name.strip_prefix("heading")?.trim().parse::<u8>().ok(),
    };
    let by_outline = |node: &Node| Some(node.val("pPr/outlineLvl")?.parse::<u8>().ok()?.saturating_add(1));
    let level = chain.iter().find_map(|node| by_outline(node).or_else(|| by_name(node.val("name")?)));
    match level.or_else(|| by_name(chain.first()?.val("pPr/pStyle")?)) {
        Some(0) => BlockKind::Code,
        Some(level @ 1..=9) => BlockKind::Heading(level.min(6)),
        _ => BlockKind::Paragraph,
    }
}
