//! Reads the dates that pages and providers write.

use jiff::{civil::Date, fmt::rfc2822};

pub fn today() -> Date {
    jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::UTC).date()
}

pub fn parse(written: &str) -> Option<Date> {
    let written = written.trim();
    let numeric = || super::first_chars(written, 10).replace('/', "-").parse().ok();
    let mailed = || rfc2822::parse(written).ok().map(|time| time.date());
    let worded = || {
        let formats = ["%b %d, %Y", "%B %d, %Y", "%d %b %Y", "%d %B %Y", "%Y/%m/%d"];
        formats.iter().find_map(|format| Date::strptime(format, written).ok())
    };
    // Publishing systems write year 1 or 1970 when they do not know.
    let is_real = |date: &Date| date.year() > 1000 && *date != jiff::civil::date(1970, 1, 1);
    numeric().or_else(mailed).or_else(worded).or_else(|| ago(written)).filter(is_real)
}

/// Such as "3 days ago".
fn ago(written: &str) -> Option<Date> {
    let span: jiff::Span = written.ends_with(" ago").then(|| written.parse().ok())??;
    today().checked_add(span).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_usual_forms() {
        for written in [
            "2026-03-01",
            "2026-03-01T23:10:00-05:00",
            "2026/3/1",
            "Sun, 01 Mar 2026 08:00:00 GMT",
            "Mar 1, 2026",
            "1 March 2026",
        ] {
            assert_eq!(parse(written), Some(jiff::civil::date(2026, 3, 1)), "{written}");
        }
        assert!(parse("3 days ago").is_some_and(|date| date < today()));
        assert_eq!(parse("0001-01-01T00:00:00Z"), None);
        assert_eq!(parse("soon"), None);
    }
}
