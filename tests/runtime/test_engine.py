"""capcli's decoding loop against transformers' `generate`, and against itself in other batches."""

import io
import json
import random
import shutil
from copy import copy

import numpy as np
import pytest
from PIL import Image

from capcli.captioning.options import PromptOptions
from capcli.captioning.prompt import build_prompt
from capcli.loading import plan_model
from capcli.models.source import find_model
from capcli.runtime.engine import Engine, Request, forced_logits
from capcli.runtime.lanes import Lanes
from capcli.runtime.options import Device, Precision, RunOptions, Runtime
from tests import tiny_models
from tests.helpers import REAL_MODEL, make_png

CAPACITY = 640
FP32_RUNTIMES = [Runtime.TORCH, Runtime.ONNX]


def load(model, runtime, precision=Precision.FP32, device=Device.CPU):
    return plan_model(str(model), RunOptions(runtime, device, precision)).load()


def varied_requests(layout, count, sizes=((96, 64),)):
    chance = random.Random(0)
    requests = []
    for seed in range(count):
        images = [make_png(*chance.choice(sizes), seed=10 * seed + each) for each in range(seed % 3)]
        parts = [part for image in images for part in (image, "Then ")]
        tokens = layout.encode_prompt([*parts, "the error of each method " * chance.randrange(1, 9)])
        requests.append(Request(tokens, images, chance.randrange(1, 16)))
    return requests


def generate(model, requests, batch_size):
    return Engine(model.backend, model.layout, batch_size, CAPACITY).generate(requests)


def reference_tokens(folder, requests):
    from capcli.runtime.reference import Reference

    reference = Reference(folder, "float32", Device.CPU, 2)
    return [reference.generate(each.tokens, each.images, each.max_new_tokens) for each in requests]


@pytest.mark.parametrize("runtime", FP32_RUNTIMES)
def test_batches_give_the_tokens_of_transformers(tiny_model, runtime):
    model = load(tiny_model, runtime)
    requests = varied_requests(model.layout, 9)
    written = generate(model, requests, batch_size=4)
    assert written == reference_tokens(tiny_model, requests)
    assert len({tuple(each) for each in written}) == len(requests)


@pytest.mark.gpu
@pytest.mark.parametrize("runtime", FP32_RUNTIMES)
def test_a_gpu_gives_the_tokens_of_transformers(tiny_model, runtime):
    model = load(tiny_model, runtime, device=Device.CUDA)
    requests = varied_requests(model.layout, 9)
    assert generate(model, requests, batch_size=4) == reference_tokens(tiny_model, requests)


@pytest.mark.slow
def test_real_weights_give_the_tokens_of_transformers(example_pdf):
    import capcli

    folder = find_model(REAL_MODEL).folder()
    first, second, _ = capcli.extract(example_pdf)
    wanted = None
    for runtime in FP32_RUNTIMES:
        model = load(REAL_MODEL, runtime)
        prompts = [build_prompt(*pair, model.layout, PromptOptions()) for pair in ((first, [second]), (second, []))]
        requests = [
            Request(prompt.tokens, prompt.images, limit) for prompt, limit in zip(prompts, (12, 32), strict=True)
        ]
        wanted = wanted or reference_tokens(folder, requests)
        assert generate(model, requests, batch_size=2) == wanted


def test_two_lanes_give_the_tokens_of_one(tiny_model):
    model = load(tiny_model, Runtime.ONNX, Precision.INT8)
    requests = varied_requests(model.layout, 12)
    engines = [Engine(copy(model.backend), model.layout, 3, CAPACITY) for _ in range(2)]
    lanes, written = Lanes(engines, 3), {}
    lanes.add(requests)
    while lanes.busy:
        written |= {row.request: row.written for row in lanes.step()}
    assert [written[each] for each in requests] == generate(model, requests, batch_size=1)
    assert all(engine.seconds["decode"] for engine in engines)


def test_int8_tokens_do_not_depend_on_batch_mates(tiny_model):
    model = load(tiny_model, Runtime.ONNX, Precision.INT8)
    requests = varied_requests(model.layout, 12)
    alone = generate(model, requests, batch_size=1)
    assert generate(model, requests, batch_size=5) == alone
    assert generate(model, requests[::-1], batch_size=3) == alone[::-1]


