//! What `ibid read` makes of pages and files.

use encoding_rs::{GBK, SHIFT_JIS, WINDOWS_1252};
use serde_json::Value;

use crate::support::*;

async fn read(name: &str, bytes: impl AsRef<[u8]>) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    serde_json::from_str(&run(&Web::start().await, &[], &["read", "--json", path.to_str().unwrap()]).await.out).unwrap()
}

#[tokio::test]
async fn structure_survives() {
    let body = "<h2>Steps</h2><ol start=3><li>Moor <b>the</b>\n boat<ul><li>Aft first</li></ul></li><li><p>Wait 10<sup>3</sup> s</p></li></ol>\
        <table><tr><th>Port</th><th>Tide</th><th>Range</th></tr><tr><td rowspan=2>Hull</td><td>Spring</td><td><p>7</p><p>m</p></td></tr>\
        <tr><td>Neap</td><td>3 m</td></tr></table><pre><code>if wet:\n    <span>bail</span>()</code></pre>";
    let expected = "# Guide\n\n## Steps\n\n3. Moor the boat\n  - Aft first\n4. Wait 10³ s\n\n\
        | Port | Tide | Range |\n|---|---|---|\n| Hull | Spring | 7 m |\n| Hull | Neap | 3 m |\n\n```\nif wet:\n    bail()\n```";
    assert_eq!(read("a.html", article("Guide", body)).await["text"], expected);
}

/// A site built from a template, with the classes and clutter that such sites have.
fn templated(content: &str) -> String {
    let links = |class: &str| {
        (0..14)
            .map(|n| format!("<li class='{class}-item i{n}'><a href='/{n}'>Elsewhere {class} {n}</a></li>"))
            .collect::<String>()
    };
    format!(
        "<title>Why the harbour silts up</title><div class=top><ul class=menu>{}</ul></div><div class=wrap><div class=content>\
         <h1>Why the harbour silts up</h1>{content}</div><div class=sidebar><h3>Elsewhere</h3><ul>{}</ul></div></div>\
         <div class=footer><p>Elsewhere: we use cookies, and all rights are reserved. Subscribe to our newsletter today.</p></div>",
        links("menu"),
        links("popular")
    )
}

#[tokio::test]
async fn templated_articles_forums_and_products_lose_only_their_furniture() {
    let said = |n: usize| {
        format!(
            "Dredging at berth {n} removes the silt, but the river brings more with every flood, so the work is repeated each spring."
        )
    };
    let story: String = (0..6).map(|n| format!("<p>{}</p>", said(n))).collect();
    let thread: String = (0..6).map(|n| format!("<div class=message><div class=user><a href=/u>member{n}</a></div><div class=message-body><p>{}</p></div></div>", said(n))).collect();
    let product = format!(
        "<div class=product-description>{story}<table><tr><th>Part</th><th>Size</th></tr><tr><td>Bucket</td><td>2 m</td></tr></table></div>"
    );
    for content in [&story, &thread, &product] {
        let page = read("a.html", templated(content)).await;
        (0..6).for_each(|n| assert_has(&page["text"], &said(n)));
        assert_lacks(&page["text"], "Elsewhere");
        assert_eq!(text(&page["text"]).contains("| Bucket | 2 m |"), content == &product);
    }
}

#[tokio::test]
async fn metadata_comes_from_json_ld_or_meta_tags() {
    let linked = r##"<script type="application/ld+json">{"@graph": [{"@id": "#a", "name": "Tide Desk"}, {"@type": "NewsArticle",
        "headline": "Ebb &amp; flow", "author": [{"@id": "#a"}], "publisher": {"name": "Coast Post"}, "datePublished": "2026-03-01T09:00:00Z"}]}</script>"##;
    let tagged = "<meta property=og:title content='Ebb &amp; flow'><meta name=author content='Tide Desk'>\
        <meta property=og:site_name content='Coast Post'><meta property=article:published_time content=2026-03-01>";
    for head in [linked, tagged] {
        let page = read("a.html", format!("{head}{}", paragraph_page(FACT))).await;
        assert_eq!(
            ["title", "author", "site", "published"].map(|field| text(&page[field])),
            ["Ebb & flow", "Tide Desk", "Coast Post", "2026-03-01"]
        );
    }
}

