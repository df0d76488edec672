//! The figures and dates in an English text, by value, so that other spellings of one value agree.

use std::sync::LazyLock;

use regex::Regex;

const UNITS: [&str; 20] = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
];
const ORDINALS: [&str; 21] = [
    "zeroth",
    "first",
    "second",
    "third",
    "fourth",
    "fifth",
    "sixth",
    "seventh",
    "eighth",
    "ninth",
    "tenth",
    "eleventh",
    "twelfth",
    "thirteenth",
    "fourteenth",
    "fifteenth",
    "sixteenth",
    "seventeenth",
    "eighteenth",
    "nineteenth",
    "twentieth",
];
const TENS: [&str; 8] = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];
const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
/// Each entry is the spellings of one unit.
const MEASURES: [&str; 26] = [
    "m metre meter",
    "km kilometre kilometer",
    "cm centimetre centimeter",
    "mm millimetre millimeter",
    "ft foot feet",
    "mi mile",
    "inch inche",
    "yd yard",
    "kg kilogram kilo",
    "g gram",
    "mg milligram",
    "lb pound",
    "oz ounce",
    "ton tonne",
    "l litre liter",
    "ml",
    "gallon",
    "acre",
    "ha hectare",
    "second sec",
    "minute min",
    "hour hr",
    "day",
    "week",
    "month",
    "year",
];
const HEDGES: [&str; 11] =
    ["about", "around", "nearly", "almost", "roughly", "approximately", "over", "than", "some", "estimated", "under"];

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]{1,3}(?:[, \u{a0}\u{202f}][0-9]{3})+\b(?:\.[0-9]+)?|[0-9]+(?:\.[0-9]+)?|[A-Za-z]+").expect("a valid pattern")
});

#[derive(Clone, Debug, PartialEq)]
pub struct Figure {
    written: String,
    start: usize,
    /// Its place in `MEASURES`.
    measure: Option<usize>,
    value: f64,
    /// How far off a source's figure may be, when this one is plainly rounded.
    tolerance: f64,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Number,
    Month,
    /// Can confirm a figure, but asserts none: "one of them", "first", or the 2020 in "2019–20".
    Incidental,
}

impl Figure {
    /// As written, with its unit.
    pub fn label(&self) -> String {
        let unit = self.measure.and_then(|measure| MEASURES[measure].split(' ').next());
        unit.map_or_else(|| self.written.clone(), |unit| format!("{} {unit}", self.written))
    }

    pub fn is_among(&self, others: &[Figure]) -> bool {
        let agrees = |other: &Figure| (self.value - other.value).abs() <= self.tolerance + 1e-9 * self.value.abs();
        others.iter().any(|other| {
            (self.kind == Kind::Month) == (other.kind == Kind::Month)
                && agrees(other)
                && self.measure.zip(other.measure).is_none_or(|(ours, theirs)| ours == theirs)
        })
    }
}

/// The figures that a claim asserts.
pub fn asserted(text: &str) -> Vec<Figure> {
    all(text).into_iter().filter(|figure| figure.kind != Kind::Incidental).collect()
}

/// The claim with each number spelled as the source spells it, because models compare spellings, not values.
pub fn respelled(claim: &str, source: &str) -> String {
    // Part of a date or of a range of years does not read as its value alone.
    let stands_alone = |figure: &Figure| {
        figure.kind == Kind::Number && matches!(&all(&figure.written)[..], [alone] if alone.value == figure.value)
    };
    let stated: Vec<Figure> = all(source).into_iter().filter(stands_alone).collect();
    let mut respelled = claim.to_owned();
    for figure in all(claim).iter().rev().filter(|figure| stands_alone(figure)) {
        if let Some(same) = stated.iter().find(|other| other.value == figure.value) {
            respelled.replace_range(figure.start..figure.start + figure.written.len(), &same.written);
        }
    }
    respelled
}

pub fn is_month(word: &str) -> bool {
    month(word).is_some()
}

