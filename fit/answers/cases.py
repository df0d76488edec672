"""The questions to fit on, each with its search results saved as files."""

import hashlib
import html
import json
import random
import urllib.parse
import urllib.request
from dataclasses import dataclass, field, replace
from pathlib import Path

from common import Record, read_examples

FOLDER = Path(__file__).resolve().parent
RESULTS = 10
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass(frozen=True)
class Case:
    set: str
    question: str
    pages: list[str]
    group: str
    """Cases of one group share a fold."""
    points: list[list[str]]
    kind: str = ""
    source: str = ""
    """The file of the page that the question was written about."""
    grades: Record = field(default_factory=dict)
    mode: str = "person"


def read_lines(path: Path) -> list[Record]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def saved(cache: Path, markup: str) -> str:
    path = cache / "pages" / f"{hashlib.sha256(markup.encode()).hexdigest()[:20]}.html"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(markup, encoding="utf-8")
    return str(path)


class Search:
    """A server that speaks SearXNG's JSON. Each question is searched for once."""

    def __init__(self, url: str, cache: Path) -> None:
        self.url, self.cache, self.path = url, cache, cache / "results.json"
        self.known: dict[str, dict[str, str]] = json.loads(self.path.read_text()) if self.path.exists() else {}
        self.files: dict[str, str] = {}

    def get(self, url: str) -> str:
        with DIRECT.open(url, timeout=60) as reply:
            return str(reply.read().decode())

    def results(self, question: str) -> dict[str, str]:
        """Each result's file, by the last part of its address."""
        if question not in self.known:
            found = json.loads(self.get(f"{self.url}/search?format=json&q={urllib.parse.quote(question)}"))
            urls = [result["url"] for result in found["results"][:RESULTS]]
            self.files |= {url: saved(self.cache, self.get(url)) for url in urls if url not in self.files}
            self.known[question] = {url.rsplit("/", 1)[1]: self.files[url] for url in urls}
        return self.known[question]

    def save(self) -> None:
        self.path.write_text(json.dumps(self.known))


def everyday(search: Search, path: Path, name: str) -> list[Case]:
    grades = {record["question"]: record for record in read_lines(FOLDER / "grades.jsonl")}
    cases = []
    for record in read_examples(path) if path.suffix == ".gz" else read_lines(path):
        question, page = record["question"], str(record.get("page", record["question"]))
        results = search.results(question)
        case = Case(name, question, list(results.values()), page, record["points"], record["kind"])
        cases.append(replace(case, source=results.get(page, ""), grades=grades.get(question, {})))
        if "translated" in record:
            cases.append(replace(cases[-1], set="translated", question=record["translated"]))
    search.save()
    return cases


def recorded(cache: Path, path: Path, name: str) -> list[Case]:
    """Questions with a short `answer`, and `pages` that have a `title` and a `text`."""

    def markup(page: Record) -> str:
        title = html.escape(page["title"])
        body = "".join(f"<p>{html.escape(line)}</p>" for line in page["text"].split("\n") if line.strip())
        return f"<title>{title}</title><main><article><h1>{title}</h1>{body}</article></main>"

    return [
        Case(
            name,
            row["question"],
            [saved(cache, markup(page)) for page in row["pages"]],
            row["question"],
            [[row["answer"]]],
        )
        for row in read_examples(path)
    ]


def short(cache: Path) -> list[Case]:
    """Questions about a few lines of HTML, often in other words than theirs, as with people's own notes."""
    return [
        Case(
            "short",
            row["question"],
            [saved(cache, page) for page in row["pages"]],
            row["question"],
            [[row["answer"]]] if row["answer"] else [],
        )
        for row in read_lines(FOLDER / "short.jsonl")
    ]


def variants(cases: list[Case]) -> list[Case]:
    """The same questions as ibid also meets them: with wrong results, with one page, and with a model missing."""
    chooser, made = random.Random(1), []
    sets: dict[str, list[Case]] = {}
    for case in cases:
        sets.setdefault(case.set, []).append(case)
    for name, share in (("own", 0.06), ("news", 0.15), ("translated", 0.3), ("languages", 0.2)):
        for case in chooser.sample(sets.get(name, []), int(share * len(sets.get(name, [])))):
            pages = chooser.choice([other for other in sets[name] if other.group != case.group]).pages
            made.append(
                replace(case, set="off_topic", pages=pages[: chooser.choice([1, 3, RESULTS])], points=[], grades={})
            )
    alone = [case for case in sets["own"] + sets["translated"] if case.source]
    made += [replace(case, set="one_page", pages=[case.source]) for case in chooser.sample(alone, len(alone) // 4)]
    english = [case for case in sets["own"] + sets["short"] + made if case.question.isascii()]
    for mode, share in (("without_reader", 0.25), ("without_reranker", 0.08), ("without_models", 0.2)):
        made += [replace(case, set=mode, mode=mode) for case in chooser.sample(english, int(share * len(english)))]
    return made


def for_a_model(cases: list[Case]) -> list[Case]:
    return [replace(case, set=f"{case.set}_prompt", mode="chat_model") for case in cases]
