"""What a run makes of its data set, its pretrained models and its word vectors."""

import json
import shutil

import pytest
import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer

from capcli.errors import UnavailableError
from capcli.models.weights import read_weights
from tests.datasets import write_dataset
from tests.helpers import run_cli
from tests.training.parts import squares, train

GLOVE = "the 1 1 1\nred 0.5 -2 3\na 0 0.25 1e-2\nsquare 4 5 6\nblue 7 8 9\n. 2 2 2\n"


@pytest.fixture
def one_step(tiny):
    return {name: keys | {"max_steps": 1} for name, keys in tiny.items()}


@pytest.mark.parametrize("saved", [GLOVE, "\ufeff5 3\n" + GLOVE.replace("\n", " \r\n\r\n")], ids=["glove", "notepad"])
def test_the_vocabulary_is_cut_to_gloves_words_and_keeps_its_vectors(saved, one_step, data, tmp_path):
    (tmp_path / "glove.txt").write_bytes(saved.encode())
    done = train("capnet-baseline", data, tmp_path / "out", **one_step["capnet-baseline"], glove=tmp_path / "glove.txt")
    assert "4 of the captions' 5 words" in done.err
    tokenizer = Tokenizer.from_file(str(tmp_path / "out/tokenizer.json"))
    assert tokenizer.encode("A RED, (green) square!").tokens == ["a", "red", "<unk>", "square"]
    vectors = load_file(tmp_path / "out/model.safetensors")["decoder.tokens.weight"]
    assert vectors.shape == (8, 3) and vectors[tokenizer.token_to_id("red")].tolist() == [0.5, -2, 3]
    assert not vectors[0].any() and vectors[1:4].all() and vectors[1:4].abs().max() < 1


def test_without_glove_the_vectors_are_learned_and_the_run_says_so(one_step, data, tmp_path):
    assert (
        "vectors of 5 words are learned" in train("capnet-baseline", data, tmp_path, **one_step["capnet-baseline"]).err
    )
    vectors = load_file(tmp_path / "model.safetensors")["decoder.tokens.weight"]
    assert vectors.shape == (9, 100) and not vectors[0].any()


@pytest.mark.parametrize(
    ("saved", "cause"),
    [(GLOVE.replace("4 5 6", "4 5"), "line 4"), (GLOVE.replace("0.5", "0,5"), "line 2"), ("word,1,2\n", "none of")],
)
def test_a_faulty_glove_file_is_named_with_its_line(saved, cause, one_step, data, tmp_path):
    (tmp_path / "glove.txt").write_text(saved)
    done = train("capnet-baseline", data, tmp_path / "out", **one_step["capnet-baseline"], glove=tmp_path / "glove.txt")
    assert done.code == 3 and "glove.txt" in done.err and cause in done.err


def test_only_captions_rated_three_or_more_are_learned(one_step, tmp_path):
    figures = [*squares([0]), *squares([1], original_rating=2.9), *squares([2], original_rating=None)]
    data = write_dataset(tmp_path / "data", {"train": [*figures, *squares([3], original_caption=None)]}).folder
    done = train("personalized", data, tmp_path / "out", **one_step["personalized"])
    assert "train: 3 figures; left out 3 without a caption or an image; left out 6 unrated or rated under 3" in done.err
    refused = run_cli("caption", data / "figures", "--model", tmp_path / "out", "--quality", 6)
    assert refused.code == 2 and "not trained with quality levels" in refused.err


def test_a_data_set_without_ratings_trains_only_the_plain_captioner(one_step, tmp_path):
    data = write_dataset(tmp_path / "data", {"train": squares([0], original_rating=None)}).folder
    for recipe in ("quality-aware", "evaluator"):
        done = train(recipe, data, tmp_path / "out", **one_step[recipe])
        assert done.code == 2 and "dataset label" in done.err
    done = train("personalized", data, tmp_path / "out", **one_step["personalized"], train_figures=2)
    assert done.code == 0 and "No caption is rated" in done.err and "train: 2 figures" in done.err