fn month(word: &str) -> Option<usize> {
    MONTHS
        .iter()
        .position(|month| *month == word || (month.starts_with(word) && (word.len() == 3 || word == "Sept")))
        .map(|index| index + 1)
}

fn measure(word: &str) -> Option<usize> {
    MEASURES
        .iter()
        .position(|spellings| spellings.split(' ').any(|unit| unit == word || word.strip_suffix('s') == Some(unit)))
}

fn spelled(word: &str) -> Option<f64> {
    let place = |words: &[&str]| words.iter().position(|known| known.eq_ignore_ascii_case(word));
    place(&UNITS).or_else(|| place(&ORDINALS)).or_else(|| Some(20 + 10 * place(&TENS)?)).map(|value| value as f64)
}

/// One letter is a scale only after a currency sign: `$5m` is money and `5 m` is a length.
fn scale(word: &str, is_money: bool) -> Option<f64> {
    match (word.to_ascii_lowercase().as_str(), is_money) {
        ("dozen", _) => Some(12.0),
        ("hundred", _) => Some(1e2),
        ("thousand" | "k", _) => Some(1e3),
        ("million" | "mn", _) | ("m", true) => Some(1e6),
        ("billion" | "bn", _) | ("b", true) => Some(1e9),
        ("trillion" | "tn", _) | ("t", true) => Some(1e12),
        _ => None,
    }
}

pub fn all(text: &str) -> Vec<Figure> {
    let tokens: Vec<regex::Match> = TOKEN.find_iter(text).collect();
    let (mut figures, mut at) = (Vec::new(), 0);
    while let Some(token) = tokens.get(at) {
        let exact = |value: f64, kind| Figure {
            written: token.as_str().to_owned(),
            start: token.start(),
            measure: None,
            value,
            tolerance: 0.0,
            kind,
        };
        let (before, after) = (&text[..token.start()], &text[token.end()..]);
        if let Ok(date) = jiff::civil::Date::strptime("%Y-%m-%d", token.as_str()) {
            figures.extend([
                exact(date.year().into(), Kind::Number),
                exact(date.month().into(), Kind::Month),
                exact(date.day().into(), Kind::Number),
            ]);
        } else if let Some(month) = month(token.as_str()) {
            // "May" and "March" also open sentences as verbs.
            if !before.is_empty()
                || !["May", "March"].contains(&token.as_str())
                || after.trim_start().starts_with(char::is_numeric)
            {
                figures.push(exact(month as f64, Kind::Month));
            }
        } else if let Some((figure, length)) = number(text, &tokens, at) {
            let year = figures
                .last()
                .map(|year| year.value)
                .filter(|year| (1000.0..2200.0).contains(year) && before.ends_with(['-', '–', '/']));
            match year.filter(|_| token.len() == 2) {
                Some(year) => figures.extend([
                    exact(figure.value, Kind::Incidental),
                    exact(year - year % 100.0 + figure.value, Kind::Number),
                ]),
                None => figures.push(figure),
            }
            at += length - 1;
        }
        at += 1;
    }
    figures
}

