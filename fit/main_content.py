"""Fits the trees that choose a page's main content, and prints their cross-validated word F1.

The data is gzipped JSON Lines with `url`, `type`, `html`, and the main content as `text`.
"""

import re
import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import mean
from urllib.parse import urlsplit

import lightgbm
import numpy as np

from common import Floats, Record, arguments, exported, features_from_ibid, predict, read_examples, write_fitted

FOLDS = 5
ROUNDS = 200
# A missed fact costs an answer and a stray line costs little, so this leans towards keeping.
THRESHOLD = 0.35
PARAMETERS = {
    "objective": "cross_entropy",
    "learning_rate": 0.07,
    "num_leaves": 32,
    "min_data_in_leaf": 150,
    "feature_fraction": 0.3,
    "lambda_l2": 10,
    "max_bin": 63,
    "seed": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


@dataclass
class Page:
    kind: str
    fold: int
    wanted: Counter[str]
    blocks: list[list[str]]
    features: Floats
    labels: Floats
    by_markup: list[bool] | None

    @property
    def weights(self) -> Floats:
        """Each page counts alike, and each block by its words, as in the score."""
        counts = np.array([len(block) + 1 for block in self.blocks], dtype=np.float64)
        return counts * 500 / (self.wanted.total() + 0.15 * float(counts.sum()) + 100)

    def f1(self, chances: Floats) -> float:
        kept = self.by_markup or chances >= THRESHOLD
        got = Counter(word for block, keep in zip(self.blocks, kept, strict=True) if keep for word in block)
        return 2 * (got & self.wanted).total() / (got.total() + self.wanted.total())


def labels_of(blocks: list[list[str]], wanted: list[str]) -> Floats:
    """The share of each block that stands in the main content. Long blocks claim their words first."""
    runs = {size: Counter(zip(*(wanted[at:] for at in range(size)), strict=False)) for size in (1, 2, 3)}
    unclaimed, labels = Counter(wanted), np.zeros(len(blocks))
    for index, block in sorted(enumerate(blocks), key=lambda item: -min(len(item[1]), 8)):
        size = min(3, len(block))
        places = [at for at in range(len(block) - size + 1) if block and tuple(block[at : at + size]) in runs[size]]
        claimed = Counter(block[at] for at in {at + step for at in places for step in range(size)}) & unclaimed
        labels[index] = claimed.total() / max(len(block), 1)
        if labels[index] > 0.5:
            unclaimed -= claimed
    return labels


def page_of(example: Record, row: Record) -> Page:
    blocks, wanted = [words(text) for text in row["texts"]], words(example["text"])
    return Page(
        kind=example["type"],
        # By site, so that no template is both learnt and scored.
        fold=zlib.crc32(urlsplit(example["url"]).netloc.encode()) % FOLDS,
        wanted=Counter(wanted),
        blocks=blocks,
        features=np.array(row["features"], dtype=np.float64),
        labels=labels_of(blocks, wanted),
        by_markup=row["by_markup"],
    )


def fit(pages: list[Page]) -> lightgbm.Booster:
    data = lightgbm.Dataset(
        np.concatenate([page.features for page in pages]),
        np.concatenate([page.labels for page in pages]),
        weight=np.concatenate([page.weights for page in pages]),
    )
    return lightgbm.train(PARAMETERS, data, ROUNDS)


def main() -> None:
    options = arguments(__doc__).parse_args()
    examples = read_examples(options.data)
    rows = list(zip(examples, features_from_ibid(options.ibid, "pages", examples), strict=True))
    pages = [page_of(example, row) for example, row in rows if row and row["texts"]]

    write_fitted("src/extract/html/trees.json", {"trees": exported(fit(pages)), "threshold": THRESHOLD})

    without_fold = [fit([page for page in pages if page.fold != fold]) for fold in range(FOLDS)]
    scores = defaultdict(list, {"all": [0.0] * (len(examples) - len(pages))})
    for page in pages:
        score = page.f1(predict(without_fold[page.fold], page.features))
        for group in ("all", page.kind):
            scores[group].append(score)
    print("cross-validated F1:", ", ".join(f"{group} {mean(values):.3f}" for group, values in sorted(scores.items())))


if __name__ == "__main__":
    main()