def test_a_damaged_crop_is_named_before_training_starts(one_step, tmp_path):
    data = write_dataset(tmp_path / "data", {"train": squares([0])}).folder
    crop = next((data / "figures").iterdir())
    crop.write_bytes(crop.read_bytes()[:80])
    done = train("vit-gpt2", data, tmp_path / "out", **one_step["vit-gpt2"])
    assert done.code == 3 and crop.name in done.err and "Training" not in done.err


def test_wrong_folders_and_models_are_refused(one_step, parts, data, tmp_path):
    keys = one_step["vit-gpt2"]
    for done, code, cause in [
        (run_cli("train", "vit-gpt2"), 2, "--data DIR"),
        (train("vit-gpt2", tmp_path / "missing", tmp_path, **keys), 2, "does not exist"),
        (train("vit-gpt2", data, data / "train.jsonl", **keys), 2, "is a file"),
        (train("vit-gpt2", data, parts / "vit", **keys), 2, "starts from"),
        (train("vit-gpt2", data, tmp_path, **keys | {"encoder": parts / "resnet"}), 2, "encoder is vit"),
        (train("vit-gpt2", data, tmp_path, **keys | {"decoder": "missing"}), 4, "decoder: model missing"),
        (train("vit-gpt2", data, tmp_path, **keys | {"caption_tokens": 5000}), 2, "1024 positions"),
        (train("personalized", data, tmp_path, base=parts / "gpt2"), 2, "of type gpt2"),
    ]:
        assert done.code == code and cause in done.err


@pytest.mark.parametrize(("recipe", "key"), [("vit-gpt2", "encoder"), ("personalized", "base")])
def test_pickled_weights_are_not_loaded(recipe, key, one_step, data, tmp_path):
    model = shutil.copytree(one_step[recipe][key], tmp_path / "model")
    torch.save(load_file(model / "model.safetensors"), model / "pytorch_model.bin")
    (model / "model.safetensors").unlink()
    done = train(recipe, data, tmp_path / "out", **one_step[recipe] | {key: model})
    assert done.code == 4 and "no model.safetensors" in done.err


def test_code_that_comes_with_a_model_is_not_run(one_step, tiny_qwen, data, tmp_path):
    model = shutil.copytree(tiny_qwen, tmp_path / "model")
    (model / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    own = {"auto_map": {"AutoConfig": "own.Config", "AutoModelForImageTextToText": "own.Model"}}
    (model / "config.json").write_text(json.dumps(json.loads((model / "config.json").read_text()) | own))
    assert train("personalized", data, tmp_path / "out", **one_step["personalized"] | {"base": model}).code == 0
    assert not (tmp_path / "ran").exists()


def test_an_adapter_can_be_the_base_of_another_and_needs_its_own_base(one_step, tiny_qwen, data, tmp_path):
    base, first, second = shutil.copytree(tiny_qwen, tmp_path / "base"), tmp_path / "first", tmp_path / "second"
    keys = one_step["personalized"] | {"max_steps": 3, "schedule": "constant"}
    assert train("personalized", data, first, **keys | {"base": base}).code == 0
    assert train("personalized", data, second, **keys | {"base": first, "learning_rate": 1e-12}).code == 0
    name = next(name for name in read_weights(base) if name.endswith("layers.0.self_attn.q_proj.weight"))
    assert not torch.allclose(read_weights(first)[name], read_weights(base)[name], atol=1e-3)
    torch.testing.assert_close(read_weights(second), read_weights(first))
    losses = [json.loads((run / "state/checkpoint-3/trainer_state.json").read_text()) for run in (first, second)]
    assert losses[1]["log_history"][-1]["eval_loss"] == pytest.approx(losses[0]["log_history"][-1]["eval_loss"], 1e-4)
    assert "starts from" in train("personalized", data, base, "--overwrite", **keys | {"base": second}).err
    base.rename(tmp_path / "moved")
    with pytest.raises(UnavailableError, match="names a missing base"):
        read_weights(first)
