//! A page's visible text, as blocks inside nested containers.

use scraper::Html;

use super::walker;
use crate::domain::BlockKind;

#[derive(Default)]
pub struct Outline {
    /// Parents come before their children. The first is the page itself.
    pub containers: Vec<Container>,
    pub blocks: Vec<TextBlock>,
    /// How many different class attributes the page has.
    pub class_count: usize,
}

#[derive(Clone, Default)]
pub struct Container {
    pub parent: usize,
    pub depth: usize,
    pub hints: u64,
    pub is_paragraph: bool,
    /// Equal for containers that are reached by the same tags and classes.
    pub path: u64,
}

pub struct TextBlock {
    pub kind: BlockKind,
    pub text: String,
    pub container: usize,
    pub marks: Marks,
    pub in_infobox: bool,
    pub in_noscript: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Marks {
    pub linked_bytes: usize,
    pub bold_bytes: usize,
    pub links: usize,
    /// Of the inline elements around the block's first words.
    pub hints: u64,
}

impl Outline {
    pub fn of(html: &Html) -> Self {
        let mut outline = walker::walk(html);
        // Some forums send all their posts in `noscript`. Anywhere else it holds text that nobody sees.
        let bytes = |inside: bool| {
            outline
                .blocks
                .iter()
                .filter(|block| block.in_noscript == inside)
                .map(|block| block.text.len())
                .sum::<usize>()
        };
        if bytes(true) < bytes(false).max(100) * 3 {
            outline.blocks.retain(|block| !block.in_noscript);
        }
        outline
    }

    /// The container itself, then those around it.
    pub fn around(&self, container: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(container), |&inner| (inner > 0).then(|| self.containers[inner].parent))
    }
}
