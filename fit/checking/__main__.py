"""Fits the checker's weights, and prints its cross-validated error rates under the bands in the same file."""

import argparse
import json
from pathlib import Path

from answers.cases import Search
from checking.examples import UNSOURCED, gather
from checking.fitting import RECIPES, fit_scorer
from checking.report import mark, report
from common import ROOT, write_fitted

WEIGHTS = "src/fitted/checker.json"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with answers.jsonl.gz and claims.jsonl.gz")
    parser.add_argument("--search", required=True, help="the server with the pages that the answers cite")
    parser.add_argument("--every", type=int, default=1, help="take only every nth example, and write no weights")
    parser.add_argument("--errors", type=Path, help="a file for the wrong marks, to read them")
    parser.add_argument("--ibid", type=Path, default=ROOT / "target/release/ibid")
    parser.add_argument("--cache", type=Path, default=ROOT / "target/fit")
    options = parser.parse_args()
    bands = json.loads((ROOT / WEIGHTS).read_text(encoding="utf-8"))["bands"]
    sentences = gather(options.ibid, Search(options.search, options.cache), options.data, options.every)
    scorers = {name: fit_scorer(name, sentences) for name in RECIPES}
    sentences = [it for it in sentences if it.set != UNSOURCED and all(claim.signals for claim in it.claims)]
    report(sentences, bands)
    if options.every == 1:
        write_fitted(WEIGHTS, {"bands": bands} | scorers)
    if options.errors:
        wrong = [it for it in sentences if mark(it, bands) == ("confirmed" if it.fault else "flagged")]
        lines = (
            f"{it.set} {it.fault or 'sound'} {claim.chances}\n{claim.text}\n{claim.signals['premise']}\n\n"
            for it in wrong
            for claim in it.claims
        )
        options.errors.write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
