//! XML within limits, read by local names, since writers differ in their prefixes and namespaces.

use quick_xml::{Reader, events::Event};
use roxmltree::{Document, Node, ParsingOptions};

use super::ExtractError;

/// The parser and the readers recurse.
pub const MAX_DEPTH: usize = 120;
const MAX_ELEMENTS: usize = 6_000_000;

pub fn parse(source: &str) -> Result<Document<'_>, ExtractError> {
    let damaged = || ExtractError::Damaged("document".to_owned());
    let (mut reader, mut depth, mut elements) = (Reader::from_str(source), 0_usize, 0);
    loop {
        match reader.read_event().map_err(|_| damaged())? {
            Event::Start(_) => (depth, elements) = (depth + 1, elements + 1),
            Event::Empty(_) => elements += 1,
            Event::End(_) => depth = depth.saturating_sub(1),
            Event::Eof => break,
            _ => {}
        }
        if depth > MAX_DEPTH {
            return Err(ExtractError::TooDeep);
        }
        if elements > MAX_ELEMENTS {
            return Err(ExtractError::TooLarge(format!("{MAX_ELEMENTS} XML elements")));
        }
    }
    // Entities could unfold past every limit.
    let options = ParsingOptions { allow_dtd: !source.contains("<!ENTITY"), ..ParsingOptions::default() };
    Document::parse_with_options(source, options).map_err(|_| damaged())
}

pub trait Element<'a>: Copy {
    fn name(self) -> &'a str;
    fn attr(self, name: &str) -> Option<&'a str>;
    /// The children of this name.
    fn each(self, name: &str) -> impl Iterator<Item = Self>;
    /// The descendants of this name.
    fn all(self, name: &str) -> impl Iterator<Item = Self>;
    fn words(self) -> String;

    fn child(self, name: &str) -> Option<Self> {
        self.each(name).next()
    }

    /// The first at a path such as "pPr/numPr".
    fn at(self, path: &str) -> Option<Self> {
        path.split('/').try_fold(self, Self::child)
    }

    /// Office keeps most settings in an attribute `val`.
    fn val(self, path: &str) -> Option<&'a str> {
        self.at(path)?.attr("val")
    }

    fn switch(self, path: &str) -> Option<bool> {
        Some(!matches!(self.at(path)?.attr("val"), Some("0" | "false" | "off")))
    }

    fn is_set(self, attribute: &str) -> bool {
        matches!(self.attr(attribute), Some("1" | "true"))
    }

    fn count(self, attribute: &str) -> Option<usize> {
        self.attr(attribute)?.parse::<u32>().ok().map(|count| count as usize)
    }
}

impl<'a> Element<'a> for Node<'a, 'a> {
    fn name(self) -> &'a str {
        self.tag_name().name()
    }

    fn attr(self, name: &str) -> Option<&'a str> {
        self.attributes().find(|attribute| attribute.name() == name).map(|attribute| attribute.value())
    }

    fn each(self, name: &str) -> impl Iterator<Item = Self> {
        self.children().filter(move |node| node.name() == name)
    }

    fn all(self, name: &str) -> impl Iterator<Item = Self> {
        self.descendants().filter(move |node| node.name() == name)
    }

    fn words(self) -> String {
        self.descendants().filter(Node::is_text).filter_map(|node| node.text()).collect()
    }
}
