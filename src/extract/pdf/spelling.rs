//! Turns glyphs and a PDF's own strings into the characters that a person would type.

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use super::{direction::is_right_to_left, glyphs::Glyph};

/// PDFDocEncoding from 0x80 to 0xA0, where it differs from Latin-1.
const DOC_ENCODING: &str = "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž\u{fffd}€";

pub fn text_string(bytes: &[u8]) -> String {
    if let Some((encoding, mark)) = encoding_rs::Encoding::for_bom(bytes) {
        return encoding.decode_without_bom_handling(&bytes[mark..]).0.into_owned();
    }
    let special = |byte: u8| DOC_ENCODING.chars().nth(byte.checked_sub(0x80)?.into());
    bytes.iter().map(|&byte| special(byte).unwrap_or(byte.into())).collect()
}

/// Ligatures, Arabic's joined shapes and radicals that stand for ideographs become ordinary letters.
pub fn spelled_out(text: String) -> String {
    let is_shape = |c| matches!(c, '\u{2f00}'..='\u{2fdf}' | '\u{fb00}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}');
    if text.contains(is_shape) { text.nfkc().collect::<String>().trim().to_owned() } else { text }
}

/// Word processors give the Symbol font's signs as its own codes, in Unicode's private area.
pub fn symbol(c: char) -> char {
    let Some(code) = u32::from(c).checked_sub(0xf000).and_then(|code| u8::try_from(code).ok()) else { return c };
    let greek = |letters: &str, first: u8| letters.chars().nth((code - first).into()).unwrap_or(c);
    match code {
        b'-' => '−',
        b' ' | b'%' | b'('..=b'?' | b'[' | b']' => code.into(),
        b'A'..=b'Z' => greek("ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", b'A'),
        b'a'..=b'z' => greek("αβχδεφγηιϕκλμνοπθρστυϖωξψζ", b'a'),
        0xa2.. => greek("′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈", 0xa2),
        _ => c,
    }
}

/// The combining form of a glyph that is only an accent.
fn accent(glyph: &Glyph) -> Option<char> {
    let first = glyph.text.chars().next()?;
    let spacing = "`´ˆ˜¯˘˙¨˚˝ˇ¸˛".chars();
    let combining = "\u{300}\u{301}\u{302}\u{303}\u{304}\u{306}\u{307}\u{308}\u{30a}\u{30b}\u{30c}\u{327}\u{328}";
    match first {
        '\0'..='_' | 'a'..='\u{a7}' => None,
        _ if glyph.text.len() > first.len_utf8() => None,
        '\u{300}'..='\u{36f}' | '\u{591}'..='\u{6ff}' if is_combining_mark(first) => Some(first),
        _ => spacing.zip(combining.chars()).find(|pair| pair.0 == first).map(|pair| pair.1),
    }
}

/// Puts each accent or vowel point on the letter over which it is drawn.
pub fn with_accents_joined(glyphs: Vec<Glyph>) -> Vec<Glyph> {
    let (mut joined, mut waiting): (Vec<Glyph>, String) = (Vec::with_capacity(glyphs.len()), String::new());
    let mut glyphs = glyphs.into_iter().peekable();
    while let Some(mut glyph) = glyphs.next() {
        let Some(mark) = accent(&glyph) else {
            if !waiting.is_empty() {
                glyph.text = glyph.text.replace('ı', "i").chars().chain(waiting.drain(..)).nfc().collect();
            }
            joined.push(glyph);
            continue;
        };
        let is_combining = glyph.text.starts_with(mark);
        // A vowel point has no width, and starts at about its letter's left edge.
        let middle = (glyph.left + glyph.right) / 2.0 + if mark > '\u{590}' { 0.1 * glyph.size } else { 0.0 };
        let is_under =
            |letter: &Glyph| (letter.left..letter.right).contains(&middle) && (letter.y - glyph.y).abs() < letter.size;
        let is_for_next = glyphs.peek().is_some_and(|next| match mark {
            '\u{590}'.. => (is_under(next) && next.text.starts_with(is_right_to_left)) || accent(next).is_some(),
            // TeX draws the stroke of "≠" first.
            '\u{338}' => (next.left - glyph.left).abs() < 0.15 * glyph.size,
            _ => is_under(next) && glyph.right > glyph.left,
        });
        match joined.last_mut() {
            Some(last) if is_under(last) || (is_combining && !is_for_next) => last.text.push(mark),
            _ if is_for_next => waiting.push(mark),
            _ => joined.push(glyph),
        }
    }
    joined
}
