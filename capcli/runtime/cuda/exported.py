"""What ONNX Runtime and TensorRT share on a GPU: an export's graphs, run on the addresses of torch tensors."""

from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor

from capcli.models.layout import Layout
from capcli.runtime.backend import Array, Slots
from capcli.runtime.manifest import cache_names
from capcli.runtime.onnx_backend import read_embeddings
from capcli.runtime.options import Precision
from capcli.runtime.tensors import DTYPES, TensorBackend

VISION, PREFILL, STEP = "vision", "prefill", "step"
# TensorRT takes only addresses that are a multiple of this.
ALIGNMENT = 256


class ExportedBackend(TensorBackend):
    def __init__(self, folder: Path, layout: Layout, precision: Precision, device: torch.device) -> None:
        shape = layout.shape
        super().__init__(shape, torch.tensor(read_embeddings(folder, shape)), device, DTYPES[precision.floats])
        self._patches_per_token = layout.patch_counts.step
        self._step_buffers: dict[str, Tensor] = {}

    @abstractmethod
    def run(self, stage: str, inputs: Mapping[str, Tensor], outputs: Mapping[str, Tensor]) -> None:
        """Queue a graph behind the work on torch's current stream."""

    def encode_image(self, pixels: Array, positions: Array) -> Tensor:
        shape = self.shape
        size = (shape.memory_tokens, 2 * shape.layers * shape.hidden_size)
        if not shape.memory_tokens:
            size = (len(pixels) // self._patches_per_token, shape.hidden_size)
        features = torch.empty(size, device=self.device)
        self.run(VISION, self._dense(pixels=pixels, positions=positions), {"features": features})
        return features

    def decode(self, embeddings: Array, positions: Array, slots: Slots, length: int) -> Tensor:
        tensors = self._dense(embeddings=embeddings, positions=positions)
        tensors["logits"] = torch.empty(len(embeddings), self.shape.vocabulary, device=self.device)
        stage = STEP if embeddings.shape[1] == 1 and length > 1 else PREFILL
        if stage == STEP:
            tensors = self._in_step_buffers(tensors)
        past, present, memory = (
            dict(zip(cache_names(self.shape, role), layers, strict=False))
            for role, layers in (("past", slots.cache), ("present", slots.cache), ("memory", slots.memory))
        )
        inputs = {"embeddings": tensors["embeddings"], "positions": tensors["positions"]}
        self.run(stage, inputs | past | memory, {"logits": tensors["logits"]} | present)
        return tensors["logits"]

    def _dense(self, **arrays: Array) -> dict[str, Tensor]:
        tensors = {name: self.upload(array).contiguous() for name, array in arrays.items()}
        return {name: each.clone() if each.data_ptr() % ALIGNMENT else each for name, each in tensors.items()}

    def _in_step_buffers(self, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
        """A recorded step reads and writes the same addresses each time."""
        kept = self._step_buffers
        if kept and len(kept["logits"]) == len(tensors["logits"]):
            for name in ("embeddings", "positions"):
                kept[name].copy_(tensors[name])
        else:
            self._step_buffers = tensors
        return self._step_buffers
