//! These drive a real Chromium, named by `$CHROMIUM` or found on `PATH`, and fail without one.

use std::io::ErrorKind::WouldBlock;
use std::net::{TcpListener, UdpSocket};

use parking_lot::Mutex;

use super::*;

const LONG_PATIENCE: Duration = Duration::from_secs(180);
const SITE: &str = "http://site.test/";

fn browser(patience: Duration) -> Browser {
    Browser::new(std::env::var_os("CHROMIUM").unwrap_or_else(|| "chromium".into()).into(), patience)
}

fn response(status: u16, header: (&str, &str), body: &str) -> Response {
    Response { status, headers: vec![(header.0.to_owned(), header.1.to_owned())], body: body.into() }
}

fn html(body: &str) -> Response {
    response(200, ("content-type", "text/html"), body)
}

/// Renders `url` from responses listed by path, refusing the rest, and gives the requests too.
async fn visit(
    patience: Duration,
    url: &str,
    site: &[(&str, Response)],
) -> (Result<Rendered, BrowserError>, Vec<Request>) {
    fn must_be_send<T: Send>(future: T) -> T {
        future
    }
    let requests = Mutex::new(Vec::new());
    let fetch = |request: Request| {
        let found = site.iter().find(|(path, _)| *path == request.url.path()).map(|(_, found)| found.clone());
        requests.lock().push(request);
        std::future::ready(found)
    };
    let outcome = must_be_send(browser(patience).render(&url.parse().unwrap(), fetch)).await;
    (outcome, requests.into_inner())
}

async fn failure_of(patience: Duration, script: &str) -> BrowserError {
    visit(patience, SITE, &[("/", html(&format!("<body><script>{script}</script>")))]).await.0.unwrap_err()
}

#[tokio::test]
async fn returns_the_text_that_a_script_wrote_from_fetched_json() {
    let page = "<body><noscript>Turn scripts on</noscript><img src=/logo.png><div id=tide><b>metres</b></div><script>
        alert('Welcome'); print(); open('/pop-up');
        fetch('/tides', { method: 'POST', body: 'Brest' }).then(reply => reply.json()).then(({ height }) => {
            tide.attachShadow({ mode: 'open' }).innerHTML = `High tide is ${height} <slot></slot>`;
        });
    </script>";
    let site = [
        ("/", response(302, ("location", "/app"), "")),
        ("/app", html(page)),
        ("/tides", response(200, ("content-type", "application/json"), r#"{"height": 7.3}"#)),
    ];
    let (rendered, requests) = visit(LONG_PATIENCE, SITE, &site).await;
    let rendered = rendered.unwrap();
    assert_eq!(rendered.url.as_str(), "http://site.test/app");
    assert!(rendered.html.contains("High tide is 7.3 <slot><b>metres</b></slot>"), "{}", rendered.html);
    assert!(!rendered.html.contains("Turn scripts on"));
    assert_eq!(requests.iter().map(|request| request.url.path()).collect::<Vec<_>>(), ["/", "/app", "/tides"]);
    assert_eq!((requests[2].method.as_str(), requests[2].body.as_deref()), ("POST", Some(&b"Brest"[..])));
}

#[tokio::test]
async fn a_page_reaches_no_socket_by_itself() {
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    let (tcp_address, udp_address) = (tcp.local_addr().unwrap(), udp.local_addr().unwrap());
    // The text changes until every attempt has ended, which keeps the page from being taken early.
    let page = format!(
        "<body><iframe src=/frame></iframe><link rel=prefetch href=/prefetch><link rel=preconnect href=/><script>
        const ticking = setInterval(() => document.body.append('.'), 20);
        const peer = new RTCPeerConnection({{ iceServers: [
            {{ urls: 'stun:{udp_address}' }},
            {{ urls: 'turn:{tcp_address}?transport=tcp', username: 'a', credential: 'b' }},
        ] }});
        peer.createDataChannel('data');
        navigator.sendBeacon('/beacon', 'data');
        Promise.allSettled([
            fetch('/fetch'),
            new Promise(end => new WebSocket('ws://{tcp_address}/').onclose = end),
            new Promise(end => new Worker('/worker.js').onmessage = end),
            new WebTransport('https://{udp_address}/').ready,
            peer.setLocalDescription().then(() => new Promise(end => setTimeout(end, 2000))),
        ]).then(() => {{ clearInterval(ticking); document.body.append('all ' + 'tried') }});
        </script>"
    );
    let worker =
        response(200, ("content-type", "text/javascript"), "fetch('/from-worker').catch(() => postMessage(0))");
    let site = [("/", html(&page)), ("/worker.js", worker)];
    // From a loopback address, so that Chromium's own rules for private networks do not do the refusing.
    let (rendered, requests) = visit(LONG_PATIENCE, &format!("http://{tcp_address}/"), &site).await;

    tcp.set_nonblocking(true).unwrap();
    udp.set_nonblocking(true).unwrap();
    assert_eq!(tcp.accept().unwrap_err().kind(), WouldBlock);
    assert_eq!(udp.recv(&mut [0; 2048]).unwrap_err().kind(), WouldBlock);
    assert!(rendered.unwrap().html.contains("all tried"));
    for path in ["/frame", "/fetch", "/from-worker"] {
        assert!(requests.iter().any(|request| request.url.path() == path), "{path} did not reach the callback");
    }
}

#[tokio::test]
async fn an_endless_loop_times_out() {
    assert_eq!(failure_of(Duration::from_secs(10), "for (;;);").await, BrowserError::TimedOut);
}

#[tokio::test]
async fn a_memory_hog_is_stopped() {
    // Twice the limit and no more, so that a broken watch fails the test and not the machine.
    let hog = "const kept = []; while (kept.length < 128) kept.push(new Uint8Array(1 << 24).fill(1))";
    assert_eq!(failure_of(LONG_PATIENCE, hog).await, BrowserError::OutOfMemory);
}

#[tokio::test]
async fn requests_and_html_are_bounded() {
    let limit_bytes = tab::MAX_HTML_BYTES;
    let page = format!(
        "<body><script>for (let n = 0; n < {}; n++) fetch('/' + n); document.body.id = 'x'.repeat({limit_bytes})</script>",
        requests::MAX_REQUESTS + 10
    );
    let (rendered, requests) = visit(LONG_PATIENCE, SITE, &[("/", html(&page))]).await;
    assert_eq!(rendered.unwrap_err(), BrowserError::TooLarge { limit_bytes });
    assert!(requests.len() <= requests::MAX_REQUESTS);
}

#[tokio::test]
async fn the_examination_names_the_browser_or_what_is_wrong() {
    assert!(browser(LONG_PATIENCE).examine().await.unwrap().starts_with("Chromium "));
    let examine = async |program: &str| Browser::new(program.into(), LONG_PATIENCE).examine().await.unwrap_err();
    assert!(examine("no-such-browser").await.to_string().contains("install Chromium"));
    assert!(matches!(examine("false").await, BrowserError::NotStarted(_)));
}

#[tokio::test]
async fn files_are_not_opened() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let url = Url::from_file_path(file.path()).unwrap();
    assert_eq!(visit(LONG_PATIENCE, url.as_str(), &[]).await.0.unwrap_err(), BrowserError::NotWeb);
}
