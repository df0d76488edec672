//! The sources that threads cite, for reference managers.

use std::collections::HashSet;

use super::names::Name;
use crate::{
    domain::{Source, Thread},
    text::{self, terms},
};

/// Each once, in the order in which they first appear.
pub fn cited(threads: &[Thread]) -> impl Iterator<Item = &Source> {
    let mut seen = HashSet::new();
    let sources = threads
        .iter()
        .flat_map(Thread::answers)
        .flat_map(|answer| answer.sources.iter().filter(|source| answer.cites(source.n)));
    sources.filter(move |source| seen.insert(source.reference.doi.as_ref().unwrap_or(&source.url)))
}

/// Empty if it has only a byline, which may name a body or several people and so is kept whole.
fn authors(source: &Source) -> Vec<Name> {
    let byline = source.author.as_deref().filter(|byline| byline.contains(';') && source.reference.authors.is_empty());
    let listed =
        source.reference.authors.iter().map(String::as_str).chain(byline.into_iter().flat_map(|it| it.split(';')));
    listed.filter(|name| !name.trim().is_empty() && !name.ends_with('…')).map(Name::of).collect()
}

fn joined(parts: [&str; 3]) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
}

fn is_article(source: &Source) -> bool {
    source.reference.venue.is_some()
}

fn venue(source: &Source) -> Option<&str> {
    source.reference.venue.as_deref().or(source.site_beside_title())
}

fn year(source: &Source) -> Option<&str> {
    source.date().map(|date| text::first_chars(date, 4))
}

/// For a reader, in the order of the alphabet. Each entry comes with its address and the day on which it was read.
pub fn entries(threads: &[Thread]) -> Vec<(String, String, &str)> {
    let entries = cited(threads).map(|source| {
        let address = source.reference.doi.as_ref().map_or(source.url.clone(), |doi| format!("https://doi.org/{doi}"));
        (entry(source), address, text::first_chars(&source.fetched, 10))
    });
    let mut entries: Vec<_> = entries.collect();
    entries.sort_by_cached_key(|(entry, ..)| entry.to_lowercase());
    entries
}

/// Authors, year, title and venue.
fn entry(source: &Source) -> String {
    let names: Vec<String> =
        authors(source).iter().map(|name| joined([&name.family, &name.given, &name.suffix])).collect();
    let who = Some(names.join("; ")).filter(|names| !names.is_empty()).or(source.author.clone());
    let date = format!("({})", year(source).unwrap_or("n.d."));
    let opening = match who {
        Some(who) => vec![format!("{who} {date}"), source.title.clone()],
        None => vec![format!("{} {date}", source.title)],
    };
    let ended = opening
        .iter()
        .map(String::as_str)
        .chain(venue(source).filter(|venue| *venue != source.title))
        .map(text::one_line)
        .map(|it| if it.ends_with(['.', '?', '!']) { it } else { it + "." });
    ended.collect::<Vec<_>>().join(" ")
}

pub fn bibtex(threads: &[Thread]) -> String {
    let mut keys = HashSet::new();
    let entries = cited(threads).map(|source| {
        let stem = key_stem(source);
        let mut candidates = [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}-{number}")));
        let key = candidates.find(|key| keys.insert(key.clone())).unwrap_or_default();
        let listed = authors(source).into_iter().map(|Name { family, given, suffix }| {
            let name = tex(&joined([&family, &suffix, &given]));
            if name.split(' ').any(|word| word == "and") { format!("{{{name}}}") } else { name }
        });
        let author = Some(listed.collect::<Vec<_>>().join(" and "))
            .filter(|names| !names.is_empty())
            .or(source.author.as_deref().map(|byline| format!("{{{}}}", tex(byline))));
        let fields = [
            ("title", Some(format!("{{{}}}", tex(&source.title)))),
            ("author", author),
            ("journal", source.reference.venue.as_deref().map(tex)),
            ("howpublished", source.site_beside_title().filter(|_| !is_article(source)).map(tex)),
            ("year", year(source).map(tex)),
            ("date", source.date().map(str::to_owned)),
            ("doi", source.reference.doi.as_deref().map(verbatim)),
            ("url", Some(verbatim(&source.url))),
            ("urldate", Some(text::first_chars(&source.fetched, 10).to_owned())),
        ];
        let fields = fields.into_iter().filter_map(|(name, value)| Some(format!("  {name} = {{{}}},\n", value?)));
        format!("@{}{{{key},\n{}}}\n", if is_article(source) { "article" } else { "misc" }, fields.collect::<String>())
    });
    let entries: Vec<String> = entries.collect();
    if entries.is_empty() { "% This thread cites no sources.\n".to_owned() } else { entries.join("\n") }
}

