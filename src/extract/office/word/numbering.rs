//! The numbers that Word shows before clauses and headings. The file holds only the rules for counting them.

use std::collections::{HashMap, HashSet};

use roxmltree::Node;

use super::styles::Styles;
use crate::{
    extract::{
        office::numerals::{self, LEVELS},
        xml::Element,
    },
    text,
};

const MAX_PATTERN_CHARS: usize = 100;

pub struct Numbering<'a> {
    lists: HashMap<&'a str, Node<'a, 'a>>,
    definitions: HashMap<&'a str, Node<'a, 'a>>,
    /// By definition, since lists that share one count on from each other.
    counts: HashMap<&'a str, [Option<usize>; LEVELS]>,
    begun: HashSet<(&'a str, usize)>,
}

impl<'a> Numbering<'a> {
    pub fn new(root: Node<'a, 'a>) -> Self {
        let by_id = |name, id| root.each(name).filter_map(|node| Some((node.attr(id)?, node))).collect();
        let (lists, definitions) = (by_id("num", "numId"), by_id("abstractNum", "abstractNumId"));
        Self { lists, definitions, counts: HashMap::new(), begun: HashSet::new() }
    }

    fn definition(&self, list: &str) -> Option<Node<'a, 'a>> {
        self.definitions.get(self.lists.get(list)?.val("abstractNumId")?).copied()
    }

    /// Counts a paragraph, given with its styles, and gives its label and depth. A bullet's label is empty.
    pub fn count(&mut self, chain: &[Node<'a, 'a>], styles: &Styles<'a>) -> Option<(String, usize)> {
        let id = chain.iter().find_map(|node| node.val("pPr/numPr/numId"))?;
        let (list, own) = (*self.lists.get(id)?, self.definition(id)?);
        let linked = styles.chain(own.val("numStyleLink")).first().and_then(|style| style.val("pPr/numPr/numId"));
        let definition = linked.and_then(|id| self.definition(id)).unwrap_or(own);
        let depth_of = |node: &Node<'a, 'a>| {
            let tied = || {
                definition
                    .each("lvl")
                    .find(|level| level.val("pStyle").is_some_and(|it| Some(it) == node.attr("styleId")))
            };
            node.val("pPr/numPr/ilvl").and_then(|depth| depth.parse().ok()).or_else(|| tied()?.count("ilvl"))
        };
        let depth = chain.iter().find_map(depth_of).unwrap_or(0).min(LEVELS - 1);

        let at_depth = |node: Node<'a, 'a>, name, depth| node.each(name).find(|it| it.count("ilvl") == Some(depth));
        let changed = |depth| at_depth(list, "lvlOverride", depth);
        let level =
            |depth| changed(depth).and_then(|it| it.child("lvl")).or_else(|| at_depth(definition, "lvl", depth));
        let setting = |depth, name| level(depth)?.child(name)?.count("val");
        let restart = |depth| changed(depth)?.child("startOverride")?.count("val");
        let start = |depth| restart(depth).or_else(|| setting(depth, "start")).unwrap_or(1);
        let form = |depth| level(depth).and_then(|level| level.all("numFmt").last()?.attr("val")).unwrap_or("decimal");

        let counts = self.counts.entry(definition.attr("abstractNumId")?).or_default();
        let restarts = self.begun.insert((id, depth)) && restart(depth).is_some();
        for (other, count) in counts.iter_mut().enumerate() {
            if other < depth {
                count.get_or_insert_with(|| start(other));
            } else if other == depth {
                *count = Some(count.filter(|_| !restarts).map_or_else(|| start(depth), |count| count + 1));
            } else if count.is_some() && setting(other, "lvlRestart").is_none_or(|after| depth < after) {
                *count = None;
            }
        }
        if form(depth) == "bullet" {
            return Some((String::new(), depth));
        }
        let is_legal = level(depth)?.switch("isLgl") == Some(true);
        let mut label = text::shortened(level(depth)?.val("lvlText")?, MAX_PATTERN_CHARS);
        for (other, count) in counts.iter().enumerate().take(depth + 1) {
            let form = if is_legal && form(other) != "decimalZero" { "decimal" } else { form(other) };
            label = label.replace(&format!("%{}", other + 1), &numerals::written(count.unwrap_or(1), form));
        }
        (!label.is_empty()).then_some((label, depth))
    }
}
