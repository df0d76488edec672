//! OpenDocument texts, spreadsheets and presentations. Their cells hold the text that is shown, so none is formatted here.

mod lists;

use std::{collections::HashMap, iter, mem};

use roxmltree::Node;

use super::{
    line::{Line, Look},
    numerals,
    package::{Package, damaged, resolve},
    symbols, workbook,
};
use crate::{
    domain::{BlockKind, Page, Place},
    extract::{
        ExtractError,
        grid::Grid,
        html,
        xml::{self, Element},
    },
    text,
};
use lists::Counter;

/// Also ends a circle of styles.
const MAX_ANCESTORS: usize = 16;
const UNSHOWN: [&str; 9] = [
    "tracked-changes",
    "annotation",
    "binary-data",
    "ruby-text",
    "desc",
    "title",
    "forms",
    "number",
    "table-of-content-source",
];

#[derive(Default)]
struct Reader<'a> {
    page: Page,
    grid: Grid,
    styles: HashMap<&'a str, Node<'a, 'a>>,
    list_styles: HashMap<&'a str, Node<'a, 'a>>,
    /// By the link to the object that holds each.
    formulas: HashMap<&'a str, String>,
    outline: Counter<'a>,
    list: Counter<'a>,
    /// As each list ended, by its id and by its style, for those that continue it.
    ended_lists: HashMap<&'a str, Counter<'a>>,
    depth: usize,
    /// For the first paragraph of a list item.
    label: Option<String>,
    /// Notes wait for the end of their section, and frames for the end of their paragraph.
    notes: Vec<(String, Node<'a, 'a>)>,
    frames: Vec<Node<'a, 'a>>,
}

pub(super) fn read_package(package: &mut Package) -> Result<Page, ExtractError> {
    if package.optional(Some("META-INF/manifest.xml"))?.contains("encryption-data") {
        return Err(ExtractError::Password);
    }
    let (content, styles) = (package.text("content.xml")?, package.optional(Some("styles.xml"))?);
    let (content, styles) = (xml::parse(&content)?, xml::parse(&styles)?);
    let mut reader = Reader::default();
    for link in content.root().all("object").filter_map(|object| object.attr("href")) {
        let source = package.optional(Some(&format!("{}/content.xml", resolve("", link))))?;
        if let Some(math) = xml::parse(&source).ok().and_then(|it| it.root().child("math").map(formula)) {
            reader.formulas.insert(link, math);
        }
    }
    let mut page = reader.read(content.root_element(), styles.root_element())?;
    super::describe(&mut page, package, "meta.xml");
    Ok(page)
}

/// A document saved as one XML file.
pub fn read(root: Node) -> Result<Page, ExtractError> {
    Reader::default().read(root, root)
}

/// Written out again without prefixes, for the reader of HTML.
fn formula(math: Node) -> String {
    fn markup(node: Node) -> String {
        match node.name() {
            "" => node.words().replace('&', "&amp;").replace('<', "&lt;"),
            "annotation" => String::new(),
            name => format!("<{name}>{}</{name}>", node.children().map(markup).collect::<String>()),
        }
    }
    html::all_content(&format!("<p>{}</p>", markup(math))).map(|page| page.text).unwrap_or_default()
}

fn rows<'a>(node: Node<'a, 'a>) -> Vec<Node<'a, 'a>> {
    let inner = |child: Node<'a, 'a>| match child.name() {
        "table-row" => vec![child],
        "table-header-rows" | "table-rows" | "table-row-group" => rows(child),
        _ => Vec::new(),
    };
    node.children().flat_map(inner).collect()
}

