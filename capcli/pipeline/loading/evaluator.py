"""Settle which evaluator rates captions, alone or beside a captioner."""

import logging
import os
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from capcli.errors import UnavailableError, UsageError
from capcli.models.card import Task
from capcli.models.source import DEFAULT_EVALUATOR, find_model
from capcli.pipeline.loading.captioner import plan_model
from capcli.pipeline.loading.plans import ModelPlan, Plan
from capcli.runtime.manifest import is_export
from capcli.runtime.options import Device, Precision, RunOptions, Runtime

if TYPE_CHECKING:
    from capcli.checking.rater import Rater

EVALUATOR_VARIABLE = "CAPCLI_EVALUATOR"
NO_EVALUATOR = "none"

logger = logging.getLogger("capcli")


@dataclass(frozen=True)
class EvaluatorPlan:
    model: ModelPlan
    shares_vision: bool = False
    is_optional: bool = False
    """Whether the work goes on without it, as it must for a user who has a local captioner and no network."""

    def load(self) -> "Rater":
        from capcli.checking.rater import Rater

        loaded = self.model.load()
        return Rater(loaded.layout, loaded.backend, self.model.card, self.shares_vision)

    def try_to_load(self) -> "Rater | None":
        try:
            return self.load()
        except UnavailableError as error:
            if not self.is_optional:
                raise
            logger.warning("Captions are not rated, and --no-rating saves the attempt: %s.", error)
            return None


def name_evaluator(name: str | None) -> str:
    return name or os.environ.get(EVALUATOR_VARIABLE) or DEFAULT_EVALUATOR


def plan_evaluator(name: str, options: RunOptions, *, remote: bool = False) -> EvaluatorPlan:
    if name.lower() == NO_EVALUATOR:
        raise UsageError(f"this command needs an evaluator, and {NO_EVALUATOR} is named")
    plan = plan_model(name, options, remote=remote)
    if not isinstance(plan, ModelPlan) or plan.card.task is not Task.EVALUATOR:
        raise UsageError(f"{name} was not trained to rate captions; the evaluator recipe teaches that")
    return EvaluatorPlan(plan)


def plan_rating(
    asked: str | None, captioner: Plan | None, threads: int | None = None, *, remote: bool = False
) -> EvaluatorPlan | None:
    """The evaluator that rates as a side job. Where it can, it runs as the captioner does, to take its features."""
    if (name := name_evaluator(asked)).lower() == NO_EVALUATOR:
        return None
    options, source = RunOptions(threads=threads), find_model(name)
    if isinstance(captioner, ModelPlan) and not (source.is_local and is_export(source.folder())):
        runtime = Runtime.ONNX if _keeps_numpy(captioner) else Runtime.TORCH
        is_shared = captioner.device is Device.CUDA and not captioner.precision.is_quantized
        options = RunOptions(
            runtime, captioner.device, captioner.precision if is_shared else Precision.AUTO, captioner.threads
        )
    plan = plan_evaluator(name, options, remote=remote)
    shares = isinstance(captioner, ModelPlan) and _vision(captioner) == _vision(plan.model)
    return replace(plan, shares_vision=shares, is_optional=asked is None and name == DEFAULT_EVALUATOR)


def _keeps_numpy(plan: ModelPlan) -> bool:
    return (plan.runtime, plan.device) == (Runtime.ONNX, Device.CPU)


def _vision(plan: ModelPlan) -> tuple[str, Device, bool]:
    """An adapter leaves its base's vision tower as it is."""
    return plan.card.base or plan.source.reference, plan.device, _keeps_numpy(plan)
