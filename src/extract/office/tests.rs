//! Each kind of file, made small and read through the front door.

use std::io::{Cursor, Write};

use zip::{ZipWriter, write::SimpleFileOptions};

use crate::{
    domain::Page,
    extract::{ExtractError, place_of, read_named},
};

fn zipped(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        zip.start_file(*name, SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored)).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// The other parts have their kind as their name and id.
fn office(main: &str, content: &str, others: &[(&str, &str)]) -> Page {
    let link = |(kind, _): &(&str, &str)| format!("<Relationship Id='{kind}' Type='x/{kind}' Target='/{kind}'/>");
    let links = format!("<all>{}</all>", others.iter().map(link).collect::<String>());
    let links_name = main.replace('/', "/_rels/") + ".rels";
    read_named("nameless", zipped(&[&[(main, content), (&links_name, &links)], others].concat())).unwrap()
}

fn word(body: &str, others: &[(&str, &str)]) -> String {
    office("word/document.xml", &format!("<document><body>{body}</body></document>"), others).text
}

fn open(styles: &str, body: &str) -> Result<Page, ExtractError> {
    let content = format!("<document><styles>{styles}</styles><body>{body}</body></document>");
    read_named("nameless", zipped(&[("mimetype", ""), ("content.xml", &content)]))
}

#[test]
fn word_keeps_powers_signs_and_notes_but_not_what_is_unshown() {
    let body = "<p><r><t>10</t></r><r><rPr><vertAlign val='superscript'/></rPr><noBreakHyphen/><t>6</t></r>\
        <del><r><t>old</t></r></del><r><rPr><vanish/></rPr><t>secret</t></r><ins><r><t> of 5 </t></r></ins>\
        <r><sym font='Symbol' char='F06D'/><t>g </t><sym font='Symbol' char='F0B1'/><footnoteReference id='7'/></r></p>";
    let notes = "<all><footnote id='7'><p><r><t>Dry.</t></r></p></footnote></all>";
    assert_eq!(word(body, &[("footnotes", notes)]), "10⁻⁶ of 5 μg ±[1]\n\n[1] Dry.");
}

#[test]
fn equations_become_tex() {
    let body = "<p><r><t>So</t></r><oMathPara><oMath><nary><naryPr><chr val='∑'/></naryPr><sub><r><t>k</t></r></sub><e>\
        <f><num><r><t>3%</t></r></num><den><rad><deg/><e><r><t>k</t></r></e></rad></den></f></e></nary></oMath></oMathPara></p>";
    assert_eq!(word(body, &[]), "So\n\n\\[\\sum_{k} \\frac{3\\%}{\\sqrt{k}}\\]");
}

#[test]
fn clauses_are_counted_through_styles_and_restarts() {
    let styles =
        "<all><style styleId='H'><name val='heading 1'/><pPr><numPr><numId val='1'/></numPr></pPr></style></all>";
    let numbering = "<all><abstractNum abstractNumId='0'><lvl ilvl='0'><numFmt val='upperRoman'/><lvlText val='Part %1'/></lvl>\
        <lvl ilvl='1'><numFmt val='lowerLetter'/><lvlText val='(%2)'/></lvl></abstractNum><num numId='1'><abstractNumId val='0'/></num>\
        <num numId='2'><abstractNumId val='0'/><lvlOverride ilvl='1'><startOverride val='5'/></lvlOverride></num></all>";
    let part = "<p><pPr><pStyle val='H'/></pPr><r><t>P</t></r></p>";
    let clause = |list| format!("<p><pPr><numPr><ilvl val='1'/><numId val='{list}'/></numPr></pPr><r><t>c</t></r></p>");
    let body = [part, &clause(1), &clause(1), part, &clause(1), &clause(2), &clause(2)].concat();
    let text = word(&body, &[("styles", styles), ("numbering", numbering)]).replace("\n\n", "; ");
    assert_eq!(text, "# Part I P; (a) c; (b) c; # Part II P; (a) c; (e) c; (f) c");
}