def test_finished_rows_leave_the_batch(tiny_model, monkeypatch):
    model = load(tiny_model, Runtime.TORCH)
    rows, decode = [], model.backend.decode
    monkeypatch.setattr(
        model.backend, "decode", lambda new, *rest, **more: rows.append(len(new)) or decode(new, *rest, **more)
    )
    prompt = model.layout.encode_prompt(["Figure"])
    generate(model, [Request(prompt, [], limit, lambda *_: 5) for limit in (2, 5, 3)], batch_size=3)
    assert rows == [1, 1, 1, 3, 2, 1, 1]


def test_a_request_longer_than_the_cache_is_refused(tiny_model):
    with pytest.raises(ValueError, match="cache"):
        generate(load(tiny_model, Runtime.TORCH), [Request([5] * CAPACITY, [], 1)], batch_size=1)


def qwen_inputs(layout, request):
    import torch
    from transformers import Qwen2VLImageProcessorPil

    tokens = torch.tensor([request.tokens])
    inputs = {"input_ids": tokens, "attention_mask": torch.ones_like(tokens)}
    if request.images:
        processor = Qwen2VLImageProcessorPil(size={"shortest_edge": 28 * 28, "longest_edge": 512 * 28 * 28})
        inputs |= processor([Image.open(io.BytesIO(png)) for png in request.images], return_tensors="pt")
        inputs["mm_token_type_ids"] = (tokens == layout.image_token).int()
    return inputs


@pytest.mark.parametrize("tied", [False, True])
def test_qwen_gives_the_tokens_of_transformers(tmp_path, tied):
    from transformers import Qwen2_5_VLForConditionalGeneration

    folder = tiny_models.save_qwen(tmp_path, tied)
    model = load(folder, Runtime.TORCH)
    # Sizes that do not fill their last window.
    requests = varied_requests(model.layout, 6, sizes=[(300, 130), (90, 260), (60, 60)])
    reference = Qwen2_5_VLForConditionalGeneration.from_pretrained(folder)
    wanted = [
        reference.generate(**qwen_inputs(model.layout, each), do_sample=False, max_new_tokens=each.max_new_tokens)
        for each in requests
    ]
    written = generate(model, requests, batch_size=3)
    assert written == [each[0, len(request.tokens) :].tolist() for each, request in zip(wanted, requests, strict=True)]


def test_qwen_shrinks_a_large_image_as_transformers_does(tiny_qwen):
    layout, png = load(tiny_qwen, Runtime.TORCH).layout, make_png(1500, 640)
    inputs = qwen_inputs(layout, Request([1], [png], 1))
    assert list(layout.grid(png)) == inputs["image_grid_thw"][0].tolist()
    np.testing.assert_allclose(layout.patches(png).pixels, inputs["pixel_values"], atol=1e-5)


def test_qwen_reads_the_flat_config_of_its_published_checkpoints(tiny_qwen, tmp_path):
    folder = shutil.copytree(tiny_qwen, tmp_path / "flat")
    config = json.loads((folder / "config.json").read_text())
    config = config.pop("text_config") | config
    rope = config.pop("rope_parameters")
    config |= {
        "rope_theta": rope["rope_theta"],
        "rope_scaling": {"type": "mrope", "mrope_section": rope["mrope_section"]},
    }
    (folder / "config.json").write_text(json.dumps(config))
    nested, flat = load(tiny_qwen, Runtime.TORCH), load(folder, Runtime.TORCH)
    requests = varied_requests(flat.layout, 3)
    assert generate(flat, requests, 2) == generate(nested, requests, 2)


def test_qwen_runs_in_bf16_unless_told_otherwise(tiny_qwen):
    def logits(precision):
        model, png = load(tiny_qwen, Runtime.AUTO, precision), make_png()
        return forced_logits(model.backend, model.layout, model.layout.encode_prompt([png, "A"]), [png], [7, 8, 9])

    exact = logits(Precision.FP32)
    assert 1e-4 < np.linalg.norm(logits(Precision.AUTO) - exact) / np.linalg.norm(exact) < 0.1
