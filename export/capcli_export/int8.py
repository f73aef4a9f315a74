"""Turn a graph's linear layers into int8 products, for ONNX Runtime on the CPU.

A few features of a transformer's activations are many times larger than the rest, and plain int8 rounds the
rest away. So each input is first multiplied by a Hadamard matrix, block by block, which spreads an outlier over
its block; the weights get the same rotation, which leaves the product unchanged. Each token is then scaled on
its own, so that a caption cannot depend on the other rows of its batch. No calibration data is needed.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx_ir as ir
from numpy.typing import NDArray
from onnx_ir.passes import common

from capcli.models.layout import Floats

# An outlier shrinks by the root of this, and the rotation's cost grows with it.
MAX_BLOCK = 64
LEVELS = 127
ZERO_POINT = 128
SMALLEST_SCALE = 1e-12


@dataclass(frozen=True)
class Int8Rows:
    """An activation after rotation and rounding, and the scale of each row."""

    values: ir.Value
    scales: ir.Value


def quantize(model: ir.Model) -> int:
    """Rewrite the graph in place, and return how many layers are now int8."""
    graph = model.graph
    graph.opset_imports["com.microsoft"] = 1
    layers = [node for node in graph if _is_linear(node)]
    rewriter = _Rewriter(graph)
    for layer in layers:
        rewriter.replace(layer)
    common.RemoveUnusedNodesPass()(model)
    common.NameFixPass()(model)
    return len(layers)


def hadamard(size: int) -> Floats:
    """An orthogonal matrix whose entries are all equally large. `size` is a power of two."""
    matrix = np.ones((1, 1))
    while len(matrix) < size:
        matrix = np.block([[matrix, matrix], [matrix, -matrix]])
    # Fixed random signs keep a block's common offset from piling up in its first feature.
    signs = np.random.default_rng(0).choice([-1, 1], size=(size, 1))
    return np.asarray(signs * matrix / math.sqrt(size), np.float32)


def _weight_scales(matrix: Floats) -> Floats:
    """x86 without VNNI adds each two neighbouring products in 16 bits, so their weights must fit the range together."""
    pair_sums = np.add.reduceat(matrix, np.arange(0, matrix.shape[1], 2), axis=1)
    largest = np.maximum(np.abs(matrix).max(axis=1), np.abs(pair_sums).max(axis=1))
    return np.asarray(np.maximum(largest / LEVELS, SMALLEST_SCALE), np.float32)


def _is_linear(node: ir.Node) -> bool:
    weight = node.inputs[1] if node.op_type == "Gemm" else None
    return weight is not None and weight.const_value is not None and node.attributes.get_int("transB") == 1


class _Rewriter:
    def __init__(self, graph: ir.Graph) -> None:
        self._graph = graph
        self._new_nodes: list[ir.Node] = []
        self._rounded: dict[ir.Value, Int8Rows] = {}
        self._zero_point = self._constant(np.array(ZERO_POINT, np.uint8))

    def replace(self, layer: ir.Node) -> None:
        activation, weight, *bias = layer.inputs
        assert activation is not None and weight is not None and weight.const_value is not None
        matrix = weight.const_value.numpy()
        rotation = hadamard(math.gcd(matrix.shape[1], MAX_BLOCK))
        if activation not in self._rounded:
            self._rounded[activation] = self._round_rows(activation, rotation, matrix.shape[1])
        rows = self._rounded[activation]

        matrix = (matrix.reshape(-1, len(rotation)) @ rotation).reshape(matrix.shape)
        scales = _weight_scales(matrix)
        rounded = np.ascontiguousarray(np.rint(matrix / scales[:, None]).astype(np.int8).T)
        inputs = (rows.values, self._constant(rounded), rows.scales, self._constant(scales), self._zero_point)
        output = self._node("MatMulIntegerToFloat", *inputs, domain="com.microsoft")
        if bias and bias[0] is not None:
            # The operator's own bias input would be multiplied by the rows' scales.
            output = self._node("Add", output, bias[0])
        ir.convenience.replace_nodes_and_values(self._graph, layer, [layer], self._new_nodes, layer.outputs, [output])
        self._new_nodes = []

    def _round_rows(self, activation: ir.Value, rotation: Floats, width: int) -> Int8Rows:
        blocks = self._node("Reshape", activation, self._integers(-1, len(rotation)))
        rotated = self._node("MatMul", blocks, self._constant(rotation))
        rotated = self._node("Reshape", rotated, self._integers(-1, width))
        largest = self._node("ReduceMax", self._node("Abs", rotated), self._integers(1))
        scales = self._node("Mul", largest, self._constant(np.array(1 / LEVELS, np.float32)))
        scales = self._node("Max", scales, self._constant(np.array(SMALLEST_SCALE, np.float32)))
        flat_scales = self._node("Reshape", scales, self._integers(-1))
        zero_points = self._node("Expand", self._zero_point, self._node("Shape", flat_scales))
        return Int8Rows(self._node("QuantizeLinear", rotated, flat_scales, zero_points, axis=0), scales)

    def _node(self, operator: str, *inputs: ir.Value, domain: str = "", **attributes: int) -> ir.Value:
        self._new_nodes.append(ir.node(operator, inputs, attributes, domain=domain))
        return self._new_nodes[-1].outputs[0]

    def _integers(self, *values: int) -> ir.Value:
        return self._constant(np.array(values, np.int64))

    def _constant(self, array: NDArray[Any]) -> ir.Value:
        name = f"int8_{len(self._graph.initializers)}"
        value = ir.val(name, const_value=ir.tensor(array, name=name))
        self._graph.register_initializer(value)
        return value
