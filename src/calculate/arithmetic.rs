//! Puts a sum's tokens in the order of a formula, which fend then works out in exact fractions.

use std::{
    sync::LazyLock,
    time::{Duration, Instant},
};

use regex::Regex;

const PATIENCE: Duration = Duration::from_millis(500);
const LONGEST_RESULT: usize = 1000;
/// fend's time to parse them grows exponentially, and cannot be interrupted.
const MOST_BRACKETS: usize = 6;
const CURRENCIES: [&str; 4] = ["$", "€", "£", "¥"];

/// Applied in order. `NUM` is a number, and `UNIT` a unit such as `km / h`.
const REORDERINGS: [(&str, &str); 28] = [
    (r"^and | and$", ""),
    (r"(NUM) to the (NUM)( power)?", "$1 ^ $2"),
    (r"to the ", "to "),
    (r"(NUM) (?:and )?\( (\d / \d) \)", "( $1 + $2 )"),
    (r"^(NUM UNIT) / (NUM UNIT)( to |$)", "( $1 ) / ( $2 )$3"),
    (r"(NUM) (hundred|thousand|million|billion|trillion|dozen)\b", "( $1 $2 )"),
    // "in" is also the inch.
    (r"(NUM) to( to |$)", "$1 inches$2"),
    (r" to to$", " to inches"),
    (r"^(NUM) feet (NUM) to ", "$1 feet $2 inches to "),
    (r"^whatpercent of (NUM) (NUM)$", "$2 outof $1"),
    (r"^(NUM) (?:to %|whatpercent) of (NUM)$", "$1 outof $2"),
    (r"^(?:whatpercent )?(NUM) outof (NUM)(?: to %| whatpercent)?$", "$1 / $2 to %"),
    (r"^% change from (NUM) to (NUM)$", "( $2 - $1 ) / $1 to %"),
    (r"^(NUM) % off (NUM)$", "$2 * ( 1 - $1 / 100 )"),
    (r"^(NUM) ([+-]) (NUM) %$", "$1 * ( 1 $2 $3 / 100 )"),
    (r"^- (NUM) from (NUM)$", "$2 - $1"),
    (r"^([+*/]|mod) (NUM) (?:and|by|to|from|/) (NUM)$", "$2 $1 $3"),
    (r"^mean of ", "mean "),
    (r"^! of (NUM)$", "$1 !"),
    (r"\b(sqrt|cbrt|ln|log|log2|sin|cos|tan) (?:of )?(NUM(?: degrees| °)?)", "$1 ( $2 )"),
    (r" of ", " * "),
    (r"^howmany (UNIT) (?:to )?((?:- )?[\d(].*)$", "$2 to $1"),
    (r"^howmany (UNIT) (?:to )?(UNIT)$", "1 $2 to $1"),
    (r"^(UNIT) to ((?:- )?[\d(].*)$", "$2 to $1"),
    (r"^howmany ", ""),
    (r" (?:to )?howmany ", " to "),
    (r" howmany$", ""),
    (r"^((?:- )?NUM (?:square |cubic )?[\p{L}°]+) ([\p{L}°]+)$", "$1 to $2"),
];

const NOTES: [(&str, &str); 3] = [
    (r"\b(cups?|pints?|quarts?|gal(lons?)?|floz|tbsp|tsp|t(able|ea)spoons?|tons?)\b", ", in US measures"),
    (r"\b(sin|cos|tan) \( [\d.]+ \)", ", with the angle in radians"),
    (r"\b(months|years)\b", ", with months and years of average length"),
];

fn pattern(written: &str) -> Regex {
    let unit = r"(?:square |cubic )?[\p{L}°_]+(?: \^ \d)?(?: / \p{L}+)?";
    Regex::new(&written.replace("NUM", r"\d[\d.]*(?:e-?\d+)?").replace("UNIT", unit)).expect("a valid pattern")
}

static REORDER: LazyLock<[(Regex, &str); REORDERINGS.len()]> =
    LazyLock::new(|| REORDERINGS.map(|(from, to)| (pattern(from), to)));
