"""What overlap with the author's caption does not show: copying a neighbour, and inventing numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Self

from capcli.checking.support import numbers, unsupported_numbers
from capcli_training.data.dataset import Example
from capcli_training.evaluation.metrics import rouge_l

NEAR_COPY = 0.9


@dataclass(frozen=True)
class Habits:
    """Shares of the captions."""

    near_copy: float
    unsupported_number: float
    supported_number: float

    @classmethod
    def of(cls, examples: Sequence[Example], captions: Sequence[str]) -> Self:
        rows = []
        for example, caption in zip(examples, captions, strict=True):
            invented = set(unsupported_numbers(caption, example.figure))
            copies = any(rouge_l(each.original_caption or "", caption) > NEAR_COPY for each in example.profiles)
            rows.append((copies, bool(invented), bool(set(numbers(caption)) - invented)))
        return cls(*map(fmean, zip(*rows, strict=True)))
