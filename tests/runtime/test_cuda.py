"""The GPU path against the CPU's. Each test runs on a GPU if asked to, and else in Triton's interpreter."""

import io
import os
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
import torch
from PIL import Image

from capcli.models.families import load_layout
from capcli.models.source import find_model
from capcli.runtime.batch import Request
from capcli.runtime.choice import Chooser, Rules
from capcli.runtime.gpu import gpu_problem, has_nvidia_gpu
from capcli.runtime.options import Device, Precision, Runtime
from capcli_export.cache import ensure_export
from tests.helpers import make_png
from tests.runtime.helpers import generate, load, varied_requests

pytest.importorskip("triton")
from capcli.runtime.cuda import choose, patchify
from capcli.runtime.cuda.batch import DeviceBatch
from capcli.runtime.cuda.onnx import OnnxCudaBackend

FAMILIES = ["tiny_model", "tiny_qwen", "tiny_capnet"]
INTERPRETED = pytest.mark.skipif(has_nvidia_gpu(), reason="Triton is interpreted only where there is no GPU")


@pytest.fixture(params=[pytest.param(Device.CPU, marks=INTERPRETED), pytest.param(Device.CUDA, marks=pytest.mark.gpu)])
def device(request, monkeypatch):
    if request.param is Device.CPU:
        # The interpreter takes as long for a large block as for a small one.
        monkeypatch.setattr(patchify, "BLOCK", 2**16)
    return request.param


def as_png(image):
    png = io.BytesIO()
    image.save(png, "PNG")
    return png.getvalue()


def noisy_png(width, height):
    return as_png(Image.fromarray(np.random.default_rng(width).integers(0, 256, (height, width, 3), np.uint8)))


def width_first(view):
    """Pillow picks the order of its two passes by their cost, and clips between them. The kernel has one order."""
    image, width = view.image(), view.columns * view.format.block_size
    left, top, right, bottom = view.box or (0, 0, *image.size)
    narrowed = image.resize((width, image.height), view.format.resampling, (left, 0, right, image.height))
    return replace(view, png=as_png(narrowed), box=(0, top, width, bottom))


@pytest.mark.parametrize("family", [*FAMILIES, "tiny_resnet"])
def test_one_launch_gives_the_pixels_of_pillow(family, device, request):
    layout = load_layout(request.getfixturevalue(family))
    views = [layout.view(noisy_png(*size)) for size in ((101, 40), (23, 57), (64, 64), (2, 1))]
    got = patchify.patchify(patchify.pack([patchify.unpack(view) for view in views], torch.device(device)))
    for pixels, view in zip(got, views, strict=True):
        errors = np.abs(pixels.cpu().numpy() - width_first(view).pixels()) * 255 * min(view.format.deviation)
        # In grey levels. A sum that ends in one half may be rounded the other way.
        assert errors.max() < 2.01
        assert errors.mean() < 0.05


