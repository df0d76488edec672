//! The addresses of the user's documents. They are stored without the server's path prefix, which may change.

use std::sync::LazyLock;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;

use super::{Answer, Origin, Question, Thread, Turn};

const PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// Any prefix, and then the rest with the collection's id in it.
static DOCUMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:/.*?)??(/documents/((?:p|docs)?[0-9a-f]{12,32}(?:-files)?)/([^?#]*))").expect("a valid pattern")
});

/// `base` is the server's path prefix or its whole address, here and below.
pub fn document_url(base: &str, collection: &str, path: &str) -> String {
    format!("{base}/documents/{collection}/{}", utf8_percent_encode(path, PATH))
}

/// The collection's id and the encoded path, if the address is a document's.
pub fn document_at(url: &str) -> Option<(&str, &str)> {
    let (_, [_, collection, path]) = DOCUMENT.captures(url)?.extract();
    Some((collection, path))
}

/// Opens the text that had this hash at these bytes, whatever has become of the file.
pub fn as_read(url: &str, hash: &str, [start, end]: [usize; 2], pdf_page: Option<u32>) -> String {
    let (base, rest) = url.split_at(prefix_length(url).unwrap_or(0));
    format!("{base}/cited/{hash}/{start}-{end}{rest}#{}", anchor(start, pdf_page))
}

pub fn anchor(start: usize, pdf_page: Option<u32>) -> String {
    pdf_page.map_or_else(|| format!("at-{start}"), |number| format!("page={number}"))
}

fn prefix_length(url: &str) -> Option<usize> {
    Some(DOCUMENT.captures(url)?.get(1)?.start())
}

fn rebase(url: &mut String, base: &str) {
    if let Some(length) = prefix_length(url) {
        url.replace_range(..length, base);
    }
}

impl Answer {
    /// Links are made anew, so those of an earlier version open the text as it was read too.
    pub fn rebased(mut self, base: &str) -> Self {
        for source in self.sources.iter_mut().filter(|source| source.origin == Origin::Document) {
            rebase(&mut source.url, "");
            let quotes = self.sentences.iter_mut().flat_map(|sentence| sentence.each_quote_mut());
            for quote in quotes.filter(|quote| quote.source == source.n).chain(&mut source.passages) {
                let pdf_page = quote.link.rsplit_once("#page=").and_then(|(_, number)| number.parse().ok());
                quote.link = format!("{base}{}", as_read(&source.url, &source.hash, quote.span, pdf_page));
            }
        }
        let own = self.sources.iter_mut().flat_map(|source| source.copies.iter_mut().chain([&mut source.url]));
        let tried = self.read.iter_mut().map(|page| &mut page.url).chain(self.skipped.iter_mut().map(|it| &mut it.url));
        own.chain(tried).for_each(|url| rebase(url, base));
        self
    }
}

impl Question {
    pub fn rebased(mut self, base: &str) -> Self {
        self.without.iter_mut().for_each(|url| rebase(url, base));
        self
    }
}

impl Turn {
    pub fn rebased(self, base: &str) -> Self {
        Self { question: self.question.rebased(base), answer: self.answer.rebased(base), ..self }
    }
}

impl Thread {
    pub fn rebased(self, base: &str) -> Self {
        Self { turns: self.turns.into_iter().map(|turn| turn.rebased(base)).collect(), ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_survives_any_change_of_prefix_and_the_webs_are_left_alone() {
        let (mut random, id) = (fastrand::Rng::with_seed(3), "0123456789abcdef0123456789abcdef");
        let (bases, pieces) = (["", "/ask", "/documents", "/a/b"], ["documents/", id, "/", "a b", "?", "#", "é"]);
        for collection in [id, &format!("p{id}-files"), "docs0123456789ab"].repeat(100) {
            let path: String = (0..random.usize(1..7)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let [old, new] = [(); 2].map(|()| bases[random.usize(..bases.len())]);
            let mut url = document_url(old, collection, &path);
            rebase(&mut url, new);
            assert_eq!(url, document_url(new, collection, &path));
            assert_eq!(document_at(&as_read(&url, "00", [1, 2], None)).map(|(found, _)| found), Some(collection));
        }
        assert_eq!(document_at(&format!("https://example.org/documents/{id}/a.txt")), None);
    }
}
