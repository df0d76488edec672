//! A thread or a project as a Word document, with a footnote for each citation and a bibliography.

mod package;

use std::fmt::Write;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::{
    bibliography,
    marked::{MARK, Marked, Note},
    xml::escaped,
};
use crate::{
    domain::{Answer, Kind, Thread, formula},
    text,
};

const ITALIC: &str = "<w:i/>";
const MONOSPACE: &str = r#"<w:rFonts w:ascii="Courier New" w:hAnsi="Courier New"/>"#;
const QUOTED_CHARS: usize = 300;
/// In twentieths of a point.
const TEXT_WIDTH: usize = 9000;

#[derive(Default)]
struct Writer {
    body: String,
    footnotes: Vec<String>,
    lists: Vec<Option<u64>>,
    /// The ids of the lists that are open, and whether the innermost one's item still awaits its mark.
    open_lists: Vec<usize>,
    is_new_item: bool,
    style: Option<&'static str>,
    in_paragraph: bool,
    /// How many times each of bold, italic and struck has been opened.
    emphasis: [usize; 3],
    link: Option<String>,
}

pub fn document(thread: &Thread) -> Vec<u8> {
    let (mut writer, is_alone) = (Writer::default(), thread.answers().count() == 1);
    // A draft has its own title.
    if !(is_alone && thread.answers().all(|answer| answer.kind == Kind::Audit)) {
        writer.paragraph("Title", &run(&thread.title, ""));
    }
    for answer in thread.answers() {
        if !is_alone {
            writer.paragraph("Heading1", &run(&text::one_line(answer.heading()), ""));
        }
        writer.answer(answer, usize::from(!is_alone));
    }
    writer.finish(std::slice::from_ref(thread))
}

pub fn project(name: &str, threads: &[Thread]) -> Vec<u8> {
    let mut writer = Writer::default();
    writer.paragraph("Title", &run(name, ""));
    for thread in threads {
        writer.paragraph("Heading1", &run(&thread.title, ""));
        if let Some(byline) = super::byline(thread) {
            writer.paragraph("Normal", &run(&byline, "<w:i/>"));
        }
        for answer in thread.answers() {
            let has_heading = !super::is_titled_by(thread, answer);
            if has_heading {
                writer.paragraph("Heading2", &run(&text::one_line(answer.heading()), ""));
            }
            writer.answer(answer, 1 + usize::from(has_heading));
        }
    }
    writer.finish(threads)
}

