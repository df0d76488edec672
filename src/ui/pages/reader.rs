//! A page or document as the cleaned text that ibid read. No markup of its own reaches the browser.

use std::ops::Range;

use leptos::prelude::*;

use super::{Html, Site, ToHtml, View, frame, moment, sidebar, wordmark};
use crate::{
    app::Version,
    domain::{Answer, Block, BlockKind, Origin, Page, Quote, Source, links},
};

/// Words to highlight.
struct Mark {
    span: Range<usize>,
    is_cited: bool,
    /// What a link to them ends in.
    id: String,
}

/// `cited` is a span of the text that a citation was made from.
pub fn document(
    site: &Site,
    (path, url): (&str, &str),
    page: &Page,
    version: Version,
    cited: Option<Range<usize>>,
) -> String {
    let title = if page.metadata.title.is_empty() { path } else { &page.metadata.title };
    let mark = cited.filter(|_| version != Version::Later).map(|span| {
        let pdf_page = page.blocks.iter().find(|block| block.span.end > span.start).and_then(|block| block.pdf_page);
        Mark { id: links::anchor(span.start, pdf_page), span, is_cited: true }
    });
    frame(site, title, "reading", || {
        let (link, notice) = match version {
            Version::Current => (Some(("?original", "Download the file")), None),
            Version::TextOnly => (None, None),
            Version::Replaced => (
                Some(("", "Open it as it is now")),
                Some("This is the text that was cited. The file has changed since."),
            ),
            Version::Removed => (
                None,
                Some(
                    "This is the text that was cited. The file has been removed since, or is no longer shared with you.",
                ),
            ),
            Version::Later => (
                Some(("?original", "Download the file")),
                Some(
                    "The file has changed since it was cited, and the cited text is in none of your threads. This is the file as it is now.",
                ),
            ),
        };
        let link = link.map(|(query, label)| view! { " · "<a href=format!("{url}{query}")>{label}</a> });
        let notice = notice.map(|notice| view! { <p class="notice version">{notice}</p> });
        view! { {sidebar(site)}<main>{heading(title, page)}<p class="byline">{path.to_owned()}{link}</p>{notice}{text(page, mark.as_slice())}</main> }.html()
    })
}

pub fn source(view: &View, answer: &Answer, source: &Source, page: &Page) -> String {
    let mark = |quote: &Quote| Mark {
        span: quote.span[0]..quote.span[1],
        is_cited: answer.quotes(quote),
        id: links::anchor(quote.span[0], None),
    };
    let marks: Vec<Mark> = source.passages.iter().map(mark).collect();
    let kind = if source.origin == Origin::Snippet { "A search snippet, read " } else { "As it was read, " };
    frame(&view.site, &source.title, "reading", || {
        let note = view! {
            <p class="byline">
                {kind}{source.fetched.parse().ok().map(moment)}". "
                <a href=source.url.clone() target="_blank" rel="noopener noreferrer">"Open it as it is now"</a>". "
                <mark class="cited">"Quoted"</mark>" "<mark>"Considered"</mark>
            </p>
        };
        view! {
            <header class="masthead">{wordmark(&view.site)}<a href=format!("{}#{}", view.root, answer.id)>"Back to the answer"</a></header>
            <main><div class="as-read">{heading(&source.title, page)}{note.html()}{text(page, &marks)}</div></main>
        }
        .html()
    })
}

/// Unless the text opens with its own.
fn heading(title: &str, page: &Page) -> Html {
    let is_titled = page.blocks.first().is_some_and(|block| block.kind == BlockKind::Heading(1));
    (!is_titled).then(|| view! { <h1 class="question" dir="auto">{title.to_owned()}</h1> }).html()
}

