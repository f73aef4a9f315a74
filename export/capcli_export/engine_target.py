"""Decide which TensorRT builds, and for which GPU, before any long work starts."""

import re

from capcli.errors import UnavailableError, UsageError
from capcli.runtime.gpu import gpu_arch, gpu_problem
from capcli.runtime.manifest import EngineTarget
from capcli.runtime.options import Precision, Runtime
from capcli.runtime.tensorrt_library import RTX, find_library

FIRST_WITH_BF16 = 80


def choose_target(asked_arch: str | None, precision: Precision, rows: int, tokens: int) -> EngineTarget:
    """Without an architecture, the engines are for this machine's GPU."""
    library = find_library(RTX) if asked_arch else find_library()
    if asked_arch:
        arch = "sm" + re.sub(r"^sm|[._\s]", "", asked_arch.strip().lower())
    elif problem := gpu_problem(Runtime.TENSORRT):
        raise UnavailableError(f"{problem}; with {RTX}, `export --gpu-arch` builds for another machine's GPU")
    else:
        arch = gpu_arch()
    if library.name == RTX:
        known = [name.lower() for name in library.api.ComputeCapability.__members__ if name.startswith("SM")]
        if arch not in known:
            raise UsageError(f"{RTX} builds for {', '.join(known)}, not {arch}; for others, install capcli[tensorrt]")
    if precision.floats is Precision.BF16 and int(arch.removeprefix("sm")) < FIRST_WITH_BF16:
        raise UsageError(f"{arch} has no bf16, which {precision} computes in; use --precision fp16")
    return EngineTarget(library.name, library.version, arch, rows, tokens)
