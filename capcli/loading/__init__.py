"""Settle how a model will run, and then load it, exporting it first if need be."""

from capcli.loading.planning import plan_model
from capcli.loading.plans import EndpointPlan, ModelPlan, Plan, loading_once

__all__ = ["EndpointPlan", "ModelPlan", "Plan", "loading_once", "plan_model"]
