//! Tells a text's language. Questions are too short for letter statistics alone, so common words vote first.

use std::collections::HashSet;

use whatlang::{Lang, Script};

use super::{first_chars, terms};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Language(Lang);

const COMMON_WORDS: [(Lang, &str); 9] = [
    (
        Lang::Eng,
        "the what which who how why when where is are was were did does do of and in to for with that this has have a an on it many as by from be or at",
    ),
    (
        Lang::Deu,
        "der die das was wer wie wieso weshalb woher wodurch wofür warum wann wo welche welcher welches welchem welchen ist sind wurde wurden hat und von in für mit den dem des ein eine im viele nicht wird gibt es war an",
    ),
    (
        Lang::Spa,
        "el la los las qué que quién quiénes cómo cuál cuáles cuándo dónde cuántos cuántas cuánto por es son fue de del y en para con un una se al a",
    ),
    (
        Lang::Fra,
        "le la les que qui quoi quel quelle quels quelles comment pourquoi quand où combien est sont de du des et en pour avec un une dans ce il a",
    ),
    (
        Lang::Ita,
        "il lo la gli le che chi cosa come perché quando dove quale quali quanti quanto è sono di del della e in per con un una si a",
    ),
    (
        Lang::Por,
        "o a os as que quem como qual quais quando onde quantos quanto por é são foi de do da dos e em para com um uma no na não",
    ),
    (
        Lang::Nld,
        "de het een wat wie hoe waarom wanneer waar welke hoeveel is zijn was werd van en in voor met dat niet op",
    ),
    (Lang::Pol, "co kto jak dlaczego kiedy gdzie który która ile jest są był w z na się czy jaki jaka jakie nie to do"),
    (Lang::Swe, "vad vem hur varför när var vilken vilket vilka är och av på för med det en ett som inte"),
];

/// Common words elsewhere that English questions have too, if only in names.
const ALSO_ENGLISH: [&str; 22] = [
    "die", "war", "hat", "den", "von", "der", "van", "met", "los", "las", "del", "son", "con", "per", "come", "com",
    "est", "des", "les", "pour", "med", "dos",
];

const CODES: [(Lang, &str); 36] = [
    (Lang::Eng, "en"),
    (Lang::Deu, "de"),
    (Lang::Spa, "es"),
    (Lang::Fra, "fr"),
    (Lang::Ita, "it"),
    (Lang::Por, "pt"),
    (Lang::Nld, "nl"),
    (Lang::Pol, "pl"),
    (Lang::Swe, "sv"),
    (Lang::Rus, "ru"),
    (Lang::Ukr, "uk"),
    (Lang::Ara, "ar"),
    (Lang::Pes, "fa"),
    (Lang::Urd, "ur"),
    (Lang::Heb, "he"),
    (Lang::Hin, "hi"),
    (Lang::Ben, "bn"),
    (Lang::Tam, "ta"),
    (Lang::Cmn, "zh"),
    (Lang::Jpn, "ja"),
    (Lang::Kor, "ko"),
    (Lang::Tha, "th"),
    (Lang::Vie, "vi"),
    (Lang::Ind, "id"),
    (Lang::Tur, "tr"),
    (Lang::Ell, "el"),
    (Lang::Ces, "cs"),
    (Lang::Ron, "ro"),
    (Lang::Hun, "hu"),
    (Lang::Fin, "fi"),
    (Lang::Dan, "da"),
    (Lang::Nob, "no"),
    (Lang::Bul, "bg"),
    (Lang::Srp, "sr"),
    (Lang::Cat, "ca"),
    (Lang::Hrv, "hr"),
];

impl Language {
    pub const ENGLISH: Self = Self(Lang::Eng);

