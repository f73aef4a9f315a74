"""Run a model's torch modules."""

from pathlib import Path

import torch

from capcli.models.families import load_graphs
from capcli.models.graphs import Attention
from capcli.models.layout import DecoderShape, Floats, Integers, Patches
from capcli.runtime.options import Device, Precision


class TorchBackend:
    def __init__(
        self, folder: Path, shape: DecoderShape, device: Device, threads: int, precision: Precision = Precision.FP32
    ) -> None:
        torch.set_num_threads(threads)
        self._shape, self._device = shape, torch.device(device.value)
        self._graphs = load_graphs(folder, Attention())
        self._dtype = torch.bfloat16 if precision is Precision.BF16 else torch.float32
        for module in (self._graphs.vision, self._graphs.decoder):
            # Buffers keep their type: rotary frequencies need fp32.
            for weight in module.parameters():
                weight.data = weight.data.to(self._device, self._dtype)
            module.to(self._device)
        self._cache = torch.empty(0)

    def encode_image(self, patches: Patches) -> Floats:
        return _to_numpy(self._graphs.vision(self._upload(patches.pixels), self._upload(patches.positions)))

    def embed(self, tokens: Integers) -> Floats:
        return _to_numpy(self._graphs.embedding(torch.from_numpy(tokens)))

    def allocate(self, slots: int, capacity: int) -> None:
        shape = self._shape
        self._cache = torch.zeros(
            2 * shape.layers, slots, shape.kv_heads, capacity, shape.head_size, device=self._device, dtype=self._dtype
        )

    def decode(self, embeddings: Floats, positions: Integers, first_slot: int) -> Floats:
        caches = list(self._cache[:, first_slot : first_slot + len(embeddings)])
        return _to_numpy(self._graphs.decoder(self._upload(embeddings), self._upload(positions), caches)[0])

    def move(self, source: int, target: int, length: int) -> None:
        self._cache[:, target, :, :length] = self._cache[:, source, :, :length]

    def _upload(self, array: Floats | Integers) -> torch.Tensor:
        tensor = torch.from_numpy(array)
        return tensor.to(self._device, self._dtype if tensor.is_floating_point() else None)


def _to_numpy(tensor: torch.Tensor) -> Floats:
    return tensor.float().cpu().numpy()
