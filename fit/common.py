"""What the fitting scripts share: reading examples, asking ibid for features, and writing trees."""

import argparse
import gzip
import json
import subprocess
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Record = dict[str, Any]
Node = list[float]
ROOT = Path(__file__).resolve().parent.parent


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("--ibid", type=Path, default=ROOT / "target/release/ibid")
    return parser


def read_examples(path: Path) -> list[Record]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def features_from_ibid(program: Path, kind: str, examples: list[Record]) -> list[Record]:
    """The program computes the features, so that fitting and use cannot drift apart."""
    lines = "".join(json.dumps(example) + "\n" for example in examples)
    output = subprocess.run([program, "fit-data", kind], input=lines.encode(), stdout=subprocess.PIPE, check=True)
    return [json.loads(line) for line in output.stdout.splitlines()]


def predict(trees: lightgbm.Booster, features: Floats) -> Floats:
    return np.asarray(trees.predict(features), dtype=np.float64)


def exported(trees: lightgbm.Booster) -> list[list[Node]]:
    """In the form that src/fitted/trees.rs reads."""

    def flatten(node: Record, nodes: list[Node]) -> list[Node]:
        if "leaf_value" in node:
            nodes.append([0, round(node["leaf_value"], 4), 0])
            return nodes
        split = [node["split_feature"], float(f"{node['threshold']:.5g}"), 0]
        nodes.append(split)
        split[2] = len(flatten(node["left_child"], nodes))
        return flatten(node["right_child"], nodes)

    return [flatten(tree["tree_structure"], []) for tree in trees.dump_model()["tree_info"]]


def write_fitted(path: str, fitted: Record) -> None:
    (ROOT / path).write_text(json.dumps(fitted, separators=(",", ":")) + "\n", encoding="utf-8")
