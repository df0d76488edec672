//! The numbers of OpenDocument's list items and headings.

use roxmltree::Node;

use crate::{
    extract::{
        office::numerals::{self, LEVELS},
        xml::Element,
    },
    text,
};

const MAX_AFFIX_CHARS: usize = 40;

#[derive(Clone, Copy, Default)]
pub struct Counter<'a> {
    pub style: Option<Node<'a, 'a>>,
    counts: [Option<usize>; LEVELS],
}

impl Counter<'_> {
    /// Counts an item and gives its label, which is empty for a bullet.
    pub fn count(&mut self, depth: usize, restart: Option<usize>) -> String {
        let (depth, style) = (depth.min(LEVELS - 1), self.style);
        let level = |depth: usize| style?.children().find(|it| it.count("level") == Some(depth + 1));
        let start = |depth| level(depth).and_then(|it| it.count("start-value")).unwrap_or(1);
        // A level that was skipped has shown its first number, as the 1 of "2.1.1".
        for (above, count) in self.counts.iter_mut().enumerate().take(depth) {
            count.get_or_insert_with(|| start(above));
        }
        self.counts[depth] = restart.or(self.counts[depth].map(|count| count + 1)).or(Some(start(depth)));
        self.counts[depth + 1..].fill(None);
        let form = |depth| level(depth)?.attr("num-format").filter(|form| !form.is_empty());
        let Some(own) = level(depth).filter(|_| form(depth).is_some()) else { return String::new() };
        let first = (depth + 1).saturating_sub(own.count("display-levels").unwrap_or(1));
        let number = |depth: usize| Some(numerals::written(self.counts[depth].unwrap_or(start(depth)), form(depth)?));
        let affix = |name| text::first_chars(own.attr(name).unwrap_or_default(), MAX_AFFIX_CHARS);
        let numbers: Vec<String> = (first..=depth).filter_map(number).collect();
        format!("{}{}{}", affix("num-prefix"), numbers.join("."), affix("num-suffix"))
    }
}
