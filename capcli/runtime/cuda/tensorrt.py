"""Run TensorRT engines."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from capcli.errors import UnavailableError, UsageError
from capcli.models.layout import Layout
from capcli.runtime.backend import Capture, Slots
from capcli.runtime.cuda.exported import PREFILL, STEP, VISION, ExportedBackend
from capcli.runtime.manifest import EngineTarget
from capcli.runtime.options import Precision
from capcli.runtime.tensorrt_library import RTX, Library

# The order of the decoder engine's optimization profiles.
DECODER_STAGES = (PREFILL, STEP)


class TensorRtBackend(ExportedBackend):
    # A recorded graph holds its context's state, and only the step's context never changes.
    capture = Capture.DECODE_STEP

    def __init__(
        self, folder: Path, layout: Layout, precision: Precision, target: EngineTarget, library: Library
    ) -> None:
        super().__init__(folder, layout, precision, torch.device("cuda"))
        self._target, self._library = target, library
        self._runtime = library.api.Runtime(library.logger)
        self._vision, self._decoder = (self._load(folder / f"{name}.engine") for name in ("vision", "decoder"))
        self._contexts = {VISION: self._context(self._vision, 0)}
        self._contexts |= {stage: self._context(self._decoder, index) for index, stage in enumerate(DECODER_STAGES)}
        self._bound: dict[tuple[str, str], tuple[int, torch.Size]] = {}

    def allocate(self, rows: int, capacity: int) -> Slots:
        if capacity > self._target.tokens:
            raise UsageError(
                f"the engines hold {self._target.tokens} tokens, not {capacity}: "
                "export them again with this --prompt-tokens and --max-tokens"
            )
        return super().allocate(rows, self._target.tokens)

    def may_record(self) -> bool:
        """Only TensorRT-RTX can tell, and cannot record an engine that allocates its own memory."""
        stream = torch.cuda.current_stream().cuda_stream
        return self._library.name != RTX or bool(self._contexts[STEP].is_stream_capturable(stream))

    def run(self, stage: str, inputs: Mapping[str, Tensor], outputs: Mapping[str, Tensor]) -> None:
        context, require = self._contexts[stage], self._library.require
        for name, tensor in {**inputs, **outputs}.items():
            if self._bound.get((stage, name)) != (tensor.data_ptr(), tensor.shape):
                if name in inputs:
                    require(context.set_input_shape(name, tuple(tensor.shape)), f"take {name} in this shape")
                require(context.set_tensor_address(name, tensor.data_ptr()), f"bind {name}")
                self._bound[stage, name] = tensor.data_ptr(), tensor.shape
        require(context.execute_async_v3(torch.cuda.current_stream().cuda_stream), f"run the {stage}")

    def _load(self, path: Path) -> Any:
        try:
            engine = self._runtime.deserialize_cuda_engine(path.read_bytes())
        except OSError as error:
            raise UnavailableError(f"{path} cannot be read ({error.strerror})") from error
        return self._library.require(engine, f"load {path}, so export it again")

    def _context(self, engine: Any, profile: int) -> Any:
        context = self._library.require(engine.create_execution_context(), "make room for an engine")
        stream = torch.cuda.current_stream()
        self._library.require(context.set_optimization_profile_async(profile, stream.cuda_stream), "pick a profile")
        stream.synchronize()
        return context
