//! How ibid behaves towards sites: robots.txt, its name, limits, compression, caching and proxies.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::SeqCst},
};

use async_compression::tokio::bufread::{BrotliEncoder, GzipEncoder, ZstdEncoder};
use axum::{http::StatusCode, response::IntoResponse};
use tokio::io::{AsyncRead, AsyncReadExt};

use crate::support::*;

#[tokio::test]
async fn robots_txt_is_obeyed_and_asked_for_once() {
    let (web, ibid) = tides(&[("IBID_CONTACT", "ops@example.org")]).await;
    web.serve("/robots.txt", "User-agent: *\nAllow: /\n\nUser-agent: ibid\nDisallow: /sun");
    let sun = format!("{}/sun", web.url);
    assert_has(skipped(&ibid.ask(&format!("{QUESTION} {sun}")).await, "/sun"), "robots.txt");
    ibid.ask(&format!("Summarise {sun}/more")).await;
    assert_eq!((web.requests("/robots.txt").len(), web.requests("/sun/more").len()), (1, 0));
    assert_has(
        web.requests("/moon")[0].header("user-agent"),
        "ibid/0.1.0 (self-hosted answer engine; ops@example.org)",
    );
    assert_has(run(&web, &[("IBID_ROBOTS", "false")], &["read", &sun]).await.out, OTHER_FACT);
}

#[tokio::test]
async fn a_page_is_requested_without_waiting_for_robots_txt() {
    let web = Web::start().await;
    let (url, watching) = (web.page("/moon", paragraph_page(FACT)), web.clone());
    web.on_async("/robots.txt", move |_| {
        let web = watching.clone();
        async move {
            while web.requests("/moon").is_empty() {
                tokio::time::sleep(std::time::Duration::from_millis(5)).await
            }
        }
    });
    assert_has(run(&web, &[], &["read", &url]).await.out, FACT);
}

#[tokio::test]
async fn one_host_gets_few_requests_at_a_time() {
    let (web, ibid) = tides(&[("IBID_HOST_CONNECTIONS", "2")]).await;
    let (open, most) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(0)));
    let urls = (0..6).map(|n| {
        let (open, most) = (open.clone(), most.clone());
        web.on_async(&format!("/{n}"), move |_| {
            let open = open.clone();
            most.fetch_max(open.fetch_add(1, SeqCst) + 1, SeqCst);
            async move {
                tokio::time::sleep(std::time::Duration::from_millis(200)).await;
                open.fetch_sub(1, SeqCst);
                html(paragraph_page(FACT))
            }
        })
    });
    assert_has(&ibid.ask(&format!("Summarise {}", urls.collect::<Vec<_>>().join(" "))).await["text"], FACT);
    assert!((1..=2).contains(&most.load(SeqCst)));
}

#[tokio::test]
async fn compressed_pages_are_unpacked() {
    let (web, page) = (Web::start().await, paragraph_page(FACT));
    let encoders: [(_, Box<dyn AsyncRead + Unpin>); 3] = [
        ("gzip", Box::new(GzipEncoder::new(page.as_bytes()))),
        ("br", Box::new(BrotliEncoder::new(page.as_bytes()))),
        ("zstd", Box::new(ZstdEncoder::new(page.as_bytes()))),
    ];
    for (name, mut encoder) in encoders {
        let mut packed = Vec::new();
        encoder.read_to_end(&mut packed).await.unwrap();
        assert_has(
            run(&web, &[], &["read", &web.serve("/page", ([("content-encoding", name)], html(packed)))]).await.out,
            FACT,
        );
    }
}

#[tokio::test]
async fn pages_are_cached_unless_the_site_forbids_it() {
    let (web, ibid) = tides(&[]).await;
    let unstored = web.serve("/unstored", ([("cache-control", "no-store")], html(paragraph_page(OTHER_FACT))));
    for _ in 0..2 {
        ibid.ask(&format!("Summarise {unstored} {}/moon", web.url)).await;
    }
    assert_eq!((web.requests("/moon").len(), web.requests("/unstored").len()), (1, 2));
}

#[tokio::test]
async fn a_stale_page_is_revalidated() {
    let (web, ibid) = tides(&[]).await;
    for (validator, condition, old, new) in [
        ("etag", "if-none-match", "\"1\"", "\"2\""),
        ("last-modified", "if-modified-since", "Mon, 05 Jan 2026 10:00:00 GMT", "Tue, 06 Jan 2026 10:00:00 GMT"),
    ] {
        let path = format!("/{validator}");
        for (version, fact) in [(old, FACT), (old, FACT), (new, OTHER_FACT)] {
            let url = web.on(&path, move |seen| match seen.header(condition) == version {
                true => StatusCode::NOT_MODIFIED.into_response(),
                false => {
                    ([(validator, version), ("cache-control", "max-age=0")], html(paragraph_page(fact))).into_response()
                }
            });
            assert_has(&ibid.ask(&format!("Summarise {url}")).await["text"], fact);
        }
        assert_eq!(web.requests(&path).iter().map(|seen| seen.header(condition)).collect::<Vec<_>>(), ["", old, old]);
    }
}

#[tokio::test]
async fn pages_go_through_the_proxy_and_the_guard_still_holds() {
    let (proxy, site) = (Web::start().await, Web::start_on("127.0.0.2").await);
    proxy.page("/moon", paragraph_page(FACT));
    let settings = [("IBID_PROXY", "{web}"), ("IBID_FETCH_ALLOW", "127.0.0.2")];
    assert_has(run(&proxy, &settings, &["read", &format!("{}/moon", site.url)]).await.out, FACT);
    assert_eq!(site.request_count(), 0);
    let private = format!("{}/moon", proxy.url.replace("127.0.0.1", "localhost"));
    assert_has(run(&proxy, &settings, &["read", &private]).await.err, "private address");
    assert_eq!(proxy.requests("/moon").len(), 1);
}
