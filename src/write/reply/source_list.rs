//! Drops the list of sources that models append. ibid shows its own, and theirs may be made up.

use std::sync::LazyLock;

use regex::Regex;

const HEADINGS: [&str; 11] = [
    "source",
    "reference",
    "citation",
    "bibliography",
    "works cited",
    "quelle",
    "fuente",
    "références",
    "источники",
    "参考",
    "来源",
];
const DECORATION: [char; 5] = ['#', '*', '_', ' ', '\r'];
const MAX_HELD_BYTES: usize = 1000;

static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!(
        r"(?i)^[#*_\s]*({})(s|n|资料|文献)?( used| cited)?[*_\s]*([:：][*_\s]*((\[|【|http|<http|\d).*)?)?\s*$",
        HEADINGS.join("|")
    );
    Regex::new(&pattern).expect("a valid pattern")
});
/// An entry that needs no heading to be known: a number, then an address.
static LINKED_ENTRY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\s*\[\^?\d+\](:|.*https?://)").expect("a valid pattern"));
static ENTRY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\s*([-*•\[【(]|\d+[.)]|$)|https?://").expect("a valid pattern"));
/// A cited statement, such as one under a heading about sources of iron.
static CITED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\w\W*\[\d+\]\W*$").expect("a valid pattern"));

#[derive(Default)]
pub struct SourceList {
    line: String,
    /// The line has been judged to be part of the answer.
    is_passing: bool,
    has_text: bool,
    in_list: bool,
    in_code: bool,
}

impl SourceList {
    pub fn push(&mut self, text: &str, is_last: bool) -> String {
        let mut passed = String::new();
        for c in text.chars() {
            if self.is_passing { &mut passed } else { &mut self.line }.push(c);
            if c == '\n' {
                self.end_line(&mut passed);
            } else if !self.is_passing && !self.is_in_doubt() {
                self.in_code ^= self.line.trim_start().starts_with("```");
                (self.is_passing, self.has_text) = (true, true);
                passed.push_str(&std::mem::take(&mut self.line));
            }
        }
        if is_last {
            self.end_line(&mut passed);
        }
        passed
    }

    fn is_in_doubt(&self) -> bool {
        let start = self.line.trim_start_matches(DECORATION).to_lowercase();
        let may_head = |heading: &&str| {
            heading.starts_with(&start)
                || start.strip_prefix(heading).is_some_and(|rest| rest.len() < 12 || HEADING.is_match(&self.line))
        };
        let may_be_list =
            self.has_text && !self.in_code && (self.in_list || start.starts_with('[') || HEADINGS.iter().any(may_head));
        self.line.len() < MAX_HELD_BYTES && (may_be_list || ["", "`", "``"].contains(&self.line.trim_start()))
    }

    fn end_line(&mut self, passed: &mut String) {
        let line = std::mem::take(&mut self.line);
        if !std::mem::take(&mut self.is_passing) && !self.in_code {
            let is_entry = self.in_list && ENTRY.is_match(&line) && !CITED.is_match(&line);
            self.in_list = is_entry || HEADING.is_match(line.trim_end()) || LINKED_ENTRY.is_match(&line);
        }
        if !self.in_list {
            passed.push_str(&line);
        }
    }
}