#[test]
fn cells_read_as_the_sheet_shows_them() {
    let styles = "<all><numFmts><numFmt numFmtId='164' formatCode='#,##0.00\\ [$€-407]'/></numFmts>\
        <cellXfs><xf numFmtId='0'/><xf numFmtId='14'/><xf numFmtId='10'/><xf numFmtId='164'/></cellXfs></all>";
    let sheet = "<worksheet><sheetData><row r='3'><c><f>A1+A2</f><v>0.30000000000000004</v></c><c s='1'><v>46023</v></c>\
        <c s='2'><v>0.075</v></c><c s='3'><v>-1234.5</v></c></row></sheetData></worksheet>";
    let book = "<workbook xmlns:r='r'><sheet name='Stock' r:id='sheet'/></workbook>";
    let page = office("xl/workbook.xml", book, &[("styles", styles), ("sheet", sheet)]);
    assert_eq!(place_of(&page, "0.3 | 2026-01-01 | 7.50% | -1,234.50 €"), "sheet Stock, row 3");
}

#[test]
fn slides_follow_the_order_of_the_deck() {
    let slide = |words| format!("<sld><sp><p><r><t>{words}</t></r></p></sp></sld>");
    let deck = "<presentation xmlns:r='r'><sldIdLst><sldId id='9' r:id='b'/><sldId id='8' r:id='a'/></sldIdLst></presentation>";
    let page = office("ppt/presentation.xml", deck, &[("a", &slide("Last")), ("b", &slide("First"))]);
    assert_eq!([place_of(&page, "First"), place_of(&page, "Last")], ["slide 1", "slide 2"]);
}

#[test]
fn open_text_keeps_numbers_powers_and_notes() {
    let styles = "<style name='Up'><text-properties text-position='super 58%'/></style>\
        <list-style name='L'><level level='1' num-format='a' num-suffix=')'/></list-style>";
    let body = "<text><list style-name='L'><list-item><p>10<span style-name='Up'>6</span><note><note-citation>1</note-citation>\
        <note-body><p>Or so.</p></note-body></note></p></list-item></list></text>";
    assert_eq!(open(styles, body).unwrap().text, "a) 10⁶[1]\n\n[1] Or so.");
}

#[test]
fn empty_repeats_are_free_and_filled_ones_are_limited() {
    let sheet = |cell| {
        let wide = format!("<table-cell number-columns-repeated='99999'>{cell}</table-cell>");
        let last = "<table-row><table-cell><p>End</p></table-cell></table-row>";
        open(
            "",
            &format!(
                "<spreadsheet><table name='S'><table-row number-rows-repeated='999999'>{wide}</table-row>{last}</table></spreadsheet>"
            ),
        )
    };
    assert_eq!(place_of(&sheet("").unwrap(), "End"), "sheet S, row 1000000");
    assert!(matches!(sheet("<p>x</p>"), Err(ExtractError::TooLarge(_))));
}

#[test]
fn a_book_is_read_in_the_order_of_its_spine_unless_it_is_locked() {
    let book = [
        ("META-INF/container.xml", "<rootfile full-path='x/book.opf'/>"),
        (
            "x/book.opf",
            "<package><item id='a' href='a%20b.html'/><item id='z' href='z.html'/><itemref idref='z'/><itemref idref='a'/></package>",
        ),
        ("x/a b.html", "<head><title/></head><h1>Ebb</h1><p>It falls.</p>"),
        ("x/z.html", "<p>It rises.</p>"),
        ("META-INF/encryption.xml", "<CipherReference URI='x/z.html'/>"),
    ];
    assert_eq!(place_of(&read_named("a", zipped(&book[..4])).unwrap(), "It falls"), "chapter 2: Ebb");
    assert_eq!(read_named("a", zipped(&book)), Err(ExtractError::Drm));
}

