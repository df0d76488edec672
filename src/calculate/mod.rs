//! Works out arithmetic, units and dates, with no model. A message with a word that is not understood is left alone,
//! because dropping that word could change the sum.

mod arithmetic;
mod calendar;
mod vocabulary;

use jiff::{Timestamp, civil::Date};

use crate::text::language::Language;

const MOST_CHARS: usize = 200;

/// The question as it was read, with its result.
pub fn worked_out(message: &str, today: Date) -> Option<String> {
    if message.chars().nth(MOST_CHARS).is_some() {
        return None;
    }
    let language = Language::of(message);
    let (message, dates) = calendar::without_dates(message, today)?;
    let tokens = vocabulary::tokens(&message, language)?;
    calendar::worked_out(&tokens, &dates, today)
        .or_else(|| dates.is_empty().then(|| arithmetic::worked_out(&tokens))?)
}

pub fn now(time: Timestamp) -> String {
    time.strftime("It is %A, %-d %B %Y, at %H:%M in UTC.").to_string()
}

#[cfg(test)]
mod tests {
    use super::worked_out;

    const TODAY: jiff::civil::Date = jiff::civil::date(2026, 3, 1);

    fn assert_gives(cases: &[(&str, &str)]) {
        let wrong = cases.iter().map(|(asked, wanted)| (asked, worked_out(asked, TODAY).unwrap_or_default(), wanted));
        let goes_on = |rest: &str| rest.starts_with(|c: char| c.is_numeric() || c == '%');
        let has = |given: &str, wanted: &str| given.split_once(wanted).is_some_and(|(_, rest)| !goes_on(rest));
        let wrong: Vec<_> = wrong.filter(|(_, given, wanted)| !has(given, wanted)).collect();
        assert!(wrong.is_empty(), "{wrong:#?}");
    }

    #[test]
    fn sums_are_exact_and_show_how_they_were_read() {
        assert_gives(&[
            ("what's 12.5% of 1,480?", "12.5% × 1480 = 185"),
            ("0.1+0.2", "= 0.3"),
            ("2 ** 70", "= 1180591620717411303424"),
            ("19x21=", "= 399"),
            ("(4 + 5) * -3", "= -27"),
            ("80 + 15%", "= 92"),
            ("30% off $45", "= $31.5"),
            ("18% tip on 50", "= 9"),
            ("12 is what percent of 48", "= 25%"),
            ("what percentage of 48 is 12?", "= 25%"),
            ("percent change from 40 to 50", "= 25%"),
            ("split 90 between 4 people", "= 22.5"),
            ("divide 91 by 7", "= 13"),
            ("subtract 8 from 3", "= -5"),
            ("sum of 3, 4 and 5", "= 12"),
            ("average of 3, 4 and 8", "= 5"),
            ("seven times twelve", "= 84"),
            ("cube root of 343", "= 7"),
            ("sqrt 16 + 9", "= 13"),
            ("13 squared", "= 169"),
            ("4½ * 2", "= 9"),
            ("100 km / 4 hours", "= 25 km / h"),
            ("2 to the 10th power", "= 1024"),
            ("a third of 2 million", "≈ 666666.6666666667"),
            ("Wie viel ist 2,5 mal 1.000?", "= 2500"),
            ("Сколько будет 6*7?", "= 42"),
            ("6乘以7等于多少", "= 42"),
        ]);
    }

    #[test]
    fn units_are_converted_whichever_comes_first() {
        assert_gives(&[
            ("-40 degrees fahrenheit in c", "= -40 °C"),
            ("how many feet are in a mile?", "= 5280 feet"),
            ("2 miles is how many km", "= 3.218688 km"),
            ("cm in 3 in", "= 7.62 cm"),
            ("5 feet 10 inches to cm", "= 177.8 cm"),
            ("6 ft 1 in cm", "= 185.42 cm"),
            ("5'10\" in cm", "= 177.8 cm"),
            ("36 km/h in meters per second", "= 10 "),
            ("2 gb to mb", "= 2000 MB"),
            ("100 sq ft in square meters", "= 9.290304"),
            ("1 cup in ml", "US measures"),
            ("¿Cuántos metros son 3 kilómetros?", "= 3000 m"),
            ("1 nm in miles", "≈ 0.000000000000621371"),
        ]);
    }

    #[test]
    fn dates_are_counted_on_the_calendar() {
        assert_gives(&[
            ("days from 2023-12-31 to March 1st, 2024", "is 61 days"),
            ("how many weeks until 29 March?", "is 4 weeks"),
            ("how many days since 25 december", "is 66 days"),
            ("one month after 31 January 2024", "Thursday, 29 February 2024"),
            ("what date was 10 days ago", "19 February 2026"),
            ("90 days from now", "30 May 2026"),
            ("what day of the week was July 20, 1969", "Sunday"),
            ("Wie viele Tage zwischen 1.1.2024 und 1.2.2024?", "is 31 days"),
        ]);
    }

    #[test]
    fn what_is_not_wholly_understood_is_left_for_a_search() {
        for message in [
            "the 80/20 rule",
            "1984",
            "5 km",
            "2024-03-01",
            "median of 1 + 2",
            "50 dollars in euros",
            "$50 in €",
            "2 cups of flour in grams",
            "days between 03/04/2024 and 05/06/2024",
            "working days until 29 March",
            "days until 30 February 2027",
            "1/0",
            "9^9^9^9",
            "12 14 + 1",
            "6 and 3 + 1",
            "10 * 5 + 20%",
            "8 / 2(2 + 2)",
            "0x10 + 1",
            "1.500 * 4",
            "100 mbps in bps",
            &format!("{}1", "1(".repeat(40)),
        ] {
            assert_eq!(worked_out(message, TODAY), None, "{message}");
        }
    }

    #[test]
    fn random_messages_never_panic() {
        let pieces = "1 2,5 99999999999 . % ( ) - ^ / ! to in of and days ago May 2024-01-31 how many é 乘 ' sqrt km";
        let (mut random, pieces) = (fastrand::Rng::with_seed(5), pieces.split(' ').collect::<Vec<_>>());
        for _ in 0..300 {
            let words: Vec<&str> = (0..random.usize(..6)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            assert!(worked_out(&words.join(" "), TODAY).is_none_or(|text| text.len() < 3000));
        }
    }
}