impl<'a> Reader<'a> {
    fn read(mut self, content: Node<'a, 'a>, styles: Node<'a, 'a>) -> Result<Page, ExtractError> {
        let groups = styles.children().chain(content.children()).filter(|group| group.name().ends_with("styles"));
        for style in groups.flat_map(|group| group.children()) {
            match (style.name(), style.attr("name")) {
                ("style", Some(name)) => self.styles.extend([(name, style)]),
                ("list-style", Some(name)) => self.list_styles.extend([(name, style)]),
                ("outline-style", _) => self.outline.style = Some(style),
                _ => {}
            }
        }
        let body = content.child("body").and_then(|body| body.first_element_child()).ok_or_else(damaged)?;
        if body.name() == "spreadsheet" {
            for sheet in body.each("table") {
                self.fill(sheet)?;
                let is_hidden = self.setting(sheet, "table-properties", "display") == Some("false");
                self.grid.write_named_sheet(&mut self.page, sheet.attr("name").unwrap_or_default(), is_hidden)?;
            }
            return Ok(self.page);
        }
        for (number, slide) in (1..).zip(body.each("page")) {
            self.page.begin(Place::Part(format!("slide {number}")));
            self.blocks(slide)?;
        }
        if body.child("page").is_none() {
            self.blocks(body)?;
        }
        self.write_notes();
        Ok(super::titled(self.page))
    }

