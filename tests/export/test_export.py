"""The int8 rewrite, and the check that every export must pass."""

import json
import shutil

import numpy as np
import onnx_ir as ir
import onnxruntime
import pytest

from capcli.errors import UnavailableError
from capcli.models.source import find_model
from capcli.runtime.options import Precision
from capcli_export import int8
from capcli_export.cache import ensure_export, export_folder
from capcli_export.verify import check_export
from tests import tiny_models


def linear_model(weight):
    rows = ir.val("x", ir.DataType.FLOAT, ["rows", weight.shape[1]])
    matrix = ir.val("w", const_value=ir.tensor(weight, name="w"))
    node = ir.node(
        "Gemm", [rows, matrix], {"transB": 1}, outputs=[ir.val("y", ir.DataType.FLOAT, ["rows", len(weight)])]
    )
    graph = ir.Graph([rows], node.outputs, nodes=[node], initializers=[matrix], opset_imports={"": 24}, name="linear")
    return ir.Model(graph, ir_version=10)


def test_int8_survives_outliers_and_rows_of_any_size():
    chance = np.random.default_rng(0)
    weight = chance.normal(size=(96, 256)).astype(np.float32)
    rows = chance.normal(size=(4, 256)).astype(np.float32)
    # A feature that is a hundred times the rest, and that the layer ignores.
    rows[:, 7], weight[:, 7] = 100, 0
    rows *= np.array([[1], [1e-3], [1e3], [1]], np.float32)
    model = linear_model(weight)
    assert int8.quantize(model) == 1
    session = onnxruntime.InferenceSession(ir.to_proto(model).SerializeToString(), providers=["CPUExecutionProvider"])
    got, wanted = session.run(None, {"x": rows})[0], rows @ weight.T
    assert (np.linalg.norm(got - wanted, axis=1) / np.linalg.norm(wanted, axis=1)).max() < 0.1


def test_every_linear_layer_is_quantized(tiny_model):
    manifest = json.loads((ensure_export(find_model(str(tiny_model)), Precision.INT8) / "export.json").read_text())
    assert manifest["quantized_layers"] == (2 * 6 + 2) + (2 * 7 + 1)


def test_an_export_of_other_weights_fails_the_check(tiny_model, tmp_path):
    folder = ensure_export(find_model(str(tiny_model)), Precision.INT8)
    with pytest.raises(UnavailableError, match="logits are off"):
        check_export(tiny_models.save_smolvlm(tmp_path, seed=1), folder, Precision.INT8)


def test_changed_weights_are_exported_again(tiny_model, tmp_path):
    folder = shutil.copytree(tiny_model, tmp_path / "model")
    before = export_folder(find_model(str(folder)), Precision.INT8)
    tiny_models.save_smolvlm(folder, seed=1)
    assert export_folder(find_model(str(folder)), Precision.INT8) != before


def test_int8_products_fit_the_16_bits_of_processors_without_vnni():
    model = linear_model(np.random.default_rng(0).normal(size=(96, 256)).astype(np.float32))
    int8.quantize(model)
    (product,) = (node for node in model.graph if node.op_type == "MatMulIntegerToFloat")
    pairs = product.inputs[1].const_value.numpy().astype(int).reshape(-1, 2, 96)
    assert 255 * pairs.clip(min=0).sum(axis=1).max() < 2**15
    assert 255 * pairs.clip(max=0).sum(axis=1).min() >= -(2**15)
