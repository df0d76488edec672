"""Fits each model's card: its mean score for passages of off-topic results, and for those that answer."""

from statistics import mean

from answers.labels import Labels
from common import Record

# In the order in which ibid reports them: the task and feature that hold each model's score, and whether it is
# the one for questions in other languages.
MODELS = {
    "embedding": ("passage_by_meaning", "closeness", False),
    "multilingual": ("passage_by_meaning", "closeness", True),
    "reranking": ("passage_reranked", "rerank", False),
}


def fit_cards(labelled: list[Labels]) -> dict[str, Record]:
    cards = {}
    for (model, (task, feature, is_foreign)), old in zip(MODELS.items(), labelled[0].run.outcome["cards"], strict=True):
        scores: dict[str, list[float]] = {"unrelated": [], "answering": []}
        for labels in labelled:
            table = labels.run.outcome["rows"].get(task, {"places": [], "values": []})
            for place, values in zip(table["places"], table["values"], strict=True):
                row = dict(zip(table["names"], values, strict=True))
                side = "unrelated" if labels.run.case.set == "off_topic" else "answering"
                if row["is_foreign"] == is_foreign and (side == "unrelated" or (labels.passage(*place) or 0) >= 0.8):
                    scores[side].append(old["unrelated"] + row[feature] * (old["answering"] - old["unrelated"]))
        cards[model] = {side: round(mean(values), 3) for side, values in scores.items()}
    return cards