@pytest.mark.parametrize("family", ["tiny_model", "tiny_resnet"])
def test_the_kernel_chooses_the_tokens_of_the_cpu(family, device, request, monkeypatch):
    monkeypatch.setattr(choose, "VOCABULARY_BLOCK", 256)
    layout, chance, steps = load_layout(request.getfixturevalue(family)), np.random.default_rng(0), 16
    word, other = layout.encode_text("red square")[:2]
    mark = layout.encode_text("\n" if layout.follows_instructions else "zebra")[0]
    opening = [(word,), (other, mark, word)]
    # What each row leans to, in turn: loops, an early end, line breaks or unknown words, and nothing.
    rows = [
        (Rules(is_caption=True), [word, other]),
        (Rules(opening, is_caption=True), [word]),
        (Rules(), [word]),
        (Rules(is_caption=True), [layout.end_token]),
        (Rules(min_tokens=5), [layout.end_token]),
        (Rules(is_caption=True), [mark]),
        (Rules(is_caption=True, min_tokens=4), [word, mark]),
    ]
    logits = chance.normal(size=(steps, len(rows), layout.shape.vocabulary)).astype(np.float32)
    kernel, on_cpu, wanted = choose.DeviceChooser(layout, len(rows), steps, torch.device(device)), Chooser(layout), {}
    for row, (rules, leanings) in enumerate(rows):
        logits[np.arange(steps), row, np.resize(leanings, steps)] = 9
        kernel.begin(row, Request([], [], steps, rules))
        written = wanted[row] = []
        while len(written) < steps and layout.end_token not in written:
            written.append(on_cpu(logits[len(written), row], written, rules))
    for step in logits:
        kernel.choose(torch.tensor(step, device=device))
    assert kernel.finished() == wanted
    assert wanted[0] != [word, other] * (steps // 2)
    assert wanted[2] == [word] * steps
    assert len(wanted[4]) == 6


@pytest.mark.parametrize("family", FAMILIES)
def test_a_batch_on_the_device_writes_what_one_on_the_host_does(family, device, request):
    folder = request.getfixturevalue(family)
    on_host = load(folder, Runtime.TORCH)
    # Enough rows, on a GPU, that graphs are recorded and replayed.
    count, longest = (40, 30) if device is Device.CUDA else (5, 6)
    requests = varied_requests(on_host.layout, count, sizes=((56, 28), (28, 56)), longest=longest)
    on_device = replace(load(folder, Runtime.TORCH, device=device), batch_type=DeviceBatch)
    assert generate(on_device, requests, batch_size=2) == generate(on_host, requests, batch_size=2)


@pytest.mark.slow
def test_an_export_runs_on_the_addresses_of_tensors(tiny_model, device):
    if device is Device.CUDA and (problem := gpu_problem(Runtime.ONNX)):
        pytest.skip(problem)
    on_host = load(tiny_model, Runtime.ONNX)
    folder = ensure_export(find_model(str(tiny_model)), Precision.FP32)
    backend = OnnxCudaBackend(folder, on_host.layout, Precision.FP32, torch.device(device))
    requests = varied_requests(on_host.layout, 5, sizes=((64, 32), (64, 64)), longest=9)
    assert generate(replace(on_host, backend=backend, batch_type=DeviceBatch), requests, 2) == generate(
        on_host, requests, 2
    )


@pytest.mark.gpu
# The tiny CapNet's slots are too small to be aligned as TensorRT wants.
@pytest.mark.parametrize("family", ["tiny_model", "tiny_qwen"])
def test_engines_give_the_tokens_of_the_cpu(family, request):
    if not (find_spec("tensorrt") or find_spec("tensorrt_rtx")):
        pytest.skip("needs one of the TensorRT extras")
    folder = request.getfixturevalue(family)
    on_host = load(folder, Runtime.TORCH)
    requests = varied_requests(on_host.layout, 12, sizes=((56, 28), (28, 56)))
    assert generate(load(folder, Runtime.TENSORRT, device=Device.CUDA), requests, 4) == generate(on_host, requests, 4)


@pytest.mark.gpu
def test_no_token_waits_for_the_host(tiny_model):
    model, png = load(tiny_model, Runtime.TORCH, device=Device.CUDA), make_png()
    request = Request(model.layout.encode_prompt([png, "A"]), [png], 64, Rules(min_tokens=64))
    torch.cuda.set_sync_debug_mode("warn")
    try:
        with pytest.warns(UserWarning, match="synchroniz") as waits:
            generate(model, [request], batch_size=2)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert len(waits) < 32


COMPILE = """
import triton
from triton.backends.compiler import GPUTarget
from capcli.runtime.cuda import choose, patchify

kernels = [
    (choose.choose_kernel, ["*fp32", "*i32", "*i8"], [151645, 8327, 152064, 8192, choose.VOCABULARY_BLOCK]),
    (patchify.patchify_kernel, ["*u8", "*fp32", "*i64", "*fp32"], [14, 2, 2, patchify.BLOCK]),
]
for kernel, pointers, constants in kernels:
    signature = dict(zip(kernel.arg_names, pointers + ["constexpr"] * len(constants), strict=True))
    source = triton.compiler.ASTSource(kernel, signature, dict(zip(kernel.arg_names[len(pointers) :], constants)))
    for arch in (80, 90):
        compiled = triton.compile(source, target=GPUTarget("cuda", arch, 32))
        print(compiled.asm["cubin"][1:4].decode(), f".target sm_{arch}" in compiled.asm["ptx"])
"""


@pytest.mark.slow
def test_the_kernels_compile_for_sm80_and_sm90(tmp_path):
    environment = os.environ | {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", COMPILE], env=environment, text=True) == "ELF True\n" * 4
