//! A thread as Markdown, JSON, BibTeX and RIS.

use serde_json::{Value, json};

use crate::support::*;

async fn export(ibid: &Ibid, answer: &Value, extension: &str) -> String {
    ibid.page(&format!("{}/export/{extension}", thread_path(answer))).await
}

#[tokio::test]
async fn markdown_numbers_its_footnotes_through_the_thread_and_keeps_doubts() {
    let (web, ibid) = tides_with_model(&[]).await;
    chat::says(&web, "The Moon causes ocean tides [1]. Tides <b>began</b> in 1066 [1].");
    let first = ibid.ask(QUESTION).await;
    chat::says(&web, &format!("{OTHER_FACT} [1]"));
    ibid.follow_up(&first, "Does the Sun also cause ocean tides? <i>").await;
    let markdown = export(&ibid, &first, "md").await;
    assert_has(&markdown, "ocean tides[^1]. Tides \\<b>began\\</b> in 1066[^1]. *(unsupported)*");
    assert_has(&markdown, &format!("## Does the Sun also cause ocean tides? \\<i>\n\n{OTHER_FACT}[^2]"));
    assert_has(&markdown, &format!("[^2]: [The Sun](<{}/sun#:~:text=", web.url));
    assert_has(&markdown, &format!("“{FACT}”"));
}

#[tokio::test]
async fn json_has_the_evidence() {
    let (_web, ibid) = tides(&[]).await;
    let thread = ibid.thread(text(&ibid.ask(QUESTION).await["thread"])).await;
    let source = &thread["turns"][0]["answer"]["sources"][0];
    assert!(text(&source["fetched"]).parse::<jiff::Timestamp>().is_ok());
    let cleaned = format!("# Tides\n\n{FACT}");
    assert_eq!(source["hash"], hex::encode(<sha2::Sha256 as sha2::Digest>::digest(cleaned)));
    assert_eq!(source["passages"][0]["text"], FACT);
}

#[tokio::test]
async fn bibliographies_have_what_the_page_gives() {
    let (web, ibid) = tides(&[]).await;
    let tags = [
        ("title", "Tides & 100% of the {Moon} \\input\nER  - "),
        ("author", "Finch, Ada"),
        ("author", "Bo van Elm"),
        ("journal_title", "Sea Letters"),
        ("doi", "doi:10.5555/sea_7"),
        ("publication_date", "2021/03/04"),
    ];
    let tags = tags.map(|(name, content)| format!(r#"<meta name="citation_{name}" content="{content}">"#)).concat();
    web.page("/moon", paragraph_page(FACT).replace("</head>", &format!("{tags}</head>")));
    let answer = ibid.ask(QUESTION).await;
    ibid.follow_up(&answer, QUESTION).await;
    ibid.follow_up(&answer, "How high are the ocean tides that the Sun causes?").await;

    let bibtex = export(&ibid, &answer, "bib").await;
    assert_has(&bibtex, "@article{finch2021tides,\n  title = {{Tides \\& 100\\% of the \\textbraceleft{}Moon");
    assert_has(&bibtex, "author = {Finch, Ada and van Elm, Bo},\n  journal = {Sea Letters},\n  year = {2021},");
    assert_has(&bibtex, "doi = {10.5555/sea_7}");
    assert_eq!((bibtex.matches("@article").count(), bibtex.matches("@misc").count()), (1, 1));
    let ris = export(&ibid, &answer, "ris").await;
    assert_has(
        &ris,
        "AU  - Finch, Ada\r\nAU  - van Elm, Bo\r\nT2  - Sea Letters\r\nPY  - 2021\r\nDA  - 2021/03/04\r\nDO  - 10.5555/sea_7",
    );
    assert_eq!(ris.lines().filter(|line| line.starts_with("ER")).count(), 2);
}

#[tokio::test]
async fn bibliographies_have_what_the_provider_gives() {
    let (web, ibid) = tides(&[("IBID_SEARCH", "arxiv")]).await;
    let feed = format!(
        "<feed xmlns:arxiv='http://arxiv.org/schemas/atom'><entry><id>{}/abs/1</id><title>Tides</title><summary>{FACT}</summary>\
         <author><name>Ada Finch</name></author><arxiv:doi>10.5555/1</arxiv:doi></entry></feed>",
        web.url
    );
    web.serve("/api/query", feed);
    let answer = ibid.ask_with(json!({"question": QUESTION, "focus": "papers"})).await;
    assert_has(export(&ibid, &answer, "ris").await, "AU  - Finch, Ada\r\nT2  - arXiv\r\nDO  - 10.5555/1");
}

#[tokio::test]
async fn a_thread_that_cites_nothing_offers_no_bibliography_and_says_so_in_one() {
    let (_web, ibid) = tides(&[]).await;
    let answer = ibid.ask("Who composed the opera Nabucco in Milan?").await;
    assert_has(export(&ibid, &answer, "bib").await, "cites no sources");
    assert_lacks(ibid.page_of(&answer).await, "BibTeX");
}

#[tokio::test]
async fn a_pdfs_many_authors_are_each_exported() {
    let (web, ibid) = tides(&[]).await;
    let authors = (0..40).map(|n| format!("Ada Finch{n}")).collect::<Vec<_>>().join("; ");
    web.results(&[web.serve(
        "/paper.pdf",
        pdf::with_lines(&[vec![(72, 700, FACT.to_owned())]], &format!("/Info << /Author ({authors}) >>")),
    )]);
    let ris = export(&ibid, &ibid.ask(QUESTION).await, "ris").await;
    assert!(ris.matches("AU  - ").count() == 40 && ris.contains("AU  - Finch39, Ada\r\n"), "{ris}");
}
