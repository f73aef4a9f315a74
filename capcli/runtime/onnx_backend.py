"""Run an exported model with ONNX Runtime."""

from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from capcli.errors import UnavailableError
from capcli.models.layout import DecoderShape, Floats, Integers, Patches
from capcli.runtime.options import Device

CUDA_PROVIDER = "CUDAExecutionProvider"
ERRORS_ONLY = 3


def cache_names(shape: DecoderShape) -> tuple[list[str], list[str]]:
    """The decoder graph's cache inputs, and the outputs that share their buffers."""
    names = [f"{kind}_{layer}" for layer in range(shape.layers) for kind in ("keys", "values")]
    return [f"past_{name}" for name in names], [f"present_{name}" for name in names]


class OnnxBackend:
    def __init__(self, folder: Path, shape: DecoderShape, device: Device, threads: int) -> None:
        self._shape, self._device = shape, device
        self._vision = open_session(folder / "vision.onnx", device, threads)
        self._embedding = open_session(folder / "embedding.onnx", Device.CPU, 1)
        self._decoder = open_session(folder / "decoder.onnx", device, threads)
        self._cache: Any = None
        self._address = 0

    def encode_image(self, patches: Patches) -> Floats:
        features: Floats = self._vision.run(None, {"pixels": patches.pixels, "positions": patches.positions})[0]
        return features

    def embed(self, tokens: Integers) -> Floats:
        embeddings: Floats = self._embedding.run(None, {"tokens": tokens})[0]
        return embeddings

    def allocate(self, slots: int, capacity: int) -> None:
        size = (2 * self._shape.layers, slots, self._shape.kv_heads, capacity, self._shape.head_size)
        if self._device is Device.CUDA:
            import torch

            self._cache = torch.zeros(size, dtype=torch.float32, device="cuda")
            self._address = self._cache.data_ptr()
            self._finish_writing()
        else:
            self._cache = np.zeros(size, np.float32)
            self._address = self._cache.ctypes.data

    def decode(self, embeddings: Floats, positions: Integers, first_slot: int) -> Floats:
        binding = self._decoder.io_binding()
        binding.bind_cpu_input("embeddings", embeddings)
        binding.bind_cpu_input("positions", positions)
        binding.bind_output("logits")
        _, slots, *slot_shape = self._cache.shape
        slot_bytes = self._cache[0, 0].nbytes
        for index, (past, present) in enumerate(zip(*cache_names(self._shape), strict=True)):
            address = self._address + (index * slots + first_slot) * slot_bytes
            buffer = (self._device.value, 0, np.float32, (len(embeddings), *slot_shape), address)
            binding.bind_input(past, *buffer)
            binding.bind_output(present, *buffer)
        self._decoder.run_with_iobinding(binding)
        logits: Floats = binding.get_outputs()[0].numpy().copy()
        return logits

    def move(self, source: int, target: int, length: int) -> None:
        for layer in self._cache:
            layer[target, :, :length] = layer[source, :, :length]
        self._finish_writing()

    def _finish_writing(self) -> None:
        """torch and ONNX Runtime work on different CUDA streams."""
        if self._device is Device.CUDA:
            import torch

            torch.cuda.synchronize()


def open_session(graph: Path | bytes, device: Device, threads: int) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = ERRORS_ONLY
    # Idle threads of one graph would otherwise spin on the cores that the next graph needs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # Memory plans are kept per input shape, and every prompt has a new length.
    options.enable_mem_pattern = False
    providers: list[Any] = ["CPUExecutionProvider"]
    if device is Device.CUDA:
        onnxruntime.preload_dlls()
        # TF32 would change tokens in a precision that is called fp32.
        providers.insert(0, (CUDA_PROVIDER, {"use_tf32": "0"}))
    try:
        session = onnxruntime.InferenceSession(graph, options, providers, enable_fallback=False)
    except Exception as error:  # ONNX Runtime's errors share no base class.
        raise UnavailableError(f"ONNX Runtime could not load the model: {error}") from error
    if device is Device.CUDA and CUDA_PROVIDER not in session.get_providers():
        raise UnavailableError("ONNX Runtime cannot use the GPU; `capcli doctor` says what is missing")
    return session
