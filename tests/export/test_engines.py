"""Real TensorRT engines, built without a GPU."""

import json

import pytest

from capcli.runtime import tensorrt_library
from tests.export.test_export import LINEAR_LAYERS, export
from tests.helpers import run_cli

pytest.importorskip("tensorrt_rtx")
pytestmark = pytest.mark.slow
FOR_SM89 = ("--to", "tensorrt", "--gpu-arch", "sm89")


@pytest.mark.parametrize(
    ("family", "precision"),
    [("tiny_model", "fp32"), ("tiny_qwen", "int8"), ("tiny_qwen", "int4"), ("tiny_capnet", "fp16")],
)
def test_engines_are_built_for_a_gpu_that_is_not_there(family, precision, request, tmp_path):
    out = tmp_path / "out"
    report = export(request.getfixturevalue(family), out, *FOR_SM89, "--precision", precision)
    assert report["quantized_nodes"] == LINEAR_LAYERS[family] * precision.startswith("int")
    assert (report["engines"]["package"], report["engines"]["gpu_arch"]) == ("tensorrt-rtx", "sm89")
    assert {file.read_bytes()[:4] for file in out.glob("*.engine")} == {b"vtrt"}
    assert sorted(file.name for file in out.iterdir() if file.stem in ("vision", "decoder")) == [
        "decoder.engine",
        "vision.engine",
    ]


def test_engines_for_another_place_say_how_to_rebuild_them(tiny_model, example_pdf, tmp_path, monkeypatch):
    out = tmp_path / "out"
    export(tiny_model, out, *FOR_SM89, "--batch-size", 4)
    command = f"capcli export {tiny_model} --to tensorrt --precision bf16 --out {out} --overwrite"
    assert "take 4 rows" in run_cli("caption", example_pdf, "--model", out, "--batch-size", 5).err

    monkeypatch.setattr(tensorrt_library, "gpu_problem", lambda _: None)
    monkeypatch.setattr(tensorrt_library, "gpu_arch", lambda: "sm86")
    done = run_cli("caption", example_pdf, "--model", out)
    assert done.code == 4 and "for sm89, and this GPU is sm86" in done.err and command in done.err

    manifest = json.loads((out / "export.json").read_text())
    manifest["engines"]["version"] = "0.9"
    (out / "export.json").write_text(json.dumps(manifest))
    done = run_cli("caption", example_pdf, "--model", out)
    assert done.code == 4 and "by tensorrt-rtx 0.9" in done.err and command in done.err


@pytest.mark.parametrize(("arch", "cause"), [("sm90", "not sm90"), ("7.5", "sm75 has no bf16"), ("ada", "builds for")])
def test_an_architecture_that_cannot_be_built_for_is_refused(tiny_model, tmp_path, arch, cause):
    done = run_cli("export", tiny_model, "--to", "tensorrt", "--gpu-arch", arch, "--out", tmp_path / "out")
    assert done.code == 2 and cause in done.err
