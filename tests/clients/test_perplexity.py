import perplexity
import pytest

TEXT = "What causes the ocean tides?"
QUESTION = [{"role": "user", "content": TEXT}]
WRITTEN = "The Moon causes ocean tides [1]. Tides began in 1066 [1]."


@pytest.fixture
def client(ibid):
    # By default it takes a reply of any shape.
    return perplexity.Perplexity(base_url=ibid.url, api_key=ibid.token, _strict_response_validation=True)


def test_sonar_gives_results_and_related_questions(client):
    reply = client.chat.completions.create(model="sonar", messages=QUESTION, return_related_questions=True)
    assert reply.choices[0].message.content == WRITTEN
    assert [result.url for result in reply.search_results] == reply.citations
    assert (reply.search_results[0].date, reply.related_questions) == ("2020-03-01", ["What is a neap tide?"])


@pytest.mark.parametrize("mode", ["full", "concise"])
def test_sonar_streams(client, mode):
    chunks = list(client.chat.completions.create(model="sonar-pro", messages=QUESTION, stream=True, stream_mode=mode))
    assert (
        "".join(chunk.choices[0].delta.content for chunk in chunks) == chunks[-1].choices[0].message.content == WRITTEN
    )
    concise = ["chat.reasoning", "chat.reasoning.done", "chat.completion.chunk", "chat.completion.done"]
    assert list(dict.fromkeys(chunk.object for chunk in chunks)) == (concise if mode == "concise" else [concise[2]])


@pytest.mark.parametrize(
    ("filters", "titles"),
    [
        ({}, ["Tides", "The Sun"]),
        ({"search_after_date_filter": "1/2/2023"}, ["The Sun"]),
        ({"search_before_date_filter": "12/31/2022"}, ["Tides"]),
        ({"search_recency_filter": "week"}, []),
        ({"search_domain_filter": ["-127.0.0.1"]}, []),
        ({"search_domain_filter": ["127.0.0.1"]}, ["Tides", "The Sun"]),
    ],
)
def test_filters_hold_in_every_api(client, filters, titles):
    chat = client.chat.completions.create(model="sonar", messages=QUESTION, **filters).search_results
    search = client.search.create(query=TEXT, **filters).results
    agent = (
        client.responses.create(preset="fast", input=TEXT, tools=[{"type": "web_search", "filters": filters}])
        .output[0]
        .results
    )
    assert [[result.title for result in results] for results in (chat, search, agent)] == [titles] * 3


def test_search_takes_several_queries_and_calls_no_model(ibid, client):
    calls = len(ibid.web.prompts)
    results = client.search.create(query=[TEXT, "How high are the Sun's tides?"], max_results=1).results
    assert [result.title for result in results] == ["Tides", "The Sun"]
    assert "gravitational pull" in results[0].snippet and len(ibid.web.prompts) == calls


def test_search_cuts_a_snippet_to_its_limit_and_outlives_one_failed_query(client):
    results = client.search.create(query=["forbidden tides", TEXT], max_tokens_per_page=4).results
    assert results[0].snippet.strip() == "Ocean tides are caused"


def test_the_agent_api_works_whole_and_streamed(ibid, client):
    assert client.responses.create(model="perplexity/sonar", input=TEXT).output_text == WRITTEN
    # Its types lack one event that OpenAI's client needs.
    events = list(
        perplexity.Perplexity(base_url=ibid.url, api_key=ibid.token).responses.create(
            preset="fast", input=TEXT, stream=True
        )
    )
    assert [event.sequence_number for event in events] == list(range(len(events)))
    assert "".join(event.delta for event in events if event.type == "response.output_text.delta") == WRITTEN
    assert (events[0].type, events[-1].type) == ("response.created", "response.completed")
    failing = list(client.responses.create(preset="fast", input="forbidden tides", stream=True))[-1]
    assert failing.type == "response.failed" and "search failed" in failing.error.message


@pytest.mark.parametrize(
    "field",
    [
        {"disable_search": True},
        {"search_mode": "sec"},
        {"search_recency_filter": "hour"},
        {"last_updated_after_filter": "1/1/2020"},
    ],
)
def test_what_cannot_be_honoured_is_refused(client, field):
    with pytest.raises(perplexity.BadRequestError, match=next(iter(field))) as refusal:
        client.chat.completions.create(model="sonar", messages=QUESTION, **field)
    assert refusal.value.body["error"]["code"] == 400


def test_failures_are_raised(client):
    with pytest.raises(perplexity.AuthenticationError):
        client.with_options(api_key="wrong").search.create(query=TEXT)
    with pytest.raises(perplexity.APIError, match="search failed"):
        list(
            client.chat.completions.create(
                model="sonar", messages=[{"role": "user", "content": "forbidden"}], stream=True
            )
        )
