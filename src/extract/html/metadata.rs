//! A page's title, author, site and date, from JSON-LD and meta tags.

use std::collections::HashMap;

use scraper::{ElementRef, Html};
use serde_json::Value;

use crate::{
    domain::{Metadata, Reference},
    text::{self, dates},
};

const DATE_TAGS: [&str; 10] = [
    "article:published_time",
    "datepublished",
    "citation_publication_date",
    "citation_date",
    "dc.date.issued",
    "dc.date",
    "dcterms.created",
    "pubdate",
    "publish-date",
    "date",
];

pub struct Described {
    pub metadata: Metadata,
    pub description: String,
    /// Its schema.org and Open Graph types, in lower case.
    pub types: String,
}

pub fn read(html: &Html) -> Described {
    let mut tags: HashMap<String, String> = HashMap::new();
    let (mut linked_data, mut tagged_authors) = (Vec::new(), Vec::new());
    for element in html.tree.nodes().filter_map(ElementRef::wrap) {
        let named = ["property", "name", "itemprop"].into_iter().find_map(|attribute| element.attr(attribute));
        let (key, value) = match element.value().name() {
            "meta" => (named, element.attr("content").map(str::to_owned)),
            "time" => (named.or(Some("<time>")), element.attr("datetime").map(str::to_owned)),
            "title" if element.value().name.ns.ends_with("xhtml") => (Some("<title>"), Some(element.text().collect())),
            "script" if element.attr("type") == Some("application/ld+json") => {
                collect_things(
                    serde_json::from_str(&element.text().collect::<String>()).unwrap_or_default(),
                    &mut linked_data,
                );
                continue;
            }
            _ => continue,
        };
        if let Some((key, value)) = key.zip(value).filter(|(_, value)| !value.trim().is_empty()) {
            tagged_authors.extend(key.eq_ignore_ascii_case("citation_author").then(|| value.clone()));
            tags.entry(key.to_lowercase()).or_insert(value);
        }
    }
    let tag = |names: &[&str]| names.iter().find_map(|name| tags.get(*name)).map(|value| text::shortened(value, 300));
    let linked = |field: &str| linked_data.iter().find_map(|thing| name_of(&thing[field], &linked_data));
    let tagged_dates = DATE_TAGS.iter().chain(&["<time>"]).filter_map(|name| tags.get(*name).cloned());
    let written_dates: Vec<String> = linked("datePublished").into_iter().chain(tagged_dates).collect();
    let types = linked_data.iter().map(|thing| thing["@type"].to_string()).chain(tag(&["og:type"]));
    let linked_authors = linked_data.iter().find_map(|thing| thing["author"].as_array()).into_iter().flatten();
    if tagged_authors.is_empty() {
        tagged_authors.extend(linked_authors.take(100).filter_map(|author| name_of(author, &linked_data)));
    }
    let reference = Reference::new(
        tagged_authors.iter().map(String::as_str),
        tag(&["citation_journal_title", "citation_conference_title", "prism.publicationname"]).as_deref(),
        tag(&["citation_doi", "prism.doi", "dc.identifier"]).as_deref(),
    );
    Described {
        metadata: Metadata {
            title: linked("headline")
                .or_else(|| tag(&["citation_title", "og:title", "<title>", "twitter:title"]))
                .unwrap_or_default(),
            author: linked("author")
                .or_else(|| tag(&["author", "citation_author", "dc.creator", "article:author"]))
                .filter(|name| !name.starts_with("http")),
            site: tag(&["og:site_name"])
                .or_else(|| linked("publisher"))
                .or_else(|| tag(&["citation_journal_title", "application-name"])),
            published: written_dates.iter().find_map(|date| dates::parse(date)),
            reference: Reference { issued: written_dates.iter().find_map(|date| dates::partial(date)), ..reference },
            image: ["og:image", "twitter:image"]
                .iter()
                .filter_map(|name| tags.get(*name))
                .find(|address| super::picture::is_shown(html, address))
                .cloned(),
        },
        description: tag(&["description", "og:description"]).unwrap_or_default(),
        types: types.collect::<String>().to_lowercase(),
    }
}

/// The JSON parser bounds the depth.
fn collect_things(mut value: Value, things: &mut Vec<Value>) {
    const MAX_THINGS: usize = 100;
    if let Some(graph) = value.get_mut("@graph") {
        value = graph.take();
    }
    match value {
        Value::Array(items) => items.into_iter().for_each(|item| collect_things(item, things)),
        Value::Object(_) if things.len() < MAX_THINGS => things.push(value),
        _ => {}
    }
}

/// A value may be text, a thing with a name, a reference to one, or a list of these.
fn name_of(value: &Value, things: &[Value]) -> Option<String> {
    let referred =
        || things.iter().find(|thing| value["@id"].is_string() && thing["@id"] == value["@id"])?["name"].as_str();
    let name = match value {
        Value::Array(items) => {
            items.iter().take(6).filter_map(|item| name_of(item, things)).collect::<Vec<_>>().join(", ")
        }
        // Sites escape their JSON as if it were HTML.
        _ => Html::parse_fragment(
            &text::first_chars(value.as_str().or(value["name"].as_str()).or_else(referred)?, 600).replace('<', "&lt;"),
        )
        .root_element()
        .text()
        .collect(),
    };
    Some(text::shortened(&name, 300)).filter(|name| !name.is_empty())
}
