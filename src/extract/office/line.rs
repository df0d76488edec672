//! Joins runs of text, so that a power written as several runs is still one power.

use std::mem;

use crate::text;

/// Less than this many half points only aligns text.
const MIN_SHIFT: i32 = 4;
const MAX_SHIFTED_CHARS: usize = 6;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Look {
    #[default]
    Plain,
    Raised,
    Lowered,
    /// Shown, but no longer meant.
    Struck,
    /// Moved off the line by a distance, which makes a power or an index only of a short run that touches a word.
    Shifted {
        is_up: bool,
    },
}

impl Look {
    pub fn shifted(half_points: i32) -> Option<Self> {
        (!(1 - MIN_SHIFT..MIN_SHIFT).contains(&half_points)).then_some(Self::Shifted { is_up: half_points > 0 })
    }
}

#[derive(Default)]
pub struct Line {
    done: String,
    run: String,
    look: Look,
}

impl Line {
    pub fn push(&mut self, words: &str, look: Look) {
        if look != self.look && !words.is_empty() {
            self.end_run();
            self.look = look;
        }
        self.run.extend(words.chars().filter(|c| *c != '\u{ad}').map(|c| if c == '\u{2011}' { '-' } else { c }));
    }

    fn end_run(&mut self) {
        let run = mem::take(&mut self.run);
        let words = run.trim();
        let is_script = words.chars().count() <= MAX_SHIFTED_CHARS
            && run.starts_with(words)
            && self.done.ends_with(|c: char| !c.is_whitespace());
        self.done += &match self.look {
            _ if words.is_empty() => run,
            Look::Plain => run,
            Look::Shifted { .. } if !is_script => run,
            Look::Raised | Look::Shifted { is_up: true } => run.replacen(words, &text::superscript(words), 1),
            Look::Lowered | Look::Shifted { is_up: false } => run.replacen(words, &text::subscript(words), 1),
            Look::Struck => run.replacen(words, &format!("~~{words}~~"), 1),
        };
    }

    pub fn take(&mut self) -> String {
        self.end_run();
        mem::take(&mut self.done)
    }

    pub fn take_line(&mut self) -> String {
        text::one_line(&self.take())
    }
}