    pub fn of(text: &str) -> Self {
        let sample = first_chars(text, 1200);
        let words: Vec<String> = terms::words(sample).map(str::to_lowercase).collect();
        let (voted, votes) = vote(&words);
        let is_latin = |word: &&String| word.chars().all(|c| c < '\u{370}' || ('\u{1e00}'..'\u{1f00}').contains(&c));
        let other_script: Vec<&str> = words.iter().filter(|word| !is_latin(word)).map(String::as_str).collect();
        let other_script = other_script.join(" ");
        // Questions in any language borrow names in Latin letters, but not English grammar.
        if super::word_count(&other_script) > votes * 2 {
            return Self(by_script(&other_script));
        }
        if votes >= 2 && (votes * 10 >= words.len() || voted == Lang::Eng) {
            return Self(voted);
        }
        let agrees = || whatlang::Detector::with_allowlist(vec![Lang::Eng, voted]).detect_lang(sample) == Some(voted);
        let is_telling = |word: &String| {
            word.len() > 2 && !ALSO_ENGLISH.contains(&word.as_str()) && Self(voted).is_common_word(word)
        };
        if voted != Lang::Eng && words.iter().any(is_telling) && agrees() {
            return Self(voted);
        }
        let has_accents = words.iter().any(|word| !word.is_ascii());
        let guess = whatlang::detect(sample)
            .filter(|guess| guess.is_reliable() || (has_accents && votes == 0 && words.len() > 3));
        Self(guess.map_or(if has_accents { voted } else { Lang::Eng }, |guess| guess.lang()))
    }

    pub fn is_english(self) -> bool {
        self == Self::ENGLISH
    }

    /// The ISO 639-1 code, for the languages that search providers know.
    pub fn code(self) -> Option<&'static str> {
        CODES.iter().find(|(lang, _)| *lang == self.0).map(|(_, code)| *code)
    }

    pub fn name(self) -> &'static str {
        if self.0 == Lang::Cmn { "Chinese" } else { self.0.eng_name() }
    }

    /// The text's terms, without those of this language's commonest words.
    pub fn telling_terms(self, text: &str) -> HashSet<u32> {
        terms::words(text)
            .filter(|word| !self.is_common_word(&word.to_lowercase()))
            .flat_map(terms::hashed_terms)
            .collect()
    }

    pub fn is_common_word(self, lowercase: &str) -> bool {
        let listed = |(lang, common): &(Lang, &str)| *lang == self.0 && common.split(' ').any(|word| word == lowercase);
        COMMON_WORDS.iter().any(listed) || (self.is_english() && terms::is_stop_word(lowercase))
    }
}

/// English wins a tie.
fn vote(words: &[String]) -> (Lang, usize) {
    let votes = COMMON_WORDS.iter().map(|(lang, common)| {
        let common: Vec<&str> = common.split(' ').collect();
        (*lang, words.iter().filter(|word| common.contains(&word.as_str())).count())
    });
    votes.rev().max_by_key(|(_, count)| *count).unwrap_or((Lang::Eng, 0))
}

/// An unsure guess gives way to the script's most used language, unless a letter rules that out.
fn by_script(text: &str) -> Lang {
    let Some(guess) = whatlang::detect(text) else { return Lang::Eng };
    match guess.script() {
        _ if guess.is_reliable() => guess.lang(),
        Script::Cyrillic if text.contains(['і', 'ї', 'є']) => Lang::Ukr,
        Script::Cyrillic => Lang::Rus,
        Script::Arabic if !text.contains(['پ', 'چ', 'گ', 'ی', 'ک']) => Lang::Ara,
        Script::Devanagari => Lang::Hin,
        Script::Hebrew => Lang::Heb,
        _ => guess.lang(),
    }
}

#[cfg(test)]
mod tests {
    use super::Language;

    #[test]
    fn short_questions_are_placed() {
        for (question, code) in [
            ("tide tables", "en"),
            ("Who is Beyoncé?", "en"),
            ("la liga standings", "en"),
            ("What is the meaning of 潮汐?", "en"),
            ("Wie entstehen die Gezeiten?", "de"),
            ("Steigen Ebbe und Flut?", "de"),
            ("Die Hard sequel release date?", "en"),
            ("¿Qué causa las mareas?", "es"),
            ("Pourquoi la mer monte-t-elle ?", "fr"),
            ("Что вызывает приливы?", "ru"),
            ("Что такое Rust borrow checker?", "ru"),
            ("ما سبب المد والجزر؟", "ar"),
            ("ज्वार क्यों आता है?", "hi"),
            ("潮汐是怎么形成的？", "zh"),
            ("潮の満ち引きはなぜ起こるのですか", "ja"),
        ] {
            assert_eq!(Language::of(question).code(), Some(code), "{question}");
        }
    }
}
