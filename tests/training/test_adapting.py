"""The default captioner's recipe at tiny size, and going on from what it trained."""

import json
from dataclasses import replace

import pytest
import torch

from capcli_training.learners.attention import BLOCK, attend_in_blocks
from tests.datasets import write_dataset
from tests.helpers import run_cli
from tests.training.parts import squares, train
from tests.training.test_learning import captions, expected, texts


@pytest.mark.slow
def test_one_adapter_learns_captions_and_alt_text_and_can_be_trained_on(tiny, unseen, tmp_path):
    form = "A {} square on a page that is white."
    figures = [replace(each, original_caption=form.format(each.id.split("-")[0])) for each in squares([0, 2, 4, 6])]
    data, first, second = write_dataset(tmp_path / "data", {"train": figures}).folder, tmp_path / "1", tmp_path / "2"
    rows = [f"{each.id};All is {each.id.split('-')[0]}." for each in figures]
    (tmp_path / "alt.csv").write_text("\r\n".join(["ID;Alt Text", *rows]))
    assert run_cli("dataset", "label", data, "--alt-text-from", tmp_path / "alt.csv").code == 0
    keys = tiny["quality-aware"] | {"accumulation": 1, "batch_size": 6, "max_steps": 300, "int8_features": False}
    # The unseen images have no caption of their own to go by.
    keys["input_dropout"] = 1
    assert train("captioner-small", data, first, **keys).code == 0

    start = ["--data", data, "--out", second, "--threads", 1, "--set", "max_steps=1", "--set", "learning_rate=1e-9"]
    done = run_cli("train", "--from", first, *start)
    assert done.code == 0, done.err
    assert json.loads((second / "capcli.json").read_text())["base"] == str(keys["base"])
    first.rename(tmp_path / "gone")
    records = captions(second, unseen, "--alt-text", "--length", "short", "--candidates", 2)
    assert {colour: record["alt_text"] for colour, record in records.items()} == expected("All is {}.")
    assert texts(records) == expected(form)


def test_the_default_captioner_is_trained_on_by_its_own_recipe():
    shown = run_cli("train", "--from", "small", "--show").out
    assert shown == run_cli("train", "captioner-small", "--set", "base=small", "--show").out != ""


def test_train_needs_a_recipe_or_a_model_that_has_one(tiny_model):
    for arguments, cause in [([], "RECIPE, or --from"), (["--from", tiny_model], "no recipe.toml")]:
        done = run_cli("train", *arguments)
        assert done.code == 2 and cause in done.err


@pytest.mark.parametrize("flags", [["--alt-text"], ["--length", "long"], ["--candidates", 2], ["--candidates", 0]])
def test_a_model_is_not_asked_for_what_it_was_not_taught(tiny_model, example_pdf, flags):
    done = run_cli("caption", example_pdf, "--model", tiny_model, *flags)
    assert done.code == 2 and ("not trained" in done.err or "from 1 to 8" in done.err)


@pytest.mark.parametrize("length", [1, BLOCK, 2 * BLOCK + 5])
def test_attention_in_blocks_is_causal_attention(length):
    chance = torch.Generator().manual_seed(0)
    query, key, value = (torch.randn(2, heads, length, 8, generator=chance) for heads in (6, 2, 2))
    wanted = torch.nn.functional.scaled_dot_product_attention(query, key, value, is_causal=True, enable_gqa=True)
    mixed, _ = attend_in_blocks(torch.nn.Identity(), query, key, value, None, 8**-0.5)
    torch.testing.assert_close(mixed, wanted.transpose(1, 2))
