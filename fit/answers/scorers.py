"""Fits one judgement: a penalised logistic regression on features and cues, then small trees on what it leaves."""

import re
from collections import defaultdict
from dataclasses import dataclass

import lightgbm
import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special

from common import Floats, Record, exported


@dataclass(frozen=True)
class Recipe:
    penalty: float = 10
    cue_penalty: float = 20
    least_groups: int = 25
    """A cue must come up with so many different pages, which leaves out the words of any one subject."""
    trees: int = 0
    leaves: int = 8
    least_rows: int = 60
    rising: str = "^$"
    falling: str = "^$"
    """Patterns for the features that may only count for, or only against. It keeps odd cases from odd results."""


@dataclass
class Examples:
    names: list[str]
    values: Floats
    cue_names: list[str]
    cues: sparse.csr_matrix
    targets: Floats
    weights: Floats
    folds: NDArray[np.int64]


def cue_matrix(cues: list[list[str]], groups: list[str], least: int) -> tuple[list[str], sparse.csr_matrix]:
    seen = defaultdict(set)
    for row, group in zip(cues, groups, strict=True):
        for cue in row:
            seen[cue].add(group)
    columns = {cue: column for column, cue in enumerate(sorted(cue for cue in seen if len(seen[cue]) >= least))}
    rows = [[columns[cue] for cue in row if cue in columns] for row in cues]
    indices, ends = [column for row in rows for column in row], np.cumsum([0, *map(len, rows)])
    return list(columns), sparse.csr_matrix((np.ones(len(indices)), indices, ends), shape=(len(rows), len(columns)))


def fit(examples: Examples, recipe: Recipe, left_out: int | None) -> tuple[Record, Floats]:
    """The scorer as ibid reads it, and its log-odds for every example."""
    used, count = examples.folds != left_out, len(examples.names)
    mean, spread = examples.values.mean(axis=0), examples.values.std(axis=0) + 1e-3
    scaled = (examples.values - mean) / spread
    values, cues, targets, weights = scaled[used], examples.cues[used], examples.targets[used], examples.weights[used]
    penalties = np.array([0.01] + [recipe.penalty] * count + [recipe.cue_penalty] * len(examples.cue_names))
    signs = [
        -1 if re.search(recipe.falling, name) else int(bool(re.search(recipe.rising, name))) for name in examples.names
    ]
    bounds = [
        (0 if sign > 0 else -np.inf, 0 if sign < 0 else np.inf) for sign in [0, *signs, *[0] * len(examples.cue_names)]
    ]

    def loss(fitted: Floats) -> tuple[float, Floats]:
        odds = fitted[0] + values @ fitted[1 : 1 + count] + cues @ fitted[1 + count :]
        errors = weights * (special.expit(odds) - targets)
        slope = np.concatenate([[errors.sum()], errors @ values, cues.T @ errors]) + penalties * fitted
        return weights @ (np.logaddexp(0, odds) - targets * odds) + penalties @ fitted**2 / 2, slope

    fitted = optimize.minimize(
        loss, np.zeros(len(penalties)), jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 80}
    ).x
    slopes, cue_weights = fitted[1 : 1 + count] / spread, fitted[1 + count :].round(2)
    odds = fitted[0] + scaled @ fitted[1 : 1 + count] + examples.cues @ cue_weights
    scorer = {
        "bias": round(fitted[0] - slopes @ mean, 4),
        "features": {name: [column, round(slopes[column], 4)] for column, name in enumerate(examples.names)},
        "cues": {cue: weight for cue, weight in zip(examples.cue_names, cue_weights, strict=True) if weight},
    }
    if recipe.trees:
        settings = {"objective": "cross_entropy", "learning_rate": 0.07, "num_leaves": recipe.leaves, "max_bin": 31}
        settings |= {"min_data_in_leaf": recipe.least_rows, "lambda_l2": 20, "feature_fraction": 0.4, "verbose": -1}
        rows = lightgbm.Dataset(examples.values[used], targets, weight=weights, init_score=odds[used])
        trees = lightgbm.train(
            settings | {"monotone_constraints": signs, "seed": 1, "deterministic": True, "num_threads": 1},
            rows,
            recipe.trees,
        )
        scorer["trees"] = exported(trees)
        odds = odds + np.asarray(trees.predict(examples.values, raw_score=True))
    return scorer, odds
