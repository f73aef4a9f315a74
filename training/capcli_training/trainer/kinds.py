"""Fit the bundled reader of figure kinds, and say how often it is right on papers that it has not seen.

python -m capcli_training.trainer.kinds DATASET labels/kinds.jsonl FEATURES OUT
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import typer
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from capcli.captioning.kinds import FAMILIES, KINDS, QUESTIONS, SEVERAL, KindReader, pooled
from capcli.models.families import load_layout
from capcli.models.pixels import Floats
from capcli.models.source import DEFAULT_BASE, find_model
from capcli.tables.reading import Columns
from capcli.tables.rows import Row
from capcli_training.data.dataset import Dataset
from capcli_training.data.lookup import Lookup, values_by_figure
from capcli_training.trainer.features import FeatureCache, int8_encoder

INVERSE_PENALTY = 0.01
FOLDS = 5
COLUMNS = Columns({name: (name,) for name in ("id", "paper", "kinds", SEVERAL)}, ("id", "kinds"))


def _label(row: Row) -> dict[str, Any]:
    return dict(row.cells)


def answers(label: Mapping[str, Any]) -> set[str]:
    """The questions that hold for a labelled figure."""
    families = {family for family, kinds in FAMILIES.items() if set(kinds) & set(label["kinds"])}
    return {*label["kinds"], *families, *[SEVERAL] * label[SEVERAL]}


def fit(features: Sequence[Floats], truths: Sequence[set[str]]) -> KindReader:
    summaries = np.array([pooled(each) for each in features])
    mean, spread = summaries.mean(axis=0), summaries.std(axis=0)
    weights = {}
    for question in QUESTIONS:
        model = LogisticRegression(C=INVERSE_PENALTY, max_iter=300)
        model.fit((summaries - mean) / spread, [question in each for each in truths])
        slopes = model.coef_[0] / spread
        weights[question] = np.append(slopes, model.intercept_[0] - slopes @ mean).astype(np.float32)
    return KindReader(weights)


def main(dataset: Path, labels: Path, features: Path, out: Path) -> None:
    data, base = Dataset(dataset), find_model(DEFAULT_BASE)
    figures = {each.figure.id: each.figure for split in ("train", "val") for each in data.examples(split)}
    found = values_by_figure(labels, COLUMNS, _label, Lookup(figures.values()), str(dataset), "Nothing was fitted")
    labelled = [label | {"id": name} for name, label in found.items()]
    crops = [dataset / (figures[each["id"]].image or "") for each in labelled]
    cache = FeatureCache(features, load_layout(base.folder()), int8_encoder(base))
    cache.fill(crops)
    seen, truths = [cache.read(each.read_bytes()).numpy() for each in crops], list(map(answers, labelled))
    outcomes = []
    for known, unseen in GroupKFold(FOLDS).split(labelled, groups=[each["paper"] for each in labelled]):
        reader = fit([seen[each] for each in known], [truths[each] for each in known])
        for look, truth in ((reader.look(seen[each]), truths[each]) for each in unseen):
            is_right = set(look.kinds) <= truth
            outcomes.append((is_right, is_right and look.kinds[0] in KINDS, look.has_several == (SEVERAL in truth)))
    right, exact, counted = np.mean(outcomes, axis=0)
    print(f"{len(outcomes)} figures: right {right:.1%}, and specific too {exact:.1%}, one or several {counted:.1%}")
    save_file(dict(fit(seen, truths).weights), out, {"version": "1"})


if __name__ == "__main__":
    typer.run(main)