    fn setting(&self, node: Node, group: &str, name: &str) -> Option<&'a str> {
        let find = |name: Option<&str>| self.styles.get(name?).copied();
        let chain = iter::successors(find(node.attr("style-name")), |style| find(style.attr("parent-style-name")));
        chain.take(MAX_ANCESTORS).find_map(|style| style.child(group)?.attr(name))
    }

    fn blocks(&mut self, parent: Node<'a, 'a>) -> Result<(), ExtractError> {
        for node in parent.children().filter(|node| !UNSHOWN.contains(&node.name())) {
            match (node.name(), node.attr("class")) {
                ("p" | "h", _) => self.paragraph(node),
                ("list", _) => self.list(node)?,
                ("table", _) if node.all("table").nth(1).is_none() => {
                    self.fill(node)?;
                    self.grid.write_table(&mut self.page, node.child("table-header-rows").is_some())?;
                }
                ("section", _) if node.attr("display") == Some("none") => {}
                (_, Some("page-number" | "footer" | "date-time")) => {}
                (_, Some("title")) => self.write(BlockKind::Heading(2), "", node),
                (_, Some("notes")) => self.write(BlockKind::Paragraph, "Speaker notes: ", node),
                _ => self.blocks(node)?,
            }
            mem::take(&mut self.frames).into_iter().try_for_each(|frame| self.blocks(frame))?;
        }
        Ok(())
    }

    fn write(&mut self, kind: BlockKind, before: &str, node: Node<'a, 'a>) {
        let words = self.words(node);
        if !words.is_empty() {
            self.page.push(kind, &format!("{before}{words}"), None);
        }
    }

    fn write_notes(&mut self) {
        for (mark, note) in mem::take(&mut self.notes) {
            self.write(BlockKind::Paragraph, &format!("{mark} "), note);
        }
    }

    fn paragraph(&mut self, node: Node<'a, 'a>) {
        let (mut kind, mut label) = (BlockKind::Paragraph, self.label.take());
        if node.name() == "h" {
            self.write_notes();
            let level = node.count("outline-level").unwrap_or(1).max(1);
            kind = BlockKind::Heading(level.min(6) as u8);
            if label.is_none() && !node.is_set("is-list-header") {
                label = Some(self.outline.count(level - 1, node.count("start-value")));
            }
        }
        let words = self.words(node);
        let (kind, words) = match label.filter(|_| !words.is_empty()) {
            Some(label) => numerals::labelled(kind, &label, self.depth.saturating_sub(1), &words),
            None => (kind, words),
        };
        self.page.push(kind, &words, None);
    }

    fn list(&mut self, list: Node<'a, 'a>) -> Result<(), ExtractError> {
        let style = list.attr("style-name");
        if self.depth == 0 {
            let continued = list.attr("continue-list").or(style.filter(|_| list.is_set("continue-numbering")));
            self.list = continued.and_then(|key| self.ended_lists.get(key)).copied().unwrap_or_default();
            self.list.style = style.and_then(|name| self.list_styles.get(name)).copied().or(self.list.style);
        }
        self.depth += 1;
        for item in list.children() {
            // An item that only holds a deeper list has no number.
            if item.name() == "list-item" && item.first_element_child().is_some_and(|first| first.name() != "list") {
                self.label = Some(self.list.count(self.depth - 1, item.count("start-value")));
            }
            self.blocks(item)?;
        }
        self.depth -= 1;
        self.ended_lists.extend([style, list.attr("id")].into_iter().flatten().map(|key| (key, self.list)));
        Ok(())
    }

    fn fill(&mut self, table: Node<'a, 'a>) -> Result<(), ExtractError> {
        let mut top = 0;
        for row in rows(table) {
            let (bottom, mut left) = (top + row.count("number-rows-repeated").unwrap_or(1), 0);
            for cell in row.children().filter(|it| it.name().ends_with("table-cell")) {
                let count = |name| cell.count(name).unwrap_or(1).max(1);
                let (right, words) = (left + count("number-columns-repeated"), self.cell(cell));
                // Sheets end in a million repeats of nothing, which must cost nothing.
                if !words.is_empty() {
                    (top..bottom).try_for_each(|index| {
                        (left..right).try_for_each(|column| self.grid.put(index, column, &words))
                    })?;
                    self.grid
                        .merge(top..top + count("number-rows-spanned"), left..left + count("number-columns-spanned"));
                }
                left = right;
            }
            top = bottom;
        }
        Ok(())
    }

    fn cell(&mut self, cell: Node<'a, 'a>) -> String {
        if cell.name() == "covered-table-cell" {
            return String::new();
        }
        let shown = self.words(cell);
        // As in other workbooks, a whole date is written year first.
        let is_whole = || shown.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty()).count() > 2;
        match cell.attr("date-value") {
            Some(date) if shown.contains(':') => date.replace('T', " "),
            Some(date) if shown.is_empty() || is_whole() => date.split('T').next().unwrap_or(date).to_owned(),
            _ if shown.is_empty() || shown == "###" => ["value", "string-value", "boolean-value"]
                .iter()
                .find_map(|name| cell.attr(name))
                .map_or(shown, str::to_owned),
            _ => workbook::signed(cell.attr("value").and_then(|it| it.parse().ok()).unwrap_or(0.0), shown),
        }
    }

    fn words(&mut self, node: Node<'a, 'a>) -> String {
        let mut line = Line::default();
        self.inline(node, Look::Plain, &mut line);
        line.take_line()
    }

    fn inline(&mut self, parent: Node<'a, 'a>, outer: Look, line: &mut Line) {
        let setting = |name| self.setting(parent, "text-properties", name);
        if setting("display") == Some("none") {
            return;
        }
        let look = match setting("text-position").and_then(|position| position.split([' ', '%']).next()) {
            Some(shift) if shift == "sub" || shift.starts_with('-') => Look::Lowered,
            Some(shift) if shift != "0" => Look::Raised,
            _ if setting("text-line-through-style")
                .or_else(|| setting("text-line-through-type"))
                .is_some_and(|it| it != "none") =>
            {
                Look::Struck
            }
            Some(_) => Look::Plain,
            None => outer,
        };
        let font = setting("font-name").or_else(|| setting("font-family")).unwrap_or_default().trim_matches('\'');
        for node in parent.children().filter(|node| !UNSHOWN.contains(&node.name())) {
            match node.name() {
                "" => line.push(&symbols::shown(&node.words(), font), look),
                "s" | "tab" | "line-break" => line.push(" ", look),
                "note" => {
                    let mark = format!(
                        "[{}]",
                        text::one_line(&node.child("note-citation").map(Element::words).unwrap_or_default())
                    );
                    line.push(&mark, Look::Plain);
                    self.notes.extend(node.child("note-body").map(|body| (mark, body)));
                }
                "math" => line.push(&formula(node), Look::Plain),
                "object" if node.attr("href").is_some() => {
                    line.push(
                        node.attr("href").and_then(|link| self.formulas.remove(link)).as_deref().unwrap_or_default(),
                        Look::Plain,
                    );
                }
                "text-box" if parent.attr("class").is_none() => self.frames.push(node),
                "p" | "h" => {
                    line.push(" ", Look::Plain);
                    self.inline(node, look, line);
                }
                _ => self.inline(node, look, line),
            }
        }
    }
}
