"""`capcli export`, and captioning from what it writes."""

import json
import os
import shutil

import onnx_ir as ir
import pytest

from capcli.models.source import find_model
from capcli.runtime.options import Precision, Runtime
from capcli_export import verify
from capcli_export.cache import ensure_export, export_folder
from tests import tiny_models
from tests.helpers import run_cli, run_process
from tests.runtime.helpers import generate, load, varied_requests

slow = pytest.mark.slow
# Each tiny model has two layers in each part.
LINEAR_LAYERS = {"tiny_model": 14 + 15, "tiny_qwen": 13 + 15, "tiny_capnet": 18 + 17, "tiny_resnet": 3 + 8}


def export(model, out, *flags):
    done = run_cli("export", model, "--out", out, "--format", "json", *flags)
    assert done.code == 0, done.err
    return json.loads(done.out)


@pytest.fixture
def exported(tiny_model, tmp_path):
    return shutil.copytree(ensure_export(find_model(str(tiny_model)), Precision.INT8), tmp_path / "export")


@pytest.mark.parametrize("family", ["tiny_qwen", pytest.param("tiny_capnet", marks=slow)])
def test_fp32_graphs_give_the_tokens_of_torch(family, request, tmp_path):
    checkpoint = request.getfixturevalue(family)
    report = export(checkpoint, tmp_path / "out", "--precision", "fp32")
    assert (report["quantized_nodes"], report["check"]["token_agreement"]) == (0, 1)
    assert "CastLike" not in {node.op_type for node in ir.load(tmp_path / "out" / "decoder.onnx").graph}
    on_torch = load(checkpoint, Runtime.TORCH)
    requests = varied_requests(on_torch.layout, 7)
    assert generate(load(tmp_path / "out", Runtime.AUTO), requests, 3) == generate(on_torch, requests, 3)


@pytest.mark.parametrize(
    ("family", "precision", "operator"),
    [
        pytest.param("tiny_capnet", "int8", "MatMulIntegerToFloat", marks=slow),
        pytest.param("tiny_resnet", "bf16", "Gemm", marks=slow),
        pytest.param("tiny_qwen", "int8", "MatMulIntegerToFloat", marks=slow),
        pytest.param("tiny_qwen", "int4", "MatMulNBits", marks=slow),
        pytest.param("tiny_qwen", "fp16", "Gemm", marks=slow),
    ],
)
def test_each_precision_captions_on_the_cpu(family, precision, operator, request, example_pdf, tmp_path):
    out = tmp_path / "out"
    report = export(request.getfixturevalue(family), out, "--precision", precision)
    assert report["quantized_nodes"] == LINEAR_LAYERS[family] * precision.startswith("int")
    assert report["bytes"] == sum(file.stat().st_size for file in out.iterdir())
    assert report["check"]["logit_error"] > 1e-4
    assert operator in {node.op_type for node in ir.load(out / "decoder.onnx").graph}
    if precision == "fp16":
        assert ir.DataType.FLOAT16 not in {
            each.dtype for each in ir.load(out / "vision.onnx").graph.initializers.values()
        }
    done = run_cli("caption", example_pdf, "--model", out, "--device", "cpu", "--max-tokens", 4, "--format", "json")
    assert [record["runtime"] for record in done.records] == ["onnx"] * 3


def test_an_export_runs_anywhere_without_torch(exported, example_pdf, tmp_path):
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1", "CAPCLI_CACHE": str(tmp_path / "unused")}
    done = run_process(
        "caption", example_pdf, "--model", exported, "--max-tokens", 2, "--format", "json", env=environment
    )
    assert len(done.records) == 3
    assert "onnxruntime" in done.err and " torch\n" not in done.err
    assert not (tmp_path / "unused").exists()


@slow
def test_an_export_that_fails_its_check_leaves_the_old_one(tiny_model, exported, monkeypatch, tmp_path):
    other = tiny_models.save_smolvlm(tmp_path / "other", seed=1)
    reference = verify.TorchBackend
    monkeypatch.setattr(verify, "TorchBackend", lambda _, *rest: reference(other, *rest))
    before = {file.name: file.read_bytes() for file in exported.iterdir()}
    done = run_cli("export", tiny_model, "--out", exported, "--overwrite")
    assert done.code == 1 and "logits are off" in done.err
    assert {file.name: file.read_bytes() for file in exported.iterdir()} == before
    assert sorted(each.name for each in tmp_path.iterdir()) == ["export", "other"]


def test_nothing_but_an_export_is_replaced(tiny_model, exported):
    assert "--overwrite" in run_cli("export", tiny_model, "--out", exported).err
    (exported / "notes.txt").write_text("mine")
    for out in (exported, tiny_model, exported / "notes.txt"):
        refused = run_cli("export", tiny_model, "--out", out, "--overwrite")
        assert refused.code == 2 and "in use" in refused.err


def test_what_an_export_cannot_do_is_refused(tiny_model, exported, example_pdf, tmp_path):
    for command, cause in [
        (("caption", example_pdf, "--model", exported, "--runtime", "torch"), "exported for --runtime onnx"),
        (("caption", example_pdf, "--model", exported, "--precision", "fp32"), "exported for --precision int8"),
        (("export", exported, "--out", tmp_path / "again"), "an export already"),
        (("export", tiny_model, "--out", tmp_path / "again", "--gpu-arch", "sm89"), "for --to tensorrt"),
    ]:
        refused = run_cli(*command)
        assert refused.code == 2 and cause in refused.err


@pytest.mark.parametrize("name", ["export.json", "embeddings.npy", "decoder.onnx", "decoder.data"])
def test_a_damaged_export_is_named(exported, example_pdf, name):
    (exported / name).write_bytes((exported / name).read_bytes()[:200])
    done = run_cli("caption", example_pdf, "--model", exported)
    assert done.code == 4 and str(exported) in done.err


def test_a_later_manifest_asks_for_an_upgrade(exported, example_pdf):
    (exported / "export.json").write_text('{"version": 99}')
    assert "upgrade" in run_cli("caption", example_pdf, "--model", exported).err


def test_changed_weights_are_exported_again(tiny_model, tmp_path):
    folder = shutil.copytree(tiny_model, tmp_path / "model")
    before = export_folder(find_model(str(folder)), Precision.INT8)
    tiny_models.save_smolvlm(folder, seed=1)
    assert export_folder(find_model(str(folder)), Precision.INT8) != before
