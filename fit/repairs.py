"""Measures what the checker mends and what slips past it, in whole answers from the real program.

Each labelled claim becomes a scripted model's answer. Its own source is served among the four
sources of other claims that share the most words with it, and its citation or wording is then spoiled.
"""

import html
import json
import os
import random
import re
import subprocess
import tempfile
import threading
import time
import urllib.request
from collections import Counter, defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import ClassVar

from common import Record, arguments, read_examples

OWN_TITLE = "Page A"
OTHER_NAMES = ("Okafor", "Lindqvist", "Tanaka", "Moreau")
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Stage(BaseHTTPRequestHandler):
    """Search, the pages and the model. In the reply, OWN and OTHER stand for source numbers."""

    pages: ClassVar[dict[str, str]] = {}
    reply: ClassVar[str] = ""

    def log_message(self, *_: object) -> None:
        pass

    def send(self, text: str) -> None:
        self.send_response(200)
        self.end_headers()
        self.wfile.write(text.encode())

    def do_GET(self) -> None:
        results = [{"url": f"http://{self.headers['Host']}{path}"} for path in self.pages]
        self.send(json.dumps({"results": results}) if "/search" in self.path else self.pages.get(self.path, ""))

    def do_POST(self) -> None:
        prompt = self.rfile.read(int(self.headers["Content-Length"])).decode()
        found = re.search(rf"\[(\d+)\] {OWN_TITLE}", prompt)
        own = int(found[1]) if found else 1
        text = self.reply.replace("OWN", str(own)).replace("OTHER", str(2 if own == 1 else 1))
        self.send(f"data: {json.dumps({'choices': [{'delta': {'content': text}}]})}\n\ndata: [DONE]\n\n")


def long_words(text: str) -> set[str]:
    return set(re.findall(r"\w{5,}", text.lower()))


def page(title: str, sources: list[str]) -> str:
    lines = (line for source in sources for line in source.splitlines())
    return f"<title>{title}</title>" + "".join(f"<p>{html.escape(line)}</p>" for line in lines)


def spoiled(claim: str, example: Record, chance: random.Random) -> dict[str, str]:
    """The model's reply in each trial that applies to this claim."""
    label = "supported" if example["supported"] else "unsupported"
    replies = {
        f"{label}, cited rightly": f"{claim} [OWN].",
        f"{label}, cited wrongly": f"{claim} [OTHER].",
        f"{label}, uncited": f"{claim}.",
    }
    figures, names = re.findall(r"\b\d+\b", claim), re.findall(r"(?<=[a-z] )[A-Z][a-z]{3,}\b", claim)
    if example["supported"] and figures:
        figure = chance.choice(figures)
        replies["figure altered"] = re.sub(rf"\b{figure}\b", str(int(figure) + chance.randint(1, 9)), claim) + " [OWN]."
    if example["supported"] and names:
        replies["name altered"] = claim.replace(chance.choice(names), chance.choice(OTHER_NAMES)) + " [OWN]."
    return replies


def start(program: Path, web: str, folder: str) -> tuple[subprocess.Popen[str], str]:
    Path(folder, "ibid.toml").touch()
    settings = {"LISTEN": "127.0.0.1:0", "SEARCH": "searxng", "SEARXNG_URL": web, "FETCH_ALLOW": "127.0.0.1"}
    settings |= {"LLM_URL": web, "LLM_MODEL": "scripted", "ROBOTS": "false", "DATA_DIR": folder}
    environment = os.environ | {f"IBID_{name}": value for name, value in settings.items()}
    server = subprocess.Popen(
        [program.resolve(), "serve"], env=environment, cwd=folder, stderr=subprocess.PIPE, text=True
    )
    assert server.stderr
    url = server.stderr.readline().split()[-1]
    for _ in range(600):
        try:
            DIRECT.open(url + "readyz")
            return server, url
        except OSError:
            time.sleep(0.5)
    server.kill()
    raise SystemExit("ibid did not become ready; run `ibid doctor`")


def outcome(url: str, question: str) -> str:
    request = urllib.request.Request(url + "api/v1/ask", json.dumps({"question": question}).encode())
    answer = json.load(DIRECT.open(request, timeout=120))
    if not answer["model"]:
        return "declined"
    if any(sentence["verdict"] != "supported" for sentence in answer["sentences"]):
        return "flagged"
    cited = {answer["sources"][n - 1]["title"] for sentence in answer["sentences"] for n in sentence["citations"]}
    return "supported by its source" if OWN_TITLE in cited else "supported by another"


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--count", type=int, default=160)
    options = parser.parse_args()
    examples, chance = read_examples(options.data), random.Random(1)
    vocabularies = [long_words(" ".join(example["sources"])[:3000]) for example in examples]
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    stage = ThreadingHTTPServer(("127.0.0.1", 0), Stage)
    threading.Thread(target=stage.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        server, url = start(options.ibid, f"http://127.0.0.1:{stage.server_port}", folder)
        try:
            for index in chance.sample(range(len(examples)), options.count):
                example = examples[index]
                claim = re.sub(r"\s*\[\d+\]", "", example["claim"]).strip(" .\n")
                wanted = long_words(claim)
                others = [
                    at for at, other in enumerate(examples) if not set(other["sources"]) & set(example["sources"])
                ]
                nearest = sorted(others, key=lambda at: -len(wanted & vocabularies[at]))[:4]
                Stage.pages = {f"/{at}/other": page("Page B", examples[at]["sources"]) for at in nearest}
                Stage.pages[f"/{index}"] = page(OWN_TITLE, example["sources"])
                for trial, reply in spoiled(claim, example, chance).items():
                    Stage.reply = reply
                    counts[trial][outcome(url, claim)] += 1
        finally:
            server.kill()
    for trial, seen in sorted(counts.items()):
        shares = ", ".join(f"{name} {count / seen.total():.2f}" for name, count in sorted(seen.items()))
        print(f"{trial} ({seen.total()}): {shares}")


if __name__ == "__main__":
    main()
