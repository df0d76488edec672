//! The numbers of clauses and list items, in the forms that Word and OpenDocument name.

use crate::domain::BlockKind;

/// Of lists inside lists.
pub const LEVELS: usize = 10;
/// Past this, letters and Roman numerals grow long, and figures are used.
const MAX_SPELLED: usize = 3999;
const ROMAN: [(usize, &str); 13] = [
    (1000, "m"),
    (900, "cm"),
    (500, "d"),
    (400, "cd"),
    (100, "c"),
    (90, "xc"),
    (50, "l"),
    (40, "xl"),
    (10, "x"),
    (9, "ix"),
    (5, "v"),
    (4, "iv"),
    (1, "i"),
];

pub fn written(number: usize, form: &str) -> String {
    match form {
        "none" | "" => String::new(),
        _ if !(1..=MAX_SPELLED).contains(&number) => number.to_string(),
        "lowerLetter" | "a" => char::from(b'a' + ((number - 1) % 26) as u8).to_string().repeat(number.div_ceil(26)),
        "upperLetter" | "A" => written(number, "a").to_uppercase(),
        "lowerRoman" | "i" => {
            let (mut rest, mut letters) = (number, String::new());
            for (value, letter) in ROMAN {
                letters += &letter.repeat(rest / value);
                rest %= value;
            }
            letters
        }
        "upperRoman" | "I" => written(number, "i").to_uppercase(),
        "decimalZero" => format!("{number:02}"),
        _ => number.to_string(),
    }
}

/// A paragraph with its label, which is empty for a bullet. Markdown can mark only a plain "3.", so others stay as words.
pub fn labelled(kind: BlockKind, label: &str, depth: usize, words: &str) -> (BlockKind, String) {
    let number = label.strip_suffix('.').and_then(|figure| figure.parse().ok());
    if kind == BlockKind::Paragraph && (label.is_empty() || number.is_some()) {
        (BlockKind::Item { depth: depth.min(LEVELS) as u8, number }, words.to_owned())
    } else {
        (kind, format!("{label} {words}").trim().to_owned())
    }
}
