"""A weighted sum of cues, and a network with one hidden layer over embeddings, fitted together."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

Singles = NDArray[np.float32]
HIDDEN, EPOCHS, BATCH = 128, 20, 128
CUE_RATE, RATE, DECAY = 0.015, 0.003, 0.1
INPUT_DROPOUT, HIDDEN_DROPOUT = 0.3, 0.3
# How much each half must be right by itself.
ALONE = 0.3
# Which embeddings a message is shown with, and how often, so that the network works with any of them.
VIEWS = {(1, 1): 0.55, (1, 0): 0.33, (0, 1): 0.08, (0, 0): 0.04}


@dataclass
class Inputs:
    cues: sparse.csr_matrix
    # For each embedder. The last column is all ones.
    vectors: list[Singles]

    def rows(self, chosen: NDArray[np.int64]) -> "Inputs":
        return Inputs(self.cues[chosen], [vectors[chosen] for vectors in self.vectors])


@dataclass
class Network:
    cues: Singles
    embedders: list[Singles]
    # The last row is the bias.
    output: Singles

    def chances(self, inputs: Inputs, view: tuple[int, int]) -> Singles:
        parts = zip(view, inputs.vectors, self.embedders, strict=True)
        hidden = np.maximum(sum(shown * vectors @ weights for shown, vectors, weights in parts), 0)
        return softmax(inputs.cues @ self.cues + hidden @ self.output[:-1] + self.output[-1])


def softmax(sums: NDArray[np.floating]) -> Singles:
    return np.asarray(special.softmax(sums, axis=1), dtype=np.float32)


def fit(inputs: Inputs, wanted: Singles) -> Network:
    """By AdamW, at a falling rate. `wanted` has a row for each message, with a one at its intent."""
    random, (count, intents) = np.random.default_rng(0), wanted.shape

    def drawn(rows: int, columns: int) -> Singles:
        return np.asarray(random.normal(0, 0.5 / rows**0.5, (rows, columns)), dtype=np.float32)

    def dropout(shape: tuple[int, ...], share: float) -> Singles:
        return np.asarray((random.random(shape, dtype=np.float32) > share) / (1 - share), dtype=np.float32)

    cues, output = np.zeros((inputs.cues.shape[1], intents), dtype=np.float32), drawn(HIDDEN + 1, intents)
    embedders = [drawn(vectors.shape[1], HIDDEN) for vectors in inputs.vectors]
    weights = [cues, output, *embedders]
    means, squares = [np.zeros_like(it) for it in weights], [np.zeros_like(it) for it in weights]
    batches = [rows for _ in range(EPOCHS) for rows in np.array_split(random.permutation(count), count // BATCH)]
    views = np.array(list(VIEWS), dtype=np.float32)
    for step, rows in enumerate(batches, 1):
        batch, shown = inputs.rows(rows), views[random.choice(len(views), len(rows), p=list(VIEWS.values()))]
        given = [it * shown[:, [at]] * dropout(it.shape, INPUT_DROPOUT) for at, it in enumerate(batch.vectors)]
        sums = np.sum([vectors @ matrix for vectors, matrix in zip(given, embedders, strict=True)], axis=0)
        gates = (sums > 0) * dropout(sums.shape, HIDDEN_DROPOUT)
        hidden = np.pad(sums * gates, ((0, 0), (0, 1)), constant_values=1)
        by_cues, by_network = batch.cues @ cues, hidden @ output
        error = softmax(by_cues + by_network) - wanted[rows]
        cue_error, network_error = (error + ALONE * (softmax(half) - wanted[rows]) for half in (by_cues, by_network))
        hidden_error = network_error @ output[:-1].T * gates
        slopes = [batch.cues.T @ cue_error, hidden.T @ network_error, *(it.T @ hidden_error for it in given)]
        for matrix, slope, mean, square in zip(weights, slopes, means, squares, strict=True):
            rate = (CUE_RATE if matrix is cues else RATE) * min(step / 50, 1 - (step - 1) / len(batches))
            mean += 0.1 * (slope - mean)
            square += 0.001 * (slope**2 - square)
            matrix -= rate * (mean / (np.sqrt(square / (1 - 0.999**step)) + 1e-3) + DECAY * matrix)
    return Network(cues, embedders, output)
