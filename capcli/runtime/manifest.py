"""The files of an export folder, and export.json, which says what they hold and how well they were checked."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from capcli.errors import UnavailableError
from capcli.models.card import CARD_FILE
from capcli.runtime.options import Precision, Runtime

if TYPE_CHECKING:
    from capcli.models.layout import DecoderShape

MANIFEST_FILE = "export.json"
MANIFEST_VERSION = 1
EMBEDDINGS_FILE = "embeddings.npy"
COPIED_FILES = ("config.json", "tokenizer.json")
GRAPH_FILES = [f"{name}.{kind}" for name in ("vision", "decoder") for kind in ("onnx", "data", "engine")]


def cache_names(shape: "DecoderShape", role: str) -> list[str]:
    """The decoder graph's `past` and `memory` inputs, or its `present` outputs, which share the past's buffers."""
    layers = shape.layers if role != "memory" or shape.memory_tokens else 0
    return [f"{role}_{kind}_{layer}" for layer in range(layers) for kind in ("keys", "values")]


@dataclass(frozen=True)
class EngineTarget:
    """What TensorRT engines are built for, and cannot go beyond."""

    package: str
    version: str
    gpu_arch: str
    rows: int
    tokens: int
    """Of a prompt and its answer together."""


@dataclass(frozen=True)
class Check:
    logit_error: float
    token_agreement: float
    ran: str
    """What was compared with torch."""


@dataclass(frozen=True)
class Manifest:
    model: str
    runtime: Runtime
    precision: Precision
    quantized_nodes: int
    check: Check
    engines: EngineTarget | None = None

    @classmethod
    def read(cls, folder: Path) -> Self:
        from pydantic import TypeAdapter

        path = folder / MANIFEST_FILE
        try:
            values = json.loads(path.read_bytes())
            if (version := values.pop("version")) != MANIFEST_VERSION:
                raise UnavailableError(f"{path} has version {version}, which is not known to this capcli: upgrade it")
            return TypeAdapter(cls).validate_python(values)
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise UnavailableError(f"{path} is damaged ({str(error).splitlines()[0]})") from error

    def to_dict(self) -> dict[str, object]:
        return {"version": MANIFEST_VERSION} | asdict(self)

    def write(self, folder: Path) -> None:
        (folder / MANIFEST_FILE).write_text(json.dumps(self.to_dict(), indent=2) + "\n", encoding="utf-8")


def is_export(folder: Path) -> bool:
    return (folder / MANIFEST_FILE).is_file()


def holds_only_an_export(folder: Path) -> bool:
    known = {MANIFEST_FILE, EMBEDDINGS_FILE, CARD_FILE, *COPIED_FILES, *GRAPH_FILES}
    return is_export(folder) and all(file.name in known for file in folder.iterdir())
