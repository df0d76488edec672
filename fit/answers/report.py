"""Scores the answers that a run gave, by set."""

from collections import defaultdict
from statistics import mean

from answers.labels import Labels
from common import Record

# The program's numbers have single precision.
ROUNDING = 1e-6


def figures(labels: Labels, thresholds: Record) -> dict[str, float]:
    case, outcome = labels.run.case, labels.run.outcome
    is_declined = outcome["answerable"] < thresholds["weak"] - ROUNDING
    if case.mode != "chat_model":
        is_declined |= outcome["quotable"] < thresholds["answer"] - ROUNDING
    if not labels.is_answerable:
        return {"declined_unanswerable": is_declined} if labels.is_answerable is False else {}
    scores = {"declined_answerable": is_declined, "points_in_evidence": labels.made(outcome["evidence"])}
    if case.mode == "chat_model":
        return scores
    words = [] if is_declined else outcome["answer"].split()
    scores |= {f"points_in_{count}_words": labels.made(" ".join(words[:count])) for count in (80, 120)}
    scores["opens_with_a_point"] = labels.made(" ".join(words[:40])) > 0
    if words:
        scores |= {"words": len(words), "excerpts": len(outcome["excerpts"])}
    quoted = [(page, unit) for runs in outcome["excerpts"] for page, start, end in runs for unit in range(start, end)]
    if words and case.grades:
        good = {
            (each.page, unit): each.grade
            for each in sorted(labels.excerpts, key=lambda each: each.grade)
            for unit in range(each.start, each.end)
        }
        scores["opens_in_a_good_excerpt"] = good.get(quoted[0]) == 2
        excerpts = [
            [good.get((page, unit), 0) for page, start, end in runs for unit in range(start, end)]
            for runs in outcome["excerpts"]
        ]
        scores["good"] = max(excerpts[0]) == 2 and all(map(max, excerpts))
        scores["bad"] = not any(map(max, excerpts))
        scores["stray_sentences"] = mean(place not in good for place in quoted)
        scores["ungraded_sentences"] = mean(not labels.was_seen(*place) for place in quoted)
    return scores


def report(labelled: list[Labels], thresholds: Record) -> None:
    sets: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for labels in labelled:
        for name, value in figures(labels, thresholds).items():
            sets[labels.run.case.set][name].append(value)
    for name, scores in sets.items():
        print(f"{name}:", " ".join(f"{figure}={mean(values):.3f}" for figure, values in sorted(scores.items())))
