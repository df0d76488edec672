//! One small PDF for each kind of fault.

use super::*;
use crate::extract::ocr::tests::{NOTICE, tesseract};

const SCAN: &[u8] = include_bytes!("../../../tests/fixtures/scans/notice.pdf");
const HELVETICA: &str = "/Subtype/Type1/BaseFont/Helvetica";

fn stream(data: &str) -> String {
    format!("<</Length {}>>\nstream\n{data}\nendstream", data.len())
}

/// `font` is F's entries, `extra` is object 3, and `entries` go in each sheet's dictionary.
fn file(sheets: &[String], font: &str, extra: &str, entries: &str) -> Vec<u8> {
    let kids: String = (0..sheets.len()).map(|sheet| format!("{} 0 R ", 4 + 2 * sheet)).collect();
    let mut objects = vec![
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        format!("<</Type/Pages/Kids[{kids}]/Count {}>>", sheets.len()),
        stream(extra),
    ];
    for content in sheets {
        let fonts = format!("/F<</Type/Font{font}>>/S<</Type/Font/Subtype/Type1/BaseFont/Symbol>>");
        let own = format!("/Resources<</Font<<{fonts}>>>>/Contents {} 0 R{entries}", objects.len() + 2);
        objects.extend([format!("<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]{own}>>"), stream(content)]);
    }
    let (mut body, mut table) = ("%PDF-1.7\n".to_owned(), "0000000000 65535 f \n".to_owned());
    for (object, number) in objects.iter().zip(1..) {
        table += &format!("{:010} 00000 n \n", body.len());
        body += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let (size, start) = (objects.len() + 1, body.len());
    format!("{body}xref\n0 {size}\n{table}trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{start}\n%%EOF\n").into()
}

fn at(places: &[(u32, u32, &str)]) -> String {
    places.iter().map(|(x, y, words)| format!("BT /F 10 Tf {x} {y} Td ({words}) Tj ET\n")).collect()
}

fn text_of(sheets: &[String]) -> String {
    read(file(sheets, HELVETICA, "", ""), None).unwrap().text
}

/// Each line is its glyphs from left to right, and a glyph may stand for several characters.
fn text_of_glyphs(lines: &[Vec<String>], leading: u32) -> String {
    let glyphs = lines.concat();
    let hex = |glyph: &String| glyph.encode_utf16().map(|unit| format!("{unit:04x}")).collect::<String>();
    let pairs: String = glyphs.iter().zip(33..).map(|(it, code)| format!("<{code:02x}> <{}>\n", hex(it))).collect();
    let map =
        format!("1 begincodespacerange <00> <ff> endcodespacerange {} beginbfchar {pairs} endbfchar", glyphs.len());
    let font = format!("/Subtype/TrueType/BaseFont/Own/FirstChar 33/LastChar 255/Widths[{}]", "700 ".repeat(223));
    let mut codes = (33..).map(|code: u8| format!("{code:02x}"));
    let mut shown = |line: &Vec<String>| format!("<{}> Tj T* ", codes.by_ref().take(line.len()).collect::<String>());
    let content = format!("BT /F 10 Tf {leading} TL 60 500 Td {} ET", lines.iter().map(&mut shown).collect::<String>());
    read(file(&[content], &format!("{font}/ToUnicode 3 0 R"), &map, ""), None).unwrap().text
}

fn glyphs(text: &str) -> Vec<String> {
    text.chars().map(String::from).collect()
}

fn backward(text: &str) -> Vec<String> {
    text.chars().rev().map(String::from).collect()
}

#[test]
fn powers_indices_signs_and_marks_keep_their_meaning() {
    let small = |rise: i32, words: &str| format!("/F 7 Tf {rise} Ts ({words}) Tj /F 10 Tf 0 Ts");
    let (power, index, square, mark) = (small(4, "-6"), small(-2, "2"), small(4, "2"), small(4, "2"));
    let content = format!(
        "BT /F 10 Tf 60 500 Td (Add 10) Tj {power} ( g of CO) Tj {index} ( a m) Tj {square} ( at ) Tj \
         /S 10 Tf (-) Tj /F 10 Tf (3 degrees) Tj {mark} (.) Tj 0 -300 Td {mark} (In winter.) Tj ET"
    );
    assert_eq!(text_of(&[content]), "Add 10⁻⁶ g of CO₂ a m² at −3 degrees[2].\n\n[2] In winter.");
}

#[test]
fn mixed_directions_are_read_in_order() {
    let hebrew = [backward(" נוסעים"), glyphs("140"), backward(" נושאת "), glyphs("Grey Tern"), backward("הספינה ")];
    assert_eq!(text_of_glyphs(&[hebrew.concat()], 12), "הספינה Grey Tern נושאת 140 נוסעים");
    let arabic = ["م", "لا", "س", " ", "\u{fefb}"].map(String::from).to_vec();
    assert_eq!(text_of_glyphs(&[arabic], 12), "لا سلام");
}

#[test]
fn a_predefined_encoding_is_read() {
    let system = "/CIDSystemInfo<</Registry(Adobe)/Ordering(Japan1)/Supplement 2>>";
    let font = format!("/Subtype/Type0/Encoding/90ms-RKSJ-H/DescendantFonts[<</Subtype/CIDFontType0{system}>>]");
    let content = "BT /F 10 Tf 60 500 Td <93fa967b378e9e> Tj ET".to_owned();
    assert_eq!(read(file(&[content], &font, "", ""), None).unwrap().text, "日本7時");
}

#[test]
fn widely_set_korean_lines_make_one_paragraph() {
    let lines = ["여객선은 매일 아침 항구를 떠나 섬으로 향하", "며 승객과 화물을 싣고 저녁이 되면 다시 ", "돌아온다."];
    assert_eq!(text_of_glyphs(&lines.map(glyphs), 19), lines.concat());
}

#[test]
fn a_forms_values_stand_beside_their_labels() {
    let labels = at(&[(60, 500, "Boat:"), (60, 470, "Berth"), (80, 440, "Power"), (180, 440, "Water")]);
    let fields = [
        "/FT/Ch/V(n)/Opt[[(s)(South)][(n)(North)]]/Rect[150 466 300 482]",
        "/Parent<</FT/Tx/V(Tern)>>/Rect[150 496 300 512]",
        "/FT/Btn/AS/Off/Rect[64 438 76 450]",
        "/FT/Btn/AS/Yes/Rect[164 438 176 450]",
    ];
    let entries = format!("/Annots[{}]", fields.map(|field| format!("<</Subtype/Widget{field}>>")).concat());
    let page = read(file(&[labels], HELVETICA, "", &entries), None).unwrap();
    assert_eq!(page.text, "Boat: Tern\n\nBerth: North\n\n[ ] Power; [x] Water");
}

#[test]
fn heads_and_page_numbers_stay_out_of_sentences() {
    let sheet = |words, number| at(&[(60, 770, "Harbour Review"), (60, 400, words), (300, 30, number)]);
    let sheets = [sheet("The harbour board did not provide suf-", "85"), sheet("ficient rope. It has now.", "86")];
    let expected = "Harbour Review\n\nThe harbour board did not provide sufficient rope.\n\nIt has now.";
    assert_eq!(text_of(&sheets), expected);
}

#[test]
fn wrapped_headers_stand_over_their_columns() {
    let header = [(60, 500, "Home"), (60, 488, "port"), (160, 500, "Fee"), (160, 488, "paid"), (260, 494, "Boats")];
    let body = [(60, 470, "Tarn"), (160, 470, "12"), (260, 470, "3"), (60, 455, "Holm"), (260, 455, "7")];
    let expected = "| Home port | Fee paid | Boats |\n|---|---|---|\n| Tarn | 12 | 3 |\n| Holm |  | 7 |";
    assert_eq!(text_of(&[at(&header) + &at(&body)]), expected);
}

#[test]
fn numbered_headings_are_not_a_table() {
    let headings = at(&[(60, 500, "2"), (77, 500, "Model"), (60, 480, "2.1"), (85, 480, "Overview")]);
    assert_eq!(text_of(&[headings]), "2 Model\n\n2.1 Overview");
}

#[test]
fn columns_drawn_a_row_at_a_time_are_taken_apart() {
    let (left, right) = ("the left column has these words and", "the right column has those words and");
    let rows: String = (0..40).map(|row| at(&[(50, 720 - 12 * row, left), (320, 720 - 12 * row, right)])).collect();
    assert_eq!(text_of(&[rows]), [[left; 40], [right; 40]].concat().join(" "));
}

#[test]
fn a_scan_is_recognised_or_said_to_be_unread() {
    let page = read(SCAN.to_vec(), Some(&tesseract())).unwrap();
    assert_eq!((page.text.as_str(), page.scans, page.blocks[0].pdf_page), (NOTICE, Scans::Recognised, Some(1)));
    assert_eq!(read(SCAN.to_vec(), None), Err(ExtractError::ScannedPdf));
    let blank = "q 600 0 0 800 0 0 cm BI /W 2 /H 2 /BPC 8 /CS /G /F /AHx ID ffffffff> EI Q ".to_owned();
    let mixed = file(&[at(&[(60, 500, "Typed.")]), blank.clone()], HELVETICA, "", "");
    assert_eq!(read(mixed, None).unwrap().scans, Scans::Unread);
    let empty = file(std::slice::from_ref(&blank), HELVETICA, "", "");
    assert_eq!(read(empty, Some(&tesseract())), Err(ocr::nothing_legible()));
    let layered = read(file(&[blank + "3 Tr " + &at(&[(60, 500, "Hidden.")])], HELVETICA, "", ""), None).unwrap();
    assert_eq!((layered.text.as_str(), layered.scans), ("Hidden.", Scans::None));
}

#[test]
fn locked_and_cut_off_files_say_so() {
    let whole = String::from_utf8(file(&[at(&[(60, 500, "Words.")])], HELVETICA, "", "")).unwrap();
    let key = "ab".repeat(32);
    let lock = format!("/ID[<01><01>]/Encrypt<</Filter/Standard/V 2/R 3/Length 128/P -4/O<{key}>/U<{key}>>>/Root");
    assert_eq!(read(whole.replace("/Root", &lock).into(), None), Err(ExtractError::EncryptedPdf));
    assert_eq!(read(whole[..whole.len() / 2].into(), None), Err(ExtractError::DamagedPdf));
}

#[test]
fn a_flattened_forms_values_rejoin_their_labels() {
    let form = at(&[(60, 500, "Boat:"), (60, 470, "Length:"), (200, 501, "Tern"), (200, 471, "11 metres")]);
    assert_eq!(text_of(&[form]), "Boat: Tern\n\nLength: 11 metres");
}

#[test]
fn a_figure_that_counts_up_with_the_sheets_is_kept() {
    let sheets = ["Invoice 7", "Invoice 8"].map(|head| at(&[(60, 770, head), (60, 400, "Paid.")]));
    assert_eq!(text_of(&sheets), "Invoice 7\n\nPaid.\n\nInvoice 8\n\nPaid.");
}

#[test]
fn a_stacked_fraction_is_not_run_together() {
    let parts = "BT /F 7 Tf 85.2 504 Td (3) Tj 0 -7.5 Td (8) Tj ET ";
    assert_eq!(text_of(&[at(&[(60, 500, "Cut 2")]) + parts + &at(&[(93, 500, "inches.")])]), "Cut 2 3/8 inches.");
}