fn run(text: &str, look: &str) -> String {
    let lines = text.split('\n').map(|line| format!(r#"<w:t xml:space="preserve">{}</w:t>"#, escaped(line)));
    format!("<w:r><w:rPr>{look}</w:rPr>{}</w:r>", lines.collect::<Vec<_>>().join("<w:br/>"))
}

/// As a field, which a footnote can hold too. Only a web address becomes one, and it cannot end the field's argument.
fn link(address: &str, text: &str) -> String {
    if !address.starts_with("http://") && !address.starts_with("https://") {
        return run(text, "");
    }
    let address = escaped(&address.replace('"', "%22").replace('\\', "%5C").replace(char::is_whitespace, "%20"));
    format!(
        r#"<w:fldSimple w:instr="HYPERLINK &quot;{address}&quot;">{}</w:fldSimple>"#,
        run(text, r#"<w:rStyle w:val="Hyperlink"/>"#)
    )
}

impl Writer {
    fn finish(mut self, threads: &[Thread]) -> Vec<u8> {
        let entries = bibliography::entries(threads);
        if !entries.is_empty() {
            self.paragraph("Heading1", &run("Bibliography", ""));
        }
        for (entry, address, day) in entries {
            let runs = [run(&format!("{entry} "), ""), link(&address, &address), run(&format!(" Read on {day}."), "")];
            self.paragraph("Bibliography", &runs.concat());
        }
        package::docx(&self.body, &self.footnotes.concat(), &self.lists).expect("writing to memory does not fail")
    }

    fn paragraph(&mut self, style: &str, runs: &str) {
        let _ = write!(self.body, r#"<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr>{runs}</w:p>"#);
    }

    /// Its headings stand `below` so many levels.
    fn answer(&mut self, answer: &Answer, below: usize) {
        let Marked { mut markdown, notes } = Marked::of(answer);
        // TeX is kept as it is written, which Markdown would not do.
        for formula in formula::in_answer(&markdown, answer.is_written()).into_iter().rev() {
            let marks: String = markdown[formula.span.clone()].matches(MARK).collect();
            markdown.replace_range(
                formula.span,
                &format!("`` {} ``{marks}", text::one_line(&formula.tex.replace(MARK, ""))),
            );
        }
        let marks: Vec<usize> = markdown.match_indices(MARK).map(|(at, _)| at).collect();
        for (event, span) in
            Parser::new_ext(&markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH).into_offset_iter()
        {
            // The parser drops some text, such as a row's surplus cell, and the marks in it.
            let notes = notes.get(marks.partition_point(|at| *at < span.start)..).unwrap_or_default();
            match event {
                // Only the person's own links are kept. A model's are invented.
                Event::Start(Tag::Link { dest_url, .. }) => {
                    self.link = (answer.kind == Kind::Audit).then(|| dest_url.into_string())
                }
                Event::Start(tag) => self.open(&tag, below + usize::from(answer.kind == Kind::Audit)),
                Event::End(tag) => self.close(tag),
                Event::Code(words) => self.words(&words, MONOSPACE, notes),
                Event::Text(words) | Event::Html(words) | Event::InlineHtml(words) => self.words(&words, "", notes),
                Event::SoftBreak if answer.kind == Kind::Audit && !self.body.ends_with(".</w:t></w:r>") => {
                    self.words(" ", "", notes)
                }
                Event::SoftBreak | Event::HardBreak => self.words("\n", "", notes),
                _ => {}
            }
        }
        self.end_paragraph();
        for remark in Marked::remarks(answer) {
            self.paragraph("Normal", &run(remark, ITALIC));
        }
    }

    fn open(&mut self, tag: &Tag, below: usize) {
        match tag {
            Tag::Strong => return self.emphasis[0] += 1,
            Tag::Emphasis => return self.emphasis[1] += 1,
            Tag::Strikethrough => return self.emphasis[2] += 1,
            Tag::Image { .. } => return,
            _ => self.end_paragraph(),
        }
        match tag {
            // An answer's own sections are of the second level.
            Tag::Heading { level, .. } => {
                self.style =
                    Some(["Heading1", "Heading2", "Heading3"][(*level as usize + below).saturating_sub(2).min(2)])
            }
            Tag::BlockQuote(_) => self.style = Some("Quote"),
            Tag::CodeBlock(_) => self.style = Some("Code"),
            Tag::List(start) => {
                self.lists.push(*start);
                self.open_lists.push(self.lists.len());
            }
            Tag::Item => self.is_new_item = true,
            Tag::Table(columns) => {
                let grid = format!(r#"<w:gridCol w:w="{}"/>"#, TEXT_WIDTH / columns.len().max(1)).repeat(columns.len());
                let _ = write!(
                    self.body,
                    r#"<w:tbl><w:tblPr><w:tblStyle w:val="TableGrid"/><w:tblW w:w="5000" w:type="pct"/></w:tblPr><w:tblGrid>{grid}</w:tblGrid>"#
                );
            }
            Tag::TableHead => {
                self.body += "<w:tr><w:trPr><w:tblHeader/></w:trPr>";
                self.emphasis[0] += 1;
            }
            Tag::TableRow => self.body += "<w:tr>",
            Tag::TableCell => {
                self.body += "<w:tc>";
                self.begin_paragraph();
            }
            _ => {}
        }
    }

    fn close(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Strong => return self.emphasis[0] -= 1,
            TagEnd::Emphasis => return self.emphasis[1] -= 1,
            TagEnd::Strikethrough => return self.emphasis[2] -= 1,
            TagEnd::Link | TagEnd::Image => return self.link = None,
            _ => self.end_paragraph(),
        }
        match tag {
            TagEnd::Heading(_) | TagEnd::BlockQuote(_) | TagEnd::CodeBlock => self.style = None,
            TagEnd::List(_) => drop(self.open_lists.pop()),
            TagEnd::Item => self.is_new_item = false,
            TagEnd::Table => self.body += "</w:tbl><w:p/>",
            TagEnd::TableHead => {
                self.body += "</w:tr>";
                self.emphasis[0] -= 1;
            }
            TagEnd::TableRow => self.body += "</w:tr>",
            TagEnd::TableCell => self.body += "</w:tc>",
            _ => {}
        }
    }

    fn begin_paragraph(&mut self) {
        if std::mem::replace(&mut self.in_paragraph, true) {
            return;
        }
        let style = self.style.unwrap_or(if self.open_lists.is_empty() { "Normal" } else { "ListParagraph" });
        let list = self.open_lists.last().filter(|_| std::mem::take(&mut self.is_new_item));
        let mark = list.map(|id| {
            format!(
                r#"<w:numPr><w:ilvl w:val="{}"/><w:numId w:val="{id}"/></w:numPr>"#,
                self.open_lists.len().min(9) - 1
            )
        });
        let _ = write!(self.body, r#"<w:p><w:pPr><w:pStyle w:val="{style}"/>{}</w:pPr>"#, mark.unwrap_or_default());
    }

    fn end_paragraph(&mut self) {
        if std::mem::take(&mut self.in_paragraph) {
            self.body += "</w:p>";
        }
    }

    fn words(&mut self, words: &str, font: &str, notes: &[Note]) {
        self.begin_paragraph();
        let emphasis = ["<w:b/>", ITALIC, "<w:strike/>"].into_iter().zip(self.emphasis).filter(|(_, count)| *count > 0);
        let look: String = [font].into_iter().chain(emphasis.map(|(look, _)| look)).collect();
        for (index, piece) in words.split(MARK).enumerate() {
            if let Some(note) = index.checked_sub(1).and_then(|mark| notes.get(mark)) {
                self.footnote(note);
            }
            if !piece.is_empty() {
                self.body += &self.link.as_ref().map_or_else(|| run(piece, &look), |address| link(address, piece));
            }
        }
    }

    fn footnote(&mut self, note: &Note) {
        let (id, raised) = (self.footnotes.len() + 1, r#"<w:rStyle w:val="FootnoteReference"/>"#);
        // Two numbers side by side would read as one.
        if self.body.ends_with(&format!(r#"<w:footnoteReference w:id="{}"/></w:r>"#, id - 1)) {
            self.body += &run(",", raised);
        }
        let _ = write!(self.body, r#"<w:r><w:rPr>{raised}</w:rPr><w:footnoteReference w:id="{id}"/></w:r>"#);
        let words =
            note.quote.map(|quote| format!(" “{}”", text::shortened(&quote.text, QUOTED_CHARS))).unwrap_or_default();
        let facts = note.facts().map(|facts| format!(" {facts}.")).unwrap_or_default();
        let runs = [
            run(" ", ""),
            link(note.link(), &text::one_line(&note.source.title)),
            run(&format!(".{facts}{words}"), ""),
        ];
        self.footnotes.push(format!(
            r#"<w:footnote w:id="{id}"><w:p><w:pPr><w:pStyle w:val="FootnoteText"/></w:pPr><w:r><w:rPr>{raised}</w:rPr><w:footnoteRef/></w:r>{}</w:p></w:footnote>"#,
            runs.concat()
        ));
    }
}
