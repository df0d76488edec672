import re
import subprocess
import sys
from pathlib import Path

import httpx2


def test_the_document_has_every_route(ibid):
    source = "".join(file.read_text() for file in (Path(__file__).parents[2] / "src/server/api").glob("*.rs"))
    source = source.replace("{{", "{").replace("}}", "}").replace("{*", "{")
    written = re.findall(r'\.route\((?:&format!\()?"([^"]+)"', source)
    routes = {route.replace("{collections}", root) for route in written for root in ("/collections", "/projects")}
    assert set(httpx2.get(f"{ibid.url}/api/openapi.json").json()["paths"]) == routes


def test_threads_are_listed_changed_and_deleted_and_other_protocols_leave_none(ibid):
    api = httpx2.Client(base_url=f"{ibid.url}/api/v1", headers={"Authorization": f"Bearer {ibid.token}"}, timeout=100)
    question = "What causes the ocean tides at the cove?"
    api.post(f"{ibid.url}/v1/chat/completions", json={"messages": [{"role": "user", "content": question}]})
    answer = api.post("/ask", json={"question": question}).json()
    assert [thread["id"] for thread in api.get("/threads", params={"q": "cove"}).json()] == [answer["thread"]]
    thread = api.patch(f"/threads/{answer['thread']}", json={"title": "Notes", "shared": True}).json()
    assert (thread["title"], thread["turns"][0]["answer"]) == ("Notes", answer)
    assert httpx2.get(thread["share_link"]).status_code == 200
    assert api.delete(f"/threads/{answer['thread']}").status_code == 204
    assert api.get("/threads", params={"q": "cove"}).json() == []


def test_schemathesis_finds_no_server_error_or_reply_of_another_shape(ibid, tmp_path):
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{ibid.url}/api/openapi.json"]
    command += ["--checks=not_a_server_error,response_schema_conformance", "--max-examples=15", "--seed=1"]
    command += ["--suppress-health-check=all", "--request-timeout=100", f"--header=Authorization: Bearer {ibid.token}"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout[-6000:]
