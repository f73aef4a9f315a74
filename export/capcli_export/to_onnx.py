"""Trace a model's three torch modules into ONNX graphs."""

from collections.abc import Iterator
from typing import Any

import onnx_ir as ir
import torch
from onnx_ir.passes import common
from torch.export import Dim

from capcli.models.graphs import Graphs
from capcli.models.layout import DecoderShape, Patches
from capcli.runtime.onnx_backend import cache_names

# The first version with TensorScatter, which writes into a KV cache without copying it.
OPSET = 24


def trace_graphs(graphs: Graphs, shape: DecoderShape, sample: Patches) -> Iterator[tuple[str, ir.Model]]:
    """Each graph with its name. One is traced only when the last has been dealt with, to save memory."""
    patches = {"pixels": torch.from_numpy(sample.pixels), "positions": torch.from_numpy(sample.positions)}
    yield "vision", _trace(graphs.vision, tuple(patches.values()), None, list(patches), ["features"])

    tokens = torch.zeros(3, dtype=torch.int64)
    yield "embedding", _trace(graphs.embedding, (tokens,), ({0: Dim("tokens")},), ["tokens"], ["embeddings"])

    # Sample sizes differ from 1 and from each other, or the tracer would take them for constants or for equal.
    rows, length, capacity = 2, 3, 7
    past, present = cache_names(shape)
    caches = [torch.zeros(rows, shape.kv_heads, capacity, shape.head_size) for _ in past]
    inputs = (torch.zeros(rows, length, shape.hidden_size), torch.arange(length).repeat(rows, 1), caches)
    new, cached = {0: Dim("rows"), 1: Dim("tokens")}, {0: Dim("rows"), 2: Dim("capacity")}
    axes = (new, new, [cached] * len(caches))
    yield "decoder", _trace(graphs.decoder, inputs, axes, ["embeddings", "positions", *past], ["logits", *present])


def _trace(
    module: torch.nn.Module,
    sample: tuple[Any, ...],
    axes: tuple[Any, ...] | None,
    inputs: list[str],
    outputs: list[str],
) -> ir.Model:
    program = torch.onnx.export(
        module,
        sample,
        dynamic_shapes=axes,
        input_names=inputs,
        output_names=outputs,
        opset_version=OPSET,
        optimize=False,  # ONNX Runtime optimizes on loading, and far sooner.
        verbose=False,
    )
    assert program is not None
    # Stack traces in the nodes would hold paths of the exporting machine.
    common.ClearMetadataAndDocStringPass()(program.model)
    return program.model
