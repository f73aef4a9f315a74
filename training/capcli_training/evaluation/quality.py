"""What an evaluator makes of each system's captions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from capcli.checking.rater import Rater
from capcli_training.data.dataset import Example
from capcli_training.data.entries import LEVELS, nearest_level
from capcli_training.evaluation.bootstrap import Estimate, estimate_mean
from capcli_training.evaluation.systems import Split, System
from capcli_training.progress import counted

Ratings = Mapping[tuple[str, str], float]
"""By a figure's id and a caption."""


@dataclass(frozen=True)
class Quality:
    mean: Estimate
    histogram: Sequence[int]
    """How many captions are nearest to each level, from 1 to 6."""

    @classmethod
    def of(cls, examples: Sequence[Example], captions: Sequence[str], ratings: Ratings) -> Self:
        given = [ratings[each.figure.id, caption] for each, caption in zip(examples, captions, strict=True)]
        levels = list(map(nearest_level, given))
        return cls(estimate_mean(given, [each.figure.document for each in examples]), list(map(levels.count, LEVELS)))


def rate_systems(rater: Rater, split: Split, systems: Sequence[System]) -> Ratings:
    """The authors' captions too. Figure by figure, so that each crop is encoded once."""
    split.dataset.check_crops(each.figure for each in split.examples)
    ratings: dict[tuple[str, str], float] = {}
    for example in counted(split.examples, "figures rated (--no-rating skips this)"):
        figure = split.dataset.with_crop(example.figure)
        captions = sorted({figure.original_caption or "", *(each.caption(example) for each in systems)})
        ratings |= {
            (figure.id, each): rating for each, rating in zip(captions, rater.rate(figure, captions), strict=True)
        }
    return ratings
