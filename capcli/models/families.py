"""Find the family of a model folder.

A family is a package here whose `layout.py` has `load_layout(folder)` and whose `graphs.py` has
`load_graphs(folder, attention)`.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from capcli.errors import UnavailableError
from capcli.text.words import one_line

if TYPE_CHECKING:
    from capcli.models.graphs import Attention, Graphs
    from capcli.models.layout import Layout


@dataclass(frozen=True)
class Family:
    package: str
    is_large: bool = False
    """Too large to run in fp32 unless that is asked for."""
    vision_overflows_fp16: bool = False


SMOLVLM = Family("smolvlm")
# By the `model_type` in config.json.
FAMILIES = {
    "idefics3": SMOLVLM,
    "smolvlm": SMOLVLM,
    "qwen2_5_vl": Family("qwen", is_large=True, vision_overflows_fp16=True),
    "capnet": Family("capnet"),
}


def find_family(config: Path, name: str) -> Family:
    """A config tells whether capcli can run a model before any weights are fetched."""
    with _reading(config.parent):
        model_type = json.loads(config.read_bytes()).get("model_type")
    if model_type not in FAMILIES:
        raise UnavailableError(f"{name} is a model of type {model_type}; capcli runs {', '.join(FAMILIES)}")
    return FAMILIES[model_type]


def load_layout(folder: Path) -> "Layout":
    with _reading(folder):
        layout: Layout = import_module(f"{_package(folder)}.layout").load_layout(folder)
        return layout


def load_graphs(folder: Path, attention: "Attention") -> "Graphs":
    with _reading(folder):
        graphs: Graphs = import_module(f"{_package(folder)}.graphs").load_graphs(folder, attention)
        return graphs


def family_of(folder: Path) -> Family:
    return find_family(folder / "config.json", str(folder))


def _package(folder: Path) -> str:
    return f"capcli.models.{family_of(folder).package}"


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, KeyError, ValueError) as error:
        raise UnavailableError(one_line(f"{folder} is not a whole model: {type(error).__name__}: {error}")) from error
