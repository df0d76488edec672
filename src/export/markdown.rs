//! Markdown with footnotes. Each footnote gives the source and the words that support its sentence.

use std::{collections::HashMap, fmt::Write};

use pulldown_cmark::{Event, Options, Parser, Tag};

use super::{
    bibliography,
    marked::{MARK, Marked, Note},
};
use crate::{
    domain::{Answer, Thread, formula},
    text::{self, markdown::escaped},
};

/// Each footnote with its number.
type Notes = HashMap<String, usize>;

pub fn thread(thread: &Thread) -> String {
    let (mut markdown, mut notes) = (format!("# {}\n", line(&thread.title)), Notes::new());
    for answer in thread.answers() {
        let _ = write!(markdown, "\n## {}\n\n{}\n", line(answer.heading()), body(answer, &mut notes));
    }
    markdown + &footnotes(&notes)
}

pub fn project(name: &str, threads: &[Thread]) -> String {
    let (mut markdown, mut notes) = (format!("# {}\n", line(name)), Notes::new());
    for thread in threads {
        let _ = write!(markdown, "\n## {}\n", line(&thread.title));
        markdown.extend(super::byline(thread).map(|byline| format!("\n*{}*\n", line(&byline))));
        for answer in thread.answers() {
            if !super::is_titled_by(thread, answer) {
                let _ = write!(markdown, "\n### {}\n", line(answer.heading()));
            }
            let _ = write!(markdown, "\n{}\n", body(answer, &mut notes));
        }
    }
    let entries = bibliography::entries(threads);
    markdown += if entries.is_empty() { "" } else { "\n## Bibliography\n\n" };
    for (entry, address, day) in entries {
        let _ = writeln!(markdown, "- {} [{}](<{}>) Read on {day}.", label(&entry), label(&address), target(&address));
    }
    markdown + &footnotes(&notes)
}

pub fn answer(answer: &Answer) -> String {
    let mut notes = Notes::new();
    body(answer, &mut notes) + "\n" + &footnotes(&notes)
}

fn line(text: &str) -> String {
    escaped(&text::one_line(text))
}

fn label(text: &str) -> String {
    line(text).replace(']', "\\]")
}

fn target(address: &str) -> String {
    address.replace('<', "%3C").replace('>', "%3E").replace('\\', "%5C")
}

fn footnotes(notes: &Notes) -> String {
    let mut notes: Vec<_> = notes.iter().collect();
    notes.sort_by_key(|(_, number)| **number);
    notes.into_iter().map(|(note, number)| format!("\n[^{number}]: {note}\n")).collect()
}

/// Footnotes are numbered through the whole file, so none can point at another turn's source.
fn body(answer: &Answer, notes: &mut Notes) -> String {
    let marked = Marked::of(answer);
    let mut numbers = marked.notes.iter().map(note).map(|note| {
        let next = notes.len() + 1;
        *notes.entry(note).or_insert(next)
    });
    let mut pieces = harmless(&marked.markdown, answer.is_written()).split(MARK).map(str::to_owned).collect::<Vec<_>>();
    for piece in &mut pieces[1..] {
        // After a mark these would make a link of it, or a definition.
        let escape = if piece.starts_with(['(', ':']) { "\\" } else { "" };
        *piece = format!("[^{}]{escape}{piece}", numbers.next().unwrap_or_default());
    }
    let body = pieces.concat();
    Marked::remarks(answer).fold(body, |body, remark| format!("{body}\n\n*{}*", line(remark))).trim().to_owned()
}

fn note(note: &Note) -> String {
    let link = target(note.link());
    let words = note.quote.map(|quote| format!(" “{}”", line(&quote.text))).unwrap_or_default();
    let (title, day) = (label(&note.source.title), text::first_chars(&note.source.fetched, 10));
    let facts = note.facts().map(|facts| format!(" {}.", line(&facts))).unwrap_or_default();
    format!("[{title}](<{link}>).{facts} Read on {day}.{words}")
}

/// Keeps emphasis, lists, tables, code and formulas, and disarms HTML, links and images.
fn harmless(markdown: &str, is_written: bool) -> String {
    let formulas = formula::in_answer(markdown, is_written);
    let formulas = formulas.into_iter().map(|formula| {
        let fence = if formula.is_block { "$$" } else { "$" };
        let tex = formula.tex.replace('<', "\\lt ").replace("](", "] (").replace("]:", "] :").replace("[^", "[ ^");
        (formula.span, format!("{fence}{}{fence}", tex.trim_end()))
    });
    let code = formula::code_spans(markdown).into_iter().map(|span| (span.clone(), markdown[span].to_owned()));
    let mut kept: Vec<_> = code.chain(formulas).collect();
    kept.sort_by_key(|(span, _)| span.start);
    let (mut text, mut at) = (String::new(), 0);
    for (span, words) in kept {
        if span.start >= at {
            text += &(disarmed(&markdown[at..span.start]) + &words);
            at = span.end;
        }
    }
    text += &disarmed(&markdown[at..]);
    // An answer that was cut short may leave a fence open, which would swallow the rest of the file.
    if text.lines().filter(|line| line.starts_with("```")).count() % 2 == 1 {
        text += "\n```";
    }
    // Escapes can change what counts as code, and so lay bare what was inside it.
    let is_live = |event| {
        matches!(event, Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Link { .. } | Tag::Image { .. }))
    };
    if Parser::new_ext(&text, Options::ENABLE_TABLES).any(is_live) { disarmed(&text) } else { text }
}

fn disarmed(text: &str) -> String {
    let (mut disarmed, mut is_escaped) = (String::new(), false);
    for c in text.chars() {
        disarmed.extend((matches!(c, '<' | '[') && !is_escaped).then_some('\\'));
        disarmed.push(c);
        is_escaped = c == '\\' && !is_escaped;
    }
    disarmed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_and_formulas_are_kept_and_markup_is_not() {
        let written = "Use `a[0] < b` for \\(x<1\\), <b>not</b> ![this](u).\n```\n<i>";
        assert_eq!(
            harmless(written, true),
            "Use `a[0] < b` for $x\\lt 1$, \\<b>not\\</b> !\\[this](u).\n```\n<i>\n```"
        );
    }

    #[test]
    fn no_text_becomes_html_or_a_link() {
        let pieces = [
            "<b>",
            "`",
            "```",
            "\n",
            "\n\n",
            "    ",
            "$",
            "\\(",
            "\\)",
            "[a]",
            "(u)",
            "!",
            "\\",
            "<a href=\"",
            "\">",
            ": u",
            "|",
        ];
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..3000 {
            let written: String = (0..random.usize(..14)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let mut html = String::new();
            pulldown_cmark::html::push_html(&mut html, Parser::new(&harmless(&written, true)));
            assert!(["<b>", "<a ", "<img"].iter().all(|tag| !html.contains(tag)), "{written:?} gave {html}");
        }
    }
}
