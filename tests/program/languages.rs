//! Questions in other languages than English.

use crate::support::*;

#[tokio::test]
async fn other_languages_are_searched_ranked_and_answered_in_kind() {
    let (web, ibid) = tides_with_model(&[]).await;
    chat::says(&web, "OK [1].");
    for (code, name, question, fact, other) in [
        (
            "de",
            "German",
            "Wodurch entstehen Ebbe und Flut?",
            "Die Gezeiten werden von der Anziehungskraft des Mondes verursacht.",
            "Der Bäcker und die Weberin zahlen ihre Miete in der ersten Woche.",
        ),
        ("zh", "Chinese", "潮汐是由什么引起的？", "海洋潮汐是由月球的引力引起的。", "面包师每个月的第一周交房租。"),
        (
            "ar",
            "Arabic",
            "ما سبب المد والجزر؟",
            "يحدث المد والجزر بسبب جاذبية القمر.",
            "يدفع الخباز الإيجار في الأسبوع الأول.",
        ),
    ] {
        let page = |path: &str, words: &str| web.page(&format!("/{code}{path}"), format!("<p>{words}</p>"));
        web.results(&[page("/other", other), page("/fact", fact)]);
        assert_eq!(ibid.ask(question).await["sources"][0]["passages"][0]["text"], fact);
        assert_eq!(web.requests("/search").pop().unwrap().parameter("language"), code);
        let mut prompts = web.requests(chat::PATH).iter().map(chat::prompt_of).collect::<Vec<_>>();
        prompts.retain(|prompt| prompt.contains(question));
        assert_has(&prompts[0], name);
    }
}

#[tokio::test]
async fn the_english_reranker_is_never_asked_about_them() {
    let web = Web::start().await;
    let fact = "Приливы вызываются притяжением Луны.";
    web.results(&[web.page("/ru", format!("<p>{fact}</p>")), web.page("/en", paragraph_page(FACT))]);
    // Any use of this reranker leaves a notice.
    let ibid = Ibid::spawn(&web, &[("IBID_RERANKING_MODEL", "no/such-model")]).await;
    let asked = async |question: &str| each(&ibid.ask(question).await["notices"], "message").concat();
    eventually("the multilingual model was loaded", async || {
        !asked("Что вызывает приливы?").await.contains("still being")
    })
    .await;
    assert_eq!(asked("Что вызывает приливы?").await, "");
    assert_has(asked(QUESTION).await, "reranking model");
}

#[tokio::test]
async fn a_word_that_the_embedder_misreads_costs_no_answer() {
    let (web, ibid) = tides(&[]).await;
    let tide = "Морские приливы вызываются притяжением Луны и Солнца.";
    let builder = "The Elmsay ferry was built by the shipwright Ada Marsh.";
    let ferry = article("The Elmsay ferry", &format!("<p>{builder}</p><p>A crossing takes half an hour.</p>"));
    for (question, page, fact) in
        [("Что вызывает приливы?", paragraph_page(tide), tide), ("Wer hat die Elmsay-Fähre gebaut?", ferry, builder)]
    {
        web.results(&[web.page(&format!("/{}", fact.len()), page)]);
        assert_has(&ibid.ask(question).await["text"], fact);
    }
    assert_eq!(ibid.ask("Wie lange muss ein Brot im Ofen backen?").await["status"], "insufficient");
}
