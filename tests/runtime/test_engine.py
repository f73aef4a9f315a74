"""capcli's decoding loop against transformers' `generate`, and against itself in other batches."""

import io
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from capcli.captioning.options import PromptSettings
from capcli.captioning.prompt.caption import build_prompt
from capcli.models.source import find_model
from capcli.runtime.batch import Request
from capcli.runtime.choice import Rules
from capcli.runtime.engine import forced_logits
from capcli.runtime.lanes import Lanes
from capcli.runtime.options import Precision, Runtime
from tests import tiny_models
from tests.helpers import REAL_MODEL, make_png
from tests.runtime.helpers import generate, load, reference_tokens, varied_requests

CAPACITY = 640
FP32_RUNTIMES = [Runtime.TORCH, Runtime.ONNX]
# transformers' SmolVLM stretches every image to a square.
SQUARES = ((96, 96), (50, 50))


@pytest.mark.parametrize("runtime", FP32_RUNTIMES)
def test_batches_give_the_tokens_of_transformers(tiny_model, runtime):
    model = load(tiny_model, runtime)
    requests = varied_requests(model.layout, 9, SQUARES)
    written = generate(model, requests, batch_size=4)
    assert written == reference_tokens(tiny_model, requests)
    assert len({tuple(each) for each in written}) == len(requests)


def test_a_wide_image_gets_the_features_of_the_top_of_a_square(tiny_model):
    import torch
    from transformers import Idefics3Model

    model, theirs = load(tiny_model, Runtime.TORCH), Idefics3Model.from_pretrained(tiny_model)
    view = model.layout.view(make_png(64, 32))
    square = torch.zeros(1, 3, 64, 64)
    square[0, :, :32] = torch.tensor(np.asarray(view.image())).permute(2, 0, 1) / 127.5 - 1
    vision = theirs.vision_model
    top = vision.embeddings(square, torch.ones(1, 4, 4, dtype=torch.bool))[:, :8]
    states = vision.post_layernorm(vision.encoder(inputs_embeds=top).last_hidden_state)
    wanted = theirs.connector(torch.cat([states, states], dim=1))[0, :2]
    torch.testing.assert_close(model.backend.encode_image(view.pixels(), view.positions), wanted, atol=1e-4, rtol=0)


def squared(png):
    square = io.BytesIO()
    Image.open(io.BytesIO(png)).resize((600, 600)).save(square, "PNG")
    return square.getvalue()


@pytest.mark.slow
def test_real_weights_give_the_tokens_of_transformers(example_pdf):
    import capcli

    folder = find_model(REAL_MODEL).folder()
    first, second, _ = (replace(figure, png=squared(figure.png)) for figure in capcli.extract(example_pdf))
    wanted = None
    for runtime in FP32_RUNTIMES:
        model = load(REAL_MODEL, runtime)
        prompts = [build_prompt(*pair, model.layout, PromptSettings()) for pair in ((first, [second]), (second, []))]
        requests = [
            Request(prompt.tokens, prompt.images, limit) for prompt, limit in zip(prompts, (12, 32), strict=True)
        ]
        wanted = wanted or reference_tokens(folder, requests)
        assert generate(model, requests, batch_size=2) == wanted


@pytest.mark.slow
def test_two_lanes_give_the_tokens_of_one(tiny_model):
    model = load(tiny_model, Runtime.ONNX, Precision.INT8)
    requests = varied_requests(model.layout, 12)
    engines = [replace(model, batch_size=3).new_engine(CAPACITY) for _ in range(2)]
    lanes, written = Lanes(engines, 3), {}
    lanes.add(requests)
    while lanes.busy:
        written |= {row.request: row.written for row in lanes.step()}
    assert [written[each] for each in requests] == generate(model, requests, batch_size=1)
    assert all(engine.batch.seconds["decode"] for engine in engines)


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
    generate(model, [Request(prompt, [], limit, Rules([(5,)] * limit)) for limit in (2, 5, 3)], batch_size=3)
    assert rows == [1, 1, 1, 3, 2, 1, 1]


def test_a_request_longer_than_the_cache_is_refused(tiny_model):
    with pytest.raises(ValueError, match="cache"):
        load(tiny_model, Runtime.TORCH).new_engine(CAPACITY).generate([Request([5] * CAPACITY, [], 1)])


def test_a_capnet_writes_the_same_alone_and_in_a_batch(tiny_capnet):
    model = load(tiny_capnet, Runtime.TORCH)
    requests = varied_requests(model.layout, 6)
    alone = generate(model, requests, batch_size=1)
    assert generate(model, requests, batch_size=3) == alone
    assert len({tuple(tokens[:3]) for tokens in alone}) > 1


@pytest.mark.parametrize("tied", [False, True])
def test_qwen_gives_the_tokens_of_transformers(tmp_path, tied):
    folder = tiny_models.save_qwen(tmp_path, tied)
    model = load(folder, Runtime.TORCH)
    requests = varied_requests(model.layout, 6)
    assert generate(model, requests, batch_size=3) == reference_tokens(folder, requests)


def test_qwen_shrinks_a_large_image_as_transformers_does(tiny_qwen):
    from transformers import Qwen2VLImageProcessorPil

    view = load(tiny_qwen, Runtime.TORCH).layout.view(make_png(1500, 640))
    wanted = Qwen2VLImageProcessorPil(size={"shortest_edge": 28 * 28, "longest_edge": 512 * 28 * 28})([view.image()])
    assert [1, 2 * view.rows, 2 * view.columns] == list(wanted["image_grid_thw"][0])
    np.testing.assert_allclose(view.pixels(), wanted["pixel_values"], atol=1e-5)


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


@pytest.mark.parametrize(
    ("precision", "least", "most"),
    [(Precision.AUTO, 1e-4, 0.1), (Precision.INT8, 0.02, 0.2), (Precision.INT4, 0.1, 0.6)],
)
def test_qwen_on_torch_is_bf16_unless_quanto_rounds_it(tiny_qwen, precision, least, most):
    def logits(precision):
        model, png = load(tiny_qwen, Runtime.TORCH, precision), make_png()
        return forced_logits(model.backend, model.layout, [(model.layout.encode_prompt([png, "A"]), [png], [7, 8, 9])])

    exact = logits(Precision.FP32)
    assert least < np.linalg.norm(logits(precision) - exact) / np.linalg.norm(exact) < most
