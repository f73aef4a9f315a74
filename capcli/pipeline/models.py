"""The models of a run. Each is loaded when a figure first needs it, and then kept."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING

from capcli.pipeline.loading import EvaluatorPlan, Plan

if TYPE_CHECKING:
    from capcli.captioning.endpoint import Endpoint
    from capcli.captioning.writer import LoadedModel


class Models:
    def __init__(self) -> None:
        # A captioner that is split into lanes takes the place of the same one unsplit.
        self.captioner = lru_cache(maxsize=1)(_load)
        self.rater = cache(EvaluatorPlan.try_to_load)


def _load(plan: Plan) -> "LoadedModel | Endpoint":
    return plan.load()
