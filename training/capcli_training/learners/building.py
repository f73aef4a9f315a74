"""From a recipe to the model that it trains."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import torch

from capcli.errors import UnavailableError
from capcli.models.card import Card
from capcli.models.source import ModelSource, find_model
from capcli.records import Figure
from capcli_training.learners.capnet import build_baseline, build_vit
from capcli_training.learners.learner import Learner
from capcli_training.recipes.recipe import MODEL_KEYS, Recipe, ResNetRecipe, VitRecipe, VlmRecipe


def find_sources(recipe: Recipe) -> dict[str, ModelSource]:
    """The pretrained models by their keys, the one that sees the images first."""
    sources = {}
    for key in (each for each in MODEL_KEYS if hasattr(recipe, each)):
        try:
            sources[key] = find_model(getattr(recipe, key))
        except UnavailableError as error:
            advice = f"--set {key}=FOLDER"
            message = str(error).replace("--model FOLDER", advice)
            raise UnavailableError(message if advice in message else f"{key}: {message}") from error
    return sources


def folders_needed(sources: Mapping[str, ModelSource]) -> set[Path]:
    """The local models, and the bases of those that are adapters."""
    folders = set()
    for source in sources.values():
        location = source.location if source.is_local else None
        while location and Path(location).is_dir() and Path(location) not in folders:
            folders.add(Path(location))
            location = Card.read(Path(location)).base
    return folders


def build_learner(
    recipe: Recipe, sources: Mapping[str, ModelSource], figures: Sequence[Figure], device: torch.device, bf16: bool
) -> Learner:
    """`figures` are those to train on."""
    if isinstance(recipe, ResNetRecipe):
        return build_baseline(recipe, sources, figures)
    if isinstance(recipe, VitRecipe):
        return build_vit(recipe, sources)
    assert isinstance(recipe, VlmRecipe)
    from capcli_training.learners.vlm import build_vlm

    return build_vlm(recipe, sources["base"], device, bf16)
