//! RTF's equations are Word's, with a group for each element: `{\mf{\mnum{\mr 1}}…}`.

use std::sync::LazyLock;

use encoding_rs::WINDOWS_1252;
use quick_xml::escape::escape;
use regex::bytes::Regex;

use super::equation;
use crate::extract::xml;

/// From just after `\moMath` to the end of its group: the equation, and the bytes before the closing brace.
pub fn read(source: &[u8], stand_ins: usize) -> (String, usize) {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s-u)\\([a-zA-Z]+)(-?[0-9]+)? ?|\\'([0-9a-fA-F]{2})|\\?([^\r\n])").expect("a valid pattern")
    });
    // Each open group's name, characters and elements.
    let mut open = vec![("", Vec::<u16>::new(), String::new())];
    let (mut to_skip, mut stand_ins) = (0, stand_ins);
    for token in TOKEN.captures_iter(source) {
        let part = |index| token.get(index).and_then(|part| str::from_utf8(part.as_bytes()).ok());
        let number = part(2).and_then(|digits| digits.parse::<i32>().ok());
        let hex = part(3).and_then(|hex| u8::from_str_radix(hex, 16).ok());
        let is_too_deep = open.len() > xml::MAX_DEPTH;
        let Some((name, units, _)) = open.last_mut() else { break };
        match (&token[0], part(1), hex.or(token.get(4).map(|it| it.as_bytes()[0]))) {
            (b"{", ..) if is_too_deep => break,
            (b"{", ..) => open.push(("", Vec::new(), String::new())),
            (b"}", ..) => {
                let (name, units, inner) = open.pop().unwrap_or_default();
                let Some(outer) = open.last_mut() else {
                    let markup = format!("<oMath>{inner}</oMath>");
                    let tex = xml::parse(&markup).map(|math| equation::written(math.root_element(), false));
                    return (tex.unwrap_or_default(), token.get_match().start());
                };
                let words = escape(String::from_utf16_lossy(&units)).into_owned();
                match name {
                    "" => {
                        outer.1.extend(units);
                        outer.2 += &inner;
                    }
                    "r" => outer.2 += &format!("<r><t>{words}</t></r>"),
                    _ => outer.2 += &format!("<{name} val='{}'>{inner}</{name}>", words.trim()),
                }
                to_skip = 0;
            }
            (_, Some("u"), _) => {
                units.push(number.unwrap_or(0) as u16);
                to_skip = stand_ins;
            }
            (_, Some("uc"), _) => stand_ins = number.unwrap_or(0).max(0) as usize,
            (_, Some(word), _) if name.is_empty() && number.is_none() => {
                *name = word.strip_prefix('m').unwrap_or_default()
            }
            (b"\\*", ..) | (_, _, None) => {}
            _ if to_skip > 0 => to_skip -= 1,
            (_, _, Some(byte)) => units.extend(WINDOWS_1252.decode_without_bom_handling(&[byte]).0.encode_utf16()),
        }
    }
    (String::new(), source.len())
}
