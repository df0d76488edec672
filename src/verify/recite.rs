//! Changes a sentence's citations.

use crate::domain::{Part, Sentence};

/// Puts other citations in the place of the sentence's last one, or else before its full stop.
pub fn recite(sentence: &mut Sentence, citations: Vec<usize>) {
    if citations == sentence.citations {
        return;
    }
    let mut old = std::mem::take(&mut sentence.parts);
    if let [Part::Text(text)] = &old[..] {
        let body = text.trim_end_matches(['|', ' ']).trim_end_matches(['.', '!']);
        old = vec![Part::Text(format!("{body} ")), Part::Cite(0), Part::Text(text[body.len()..].to_owned())];
    }
    let last = old.iter().rposition(|part| matches!(part, Part::Cite(_)));
    for (index, part) in old.into_iter().enumerate() {
        match (part, sentence.parts.last_mut()) {
            (Part::Cite(_), _) if Some(index) == last => {
                sentence.parts.extend(citations.iter().copied().map(Part::Cite))
            }
            (Part::Cite(_), Some(Part::Text(before))) if Some(index + 1) != last => {
                before.truncate(before.trim_end_matches(' ').len())
            }
            (Part::Cite(_), _) => {}
            (text, _) => text.append_to(&mut sentence.parts),
        }
    }
    sentence.citations = citations;
}
