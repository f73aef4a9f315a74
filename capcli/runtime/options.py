"""The ways to run a model. The command line imports this for --help, so it stays light."""

from dataclasses import dataclass
from enum import StrEnum

from capcli.errors import require_positive


class Runtime(StrEnum):
    AUTO = "auto"
    ONNX = "onnx"
    TENSORRT = "tensorrt"
    TORCH = "torch"


class Device(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"


class Precision(StrEnum):
    AUTO = "auto"
    FP32 = "fp32"
    BF16 = "bf16"
    INT8 = "int8"


@dataclass(frozen=True)
class RunOptions:
    runtime: Runtime = Runtime.AUTO
    device: Device = Device.AUTO
    precision: Precision = Precision.AUTO
    threads: int | None = None
    batch_size: int | None = None

    def __post_init__(self) -> None:
        require_positive(threads=self.threads, batch_size=self.batch_size)
