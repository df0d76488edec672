//! Chooses the blocks that are the page's main content.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    features,
    hints::{ARTICLE_TAG, FURNITURE, HEADER_TAG, MAIN_TAG, MENU, SIDEBAR},
    metadata::{self, Described},
    outline::Outline,
};
use crate::{domain::BlockKind, fitted::Trees};

/// The trees were fitted on sites built from templates. A page with fewer classes than this says what it means.
const PLAIN_CLASSES: usize = 25;
/// Beyond this a page is one long document, and judging each block is not worth its cost.
const MAX_JUDGED_BLOCKS: usize = 20_000;

#[derive(Deserialize)]
struct Fitted {
    trees: Trees,
    threshold: f32,
}

static FITTED: LazyLock<Fitted> =
    LazyLock::new(|| serde_json::from_str(include_str!("trees.json")).expect("valid fitted trees"));

pub fn main_blocks(outline: &Outline, described: &Described) -> Vec<bool> {
    let mut kept = if is_plain(outline) { by_markup(outline) } else { by_trees(outline, described) };
    // The trees were fitted on pages that had neither infoboxes nor formulas.
    for (index, block) in outline.blocks.iter().enumerate() {
        let is_formula = block.text.starts_with("\\[") || block.text.starts_with("\\(");
        let is_amid_content = (index > 0 && kept[index - 1]) || kept.get(index + 1) == Some(&true);
        kept[index] |= block.in_infobox || (is_formula && is_amid_content);
    }
    kept
}

fn by_trees(outline: &Outline, described: &Described) -> Vec<bool> {
    let mut kept: Vec<bool> =
        features::of(outline, described).iter().map(|row| FITTED.trees.chance(row) >= FITTED.threshold).collect();
    keep_tables_whole(outline, &mut kept);
    if kept.contains(&true) { kept } else { by_markup(outline) }
}

fn is_plain(outline: &Outline) -> bool {
    outline.class_count < PLAIN_CLASSES || outline.blocks.len() > MAX_JUDGED_BLOCKS
}

/// Keeps all but what the markup calls furniture, and runs of links.
fn by_markup(outline: &Outline) -> Vec<bool> {
    let content = 1 << MAIN_TAG | 1 << ARTICLE_TAG;
    let mut unlinked = vec![0; outline.containers.len()];
    outline
        .blocks
        .iter()
        .for_each(|block| unlinked[block.container] += block.text.len().saturating_sub(block.marks.linked_bytes));
    (1..unlinked.len()).rev().for_each(|index| unlinked[outline.containers[index].parent] += unlinked[index]);
    let mut inherited = vec![0_u64; outline.containers.len()];
    for (index, container) in outline.containers.iter().enumerate().skip(1) {
        // A wrapper that is named after the sidebar beside it does not make the article furniture.
        let is_wrapper = unlinked[index] * 3 > unlinked[0] * 2;
        let own = if is_wrapper { container.hints & !(1 << SIDEBAR | 1 << MENU) } else { container.hints };
        let outer = inherited[container.parent];
        inherited[index] = own | if container.hints >> MAIN_TAG & 1 == 1 { 0 } else { outer };
    }
    let kept = outline.blocks.iter().map(|block| {
        let hints = inherited[block.container];
        let is_furniture =
            hints & ((1 << FURNITURE) - 1) != 0 || (hints >> HEADER_TAG & 1 == 1 && hints & content == 0);
        let is_link = block.marks.linked_bytes * 10 > block.text.len() * 8 && hints & content == 0;
        !is_furniture && (!is_link || !matches!(block.kind, BlockKind::Paragraph | BlockKind::Item { .. }))
    });
    kept.collect()
}

/// A table with some of its rows missing would mislead.
fn keep_tables_whole(outline: &Outline, kept: &mut [bool]) {
    let mut start = 0;
    for run in outline
        .blocks
        .chunk_by(|a, b| matches!(a.kind, BlockKind::TableHeader | BlockKind::Row) && b.kind == BlockKind::Row)
    {
        let rows = &mut kept[start..start + run.len()];
        rows.fill(rows.iter().filter(|&&kept| kept).count() * 4 >= run.len());
        start += run.len();
    }
}

/// A page's blocks as the fitting tool needs them.
pub fn fitting_row(source: &str) -> Value {
    let Ok(html) = super::parse(source) else { return Value::Null };
    let outline = Outline::of(&html);
    let rows = features::of(&outline, &metadata::read(&html));
    let texts: Vec<_> = outline.blocks.iter().map(|block| &block.text).collect();
    json!({"texts": texts, "features": rows, "by_markup": is_plain(&outline).then(|| by_markup(&outline))})
}
