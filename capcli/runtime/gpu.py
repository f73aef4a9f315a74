"""Find out whether a runtime can really use a GPU."""

import ctypes
import sys
from functools import cache
from importlib.util import find_spec

from capcli.errors import UnavailableError
from capcli.runtime.options import Runtime

FIRST_WITH_BF16 = 80


def has_nvidia_gpu() -> bool:
    """Asks the driver, since importing torch to find out would take seconds."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    count = ctypes.c_int(0)
    return driver.cuInit(0) == 0 and driver.cuDeviceGetCount(ctypes.byref(count)) == 0 and count.value > 0


def gpu_problem(runtime: Runtime) -> str | None:
    """Why the runtime cannot use a GPU, or None if it can."""
    if not has_nvidia_gpu():
        return "no NVIDIA GPU with a working driver was found"
    # Every runtime keeps the KV cache in a torch tensor.
    import torch

    if not torch.cuda.is_available():
        return f"torch {torch.__version__} cannot use the GPU (it needs a CUDA build, and a driver for CUDA 13)"
    if find_spec("triton") is None:
        return "Triton is missing (torch brings it on Linux; on Windows, install triton-windows)"
    return trial_problem("cuda") or (_onnx_runtime_problem() if runtime is Runtime.ONNX else None)


@cache
def trial_problem(device: str) -> str | None:
    try:
        import torch

        from capcli.runtime.cuda import trial

        is_right = trial.gives_the_cpus_results(torch.device(device))
    except Exception as error:  # The compiler's, the driver's and torch's errors share no base class.
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        return f"a trial on the GPU failed ({cause}); it needs a card of sm75 or later, a C compiler and Python.h"
    return None if is_right else "a trial on the GPU did not give the CPU's results"


def has_bf16() -> bool:
    """A T4 or an RTX 20 only emulates it, slowly."""
    return int(gpu_arch().removeprefix("sm")) >= FIRST_WITH_BF16


def gpu_arch() -> str:
    import torch

    return "sm{}{}".format(*torch.cuda.get_device_capability())


def _onnx_runtime_problem() -> str | None:
    """ONNX Runtime lists CUDA as available even where its libraries do not load. Only a session tells."""
    from onnx import parser

    from capcli.runtime.onnx_backend import open_session

    probe = parser.parse_model(
        '<ir_version: 10, opset_import: ["": 21]> probe (float[1] x) => (float[1] y) {y = Abs(x)}'
    )
    try:
        open_session(probe.SerializeToString(), threads=1, cuda={})
    except UnavailableError:
        return "ONNX Runtime cannot load its CUDA provider (it needs onnxruntime-gpu, CUDA 13 and cuDNN 9)"
    return None
