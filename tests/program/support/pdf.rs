//! Writes small PDFs.

/// Each page is its lines: x, y and text.
pub fn with_lines(pages: &[Vec<(u32, u32, String)>], trailer: &str) -> Vec<u8> {
    let kids: String = (0..pages.len()).map(|page| format!("{} 0 R ", 4 + 2 * page)).collect();
    let mut objects = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        format!("<< /Type /Pages /Kids [{kids}] /Count {} >>", pages.len()),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>".to_owned(),
    ];
    for lines in pages {
        let content: String =
            lines.iter().map(|(x, y, text)| format!("BT /F1 10 Tf {x} {y} Td ({text}) Tj ET\n")).collect();
        objects.push(format!("<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources << /Font << /F1 3 0 R >> >> /Contents {} 0 R >>", objects.len() + 2));
        objects.push(format!("<< /Length {} >>\nstream\n{content}endstream", content.len()));
    }
    let (mut file, mut table) =
        ("%PDF-1.4\n".to_owned(), format!("xref\n0 {}\n0000000000 65535 f \n", objects.len() + 1));
    for (index, object) in objects.iter().enumerate() {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{} 0 obj\n{object}\nendobj\n", index + 1);
    }
    format!(
        "{file}{table}trailer\n<< /Size {} /Root 1 0 R {trailer} >>\nstartxref\n{}\n%%EOF\n",
        objects.len() + 1,
        file.len()
    )
    .into_bytes()
}

pub fn with_pages(pages: &[&str]) -> Vec<u8> {
    with_lines(&pages.iter().map(|text| vec![(72, 700, (*text).to_owned())]).collect::<Vec<_>>(), "")
}

/// It declares a password that is not the empty one.
pub fn locked() -> Vec<u8> {
    let key = "ab".repeat(32);
    with_lines(
        &[vec![(72, 700, "scrambled".to_owned())]],
        &format!("/ID [<01> <01>] /Encrypt << /Filter /Standard /V 2 /R 3 /Length 128 /P -4 /O <{key}> /U <{key}> >>"),
    )
}
