"""Tell a line chart from a heat map by the captioner's image features, which its decoder reads less well."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from safetensors.numpy import load_file

from capcli.models.bundled import BUNDLED
from capcli.models.pixels import Floats

WEIGHTS = BUNDLED / "kinds" / "weights.safetensors"
FAMILIES = {
    "chart": ("line chart", "bar chart", "histogram", "box plot", "scatter plot"),
    "drawing": ("diagram", "node-link diagram"),
    "image": ("medical image", "picture", "heat map"),
}
KINDS = (*(kind for kinds in FAMILIES.values() for kind in kinds), "text panel")
# Most of the photographs that it learned from are scans, so it takes any other for one too.
SAFER_NAMES = {"medical image": "image"}
SEVERAL = "several"
QUESTIONS = (*KINDS, *FAMILIES, SEVERAL)
# Under this chance the likeliest kind is wrong half of the time, and its family is named instead.
SURE_OF_MAIN = 0.4
SURE_OF_SECOND = 0.7


@dataclass(frozen=True)
class Look:
    kinds: tuple[str, ...]
    """The main one first."""
    has_several: bool

    @property
    def name(self) -> str:
        """Of two kinds, either may have one panel or many."""
        kinds = list(dict.fromkeys(SAFER_NAMES.get(each, each) for each in self.kinds))
        if len(kinds) > 1:
            return f"{kinds[0]} and {kinds[1]} panels".replace("panel ", "").capitalize()
        return (kinds[0] + "s" * self.has_several).capitalize()


def pooled(features: Floats) -> Floats:
    return np.concatenate([features.mean(axis=0), features.std(axis=0)])


@dataclass(frozen=True)
class KindReader:
    """One logistic regression for each of the questions."""

    weights: Mapping[str, Floats]

    @classmethod
    def bundled(cls) -> Self:
        return cls(load_file(WEIGHTS))

    def look(self, features: Floats) -> Look:
        summary = np.append(pooled(features), 1)
        chances = {each: (1 + np.tanh(self.weights[each] @ summary / 2)) / 2 for each in QUESTIONS}
        main, second, *_ = sorted(KINDS, key=lambda each: -chances[each])
        if chances[main] < SURE_OF_MAIN:
            main = max((*FAMILIES, main), key=chances.__getitem__)
        has_several = bool(chances[SEVERAL] > 1 / 2)
        return Look((main, second) if has_several and chances[second] >= SURE_OF_SECOND else (main,), has_several)
