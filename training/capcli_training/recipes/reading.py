"""Find a recipe, follow what it extends, and apply --set."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path

from capcli.errors import InputError, UsageError
from capcli.files import read_text
from capcli.models.source import BundledSource, find_model
from capcli_training.recipes.recipe import KINDS, RECIPE_VERSION, Recipe
from capcli_training.recipes.values import Setting, build_recipe, did_you_mean

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}
# What a line that is not TOML most likely has wrong, the likeliest first.
SLIPS = {
    r"[“”‘’]": "use straight quotes",
    r"[\xa0\u200b\ufeff]": "it holds an invisible character; type it again",
    r"\"[^\"]*\\": "write a Windows path in 'single quotes' or with /",
    r"^\s*[\w-]+\s*:": "write key = value",
    r"=\s*(True|False|TRUE|FALSE)\b": "write true or false in lower case",
    r"=\s*[\d.]+,\d": "write numbers without a comma, as in 0.5 and 20000",
    r"=\s*(?!true|false)[A-Za-z/~]": "put text in quotes",
}


def read_recipe(name: str, overrides: Sequence[str] = ()) -> Recipe:
    """`name` is a built-in recipe or a file, and each override is `key=value`."""
    settings = _settings(_find(name, Path()), ()) | dict(map(_override, overrides))
    kind = settings.pop("kind", None)
    if kind is None:
        raise UsageError(f'{name} does not say what to train: start it with a line such as extends = "vit-gpt2"')
    if str(kind.value) not in KINDS:
        raise UsageError(f"{kind.origin}: kind must be {' or '.join(KINDS)}, not {kind.value!r}")
    return build_recipe(KINDS[str(kind.value)], settings)


def recipe_of(model: str) -> str:
    """The recipe that a model was trained by."""
    source = find_model(model)
    if isinstance(source, BundledSource):
        return str(source.card.recipe)
    if source.is_local and (path := source.folder() / "recipe.toml").is_file():
        return str(path)
    raise UsageError(f"{model} has no recipe.toml, so name a recipe: capcli train RECIPE --from {model}")


def _find(name: str, folder: Path) -> Path:
    if name.lower() in BUILT_IN:
        return BUILT_IN[name.lower()]
    path = folder / Path(name).expanduser()
    if not (name and path.exists()):
        hint = did_you_mean(name.lower(), BUILT_IN)
        raise UsageError(f"recipe {name} is neither a file nor built in{hint}; built in are {', '.join(BUILT_IN)}")
    return path


def _settings(path: Path, extended_by: tuple[Path, ...]) -> dict[str, Setting]:
    if path.resolve() in extended_by:
        raise UsageError(f"{path} extends itself")
    settings: dict[str, Setting] = {}
    for written, value in _parse(path).items():
        if isinstance(value, dict):
            raise UsageError(f"{path}: a recipe has no sections; take out the line [{written}]")
        if (key := _key(written)) in settings:
            raise UsageError(f"{path}: {key} is given twice")
        settings[key] = Setting(value, str(path), path.parent)
    if (version := settings.pop("version", None)) and str(version.value) != str(RECIPE_VERSION):
        raise UsageError(f"{path} has version {version.value}, which is not known to this capcli: upgrade it")
    if parent := settings.pop("extends", None):
        return _settings(_find(str(parent.value).strip(), path.parent), (*extended_by, path.resolve())) | settings
    return settings


def _parse(path: Path) -> dict[str, object]:
    try:
        text = read_text(path)
    except InputError as error:
        raise UsageError(str(error)) from error
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        number = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(number[1]) - 1] if number else text.rstrip().rpartition("\n")[2]
        hint = next((f"; {advice}" for slip, advice in SLIPS.items() if re.search(slip, line)), "")
        raise UsageError(f"{path} is not valid TOML: {error} in `{line.strip()[:80]}`{hint}") from error


def _override(text: str) -> tuple[str, Setting]:
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals):
        raise UsageError(f"--set takes key=value, not {text!r}")
    # Windows' cmd hands single quotes on.
    unquoted = re.sub(r"^(['\"])(.*)\1$", r"\2", value)
    return _key(key), Setting(unquoted, "--set", Path())


def _key(written: str) -> str:
    return written.strip().lower().replace("-", "_")
