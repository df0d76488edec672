"""The real program with sign-in, and a loopback server that plays search, sites and a chat model."""

import contextlib
import json
import os
import subprocess
import threading
import time
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest

FACT = "Ocean tides are caused by the gravitational pull of the Moon on the water."
OTHER_FACT = "The Sun also causes ocean tides, which are less than half as high as lunar ones."
PAGES = {
    "/moon": f"<title>Tides</title><meta name=date content=2020-03-01><main><p>{FACT}</p></main>",
    "/sun": f"<title>The Sun</title><meta name=date content=2024-06-01><main><p>{OTHER_FACT}</p></main>",
}
os.environ["NO_PROXY"] = "*"


class Web(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, body, kind="text/html", status=200):
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(body.encode())

    def do_GET(self):
        address = urlsplit(self.path)
        if address.path != "/search":
            page = (PAGES | self.server.unlisted).get(address.path)
            return self.reply(page or "", status=200 if page else 404)
        query = parse_qs(address.query).get("q", [""])[0]
        self.server.queries.append(query)
        results = [{"url": self.server.url + path} for path in PAGES]
        self.reply(json.dumps({"results": results}), "application/json", 403 if "forbidden" in query else 200)

    def do_POST(self):
        prompt = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.prompts.append(prompt)
        text = (
            "What is a neap tide?"
            if "Suggest three" in prompt
            else "The Moon causes ocean tides [1]. Tides began in 1066 [1]."
        )
        chunk = json.dumps({"choices": [{"delta": {"content": text}}]})
        self.reply(f"data: {chunk}\n\ndata: [DONE]\n\n", "text/event-stream")


@pytest.fixture(scope="session")
def ibid(tmp_path_factory):
    web = ThreadingHTTPServer(("127.0.0.1", 0), Web)
    web.url, web.queries, web.prompts = f"http://127.0.0.1:{web.server_port}", [], []
    web.unlisted = {}
    threading.Thread(target=web.serve_forever, daemon=True).start()
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith("IBID_") or name == "IBID_MODELS_DIR"
    }
    env = inherited | {
        "HF_ENDPOINT": web.url,
        "IBID_CONFIG": os.devnull,
        "IBID_DATA_DIR": str(tmp_path_factory.mktemp("data")),
        "IBID_LISTEN": "127.0.0.1:0",
        "IBID_AUTH": "local",
        "IBID_QUESTIONS_PER_MINUTE": "100000",
        "IBID_SEARCH": "searxng",
        "IBID_SEARXNG_URL": web.url,
        "IBID_FETCH_ALLOW": "127.0.0.1",
        # Generated questions may hold addresses.
        "IBID_ALLOW_DOMAINS": "127.0.0.1",
        "IBID_LLM_URL": web.url,
        "IBID_LLM_MODEL": "scripted",
    }
    program = os.environ["IBID_PROGRAM"]

    def run(*words):
        return subprocess.run(
            [program, *words], env=env, input="a long password", text=True, capture_output=True, check=True
        ).stdout

    # The second account is no administrator, so generated requests cannot point at this machine's folders.
    run("user", "add", "owner")
    run("user", "add", "member")
    token = run("user", "token", "member", "tests").strip()
    with subprocess.Popen([program, "serve"], env=env, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(
                line.split("serving on ")[1].strip().rstrip("/") for line in server.stderr if "serving on " in line
            )
            threading.Thread(target=list, args=(server.stderr,), daemon=True).start()
            for _ in range(600):
                with contextlib.suppress(urllib.error.HTTPError), urllib.request.urlopen(f"{url}/readyz"):
                    break
                time.sleep(0.2)
            yield SimpleNamespace(url=url, token=token, web=web, env=env, program=program)
        finally:
            server.kill()
