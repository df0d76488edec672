//! Small questions about an element and its neighbours.

use ego_tree::NodeRef;
use scraper::{ElementRef, Node};

/// Bounds the search of an element that is only of interest if it is small.
const MAX_SMALL_NODES: usize = 40;
/// A parent's classes are read again for each child.
const MAX_CLASS_BYTES: usize = 500;

pub fn classes<'a>(element: ElementRef<'a>) -> impl Iterator<Item = &'a str> {
    let classes = element.attr("class").unwrap_or_default();
    classes[..classes.floor_char_boundary(MAX_CLASS_BYTES)].split_ascii_whitespace()
}

pub fn has_class(element: ElementRef, names: &[&str]) -> bool {
    classes(element).any(|class| names.contains(&class))
}

/// The text at the start of an element, which is all of it if the element is small.
pub fn opening_text(node: NodeRef<Node>) -> String {
    let texts = node.descendants().take(MAX_SMALL_NODES).filter_map(|node| node.value().as_text());
    texts.map(|text| crate::text::first_chars(text.trim(), MAX_SMALL_NODES)).collect()
}

/// Leaves out comments and the white space between tags.
pub fn is_solid(node: &NodeRef<Node>) -> bool {
    node.value().is_element() || node.value().as_text().is_some_and(|text| !text.trim().is_empty())
}

/// The elements that follow with no words between.
pub fn following<'a>(element: ElementRef<'a>) -> impl Iterator<Item = ElementRef<'a>> {
    element.next_siblings().filter(is_solid).map_while(ElementRef::wrap)
}
