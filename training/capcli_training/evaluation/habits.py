"""What overlap with the author's caption does not show: copying, inventing numbers, and being wrong."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Self

from capcli.checking.contradictions import contradicted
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
    contradicted: float | None
    """None for a data set that was built without `--panels`."""

    @classmethod
    def of(cls, examples: Sequence[Example], captions: Sequence[str]) -> Self:
        rows = []
        for example, caption in zip(examples, captions, strict=True):
            invented = set(unsupported_numbers(caption, example.figure))
            copies = any(rouge_l(each.original_caption or "", caption) > NEAR_COPY for each in example.profiles)
            rows.append((copies, bool(invented), bool(set(numbers(caption)) - invented)))
        pairs = zip(captions, (each.figure.panels for each in examples), strict=True)
        checked = [bool(contradicted(caption, panels)) for caption, panels in pairs if panels is not None]
        copied, invented_share, supported = map(fmean, zip(*rows, strict=True))
        return cls(copied, invented_share, supported, fmean(checked) if checked else None)
