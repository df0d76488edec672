//! Estimates prompt size. A chat server does not share its tokenizer, so this follows the common ones.

use super::is_unspaced;

pub fn estimate(text: &str) -> usize {
    let (mut tokens, mut letters, mut digits) = (0.0_f32, 0, 0);
    for c in text.chars() {
        letters = if c.is_ascii_alphabetic() { letters + 1 } else { 0 };
        digits = if c.is_ascii_digit() { digits + 1 } else { 0 };
        tokens += match c {
            ' ' => 0.0,
            // A common word is one token, and a long one about one more for every four letters.
            _ if letters == 1 || digits == 1 => 1.0,
            _ if letters > 7 => 0.25,
            _ if letters > 0 => 0.0,
            _ if digits > 0 => 0.4,
            _ if c.is_alphabetic() && !is_unspaced(c) => 0.45,
            _ => 1.0,
        };
    }
    tokens.ceil() as usize
}

#[cfg(test)]
mod tests {
    use super::estimate;

    #[test]
    fn denser_scripts_cost_more_for_each_character() {
        assert_eq!(estimate("The Moon raises the tides."), 6);
        assert_eq!(estimate("月球引起潮汐。"), 7);
        assert!(estimate(&"x".repeat(4000)) > 900);
    }
}
