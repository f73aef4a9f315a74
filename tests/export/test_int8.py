"""The int8 product that the default model runs on."""

import numpy as np
import onnx_ir as ir
import onnxruntime
import pytest
import torch

from capcli_export.graph_writer import GraphWriter
from capcli_export.int8 import RotatedInt8


@pytest.fixture
def chance():
    return np.random.default_rng(0)


def save_product(weight, folder):
    rows = ir.val("x", ir.DataType.FLOAT, ["rows", weight.shape[1]])
    node = ir.node("Identity", [rows], outputs=[ir.val("y", ir.DataType.FLOAT, ["rows", len(weight)])])
    graph = ir.Graph([rows], node.outputs, nodes=[node], opset_imports={"": 24}, name="linear")
    with (folder / "linear.data").open("wb") as file:
        writer = GraphWriter(graph, file)
        writer.replace(node, RotatedInt8(writer).multiply(rows, torch.from_numpy(weight)))
    ir.save(ir.Model(graph, ir_version=10), folder / "linear.onnx")
    return folder / "linear.onnx"


def test_int8_survives_outliers_and_rows_of_any_size(chance, tmp_path):
    weight = chance.normal(size=(96, 256)).astype(np.float32)
    rows = chance.normal(size=(4, 256)).astype(np.float32)
    # A feature that is a hundred times the rest, and that the layer ignores.
    rows[:, 7], weight[:, 7] = 100, 0
    rows *= np.array([[1], [1e-3], [1e3], [1]], np.float32)
    session = onnxruntime.InferenceSession(save_product(weight, tmp_path), providers=["CPUExecutionProvider"])
    got, wanted = session.run(None, {"x": rows})[0], rows @ weight.T
    assert (np.linalg.norm(got - wanted, axis=1) / np.linalg.norm(wanted, axis=1)).max() < 0.1


def test_int8_products_fit_the_16_bits_of_processors_without_vnni(chance, tmp_path):
    model = ir.load(save_product(chance.normal(size=(96, 256)).astype(np.float32), tmp_path))
    (product,) = (node for node in model.graph if node.op_type == "MatMulIntegerToFloat")
    pairs = product.inputs[1].const_value.numpy().astype(int).reshape(-1, 2, 96)
    assert 255 * pairs.clip(min=0).sum(axis=1).max() < 2**15
    assert 255 * pairs.clip(max=0).sum(axis=1).min() >= -(2**15)
