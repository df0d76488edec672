//! Markdown and plain text. All of such a file is content.

use std::{borrow::Cow, sync::LazyLock};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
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
    let (mut events, mut rendered) = (Parser::new_ext(source, options).peekable(), String::new());
    let has_front_matter = matches!(events.peek(), Some(Event::Start(Tag::MetadataBlock(_))));
    let front_matter = source.split("\n---").next().filter(|_| has_front_matter).unwrap_or_default();
    let items = properties(front_matter)
        .into_iter()
        .flat_map(|property| [Event::Start(Tag::Item), Event::Text(property.into()), Event::End(TagEnd::Item)]);
    let list = [Event::Start(Tag::List(None))].into_iter().chain(items).chain([Event::End(TagEnd::List(false))]);
    pulldown_cmark::html::push_html(&mut rendered, list.chain(events));
    let mut page = html::all_content(&rendered)?;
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

/// Each on one line with its values, but for those that become the page's metadata.
fn properties(front_matter: &str) -> Vec<String> {
    let mut properties: Vec<String> = Vec::new();
    for line in front_matter.lines().skip(1).filter(|line| !line.trim().is_empty()) {
        match properties.last_mut().filter(|_| line.starts_with([' ', '\t', '-'])) {
            Some(open) => {
                let gap = if open.ends_with(':') || !line.trim_start().starts_with('-') { " " } else { ", " };
                *open += &format!("{gap}{}", line.trim().trim_start_matches("- "));
            }
            None => properties.push(line.trim_end().to_owned()),
        }
    }
    let is_kept = |(name, value): (&str, &str)| !["title", "author", "date"].contains(&name) && !value.is_empty();
    properties.retain(|property| property.split_once(':').is_some_and(is_kept));
    properties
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
