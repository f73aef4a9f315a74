"""Run a model's torch modules."""

from pathlib import Path

import torch
from torch import Tensor, nn

from capcli.models.families import family_of, load_graphs
from capcli.models.graphs import Attention
from capcli.models.layout import DecoderShape
from capcli.runtime.backend import Array, Capture, Slots
from capcli.runtime.gpu import has_bf16
from capcli.runtime.options import Device, Precision
from capcli.runtime.tensors import DTYPES, TensorBackend, convert_weights


class TorchBackend(TensorBackend):
    capture = Capture.ALL

    def __init__(
        self, folder: Path, shape: DecoderShape, device: Device, threads: int, precision: Precision = Precision.FP32
    ) -> None:
        torch.set_num_threads(threads)
        graphs = load_graphs(folder, Attention())
        super().__init__(shape, graphs.embeddings, torch.device(device.value), DTYPES[precision.floats])
        vision = precision.for_vision(family_of(folder).vision_overflows_fp16)
        if device is Device.CUDA:
            # cuDNN's attention makes a new plan for each length of prompt.
            torch.backends.cuda.enable_cudnn_sdp(False)
            vision = Precision.FP32 if vision is Precision.BF16 is not precision and not has_bf16() else vision
        self._vision_dtype = DTYPES[vision.floats]
        self._vision, self._decoder = self.place(graphs.vision, vision), self.place(graphs.decoder, precision)

    def encode_image(self, pixels: Array, positions: Array) -> Tensor:
        features: Tensor = self._vision(self.upload(pixels).to(self._vision_dtype), self.upload(positions))
        return features

    def decode(self, embeddings: Array, positions: Array, slots: Slots, length: int) -> Tensor:
        caches, memory = list(slots.cache[:, :, :, :length]), list(slots.memory)
        new = self.upload(embeddings).to(self.dtype), self.upload(positions)
        logits: Tensor = self._decoder(*new, caches, memory)[0]
        return logits

    def place(self, graph: nn.Module, precision: Precision) -> nn.Module:
        """Layer by layer, so that a GPU never holds all the weights unquantized."""
        for name, module in list(graph.named_modules()):
            convert_weights(module, DTYPES[precision.floats], self.device)
            if precision.is_quantized and isinstance(module, nn.Linear):
                from capcli.runtime.quanto import quantized

                graph.set_submodule(name, quantized(module, precision.for_layer(name)))
        return graph.to(self.device).requires_grad_(False)
