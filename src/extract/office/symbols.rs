//! Fonts that draw signs in the places of letters: "m" in Symbol is μ, so 5 μg must not become 5 mg.

/// Adobe's Symbol encoding, from 0x20 and from 0xA0.
const SYMBOL_LOW: &str =
    " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼";
const SYMBOL_HIGH: &str =
    "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪ 〉∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭";

pub fn shown(words: &str, font: &str) -> String {
    words.chars().map(|c| sign(c, font).unwrap_or(c)).collect()
}

fn sign(c: char, font: &str) -> Option<char> {
    // Word often moves these codes into the private area.
    let code = u8::try_from((c as u32).checked_sub(0xf000).unwrap_or(c as u32)).ok()?;
    match (font, code) {
        ("Symbol", 0x20..=0x7e) => SYMBOL_LOW.chars().nth(usize::from(code - 0x20)),
        ("Symbol", 0xa0..) => SYMBOL_HIGH.chars().nth(usize::from(code - 0xa0)),
        ("Wingdings", 0xfc) | ("Wingdings 2", 0x50) => Some('✓'),
        ("Wingdings", 0xfb) | ("Wingdings 2", 0x4f) => Some('✗'),
        ("Wingdings", 0xfe) | ("Wingdings 2", 0x52) => Some('☑'),
        ("Wingdings", 0xfd | 0x78) | ("Wingdings 2", 0x51 | 0x53 | 0x54) => Some('☒'),
        ("Wingdings", 0xa8 | 0x6f..=0x72) | ("Wingdings 2", 0xa3) => Some('☐'),
        ("Wingdings", 0xe0 | 0xe8) => Some('→'),
        ("Wingdings", 0xdf | 0xe7) => Some('←'),
        ("Wingdings", 0xe1 | 0xe9) => Some('↑'),
        ("Wingdings", 0xe2 | 0xea) => Some('↓'),
        ("Wingdings", 0x4a) => Some('☺'),
        ("Wingdings", 0x6c | 0x6e | 0x9f | 0xa7) => Some('•'),
        _ => None,
    }
}
