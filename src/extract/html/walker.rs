//! Walks a page once, without recursion, and gathers its outline.

use std::collections::HashSet;

use ego_tree::{NodeId, iter::Edge};
use scraper::{ElementRef, Html, Node, node::Element};

use super::{
    hidden::{Hiding, is_invisible},
    hints, icons,
    maths::{self, Formula},
    outline::{Container, Marks, Outline, TextBlock},
    shifted::{self, Shift, Shifts},
    table::{self, Table},
};
use crate::{domain::BlockKind, text::terms};

const INLINE: [&str; 36] = [
    "a", "abbr", "acronym", "b", "bdi", "bdo", "big", "cite", "code", "data", "del", "dfn", "em", "font", "i", "img",
    "ins", "kbd", "mark", "nobr", "picture", "q", "ruby", "s", "samp", "small", "source", "span", "strike", "strong",
    "sub", "sup", "time", "tt", "u", "var",
];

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
    in_infobox: bool,
    /// A table inside a labelled cell is that cell's text.
    in_inner_table: bool,
    in_note_mark: bool,
    /// Of this element alone, with the block and the byte at which its text begins.
    shift: Option<(Shift, usize, usize)>,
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
    shifts: Shifts,
    /// Set between the two parts of a fraction.
    denominator: Option<NodeId>,
}

pub fn walk(html: &Html) -> Outline {
    let hiding = Hiding::of(html);
    let mut walker = Walker { shifts: Shifts::of(html), ..Walker::default() };
    walker.outline.containers.push(Container::default());
    let (mut skipped, mut classes) = (None, HashSet::new());
    for edge in html.tree.root().traverse() {
        match (edge, skipped) {
            (Edge::Close(node), Some(id)) if node.id() == id => skipped = None,
            (_, Some(_)) => {}
            // A fraction's slash is already written.
            (Edge::Open(node), None) if walker.denominator.is_some_and(|id| id != node.id()) => {
                skipped = Some(node.id())
            }
            (Edge::Open(node), None) => match (node.value(), ElementRef::wrap(node)) {
                (Node::Text(text), _) => walker.push_text(text),
                (_, Some(element)) => {
                    let is_denominator = walker.denominator.take().is_some();
                    if hiding.hides(element) && !maths::is_script(element) {
                        skipped = Some(node.id());
                    } else if let Some(formula) = maths::of(element) {
                        walker.push_formula(&formula);
                        skipped = Some(node.id());
                    } else if maths::is_script(element) {
                        skipped = Some(node.id());
                    } else {
                        classes.extend(element.attr("class"));
                        walker.open(element, is_denominator);
                    }
                }
                _ => {}
            },
            (Edge::Close(node), None) => {
                ElementRef::wrap(node).into_iter().for_each(|element| walker.close(element, &hiding))
            }
        }
    }
    Outline { class_count: classes.len(), ..walker.outline }
}

fn is_inline(element: &Element) -> bool {
    let name = element.name();
    INLINE.contains(&name)
        || matches!(name, "br" | "wbr" | "input")
        || &*element.name.ns == "http://www.w3.org/1998/Math/MathML"
}

