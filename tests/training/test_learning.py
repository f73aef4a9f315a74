"""Each recipe learns what only the images can tell it, and its checkpoint works at once."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from tests.datasets import write_dataset
from tests.helpers import run_cli
from tests.training.parts import RATINGS, square, squares, train

LEVELS = {"red": 3, "green": 5, "blue": 6}


def captions(model, images, *options, runtime="torch"):
    flags = ["--runtime", runtime, "--format", "jsonl", "--ocr", "none", "--threads", 1]
    done = run_cli("caption", images, "--model", model, *flags, *options)
    assert done.code == 0, done.err
    return {Path(record["source"]).stem: record for record in done.records}


def texts(records):
    return {colour: record["caption"] for colour, record in records.items()}


def expected(form="A {} square."):
    return {colour: form.format(colour) for colour in RATINGS}


@pytest.mark.parametrize(
    ("recipe", "form"),
    [
        ("capnet-baseline", "a {} square"),
        ("vit-bert", "a {} square."),
        ("vit-roberta", "A {} square."),
        ("vit-gpt2", "A {} square."),
        ("vit-gpt2-384", "A {} square."),
        ("vit-gpt2-ocr", "A {} square."),
        ("personalized", "A {} square."),
    ],
)
def test_a_captioner_tells_images_apart(recipe, form, tiny, data, unseen, tmp_path):
    done = train(recipe, data, tmp_path, **tiny[recipe])
    assert done.code == 0, done.err
    assert texts(captions(tmp_path, unseen)) == expected(form)


def test_a_quality_aware_model_predicts_a_level_or_takes_one(tiny, data, unseen, tmp_path):
    assert train("quality-aware", data, tmp_path, **tiny["quality-aware"] | {"max_steps": 80}).code == 0
    predicted = captions(tmp_path, unseen, "--quality", "predicted")
    assert texts(predicted) == expected()
    assert {colour: record["quality"] for colour, record in predicted.items()} == LEVELS
    assert [record["quality"] for record in captions(tmp_path, unseen, "--quality", "6").values()] == [6, 6, 6]


def test_the_inner_text_tells_equal_images_apart(tiny, tmp_path):
    figures = [replace(each, png=square("red"), ocr=(each.id.split("-")[0],)) for each in squares([0, 1])]
    data = write_dataset(tmp_path / "data", {"train": figures, "test": figures[:3]}).folder
    assert train("vit-gpt2-ocr", data, tmp_path / "out", **tiny["vit-gpt2-ocr"] | {"max_steps": 120}).code == 0
    done = run_cli("eval", data, "--model", tmp_path / "out", "--min", "rougeL=1", "--runtime", "torch", "--threads", 1)
    assert done.code == 0, done.out + done.err


@pytest.mark.parametrize(
    ("base", "keys"),
    [
        ("tiny_model", {"method": "lora"}),
        pytest.param("tiny_model", {"method": "full", "freeze_encoder": False}, marks=pytest.mark.slow),
        pytest.param("tiny_model", {"method": "qlora"}, marks=pytest.mark.slow),
        pytest.param("tiny_qwen", {"method": "full"}, marks=pytest.mark.slow),
        pytest.param("tiny_qwen", {"method": "qlora", "activation_checkpointing": True}, marks=pytest.mark.slow),
        pytest.param("tiny_qwen", {"method": "lora", "precision": "bf16"}, marks=pytest.mark.slow),
    ],
)
def test_each_method_on_each_base(base, keys, tiny, data, unseen, tmp_path, request):
    if keys["method"] == "qlora":
        pytest.importorskip("bitsandbytes")
    base = request.getfixturevalue(base)
    done = train("personalized", data, tmp_path, **tiny["personalized"] | keys | {"base": base})
    assert done.code == 0, done.err
    card = json.loads((tmp_path / "capcli.json").read_text())
    assert card["base"] == (None if keys["method"] == "full" else str(base))
    assert texts(captions(tmp_path, unseen)) == expected()


@pytest.mark.slow
def test_an_adapter_for_smolvlm_is_exported_on_first_use(tiny, tiny_model, data, unseen, tmp_path):
    assert train("personalized", data, tmp_path, **tiny["personalized"] | {"base": tiny_model}).code == 0
    records = captions(tmp_path, unseen, "--precision", "fp32", runtime="auto")
    assert texts(records) == expected()
    assert records["red"]["runtime"] == "onnx"
