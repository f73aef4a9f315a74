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
    FP16 = "fp16"
    BF16 = "bf16"
    INT8 = "int8"
    INT4 = "int4"

    @property
    def is_quantized(self) -> bool:
        return self in (Precision.INT8, Precision.INT4)

    @property
    def floats(self) -> "Precision":
        """What is not quantized, outside of ONNX Runtime's CPU graphs."""
        return Precision.BF16 if self.is_quantized else self

    def for_vision(self, overflows_fp16: bool) -> "Precision":
        """A vision tower is small, and loses most from coarse weights."""
        if self is Precision.FP16 and overflows_fp16:
            return Precision.BF16
        return Precision.INT8 if self is Precision.INT4 else self

    def for_layer(self, name: str) -> "Precision":
        """No later layer evens out the errors of the one that gives the logits."""
        return Precision.INT8 if self is Precision.INT4 and name.endswith("head") else self


# On a CPU, rows past eight add to the KV cache's memory and little to the speed.
BATCH_SIZES = {Device.CPU: 8, Device.CUDA: 32}


@dataclass(frozen=True)
class RunOptions:
    runtime: Runtime = Runtime.AUTO
    device: Device = Device.AUTO
    precision: Precision = Precision.AUTO
    threads: int | None = None
    batch_size: int | None = None

    def __post_init__(self) -> None:
        require_positive(threads=self.threads, batch_size=self.batch_size)
