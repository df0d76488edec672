"""Puts cases through the real ranking, by `ibid fit-data answers`."""

import hashlib
import json
import re
import subprocess
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from answers.cases import Case
from common import Record

FOLDS = 5
BUDGET = 1400


def fold(case: Case) -> int:
    return zlib.crc32(case.group.encode()) % FOLDS


def spaced(text: str) -> str:
    return " ".join(["", *re.findall(r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+", text.lower()), ""])


@dataclass
class Page:
    file: str
    title: str
    units: list[tuple[str, Record | str, list[str]]]
    """Each unit's words, its kind, and the headings directly above it."""

    @cached_property
    def hashes(self) -> list[str]:
        return [hashlib.sha256(unit[0].encode()).hexdigest()[:8] for unit in self.units]

    def text(self, start: int, end: int) -> str:
        return " ".join(unit[0] for unit in self.units[start:end])


@dataclass
class Run:
    case: Case
    pages: list[Page]
    outcome: Record


def run(program: Path, cache: Path, cases: list[Case], weights: list[Path], rows: bool) -> list[Run]:
    """Each case is given the weights of its own fold."""

    def line(case: Case) -> str:
        excerpts = [excerpt[:2] for excerpt in case.grades.get("excerpts", [])] if rows else []
        asked = {"question": case.question, "pages": case.pages, "mode": case.mode, "excerpts": excerpts}
        return json.dumps(asked | {"weights": str(weights[fold(case)]), "budget": BUDGET, "rows": rows}) + "\n"

    command = [str(program), "fit-data", "answers", str(cache / "memo")]
    output = subprocess.run(command, input="".join(map(line, cases)).encode(), stdout=subprocess.PIPE, check=True)
    outcomes = [json.loads(line) for line in output.stdout.splitlines()]
    pages = {file: Page(file, *text) for outcome in outcomes for file, text in outcome.pop("texts").items()}
    return [
        Run(case, [pages[file] for file in outcome["pages"]], outcome)
        for case, outcome in zip(cases, outcomes, strict=True)
    ]
