"""Fits and measures how ibid chooses evidence. docs/ranking.md describes its use."""

import argparse
import json
from pathlib import Path

from answers import cases, program
from answers.cards import fit_cards
from answers.fitting import RECIPES, fit_all
from answers.labels import Labels
from answers.report import report
from common import ROOT, Record, write_fitted

WEIGHTS = "src/fitted/answers.json"


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="answers", description=__doc__)
    parser.add_argument("job", choices=["measure", "fit", "cards"])
    parser.add_argument("data", type=Path, help="a folder with news.jsonl.gz and languages.jsonl.gz")
    parser.add_argument("--search", required=True, help="the search server that the questions were written for")
    parser.add_argument("--held-out", type=Path, help="more questions, which are measured and never fitted on")
    parser.add_argument("--sets", nargs="+", help="only these sets, such as own and news_prompt")
    parser.add_argument("--tasks", nargs="+", choices=RECIPES, default=list(RECIPES), help="fit only these")
    parser.add_argument("--answers", type=Path, help="a file for the answers, to read them")
    parser.add_argument("--ibid", type=Path, default=ROOT / "target/release/ibid")
    parser.add_argument("--cache", type=Path, default=ROOT / "target/fit")
    return parser.parse_args()


def all_cases(options: argparse.Namespace) -> list[cases.Case]:
    search = cases.Search(options.search, options.cache)
    found = cases.everyday(search, cases.FOLDER / "questions.jsonl", "own")
    found += cases.recorded(options.cache, options.data / "news.jsonl.gz", "news")
    found += cases.recorded(options.cache, options.data / "languages.jsonl.gz", "languages")[::2]
    found += cases.short(options.cache)
    found += cases.variants(found) + cases.for_a_model([case for case in found if case.set in ("own", "news", "short")])
    if options.held_out:
        found += cases.everyday(search, options.held_out, "held_out")
    return [case for case in found if not options.sets or case.set in options.sets]


def fold_weights(cache: Path, current: Record) -> list[Path]:
    """The last fit's scorers for each fold, under today's thresholds. Before any fit, those that are built in."""
    paths = [cache / f"weights-{fold}.json" for fold in range(program.FOLDS)]
    for path in paths:
        weights = json.loads(path.read_text()) if path.exists() else current
        path.write_text(json.dumps(current | {"scorers": weights["scorers"]}))
    return paths


def main() -> None:
    options, current = arguments(), json.loads((ROOT / WEIGHTS).read_text(encoding="utf-8"))
    options.cache.mkdir(parents=True, exist_ok=True)
    paths = fold_weights(options.cache, current)
    runs = program.run(options.ibid, options.cache, all_cases(options), paths, rows=options.job != "measure")
    labelled = [Labels(run) for run in runs]
    report(labelled, current["thresholds"])
    if options.answers:
        said = (
            f"## {run.case.question} ({run.outcome['quotable']:.2f})\n\n{run.outcome['answer']}\n\n" for run in runs
        )
        options.answers.write_text("".join(said), encoding="utf-8")
    fitted_on = [labels for labels in labelled if labels.run.case.set != "held_out"]
    if options.job == "cards":
        print(*(f"{model}: {json.dumps(card)}" for model, card in fit_cards(fitted_on).items()), sep="\n")
    if options.job == "fit":
        *folds, whole = fit_all(fitted_on, [json.loads(path.read_text()) for path in paths] + [current], options.tasks)
        for path, weights in zip(paths, folds, strict=True):
            path.write_text(json.dumps(weights))
        write_fitted(WEIGHTS, whole)


if __name__ == "__main__":
    main()
