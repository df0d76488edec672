//! Counts days between dates, and finds the date so many days from another.

use std::sync::LazyLock;

use jiff::{Span, Unit, civil::Date};
use regex::{Captures, Regex};

/// Stands for a date among the tokens.
const DATE: &str = "@";
const MONTHS: [&str; 12] = [
    "january|jan|januar|enero|janvier",
    "february|feb|februar|febrero|février",
    "march|mar|märz|marzo|mars",
    "april|apr|abril|avril",
    "may|mai|mayo",
    "june|jun|juni|junio|juin",
    "july|jul|juli|julio|juillet",
    "august|aug|agosto|août",
    "september|sept|sep|septiembre|septembre",
    "october|oct|oktober|octubre|octobre",
    "november|nov|noviembre|novembre",
    "december|dec|dezember|diciembre|décembre",
];

static WRITTEN: LazyLock<Regex> = LazyLock::new(|| {
    let month = MONTHS.join("|");
    let (day, year) = (r"([0-9]{1,2})(?:st|nd|rd|th|er|\.)?", r"(?:,? (?:de )?([0-9]{4}))?");
    let numeric = r"([0-9]{4})[-/]([0-9]{1,2})[-/]([0-9]{1,2})|([0-9]{1,2})([./])([0-9]{1,2})[./]([0-9]{4})";
    let worded = format!(r"{day} (?:of |de )?({month})\b\.?{year}|({month})\.? {day}{year}");
    let near = r"(today|now|heute|hoy|aujourd'hui)|(tomorrow)|(yesterday)";
    Regex::new(&format!(r"(?i)\b(?:{numeric}|{worded}|{near})\b")).expect("a valid pattern")
});

#[derive(Clone, Copy)]
pub struct Written {
    date: Date,
    has_year: bool,
}

/// None if a date does not exist, or its day cannot be told from its month.
pub fn without_dates(message: &str, today: Date) -> Option<(String, Vec<Written>)> {
    let dates = WRITTEN.captures_iter(message).map(|found| written(&found, today)).collect::<Option<_>>()?;
    Some((WRITTEN.replace_all(message, DATE).into_owned(), dates))
}

fn written(found: &Captures, today: Date) -> Option<Written> {
    let parts: Vec<&str> = found.iter().skip(1).map(|part| part.map_or("", |part| part.as_str())).collect();
    let number = |at: usize| parts[at].parse::<i16>().ok();
    let month = |at: usize| {
        let name = parts[at].to_lowercase();
        MONTHS.iter().zip(1..).find(|(names, _)| names.split('|').any(|known| known == name)).map(|it| it.1)
    };
    let (year, month, day) = match parts.iter().position(|part| !part.is_empty())? {
        0 => (number(0), number(1)?, number(2)?),
        3 => match (number(3)?, number(5)?) {
            (day, month) if parts[4] == "." || day > 12 || day == month => (number(6), month, day),
            (month, day) if day > 12 => (number(6), month, day),
            _ => return None,
        },
        7 => (number(9), month(8)?, number(7)?),
        10 => (number(12), month(10)?, number(11)?),
        13 => return Some(Written { date: today, has_year: true }),
        14 => return Some(Written { date: today.tomorrow().ok()?, has_year: true }),
        _ => return Some(Written { date: today.yesterday().ok()?, has_year: true }),
    };
    let date = Date::new(year.unwrap_or(today.year()), month.try_into().ok()?, day.try_into().ok()?).ok()?;
    Some(Written { date, has_year: year.is_some() })
}

impl Written {
    /// With no year, the nearest such day after the other one, or with a `direction` of -1 before it.
    fn beyond(self, other: Date, direction: i16) -> Option<Date> {
        if self.has_year {
            return Some(self.date);
        }
        let in_year = |year: i16| self.date.with().year(year).build().ok();
        let same_year = in_year(other.year())?;
        if same_year.cmp(&other) as i16 == -direction { in_year(other.year() + direction) } else { Some(same_year) }
    }
}

pub fn worked_out(tokens: &str, dates: &[Written], today: Date) -> Option<String> {
    let tokens: Vec<&str> = tokens.split(' ').filter(|token| !matches!(*token, "howmany" | "of")).collect();
    let (asks_weekday, tokens) = tokens.strip_prefix(&["weekday"]).map_or((false, &tokens[..]), |rest| (true, rest));
    match (tokens, dates) {
        ([DATE], [only]) if asks_weekday || only.date.since(today).ok()?.get_days().abs() == 1 => {
            Some(format!("{} is a {}.", only.date.strftime("%-d %B %Y"), only.date.strftime("%A")))
        }
        ([unit, "from", DATE, "and" | "to" | "until", DATE] | [unit, DATE, "to" | "until", DATE], [first, last]) => {
            let first = if last.has_year { first.beyond(last.date, -1)? } else { first.date };
            between(first, last.beyond(first, 1)?, unit)
        }
        ([DATE, "-", DATE], [last, first]) => between(first.date, last.date, "days"),
        ([DATE, "-" | "to" | "until", DATE, "to", unit], [first, last]) => between(first.date, last.date, unit),
        ([unit, "until" | "to" | "before", DATE], [last]) => between(today, last.beyond(today, 1)?, unit),
        ([unit, "since" | "ago", DATE], [first]) => between(first.beyond(today, -1)?, today, unit),
        ([count, unit, "from", DATE] | [DATE, "+", count, unit] | ["+", count, unit, "to", DATE], [start]) => {
            moved(start.date, count, unit, 1)
        }
        ([count, unit, "before", DATE] | [DATE, "-", count, unit] | ["-", count, unit, "from", DATE], [start]) => {
            moved(start.date, count, unit, -1)
        }
        ([count, unit, "ago"] | ["before", count, unit], []) => moved(today, count, unit, -1),
        (["to", count, unit], []) => moved(today, count, unit, 1),
        _ => None,
    }
}

fn shown(date: Date) -> String {
    date.strftime("%A, %-d %B %Y").to_string()
}

fn counted(count: i64, unit: &str) -> String {
    format!("{count} {}", if count == 1 { unit.trim_end_matches('s') } else { unit })
}

fn between(one: Date, other: Date, unit: &str) -> Option<String> {
    let (first, last) = (one.min(other), one.max(other));
    let units = [("years", Unit::Year), ("months", Unit::Month), ("weeks", Unit::Week), ("days", Unit::Day)];
    let span = first.until((units.into_iter().find(|(name, _)| *name == unit)?.1, last)).ok()?;
    let counts = [span.get_years().into(), span.get_months(), span.get_weeks(), span.get_days()];
    let parts = counts.into_iter().zip(units).filter(|(count, (name, _))| *count != 0 || *name == unit);
    let length: Vec<String> = parts.map(|(count, (name, _))| counted(count.into(), name)).collect();
    Some(format!("From {} to {} is {}.", shown(first), shown(last), length.join(" and ")))
}

fn moved(start: Date, count: &str, unit: &str, direction: i64) -> Option<String> {
    let span: Span =
        format!("{count} {unit}").parse().ok().filter(|_| matches!(unit, "days" | "weeks" | "months" | "years"))?;
    let (end, side) = (start.checked_add(span * direction).ok()?, if direction > 0 { "after" } else { "before" });
    Some(format!("{} {side} {} is {}.", counted(count.parse().ok()?, unit), shown(start), shown(end)))
}
