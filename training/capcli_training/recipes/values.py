"""Check the values that a person gave a recipe's keys."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from capcli.errors import UsageError
from capcli.models.source import BUILT_IN, BUNDLED
from capcli_training.recipes.recipe import KINDS, MODEL_KEYS, PATH_KEYS, Recipe

WANTED = {
    "bool_parsing": "true or false",
    "int_from_float": "a whole number",
    "greater_than_equal": "at least {ge}",
    "less_than_equal": "at most {le}",
}


@dataclass(frozen=True)
class Setting:
    value: object
    origin: str
    """The file or the option that it came from."""
    folder: Path
    """Where a relative path starts."""


def build_recipe(kind: type[Recipe], settings: Mapping[str, Setting]) -> Recipe:
    texts = {key: _as_text(key, setting) for key, setting in settings.items()}
    try:
        return kind(**{key: text for key, text in texts.items() if text or key not in MODEL_KEYS})
    except ValidationError as refusal:
        error = min(refusal.errors(), key=lambda each: each["type"] != "extra_forbidden")
    key = str(error["loc"][0])
    if error["type"] == "missing":
        raise UsageError(f"the recipe must name its {key}: a hub id or a folder")
    if error["type"] == "extra_forbidden":
        raise UsageError(f"{settings[key].origin}: {_unknown_key(key, kind)}")
    choices = " or ".join(get_args(kind.model_fields[key].annotation))
    number = "a number" + " without a comma" * ("," in texts[key])
    wanted = choices or WANTED.get(error["type"], number).format(**error.get("ctx", {}))
    raise UsageError(f"{settings[key].origin}: {key} must be {wanted}, not {settings[key].value!r}")


def _as_text(key: str, setting: Setting) -> Any:
    """So that a value in quotes and one from --set are read like any other."""
    if not isinstance(setting.value, str | int | float):
        raise UsageError(f"{setting.origin}: {key} must be one value, not {setting.value!r}")
    name = str(setting.value).strip()
    if not (name and key in PATH_KEYS):
        return name.lower()
    if any(each < " " for each in str(setting.value)):
        raise UsageError(f"{setting.origin}: {key} has a control character: write a Windows path in 'single quotes'")
    # An absolute path, so that a run resumes from any directory. A model's name that is no folder stays as it is.
    path = setting.folder / Path(name).expanduser()
    return name if key in MODEL_KEYS and (name in (*BUILT_IN, *BUNDLED) or not path.is_dir()) else str(path.resolve())


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    return "".join(f" (did you mean {each}?)" for each in get_close_matches(word, list(choices), n=1))


def _unknown_key(key: str, kind: type[Recipe]) -> str:
    if others := [name for name, other in KINDS.items() if key in other.model_fields]:
        return (
            f"unknown key {key}: it belongs to recipes of kind {' or '.join(others)}, and this is of kind {kind.kind}"
        )
    return f"unknown key {key}{did_you_mean(key, kind.model_fields)}; `capcli train RECIPE --show` lists the keys"
