"""Settle how a model will run, and then load it, exporting it first if need be."""

import logging
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from capcli.captioning.options import PromptOptions
from capcli.errors import UnavailableError, UsageError
from capcli.models.card import Card
from capcli.models.families import SMOLVLM, Family, find_family, load_layout
from capcli.models.source import DEFAULT_MODEL, ModelSource, find_model
from capcli.runtime.cores import available_cores
from capcli.runtime.gpu import gpu_problem, has_nvidia_gpu
from capcli.runtime.options import Device, Precision, RunOptions, Runtime

if TYPE_CHECKING:
    from capcli.captioning.writer import LoadedModel

# On a CPU, rows past eight add to the KV cache's memory and little to the speed.
BATCH_SIZES = {Device.CPU: 8, Device.CUDA: 32}
# Fewer papers than this cannot keep two batches full. A third lane would add half a gigabyte more.
MIN_PAPERS_FOR_TWO_LANES = 4

logger = logging.getLogger("capcli")


@dataclass(frozen=True)
class ModelPlan:
    """Every `auto` is decided. A plan is small, and can be sent to another machine to load there."""

    source: ModelSource
    family: Family
    card: Card
    runtime: Runtime
    device: Device
    precision: Precision
    threads: int | None
    batch_size: int
    lanes: int = 1

    def for_papers(self, count: int) -> "ModelPlan":
        """With the CPU's threads split between two batches, where there is work for both."""
        can_split = (self.runtime, self.device) == (Runtime.ONNX, Device.CPU) and self.thread_count() % 2 == 0
        return replace(self, lanes=2 if can_split and count >= MIN_PAPERS_FOR_TWO_LANES else 1)

    def prompt_options(self, asked: PromptOptions) -> PromptOptions:
        return asked.for_model(self.card, self.source.name)

    def load(self) -> "LoadedModel":
        from capcli.captioning.writer import LoadedModel
        from capcli.runtime.backend import Backend

        threads = self.thread_count() // self.lanes
        backend: Backend
        if self.runtime is Runtime.ONNX:
            from capcli.runtime.onnx_backend import OnnxBackend
            from capcli_export.cache import ensure_export

            folder = ensure_export(self.source, self.precision)
            layout = load_layout(folder)
            backend = OnnxBackend(folder, layout.shape, self.device, threads)
        else:
            from capcli.runtime.torch_backend import TorchBackend

            folder = self.source.folder()
            layout = load_layout(folder)
            backend = TorchBackend(folder, layout.shape, self.device, threads, self.precision)
        return LoadedModel(self.source.name, self.runtime.value, layout, backend, self.batch_size, self.lanes)

    def thread_count(self) -> int:
        return self.threads or available_cores()


def plan_model(name: str, options: RunOptions, *, remote: bool = False) -> ModelPlan:
    """With `remote`, the model will run on other machines, whose device `options` names."""
    if options.runtime is Runtime.TENSORRT:
        raise UnavailableError("this version of capcli has no TensorRT runtime; use --runtime onnx --device cuda")
    source = find_model(name)
    # The default is known without a look at its files, so that a warm run needs no hub.
    family, card = SMOLVLM, Card()
    if name != DEFAULT_MODEL:
        description = source.description()
        family, card = find_family(description / "config.json", name), Card.read(description)
    if options.runtime is Runtime.ONNX and not family.exports:
        raise UnavailableError(f"{name} is of a family that does not export to ONNX yet; use --runtime torch")
    if options.precision is Precision.BF16 and options.runtime is Runtime.ONNX:
        raise UsageError("bf16 runs only on the torch runtime")
    wants_torch = options.runtime is Runtime.TORCH or options.precision is Precision.BF16
    runtime = Runtime.ONNX if family.exports and not wants_torch else Runtime.TORCH
    if options.precision is Precision.INT8:
        if runtime is not Runtime.ONNX or options.device is Device.CUDA:
            raise UsageError("int8 runs only on the onnx runtime, on the CPU")
        options = replace(options, device=Device.CPU)
    device = options.device if remote else _choose_device(options.device, runtime)
    precision = options.precision
    if precision is Precision.AUTO:
        floats = Precision.BF16 if family.is_large else Precision.FP32
        precision = Precision.INT8 if (runtime, device) == (Runtime.ONNX, Device.CPU) else floats
    return ModelPlan(
        source, family, card, runtime, device, precision, options.threads, options.batch_size or BATCH_SIZES[device]
    )


def _choose_device(asked: Device, runtime: Runtime) -> Device:
    if asked is Device.CPU:
        return asked
    problem = gpu_problem(runtime)
    if problem and asked is Device.CUDA:
        raise UnavailableError(f"--device cuda cannot be used: {problem}")
    if problem and has_nvidia_gpu():
        logger.warning("Running on the CPU: %s.", problem)
    return Device.CPU if problem else Device.CUDA
