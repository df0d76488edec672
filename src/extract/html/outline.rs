//! Walks a page once, without recursion, and gives its visible text as blocks inside nested containers.

use std::collections::HashSet;

use ego_tree::{NodeRef, iter::Edge};
use scraper::{ElementRef, Html, Node, node::Element};

use super::{
    hidden::Hiding,
    hints,
    table::{self, Table},
};
use crate::{
    domain::BlockKind,
    text::{raised, terms},
};

const INLINE: [&str; 36] = [
    "a", "abbr", "acronym", "b", "bdi", "bdo", "big", "cite", "code", "data", "del", "dfn", "em", "font", "i", "img",
    "ins", "kbd", "mark", "nobr", "picture", "q", "ruby", "s", "samp", "small", "source", "span", "strike", "strong",
    "sub", "sup", "time", "tt", "u", "var",
];

#[derive(Default)]
pub struct Outline {
    /// Parents come before their children. The first is the page itself.
    pub containers: Vec<Container>,
    pub blocks: Vec<TextBlock>,
    /// How many different class attributes the page has.
    pub class_count: usize,
}

#[derive(Clone, Default)]
pub struct Container {
    pub parent: usize,
    pub depth: usize,
    pub hints: u64,
    pub is_paragraph: bool,
    /// Equal for containers that are reached by the same tags and classes.
    pub path: u64,
}

pub struct TextBlock {
    pub kind: BlockKind,
    pub text: String,
    pub container: usize,
    pub marks: Marks,
    in_noscript: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Marks {
    pub linked_bytes: usize,
    pub bold_bytes: usize,
    pub links: usize,
    /// Of the inline elements around the block's first words.
    pub hints: u64,
}

/// What holds for the text inside an element.
#[derive(Clone, Copy, Default)]
struct Scope {
    container: usize,
    heading: Option<u8>,
    inline_hints: u64,
    list_depth: u8,
    in_link: bool,
    in_bold: bool,
    in_code: bool,
    in_table: bool,
    in_superscript: bool,
    in_backticks: bool,
    in_noscript: bool,
}

#[derive(Default)]
struct Walker {
    outline: Outline,
    scope: Scope,
    outer_scopes: Vec<Scope>,
    text: String,
    marks: Marks,
    /// The kind of the next block, when that opens a list item.
    item: Option<BlockKind>,
    next_numbers: Vec<Option<u32>>,
    table: Table,
}

impl Outline {
    pub fn of(html: &Html) -> Self {
        let hiding = Hiding::of(html);
        let mut walker = Walker::default();
        walker.outline.containers.push(Container::default());
        let (mut skipped, mut classes) = (None, HashSet::new());
        for edge in html.tree.root().traverse() {
            match (edge, skipped) {
                (Edge::Close(node), Some(id)) if node.id() == id => skipped = None,
                (_, Some(_)) => {}
                (Edge::Open(node), None) => match node.value() {
                    Node::Text(text) => walker.push_text(text),
                    Node::Element(_) if ElementRef::wrap(node).is_some_and(|element| hiding.hides(element)) => {
                        skipped = Some(node.id())
                    }
                    Node::Element(element) => {
                        classes.extend(element.attr("class"));
                        walker.open(node, element);
                    }
                    _ => {}
                },
                (Edge::Close(node), None) => {
                    node.value().as_element().into_iter().for_each(|element| walker.close(element))
                }
            }
        }
        let mut outline = Self { class_count: classes.len(), ..walker.outline };
        // Some forums send all their posts in `noscript`. Anywhere else it holds text that nobody sees.
        let bytes = |inside: bool| {
            outline
                .blocks
                .iter()
                .filter(|block| block.in_noscript == inside)
                .map(|block| block.text.len())
                .sum::<usize>()
        };
        if bytes(true) < bytes(false).max(100) * 3 {
            outline.blocks.retain(|block| !block.in_noscript);
        }
        outline
    }

    /// The container itself, then those around it.
    pub fn around(&self, container: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(container), |&inner| (inner > 0).then(|| self.containers[inner].parent))
    }
}

fn is_inline(element: &Element) -> bool {
    let name = element.name();
    INLINE.contains(&name)
        || matches!(name, "br" | "wbr" | "input")
        || &*element.name.ns == "http://www.w3.org/1998/Math/MathML"
}

impl Walker {
    fn open(&mut self, node: NodeRef<Node>, element: &Element) {
        let (name, outer) = (element.name(), self.scope);
        self.outer_scopes.push(outer);
        if is_inline(element) || outer.in_code || (outer.in_table && name != "tr" && name != "caption") {
            return self.open_inline(node, element);
        }
        self.finish_block();
        let parent = &self.outline.containers[outer.container];
        let class = element
            .attr("class")
            .and_then(|classes| classes.split_whitespace().next())
            .filter(|class| !class.contains(char::is_numeric));
        self.outline.containers.push(Container {
            parent: outer.container,
            depth: parent.depth + 1,
            hints: hints::of(element) | outer.inline_hints,
            is_paragraph: name == "p",
            path: terms::hash((parent.path, name, class)),
        });
        self.scope = Scope { container: self.outline.containers.len() - 1, inline_hints: 0, ..outer };
        match name {
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => self.scope.heading = name[1..].parse().ok(),
            "pre" => self.scope.in_code = true,
            "noscript" => self.scope.in_noscript = true,
            "table" if table::holds_data(node) => (self.scope.in_table, self.table) = (true, Table::default()),
            "ul" | "ol" => {
                self.scope.list_depth = (outer.list_depth + 1).min(8);
                self.next_numbers.push(
                    (name == "ol").then(|| element.attr("start").and_then(|start| start.parse().ok()).unwrap_or(1)),
                );
            }
            "li" => {
                let number = self
                    .next_numbers
                    .last_mut()
                    .and_then(Option::as_mut)
                    .map(|next| std::mem::replace(next, next.saturating_add(1)));
                self.item = Some(BlockKind::Item { depth: outer.list_depth.saturating_sub(1), number });
            }
            _ => {}
        }
    }