static NOTE: LazyLock<[(Regex, &str); 3]> = LazyLock::new(|| NOTES.map(|(when, note)| (pattern(when), note)));
static OPERATION: LazyLock<Regex> = LazyLock::new(|| pattern(r". (?:[-+*/^!(]|to|mod)(?: |$)"));
/// What fend would take in another sense: a list for a product, "and" for a bitwise one, "+ 5%" for + 0.05, a factor
/// after a division for part of the divisor, and the "m" of "mbps" for a thousandth.
static MISREAD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[\d)] \d|\band\b|. [+-] NUM %(?: [^*]|$)|/ .*[\d)] \(|\bm(?:bps|bits?|hz|wh?)\b"));
/// To fend it is a unit, so that 10% × 50 would be "500%".
static PERCENTAGE: LazyLock<Regex> = LazyLock::new(|| pattern("(NUM)%"));

struct Deadline(Instant);

impl fend_core::Interrupt for Deadline {
    fn should_interrupt(&self) -> bool {
        Instant::now() > self.0
    }
}

pub fn worked_out(tokens: &str) -> Option<String> {
    let signs: Vec<&str> = CURRENCIES.into_iter().filter(|sign| tokens.contains(sign)).collect();
    let plain: Vec<&str> = tokens.split(' ').filter(|token| !signs.contains(token)).collect();
    let formula = REORDER.iter().fold(plain.join(" "), |text, (from, to)| from.replace_all(&text, *to).into_owned());
    let formula = of_list(&formula).unwrap_or(formula);
    let is_exchange = signs.len() > 1 || (!signs.is_empty() && formula.contains(" to "));
    if is_exchange
        || !formula.contains(char::is_numeric)
        || !OPERATION.is_match(&formula)
        || MISREAD.is_match(&formula)
        || formula.matches('(').count() > MOST_BRACKETS
    {
        return None;
    }
    let compact = formula.replace(" %", "%").replace("to%", "to %").replace("( ", "(").replace(" )", ")");
    let compact = compact.replace(" !", "!").replace(" ^ ", "^");
    let compact = compact.strip_prefix("- ").map_or(compact.clone(), |rest| format!("-{rest}"));
    let mut result = evaluated(&compact)?;
    // Ten decimals say too little of a very small number.
    if result.starts_with("approx. 0") && !result.starts_with("approx. 0.") || result.starts_with("approx. 0.000") {
        result = evaluated(&format!("({compact}) to 6 sf"))?;
    }
    let (relation, value) = result.strip_prefix("approx. ").map_or(("=", &*result), |value| ("≈", value));
    let reading = compact.rsplit_once(" to ").map_or(&*compact, |(quantity, _)| quantity).replace('*', "×");
    let note: String = NOTE.iter().filter(|(when, _)| when.is_match(&formula)).map(|(_, note)| *note).collect();
    Some(format!("{reading} {relation} {}{value}{note}", signs.concat()))
}

/// A sum or a mean of numbers that are joined by "and".
fn of_list(formula: &str) -> Option<String> {
    let (operation, list) = formula.split_once(' ')?;
    let numbers: Vec<&str> = list.split(' ').filter(|token| *token != "and").collect();
    numbers.iter().try_for_each(|number| number.parse::<f64>().map(drop).ok())?;
    match operation {
        "+" => Some(numbers.join(" + ")),
        "mean" => Some(format!("( {} ) / {}", numbers.join(" + "), numbers.len())),
        _ => None,
    }
}

fn evaluated(formula: &str) -> Option<String> {
    let (mut context, deadline) = (fend_core::Context::new(), Deadline(Instant::now() + PATIENCE));
    let formula = PERCENTAGE.replace_all(formula, "($1 / 100)");
    let result = fend_core::evaluate_with_interrupt(&formula, &mut context, &deadline).ok()?;
    let is_number =
        |text: &&str| text.trim_start_matches("approx. ").trim_start_matches('-').starts_with(char::is_numeric);
    Some(result.get_main_result()).filter(|text| is_number(text) && text.len() <= LONGEST_RESULT).map(str::to_owned)
}
