"""Run an exported model with ONNX Runtime on a GPU."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import onnxruntime
import torch
from onnx import TensorProto
from torch import Tensor

from capcli.errors import UnavailableError
from capcli.models.layout import Layout
from capcli.runtime.cuda.exported import STEP, VISION, ExportedBackend
from capcli.runtime.onnx_backend import open_session
from capcli.runtime.options import Precision

ONNX_TYPES = {
    torch.float32: TensorProto.FLOAT,
    torch.float16: TensorProto.FLOAT16,
    torch.bfloat16: TensorProto.BFLOAT16,
    torch.int64: TensorProto.INT64,
}
NO_GRAPH = -1

logger = logging.getLogger("capcli")


class OnnxCudaBackend(ExportedBackend):
    """ONNX Runtime records the decode step as a CUDA graph by itself, one for each set of buffers."""

    def __init__(self, folder: Path, layout: Layout, precision: Precision, device: torch.device) -> None:
        super().__init__(folder, layout, precision, device)
        self._stream = torch.cuda.Stream() if device.type == "cuda" else None
        cuda = {"user_compute_stream": str(self._stream.cuda_stream)} if self._stream else None
        self._vision = open_session(folder / "vision.onnx", 1, cuda)
        try:
            self._decoder = open_session(folder / "decoder.onnx", 1, cuda and cuda | {"enable_cuda_graph": "1"})
        except UnavailableError as error:
            # It refuses if any operator lacks a CUDA kernel.
            self._decoder = open_session(folder / "decoder.onnx", 1, cuda)
            logger.warning("Decoding without a CUDA graph: %s", error)
        self._steps: dict[tuple[object, ...], tuple[int, Any]] = {}

    def run(self, stage: str, inputs: Mapping[str, Tensor], outputs: Mapping[str, Tensor]) -> None:
        session = self._vision if stage == VISION else self._decoder
        if stage == STEP:
            key = tuple((each.data_ptr(), each.shape) for each in (*inputs.values(), outputs["logits"]))
            if key not in self._steps:
                self._steps[key] = len(self._steps) + 1, _bind(session, inputs, outputs)
            graph, binding = self._steps[key]
        else:
            graph, binding = NO_GRAPH, _bind(session, inputs, outputs)
        options = onnxruntime.RunOptions()
        options.add_run_config_entry("gpu_graph_id", str(graph))
        options.add_run_config_entry("disable_synchronize_execution_providers", "1")
        with self._in_line():
            session.run_with_iobinding(binding, options)

    @contextmanager
    def _in_line(self) -> Iterator[None]:
        """A session's stream is fixed when it is opened."""
        if self._stream:
            self._stream.wait_stream(torch.cuda.current_stream())
        yield
        if self._stream:
            torch.cuda.current_stream().wait_stream(self._stream)


def _bind(session: Any, inputs: Mapping[str, Tensor], outputs: Mapping[str, Tensor]) -> Any:
    binding = session.io_binding()
    for bind, tensors in ((binding.bind_input, inputs), (binding.bind_output, outputs)):
        for name, each in tensors.items():
            bind(name, each.device.type, each.device.index or 0, ONNX_TYPES[each.dtype], each.shape, each.data_ptr())
    return binding
