//! An author's name in its parts, which each format wants in an order of its own.

const SUFFIXES: [&str; 5] = ["Jr", "Sr", "II", "III", "IV"];

#[derive(Debug, PartialEq)]
pub struct Name {
    /// With particles such as "van".
    pub family: String,
    pub given: String,
    pub suffix: String,
}

impl Name {
    /// From "Given Family" or "Family, Given", with a suffix after either part.
    pub fn of(written: &str) -> Self {
        let (mut parts, mut suffix) = (Vec::new(), String::new());
        for part in written.split(',') {
            let mut words: Vec<&str> = part.split_whitespace().collect();
            if let Some(word) = words.pop_if(|word| SUFFIXES.contains(&word.trim_end_matches('.'))) {
                word.clone_into(&mut suffix);
            }
            parts.extend((!words.is_empty()).then_some(words));
        }
        let (family, given) = match &parts[..] {
            [] => (std::mem::take(&mut suffix), String::new()),
            [words] => {
                let family =
                    words.iter().position(|word| word.starts_with(char::is_lowercase)).unwrap_or(words.len() - 1);
                (words[family..].join(" "), words[..family].join(" "))
            }
            [family, given @ ..] => (family.join(" "), given.concat().join(" ")),
        };
        Self { family, given, suffix }
    }
}

#[cfg(test)]
mod tests {
    use super::Name;

    #[test]
    fn every_order_gives_the_same_parts() {
        let king = Name { family: "King".into(), given: "Martin Luther".into(), suffix: "Jr.".into() };
        for written in [
            "Martin Luther King Jr.",
            "Martin Luther King, Jr.",
            "King, Martin Luther, Jr.",
            "King Jr., Martin Luther",
            "King, Jr., Martin Luther",
        ] {
            assert_eq!(Name::of(written), king, "{written}");
        }
        assert_eq!(Name::of("Bo van Elm"), Name::of("van Elm, Bo"));
    }
}