#[test]
fn rtf_is_decoded() {
    let source = r"{\rtf1\ansi\ansicpg1251{\fonttbl{\f0 Arial;}{\f1\fcharset128 Mincho;}}{\*\generator x}\'c4\'e0 {\f1\'93\'fa} \u8722?3\u-10179?\u-8704? 10{\super 6}{\v no}\par\intbl a\cell 1\cell\row\pard}";
    assert_eq!(read_named("a.doc", source).unwrap().text, "Да 日 −3😀 10⁶\n\n| a | 1 |");
}

#[test]
fn each_refusal_gives_its_true_cause() {
    let archive = zipped(&[("notes.txt", "words")]);
    assert_eq!(read_named("a.docx", &archive[..40]), Err(ExtractError::Damaged("Word file".to_owned())));
    assert_eq!(read_named("a.docx", archive), Err(ExtractError::Archive));
    let locked = zipped(&[("content.xml", ""), ("META-INF/manifest.xml", "<encryption-data/>")]);
    assert_eq!(read_named("a.odt", locked), Err(ExtractError::Password));
    assert_eq!(open("", &"<p>".repeat(500)), Err(ExtractError::TooDeep));
}

#[test]
fn rtf_keeps_merged_cells_in_their_columns() {
    let source = r"{\rtf1\trowd\cellx10\cellx20\cellx30\intbl a\cell 1\cell 2\cell\row\trowd\clvmrg\cellx10\cellx20\cellx30\cell 3\cell 4\cell\row\trowd\cellx21\cellx30 Sum\cell 6\cell\row\pard}";
    assert_eq!(read_named("a.rtf", source).unwrap().text, "| a | 1 | 2 |\n| a | 3 | 4 |\n| Sum |  | 6 |");
}

#[test]
fn text_moved_by_a_distance_is_a_power_only_where_it_touches_a_word() {
    let source = r"{\rtf1 2{\up7 8} and {\up7 25} \uc0\u55357\uc1\u56832?}";
    assert_eq!(read_named("a.rtf", source).unwrap().text, "2⁸ and 25 😀");
    assert_eq!(word("<p><r><t>2</t></r><r><rPr><position val='7'/></rPr><t>8</t></r></p>", &[]), "2⁸");
}

#[test]
fn open_files_keep_the_sign_of_a_red_loss_and_the_symbol_font() {
    let styles = "<style name='S'><text-properties font-name='Symbol'/></style>\
        <style name='X'><text-properties text-line-through-type='single'/></style>";
    let row = "<table-cell value='-5'><p>5</p></table-cell><table-cell><p><span style-name='S'>m</span>g <span style-name='X'>4</span></p></table-cell>";
    let page = open(styles, &format!("<text><table><table-row>{row}</table-row></table></text>"));
    assert_eq!(page.unwrap().text, "| -5 | μg ~~4~~ |");
}

#[test]
fn a_book_s_style_sheet_makes_powers_and_hides_text() {
    let book = [
        ("META-INF/container.xml", "<rootfile full-path='book.opf'/>"),
        ("book.opf", "<package><item id='a' href='a.html'/><itemref idref='a'/></package>"),
        ("a.html", "<link href='a.css'/><p>10<span class='up'>6</span> or 1<span class='no'>9</span>2</p>"),
        ("a.css", ".up { position: relative; top: -0.33em } span.no { display: none }"),
    ];
    assert_eq!(read_named("a", zipped(&book)).unwrap().text, "10⁶ or 12");
}

#[test]
fn rtf_equations_become_tex() {
    let source = r"{\rtf1 So {\mmath{\*\moMath{\mf{\mnum{\mr\u960?}}{\mden{\mr\msty2 2}}}}{\mmathPict x}} it is}";
    assert_eq!(read_named("a.rtf", source).unwrap().text, r"So \(\frac{π}{2}\) it is");
}

#[test]
fn a_skipped_level_of_headings_still_counts() {
    let level = |level| format!("<level level='{level}' num-format='1' display-levels='{level}'/>");
    let styles = format!("<outline-style>{}{}</outline-style>", level(1), level(2));
    let page = open(&styles, "<text><h outline-level='2'>A</h><h outline-level='1'>B</h></text>");
    assert_eq!(page.unwrap().text, "## 1.1 A\n\n# 2 B");
}
