"""Where a user's documents may go through the other protocols."""

import asyncio

import httpx2
import pytest
from test_mcp import connect

SECRET = "The harbour gate opens with the code Zebulon."
QUESTION = "Which code opens the harbour gate?"


@pytest.fixture
def api(ibid):
    return httpx2.Client(base_url=ibid.url, headers={"Authorization": f"Bearer {ibid.token}"}, timeout=100)


@pytest.fixture
def collection(api):
    address = "/api/v1/collections/" + api.post("/api/v1/collections", json={"name": "Harbour"}).json()["id"]
    api.post(f"{address}/documents", files={"files": ("gate.txt", SECRET)}).raise_for_status()
    yield address
    api.delete(address)


def test_search_gives_documents_only_when_asked_to(api, collection):
    assert "Zebulon" not in api.post("/search", json={"query": QUESTION}).text
    assert "Zebulon" in api.post("/search", json={"query": QUESTION, "within": "documents"}).text


def test_an_agent_gets_nothing_from_a_barred_collection(ibid, api, collection):
    async def leaks():
        async with connect(ibid, "http", "auto") as client:
            calls = [
                ("search", {"query": QUESTION}),
                ("read", {"url": f"/documents/{collection.split('/')[-1]}/gate.txt"}),
            ]
            found = ["Zebulon" in (await client.call_tool(*call)).content[0].text for call in calls]
            await client.call_tool("ask", {"question": QUESTION})
            return [*found, "Zebulon" in ibid.web.prompts[-1]]

    assert asyncio.run(leaks()) == [True] * 3
    api.patch(collection, json={"local_only": True})
    ibid.web.prompts.append("")
    assert asyncio.run(leaks()) == [False] * 3


def test_only_an_answer_from_the_web_shapes_the_next_search(ibid, api, collection):
    def chat(*texts):
        messages = [{"role": ["user", "assistant"][at % 2], "content": text} for at, text in enumerate(texts)]
        reply = api.post("/v1/chat/completions", json={"messages": messages, "within": "web"})
        return reply.json()["choices"][0]["message"]["content"]

    tides = "What causes the ocean tides?"
    chat(tides, chat(tides), "How fast do they rise?")
    assert "Answered: The Moon" in ibid.web.prompts[-1]
    seen = len(ibid.web.prompts)
    chat(QUESTION, SECRET, "Who else uses it?")
    assert "Zebulon" not in str(ibid.web.prompts[seen:] + ibid.web.queries[-1:])


def test_a_refused_change_shares_nothing(api, collection):
    assert api.patch(collection, json={"name": " ", "shared_with": ["owner"]}).status_code == 400
    assert api.get(collection).json()["shared_with"] == []
