"""Marks sentences as ibid would from their cross-validated chances, and prints how often the marks are right."""

from collections import Counter, defaultdict
from statistics import mean

from checking.examples import Claim, Sentence
from checking.fitting import WRITTEN
from common import Record

MARKS = ("flagged", "unchecked", "confirmed")
REJECTED_LOG_ODDS, UNCONFIRMED_SCORE, FLAGGED_SCORE = -4.595, 0.4, 0.2
"""As in src/verify/judge.rs."""
WRONG_SHARE = 0.1


def score(claim: Claim, stage: str) -> float:
    scorer, model, if_rejected = (
        ("second", "large", FLAGGED_SCORE) if stage == "second" else ("first", "small", UNCONFIRMED_SCORE)
    )
    values = claim.signals["features"]["values"]
    is_rejected = max(values[f"{model}_entails"], values[f"{model}_entails_clause"]) < REJECTED_LOG_ODDS
    return min(claim.chances[scorer], if_rejected if is_rejected else UNCONFIRMED_SCORE if claim.signals["firm"] else 1)


def is_doubtful(claim: Claim, bands: Record) -> bool:
    return bool(bands["first"]["flag"] <= score(claim, "first") < bands["first"]["confirm"])


def mark(sentence: Sentence, bands: Record, is_alone: bool = False) -> str:
    def of_claim(claim: Claim) -> str:
        stage = "first" if not is_doubtful(claim, bands) else "alone" if is_alone else "second"
        chance = score(claim, stage)
        may_flag = sentence.is_cited or claim.chances["states"] >= bands["plain_claim"]
        return MARKS[2 if chance >= bands[stage]["confirm"] else int(chance >= bands[stage]["flag"] or not may_flag)]

    least = bands["cited_claim" if sentence.is_cited else "claim"]
    marks = [of_claim(claim) for claim in sentence.claims if claim.chances.get("states", 1) >= least]
    return min(marks, key=MARKS.index, default="no claim")


def rates(sentences: list[Sentence], bands: Record, is_alone: bool = False) -> dict[str, float]:
    shares: dict[str, list[bool]] = defaultdict(list)
    is_clean: dict[str, bool] = defaultdict(lambda: True)
    for sentence in sentences:
        marked = mark(sentence, bands, is_alone)
        if sentence.fault:
            shares["passed"].append(marked == "confirmed")
            for name in ("caught", sentence.fault):
                shares[name].append(marked == "flagged")
        else:
            shares["confirmed"].append(marked == "confirmed")
            shares["false_flags"].append(marked == "flagged")
            shares["no_claim"].append(marked == "no claim")
            shares["second_opinions"] += [is_doubtful(claim, bands) for claim in sentence.claims]
            is_clean[sentence.group] &= marked != "flagged"
    return {name: mean(values) for name, values in shares.items()} | {"clean_answers": mean(is_clean.values())}


def macro_f1(sentences: list[Sentence], bands: Record) -> float:
    counts = Counter((not sentence.fault, mark(sentence, bands) == "confirmed") for sentence in sentences)
    wrong = counts[True, False] + counts[False, True]
    return mean(2 * counts[value, value] / max(1, 2 * counts[value, value] + wrong) for value in (True, False))


def report(sentences: list[Sentence], bands: Record) -> None:
    def line(name: str, figures: dict[str, float]) -> None:
        print(f"{name}:", ", ".join(f"{figure} {value:.3f}" for figure, value in sorted(figures.items())))

    sets = {name: [it for it in sentences if it.set == name] for name in sorted({it.set for it in sentences})}
    written = [sentence for sentence in sentences if sentence.set in WRITTEN]
    for name in WRITTEN:
        line(name, rates(sets.pop(name), bands))
    line("both", rates(written, bands))
    line("both, with no second opinion", rates(written, bands, is_alone=True))
    scores = {name: macro_f1(members, bands) for name, members in sets.items()}
    line("macro-F1 on people's labels", scores | {"mean": mean(scores.values())})
    labelled = [sentence for members in sets.values() for sentence in members]
    for name, members in (("written answers", written), ("people's labels", labelled)):
        right, wrong = (Counter(mark(it, bands) for it in members if bool(it.fault) == side) for side in (False, True))
        del right["no claim"]
        for marked in MARKS:
            sound = (1 - WRONG_SHARE) * right[marked] / right.total()
            faulty = WRONG_SHARE * wrong[marked] / wrong.total()
            line(f"{name}, one in ten wrong, {marked}", {"share": sound + faulty, "wrong": faulty / (sound + faulty)})