#[tokio::test]
async fn every_declared_charset_gives_the_text_that_a_browser_shows() {
    let web = Web::start().await;
    let read = async |kind: String, bytes: Vec<u8>| {
        run(&web, &[], &["read", &web.serve("/page", ([("content-type", kind)], bytes))]).await.out
    };
    for (encoding, words) in [(WINDOWS_1252, "Café “crème” – 5 €"), (SHIFT_JIS, "潮の満ち引き"), (GBK, "月球引起潮汐")]
    {
        let (name, expected) = (encoding.name(), format!("{words}\n"));
        assert_eq!(
            read(
                format!("text/html; charset=\"{name}\""),
                encoding.encode(&format!("<meta charset=utf-8><p>{words}")).0.into()
            )
            .await,
            expected
        );
        let tagged = format!("<meta http-equiv=Content-Type content='text/html; charset={name}'><p>{words}");
        assert_eq!(read("text/html".into(), encoding.encode(&tagged).0.into()).await, expected);
        let marked = format!("\u{feff}<p>{words}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(read(format!("text/html; charset={name}"), marked).await, expected);
    }
}

#[tokio::test]
async fn markdown_and_text_are_read_as_people_save_them() {
    let markdown = read("a.MD", "\u{feff}---\r\ntitle: \"Notes\"\r\ndate: 2026-03-01\r\n---\r\n# Tides\r\nThe *Moon*\r\n[pulls](http://x.test).<!-- aside -->\r\n").await;
    assert_eq!(
        ["title", "published", "text"].map(|field| text(&markdown[field])),
        ["Notes", "2026-03-01", "# Tides\n\nThe Moon pulls."]
    );
    assert_eq!(
        read("a.txt", "The \x1b[32mMoon\x1b[0m\r\npulls.\r\n\r\n<b> stays\r\n").await["text"],
        "The Moon pulls.\n\n<b> stays"
    );
    assert_has(&read("a.txt", "").await["error"], "no readable text");
}

#[tokio::test]
async fn two_columns_are_read_one_after_the_other() {
    let line = |column: &str, row: u32| format!("the {column} column has line number {row} of its text and");
    let lines =
        (0..40).flat_map(|row| [(50, 720 - 12 * row, line("left", row)), (320, 720 - 12 * row, line("right", row))]);
    let page = read("paper.pdf", pdf::with_lines(&[lines.collect()], "")).await;
    let expected: Vec<_> = ["left", "right"].iter().flat_map(|column| (0..40).map(|row| line(column, row))).collect();
    assert_eq!(text(&page["text"]).split_whitespace().collect::<Vec<_>>().join(" "), expected.join(" "));
}

#[tokio::test]
async fn figures_and_code_keep_their_meaning() {
    let body = "<p>It is 10<sup>-3</sup> m, for <del>$49</del><ins>$29</ins>, in <code>items[1]</code>.</p>";
    assert_has(&read("a.html", article("Gauge", body)).await["text"], "It is 10⁻³ m, for $29, in `items[1]`.");
    assert_has(&read("a.md", "```\n<meta charset=latin1>\n```\ncafé").await["text"], "café");
}

#[tokio::test]
async fn content_is_not_lost_to_a_name_that_sounds_like_furniture() {
    let page = format!(
        "<div class='page has-sidebar'><p>{FACT}</p><section id=cookies><h2>Cookies</h2><p>{OTHER_FACT}</p></section></div>"
    );
    assert_eq!(text(&read("a.html", page).await["text"]), format!("{FACT}\n\n## Cookies\n\n{OTHER_FACT}"));
}
