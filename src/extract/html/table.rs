//! Tells tables of data from tables used for layout, and keeps a data table's cells in their columns.

use ego_tree::NodeRef;
use scraper::{ElementRef, Node, node::Element};

use super::{icons, nodes::classes};
use crate::domain::{BlockKind, Page};

const MAX_CELL_BYTES: usize = 1500;
const MAX_SPAN: usize = 50;
/// A cell that spans rows is repeated in each, if it is as short as a label.
const MAX_REPEATED_BYTES: usize = 80;

/// A wiki's box of the main facts about its subject.
pub fn is_infobox(element: ElementRef) -> bool {
    let is_table = element.value().name() == "table";
    classes(element).any(|class| {
        ["infobox", "infobox_v3", "portable-infobox"].contains(&class) || (is_table && class.contains("infobox"))
    })
}

/// Its tag, or the tag that it stands for in an infobox that is built without a table.
pub fn tag<'a>(element: ElementRef<'a>) -> &'a str {
    let stands_for = |class| match class {
        "portable-infobox" => Some("table"),
        "pi-title" | "pi-header" => Some("caption"),
        "pi-data" => Some("tr"),
        "pi-data-label" => Some("th"),
        "pi-data-value" => Some("td"),
        _ => None,
    };
    classes(element).find_map(stands_for).unwrap_or(element.value().name())
}

pub fn holds_data(table: NodeRef<Node>) -> bool {
    let is_source = |parent: ElementRef| matches!(parent.value().name(), "style" | "annotation");
    let (mut rows, mut cells, mut cell_bytes) = (0, 0, 0);
    for node in table.descendants().skip(1) {
        match node.value() {
            Node::Text(_) if node.parent().and_then(ElementRef::wrap).is_some_and(is_source) => {}
            Node::Text(text) => cell_bytes += text.trim().len(),
            Node::Element(element) => match element.name() {
                "table" | "pre" | "h1" | "h2" => return false,
                "tr" => rows += 1,
                "td" | "th" => (cells, cell_bytes) = (cells + 1, 0),
                _ => {}
            },
            _ => {}
        }
        if cell_bytes > MAX_CELL_BYTES {
            return false;
        }
    }
    cells > rows
}

#[derive(Default)]
pub struct Table {
    cells: Vec<String>,
    has_data_cell: bool,
    /// For each column, the text of a cell above and the rows that it still covers.
    spanning: Vec<(String, usize)>,
    rows: usize,
    is_infobox: bool,
}

impl Table {
    pub fn new(is_infobox: bool) -> Self {
        Self { is_infobox, ..Self::default() }
    }

    pub fn has_label(&self) -> bool {
        self.cells.first().is_some_and(|cell| !cell.is_empty())
    }

    pub fn push_cell(&mut self, cell: &Element, text: &str) {
        let span = |name| cell.attr(name).and_then(|value| value.parse().ok()).unwrap_or(1).clamp(1, MAX_SPAN);
        self.fill_spanned();
        self.has_data_cell |= cell.name() == "td" && !text.is_empty();
        for column in 0..span("colspan") {
            let text = if column == 0 { text } else { "" };
            self.spanning.resize(self.spanning.len().max(self.cells.len() + 1), Default::default());
            let repeated = if span("rowspan") > 1 && text.len() <= MAX_REPEATED_BYTES { text } else { "" };
            self.spanning[self.cells.len()] = (repeated.to_owned(), span("rowspan") - 1);
            self.cells.push(text.to_owned());
        }
    }

    fn fill_spanned(&mut self) {
        while let Some((text, rows @ 1..)) = self.spanning.get_mut(self.cells.len()) {
            *rows -= 1;
            self.cells.push(text.clone());
        }
    }

    /// None for an empty row.
    pub fn finish_row(&mut self) -> Option<(BlockKind, String)> {
        self.fill_spanned();
        let (mut cells, has_data_cell) = (std::mem::take(&mut self.cells), std::mem::take(&mut self.has_data_cell));
        // Pictures with no words beside them are decoration.
        cells.iter().find(|cell| !cell.is_empty() && *cell != icons::UNNAMED)?;
        if self.is_infobox {
            cells.retain(|cell| !cell.is_empty());
            return Some((BlockKind::Row, cells.join(Page::CELL_GAP)));
        }
        cells.truncate(cells.iter().rposition(|cell| !cell.is_empty())? + 1);
        if cells.len() == 1 {
            // Inside a table it names a group of rows, which stay under their header.
            return cells.pop().map(|text| (if self.rows == 0 { BlockKind::Paragraph } else { BlockKind::Row }, text));
        }
        // Many tables write their header in ordinary cells.
        let reads_as_header = self.rows == 0
            && cells.len() > 2
            && !cells.iter().any(|cell| cell.len() > 40 || cell.contains(char::is_numeric))
            && !cells[1..].iter().any(|cell| [icons::TICK, icons::CROSS, icons::UNNAMED].contains(&cell.as_str()));
        // A row of pictures may stand above the header.
        self.rows += usize::from(cells[1..].iter().any(|cell| cell != icons::UNNAMED));
        Some((
            if !has_data_cell || reads_as_header { BlockKind::TableHeader } else { BlockKind::Row },
            cells.join(Page::CELL_GAP),
        ))
    }
}
