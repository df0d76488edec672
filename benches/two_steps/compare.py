"""Compares the evidence that quick mode and research mode find for questions that take two searches.

The questions are model-written and model-labelled, about places and things that do not exist. Each has one page that
names a link, one that gives the answer for that link, and thirty like the second for other links. All are served on
loopback, with a keyword search. An answer counts as found if its page's sentence is among the passages chosen.
"""

import argparse
import contextlib
import csv
import html
import json
import math
import os
import random
import re
import subprocess
import tempfile
import threading
import time
import urllib.error
import urllib.request
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

Case = dict[str, str]
HERE = Path(__file__).resolve().parent
LOOKALIKES = 30
SYLLABLES = ["bar", "cel", "dun", "fal", "gor", "hin", "kes", "lom", "mar", "nel", "pry", "ros", "sten", "tul", "vik"]
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def pages_for(cases: list[Case]) -> list[str]:
    chance = random.Random(1)

    def name() -> str:
        return "".join(chance.choices(SYLLABLES, k=3)).title()

    pages = []
    for case in cases:
        pages += [case["first"].format(**case), case["second"].format(**case)]
        for _ in range(LOOKALIKES):
            answer = str(chance.randrange(10, 2000)) if case["answer"][0].isdigit() else name()
            pages.append(case["second"].format(link=f"{name()} {name()}", answer=answer))
    chance.shuffle(pages)
    return pages


def scripted_reply(cases: list[Case], prompt: str) -> str:
    """Plays a model that reads its notes well: it names the next search once they hold the link."""
    for case in cases:
        if prompt.startswith("You are researching") and case["question"] in prompt and case["link"] in prompt:
            return "DONE" if case["second"].format(**case) in prompt else case["search"].format(**case)
    return "DONE"


def serve(cases: list[Case]) -> str:
    pages = pages_for(cases)
    held = [words(page) for page in pages]
    counts = Counter(word for page in held for word in page)

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_: object) -> None:
            pass

        def reply(self, kind: str, body: str) -> None:
            with contextlib.suppress(ConnectionError):
                self.send_response(200)
                self.send_header("Content-Type", kind)
                self.end_headers()
                self.wfile.write(body.encode())

        def do_GET(self) -> None:
            address = urlsplit(self.path)
            if address.path == "/search":
                asked = words(parse_qs(address.query)["q"][0])
                scores = [sum(math.log(len(pages) / counts[word]) ** 2 for word in asked & page) for page in held]
                best = sorted(range(len(pages)), key=lambda number: -scores[number])[:10]
                self.reply("application/json", json.dumps({"results": [{"url": f"{url}/{n}"} for n in best]}))
            else:
                page = pages[int(address.path[1:])] if address.path[1:].isdigit() else ""
                self.reply("text/html", f"<title>Gazetteer</title><main><p>{html.escape(page)}</p></main>")

        def do_POST(self) -> None:
            messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
            text = scripted_reply(cases, "\n".join(message["content"] for message in messages))
            chunk = json.dumps({"choices": [{"delta": {"content": text}}]})
            self.reply("text/event-stream", f"data: {chunk}\n\ndata: [DONE]\n\n")

    ThreadingHTTPServer.request_queue_size = 64
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return url


def chosen_passages(ibid: str, request: dict[str, Any], has_model: bool) -> str:
    """With a model, those of its first prompt. Hanging up there spares it the writing."""
    body, sources, event = json.dumps(request | {"stream": True}).encode(), "", ""
    with DIRECT.open(f"{ibid}api/v1/ask", body, timeout=600) as stream:
        for line in map(bytes.decode, stream):
            if line.startswith("event: "):
                event = line.removeprefix("event: ").strip()
            elif line.startswith("data: ") and event == "sources":
                sources = json.dumps(json.loads(line.removeprefix("data: ")), ensure_ascii=False)
                if has_model:
                    break
    return sources


def is_ready(ibid: str) -> bool:
    try:
        return bool(DIRECT.open(f"{ibid}readyz").status == 200)
    except urllib.error.HTTPError:
        return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="`none`, `scripted`, or a model's name on --llm-url")
    parser.add_argument("--llm-url")
    parser.add_argument("--ibid", type=Path, default=HERE.parent.parent / "target/release/ibid")
    options = parser.parse_args()
    with (HERE / "questions.tsv").open(encoding="utf-8") as lines:
        cases = list(csv.DictReader(lines, delimiter="\t"))
    web, has_model = serve(cases), options.model != "none"
    command = [options.ibid, "serve", "--listen=127.0.0.1:0", "--search=searxng", f"--searxng-url={web}"]
    command += ["--fetch-allow=127.0.0.1", f"--config={os.devnull}"]
    if has_model:
        command += [f"--llm-url={options.llm_url or web}", f"--llm-model={options.model}"]
    with (
        tempfile.TemporaryDirectory() as data,
        subprocess.Popen([*command, f"--data-dir={data}"], stderr=subprocess.PIPE, text=True) as program,
    ):
        try:
            ibid = next(line.split("serving on ")[1].strip() for line in program.stderr or [] if "serving on " in line)
            while not is_ready(ibid):
                time.sleep(0.2)
            for mode in ("quick", "research"):
                requests = ({"question": case["question"], "mode": mode} for case in cases)
                chosen = (chosen_passages(ibid, request, has_model) for request in requests)
                found = sum(case["second"].format(**case) in text for case, text in zip(cases, chosen, strict=True))
                print(f"{mode}: found {found} of {len(cases)}")
        finally:
            program.terminate()


if __name__ == "__main__":
    main()
