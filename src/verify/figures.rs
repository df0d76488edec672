//! The figures and dates in an English text, by value, so that other spellings of one value agree.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use super::units::{self, Meanings};
use crate::text::{self, terms};

const CARDINALS: [&str; 20] = [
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
const HEDGES: [&str; 11] =
    ["about", "around", "nearly", "almost", "roughly", "approximately", "over", "than", "some", "estimated", "under"];

/// People round what they convert.
const CONVERSION_ERROR: f64 = 0.035;
/// A writer may count up to so many things for itself.
const LARGEST_OWN_COUNT: f64 = 12.0;

static POWER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:\^[{(]?[-−]?[0-9]+(?:\.[0-9]+)?[})]?|⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]+)").expect("a valid pattern")
});
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]{1,3}(?:[, \u{a0}\u{202f}][0-9]{3})+\b(?:\.[0-9]+)?|[0-9]+(?:\.[0-9]+)?|[A-Za-z]+").expect("a valid pattern")
});

#[derive(Clone, Debug, PartialEq)]
pub struct Figure {
    written: String,
    start: usize,
    /// Where it stands with its unit.
    pub span: Range<usize>,
    units: Meanings,
    /// The terms of the next words, which say what is counted.
    counted: Vec<u32>,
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
    fn exact(token: &regex::Match, value: f64, kind: Kind) -> Self {
        let (written, start, span) = (token.as_str().to_owned(), token.start(), token.range());
        Self { written, start, span, units: Vec::new(), counted: Vec::new(), value, tolerance: 0.0, kind }
    }

    pub fn is_among(&self, others: &[Figure]) -> bool {
        others.iter().any(|other| self.is_equal_as_written(other) || self.is_converted_from(other))
    }

    fn has_number_of(&self, other: &Self) -> bool {
        (self.kind == Kind::Month) == (other.kind == Kind::Month)
            && (self.value - other.value).abs() <= self.tolerance + 1e-9 * self.value.abs()
    }

    fn is_equal_as_written(&self, other: &Self) -> bool {
        self.has_number_of(other) && (self.units.is_empty() || other.units.is_empty() || self.shares_unit_with(other))
    }

    fn shares_unit_with(&self, other: &Self) -> bool {
        self.units.iter().any(|unit| other.units.contains(unit))
    }

    fn is_converted_from(&self, other: &Self) -> bool {
        let mut amounts = self
            .units
            .iter()
            .flat_map(|ours| other.units.iter().filter_map(|theirs| theirs.convert(other.value, ours)));
        let tolerance = self.tolerance.max(CONVERSION_ERROR * self.value.abs()) + 1e-9;
        !self.shares_unit_with(other) && amounts.any(|amount| (amount - self.value).abs() <= tolerance)
    }

    /// Whether the other has this number, with another unit.
    pub fn differs_in_unit_from(&self, other: &Self) -> bool {
        self.has_number_of(other) && !self.is_equal_as_written(other)
    }

    /// Whether the other measures or counts the same sort of thing.
    pub fn is_like(&self, other: &Self) -> bool {
        let sort = |figure: &Self| (figure.kind == Kind::Month, figure.is_year());
        self.shares_unit_with(other)
            || self.counted.iter().any(|term| other.counted.contains(term))
            || (sort(self) == sort(other) && sort(self) != (false, false))
    }

    fn is_year(&self) -> bool {
        self.units.is_empty() && (1000.0..2200.0).contains(&self.value) && !self.written.contains([',', '.'])
    }

    /// As in "three steps", which a source may list and never count.
    pub fn may_be_own_count(&self) -> bool {
        let is_small = self.value.fract() == 0.0 && (2.0..=LARGEST_OWN_COUNT).contains(&self.value);
        let is_word = self.written.starts_with(char::is_alphabetic);
        self.kind == Kind::Number && is_small && self.units.is_empty() && (is_word || !self.counted.is_empty())
    }
}

/// The figures that a claim asserts.
pub fn asserted(text: &str) -> Vec<Figure> {
    all(text).into_iter().filter(|figure| figure.kind != Kind::Incidental).collect()
}

