"""The two TensorRT packages, which have one API. tensorrt-rtx can also build for a GPU that is not there."""

import logging
import shlex
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from capcli.errors import UnavailableError
from capcli.runtime.gpu import gpu_arch, gpu_problem
from capcli.runtime.manifest import Manifest
from capcli.runtime.options import Runtime

FULL, RTX = "tensorrt", "tensorrt-rtx"


@dataclass(frozen=True)
class Library:
    name: str
    api: Any
    logger: Any
    errors: list[str]
    """TensorRT's calls only return None or False, and log the cause."""

    @property
    def version(self) -> str:
        return str(self.api.__version__)

    def require(self, result: Any, action: str) -> Any:
        if result is None or result is False:
            cause = self.errors[-1].splitlines()[0] if self.errors else "it gave no cause"
            raise UnavailableError(f"TensorRT could not {action}: {cause}")
        return result


def find_library(*preferred: str) -> Library:
    """The first of these that is installed."""
    names = list(dict.fromkeys(preferred or (FULL, RTX)))
    if name := next((name for name in names if find_spec(_module(name))), None):
        return _load(name)
    extras = " or ".join(f"capcli[{name}]" for name in names)
    raise UnavailableError(f"TensorRT is missing: install {extras}, or in a checkout run `uv sync --extra {names[-1]}`")


def _module(name: str) -> str:
    return name.replace("-", "_")


@cache
def _load(name: str) -> Library:
    try:
        api = import_module(_module(name))
    except (ImportError, OSError) as error:
        raise UnavailableError(f"{name} is installed, but cannot be loaded: {error}") from error
    errors: list[str] = []

    class Logger(api.ILogger):  # type: ignore[misc, name-defined]
        def log(self, severity: Any, message: str) -> None:
            if int(severity) <= int(api.ILogger.Severity.ERROR):
                errors.append(message)
            logging.getLogger("capcli").debug("TensorRT: %s", message)

    return Library(name, api, Logger(), errors)


def library_for(folder: Path, manifest: Manifest) -> Library:
    """The one that can load an export's engines here. Else the error says how to build them again."""
    built = manifest.engines
    assert built is not None
    library = find_library(built.package, FULL, RTX)
    if (library.name, library.version) != (built.package, built.version):
        difference = f"by {built.package} {built.version}, and this is {library.name} {library.version}"
    elif not gpu_problem(Runtime.TENSORRT) and gpu_arch() != built.gpu_arch:
        difference = f"for {built.gpu_arch}, and this GPU is {gpu_arch()}"
    else:
        return library
    flags = ["--to", "tensorrt", "--precision", manifest.precision, "--out", str(folder), "--overwrite"]
    command = shlex.join(["capcli", "export", manifest.model, *flags])
    raise UnavailableError(f"the engines in {folder} were built {difference}. Build them again: {command}")
