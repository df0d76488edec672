//! Source code and configuration, as blocks that keep their indentation and know their lines.

use super::decode;
use crate::domain::{BlockKind, Page, Place};

/// From this size, a block ends where an unindented line follows an empty one.
const MIN_BLOCK_BYTES: usize = 300;
/// From this size, at any empty line.
const USUAL_BLOCK_BYTES: usize = 800;
/// And from this, at any line.
const MAX_BLOCK_BYTES: usize = 1600;

pub fn read(source: &str) -> Page {
    let mut page = Page::default();
    for (line, block) in blocks(source) {
        page.begin(Place::Line(line));
        page.push(BlockKind::Code, block.trim_end(), None);
    }
    page
}

/// For code inside another document, whose lines have no numbers.
pub fn push(page: &mut Page, source: &str) {
    blocks(source).iter().for_each(|(_, block)| page.push(BlockKind::Code, block.trim_end(), None));
}

fn blocks(source: &str) -> Vec<(u32, String)> {
    let (mut blocks, mut follows_gap) = (Vec::<(u32, String)>::new(), false);
    for (number, line) in (1..).zip(decode::without_base64(source).split_inclusive('\n')) {
        let is_empty = line.trim().is_empty();
        let limit = match (follows_gap, line.starts_with(char::is_whitespace)) {
            (true, false) => MIN_BLOCK_BYTES,
            (true, true) => USUAL_BLOCK_BYTES,
            (false, _) => MAX_BLOCK_BYTES,
        };
        match blocks.last_mut() {
            Some((_, open)) if is_empty || open.len() < limit => open.push_str(line),
            None if is_empty => {}
            _ => blocks.push((number, line.to_owned())),
        }
        follows_gap = is_empty;
    }
    blocks
}

#[cfg(test)]
mod tests {
    use crate::extract::{place_of, read_named};

    #[test]
    fn code_keeps_its_indentation_and_lines() {
        let source = format!("\ndef a():\n{}\ndef b():\n    return x<y\n", "    step()\n".repeat(40));
        let page = read_named("a.py", source).unwrap();
        assert_eq!(page.words_of(&page.blocks[1]), "def b():\n    return x<y");
        assert_eq!(place_of(&page, "return"), "line 45");
    }
}