/// The first author's family name or else the site, the year, and the title's first telling word.
fn key_stem(source: &Source) -> String {
    let author = authors(source).into_iter().next().or(source.author.as_deref().map(Name::of));
    let family = author.as_ref().and_then(|name| name.family.split(' ').next_back());
    let word = terms::words(&source.title).find(|word| !terms::is_stop_word(&word.to_lowercase()));
    let parts = [family.or(source.site_beside_title().and_then(|site| site.split('.').next())), year(source), word]
        .into_iter()
        .flatten();
    let stem: String =
        parts.map(terms::folded).collect::<String>().chars().filter(char::is_ascii_alphanumeric).collect();
    if stem.is_empty() { "source".to_owned() } else { stem }
}

fn tex(text: &str) -> String {
    let escape = |c: char| match c {
        '&' | '%' | '$' | '#' | '_' => format!("\\{c}"),
        // BibTeX counts a brace even after a backslash.
        '{' => "\\textbraceleft{}".to_owned(),
        '}' => "\\textbraceright{}".to_owned(),
        '\\' => "\\textbackslash{}".to_owned(),
        '~' => "\\textasciitilde{}".to_owned(),
        '^' => "\\textasciicircum{}".to_owned(),
        _ => c.to_string(),
    };
    text::one_line(text).chars().map(escape).collect()
}

fn verbatim(address: &str) -> String {
    address.replace('{', "%7B").replace('}', "%7D").replace('\\', "%5C").replace('^', "%5E")
}

pub fn ris(threads: &[Thread]) -> String {
    let records = cited(threads).map(|source| {
        let slashed = |date: &str| text::first_chars(date, 10).replace('-', "/");
        let authors = match &authors(source)[..] {
            [] => source.author.iter().cloned().collect(),
            listed => listed.iter().map(|name| joined([&name.family, &name.given, &name.suffix])).collect::<Vec<_>>(),
        };
        let opening =
            [("TY", if is_article(source) { "JOUR" } else { "ELEC" }.to_owned()), ("TI", source.title.clone())];
        let optional = [
            ("T2", venue(source).map(str::to_owned)),
            ("PY", year(source).map(str::to_owned)),
            ("DA", source.date().map(slashed)),
            ("DO", source.reference.doi.clone()),
            ("UR", Some(source.url.clone())),
            ("Y2", Some(slashed(&source.fetched))),
        ];
        let fields = opening
            .into_iter()
            .chain(authors.into_iter().map(|name| ("AU", name)))
            .chain(optional.into_iter().filter_map(|(tag, value)| Some((tag, value?))));
        fields.map(|(tag, value)| format!("{tag}  - {}\r\n", text::one_line(&value))).collect::<String>() + "ER  - \r\n"
    });
    records.collect::<Vec<_>>().join("\r\n")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_entry_says_its_title_once() {
        for (title, venue, wanted) in [
            ("Tides", None, "Tides (n.d.). sea.test."),
            ("Tides", Some("Sea Letters"), "Tides (n.d.). Sea Letters."),
            ("Sea Letters", Some("Sea Letters"), "Sea Letters (n.d.)."),
            ("sea.test", None, "sea.test (n.d.)."),
        ] {
            let source = json!({
                "n": 1, "url": "https://sea.test/", "title": title, "site": "sea.test", "venue": venue,
                "origin": "page", "fetched": "", "hash": "", "passages": [], "copies": [],
            });
            assert_eq!(entry(&serde_json::from_value(source).unwrap()), wanted);
        }
    }
}
