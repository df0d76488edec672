//! Pages for tests, written as Markdown.

use std::sync::Arc;

use crate::{
    chunk::chunk,
    domain::{Evidence, Metadata, Origin},
    extract::html,
};

pub fn found(pages: &[&str]) -> Vec<Evidence> {
    let evidence = |(rank, markdown): (usize, &&str)| {
        let mut source = String::new();
        pulldown_cmark::html::push_html(
            &mut source,
            pulldown_cmark::Parser::new_ext(markdown, pulldown_cmark::Options::ENABLE_TABLES),
        );
        let page = html::all_content(&source).unwrap();
        let title = markdown.strip_prefix("# ").and_then(|rest| rest.lines().next()).unwrap_or("A page").to_owned();
        let metadata = Metadata { title, ..Metadata::default() };
        Evidence {
            rank,
            ..Evidence::new(format!("https://pages.test/{rank}"), Origin::Page, metadata, Arc::new(chunk(page)))
        }
    };
    pages.iter().enumerate().map(evidence).collect()
}
