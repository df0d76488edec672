"""Fits the checker's weights by logistic regression, and prints its cross-validated error rates.

The data is gzipped JSON Lines with `claim`, `sources` (a list of texts), `supported`, and the name of its `set`.
"""

import zlib
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from common import Floats, arguments, features_from_ibid, read_examples, write_fitted

Flags = NDArray[np.bool_]
FOLDS = 10
PENALTY = 5.0


def fit(features: Floats, labels: Flags, weights: Floats) -> tuple[Floats, float]:
    """Newton's method on standardised features. The result applies to the raw ones."""
    centre, spread = features.mean(axis=0), features.std(axis=0)
    design = np.column_stack([(features - centre) / spread, np.ones(len(features))])
    penalty = np.diag([PENALTY] * features.shape[1] + [0.0])
    fitted = np.zeros(design.shape[1])
    for _ in range(25):
        chances = 1 / (1 + np.exp(-design @ fitted))
        slope = design.T @ (weights * (chances - labels)) + penalty @ fitted
        fitted -= np.linalg.solve((design.T * weights * chances * (1 - chances)) @ design + penalty, slope)
    return fitted[:-1] / spread, float(fitted[-1] - fitted[:-1] @ (centre / spread))


def macro_f1(labels: Flags, marks: Flags) -> float:
    wrong = int((labels != marks).sum())
    rights = [int(((labels == value) & (marks == value)).sum()) for value in (True, False)]
    return sum(2 * right / (2 * right + wrong) for right in rights) / 2


def main() -> None:
    options = arguments(__doc__).parse_args()
    examples = read_examples(options.data)
    pairs = [
        pair for pair in zip(examples, features_from_ibid(options.ibid, "claims", examples), strict=True) if pair[1]
    ]
    features = np.array([row["features"] for _, row in pairs])
    overruled = np.array([row["overruled"] for _, row in pairs])
    labels = np.array([example["supported"] for example, _ in pairs])
    sets = np.array([example["set"] for example, _ in pairs])
    # By claim, so that none is both learnt and scored.
    folds = np.array([zlib.crc32(example["claim"].encode()) % FOLDS for example, _ in pairs])
    # Between counting each claim alike and each set alike.
    sizes = Counter(sets)
    weights = np.array([sizes[name] ** -0.5 for name in sets])
    weights /= weights.mean()

    def fit_on(chosen: Flags) -> tuple[Floats, float]:
        return fit(features[chosen], labels[chosen], weights[chosen])

    slopes, bias = fit_on(~overruled)
    write_fitted("src/verify/weights.json", {"weights": slopes.round(4).tolist(), "bias": round(bias, 4)})
    own = macro_f1_by_set(labels, (features @ slopes + bias >= 0) & ~overruled, sets)
    marks = np.zeros(len(labels), dtype=np.bool_)
    for fold in range(FOLDS):
        slopes, bias = fit_on((folds != fold) & ~overruled)
        marks |= (folds == fold) & (features @ slopes + bias >= 0) & ~overruled

    print("set, claims, macro-F1, 'supported' marks that are wrong, flags that are wrong (all cross-validated)")
    for name in sorted(sizes):
        truth, marked = labels[sets == name], marks[sets == name]
        rates = macro_f1(truth, marked), 1 - truth[marked].mean(), truth[~marked].mean()
        print(name, sizes[name], *(f"{rate:.3f}" for rate in rates), sep=", ")
    print(f"mean macro-F1 {macro_f1_by_set(labels, marks, sets):.3f}, and {own:.3f} on the rows that it was fitted on")
    print(
        f"of all 'supported' marks {1 - labels[marks].mean():.3f} are wrong, of all flags {labels[~marks].mean():.3f}"
    )


def macro_f1_by_set(labels: Flags, marks: Flags, sets: NDArray[np.str_]) -> float:
    return float(np.mean([macro_f1(labels[sets == name], marks[sets == name]) for name in set(sets)]))


if __name__ == "__main__":
    main()
