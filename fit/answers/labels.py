"""Turns a question's points and grades into the target, from 0 to 1, of each judgement."""

from dataclasses import dataclass
from functools import cached_property

from answers.program import Run, spaced

KINDS = {
    "wants_fact": "fact",
    "wants_steps": "how",
    "wants_reason": "why",
    "wants_definition": "define",
    "wants_comparison": "compare",
    "wants_advice": "advice",
}
WORTH = {2: 1.0, 1: 0.35}


@dataclass(frozen=True)
class Excerpt:
    page: int
    start: int
    end: int
    grade: int
    is_headed: bool


@dataclass
class Labels:
    run: Run

    @cached_property
    def excerpts(self) -> list[Excerpt]:
        graded = {first: rest for first, *rest in self.run.case.grades.get("excerpts", [])}
        return [
            Excerpt(number, at, at + graded[name][0], graded[name][1], bool(graded[name][2]))
            for number, page in enumerate(self.run.pages if graded else [])
            for at, name in enumerate(page.hashes)
            if name in graded
        ]

    @cached_property
    def seen(self) -> set[str]:
        return set(self.run.case.grades.get("seen", "").split())

    @cached_property
    def phrases(self) -> list[list[str]]:
        return [[spaced(phrase) for phrase in point] for point in self.run.case.points]

    def made(self, text: str) -> float:
        """The share of the question's points that the text makes."""
        words = spaced(text) if self.phrases else ""
        return sum(any(phrase in words for phrase in point) for point in self.phrases) / max(1, len(self.phrases))

    def was_seen(self, page: int, unit: int) -> bool:
        return bool(self.seen) and self.run.pages[page].hashes[unit] in self.seen

    def by_points(self, page: int, start: int, end: int) -> float:
        """A phrase counts for less on another page than the question's own, where it may be a coincidence."""
        is_own = not self.run.case.kind or self.run.pages[page].file == self.run.case.source
        return (0.8 if is_own else 0.3) * (self.made(self.run.pages[page].text(start, end)) > 0)

    def passage(self, page: int, start: int, end: int) -> float | None:
        within = [each for each in self.excerpts if each.page == page and each.start < end and start < each.end]
        graded = max((WORTH[each.grade] * (1 if start <= each.start else 0.6) for each in within), default=0)
        points = self.by_points(page, start, end)
        return min(1, 0.85 * graded + 0.25 * points) if self.was_seen(page, start) or within else points

    def opening(self, page: int, start: int, end: int) -> float | None:
        within = [each for each in self.excerpts if each.page == page and each.start <= start < each.end]
        graded = max((WORTH[each.grade] * (1 if start == each.start else 0.25) for each in within), default=0)
        points = self.by_points(page, start, end)
        if self.was_seen(page, start):
            return min(1, 0.85 * graded + 0.25 * points)
        return points * (0.6 if self.run.case.kind else 1)

    def excerpt_at(self, page: int, start: int) -> Excerpt | None:
        return next((each for each in self.excerpts if (each.page, each.start) == (page, start)), None)

    def continues(self, page: int, start: int, end: int) -> float | None:
        excerpt = self.excerpt_at(page, start)
        return float(end <= excerpt.end) if excerpt and self.was_seen(page, end - 1) else None

    def headed(self, page: int, start: int, end: int) -> float | None:
        excerpt = self.excerpt_at(page, start)
        return float(excerpt.is_headed) if excerpt else None

    def steps(self, page: int, start: int, end: int) -> float | None:
        grade = self.run.case.grades.get("steps", {}).get(self.run.pages[page].hashes[start])
        return None if grade is None else WORTH.get(grade, 0)

    @cached_property
    def is_answerable(self) -> bool | None:
        """None where the question's writer and its grader disagree, or the pages give only part of an answer."""
        case = self.run.case
        if not case.grades:
            return bool(case.points)
        best = max((each.grade for each in self.excerpts), default=0)
        if case.points:
            return (
                True if best == 2 or (best == 1 and case.source) else (False if best == 0 and not case.source else None)
            )
        return None if best == 2 else False

    def target(self, task: str, place: list[int]) -> float | None:
        if task in KINDS:
            case = self.run.case
            is_known = case.set == "news" or (case.set == "own" and case.kind != "unanswerable")
            return float((case.kind or "fact") == KINDS[task]) if is_known else None
        if task in ("answerable", "quotable"):
            return None if self.is_answerable is None else float(self.is_answerable)
        by_task = {"passage": self.passage, "opening": self.opening, "continues": self.continues}
        return (by_task | {"headed": self.headed, "steps": self.steps})[task.split("_")[0]](*place)