/// The number that starts at a token, and how many tokens it takes.
fn number(text: &str, tokens: &[regex::Match], start: usize) -> Option<(Figure, usize)> {
    let (first, before) = (tokens[start].as_str(), &text[..tokens[start].start()]);
    let digits: String = first.chars().filter(|c| c.is_ascii_digit() || *c == '.').collect();
    let mut value = digits.parse().ok().or_else(|| spelled(first)).or_else(|| scale(first, false))?;
    let mut step = digits.split_once('.').map_or(1.0, |(_, decimals)| 0.1_f64.powi(decimals.len() as i32));
    let (mut total, mut end) = (0.0, start + 1);
    while let Some(next) =
        tokens.get(end).filter(|next| matches!(&text[tokens[end - 1].end()..next.start()], "" | " " | "-"))
    {
        let fits = |part: &f64| {
            digits.is_empty() && value % 10.0 == 0.0 && (*part < 10.0 && value != 10.0 || value % 100.0 == 0.0)
        };
        if let Some(scale) = scale(next.as_str(), before.ends_with(['$', '€', '£', '¥'])) {
            (value, step) = (value * scale, step * scale);
            if scale >= 1e3 {
                (total, value) = (total + value, 0.0);
            }
        } else if let Some(part) = spelled(next.as_str()).filter(fits) {
            (value, step) = (value + part, 1.0);
        } else if !(next.as_str() == "and"
            && step >= 100.0
            && digits.is_empty()
            && tokens.get(end + 1).is_some_and(|last| spelled(last.as_str()).is_some()))
        {
            break;
        }
        end += 1;
    }
    let is_negative = before.strip_suffix(['-', '−']).is_some_and(|rest| {
        !digits.is_empty()
            && (rest.is_empty() || rest.ends_with([' ', '(']))
            && !rest.trim_end().ends_with(char::is_numeric)
    });
    let value = (total + value) * if is_negative { -1.0 } else { 1.0 };
    let is_hedged = start > 0 && HEDGES.iter().any(|hedge| hedge.eq_ignore_ascii_case(tokens[start - 1].as_str()));
    let is_year = first.len() == 4 && digits.len() == 4 && !digits.contains('.');
    let tolerance = match () {
        () if is_hedged && !is_year => 0.05 * value.abs(),
        () if step >= 1000.0 => (step / 2.0).min(0.02 * value.abs()),
        () => 0.0,
    };
    let is_list_number = before.trim().is_empty() && first.len() < 3 && text[tokens[start].end()..].starts_with(". ");
    let is_incidental = is_list_number
        || (end == start + 1 && ["one", "first", "second", "zero"].iter().any(|word| word.eq_ignore_ascii_case(first)));
    let written = text[tokens[start].start()..tokens[end - 1].end()].to_owned();
    Some((
        Figure {
            written,
            start: tokens[start].start(),
            measure: tokens
                .get(end)
                .filter(|next| !is_year && next.start() <= tokens[end - 1].end() + 1)
                .and_then(|next| measure(next.as_str())),
            value,
            tolerance,
            kind: if is_incidental { Kind::Incidental } else { Kind::Number },
        },
        end - start,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agree(claim: &str, source: &str) -> bool {
        let claimed = asserted(claim);
        assert!(!claimed.is_empty(), "{claim}");
        claimed.iter().all(|figure| figure.is_among(&all(source)))
    }

    #[test]
    fn other_spellings_of_a_value_agree() {
        for (claim, source) in [
            ("1,200,000 people", "1.2 million people"),
            ("$1.8bn", "$1.787 billion"),
            ("twenty-five percent", "25%"),
            ("two hundred and six bones", "206 bones"),
            ("the 3rd time", "a third time"),
            ("on 1 March 2026", "2026-03-01"),
            ("in Sept. 2020", "September of 2019–20"),
            ("about 8,800 m", "8,849 m"),
            ("12.0 m", "a dozen metres"),
            ("3. Reach 100,000 readers", "100k readers"),
            ("12,500 km", "12 500 km"),
        ] {
            assert!(agree(claim, source), "{claim}");
        }
    }

    #[test]
    fn a_claim_takes_the_sources_spelling() {
        assert_eq!(
            respelled("7 of 1200 came in 2020.", "Seven of 1,200 came in 2019–20."),
            "Seven of 1,200 came in 2020."
        );
    }

    #[test]
    fn other_values_do_not() {
        for (claim, source) in [
            ("in 1934", "in 1932"),
            ("around 1950", "in 1932"),
            ("4 billion", "4 million"),
            ("2 million", "2.4 million"),
            ("on April 3", "on March 3, at 4"),
            ("12.3 m", "12.2 m"),
            ("it is -5 outside", "it is 5 outside"),
            ("seven", "seventy"),
            ("330 feet", "330 metres"),
            ("a 12-mile walk", "12 km"),
        ] {
            assert!(!agree(claim, source), "{claim}");
        }
    }
}
