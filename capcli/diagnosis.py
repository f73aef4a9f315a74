"""What this machine has for capcli. No weights are downloaded, and nothing is changed."""

import os
import platform
import shutil
from dataclasses import dataclass
from importlib import import_module, metadata

import psutil

from capcli import __version__
from capcli.errors import CapcliError
from capcli.models.cache import cache_folder
from capcli.models.source import DEFAULT_EVALUATOR, DEFAULT_MODEL, find_model
from capcli.pipeline.loading import EndpointPlan, name_model, plan_model
from capcli.runtime.cores import available_cores
from capcli.runtime.gpu import gpu_problem
from capcli.runtime.options import Precision, RunOptions, Runtime
from capcli.text.words import words
from capcli_export.cache import export_folder

GIGABYTE = 10**9
MAX_QUOTED = 80
REINSTALL = "reinstall capcli"
# Module, what it is for, and the extra that brings it.
PACKAGES = [
    ("pypdfium2", "reads PDFs", None),
    ("onnxruntime", "runs the model and OCR", None),
    ("rapidocr", "reads text in images", None),
    ("torch", "exports and trains models", None),
    ("transformers", "training, and the baseline of `bench`", None),
    ("easyocr", "--ocr easyocr", "easyocr"),
    ("ray", "--ray", "ray"),
    ("tensorrt", "TensorRT engines for this machine's GPU", "tensorrt"),
    ("tensorrt_rtx", "TensorRT engines for RTX GPUs, built on any machine", "tensorrt-rtx"),
]


@dataclass(frozen=True)
class Finding:
    part: str
    usable: bool
    details: str
    required: bool = False


def diagnose(model: str | None = None) -> list[Finding]:
    name = name_model(model)
    memory = psutil.virtual_memory().total / GIGABYTE
    packages = [_package(*each) for each in PACKAGES]
    can_probe = all(each.usable for each in packages if each.required)
    return [
        Finding("capcli", True, f"{__version__} on Python {platform.python_version()}, {platform.platform()}"),
        Finding("CPU", True, f"{available_cores()} cores available, {memory:.0f} GB of memory"),
        *packages,
        *(_gpu(runtime) for runtime in (Runtime.ONNX, Runtime.TORCH) if can_probe),
        _cache(),
        *map(_default_model, (DEFAULT_MODEL, DEFAULT_EVALUATOR)),
        *([] if name == DEFAULT_MODEL else [check_model(name)]),
    ]


def _package(module: str, purpose: str, extra: str | None) -> Finding:
    """Imports it, since a package can be installed and still miss a system library."""
    try:
        version = getattr(import_module(module), "__version__", None) or metadata.version(module)
    except Exception as error:  # A broken install can raise anything.
        remedy = f"install capcli[{extra}], or in a checkout run `uv sync --extra {extra}`" if extra else REINSTALL
        return Finding(module, False, f"{purpose}: {error}; {remedy}", required=extra is None)
    return Finding(module, True, f"{version}: {purpose}", required=extra is None)


def _gpu(runtime: Runtime) -> Finding:
    problem = gpu_problem(runtime)
    return Finding(f"GPU for {runtime}", not problem, problem or "--device cuda can be used")


def _cache() -> Finding:
    folder = cache_folder().absolute()
    nearest = next(each for each in (folder, *folder.parents) if each.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        return Finding("cache", False, f"{folder} cannot be written to; set CAPCLI_CACHE to another folder")
    return Finding("cache", True, f"{folder}, {shutil.disk_usage(nearest).free / GIGABYTE:.0f} GB free")


def _default_model(name: str) -> Finding:
    ready = [precision.value for precision in Precision if export_folder(find_model(name), precision).is_dir()]
    missing = "the first `capcli caption` fetches the base model (1 GB) and exports it"
    return Finding(f"model {name}", bool(ready), f"exported as {' and '.join(ready)}" if ready else missing)


def check_model(name: str) -> Finding:
    """The name is not shown unless it is valid, since a URL may hold a password."""
    try:
        plan = plan_model(name, RunOptions())
        if isinstance(plan, EndpointPlan):
            usable, details = _try_endpoint(plan)
        else:
            usable, details = True, f"will run on {plan.runtime} in {plan.precision}, on {plan.device}"
    except CapcliError as error:
        return Finding("chosen model", False, str(error), required=True)
    return Finding("chosen model", usable, f"{name} {details}", required=True)


def _try_endpoint(plan: EndpointPlan) -> tuple[bool, str]:
    from capcli.runtime.chat import PROBE_COLOUR

    reply = plan.load().client.probe()
    said = (reply.refusal or reply.text).strip()
    if PROBE_COLOUR in words(said):
        return True, f"answers at {plan.address.url}, and sees pictures"
    return bool(
        reply.text.strip()
    ), f"answers at {plan.address.url}, but may not see pictures: it called a {PROBE_COLOUR} one {said[:MAX_QUOTED]!r}"
