//! Tells a page's own lead picture from its site's logo. Both are offered for previews, but only one is in the article.

use std::sync::LazyLock;

use regex::Regex;
use scraper::{ElementRef, Html};

const LEAST_NAME_BYTES: usize = 4;
const MOST_PICTURES: usize = 200;

/// What tells one size of a picture from another.
static SIZE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\d+px-|[-_]\d+x\d+.*$|-scaled$").expect("a valid pattern"));

/// Whether the page shows it, in any size, under its title or in its article.
pub fn is_shown(html: &Html, address: &str) -> bool {
    let file = address.split(['?', '#']).next().unwrap_or_default().trim().rsplit('/').next().unwrap_or_default();
    let name = SIZE.replace_all(file.rsplit_once('.').map_or(file, |(name, _)| name), "");
    let mut is_under_the_title = false;
    let pictures = html.root_element().descendent_elements().filter_map(|element| {
        is_under_the_title |= element.value().name() == "h1";
        matches!(element.value().name(), "img" | "source").then_some((element, is_under_the_title))
    });
    name.len() >= LEAST_NAME_BYTES
        && pictures.take(MOST_PICTURES).any(|(picture, is_under_the_title)| {
            let is_in = |tags: &[&str]| {
                picture.ancestors().filter_map(ElementRef::wrap).any(|outer| tags.contains(&outer.value().name()))
            };
            picture.value().attrs().any(|(_, value)| value.contains('/') && value.contains(&*name))
                && !is_in(&["nav", "footer", "aside"])
                && (is_in(&["article", "main", "figure"]) || (is_under_the_title && !is_in(&["h1"])))
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_picture_counts_only_where_the_article_shows_it() {
        let picture = r#"<img src="/thumb/250px-Harbour.jpg">"#;
        let is_lead = |body: &str| {
            is_shown(&Html::parse_document(&body.replace('@', picture)), "https://a.test/1200px-Harbour.jpg?w=2")
        };
        assert!(["<h1>A</h1>@", "<main>@<h1>A</h1></main>"].into_iter().all(is_lead));
        assert!(!["<h1>A</h1>", "@<h1>A</h1>", "<h1>@</h1>", "<h1>A</h1><footer>@</footer>"].into_iter().any(is_lead));
    }
}
