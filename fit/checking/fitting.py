"""Fits the checker's three scorers, and gives each claim its cross-validated chances."""

from collections import Counter

import numpy as np
from scipy import special

from answers.scorers import Examples, Recipe, cue_matrix, fit
from checking.examples import FOLDS, Claim, Sentence
from common import Record

WRITTEN = ("pages", "passages")
RISING = "entails|^in_|^on_page|in_wide|closeness|relevance"
FALLING = "contradicts|^figure_|^name_|^names_|^negation|^denial|^new_|new_run|^replaced|^moved"
RECIPES = {
    "states": Recipe(penalty=3, cue_penalty=0.7, least_groups=2),
    "first": Recipe(penalty=10, cue_penalty=6, least_groups=8, trees=60, leaves=6, rising=RISING, falling=FALLING),
    "second": Recipe(penalty=10, cue_penalty=6, least_groups=8, trees=60, leaves=6, rising=RISING, falling=FALLING),
}
WRONG_WEIGHT = 2.0
"""Written answers have fewer wrong claims than right ones, where people's labels have as many."""


def fit_scorer(name: str, sentences: list[Sentence]) -> Record:
    pairs = [
        (it, claim) for it in sentences for claim in it.claims if (claim.states if name == "states" else claim.signals)
    ]
    tables = [claim.states if name == "states" else claim.signals["features"] for _, claim in pairs]
    names = [feature for feature in tables[0]["values"] if name == "second" or not feature.startswith("large_")]
    sizes = Counter(sentence.set for sentence in sentences)

    def weight(sentence: Sentence, claim: Claim) -> float:
        if name == "states":
            return float(claim.is_claim is not None and not sentence.fault) * (1 if claim.is_claim else 2)
        if sentence.set not in WRITTEN:
            return float((250 / sizes[sentence.set]) ** 0.5)
        is_furniture = claim.is_claim is False or (claim.is_claim is None and claim.chances["states"] < 0.5)
        return 0.0 if is_furniture else WRONG_WEIGHT if not claim.is_right else float(not sentence.fault)

    groups = [sentence.group for sentence, _ in pairs]
    examples = Examples(
        names,
        np.array([[table["values"][feature] for feature in names] for table in tables], dtype=np.float64),
        *cue_matrix([table["cues"] for table in tables], groups, RECIPES[name].least_groups),
        np.array(
            [bool(claim.is_claim) if name == "states" else claim.is_right for _, claim in pairs], dtype=np.float64
        ),
        np.array([weight(*pair) for pair in pairs]),
        np.array([sentence.fold for sentence, _ in pairs]),
    )
    for fold in range(FOLDS):
        for (sentence, claim), odds in zip(pairs, fit(examples, RECIPES[name], fold)[1], strict=True):
            if sentence.fold == fold:
                claim.chances[name] = float(special.expit(odds))
    return fit(examples, RECIPES[name], None)[0]
