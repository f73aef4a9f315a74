"""Recipes as they are built in, and as people write and save their own."""

import codecs
import tomllib
from pathlib import Path

import pytest

from capcli_training.recipes.reading import BUILT_IN
from capcli_training.recipes.recipe import KINDS
from tests.helpers import run_cli

OWN = '# Größe: für einen Laptop\nextends = "vit-gpt2"\nlearning_rate = 1e-4\nepochs = 3\nfreeze_encoder = true\n'


def shown(*args):
    done = run_cli("train", *args, "--show")
    assert done.code == 0, done.err
    return tomllib.loads(done.out)


def refusal(*args):
    done = run_cli("train", *args, "--show")
    assert (done.code, done.out, done.err.count("\n")) == (2, "", 1)
    return done.err


@pytest.mark.parametrize("name", [name for name in BUILT_IN if name.startswith(("vit", "capnet"))])
def test_capnet_recipes_have_the_papers_defaults(name):
    paper = {
        "train_figures": 20000,
        "val_figures": 4000,
        "caption_tokens": 256,
        "learning_rate": 8e-6,
        "weight_decay": 0,
        "warmup_steps": 2800,
        "batch_size": 32,
        "epochs": 250,
        "keep": "best",
    }
    assert paper.items() <= shown(name).items()


def test_a_built_in_name_is_known_in_any_case():
    assert shown("ViT-GPT2") == shown("vit-gpt2")


def test_the_personalized_recipes_have_the_papers_settings():
    paper = {"inputs": "FPMO", "profiles": 3, "min_rating": 3, "epochs": 1, "batch_size": 2}
    assert (paper | {"base": "Qwen/Qwen2.5-VL-7B-Instruct"}).items() <= shown("personalized").items()
    assert shown("quality-aware") == shown("personalized") | {"task": "quality-aware"}
    assert {"base": "Qwen/Qwen2.5-VL-3B-Instruct", "min_rating": 0}.items() <= shown("evaluator").items()


def test_the_help_and_the_manual_name_every_recipe_and_key():
    manual, usage = (Path(__file__).parents[2] / "docs" / "training.md").read_text("utf-8"), run_cli("train", "-h").out
    assert len(BUILT_IN) == 11
    assert [name for name in BUILT_IN if name not in usage or f"`{name}`" not in manual] == []
    assert [key for kind in KINDS.values() for key in kind.model_fields if f"`{key}`" not in manual] == []


@pytest.mark.parametrize("name", ["capnet-baseline", "vit-bert", "evaluator"])
def test_what_show_prints_is_a_recipe(name, tmp_path):
    (tmp_path / "own.toml").write_text(run_cli("train", name, "--show").out)
    assert shown(tmp_path / "own.toml") == shown(name)


@pytest.mark.parametrize(
    "saved",
    [
        OWN.encode(),
        codecs.BOM_UTF8 + OWN.replace("\n", "\r\n").encode(),
        OWN.replace("\n", "\r").encode(),
        ("\n\n" + OWN.replace("\n", " \t\n\n").rstrip()).encode(),
        OWN.replace("learning_rate = 1e-4", 'Learning-Rate = "0.0001"').replace("true", '"True"').encode(),
    ],
    ids=["clean", "notepad", "old mac", "blanks", "spelling"],
)
def test_a_recipe_reads_the_same_however_it_was_saved(saved, tmp_path):
    (tmp_path / "own.toml").write_bytes(saved)
    changes = {"learning_rate": 1e-4, "epochs": 3, "freeze_encoder": True}
    assert shown(tmp_path / "own.toml") == shown("vit-gpt2") | changes


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (OWN.encode("utf-16"), "UTF-16: save it as UTF-8"),
        (OWN.encode("cp1252"), "not UTF-8"),
        (OWN.replace('"vit-gpt2"', "“vit-gpt2”"), "straight quotes"),
        (OWN.replace('"vit-gpt2"', "vit-gpt2"), "put text in quotes"),
        (OWN.replace("epochs =", "epochs\xa0="), "invisible"),
        (OWN.replace("epochs =", "epochs:"), "key = value"),
        (OWN.replace("true", "True"), "lower case"),
        (OWN + "dropout = 0,2", "without a comma"),
        (OWN + r'encoder = "C:\Users\me\vit"', "Windows path"),
        (OWN + r'encoder = "D:\trained\base"', "Windows path"),
        (OWN + "[training]\nseed = 1", "no sections"),
        (OWN + "learning-rate = 1", "learning_rate is given twice"),
        (OWN + "batchsize = 4", "unknown key batchsize (did you mean batch_size?)"),
        (OWN + "seed = [1, 2]", "seed must be one value"),
        (OWN + "version = 2", "upgrade"),
        ('extends = "own.toml"', "extends itself"),
        ("epochs = 3", "does not say what to train"),
    ],
)
def test_a_faulty_recipe_is_refused_with_its_name_and_the_cause(saved, cause, tmp_path):
    (tmp_path / "own.toml").write_bytes(saved if isinstance(saved, bytes) else saved.encode())
    message = refusal(tmp_path / "own.toml")
    assert "own.toml" in message and cause in message


@pytest.mark.parametrize(
    ("recipe", "override", "cause"),
    [
        ("vit-gpt2", "lerning_rate=1", "did you mean learning_rate"),
        ("vit-gpt2", "lora_rank=4", "belongs to recipes of kind vlm"),
        ("vit-gpt2", "epochs", "key=value"),
        ("vit-gpt2", "batch_size=2.5", "whole number"),
        ("vit-gpt2", "batch_size=0", "at least 1"),
        ("vit-gpt2", "learning_rate=nan", "must be a number"),
        ("vit-gpt2", "train_figures=20,000", "without a comma"),
        ("vit-gpt2", "decoder=", "must name its decoder"),
        ("capnet-baseline", "heads=7", "multiple of heads"),
        ("personalized", "method=dora", "full or lora or qlora"),
        ("personalized", "inputs=FX", "inputs must be"),
        ("personalized", "freeze_encoder=false", "needs method=full"),
        ("vit_gpt2", "seed=1", "did you mean vit-gpt2"),
    ],
)
def test_a_faulty_override_is_refused(recipe, override, cause):
    assert cause in refusal(recipe, "--set", override)


def test_paths_start_beside_the_recipe_and_overrides_come_last(tmp_path, monkeypatch):
    (tmp_path / "recipes" / "resnet").mkdir(parents=True)
    (tmp_path / "recipes/first.toml").write_text(
        "extends = 'capnet-baseline'\nencoder = 'resnet'\nseed = 1\nlayers = 2"
    )
    (tmp_path / "second.toml").write_text("extends = 'recipes/first.toml'\nseed = 2\nlayers = 3")
    monkeypatch.chdir(tmp_path)
    recipe = shown("second.toml", "--set", "layers = 4", "--set", "glove='my vectors.txt'")
    assert (recipe["seed"], recipe["layers"]) == (2, 4)
    assert (recipe["encoder"], recipe["glove"]) == (str(tmp_path / "recipes/resnet"), str(tmp_path / "my vectors.txt"))
