"""Linear layers as int8 products, for ONNX Runtime on the CPU.

A few features of a transformer's activations are many times larger than the rest, and plain int8 rounds the
rest away. So each input is first multiplied by a Hadamard matrix, block by block, which spreads an outlier over
its block; the weights get the same rotation, which leaves the product unchanged. Each token is then scaled on
its own, so that a caption cannot depend on the other rows of its batch. No calibration data is needed.
"""

import math
from dataclasses import dataclass

import numpy as np
import onnx_ir as ir
from torch import Tensor

from capcli.models.pixels import Floats
from capcli_export.graph_writer import GraphWriter
from capcli_export.weight_only import CHUNK_ROWS, SMALLEST_SCALE

# An outlier shrinks by the root of this, and the rotation's cost grows with it.
MAX_BLOCK = 64
LEVELS = 127
ZERO_POINT = 128


@dataclass(frozen=True)
class Int8Rows:
    """An activation after rotation and rounding, and the scale of each row."""

    values: ir.Value
    scales: ir.Value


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


class RotatedInt8:
    def __init__(self, writer: GraphWriter) -> None:
        self._writer = writer
        self._rounded: dict[ir.Value, Int8Rows] = {}
        self._zero_point = writer.constant(np.array(ZERO_POINT, np.uint8))

    def multiply(self, activation: ir.Value, weight: Tensor) -> ir.Value:
        writer, width = self._writer, weight.shape[1]
        rotation = hadamard(math.gcd(width, MAX_BLOCK))
        if activation not in self._rounded:
            self._rounded[activation] = self._round_rows(activation, rotation, width)
        rows = self._rounded[activation]

        levels, scales = [], []
        for chunk in weight.split(CHUNK_ROWS):
            matrix = (chunk.float().numpy().reshape(-1, len(rotation)) @ rotation).reshape(-1, width)
            scales.append(_weight_scales(matrix))
            levels.append(np.rint(matrix / scales[-1][:, None]).astype(np.int8).T)
        rounded, weight_scales = writer.constant(np.hstack(levels)), writer.constant(np.concatenate(scales))
        # No bias here: the operator would multiply it by the rows' scales.
        inputs = rows.values, rounded, rows.scales, weight_scales, self._zero_point
        return writer.node("MatMulIntegerToFloat", *inputs, domain="com.microsoft")

    def _round_rows(self, activation: ir.Value, rotation: Floats, width: int) -> Int8Rows:
        node, constant, integers = self._writer.node, self._writer.constant, self._writer.integers
        rotated = node("MatMul", node("Reshape", activation, integers(-1, len(rotation))), constant(rotation))
        rotated = node("Reshape", rotated, integers(-1, width))
        largest = node("ReduceMax", node("Abs", rotated), integers(1))
        scales = node("Mul", largest, constant(np.array(1 / LEVELS, np.float32)))
        scales = node("Max", scales, constant(np.array(SMALLEST_SCALE, np.float32)))
        flat_scales = node("Reshape", scales, integers(-1))
        zero_points = node("Expand", self._zero_point, node("Shape", flat_scales))
        return Int8Rows(node("QuantizeLinear", rotated, flat_scales, zero_points, axis=0), scales)
