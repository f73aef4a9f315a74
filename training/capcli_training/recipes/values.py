"""Check the values that a person gave a recipe's keys."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import Field, dataclass, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

from capcli.captioning.options import PromptOptions, parse_inputs
from capcli.errors import UsageError
from capcli.models.source import BUILT_IN, BUNDLED
from capcli_training.recipes.recipe import KINDS, Recipe, ResNetRecipe, VlmRecipe


@dataclass(frozen=True)
class Setting:
    value: object
    origin: str
    """The file or the option that it came from."""
    folder: Path
    """Where a relative path starts."""


def build_recipe(kind: type[Recipe], settings: Mapping[str, Setting]) -> Recipe:
    known = {each.name: each for each in fields(kind)}
    values = {}
    for key, setting in settings.items():
        if key not in known:
            raise UsageError(f"{setting.origin}: {_unknown_key(key, kind, known)}")
        try:
            values[key] = _convert(known[key], setting)
        except ValueError as error:
            raise UsageError(f"{setting.origin}: {key} {error}, not {setting.value!r}") from error
    for key, each in known.items():
        if each.metadata.get("is_model") and not values.get(key):
            raise UsageError(f"the recipe must name its {key}: a hub id or a folder")
    recipe = kind(**values)
    if isinstance(recipe, ResNetRecipe) and recipe.width % recipe.heads:
        raise UsageError(f"width ({recipe.width}) must be a multiple of heads ({recipe.heads})")
    if isinstance(recipe, VlmRecipe):
        _check_vlm(recipe)
    return recipe


def _check_vlm(recipe: VlmRecipe) -> None:
    PromptOptions(prompt_tokens=recipe.prompt_tokens or None)
    if recipe.negatives and recipe.task != "evaluator":
        raise UsageError("negatives are made-up bad captions, which only task=evaluator can learn from")
    if recipe.task == "evaluator" and (recipe.hints or recipe.alt_text):
        raise UsageError("hints and alt_text are for a captioner, not for task=evaluator")
    if recipe.method != "full" and not recipe.freeze_encoder:
        raise UsageError(f"{recipe.method} adapts the language model only: freeze_encoder=false needs method=full")
    if recipe.int8_features and not recipe.freeze_encoder:
        raise UsageError("int8_features come from an encoder that does not learn: they need freeze_encoder=true")


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    return "".join(f" (did you mean {each}?)" for each in get_close_matches(word, list(choices), n=1))


def _unknown_key(key: str, kind: type[Recipe], known: Iterable[str]) -> str:
    if others := [name for name, other in KINDS.items() if key in {each.name for each in fields(other)}]:
        return (
            f"unknown key {key}: it belongs to recipes of kind {' or '.join(others)}, and this is of kind {kind.kind}"
        )
    return f"unknown key {key}{did_you_mean(key, known)}; `capcli train RECIPE --show` lists the keys"


def _convert(key: Field[Any], setting: Setting) -> Any:
    """Through text, so that a value in quotes and one from --set are read like any other."""
    if not isinstance(setting.value, str | int | float):
        raise ValueError("must be one value")
    text = str(setting.value).strip()
    if key.type in (int, float):
        return _number(text, key.type is int, *key.metadata["range"])
    if choices := ("true", "false") if key.type is bool else get_args(key.type):
        if text.lower() not in choices:
            raise ValueError(f"must be {' or '.join(choices)}")
        return text.lower() == "true" if key.type is bool else text.lower()
    if any(each < " " for each in str(setting.value)):
        raise ValueError("must hold no control character: write a Windows path in 'single quotes' or with /")
    if key.name == "inputs":
        return parse_inputs(text)
    return _locate(text, setting.folder, key.metadata["is_model"]) if text else text


def _number(text: str, whole: bool, least: float, most: float) -> float:
    wanted = f"must be a {'whole ' if whole else ''}number"
    try:
        value = float(text)
    except ValueError:
        raise ValueError(wanted + (" without a comma" if "," in text else "")) from None
    if not math.isfinite(value) or (whole and not value.is_integer()):
        raise ValueError(wanted)
    if not least <= value <= most:
        raise ValueError(f"must be at least {least}" if value < least else f"must be at most {most}")
    return int(value) if whole else value


def _locate(name: str, folder: Path, is_model: bool) -> str:
    """An absolute path, so that a run resumes from any directory. A model's name that is no folder stays as it is."""
    path = folder / Path(name).expanduser()
    return name if is_model and (name in (*BUILT_IN, *BUNDLED) or not path.is_dir()) else str(path.resolve())
