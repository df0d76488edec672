//! E-books: the chapters in reading order, named as the table of contents names them.

use std::{collections::HashMap, sync::LazyLock};

use regex::Regex;
use roxmltree::Node;

use super::{
    epub_styles::Styles,
    package::{Package, damaged, resolve},
};
use crate::{
    domain::{Page, Place},
    extract::{
        ExtractError, append, html,
        xml::{self, Element},
    },
    text,
};

pub const CONTAINER: &str = "META-INF/container.xml";
const MAX_TITLE_CHARS: usize = 80;

pub fn read(package: &mut Package) -> Result<Page, ExtractError> {
    let container = package.text(CONTAINER)?;
    let container = xml::parse(&container)?;
    let path = container.root().all("rootfile").find_map(|it| it.attr("full-path")).ok_or_else(damaged)?;
    let (source, encryption) = (package.text(path)?, package.optional(Some("META-INF/encryption.xml"))?);
    let book = xml::parse(&source)?;
    let items: HashMap<&str, Node> = book.root().all("item").filter_map(|it| Some((it.attr("id")?, it))).collect();
    let file_of = |item: Node| resolve(path, item.attr("href").unwrap_or_default());
    // Books without DRM scramble their fonts in the same way.
    let is_text = |uri: &str| [".xhtml", ".html", ".htm", ".xml"].iter().any(|end| uri.ends_with(end));
    if xml::parse(&encryption)?.root().all("CipherReference").filter_map(|it| it.attr("URI")).any(is_text)
        || package.has("META-INF/sinf.xml")
    {
        return Err(ExtractError::Drm);
    }
    let is_contents = |item: &Node| {
        item.attr("properties").is_some_and(|it| it.contains("nav"))
            || item.attr("media-type").is_some_and(|it| it.contains("dtbncx"))
    };
    let contents = book.root().all("item").find(is_contents);
    let titles = contents.and_then(|item| titles(package, &file_of(item))).unwrap_or_default();

    let (mut page, mut count, mut styles) = (Page::default(), 0, Styles::default());
    for item in book.root().all("itemref").filter_map(|it| items.get(it.attr("idref")?)) {
        if is_contents(item) || item.attr("media-type").is_some_and(|it| !it.contains("html")) {
            continue;
        }
        let file = file_of(*item);
        let chapter = as_html(&package.text(&file)?);
        let part = html::all_content(&styles.applied(package, &file, &chapter))?;
        // Long chapters are split over files, of which the contents name the first.
        let continues =
            count > 0 && !titles.is_empty() && !titles.contains_key(&file) && part.metadata.title.is_empty();
        if !part.blocks.is_empty() && !continues {
            count += 1;
            let title = text::shortened(titles.get(&file).unwrap_or(&part.metadata.title), MAX_TITLE_CHARS);
            page.begin(Place::Part(chapter_name(count, &title)));
        }
        append(&mut page, &part);
    }
    super::describe(&mut page, package, path);
    Ok(page)
}

/// A title with a number of its own is not given a second, which front matter would make differ.
fn chapter_name(count: usize, title: &str) -> String {
    match title.split([' ', '.', ':']).next().unwrap_or_default() {
        "" => format!("chapter {count}"),
        word if word.eq_ignore_ascii_case("chapter") => title.to_owned(),
        word if word.len() < 3 && word.parse::<u8>().is_ok() => format!("chapter {title}"),
        _ => format!("chapter {count}: {title}"),
    }
}

/// By file, from the contents of either EPUB 2 or 3.
fn titles(package: &mut Package, path: &str) -> Option<HashMap<String, String>> {
    let source = package.text(path).ok()?;
    let (contents, mut titles) = (xml::parse(&source).ok()?, HashMap::new());
    let points = contents
        .root()
        .all("navPoint")
        .filter_map(|it| Some((it.child("content")?.attr("src")?, it.child("navLabel")?)));
    let links =
        contents.root().all("nav").take(1).flat_map(|nav| nav.all("a")).filter_map(|it| Some((it.attr("href")?, it)));
    for (target, label) in points.chain(links) {
        titles.entry(resolve(path, target)).or_insert_with(|| label.words());
    }
    Some(titles)
}

/// To an HTML parser `<title/>` is still open, and swallows the chapter.
fn as_html(xhtml: &str) -> String {
    static EMPTY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"<(title|script|style|a|span|div|p|sup|sub|iframe|textarea|audio|video)(\s[^<>]*)?/>")
            .expect("a valid pattern")
    });
    EMPTY.replace_all(xhtml, "<$1$2></$1>").into_owned()
}
