"""Check a fresh export against the torch modules that it came from, in fp32."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from capcli.errors import CheckError
from capcli.models.families import family_of
from capcli.models.layout import Layout
from capcli.models.pixels import Floats
from capcli.runtime.backend import Backend
from capcli.runtime.cores import available_cores
from capcli.runtime.engine import forced_logits
from capcli.runtime.gpu import gpu_arch, gpu_problem
from capcli.runtime.manifest import Check, EngineTarget
from capcli.runtime.onnx_backend import OnnxBackend
from capcli.runtime.options import Device, Precision, Runtime
from capcli.runtime.tensorrt_library import find_library
from capcli.runtime.torch_backend import TorchBackend
from capcli_export.job import Job
from capcli_export.samples import sample_exchanges

# Relative to the spread of the logits. A wrongly wired graph is off by about 1.
MAX_LOGIT_ERROR = {
    Precision.FP32: 0.001,
    Precision.FP16: 0.05,
    Precision.BF16: 0.15,
    Precision.INT8: 0.25,
    Precision.INT4: 0.6,
}


class Samples:
    """torch's logits over some prefills and a few decoding steps of a batch."""

    def __init__(self, job: Job, layout: Layout) -> None:
        self._job, self._layout, self._threads = job, layout, available_cores()
        self._is_large = family_of(job.checkpoint).is_large
        reference = _WidenedAtUse if self._is_large else TorchBackend
        self._wanted = self._logits(reference(job.checkpoint, layout.shape, Device.CPU, self._threads))

    def check_graphs(self, folder: Path) -> Check:
        job, shape = self._job, self._layout.shape
        if job.precision is Precision.FP16:
            # The graphs are widened here, which would hide an overflow.
            self._compare(
                TorchBackend(job.checkpoint, shape, Device.CPU, self._threads, job.precision), "torch in fp16"
            )
        widen = not job.is_for_cpu and job.precision is not Precision.FP32
        backend = OnnxBackend(folder, shape, self._threads, widen=widen, frugal=widen)
        return self._compare(backend, "the ONNX graphs on the CPU" + ", computing in fp32" * widen)

    def check_engines(self, folder: Path, target: EngineTarget) -> Check | None:
        """None without the GPU that they are for."""
        if gpu_problem(Runtime.TENSORRT) or gpu_arch() != target.gpu_arch:
            return None
        from capcli.runtime.cuda.tensorrt import TensorRtBackend

        backend = TensorRtBackend(folder, self._layout, self._job.precision, target, find_library(target.package))
        return self._compare(backend, "the engines on the GPU")

    def _compare(self, backend: Backend, ran: str) -> Check:
        got, wanted, precision = self._logits(backend), self._wanted, self._job.precision
        error = float(np.linalg.norm(got - wanted) / np.linalg.norm(wanted))
        if not error <= MAX_LOGIT_ERROR[precision]:
            raise CheckError(
                f"the {precision} logits are off by {error:.1%} ({ran}), and {MAX_LOGIT_ERROR[precision]:.1%} "
                "is the limit; try another --precision"
            )
        return Check(error, float((got.argmax(axis=1) == wanted.argmax(axis=1)).mean()), ran)

    def _logits(self, backend: Backend) -> Floats:
        rows = min(2, self._job.engines.rows) if self._job.engines else 2
        logits = forced_logits(backend, self._layout, sample_exchanges(self._layout), rows)
        # Adding a constant to all logits changes nothing.
        centred: Floats = logits - logits.mean(axis=-1, keepdims=True)
        return centred


class _WidenedAtUse(TorchBackend):
    """fp32 for a model that would not fit in it: each weight is converted when its layer runs."""

    def place(self, graph: nn.Module, precision: Precision) -> nn.Module:
        for module in list(graph.modules()):
            for name in dict(module.named_parameters(recurse=False)):
                parametrize.register_parametrization(module, name, _Widen(), unsafe=True)
        return graph


class _Widen(nn.Module):
    def forward(self, weight: Tensor) -> Tensor:
        return weight.to(torch.float32)
