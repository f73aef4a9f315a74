"""What the backends that keep their arrays in torch have in common."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from capcli.models.layout import DecoderShape
from capcli.models.pixels import Floats
from capcli.runtime.backend import Array, Backend
from capcli.runtime.options import Precision

DTYPES = {Precision.FP32: torch.float32, Precision.FP16: torch.float16, Precision.BF16: torch.bfloat16}


class TensorBackend(Backend):
    def __init__(self, shape: DecoderShape, embeddings: Tensor, device: torch.device, dtype: torch.dtype) -> None:
        """`dtype` is that of the KV cache."""
        self.shape, self.device, self.dtype = shape, device, dtype
        self._embeddings = embeddings.to(device)

    def zeros(self, size: Sequence[int]) -> Tensor:
        return torch.zeros(size, dtype=self.dtype, device=self.device)

    def embed(self, tokens: Array) -> Tensor:
        return functional.embedding(self.upload(tokens), self._embeddings).float()

    def to_numpy(self, array: Tensor) -> Floats:
        return array.float().cpu().numpy()

    def upload(self, array: Array) -> Tensor:
        return upload(array, self.device)


def upload(array: Array, device: torch.device) -> Tensor:
    """From pinned memory, so that the CPU does not wait for the work that is queued on the GPU."""
    tensor = torch.as_tensor(array)
    if tensor.device.type == device.type:
        return tensor
    return tensor.pin_memory().to(device, non_blocking=True)


def convert_weights(module: nn.Module, dtype: torch.dtype, device: torch.device) -> None:
    """Not those of its children. Most buffers keep their type: rotary frequencies need fp32."""
    if isinstance(module, nn.BatchNorm2d):
        module.to(dtype)
    for name, weight in dict(module.named_parameters(recurse=False)).items():
        setattr(module, name, nn.Parameter(weight.to(device, dtype), requires_grad=False))
