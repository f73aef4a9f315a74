"""The sources of captions that are compared: files of predictions, and the two ways of copying."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Self

from capcli.errors import UsageError
from capcli.pipeline.store.out_folder import RESULTS
from capcli.tables.reading import Columns
from capcli_training.data.dataset import Dataset, Example
from capcli_training.data.lookup import ID_NAMES, Lookup, values_by_figure

CAPTION_NAMES = (
    *("prediction", "predicted caption", "generated caption", "new caption", "model caption"),
    *("caption", "captions", "predictions", "pred", "hypothesis", "output", "text"),
)
COLUMNS = Columns({"id": ID_NAMES, "caption": CAPTION_NAMES}, ("id", "caption"))

logger = logging.getLogger("capcli")


class Kind(StrEnum):
    MODEL = "model"
    PREDICTIONS = "predictions"
    COPYING = "copying"
    LENGTH = "length"


@dataclass(frozen=True)
class System:
    name: str
    kind: Kind
    captions: Mapping[str, str]
    """By the figure's id. A figure may be missing."""
    settings: Mapping[str, str | int | None] = field(default_factory=dict)

    def caption(self, example: Example) -> str:
        return self.captions.get(example.figure.id, "")


@dataclass(frozen=True)
class Split:
    dataset: Dataset
    name: str
    examples: Sequence[Example]
    """Those that have an author's caption to compare with."""
    lookup: Lookup

    @classmethod
    def read(cls, folder: Path, name: str) -> Self:
        dataset = Dataset(folder)
        examples = dataset.examples(name)
        captioned = [each for each in examples if (each.figure.original_caption or "").strip()]
        if not captioned:
            raise UsageError(f"the {name} split of {folder} has no captions to compare with: choose another --split")
        if left_out := len(examples) - len(captioned):
            logger.warning("Left out %d of %d figures: they have no caption to compare with.", left_out, len(examples))
        return cls(dataset, name, captioned, Lookup(each.figure for each in examples))


def predictions_file(path: Path) -> Path:
    """A folder stands for the run that `caption --out` has kept in it."""
    return path / RESULTS if path.is_dir() else path


def read_predictions(path: Path, split: Split) -> System:
    """One bad row refuses the file: counted as empty, it would lower the score unseen."""
    scope = f"the {split.name} split of {split.dataset.folder}"
    captions = values_by_figure(
        predictions_file(path),
        COLUMNS,
        lambda row: row.text("caption") or None,
        split.lookup,
        scope,
        "Nothing was done",
    )
    return System(str(path), Kind.PREDICTIONS, captions)


def copying_systems(examples: Sequence[Example]) -> list[System]:
    mentions = {each.figure.id: each.figure.mentions[0] for each in examples if each.figure.mentions}
    neighbours = {each.figure.id: each.profiles[0].original_caption or "" for each in examples if each.profiles}
    return [System("first mention", Kind.COPYING, mentions), System("nearest caption", Kind.COPYING, neighbours)]
