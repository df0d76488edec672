//! One of the user's documents, shown as the cleaned text that ibid read. No markup of its own reaches the browser.

use leptos::prelude::*;

use super::{Site, pages};
use crate::domain::{Block, BlockKind, Page};

pub fn page(site: &Site, path: &str, page: &Page) -> String {
    let title = if page.metadata.title.is_empty() { path } else { &page.metadata.title };
    let together = |a: &Block, b: &Block| {
        let kinds = matches!(
            (a.kind, b.kind),
            (BlockKind::TableHeader | BlockKind::Row, BlockKind::Row)
                | (BlockKind::Item { .. }, BlockKind::Item { .. })
        );
        kinds && a.pdf_page == b.pdf_page
    };
    pages::frame(site, title, "reading", || {
        let mut pdf_page = None;
        let groups = page.blocks.chunk_by(together).map(|blocks| {
            let turned = blocks[0].pdf_page.filter(|&number| pdf_page.replace(number) != Some(number));
            // A citation's link ends in `#page=N`, which is then this element's id.
            let marker = turned.map(
                |number| view! { <p class="page-number" id=format!("page={number}")>{format!("Page {number}")}</p> },
            );
            (marker, group(page, blocks))
        });
        view! {
            {pages::masthead(site)}
            <main><p class="byline">{path.to_owned()}</p><article class="prose document">{groups.collect::<Vec<_>>()}</article></main>
        }
        .into_any()
    })
}

fn group(page: &Page, blocks: &[Block]) -> AnyView {
    let words = page.words_of(&blocks[0]).to_owned();
    match blocks[0].kind {
        BlockKind::Heading(1) => view! { <h1 dir="auto">{words}</h1> }.into_any(),
        BlockKind::Heading(2) => view! { <h2 dir="auto">{words}</h2> }.into_any(),
        BlockKind::Heading(_) => view! { <h3 dir="auto">{words}</h3> }.into_any(),
        BlockKind::Paragraph => view! { <p dir="auto">{words}</p> }.into_any(),
        BlockKind::Code => view! { <pre>{words}</pre> }.into_any(),
        BlockKind::Item { number, .. } => {
            let items: Vec<_> =
                blocks.iter().map(|block| view! { <li>{page.words_of(block).to_owned()}</li> }).collect();
            match number {
                Some(start) => view! { <ol start=start dir="auto">{items}</ol> }.into_any(),
                None => view! { <ul dir="auto">{items}</ul> }.into_any(),
            }
        }
        BlockKind::TableHeader | BlockKind::Row => {
            view! { <table>{blocks.iter().map(|block| row(page, block)).collect::<Vec<_>>()}</table> }.into_any()
        }
    }
}

fn row(page: &Page, block: &Block) -> AnyView {
    let cells = page.words_of(block).split(Page::CELL_GAP).map(|cell| match block.kind {
        BlockKind::TableHeader => view! { <th>{cell.to_owned()}</th> }.into_any(),
        _ => view! { <td>{cell.to_owned()}</td> }.into_any(),
    });
    view! { <tr>{cells.collect::<Vec<_>>()}</tr> }.into_any()
}
