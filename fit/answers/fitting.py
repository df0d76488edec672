"""Fits every scorer, once for each fold and once on everything, and sets the thresholds for declining."""

import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy import special

from answers.labels import KINDS, Labels
from answers.program import FOLDS, fold
from answers.scorers import Examples, Recipe, cue_matrix, fit
from common import Floats, Record

DECISION = Recipe(trees=100, leaves=5, least_rows=30, rising="^(best|most|leading|openings|quoted)", falling="lack")
RECIPES = dict.fromkeys(KINDS, Recipe(penalty=1, cue_penalty=0.25, least_groups=4)) | {
    "passage_by_words": Recipe(trees=60, leaves=12),
    "passage_by_meaning": Recipe(trees=60),
    "passage_reranked": Recipe(cue_penalty=150, least_groups=80, trees=60),
    "opening_by_words": Recipe(penalty=30, cue_penalty=80, least_groups=60, trees=70),
    "opening": Recipe(penalty=30, cue_penalty=80, least_groups=60, trees=70),
    "continues": Recipe(cue_penalty=10, least_groups=12, trees=50),
    "headed": Recipe(penalty=5, cue_penalty=4, least_groups=8),
    "steps": Recipe(penalty=4),
    "answerable": DECISION,
    "quotable": DECISION,
}
# A short answer's words may stand in a passage by coincidence, and quiz questions are not what most people ask.
SET_WEIGHTS = {
    "news": 0.35,
    "news_prompt": 0.25,
    "languages": 0.7,
    "own_prompt": 0.3,
    "short_prompt": 0.3,
    "one_page": 0.5,
}
# Among a few lines there is little to choose, so short pages mostly teach whether to decline.
SHORT_IN_RANKING = 0.7
# Where the reranker cannot read, little can be told, and so to decline an answer counts as the greater fault.
UNREAD_ANSWER = 8
# These see the same passages again. They teach only whether to decline.
REPEATS = ("own_prompt", "news_prompt", "short_prompt", "without_reranker", "without_models")
# Most passages are plainly no answer. One in so many of those stands for the rest.
THINNING = {"passage_by_words": 4}
# The share of answerable questions that may fall below each threshold.
DECLINED = {"weak": ("answerable", 0.004), "fair": ("answerable", 0.04), "strong": ("answerable", 0.09)}
DECLINED |= {"unsure": ("quotable", 0.012), "answer": ("quotable", 0.035)}


def examples_of(task: str, labelled: list[Labels]) -> tuple[Examples, list[str]]:
    """With each example's set."""
    names, rows, thinning = [], [], THINNING.get(task, 1)
    is_decision = task in ("answerable", "quotable")
    for labels in labelled:
        case, table = labels.run.case, labels.run.outcome["rows"].get(task)
        if not table or (case.set in REPEATS and not is_decision):
            continue
        names = table["names"]
        weight = SET_WEIGHTS.get(case.set, 1) * (1 if is_decision or case.set != "short" else SHORT_IN_RANKING)
        for place, values, cues in zip(table["places"], table["values"], table["cues"], strict=True):
            target = labels.target(task, place)
            is_unread = is_decision and target and not values[names.index("is_reranked")]
            if target or (target == 0 and zlib.crc32(str(place).encode()) % thinning == 0):
                rows.append(
                    (values, cues, target, weight * (UNREAD_ANSWER if is_unread else 1 if target else thinning), case)
                )
    values, cues, targets, weights, cases = zip(*rows, strict=True)
    cue_names, matrix = cue_matrix(list(cues), [case.group for case in cases], RECIPES[task].least_groups)
    folds = np.array([fold(case) for case in cases])
    examples = Examples(names, np.array(values), cue_names, matrix, np.array(targets), np.array(weights), folds)
    return examples, [case.set for case in cases]


def fit_all(labelled: list[Labels], old: list[Record], tasks: list[str]) -> list[Record]:
    """The weights for each fold, and last those fitted on everything."""
    scorers = [dict(each["scorers"]) for each in old]
    answerable: dict[str, Floats] = {}
    for task in tasks:
        examples, sets = examples_of(task, labelled)
        with ThreadPoolExecutor() as pool:
            fits = list(pool.map(fit, [examples] * (FOLDS + 1), [RECIPES[task]] * (FOLDS + 1), [*range(FOLDS), None]))
        for each, (scorer, _) in zip(scorers, fits, strict=True):
            each[task] = scorer
        unseen = np.choose(examples.folds, [odds for _, odds in fits[:FOLDS]])
        loss = np.average(np.logaddexp(0, unseen) - examples.targets * unseen, weights=examples.weights)
        print(f"{task}: {len(unseen)} examples, {len(examples.cue_names)} cues, cross-validated log loss {loss:.4f}")
        answerable[task] = special.expit(unseen[(examples.targets == 1) & np.isin(sets, ["own", "short"])])
    thresholds = old[-1]["thresholds"] | {
        name: round(float(np.quantile(answerable[task], share)), 3)
        for name, (task, share) in DECLINED.items()
        if task in answerable
    }
    return [old[-1] | {"thresholds": thresholds, "scorers": each} for each in scorers]
