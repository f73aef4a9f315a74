"""Run an exported model with ONNX Runtime on the CPU."""

import os
import threading
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from capcli.errors import UnavailableError
from capcli.models.layout import DecoderShape
from capcli.models.pixels import Floats, Integers
from capcli.runtime.backend import Backend, Slots
from capcli.runtime.manifest import EMBEDDINGS_FILE, cache_names

CUDA_PROVIDER = "CUDAExecutionProvider"
ERRORS_ONLY = 3
# Narrower decoders get short prompts, which are prefilled an eighth sooner with attention in one piece than in tiles.
WIDE_DECODER = 2048
# Long enough to bridge the small operators between two products.
SPIN_MICROSECONDS = 100


class OnnxBackend(Backend):
    def __init__(
        self, folder: Path, shape: DecoderShape, threads: int, *, widen: bool = False, frugal: bool = False
    ) -> None:
        """`widen` runs half-precision graphs in fp32. With `frugal`, their weights are widened anew at each use."""
        self.shape = shape
        if shape.hidden_size < WIDE_DECODER:
            os.environ.setdefault("ORT_GQA_DISABLE_FLASH_ATTENTION", "1")
        self._embeddings = read_embeddings(folder, shape)
        self._open_vision = partial(open_session, folder / "vision.onnx", threads, widen=widen, frugal=frugal)
        self._decoder = open_session(folder / "decoder.onnx", threads, widen=widen, frugal=frugal)
        self._vision: Any = None
        self._opening = threading.Lock()
        self._past, self._present, self._memory = (cache_names(shape, role) for role in ("past", "present", "memory"))

    def zeros(self, size: Sequence[int]) -> Floats:
        return np.zeros(size, np.float32)

    def embed(self, tokens: Integers) -> Floats:
        return np.array(self._embeddings[tokens], np.float32)

    def encode_image(self, pixels: Floats, positions: Integers) -> Floats:
        # An evaluator that is given the captioner's features never needs this graph.
        with self._opening:
            self._vision = self._vision or self._open_vision()
        features: Floats = self._vision.run(None, {"pixels": pixels, "positions": positions})[0]
        return features

    def decode(self, embeddings: Floats, positions: Integers, slots: Slots, length: int) -> Floats:
        logits = np.empty((len(embeddings), self.shape.vocabulary), np.float32)
        binding = self._decoder.io_binding()
        binding.bind_cpu_input("embeddings", embeddings)
        binding.bind_cpu_input("positions", positions)
        binding.bind_output("logits", *_buffer(logits))
        for past, present, layer in zip(self._past, self._present, map(_buffer, slots.cache), strict=True):
            binding.bind_input(past, *layer)
            binding.bind_output(present, *layer)
        for name, memory in zip(self._memory, slots.memory, strict=False):
            binding.bind_input(name, *_buffer(memory))
        self._decoder.run_with_iobinding(binding)
        return logits

    def to_numpy(self, array: Floats) -> Floats:
        return array


def _buffer(array: Floats) -> tuple[Any, ...]:
    return "cpu", 0, np.float32, array.shape, array.ctypes.data


def read_embeddings(folder: Path, shape: DecoderShape) -> Floats:
    """Mapped, since a run uses few of its rows."""
    path = folder / EMBEDDINGS_FILE
    try:
        table: Floats = np.load(path, mmap_mode="r")
    except (OSError, ValueError, EOFError) as error:
        raise UnavailableError(f"{path} is missing or damaged ({error})") from error
    if table.shape[1:] != (shape.hidden_size,) or len(table) < shape.vocabulary:
        raise UnavailableError(f"{path} belongs to another model")
    return table


def open_session(
    graph: Path | bytes,
    threads: int,
    cuda: Mapping[str, str] | None = None,
    *,
    widen: bool = False,
    frugal: bool = False,
) -> Any:
    """`cuda` holds the options of the CUDA provider."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = ERRORS_ONLY
    # Idle threads of one graph would otherwise spin on the cores that the next graph needs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # Within a graph they would spin for milliseconds, on a busy machine at the cost of the thread they wait for.
    options.add_session_config_entry("session.intra_op.spin_duration_us", str(SPIN_MICROSECONDS))
    # Memory plans are kept per input shape, and every prompt has a new length.
    options.enable_mem_pattern = False
    if frugal:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    providers: list[Any] = ["CPUExecutionProvider"]
    if cuda is not None:
        onnxruntime.preload_dlls()
        # TF32 would change tokens in a precision that is called fp32.
        providers.insert(0, (CUDA_PROVIDER, {"use_tf32": "0", **cuda}))
    name = graph if isinstance(graph, Path) else "the model"
    try:
        if widen and isinstance(graph, Path):
            from capcli.runtime.widening import widened

            options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(graph.parent))
            graph = widened(graph)
        session = onnxruntime.InferenceSession(graph, options, providers, enable_fallback=False)
    except Exception as error:  # ONNX Runtime's errors share no base class.
        raise UnavailableError(f"ONNX Runtime could not load {name}: {error}") from error
    if cuda is not None and CUDA_PROVIDER not in session.get_providers():
        raise UnavailableError("ONNX Runtime cannot use the GPU; `capcli doctor` says what is missing")
    return session
