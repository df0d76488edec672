//! PowerPoint presentations: slides in their order, with tables, charts' data and the speaker's notes.

use roxmltree::Node;
use ssfmt::FormatOptions;

use super::{
    equation,
    line::{Line, Look},
    package::{Links, Package, damaged},
    symbols, workbook,
};
use crate::{
    domain::{BlockKind, Page, Place},
    extract::{
        ExtractError,
        grid::Grid,
        xml::{self, Element},
    },
    text,
};

pub fn read(package: &mut Package, root: Node, links: &Links) -> Result<Page, ExtractError> {
    let (mut page, mut grid) = (Page::default(), Grid::default());
    let first = root.count("firstSlideNum").unwrap_or(1);
    for (number, entry) in (first..).zip(root.each("sldIdLst").flat_map(|list| list.each("sldId"))) {
        let part = links.target(entry, "id").ok_or_else(damaged)?;
        let (source, links) = (package.text(part)?, package.links(part)?);
        let slide = xml::parse(&source)?;
        page.begin(Place::Part(format!("slide {number}")));
        let is_shown = |node: &Node| !node.ancestors().any(|it| it.name() == "Fallback");
        let shapes =
            slide.descendants().filter(|it| matches!(it.name(), "sp" | "tbl" | "chart" | "relIds")).filter(is_shown);
        let (titles, others): (Vec<Node>, Vec<Node>) = shapes.partition(|it| matches!(role(*it), "title" | "ctrTitle"));
        let title = titles.into_iter().map(flattened).collect::<Vec<_>>().join(" ");
        // Without a heading of its own, a slide would fall under the one before.
        let title = if title.trim().is_empty() && number > first { format!("Slide {number}") } else { title };
        page.push(BlockKind::Heading(2), title.trim(), None);
        for shape in others {
            match shape.name() {
                "tbl" => write_table(&mut page, &mut grid, shape)?,
                "sp" if !matches!(role(shape), "sldNum" | "dt" | "ftr") => write_text(&mut page, shape),
                _ => write_graphic(&mut page, package, shape, &links)?,
            }
        }
        let notes = package.optional(links.of_kind("notesSlide").next())?;
        for shape in xml::parse(&notes)?.root().all("sp").filter(|it| matches!(role(*it), "body" | "")) {
            let words = Some(flattened(shape)).filter(|words| !words.is_empty());
            page.push(BlockKind::Paragraph, &words.map(|it| format!("Speaker notes: {it}")).unwrap_or_default(), None);
        }
    }
    Ok(super::titled(page))
}

fn role<'a>(shape: Node<'a, 'a>) -> &'a str {
    shape.at("nvSpPr/nvPr/ph").map_or("", |holder| holder.attr("type").unwrap_or("body"))
}

fn words(paragraph: Node) -> String {
    let mut line = Line::default();
    for node in paragraph.children() {
        let setting = |name| node.child("rPr")?.attr(name);
        let look = match setting("baseline").and_then(|it| it.trim_end_matches('%').parse::<i32>().ok()) {
            Some(1..) => Look::Raised,
            Some(..=-1) => Look::Lowered,
            _ if setting("strike").is_some_and(|it| it != "noStrike") => Look::Struck,
            _ => Look::Plain,
        };
        let font = |path| node.at(path).and_then(|it| it.attr("typeface")).unwrap_or_default();
        match node.name() {
            "r" | "fld" => {
                let words = node.child("t").map(Element::words).unwrap_or_default();
                let is_private = |c: char| ('\u{f000}'..'\u{f100}').contains(&c);
                for c in words.chars() {
                    line.push(
                        &symbols::shown(&c.to_string(), font(if is_private(c) { "rPr/sym" } else { "rPr/latin" })),
                        look,
                    );
                }
            }
            "br" => line.push(" ", Look::Plain),
            _ => node.all("oMath").for_each(|math| line.push(&equation::written(math, false), Look::Plain)),
        }
    }
    line.take_line()
}

fn flattened(node: Node) -> String {
    text::one_line(&node.all("p").map(words).collect::<Vec<_>>().join(" "))
}

fn write_text(page: &mut Page, shape: Node) {
    let mut counts: Vec<u32> = Vec::new();
    for paragraph in shape.all("p") {
        let (words, has) = (words(paragraph), |path| paragraph.at(path).is_some());
        if words.is_empty() {
            continue;
        }
        let depth = paragraph.child("pPr").and_then(|it| it.count("lvl")).unwrap_or(0).min(super::numerals::LEVELS);
        counts.resize(depth + 1, 0);
        let start = paragraph.at("pPr/buAutoNum").map(|it| it.count("startAt").unwrap_or(1) as u32);
        let number = start.map(|start| start.saturating_add(counts[depth]));
        counts[depth] = if number.is_some() { counts[depth] + 1 } else { 0 };
        let is_item = number.is_some() || has("pPr/buChar") || (role(shape) == "body" && !has("pPr/buNone"));
        page.push(
            if is_item { BlockKind::Item { depth: depth as u8, number } } else { BlockKind::Paragraph },
            &words,
            None,
        );
    }
}

fn write_table(page: &mut Page, grid: &mut Grid, table: Node) -> Result<(), ExtractError> {
    for (index, row) in table.each("tr").enumerate() {
        for (column, cell) in row.each("tc").enumerate().filter(|(_, it)| !it.is_set("hMerge") && !it.is_set("vMerge"))
        {
            let span = |name| cell.count(name).unwrap_or(1);
            grid.put(index, column, &flattened(cell))?;
            grid.merge(index..index + span("rowSpan"), column..column + span("gridSpan"));
        }
    }
    grid.write_table(page, table.child("tblPr").is_some_and(|it| it.is_set("firstRow")))
}

/// A chart as the table of its data, or a diagram as its words. Word has the same ones.
pub fn write_graphic(page: &mut Page, package: &mut Package, graphic: Node, links: &Links) -> Result<(), ExtractError> {
    let source = package.optional(links.target(graphic, "id").or(links.target(graphic, "dm")))?;
    let (document, mut grid) = (xml::parse(&source)?, Grid::default());
    document.root().all("p").for_each(|paragraph| page.push(BlockKind::Paragraph, &words(paragraph), None));
    let (mut column, mut last_labels) = (0, None);
    for series in document.root().all("ser") {
        let points =
            |names: [&str; 2]| names.iter().find_map(|name| series.child(name)).map(points).unwrap_or_default();
        let labels = points(["cat", "xVal"]);
        if last_labels.as_ref() != Some(&labels) {
            grid.write_table(page, true)?;
            labels.iter().try_for_each(|(index, label)| grid.put(index + 1, 0, label))?;
            (column, last_labels) = (0, Some(labels));
        }
        column += 1;
        let name = series.child("tx").and_then(|it| it.all("v").next());
        grid.put(0, column, &name.map_or_else(|| "Value".to_owned(), Element::words))?;
        points(["val", "yVal"]).iter().try_for_each(|(index, value)| grid.put(index + 1, column, value))?;
    }
    grid.write_table(page, true)
}

fn points(data: Node) -> Vec<(usize, String)> {
    let code = data.all("formatCode").next();
    let format = code.and_then(|code| workbook::format(&code.words()));
    let shown = |value: String| match value.parse() {
        Ok(number) if code.is_some() => workbook::formatted(number, format.as_ref(), &FormatOptions::default()),
        _ => value,
    };
    // Of several levels of categories, the first is the finest.
    let finest = data.all("lvl").next().unwrap_or(data);
    finest.all("pt").filter_map(|point| Some((point.count("idx")?, shown(point.child("v")?.words())))).collect()
}
