//! A page or document as the cleaned text that ibid read. No markup of its own reaches the browser.

use std::ops::Range;

use leptos::prelude::*;

use super::{Site, frame, masthead, moment, thread::View, wordmark};
use crate::domain::{Answer, Block, BlockKind, Origin, Page, Source};

/// Words to highlight, and whether the answer quotes them.
type Mark = (Range<usize>, bool);

pub fn document(site: &Site, path: &str, page: &Page) -> String {
    let title = if page.metadata.title.is_empty() { path } else { &page.metadata.title };
    frame(site, title, "reading", || {
        view! { {masthead(site)}<main><p class="byline">{path.to_owned()}" · "<a href="?original">"Download the file"</a></p>{text(page, &[])}</main> }.into_any()
    })
}

pub fn source(view: &View, answer: &Answer, source: &Source, page: &Page) -> String {
    let marks: Vec<Mark> =
        source.passages.iter().map(|quote| (quote.span[0]..quote.span[1], answer.quotes(quote))).collect();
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
            <main><div class="as-read"><h1 class="question" dir="auto">{source.title.clone()}</h1>{note.into_any()}{text(page, &marks)}</div></main>
        }
        .into_any()
    })
}

fn text(page: &Page, marks: &[Mark]) -> AnyView {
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
        // A citation's link ends in `#page=N`, which is then this element's id.
        let marker = turned
            .map(|number| view! { <p class="page-number" id=format!("page={number}")>{format!("Page {number}")}</p> });
        (marker, group(page, blocks, marks))
    });
    view! { <article class="prose document">{groups.collect::<Vec<_>>()}</article> }.into_any()
}

fn group(page: &Page, blocks: &[Block], marks: &[Mark]) -> AnyView {
    let words = |block: &Block| marked(page, block.span.clone(), marks);
    let first = &blocks[0];
    match first.kind {
        BlockKind::Heading(1) => view! { <h1 dir="auto">{words(first)}</h1> }.into_any(),
        BlockKind::Heading(2) => view! { <h2 dir="auto">{words(first)}</h2> }.into_any(),
        BlockKind::Heading(_) => view! { <h3 dir="auto">{words(first)}</h3> }.into_any(),
        BlockKind::Paragraph => view! { <p dir="auto">{words(first)}</p> }.into_any(),
        BlockKind::Code => view! { <pre><code>{words(first)}</code></pre> }.into_any(),
        BlockKind::Item { number, .. } => {
            let items: Vec<_> = blocks.iter().map(|block| view! { <li>{words(block)}</li> }).collect();
            match number {
                Some(start) => view! { <ol start=start dir="auto">{items}</ol> }.into_any(),
                None => view! { <ul dir="auto">{items}</ul> }.into_any(),
            }
        }
        BlockKind::TableHeader | BlockKind::Row => {
            view! { <table>{blocks.iter().map(|block| row(page, block, marks)).collect::<Vec<_>>()}</table> }.into_any()
        }
    }
}

fn row(page: &Page, block: &Block, marks: &[Mark]) -> AnyView {
    let mut start = block.span.start;
    let cells = page.words_of(block).split(Page::CELL_GAP).map(|cell| {
        let words = marked(page, start..start + cell.len(), marks);
        start += cell.len() + Page::CELL_GAP.len();
        match block.kind {
            BlockKind::TableHeader => view! { <th>{words}</th> }.into_any(),
            _ => view! { <td>{words}</td> }.into_any(),
        }
    });
    view! { <tr>{cells.collect::<Vec<_>>()}</tr> }.into_any()
}

/// Marks may overlap, so the text is cut at the ends of all of them. Each starts with the id `at-N`.
fn marked(page: &Page, span: Range<usize>, marks: &[Mark]) -> Vec<AnyView> {
    let ends = marks.iter().flat_map(|(mark, _)| [mark.start, mark.end]).filter(|end| span.contains(end));
    let mut cuts: Vec<usize> = ends.chain([span.start, span.end]).collect();
    cuts.sort_unstable();
    cuts.dedup();
    let pieces = cuts.windows(2).map(|cut| {
        let words = page.text.get(cut[0]..cut[1]).unwrap_or_default().to_owned();
        let id = marks.iter().any(|(mark, _)| mark.start == cut[0]).then(|| format!("at-{}", cut[0]));
        match marks.iter().filter(|(mark, _)| mark.contains(&cut[0])).map(|(_, is_cited)| *is_cited).max() {
            Some(is_cited) => view! { <mark id=id class:cited=is_cited>{words}</mark> }.into_any(),
            None => words.into_any(),
        }
    });
    pieces.collect()
}
