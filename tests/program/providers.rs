//! Each provider's requests and replies, against a stand-in written from its documentation.

use serde_json::{Value, json};

use crate::support::*;

const KEY: &str = "key-hush";

async fn using(provider: &str) -> (Web, Ibid) {
    tides(&[("IBID_SEARCH", provider), (&format!("IBID_{}_KEY", provider.to_uppercase()), KEY)]).await
}

async fn ask(ibid: &Ibid, focus: &str) -> Value {
    let answer = ibid.ask_with(json!({"question": QUESTION, "focus": focus, "recency": "year"})).await;
    assert_eq!(answer["sentences"][0]["text"], FACT, "{answer}");
    answer
}

async fn assert_refused(ibid: &Ibid, cause: &str) {
    let answer = ibid.ask("Why do tides turn?").await;
    assert_has(&answer["error"], cause);
    assert_lacks(format!("{answer}{}", ibid.log()), KEY);
}

#[tokio::test]
async fn tavily_sends_the_text_so_that_nothing_is_fetched() {
    let (web, ibid) = using("tavily").await;
    let result = json!({"url": format!("{}/sent", web.url), "title": "Sent", "raw_content": format!("## Cause\n\n{}", FACT.replace("Moon", "[Moon](/m)"))});
    web.json("/search", 200, json!({"results": [result]}));
    assert_eq!(ask(&ibid, "news").await["sources"][0]["title"], "Sent");
    let request = &web.requests("/search")[0];
    assert_eq!(
        (request.header("authorization"), text(&request.json["topic"]), text(&request.json["time_range"])),
        ("Bearer key-hush", "news", "year")
    );
    assert_eq!(web.request_count(), 1);
    web.json("/search", 401, json!({"detail": {"error": KEY}}));
    assert_refused(&ibid, "refused the key").await;
}

#[tokio::test]
async fn by_default_wikipedia_stands_behind_keyless_tavily() {
    let (web, ibid) = tides(&[("IBID_SEARCH", ""), ("IBID_SEARXNG_URL", "")]).await;
    web.json("/search", 429, json!({"error": {"code": "limit", "retry_after_seconds": 60}}));
    web.json(
        "/w/api.php",
        200,
        json!({"query": {"search": [{"title": "Ocean tide", "snippet": "<span>Tides</span>"}]}}),
    );
    web.page("/wiki/Ocean_tide", paragraph_page(FACT));
    ask(&ibid, "web").await;
    assert_eq!(web.requests("/search")[0].header("x-tavily-access-mode"), "keyless");
    assert_eq!(web.requests("/w/api.php")[0].parameter("srsearch"), "causes ocean tides");
    web.json("/w/api.php", 200, json!({"error": {"code": "ratelimited"}}));
    assert_refused(&ibid, "Wikipedia is at its rate limit").await;
}

#[tokio::test]
async fn brave() {
    let ((web, ibid), path) = (using("brave").await, "/res/v1/web/search");
    web.json(path, 200, json!({"web": {"results": [{"url": format!("{}/moon", web.url)}]}}));
    ask(&ibid, "web").await;
    let request = &web.requests(path)[0];
    assert_eq!((request.header("x-subscription-token"), request.parameter("freshness").as_str()), (KEY, "py"));
    web.json(path, 200, json!({"query": {}}));
    assert_eq!(ibid.ask("Who built Elm Bridge?").await["status"], "insufficient");
    web.json(path, 422, json!({"error": {"code": "SUBSCRIPTION_TOKEN_INVALID"}}));
    assert_refused(&ibid, "IBID_BRAVE_KEY").await;
}

#[tokio::test]
async fn serper() {
    let (web, ibid) = using("serper").await;
    web.json("/news", 200, json!({"news": [{"link": format!("{}/moon", web.url), "date": "2 days ago"}]}));
    assert!(ask(&ibid, "news").await["sources"][0]["published"].is_string());
    let request = &web.requests("/news")[0];
    assert_eq!((request.header("x-api-key"), text(&request.json["tbs"])), (KEY, "qdr:y"));
    web.json("/search", 400, json!({"message": "Not enough credits"}));
    assert_refused(&ibid, "quota is spent").await;
}

#[tokio::test]
async fn openalex_abstracts_are_rebuilt() {
    let (web, ibid) = using("openalex").await;
    let mut index = std::collections::HashMap::<_, Vec<_>>::new();
    FACT.split(' ').enumerate().for_each(|(position, word)| index.entry(word).or_default().push(position));
    let work = json!({"doi": null, "id": format!("{}/W1", web.url), "display_name": "On <i>tides</i>", "abstract_inverted_index": index,
        "primary_location": null, "authorships": [{"author": {"display_name": "Tide Survey"}}]});
    web.json("/works", 200, json!({"results": [work]}));
    let source = &ask(&ibid, "papers").await["sources"][0];
    assert_eq!((text(&source["title"]), text(&source["author"])), ("On tides", "Tide Survey"));
    assert_has(web.requests("/works")[0].parameter("filter"), "from_publication_date:");
    web.json("/works", 500, json!({}));
    assert_refused(&ibid, "OpenAlex is not available").await;
}

#[tokio::test]
async fn papers_go_to_the_specialist_and_other_questions_do_not() {
    let (web, ibid) = tides(&[("IBID_SEARCH", "searxng,arxiv")]).await;
    let entry = format!(
        "<entry><id>{}/abs/1</id><title>Tides &amp;\n moons</title><summary>{FACT}</summary><author><name>A</name></author><link href='x'/><author><name>B</name></author></entry>",
        web.url
    );
    web.serve(
        "/api/query",
        format!("<?xml version='1.0'?><feed xmlns='http://www.w3.org/2005/Atom'><title>q</title>{entry}</feed>"),
    );
    assert_eq!(ask(&ibid, "papers").await["sources"][0]["title"], "Tides & moons");
    assert_has(
        web.requests("/api/query")[0].parameter("search_query"),
        "all:causes AND all:ocean AND all:tides AND submittedDate:[",
    );
    assert_eq!(each(&ask(&ibid, "web").await["searches"], "provider"), ["SearXNG"]);
}

#[tokio::test]
async fn hacker_news_comments_come_with_their_text() {
    // The proxy is the test's own, so even a mistaken fetch of the thread would stay on loopback.
    let (web, ibid) = tides(&[("IBID_SEARCH", "hackernews"), ("IBID_PROXY", "{web}")]).await;
    web.json("/api/v1/search", 200, json!({"hits": [{"objectID": "7", "title": null, "story_title": "Tides", "comment_text": format!("It&#x27;s simple.<p>{FACT}")}]}));
    assert_eq!(ask(&ibid, "discussions").await["sources"][0]["url"], "https://news.ycombinator.com/item?id=7");
    assert_eq!(web.request_count(), 1);
}

#[tokio::test]
async fn stack_exchange() {
    let ((web, ibid), path) = (using("stackexchange").await, "/2.3/search/advanced");
    web.json(path, 200, json!({"items": [{"link": format!("{}/moon", web.url), "title": "Why tides?"}], "backoff": 1}));
    ask(&ibid, "discussions").await;
    web.json(path, 400, json!({"error_id": 502, "error_name": "throttle_violation"}));
    assert_refused(&ibid, "quota is spent").await;
    let requests = web.requests(path);
    assert_eq!(requests[0].parameter("key"), KEY);
    assert!(requests[1].at - requests[0].at >= std::time::Duration::from_secs(1), "the backoff was not kept");
}
