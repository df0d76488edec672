"""Fits the classifier of messages, and prints how it does under cross-validation."""

import argparse
import json
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from common import ROOT, Record, write_fitted
from intents.network import Inputs, Network, Singles, fit

INTENTS = ["question", "follow", "more", "rework", "whole", "across", "within", "task", "errand"]
INTENTS += ["thanks", "greeting", "calc", "today"]
# Mistakes within one of these change how a message is answered, and not its kind.
KINDS = {"follow": "question", "more": "question", "across": "whole", "within": "whole"}
KINDS |= {"errand": "task", "greeting": "thanks"}
FOLDS = 5
LEAST_MESSAGES = 4
# Makes the numbers of a unit vector of about the size one.
VECTOR_SCALE = 20


@dataclass
class Messages:
    intents: list[str]
    texts: list[str]
    rows: list[Record]

    def __post_init__(self) -> None:
        counts = Counter(cue for row in self.rows for cue in row["cues"])
        self.cues = {cue: at for at, cue in enumerate(sorted(it for it in counts if counts[it] >= LEAST_MESSAGES))}
        self.wanted = np.eye(len(INTENTS), dtype=np.float32)[[INTENTS.index(intent) for intent in self.intents]]
        self.embedders = [name for name, _ in self.rows[0]["vectors"]]
        vectors = [np.array([row["vectors"][at][1] for row in self.rows], dtype=np.float32) for at in (0, 1)]
        self.centres = [each.mean(axis=0) for each in vectors]
        scaled = [(each - each.mean(axis=0)) * VECTOR_SCALE for each in vectors]
        self.inputs = Inputs(self.cue_matrix(), [np.pad(it, ((0, 0), (0, 1)), constant_values=1) for it in scaled])

    def cue_matrix(self) -> sparse.csr_matrix:
        values, columns, ends = [], [], [0]
        for row in self.rows:
            known = [self.cues[cue] for cue in row["cues"] if cue in self.cues]
            columns += known
            values += [len(row["cues"]) ** -0.25] * len(known)
            ends.append(len(columns))
        return sparse.csr_matrix((values, columns, ends), shape=(len(self.rows), len(self.cues)), dtype=np.float32)

    def exported(self, network: Network) -> Record:
        """In the form that src/fitted/intents.rs reads, for vectors as the embedders give them."""

        def hundredths(weights: Singles) -> list[list[int]]:
            return [[round(100 * weight) for weight in row] for row in weights.tolist()]

        embedders = {}
        for name, centre, weights in zip(self.embedders, self.centres, network.embedders, strict=True):
            rows = weights[:-1] * VECTOR_SCALE
            embedders[name] = hundredths(np.vstack([rows, weights[-1] - centre @ rows]))
        cues = zip(self.cues, hundredths(network.cues - np.median(network.cues, axis=1, keepdims=True)), strict=True)
        telling = {cue: weights for cue, weights in cues if max(weights) - min(weights) >= 25}
        return {"intents": INTENTS, "cues": telling, "embedders": embedders, "output": hundredths(network.output)}


def read_messages(program: Path, memo: Path) -> Messages:
    lines = Path(__file__).with_name("messages.tsv").read_text(encoding="utf-8").splitlines()
    intents, texts = zip(*(line.replace("\\n", "\n").split("\t") for line in lines), strict=True)
    examples = "".join(json.dumps({"message": text}) + "\n" for text in texts).encode()
    rows = subprocess.run([program, "fit-data", "messages", memo], input=examples, stdout=subprocess.PIPE, check=True)
    return Messages(list(intents), list(texts), [json.loads(row) for row in rows.stdout.splitlines()])


def report(messages: Messages, errors: Path | None) -> None:
    right, total, wrong = Counter[str](), Counter[str](), []
    places = np.arange(len(messages.texts))
    for fold in range(FOLDS):
        seen, unseen = places[places % FOLDS != fold], places[fold::FOLDS]
        network = fit(messages.inputs.rows(seen), messages.wanted[seen])
        for name, view in {"all": (1, 1), "English embedder alone": (1, 0), "no embedder": (0, 0)}.items():
            for at, best in zip(unseen, network.chances(messages.inputs.rows(unseen), view).argmax(1), strict=True):
                intent, guess = messages.intents[at], INTENTS[best]
                kind, language = KINDS.get(intent, intent), "English" if messages.rows[at]["is_english"] else "other"
                is_right = KINDS.get(guess, guess) == kind
                for group in (name, kind, language) if name == "all" else (name,):
                    total[group] += 1
                    right[group] += is_right
                if name == "all" and not is_right:
                    wrong.append(f"{intent} as {guess}: {messages.texts[at]!r}\n")
    for group in sorted(total):
        print(f"{group}: {right[group] / total[group]:.3f} of {total[group]}")
    if errors:
        errors.write_text("".join(sorted(wrong)), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--errors", type=Path, help="a file for the messages that were misread, to read them")
    parser.add_argument("--ibid", type=Path, default=ROOT / "target/release/ibid")
    parser.add_argument("--cache", type=Path, default=ROOT / "target/fit")
    options = parser.parse_args()
    messages = read_messages(options.ibid, options.cache / "messages.memo")
    write_fitted("src/fitted/intents.json", messages.exported(fit(messages.inputs, messages.wanted)))
    report(messages, options.errors)


if __name__ == "__main__":
    main()
