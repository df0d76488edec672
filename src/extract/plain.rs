//! Markdown and plain text. All of such a file is content.

use std::{borrow::Cow, sync::LazyLock};

use pulldown_cmark::{Options, Parser};
use regex::Regex;

use super::{ExtractError, html};
use crate::{
    domain::{BlockKind, Page},
    text::{self, dates},
};

/// A line this long that ends in mid-sentence was wrapped by an editor, not ended by its writer.
const WRAPPED_CHARS: usize = 45;

/// Saved terminal output has them.
pub fn without_colour_codes(source: &str) -> Cow<'_, str> {
    static CODE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*[mK]").expect("a valid pattern"));
    CODE.replace_all(source, "")
}

/// Goes by way of HTML, so that HTML inside the Markdown is cleaned like any other.
pub fn markdown(source: &str) -> Result<Page, ExtractError> {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    let mut rendered = String::new();
    pulldown_cmark::html::push_html(&mut rendered, Parser::new_ext(source, options));
    let mut page = html::all_content(&rendered)?;
    let front_matter = source.strip_prefix("---\n").and_then(|rest| rest.split_once("\n---")).unwrap_or_default().0;
    let field = |name: &str| {
        front_matter.lines().find_map(|line| Some(line.strip_prefix(name)?.trim().trim_matches(['"', '\''])))
    };
    if let Some(title) = field("title:") {
        page.metadata.title = text::shortened(title, 300);
    }
    page.metadata.author = field("author:").map(|author| text::shortened(author, 200));
    page.metadata.published = field("date:").and_then(dates::parse);
    page.metadata.reference.issued = field("date:").and_then(dates::partial);
    Ok(page)
}

pub fn text(source: &str) -> Page {
    let mut page = Page::default();
    for paragraph in paragraphs(source) {
        page.push(BlockKind::Paragraph, &paragraph, None);
    }
    page
}

fn paragraphs(source: &str) -> Vec<String> {
    let mut paragraphs = vec![String::new()];
    let mut was_wrapped = false;
    for line in source.lines().map(text::one_line) {
        let open = paragraphs.last_mut().expect("starts with one");
        if line.is_empty() {
            paragraphs.push(String::new());
            continue;
        }
        if !open.is_empty() {
            let continues = line.starts_with(char::is_lowercase) || (was_wrapped && !line.starts_with(['-', '*', '•']));
            open.push(if continues { ' ' } else { '\n' });
        }
        was_wrapped = line.len() >= WRAPPED_CHARS && !line.ends_with(text::sentences::is_terminator);
        open.push_str(&line);
    }
    paragraphs
}
