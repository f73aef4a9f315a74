"""int8 and int4 weights for the torch runtime, through optimum-quanto."""

import warnings

import torch
from optimum import quanto
from torch import Tensor, nn

from capcli.runtime.options import Precision

# torch's int8 product crashes on the CPU unless a layer's width is a multiple of this.
KERNEL_WIDTH = 16


def quantized(layer: nn.Linear, precision: Precision) -> nn.Module:
    if layer.in_features % KERNEL_WIDTH:
        return layer
    holder = nn.Sequential(layer)
    quanto.quantize(holder, weights=quanto.qint4 if precision is Precision.INT4 else quanto.qint8)
    quanto.freeze(holder)
    return holder[0]


def _unpack(packed: Tensor, bits: int) -> Tensor:
    return torch.cat([(packed >> shift) & (2**bits - 1) for shift in range(0, 8, bits)])


# quanto's own kernels for this are compiled on first use, which takes a minute and a C++ or CUDA compiler.
_overrides = torch.library.Library("quanto", "IMPL")
with warnings.catch_warnings(action="ignore"):
    for _device in ("CPU", "CUDA"):
        _overrides.impl("unpack", _unpack, _device, allow_override=True)