impl Walker {
    fn open(&mut self, node: ElementRef, is_denominator: bool) {
        let (element, name, outer) = (node.value(), table::tag(node), self.scope);
        self.outer_scopes.push(outer);
        let shift = if is_denominator { Some(Shift::Denominator) } else { self.shifts.of_element(node, &self.text) };
        let shift = shift.filter(|_| !outer.in_note_mark);
        self.scope.shift = shift.map(|shift| (shift, self.outline.blocks.len(), self.text.len()));
        self.scope.in_note_mark |= shift == Some(Shift::NoteMark);
        let is_in_cell = outer.in_table && (outer.in_inner_table || !matches!(name, "tr" | "caption"));
        if is_inline(element) || shift.is_some() || outer.in_code || is_in_cell {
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
        self.scope = Scope { container: self.outline.containers.len() - 1, inline_hints: 0, shift: None, ..outer };
        self.scope.in_infobox |= table::is_infobox(node);
        match name {
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => self.scope.heading = name[1..].parse().ok(),
            "pre" => self.scope.in_code = true,
            "noscript" => self.scope.in_noscript = true,
            "table" if self.scope.in_infobox || table::holds_data(*node) => {
                (self.scope.in_table, self.table) = (true, Table::new(self.scope.in_infobox))
            }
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

    fn open_inline(&mut self, node: ElementRef, element: &Element) {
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
                    self.push_text(if self.scope.in_note_mark && self.scope.shift.is_none() { "," } else { " " });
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
            "table" if self.scope.in_table => self.scope.in_inner_table |= self.table.has_label(),
            "li" | "tr" if self.scope.in_infobox && self.scope.in_table && !self.text.is_empty() => {
                self.text.truncate(self.text.trim_end().len());
                self.push_text(if self.text.ends_with([',', ';', ':']) { " " } else { "; " });
            }
            "br" if self.scope.in_code => self.text.push('\n'),
            "br" if self.scope.in_table || self.scope.heading.is_some() => self.push_text(" "),
            "br" if self.text.ends_with('\n') => self.finish_block(),
            "br" if !self.text.is_empty() => {
                self.text.truncate(self.text.trim_end().len());
                self.text.push('\n');
            }
            _ if !is_inline(element) && !self.scope.in_code && self.scope.shift.is_none() => self.push_text(" "),
            _ => {}
        }
    }

    fn close(&mut self, node: ElementRef, hiding: &Hiding) {
        let (element, outer) = (node.value(), self.outer_scopes.pop().unwrap_or_default());
        let has_rows = self.scope.in_table && !self.scope.in_inner_table;
        if let Some((shift, _, start)) = self.scope.shift.filter(|(_, block, _)| *block == self.outline.blocks.len()) {
            shifted::rewrite(&mut self.text, start, shift);
            self.denominator = if let Shift::Numerator(denominator) = shift { Some(denominator) } else { None };
        }
        let opened_container = self.scope.container != outer.container;
        match table::tag(node) {
            "code" if self.scope.in_backticks && !outer.in_backticks => self.text.push('`'),
            "td" | "th" if has_rows => {
                let visible = std::mem::take(&mut self.text);
                // A picture across an infobox illustrates it, and answers no label.
                let is_illustration = self.scope.in_infobox && !self.table.has_label() && element.name() == "td";
                let text = if is_illustration { visible } else { icons::cell_text(node, visible.trim(), hiding) };
                self.table.push_cell(element, text.trim());
            }
            "tr" if has_rows => {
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
            _ if !is_inline(element) && !self.scope.in_code && self.scope.shift.is_none() => self.push_text(" "),
            _ => {}
        }
        self.scope = outer;
    }

    fn push_formula(&mut self, formula: &Formula) {
        let Scope { in_table, in_code, heading, .. } = self.scope;
        let stands_alone = formula.is_block && !in_table && !in_code && heading.is_none();
        let written = formula.written(stands_alone);
        if stands_alone {
            self.finish_block();
        } else if self.text.ends_with(char::is_numeric) && written.starts_with(char::is_numeric) {
            self.push_text(" ");
        }
        self.push_text(&written);
        if stands_alone {
            self.finish_block();
        }
    }

    fn push_text(&mut self, text: &str) {
        let before = self.text.len();
        if self.scope.in_code {
            self.text.extend(text.chars().filter(|c| !c.is_control() || matches!(c, '\n' | '\t')));
        } else {
            if self.scope.shift.is_none() && shifted::is_mixed_number(&self.text, text) {
                self.text.push(' ');
            }
            for c in text.chars().filter(|&c| !is_invisible(c)) {
                if !c.is_whitespace() && !c.is_control() {
                    self.text.push(c);
                } else if !self.text.is_empty() && !self.text.ends_with([' ', '\n']) {
                    self.text.push(' ');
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
        let Scope { container, in_noscript, in_infobox, .. } = self.scope;
        self.outline.blocks.push(TextBlock {
            kind,
            text,
            container,
            marks: std::mem::take(&mut self.marks),
            in_infobox,
            in_noscript,
        });
    }
}