fn text(page: &Page, marks: &[Mark]) -> Html {
    let together = |a: &Block, b: &Block| {
        let kinds = matches!(
            (a.kind, b.kind),
            (BlockKind::TableHeader | BlockKind::Row, BlockKind::Row)
                | (BlockKind::Item { .. }, BlockKind::Item { .. })
        );
        kinds && a.pdf_page == b.pdf_page
    };
    let mut pdf_page = None;
    let groups = page.blocks.chunk_by(together).map(|blocks| {
        let turned = blocks[0].pdf_page.filter(|&number| pdf_page.replace(number) != Some(number));
        let marker = turned.map(|number| {
            // A link to a PDF ends in its page, and leads to the page's start unless words on it are marked.
            let id = Some(links::anchor(0, Some(number))).filter(|id| marks.iter().all(|mark| mark.id != *id));
            view! { <p class="page-number" id=id>{format!("Page {number}")}</p> }
        });
        (marker, group(page, blocks, marks))
    });
    let caution = page.scans.caution().map(|caution| view! { <p class="notice">{caution}</p> });
    view! { {caution}<article class="prose document">{groups.collect::<Vec<_>>()}</article> }.html()
}

fn group(page: &Page, blocks: &[Block], marks: &[Mark]) -> Html {
    let words = |block: &Block| marked(page, block.span.clone(), marks);
    let first = &blocks[0];
    match first.kind {
        BlockKind::Heading(1) => view! { <h1 dir="auto">{words(first)}</h1> }.html(),
        BlockKind::Heading(2) => view! { <h2 dir="auto">{words(first)}</h2> }.html(),
        BlockKind::Heading(_) => view! { <h3 dir="auto">{words(first)}</h3> }.html(),
        BlockKind::Paragraph => view! { <p dir="auto">{words(first)}</p> }.html(),
        BlockKind::Code => view! { <pre><code>{words(first)}</code></pre> }.html(),
        BlockKind::Item { number, .. } => {
            let items: Vec<_> = blocks.iter().map(|block| view! { <li>{words(block)}</li> }).collect();
            match number {
                Some(start) => view! { <ol start=start dir="auto">{items}</ol> }.html(),
                None => view! { <ul dir="auto">{items}</ul> }.html(),
            }
        }
        BlockKind::TableHeader | BlockKind::Row => {
            view! { <table>{blocks.iter().map(|block| row(page, block, marks)).collect::<Vec<_>>()}</table> }.html()
        }
    }
}

fn row(page: &Page, block: &Block, marks: &[Mark]) -> Html {
    let mut start = block.span.start;
    let cells = page.words_of(block).split(Page::CELL_GAP).map(|cell| {
        let words = marked(page, start..start + cell.len(), marks);
        start += cell.len() + Page::CELL_GAP.len();
        match block.kind {
            BlockKind::TableHeader => view! { <th>{words}</th> }.html(),
            _ => view! { <td>{words}</td> }.html(),
        }
    });
    view! { <tr>{cells.collect::<Vec<_>>()}</tr> }.html()
}

/// Marks may overlap, so the text is cut at the ends of all of them.
fn marked(page: &Page, span: Range<usize>, marks: &[Mark]) -> Vec<Html> {
    let ends = marks.iter().flat_map(|mark| [mark.span.start, mark.span.end]).filter(|end| span.contains(end));
    let mut cuts: Vec<usize> = ends.chain([span.start, span.end]).collect();
    cuts.sort_unstable();
    cuts.dedup();
    let block = page.blocks.get(page.blocks.partition_point(|block| block.span.end < span.start));
    let is_code = block.is_some_and(|block| block.kind == BlockKind::Code);
    let pieces = cuts.windows(2).map(|cut| {
        let words = page.text.get(cut[0]..cut[1]).unwrap_or_default();
        let words = if is_code { words.to_owned().into_any() } else { crate::ui::maths::source_text(words) };
        let id = marks.iter().find(|mark| mark.span.start == cut[0]).map(|mark| mark.id.clone());
        match marks.iter().filter(|mark| mark.span.contains(&cut[0])).map(|mark| mark.is_cited).max() {
            Some(is_cited) => view! { <mark id=id class:cited=is_cited>{words}</mark> }.html(),
            None => words.html(),
        }
    });
    pieces.collect()
}
