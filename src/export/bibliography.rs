//! The sources that a thread cites, for reference managers.

use std::collections::HashSet;

use crate::{
    domain::{Source, Thread},
    text::{self, terms},
};

/// Each once, in the order in which they first appear.
fn cited(thread: &Thread) -> impl Iterator<Item = &Source> {
    let mut seen = HashSet::new();
    let sources = thread.answers().flat_map(|answer| answer.sources.iter().filter(|source| answer.cites(source.n)));
    sources.filter(move |source| seen.insert(source.reference.doi.as_ref().unwrap_or(&source.url)))
}

fn is_article(source: &Source) -> bool {
    source.reference.venue.is_some()
}

fn year(source: &Source) -> Option<&str> {
    source.published.as_deref().map(|date| text::first_chars(date, 4))
}

pub fn bibtex(thread: &Thread) -> String {
    let mut keys = HashSet::new();
    let entries = cited(thread).map(|source| {
        let stem = key_stem(source);
        let mut candidates = [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}-{number}")));
        let key = candidates.find(|key| keys.insert(key.clone())).unwrap_or_default();
        let listed = source
            .reference
            .authors
            .iter()
            .map(|name| if name.contains(" and ") { format!("{{{}}}", tex(name)) } else { tex(name) });
        // A byline may name a body or several people, so it is kept whole.
        let author = Some(listed.collect::<Vec<_>>().join(" and "))
            .filter(|names| !names.is_empty())
            .or(source.author.as_deref().map(|byline| format!("{{{}}}", tex(byline))));
        let fields = [
            ("title", Some(format!("{{{}}}", tex(&source.title)))),
            ("author", author),
            ("journal", source.reference.venue.as_deref().map(tex)),
            ("howpublished", (!is_article(source)).then(|| tex(&source.site))),
            ("year", year(source).map(tex)),
            ("date", source.published.clone()),
            ("doi", source.reference.doi.as_deref().map(verbatim)),
            ("url", Some(verbatim(&source.url))),
            ("urldate", Some(text::first_chars(&source.fetched, 10).to_owned())),
        ];
        let fields = fields.into_iter().filter_map(|(name, value)| Some(format!("  {name} = {{{}}},\n", value?)));
        format!("@{}{{{key},\n{}}}\n", if is_article(source) { "article" } else { "misc" }, fields.collect::<String>())
    });
    entries.collect::<Vec<_>>().join("\n")
}

/// The first author's family name or else the site, the year, and the title's first telling word.
fn key_stem(source: &Source) -> String {
    let author = source.reference.authors.first().or(source.author.as_ref());
    let family = author.and_then(|name| name.split(',').next()?.split(' ').next_back());
    let word = terms::words(&source.title).find(|word| !terms::is_stop_word(&word.to_lowercase()));
    let parts = [family.or(source.site.split('.').next()), year(source), word].into_iter().flatten();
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

pub fn ris(thread: &Thread) -> String {
    let records = cited(thread).map(|source| {
        let slashed = |date: &str| text::first_chars(date, 10).replace('-', "/");
        let authors = match &source.reference.authors[..] {
            [] => source.author.iter().cloned().collect(),
            listed => listed.iter().map(|name| family_first(name)).collect::<Vec<_>>(),
        };
        let opening =
            [("TY", if is_article(source) { "JOUR" } else { "ELEC" }.to_owned()), ("TI", source.title.clone())];
        let optional = [
            ("T2", source.reference.venue.clone().or(Some(source.site.clone()))),
            ("PY", year(source).map(str::to_owned)),
            ("DA", source.published.as_deref().map(slashed)),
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

/// RIS takes a name without a comma for a body's. Particles such as "van" go with the family name.
fn family_first(name: &str) -> String {
    let words: Vec<&str> = name.split(' ').collect();
    let family = words.iter().position(|word| word.starts_with(char::is_lowercase)).unwrap_or(words.len() - 1);
    if name.contains(',') || family == 0 {
        return name.to_owned();
    }
    format!("{}, {}", words[family..].join(" "), words[..family].join(" "))
}