/// The claim with each amount spelled as the source spells it, because models compare spellings, not values.
pub fn respelled(claim: &str, source: &str) -> String {
    // Part of a date or of a range of years does not read as its value alone.
    let stands_alone = |figure: &Figure| {
        figure.kind == Kind::Number && matches!(&all(&figure.written)[..], [alone] if alone.value == figure.value)
    };
    let stated: Vec<Figure> = all(source).into_iter().filter(stands_alone).collect();
    let (mut respelled, mut untouched) = (claim.to_owned(), claim.len());
    for figure in all(claim).iter().rev().filter(|figure| stands_alone(figure)) {
        if figure.span.end > untouched {
            continue;
        }
        untouched = figure.span.start;
        if let Some(same) = stated.iter().find(|other| other.value == figure.value) {
            respelled.replace_range(figure.start..figure.start + figure.written.len(), &same.written);
        } else if let Some(same) = stated.iter().find(|other| figure.is_converted_from(other)) {
            respelled.replace_range(figure.span.clone(), &source[same.span.clone()]);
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

fn spelled(word: &str) -> Option<f64> {
    let place = |words: &[&str]| words.iter().position(|known| known.eq_ignore_ascii_case(word));
    place(&CARDINALS).or_else(|| place(&ORDINALS)).or_else(|| Some(20 + 10 * place(&TENS)?)).map(|value| value as f64)
}

/// A small letter is a scale only after a currency sign: `$5m` is money and `5 m` is a length.
fn scale(word: &str, is_money: bool) -> Option<f64> {
    match (word.to_ascii_lowercase().as_str(), is_money || ["M", "B"].contains(&word)) {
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
        let exact = |value: f64, kind| Figure::exact(token, value, kind);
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
        } else if ["a", "an"].contains(&token.as_str())
            && let Some((units, _)) = units::opening(after)
        {
            figures.push(Figure { units, ..exact(1.0, Kind::Incidental) });
        }
        at += 1;
    }
    share_units_across_ranges(text, &mut figures);
    figures
}

/// "5 to 10%" and "$5–10 million" give one unit and scale to both ends.
fn share_units_across_ranges(text: &str, figures: &mut [Figure]) {
    for second in 1..figures.len() {
        let [low, high] = &mut figures[second - 1..=second] else { continue };
        let is_range =
            text.get(low.span.end..high.span.start).is_some_and(|gap| ["-", "–", "to"].contains(&gap.trim()));
        let scale = high.written.trim_start_matches(|c: char| !c.is_alphabetic());
        if let Some(scale) = self::scale(scale, true).filter(|scale| is_range && low.value * scale <= high.value) {
            low.value *= scale;
        }
        match (low.units.is_empty(), high.units.is_empty()) {
            (true, false) if is_range && !low.is_year() => low.units.clone_from(&high.units),
            (false, true) if is_range && low.span.start < low.start => high.units.clone_from(&low.units),
            _ => {}
        }
    }
}

/// `base` to the power that opens the text, and the length of that power.
fn power_of(base: f64, text: &str) -> Option<(f64, usize)> {
    let written = POWER.find(text)?.as_str();
    let exponent =
        written.nfkd().collect::<String>().replace('−', "-").trim_matches(['^', '{', '(', '}', ')']).parse().ok()?;
    Some((base.powf(exponent), written.len())).filter(|(value, _)| value.is_finite())
}

/// The number that starts at a token, and how many tokens it takes.
fn number(text: &str, tokens: &[regex::Match], start: usize) -> Option<(Figure, usize)> {
    let (first, before) = (tokens[start].as_str(), &text[..tokens[start].start()]);
    let digits: String = first.chars().filter(|c| c.is_ascii_digit() || *c == '.').collect();
    let mut value: f64 = digits.parse().ok().or_else(|| spelled(first)).or_else(|| scale(first, false))?;
    let mut step = digits.split_once('.').map_or(1.0, |(_, decimals)| 0.1_f64.powi(decimals.len() as i32));
    let (mut total, mut end) = (0.0, start + 1);
    // After other numbers, a raised figure is likelier a footnote's mark.
    let power = ["10", "2"].contains(&first).then(|| power_of(value, &text[tokens[start].end()..])).flatten();
    let power_end = tokens[start].end() + power.map_or(0, |(_, length)| length);
    value = power.map_or(value, |(raised, _)| raised);
    end += tokens[end..].iter().take_while(|token| token.start() < power_end).count();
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
    let kind = if is_incidental { Kind::Incidental } else { Kind::Number };
    let mut figure = Figure { tolerance, ..Figure::exact(&tokens[start], value, kind) };
    figure.span.end = tokens[end - 1].end().max(power_end);
    figure.written = text[figure.span.clone()].to_owned();
    let after = text::first_chars(&text[figure.span.end..], 40);
    if let Some((units, length)) = units::closing(before) {
        (figure.units, figure.span.start) = (units, figure.start - length);
    } else if let Some((units, length)) = units::opening(after) {
        (figure.units, figure.span.end) = (units, figure.span.end + length);
    } else if let Some(words) = after.strip_prefix([' ', '-']) {
        let is_content = |word: &&str| word.starts_with(char::is_alphabetic) && !terms::is_stop_word(word);
        figure.counted = words.split(' ').take(2).take_while(is_content).flat_map(terms::hashed_terms).collect();
    }
    Some((figure, end - start))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_power_is_one_value_however_it_is_written() {
        assert!(["10^6", "10⁶", "1 million"].iter().all(|claim| agree(claim, "of \\(10^{6}\\) cells")));
    }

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
            ("200°C", "400 degrees Fahrenheit"),
            ("about 6 miles", "10 km"),
            ("48 hours", "two days"),
            ("60 minutes", "an hour"),
            ("5–10%", "5 percent to 10 per cent"),
            ("$450 billion to $455 billion", "$450-455 billion"),
            ("47 million members", "~47M"),
            ("£4", "4 pounds"),
            ("4 dollars", "US$4"),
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
        assert_eq!(respelled("It is 6.2 miles long.", "It runs for 10 km."), "It is 10 km long.");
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
            ("106 cells", "10⁶ cells"),
            ("10⁵ cells", "10⁶ cells"),
            ("2^127 keys", "2¹²⁸ keys"),
            ("100 times", "10^(2.5) times"),
            ("10^3 m", "\\(10^{-3}\\) m"),
            ("330 feet", "330 metres"),
            ("a 12-mile walk", "12 km"),
            ("200°C", "200°F"),
            ("5%", "5 percentage points"),
            ("$4", "¥4"),
            ("€4 million", "$4m"),
            ("16 MB", "16 GB"),
            ("1 mile", "1 km"),
            ("3 to 5 weeks", "3 to 5 days"),
        ] {
            assert!(!agree(claim, source), "{claim}");
        }
    }
}
