"""Settle how a model will run, and then load it, exporting it first if need be."""

from capcli.pipeline.loading.evaluator import NO_EVALUATOR, EvaluatorPlan, name_evaluator, plan_evaluator, plan_rating
from capcli.pipeline.loading.model import EndpointPlan, ModelPlan, Plan
from capcli.pipeline.loading.resolving import plan_model

__all__ = [
    "NO_EVALUATOR",
    "EndpointPlan",
    "EvaluatorPlan",
    "ModelPlan",
    "Plan",
    "name_evaluator",
    "plan_evaluator",
    "plan_model",
    "plan_rating",
]
