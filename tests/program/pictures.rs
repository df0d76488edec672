//! The pictures and videos under an answer.

use axum::response::Redirect;
use serde_json::{Value, json};

use crate::support::*;

/// Its header alone, which is all that ibid reads.
fn png(width: u32, height: u32) -> Vec<u8> {
    [&b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"[..], &width.to_be_bytes(), &height.to_be_bytes(), b"\x08\x02\0\0\0"].concat()
}

fn illustrated(picture: &str) -> String {
    article("Tides", &format!("<img src='{picture}'><p>{FACT}</p>"))
        .replace("</head>", &format!("<meta property='og:image' content='{picture}'></head>"))
}

async fn fetched(ibid: &Visitor, path: &str) -> Option<Vec<u8>> {
    let response = ibid.get(path).send().await.unwrap();
    assert_eq!(response.status(), 200);
    let is_blank = response.headers()["content-type"] == "image/svg+xml";
    let bytes = response.bytes().await.unwrap();
    assert_lacks(String::from_utf8_lossy(&bytes), "script");
    (!is_blank).then(|| bytes.to_vec())
}

fn picture_path(answer: &Value) -> String {
    source_path(answer) + "/picture"
}

#[tokio::test]
async fn a_cited_pages_picture_comes_from_ibid_and_only_when_a_browser_asks_for_it() {
    let (web, ibid) = tides(&[]).await;
    let address = web.serve("/harbour.png", png(640, 400));
    web.page("/moon", illustrated("/harbour.png"));
    let answer = ibid.ask(QUESTION).await;
    let page = ibid.page_of(&answer).await;
    assert_eq!(answer["sources"][0]["image"], address);
    assert!(page.contains(&picture_path(&answer)) && !page.contains(&address));
    assert!(web.requests("/harbour.png").is_empty());
    for _ in 0..2 {
        assert_eq!(fetched(&ibid, &picture_path(&answer)).await, Some(png(640, 400)));
    }
    ibid.submit(&(thread_path(&answer) + "/share"), &[]).await;
    let (link, later) = (ibid.share_link(&answer).await, ibid.follow_up(&answer, QUESTION).await);
    let [shared, unshared] = [&answer, &later].map(|it| picture_path(it).replace(&thread_path(it), &link));
    assert_eq!((fetched(&ibid, &shared).await, ibid.status_of(&unshared).await), (Some(png(640, 400)), 404));
    assert_eq!(web.requests("/harbour.png").len(), 1);

    ibid.submit("/settings", &[("offers", "pictures")]).await;
    ibid.submit("/settings", &[("instructions", "Be brief.")]).await;
    assert_lacks(ibid.page_of(&answer).await, "/picture");
}

#[tokio::test]
async fn what_is_barred_too_large_or_no_picture_is_left_blank() {
    let (web, barred) = (Web::start().await, Web::start_on("127.0.0.2").await);
    let ibid = Ibid::start(&web, &[("IBID_FETCH_ALLOW", "127.0.0.1/32")]).await;
    let behind = barred.serve("/inner.png", png(640, 400));
    web.serve("/robots.txt", "User-agent: *\nDisallow: /closed.png");
    let pictures = [
        web.serve("/moved.png", Redirect::to(&behind)),
        behind,
        web.serve("/closed.png", png(640, 400)),
        web.serve("/heavy.png", [png(640, 400), vec![0; 3 << 20]].concat()),
        web.serve("/vast.png", png(30_000, 30_000)),
        web.serve("/tracker.png", png(1, 1)),
        web.serve("/drawn.svg", "<svg xmlns='http://www.w3.org/2000/svg'><script>alert(1)</script></svg>"),
    ];
    for (n, picture) in pictures.iter().enumerate() {
        web.results(&[web.page(&format!("/page-{n}"), illustrated(picture))]);
        let answer = ibid.ask(&format!("{QUESTION}{}", "?".repeat(n))).await;
        assert_eq!(answer["sources"][0]["image"], *picture);
        assert_eq!(fetched(&ibid, &picture_path(&answer)).await, None, "{picture}");
    }
    assert_eq!(barred.request_count(), 0);
}

#[tokio::test]
async fn with_pictures_turned_off_none_is_shown_or_fetched() {
    let (web, ibid) = tides(&[("IBID_PICTURES", "false")]).await;
    web.page("/moon", illustrated(&web.serve("/harbour.png", png(640, 400))));
    let answer = ibid.ask(QUESTION).await;
    assert_lacks(ibid.page_of(&answer).await, "/picture");
    assert_eq!(fetched(&ibid, &picture_path(&answer)).await, None);
    assert!(web.requests("/harbour.png").is_empty());
}

#[tokio::test]
async fn videos_come_with_each_providers_own_reply() {
    let web = Web::start().await;
    let (page, still) = (web.page("/moon", paragraph_page(FACT)), web.serve("/still.png", png(320, 180)));
    let (video, title) = (format!("{}/watch", web.url), "Tides <b> in a minute");
    let searxng = json!({"results": [
        {"url": page},
        {"url": video, "title": title, "template": "videos.html", "thumbnail": still},
        {"url": "javascript:alert(1)", "title": title, "template": "videos.html"},
    ]});
    let brave = json!({
        "web": {"results": [{"url": page}]},
        "videos": {"results": [{"url": video, "title": title.replace('<', "&lt;"), "thumbnail": {"src": still}}]},
    });
    let serper = json!({"organic": [{"link": page}], "videos": [{"link": video, "title": title, "imageUrl": still}]});
    for (provider, path, reply) in
        [("searxng", "/search", searxng), ("brave", "/res/v1/web/search", brave), ("serper", "/search", serper)]
    {
        web.json(path, 200, reply);
        let settings = [("IBID_SEARCH", provider), ("IBID_BRAVE_KEY", "key"), ("IBID_SERPER_KEY", "key")];
        let ibid = Ibid::start(&web, &settings).await;
        let answer = ibid.ask(QUESTION).await;
        let videos = &answer["searches"][0]["videos"];
        assert_eq!((each(videos, "url"), each(videos, "title")), (vec![&*video], vec![title]), "{provider}");
        assert_has(ibid.page_of(&answer).await, "Tides &lt;b&gt; in a minute");
        let still = picture_path(&answer).replace("/sources/", "/videos/");
        assert_eq!(fetched(&ibid, &still).await, Some(png(320, 180)));
    }
}

#[tokio::test]
async fn in_the_text_that_tavily_sends_the_lead_picture_is_the_first_described_one_under_the_title() {
    let (web, ibid) = tides(&[("IBID_SEARCH", "tavily")]).await;
    let picture = |name: &str| format!("![The sea at low water]({}/{name}.png)", web.url);
    let text = format!("{}\n\n# Tides\n\n[{}](/)\n\n{}\n\n{FACT}", picture("logo"), picture("link"), picture("lead"));
    web.json("/search", 200, json!({"results": [{"url": format!("{}/moon", web.url), "raw_content": text}]}));
    assert_eq!(ibid.ask(QUESTION).await["sources"][0]["image"], format!("{}/lead.png", web.url));
}
