"""Decide every `auto`, and refuse what cannot run, before any weights are fetched."""

import logging
import os
from dataclasses import replace
from pathlib import Path

from capcli.errors import UnavailableError, UsageError
from capcli.models.card import Card
from capcli.models.families import SMOLVLM, find_family
from capcli.models.source import DEFAULT_BASE, DEFAULT_MODEL, BundledSource, ModelSource, find_model
from capcli.pipeline.loading.plans import EndpointPlan, ModelPlan, Plan
from capcli.runtime.gpu import gpu_problem, has_bf16, has_nvidia_gpu
from capcli.runtime.manifest import Manifest, is_export
from capcli.runtime.options import BATCH_SIZES, Device, Precision, RunOptions, Runtime
from capcli.runtime.providers import find_address, is_api
from capcli.runtime.tensorrt_library import find_library, library_for

MODEL_VARIABLE = "CAPCLI_MODEL"

logger = logging.getLogger("capcli")


def name_model(name: str | None) -> str:
    return name or os.environ.get(MODEL_VARIABLE, "").strip() or DEFAULT_MODEL


def plan_model(name: str, options: RunOptions, *, remote: bool = False) -> Plan:
    """With `remote`, the model will run on other machines, whose device `options` names."""
    if is_api(name):
        return _plan_endpoint(name, options)
    source = find_model(name)
    # The defaults are known without a look at their base's files, so that a warm run needs no hub.
    family, card = SMOLVLM, Card()
    if isinstance(source, BundledSource):
        card = source.card
    elif name != DEFAULT_BASE:
        description = source.description()
        family, card = find_family(description / "config.json", name), Card.read(description)
    exported = source.is_local and is_export(source.folder())
    if exported:
        options = _as_exported(source.folder(), options, remote)
    elif options.runtime is Runtime.TENSORRT and not remote:
        find_library()
    runtime, device = _choose_place(options, remote)
    precision = options.precision
    if precision is Precision.AUTO:
        on_torch = Precision.BF16 if family.is_large else Precision.FP32
        precision = Precision.INT8 if runtime is Runtime.ONNX else on_torch
        if device is Device.CUDA:
            precision = Precision.BF16 if remote or has_bf16() else Precision.FP16
    batch_size = options.batch_size or BATCH_SIZES[device]
    instructed = family.is_large and card == Card()
    return ModelPlan(
        source, card, runtime, device, precision, options.threads, batch_size, exported, instructed=instructed
    )


def _plan_endpoint(name: str, options: RunOptions) -> EndpointPlan:
    address = find_address(name)
    if replace(options, batch_size=None, threads=None) != RunOptions():
        raise UsageError("an API runs its own model: --runtime, --device, --precision and --ray do not apply")
    source = ModelSource(name, address.url, address.model, is_local=False)
    return EndpointPlan(source, address, options.batch_size or BATCH_SIZES[Device.CPU])


def _as_exported(folder: Path, options: RunOptions, remote: bool) -> RunOptions:
    manifest = Manifest.read(folder)
    for flag, asked, fixed in (
        ("runtime", options.runtime, manifest.runtime),
        ("precision", options.precision, manifest.precision),
    ):
        if asked not in ("auto", fixed):
            raise UsageError(f"{folder} was exported for --{flag} {fixed}; for {asked}, start from {manifest.model}")
    batch_size = options.batch_size
    if manifest.engines:
        rows = manifest.engines.rows
        if (batch_size := batch_size or rows) > rows:
            raise UsageError(f"the engines in {folder} take {rows} rows: export them again with this --batch-size")
        if not remote:
            library_for(folder, manifest)
    return replace(options, runtime=manifest.runtime, precision=manifest.precision, batch_size=batch_size)


def _choose_place(options: RunOptions, remote: bool) -> tuple[Runtime, Device]:
    """On a GPU, torch needs no export. On a CPU, ONNX Runtime is several times as fast."""
    runtime, device = options.runtime, options.device
    if runtime is Runtime.TENSORRT:
        if device is Device.CPU:
            raise UsageError("TensorRT runs only on a GPU")
        device = Device.CUDA
    if runtime is Runtime.ONNX and options.precision.is_quantized:
        if device is Device.CUDA:
            raise UsageError(f"ONNX Runtime runs {options.precision} only on the CPU; on a GPU, use tensorrt or torch")
        device = Device.CPU
    if not remote and device is not Device.CPU:
        problem = gpu_problem(runtime)
        if problem and device is Device.CUDA:
            wanted = "TensorRT" if runtime is Runtime.TENSORRT else "--device cuda"
            raise UnavailableError(f"{wanted} cannot be used: {problem}")
        if problem and has_nvidia_gpu():
            logger.warning("Running on the CPU: %s.", problem)
        device = Device.CPU if problem else Device.CUDA
    if runtime is Runtime.AUTO:
        is_half = options.precision in (Precision.FP16, Precision.BF16)
        runtime = Runtime.TORCH if device is Device.CUDA or is_half else Runtime.ONNX
    return runtime, device
