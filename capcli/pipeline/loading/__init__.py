"""Settle how a model will run, and then load it, exporting it first if need be."""

from capcli.pipeline.loading.captioner import name_model, plan_model
from capcli.pipeline.loading.evaluator import NO_EVALUATOR, EvaluatorPlan, name_evaluator, plan_evaluator, plan_rating
from capcli.pipeline.loading.plans import EndpointPlan, ModelPlan, Plan

__all__ = [
    "NO_EVALUATOR",
    "EndpointPlan",
    "EvaluatorPlan",
    "ModelPlan",
    "Plan",
    "name_evaluator",
    "name_model",
    "plan_evaluator",
    "plan_model",
    "plan_rating",
]
