"""The answers and claims to fit on, with the signals that ibid finds for each claim."""

import html
import json
import re
import subprocess
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from answers.cases import Search, read_lines, saved
from common import Record, read_examples

FOLDS = 5
UNSOURCED = "unsourced"
"""The set that only teaches which sentences make a claim."""
LEAST_ON_PAGE = 0.45
"""With fewer of its words on the cited pages, an answer was written from text that ibid does not extract."""


@dataclass
class Claim:
    text: str
    states: Record
    signals: Record
    is_claim: bool | None
    """None where the data does not say."""
    is_right: bool = True
    chances: dict[str, float] = field(default_factory=dict)
    """By scorer, from weights that were not fitted on it."""


@dataclass
class Sentence:
    set: str
    group: str
    """Its answer, or for people's labels the claim itself. Sentences of one group share a fold."""
    claims: list[Claim]
    is_cited: bool = True
    fault: str = ""
    """How it was spoiled, if it was."""

    @property
    def fold(self) -> int:
        return zlib.crc32(self.group.encode()) % FOLDS


def spaced(text: str) -> str:
    return " ".join(["", *re.findall(r"\w+", text.lower()), ""])


def written(search: Search, data: Path) -> list[Record]:
    def markup(source: Record) -> str:
        title, body = (
            html.escape(source["title"]),
            "".join(f"<p>{html.escape(text)}</p>" for text in source["passages"]),
        )
        return f"<title>{title}</title><main><article><h1>{title}</h1>{body}</article></main>"

    cases = [
        case | {"set": "passages", "pages": [saved(search.cache, markup(source)) for source in case["sources"]]}
        for case in read_examples(data / "answers.jsonl.gz")
    ]
    for case in read_lines(Path(__file__).with_name("answers.jsonl")):
        pages = [saved(search.cache, search.get(f"{search.url}/page/{number}")) for number in case["pages"]]
        cases.append(case | {"set": "pages", "pages": pages})
    for case in read_lines(Path(__file__).with_name("sentences.jsonl")):
        cases.append(case | {"set": UNSOURCED, "question": case["answer"], "pages": [], "spoiled": []})
    return cases


def spoiled(case: Record) -> str:
    text: str = case["answer"]
    for edit in case["spoiled"]:
        text = text.replace(edit["old"], edit["new"])
    return text


def sentences_of(case: Record, faithful: list[Record], changed: list[Record]) -> list[Sentence]:
    furniture = [spaced(words) for words in case.get("no_claims", [])]

    def claim(row: Record, is_right: bool) -> Claim:
        words = spaced(row["words"])
        is_furniture = any(words == other or (len(words) > 25 and words in other) for other in furniture)
        is_claim = not (is_right and is_furniture) if "no_claims" in case else None
        return Claim(row["text"], row["states"], row["signals"], is_claim, is_right)

    def sentence(row: Record, claims: list[Claim], fault: str = "") -> Sentence:
        return Sentence(case["set"], case["question"], claims, row["cited"], fault)

    sentences = [sentence(row, [claim(it, True) for it in row["claims"]]) for row in faithful]
    found = [
        it.signals["features"]["values"]["on_page"]
        for one in sentences
        for it in one.claims
        if it.is_claim and it.signals
    ]
    if found and median(found) < LEAST_ON_PAGE:
        return []
    known = {row["text"] for row in faithful}
    sound = {it["text"] for row in faithful for it in row["claims"]}
    for edit in case["spoiled"]:
        rows = (row for row in changed if row["text"] not in known and spaced(edit["new"]) in spaced(row["text"]))
        row: Record = next(rows, {"claims": [], "cited": False})
        sentences.append(sentence(row, [claim(it, it["text"] in sound) for it in row["claims"]], edit["kind"]))
    return sentences


def gather(program: Path, search: Search, data: Path, every: int) -> list[Sentence]:
    cases, labelled = written(search, data)[::every], read_examples(data / "claims.jsonl.gz")[::every]
    asked = [{"answers": [case["answer"], spoiled(case)], "pages": case["pages"]} for case in cases] + labelled
    command = [str(program), "fit-data", "claims", str(search.cache / "checker-memo")]
    lines = "".join(json.dumps(example) + "\n" for example in asked).encode()
    output = subprocess.run(command, input=lines, stdout=subprocess.PIPE, check=True).stdout
    rows = [json.loads(line) for line in output.splitlines()]
    sentences = [it for case, row in zip(cases, rows, strict=False) for it in sentences_of(case, *row)]
    for example, row in zip(labelled, rows[len(cases) :], strict=True):
        claims = [Claim(example["claim"], {}, row, None, example["supported"])] if row else []
        fault = "" if example["supported"] else "unsupported"
        sentences.append(Sentence(example["set"], example["claim"], claims, fault=fault))
    return sentences
