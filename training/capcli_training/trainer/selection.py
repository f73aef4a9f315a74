"""Choose the figures of a split that a recipe learns from."""

import logging
import random

from capcli.errors import UsageError
from capcli_training.data.dataset import Dataset, Example
from capcli_training.recipes.recipe import Recipe, VlmRecipe

logger = logging.getLogger("capcli")


def choose_examples(dataset: Dataset, recipe: Recipe) -> tuple[list[Example], list[Example]]:
    """Those to train on, and those to validate on, of which there may be none."""
    train = dataset.examples("train")
    needs_levels = isinstance(recipe, VlmRecipe) and recipe.task != "caption"
    least = max(recipe.min_rating, 1) if needs_levels else recipe.min_rating
    if least and all(each.figure.original_rating is None for each in train):
        if needs_levels:
            raise UsageError(
                f"this recipe needs rated captions, and {dataset.folder} has none: see `capcli dataset label`"
            )
        logger.warning("No caption is rated (see `capcli dataset label`), so min_rating = %g leaves none out.", least)
        least = 0
    chosen = _choose(train, "train", least, recipe.train_figures, recipe)
    if not chosen:
        raise UsageError(f"no figure of {dataset.path('train')} is left to train on")
    val = _choose(dataset.examples("val"), "val", least, recipe.val_figures, recipe) if dataset.has("val") else []
    if not val:
        logger.warning("There is no figure to validate on, so the last step's weights are kept.")
    return chosen, val


def _choose(examples: list[Example], split: str, least_rating: float, limit: int, recipe: Recipe) -> list[Example]:
    needs_image = not isinstance(recipe, VlmRecipe) or "F" in recipe.inputs
    whole = [each for each in examples if (each.figure.original_caption or "").strip()]
    whole = [each for each in whole if each.figure.image or not needs_image]
    rated = [each for each in whole if (each.figure.original_rating or 0) >= least_rating]
    chosen = random.Random(recipe.seed).sample(rated, limit) if 0 < limit < len(rated) else rated
    left_out = {
        "without a caption or an image": len(examples) - len(whole),
        f"unrated or rated under {least_rating:g}": len(whole) - len(rated),
        f"past {split}_figures": len(rated) - len(chosen),
    }
    reasons = "".join(f"; left out {count} {reason}" for reason, count in left_out.items() if count)
    logger.info("%s: %d figures%s.", split, len(chosen), reasons)
    return chosen