    fn open_inline(&mut self, node: NodeRef<Node>, element: &Element) {
        self.scope.inline_hints |= hints::of(element);
        match element.name() {
            "a" => {
                self.scope.in_link = element.attr("href").is_some();
                self.marks.links += 1;
                // Links side by side are spaced by style sheets, which are not read.
                if node
                    .prev_sibling()
                    .is_some_and(|before| before.value().as_element().is_some_and(|before| before.name() == "a"))
                    && !self.scope.in_code
                {
                    self.push_text(" ");
                }
            }
            "b" | "strong" => self.scope.in_bold = true,
            // Brackets in code must not be taken for footnote marks later.
            "code"
                if !self.scope.in_code
                    && node
                        .first_child()
                        .is_some_and(|child| child.value().as_text().is_some_and(|text| text.contains('['))) =>
            {
                self.scope.in_backticks = true;
                self.text.push('`');
            }
            "sup" => self.scope.in_superscript = true,
            "br" if self.scope.in_code => self.text.push('\n'),
            "br" if self.scope.in_table || self.scope.heading.is_some() => self.push_text(" "),
            "br" if self.text.ends_with('\n') => self.finish_block(),
            "br" if !self.text.is_empty() => {
                self.text.truncate(self.text.trim_end().len());
                self.text.push('\n');
            }
            _ if !is_inline(element) && !self.scope.in_code => self.push_text(" "),
            _ => {}
        }
    }

    fn close(&mut self, element: &Element) {
        let outer = self.outer_scopes.pop().unwrap_or_default();
        let opened_container = self.scope.container != outer.container;
        match element.name() {
            "code" if self.scope.in_backticks && !outer.in_backticks => self.text.push('`'),
            "td" | "th" if self.scope.in_table => self.table.push_cell(element, std::mem::take(&mut self.text).trim()),
            "tr" if self.scope.in_table => {
                self.table.finish_row().into_iter().for_each(|(kind, text)| self.push_block(kind, text))
            }
            name if opened_container => {
                self.finish_block();
                match name {
                    "ul" | "ol" => drop(self.next_numbers.pop()),
                    "li" => self.item = None,
                    _ => {}
                }
            }
            "div" | "p" | "li" if self.scope.in_code && !self.text.ends_with('\n') => self.text.push('\n'),
            _ if !is_inline(element) && !self.scope.in_code => self.push_text(" "),
            _ => {}
        }
        self.scope = outer;
    }

    fn push_text(&mut self, text: &str) {
        let before = self.text.len();
        let digits = text.strip_prefix(['-', '−', '+']).unwrap_or(text);
        let is_raised_number = self.scope.in_superscript
            && (1..=3).contains(&digits.len())
            && digits.bytes().all(|byte| byte.is_ascii_digit());
        match (is_raised_number, self.scope.in_link) {
            _ if self.scope.in_code => {
                self.text.extend(text.chars().filter(|c| !c.is_control() || matches!(c, '\n' | '\t')))
            }
            // Run into the line, a footnote or a power would change the number before it.
            (true, true) if !self.text.ends_with('[') => self.text.extend(["[", text, "]"]),
            (true, false) if !self.text.ends_with('[') => self.text.extend(text.chars().map(raised)),
            _ => {
                for c in text.chars().filter(|&c| !is_invisible(c)) {
                    if !c.is_whitespace() && !c.is_control() {
                        self.text.push(c);
                    } else if !self.text.is_empty() && !self.text.ends_with([' ', '\n']) {
                        self.text.push(' ');
                    }
                }
            }
        }
        let added = self.text.len() - before;
        if before == 0 && added > 0 {
            self.marks.hints = self.scope.inline_hints;
        }
        self.marks.linked_bytes += if self.scope.in_link { added } else { 0 };
        self.marks.bold_bytes += if self.scope.in_bold { added } else { 0 };
    }

    fn finish_block(&mut self) {
        let text = std::mem::take(&mut self.text);
        let text = if self.scope.in_code { text.trim_start_matches('\n').trim_end() } else { text.trim() };
        if text.is_empty() {
            self.marks = Marks::default();
            return;
        }
        let item = self.item.take();
        let kind = if self.scope.in_code {
            Some(BlockKind::Code)
        } else {
            self.scope.heading.map(BlockKind::Heading).or(item)
        };
        self.push_block(kind.unwrap_or(BlockKind::Paragraph), text.to_owned());
    }

    fn push_block(&mut self, kind: BlockKind, text: String) {
        let Scope { container, in_noscript, .. } = self.scope;
        self.outline.blocks.push(TextBlock {
            kind,
            text,
            container,
            marks: std::mem::take(&mut self.marks),
            in_noscript,
        });
    }
}

/// Soft hyphens, zero-width spaces, and the tag characters in which whole messages can be hidden.
fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}' | '\u{2060}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
}
