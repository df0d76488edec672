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

/// `YYYY` or `YYYY-MM`, for a date that names no day.
pub fn partial(written: &str) -> Option<String> {
    let written = written.trim().trim_end_matches('/');
    let is_year = written.len() == 4 && written.bytes().all(|byte| byte.is_ascii_digit());
    let forms = if is_year {
        vec![format!("{written}/1/1")]
    } else {
        vec![format!("{}/1", written.replace('-', "/")), format!("1 {}", written.replace([',', '.'], ""))]
    };
    let first_day =
        forms.iter().filter(|_| written.len() < 16 && parse(written).is_none()).find_map(|form| parse(form))?;
    Some(first_day.strftime(if is_year { "%Y" } else { "%Y-%m" }).to_string())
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

    #[test]
    fn a_date_without_a_day_keeps_what_it_has() {
        for written in ["2019/05", "2019-05", "2019/5", "May 2019", "May, 2019"] {
            assert_eq!(partial(written).as_deref(), Some("2019-05"), "{written}");
        }
        assert_eq!(["2019", "2019-05-04", "soon", "0000"].map(partial), [Some("2019".to_owned()), None, None, None]);
    }
}
