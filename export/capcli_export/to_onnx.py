"""Trace a model's torch modules into ONNX graphs, with a placeholder for each linear layer.

Linear layers hold nearly all weights. Left out here, they can be converted and written one at a time afterwards, so
an export needs far less memory than the model.
"""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import onnx_ir as ir
import torch
from onnx_ir.passes import common
from torch import Tensor, nn
from torch.export import Dim
from torch.onnx import ops

from capcli.models.layout import Layout, SpatialLayout
from capcli.runtime.manifest import cache_names
from capcli.runtime.options import Precision
from capcli.runtime.tensors import DTYPES, convert_weights
from capcli_export.samples import sample_figures

# The first version with TensorScatter, which writes into a KV cache without copying it.
OPSET = 24
PLACEHOLDER_DOMAIN = "capcli"


@dataclass(frozen=True)
class Traced:
    model: ir.Model
    linears: Mapping[str, nn.Linear]
    """By the `layer` attribute of their placeholders."""
    dtype: torch.dtype


def trace_vision(vision: nn.Module, layout: Layout, floats: Precision) -> Traced:
    view, counts = layout.view(sample_figures()[0]), layout.patch_counts
    sample = torch.from_numpy(view.pixels()), torch.from_numpy(view.positions)
    axes = {0: counts.step * Dim("image_tokens")} if len(counts) > 1 else {}
    traced = _trace(vision, floats, sample, (axes, axes), ["pixels", "positions"], ["features"])
    for value in traced.model.graph.inputs if axes else ():
        assert value.shape is not None
        value.shape = ir.Shape(["patches", *value.shape[1:]])
    return traced


def trace_decoder(decoder: nn.Module, layout: Layout, floats: Precision) -> Traced:
    shape = layout.shape
    past, present, memory = (cache_names(shape, role) for role in ("past", "present", "memory"))
    # Sample sizes differ from 1 and from each other, or the tracer would take them for constants or for equal.
    rows, length, capacity = 2, 3, 7
    positions = torch.arange(length)
    if isinstance(layout, SpatialLayout):
        positions = torch.from_numpy(layout.positions([layout.end_token] * length, []))
    caches, memories = (
        [torch.zeros(shape.cache(rows, tokens)[1:], dtype=DTYPES[floats]) for _ in names]
        for names, tokens in ((past, capacity), (memory, shape.memory_tokens))
    )
    sample = torch.zeros(rows, length, shape.hidden_size), torch.stack([positions] * rows), caches, memories
    by_row = {0: Dim("rows")}
    new, cached = by_row | {1: Dim("tokens")}, by_row | {2: Dim("capacity")}
    axes = new, new, [cached] * len(past), [by_row] * len(memory)
    # An empty list among the inputs would cost the axes their names.
    used = 4 if memory else 3
    inputs = ["embeddings", "positions", *past, *memory]
    return _trace(decoder, floats, sample[:used], axes[:used], inputs, ["logits", *present])


class _Placeholder(nn.Module):
    def __init__(self, name: str, layer: nn.Linear) -> None:
        super().__init__()
        self.name, self.in_features, self.out_features = name, layer.in_features, layer.out_features

    def forward(self, states: Tensor) -> Tensor:
        rows = states if states.ndim == 2 else states.reshape(-1, self.in_features)
        size = rows.shape[0], self.out_features
        operator = f"{PLACEHOLDER_DOMAIN}::Linear"
        output = ops.symbolic(operator, (rows,), {"layer": self.name}, dtype=rows.dtype, shape=size, version=1)
        return output if states.ndim == 2 else output.reshape(*states.shape[:-1], self.out_features)


class _InFp32(nn.Module):
    """A graph's first input and first output are fp32, whatever it computes in."""

    def __init__(self, module: nn.Module, dtype: torch.dtype) -> None:
        super().__init__()
        self.module, self.dtype = module, dtype

    def forward(self, first: Tensor, positions: Tensor, *caches: list[Tensor]) -> tuple[Tensor, ...]:
        result = self.module(first.to(self.dtype), positions, *caches)
        output, *rest = result if caches else (result,)
        return output.float(), *rest


def _trace(
    module: nn.Module,
    floats: Precision,
    sample: tuple[Any, ...],
    axes: tuple[Any, ...],
    inputs: list[str],
    outputs: list[str],
) -> Traced:
    dtype = DTYPES[floats]
    linears = {name: layer for name, layer in module.named_modules() if isinstance(layer, nn.Linear)}
    for name, layer in linears.items():
        module.set_submodule(name, _Placeholder(name, layer))
    for part in module.modules():
        convert_weights(part, dtype, torch.device("cpu"))
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            _InFp32(module, dtype).eval(),
            sample,
            dynamic_shapes=(*axes[:2], axes[2:]) if axes[2:] else axes,
            input_names=inputs,
            output_names=outputs,
            opset_version=OPSET,
            optimize=False,  # The runtimes optimize on loading, and far sooner.
            verbose=False,
        )
    assert program is not None
    # Stack traces in the nodes would hold paths of the exporting machine.
    common.ClearMetadataAndDocStringPass()(program.model)
    # Layers that read the same input can then round it once.
    common.LiftConstantsToInitializersPass(lift_all_constants=True, size_limit=0)(program.model)
    common.DeduplicateInitializersPass(size_limit=16)(program.model)
    common.CommonSubexpressionEliminationPass()(program.model)
    return Traced(program.model, linears, dtype)
